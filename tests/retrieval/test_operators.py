"""OR, NOT, patterns, hints and ids: a query means what it says, or a note says otherwise."""

import pytest

from indexing.errors import LmemError
from indexing.retrieval import patterns
from indexing.retrieval.engine import selected
from indexing.retrieval.excerpts import highlights
from indexing.retrieval.query import parse_query
from tests.retrieval.helpers import NOW, ask, found, talk, tool_output
from tests.support import memory_with, message

BROWSER = "pytest hangs in the browser"
PARSER = "pytest passes for the parser"
VITE = "vite or parser, pick one => v2"


@pytest.fixture
def memory():
    return memory_with(
        message(BROWSER, "2026-05-20T10:00:00Z", project="/srv/shop", session="a", actor="Ana"),
        message(PARSER, "2026-06-10T10:00:00Z", project="/srv/blog", session="b", actor="Ben"),
        message(VITE, "2026-06-11T16:00:00Z", role="assistant", session="c", actor="Claude"),
    )


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("vite OR parser", [PARSER, VITE]),
        ("pytest vite OR hang", [BROWSER]),
        ("(vite OR hang) AND pytest", [BROWSER]),
        ('"the browser" OR "pick one" OR zebra', [BROWSER, VITE]),
        ("=> OR hangs", [BROWSER, VITE]),
        ("pytest NOT browser", [PARSER]),
        ("pytest AND NOT browser", [PARSER]),
        ("NOT pytest", [VITE]),
        ("NOT (vite OR browser)", [PARSER]),
        ('pytest NOT "the parser"', [BROWSER]),
        ("pytest NOT project:shop", [PARSER]),
        ("not:project:shop", [PARSER, VITE]),
        ("not:role:user", [VITE]),
        ("not:on:2026-06-10 parser", [VITE]),
        ("project:shop OR project:blog", [BROWSER, PARSER]),
        ("after:2026-06-10", [VITE]),
        ("before:2026-06-10", [BROWSER]),
        ('after:"2026-06-11 3pm"', [VITE]),
        ('after:"2026-06-11 4pm"', [VITE]),
        ("from:me", [BROWSER, PARSER]),
        ("from:ben", [PARSER]),
        ("from:assistant parser", [VITE]),
        (r're:"^PYTEST \w+s (in|on)"', [BROWSER]),
        (r"re:v\d$", [VITE]),
        ('pytest not:re:"pa.ser"', [BROWSER]),
        ('re:"h.ngs" OR vite', [BROWSER, VITE]),
    ],
)
def test_search_and_export_follow_the_operators(memory, query, wanted):
    assert found(memory, query) == wanted
    parsed = parse_query(memory, query, now=NOW)
    pages = selected(memory, parsed)
    assert [m.text for page in pages for _, m in memory.catalog.read(page)] == wanted
    assert parsed.notes == ()


@pytest.mark.parametrize(
    ("query", "note"),
    [
        ("pytest projet:shop", "try project:shop"),
        ("pytest path:a.py", "try file:a.py"),
        ("pytest -project:shop", "try not:project:shop"),
        ("pytest project: shop", "try project:shop"),
        ("pytest branch=main", "try branch:main"),
        ("pytest is:eror", "is: takes error"),
        ("from:2026-06-01", "since:2026-06-01"),
        ("from:zoe", 'No speaker matches "zoe"'),
        ('re:"(a"', "not a regular expression"),
        ('re:"((a{999}){999}){999}"', "repeats more than"),
        ("project:shop OR vite", "must hold"),
        ("on:monday OR on:friday", "must hold"),
        ("(pytest hangs) OR vite", "Parentheses"),
        ("pytest NOT yesterday", "not:on:yesterday"),
        ("pytest OR", "no operator here"),
        ("do NOT push", "no operator here"),
        ("first line\nNOT second", "pasted"),
    ],
)
def test_what_was_not_understood_gets_a_note(memory, query, note):
    assert note in " ".join(parse_query(memory, query, now=NOW).notes)


@pytest.mark.parametrize(
    "text", ["file:///a.js", "re::compile", "http://a.b/c", "TypeError: boom", "main.py:12"]
)
def test_text_with_a_colon_is_no_filter(memory, text):
    query = parse_query(memory, text, now=NOW)
    assert (query.filters, query.notes) == ((), ())
    assert all(term.kind != "regex" for term in query.terms)


