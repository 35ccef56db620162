import subprocess
import sys

import apsw
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from indexing.errors import LmemError
from indexing.retrieval.engine import hit_places, recall, selected
from indexing.retrieval.query import parse_query
from indexing.retrieval.selection import DEFAULT_LIMITS, INTERACTIVE_LIMITS
from tests.retrieval.helpers import NOW, ask, best_first, found, talk, tool_output
from tests.support import memory_with, message


@pytest.mark.parametrize(
    ("query", "wanted", "unwanted"),
    [
        ("budget", "Two Budgets were cut", "a budgie"),
        ("running", "she ran home", "a rung"),
        ("studies", "I am studying", "the studio"),
        ("CAFE", "au café", "cafard"),
        ("cœur", "le coeur", "le cour"),
        ("les chevaux", "un cheval", "un chevalier"),
        ("de la canción", "tres canciones", "una cancha"),
        ("ПРИВЕТ", "привет, мир", "приветствие"),
        ("予算", "来年の予算を決めた", "予定を計算した"),
        ("猫", "うちの猫が寝た", "うちの犬が寝た"),
        ("预算", "我们的预算不够", "预计算了"),
        ("データベース", "そのﾃﾞｰﾀﾍﾞｰｽは遅い", "データのベース"),
        ("python", "これはPythonのコード", "cpython"),
        ("예산", "내년 예산은", "예상"),
        ("किताब", "यह किताब है", "कितना"),
        ("احمد", "قال أَحْمَـد", "محمد"),
        ('"שלום עולם"', "שָׁלוֹם עוֹלָם", "שלום לך"),
        ("میخواهم", "می\u200cخواهم", "خواهم"),
        ("acme", "by Acme™ today", "acmetm"),
        ("don't", "I don’t know", "I do not know"),
        ("snake_case", "call snake_case() here", "a snake case"),
        ("a/b.py", "see src/a/b.py:12", "a b py"),
        ("C++", "modern c++17", "plain C code"),
        ("C#", "written in C#.", "written in C."),
        ("rm -rf", "never rm -rf /", "rm the rf module"),
        ("--force", "push --force now", "by force"),
        ("=>", "x => y", "x = y"),
        ("🎉", "done 🎉", "done"),
        ("3.11", "Python 3.11 only", "3 or 11"),
        ("self-care", "some self care", "care for the self"),
        ("Ana's", "Ana came", "banana"),
        ("error", "\x1b[31merror\x1b[0m", "terror"),
        ("authentica*", "authentication failed", "authentic"),
        ('"red car"', "a RED\n car", "red. Car"),
        ('"cars"', "two cars", "one car"),
        ('"last night"', "it was last night", "last week, one night"),
        ("cake not:lemon", "carrot cake", "cake with lemons"),
        ('cake not:"lemon cake"', "lemon. Cake", "a lemon cake"),
        ("not:lemon", "carrot", "lemons"),
        ("NEAR(a AND b)", "near(a and b)", "nearly"),
        ("on:click", "<a on:click={go}>", "on a click"),
        ("the", "the end", "then"),
    ],
)
def test_a_query_finds_one_and_not_the_other(query, wanted, unwanted):
    memory = memory_with(*talk(wanted, unwanted))
    assert found(memory, query) == [wanted]
    pages = selected(memory, parse_query(memory, query, now=NOW))
    assert [m.text for page in pages for _, m in memory.catalog.read(page)] == [wanted]


def test_keywords_are_ranked_by_bm25_and_not_padded():
    filler = " and so on" * 30
    memory = memory_with(*talk("budget budget", "unrelated", "budget" + filler, "a budget plan"))
    answer = ask(memory, "budget")
    assert best_first(answer) == ["budget budget", "a budget plan", "budget" + filler]
    assert [hit.rank for hit in answer.hits] == [1, 3, 2]
    assert (answer.total, answer.notes) == (3, [])


def test_speech_outranks_output_but_a_pasted_error_finds_it():
    error = "TypeError: cannot read properties of undefined (reading 'map')"
    speech = "I cannot read the map, its properties are undefined: a TypeError?"
    noise = [tool_output(f"map map map {n}") for n in range(40)]
    memory = memory_with(*talk(speech), tool_output(f"at main.js:3\n{error}"), *noise)
    assert best_first(ask(memory, "map"))[0] == speech
    assert error in best_first(ask(memory, error))[0]
    assert any(error in text for text in best_first(ask(memory, error.replace("map", "zip"))))


