import pytest
from msgspec.structs import replace

from indexing.retrieval.engine import recall
from indexing.retrieval.query import parse_query
from indexing.topics.marks import set_mark
from tests.retrieval.helpers import NOW, ask, best_first, found, talk, tool_output
from tests.support import memory_with, message


@pytest.fixture
def memory():
    return memory_with(
        *talk(
            "first budget",
            "first reply",
            start="2026-12-01T09:00:00Z",
            session="aaa1",
            project="/srv/shop",
        ),
        *talk(
            "second garden",
            start="2026-12-10T09:00:00Z",
            session="bbb2",
            project="/srv/blog",
            source="codex",
        ),
        *talk(
            "third budget",
            "third reply",
            start="2026-12-16T20:00:00Z",
            session="ccc3",
            project="/srv/shop/api",
            model="opus-4",
        ),
        tool_output("third output", "2026-12-16T19:59:00Z", session="ccc3"),
        message(
            "third thought", "2026-12-16T20:00:30Z", role="assistant", type="meta", session="ccc3"
        ),
        *talk("fourth coffee", start="2026-12-17T08:00:00Z", session="ddd4"),
        *talk("fifth going on", start="2026-12-17T15:20:00Z", session="eee5"),
    )


THIRD = ["third output", "third budget", "third reply"]


@pytest.mark.parametrize(
    ("query", "texts"),
    [
        ("last night, the budget", ["third budget"]),
        ("what did we discuss yesterday?", THIRD),
        ("What sorts of things did we chat about yesterday", THIRD),
        ("de quoi a-t-on parlé hier ?", THIRD),
        ("tu te souviens de notre budget d'hier soir ?", ["third budget"]),
        ("¿de qué hablamos ayer?", THIRD),
        ("昨日何を話した？", THIRD),
        ("昨日のbudgetについて何を話しましたか", ["third budget"]),
        ("our first session", ["first budget", "first reply"]),
        ("last conversation", ["fourth coffee"]),
        ("2 sessions ago", THIRD),
        ("our second session project:shop", THIRD),
        ("sessions 1 to 2 role:user", ["first budget", "second garden"]),
        ("earlier today", ["fourth coffee"]),
        ("yesterday type:meta", ["third thought"]),
        ("yesterday type:action type:meta", ["third output", "third thought"]),
        ("reply actor:claude model:opus", ["third reply"]),
        ("source:codex", ["second garden"]),
        ("budget project:/srv/shop", ["first budget", "third budget"]),
        ("budget project:api", ["third budget"]),
        ("session:bbb", ["second garden"]),
        ('session:"second gard"', ["second garden"]),
        ("budget on:2026-12-01", ["first budget"]),
        ("budget since:2026-12-02", ["third budget"]),
        ("role:user since:2026-12-02 until:2026-12-10", ["second garden"]),
        ('budget on:"last night"', ["third budget"]),
        ("yesterday not:reply not:output", ["third budget"]),
    ],
)
def test_times_and_filters_select(memory, query, texts):
    assert found(memory, query) == texts


@pytest.mark.parametrize(
    ("query", "note"),
    [
        ("2026-12-05", "2026-12-01 and 2026-12-10"),
        ("budget project:nowhere", 'No project matches "nowhere"'),
        ("role:wizard", "takes user, assistant, system"),
        ("our ninth session", "the archive has 5"),
        ("since:2026-12-10 until:2026-12-01", "no moment in common"),
    ],
)
def test_an_empty_answer_says_why(memory, query, note):
    answer = ask(memory, query)
    assert answer.hits == []
    assert note in " ".join(answer.notes)


def test_the_limit_cuts_output_before_speech(memory):
    answer = ask(memory, "yesterday", limit=2)
    assert (best_first(answer), answer.total) == (["third budget", "third reply"], 3)


def test_a_range_without_the_words_offers_the_nearest_outside(memory):
    answer = ask(memory, "budget on 14 December")
    assert best_first(answer) == ["third budget", "first budget"]
    assert all(hit.outside for hit in answer.hits)
    assert best_first(ask(memory, "budget on 2 December"))[0] == "first budget"
    assert best_first(ask(memory, "garden in our first session")) == ["second garden"]
    assert ask(memory, "garden yesterday project:shop").hits == []


def test_a_caller_may_narrow_the_scope(memory):
    query = parse_query(memory, "budget on 14 December", now=NOW)
    sessions = (memory.catalog.session_named("aaa1").id,)
    narrowed = replace(query, scope=replace(query.scope, sessions=sessions))
    assert best_first(recall(memory, narrowed)) == ["first budget"]


def test_a_phrase_can_be_read_as_words(memory):
    query = parse_query(memory, "third yesterday", now=NOW, as_words=True)
    assert (query.phrase, query.words) == ("", ("third", "yesterday"))


def test_an_asking_word_can_be_the_subject(memory):
    query = parse_query(memory, "what did we say about the session cookie yesterday?", now=NOW)
    assert query.words == ("session", "cookie")


def test_marks_filter(memory):
    first, third = (hit.message.id for hit in ask(memory, "budget").hits)
    assert found(memory, "is:marked") == []
    set_mark(memory, first, "priority")
    set_mark(memory, third, "done")
    assert found(memory, "is:marked") == ["first budget", "third budget"]
    assert found(memory, "budget is:done") == ["third budget"]


def test_an_empty_archive_still_answers_with_the_range():
    answer = ask(memory_with(), "last night, the budget").as_json()
    assert answer["range"]["start"] == "2026-12-16T18:00:00Z"
    assert (answer["words"], answer["hits"], answer["total"]) == (["budget"], [], 0)


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("sessions 2 to 3", "bc"),
        ("2 sessions ago", "c"),
        ("the last 9 sessions", "abcd"),
        ("from the second session to the last session", "bcd"),
        ("from the third session to this session", "cde"),
        ("this session", "e"),
        ("9 sessions ago", ""),
    ],
)
def test_sessions_are_counted_by_their_start_whatever_order_they_came_in(query, wanted):
    starts = {"d": "16T10", "a": "10T10", "e": "17T15", "c": "14T10", "b": "12T10"}
    said = (message(name, f"2026-12-{at}:20:00Z", session=name) for name, at in starts.items())
    assert "".join(found(memory_with(*said), query)) == wanted