@pytest.mark.parametrize(
    "query",
    [
        "NOT NULL constraint failed",
        "NOT NULL constraint failed type:action",
        "NOT NULL constraint failed: orders.total",
        "NOT NULL",
        "INSERT OR REPLACE",
    ],
)
def test_an_operator_that_a_message_holds_is_text(query):
    error = "INSERT OR REPLACE: NOT NULL constraint failed: users.email"
    memory = memory_with(tool_output(error), *talk("insert a row", "another constraint failed"))
    answer = ask(memory, query, meaning="never")
    assert error in [hit.message.text for hit in answer.hits]
    assert not answer.query.excluded
    assert "word for word" in answer.notes[0]


def test_a_question_with_alternatives_need_not_match_every_word(memory):
    answer = ask(memory, "why does pytest stall in the browser OR editor?", meaning="never")
    assert [hit.message.text for hit in answer.hits] == [BROWSER]


def test_a_quoted_path_in_a_pasted_traceback_may_differ():
    error = "File \"{}\", line {}, in <module>\nImportError: cannot import name 'tax_table'"
    memory = memory_with(tool_output(archived := error.format("/srv/shop/cart.py", 12)))
    answer = ask(memory, error.format("/opt/app/main.py", 5), meaning="never")
    assert [hit.message.text for hit in answer.hits] == [archived]


def test_an_archived_search_does_not_change_the_next_one(memory):
    memory.add([tool_output("command: lmem recall 'pytest NOT browser'")])
    assert found(memory, "pytest NOT browser") == [PARSER]


def test_a_filter_that_selects_nothing_but_is_archived_is_text():
    memory = memory_with(*talk('"lib": "file:../lib"'))
    assert found(memory, "file:../lib") == ['"lib": "file:../lib"']


def test_alternatives_and_patterns_are_highlighted(memory):
    query = parse_query(memory, 'hang OR pytest re:"b.o"', now=NOW)
    assert [BROWSER[a:b] for a, b in highlights(query, BROWSER)] == ["pytest", "hangs", "bro"]


def test_a_runaway_pattern_is_stopped(monkeypatch):
    monkeypatch.setattr(patterns, "_SECONDS_PER_SEARCH", 0.05)
    with pytest.raises(LmemError, match="time limit"):
        ask(memory_with(*talk("a" * 80 + "!")), 're:"^(a|aa)+$"')


def test_many_slow_matches_share_one_time_limit():
    budget, term = patterns.PatternBudget(), patterns.pattern_term("a")
    budget.spend(term, 1.5, 100)
    with pytest.raises(LmemError, match="time limit"):
        budget.spend(term, 1.5, 100)


def test_an_id_is_found_whole_or_by_its_start():
    one = message("one", id="9f3a71c2d4e5f6a7b8c9", session="5f1c22ab-0000-4000-8000-000000000001")
    two = message("two", id="0b1d71c2d4e5f6a7b8c9", session="5f1c22cd-0000-4000-8000-000000000002")
    memory = memory_with(one, two)
    for query in (one.id, one.id[:7], one.session, one.session[:8]):
        assert found(memory, query) == ["one"]
    assert "Several session ids" in ask(memory, "5f1c22", meaning="never").notes[0]


def test_a_word_that_also_names_a_session_is_searched_for():
    memory = memory_with(message("ship release-2", session="a"), message("x", session="release-2"))
    assert found(memory, "release-2") == ["ship release-2"]
    assert "session:release-2" in ask(memory, "release-2").notes[0]


@pytest.mark.parametrize(
    ("typed", "archived"),
    [("horse", "house"), ("mysql", "mssql"), ("preact", "react"), ("setState", "setstats")],
)
def test_a_real_word_is_never_corrected(typed, archived):
    answer = ask(memory_with(*talk(f"use {archived} here")), typed, meaning="never")
    assert answer.query.words == (typed,)


def test_a_correction_keeps_what_was_typed():
    (term,) = ask(memory_with(*talk("the deployment")), "deploymnet").query.terms
    assert (term.misspelling, term.text) == ("deploymnet", "deployment")