def test_a_pasted_error_keeps_its_quotes_and_stop_words():
    error = 'relation "users" doesn\'t exist when the job starts'
    speech = "The job starts before users exist, a relation problem"
    memory = memory_with(*talk(speech), tool_output(f"ERROR: {error}"))
    assert best_first(ask(memory, error)) == [f"ERROR: {error}", speech]


def test_a_question_asked_before_still_finds_its_answer():
    question = "Which port does staging use?"
    assert "8443" in best_first(ask(memory_with(*talk(question, "8443")), question))


def test_what_lmem_itself_recalled_is_never_found():
    memory = memory_with(message("the budget", type="meta", kind="recalled"))
    assert ask(memory, "budget").hits == []


def test_a_misspelt_word_is_corrected_with_a_note():
    memory = memory_with(*talk("the kubernetes deployment", "my fundraiser"))
    for typed in ("deploymnet", "dployment", "kuberentes deployment", "kubernnetis"):
        answer = ask(memory, typed)
        assert best_first(answer) == ["the kubernetes deployment"]
        assert "searched for" in answer.notes[0]
    assert ask(memory, "fundrai").query.words == ("fundrai*",)
    assert ask(memory, '"deploymnet"').hits == []


def test_another_language_is_not_a_misspelling():
    answer = ask(memory_with(*talk("the chief is here")), "chien aboie toujours")
    assert (answer.query.words, answer.hits) == (("chien", "aboie", "toujours"), [])


def test_a_prefix_finds_all_of_many_words():
    memory = memory_with(*talk(*[f"item{n}" for n in range(40)], "it"))
    assert [ask(memory, text).total for text in ("item*", "item1*", "items*")] == [40, 11, 0]


def test_partial_matches_are_returned_with_a_note():
    memory = memory_with(*talk("the invoice is late", "nice weather", "lemon tart"))
    answer = ask(memory, "invoice zeppelin", meaning="never")
    assert [(h.message.text, h.match) for h in answer.hits] == [("the invoice is late", "semantic")]
    assert "No message has all" in answer.notes[0]
    assert ask(memory, "invoice zeppelin not:late").hits == []
    assert ask(memory, 'invoice "zeppelin"').hits == []


def test_a_question_finds_the_reply_next_to_its_words():
    memory = memory_with(*talk("Which port does staging use?", "8443, since Monday.", "ok", "bye"))
    answer = ask(memory, "what did we say about the staging port?")
    assert answer.query.words == ("staging", "port")
    assert [(hit.match, hit.rank) for hit in answer.hits[:2]] == [("exact", 1), ("nearby", 2)]
    assert all(hit.weak for hit in answer.hits[2:])


def test_a_named_speaker_is_preferred_and_is_no_search_word():
    memory = memory_with(
        message("I adopted a greyhound", actor="Ana", session="a"),
        message("I adopted a greyhound", actor="Ben", session="b"),
    )
    for name in ("Ana", "Ben"):
        answer = ask(memory, f"What did {name} adopt?")
        assert answer.query.words == ("adopt",)
        assert min(answer.hits, key=lambda hit: hit.rank).message.actor == name


def test_a_title_in_a_question_may_be_misremembered():
    memory = memory_with(*talk("I finished the book Winter Garden"))
    answer = ask(memory, 'When did I finish the book "The Winter Gardens"?')
    assert best_first(answer) == ["I finished the book Winter Garden"]
    assert "word for word" in answer.notes[0]


@pytest.fixture
def crowded():
    texts = [f"common word {n}" for n in range(DEFAULT_LIMITS.ranked + 200)]
    return memory_with(*talk("common needle -x", *texts))


def test_totals_are_exact_beyond_what_is_ranked(crowded):
    size = DEFAULT_LIMITS.ranked + 201
    answer = ask(crowded, "common", limit=5)
    assert (len(answer.hits), answer.total, answer.more) == (5, size, False)
    assert f"{size - 5} left out" in answer.notes[0]
    assert len(ask(crowded, "common", limit=0).hits) == size
    places, keys = hit_places(crowded, answer.query)
    assert list(places) == sorted(places) and len(set(keys)) == size


def test_a_capped_total_says_so(crowded, monkeypatch):
    monkeypatch.setattr(
        "indexing.retrieval.engine.INTERACTIVE_LIMITS", type(INTERACTIVE_LIMITS)(10, 100, 50)
    )
    answer = ask(crowded, "common", limit=5, meaning="never")
    assert (answer.total, answer.more) == (100, True)
    assert "at least 100" in answer.notes[0]


def test_one_very_common_word_ranks_only_its_newest_matches_and_says_so(crowded, monkeypatch):
    def is_partial(query):
        return "Only the newest" in ask(crowded, query, limit=5).notes[0]

    assert not is_partial("common")
    monkeypatch.setattr("indexing.retrieval.exact._MOST_RANKED_FOR_ONE_WORD", DEFAULT_LIMITS.ranked)
    assert is_partial("common")
    assert not is_partial("common word")


def test_an_old_literal_is_found_behind_many_near_misses(crowded):
    crowded.add(talk(*[f"x {n}" for n in range(600)], start="2026-12-17T00:00:00Z"))
    assert found(crowded, "-x") == ["common needle -x"]


@pytest.mark.parametrize("query", ["common", '"common word"', "what is a common zebra?", "commmon"])
def test_a_search_can_be_cancelled_at_any_point(crowded, query, monkeypatch):
    monkeypatch.setattr("indexing.retrieval.engine._STEPS_BETWEEN_CHECKS", 20)
    expected = ask(crowded, query, meaning="never")
    for patience in (0, 1, 2, 3, 5, 8, 13, 21, 34):
        crowded.close()
        checks = iter([False] * patience)
        with pytest.raises(apsw.InterruptError):
            ask(crowded, query, meaning="never", cancelled=lambda c=checks: next(c, True))
        assert ask(crowded, query, meaning="never") == expected


def test_a_query_past_the_limit_is_refused():
    with pytest.raises(LmemError, match="10,000"):
        parse_query(memory_with(), "a" * 10_001)


FRAGMENTS = [
    *("not:", "on:", "role:", "is:", "re:", "file:", "from:", "after:", "tool:", "project:"),
    *("OR", " OR ", " NOT ", " AND ", "cat", "yesterday", "what ", "배포를", "[", "\\"),
]
PIECES = st.sampled_from([*"\"'*():-_ \x00\ud800^+?「」猫éß\u0301", *FRAGMENTS])


@pytest.fixture
def small():
    return memory_with(*talk("a cat (猫)", "é \ud800 \x00 OR"), tool_output("cat -n"))


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(PIECES | st.text(max_size=3), max_size=8).map("".join))
def test_nothing_is_a_syntax_error(small, text):
    answer = recall(small, parse_query(small, text, now=NOW, other_languages=False))
    assert sorted(hit.rank for hit in answer.hits) == list(range(1, len(answer.hits) + 1))
    assert answer.total >= len(answer.hits)


def test_searching_by_words_imports_no_heavy_library():
    memory_with(*talk("the budget")).close()
    script = """if True:
        import sys
        from indexing.indexed_archive import IndexedArchive
        from indexing.retrieval.query import parse_query
        from indexing.retrieval.engine import recall
        memory = IndexedArchive()
        for text, meaning in ("budget", "auto"), ("why is the budgte so zany?", "never"):
            query = parse_query(memory, text, other_languages=False)
            assert recall(memory, query, meaning=meaning).hits
        print(*{"numpy", "onnxruntime", "huggingface_hub", "apsw.fts5"} & set(sys.modules))"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == ""


def test_a_pasted_log_line_is_not_narrowed_to_the_date_in_it():
    line = "2026-12-10 10:00:03 ERROR pool exhausted"
    memory = memory_with(*talk("ERROR pool exhausted", start="2026-12-10T10:05:00Z"))
    assert ask(memory, line).query.phrase
    memory.add([tool_output(f"starting\n{line}")])
    answer = ask(memory, line)
    assert (answer.query.phrase, best_first(answer)) == ("", [f"starting\n{line}"])
    assert "not read as a time" in answer.notes[0]


def test_a_blank_reply_is_not_returned_as_a_neighbour():
    memory = memory_with(*talk("Which bundler is best?", "\n\n", "Vite then"))
    texts = best_first(ask(memory, "which bundler did we pick?"))
    assert "Which bundler is best?" in texts
    assert "\n\n" not in texts


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("catch me up on yesterday", ()),
        ("show me everything from Monday", ()),
        ("ok let's pick up where we left off last session", ()),
        ("continue from last session", ()),
        ("montre-moi hier", ()),
        ("sigamos donde lo dejamos ayer", ()),
        ("前回の続きから", ()),
        ("cosa abbiamo detto ieri sul budget", ("budget",)),
        ("o que falamos ontem", ()),
        ("resume upload yesterday", ("resume", "upload")),
        ("pick up truck", ("pick", "truck")),
    ],
)
def test_question_phrases_are_not_searched_for(query, words):
    assert parse_query(memory_with(), query, now=NOW).words == words
