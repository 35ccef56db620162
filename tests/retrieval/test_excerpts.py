import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexing.retrieval.answer import ParsedQuery
from indexing.retrieval.excerpts import excerpt, highlights
from indexing.retrieval.query import parse_query
from indexing.retrieval.query_terms import quoted_term
from tests.retrieval.helpers import ask, talk
from tests.support import memory_with


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("budget", "Budgets, budgie, BUDGETED", ["Budgets", "BUDGETED"]),
        ("cafe", "Straße ﬁn: CAFÉ, cafe\u0301!", ["CAFÉ", "cafe\u0301"]),
        ("strasse", "İİ Straße.", ["Straße"]),
        ("予算", "がぎぐの予算を", ["予算"]),
        ("か", "がか", ["か"]),
        ("ガス", "ﾊﾟｽとｶﾞｽ", ["ｶﾞｽ"]),
        ("예산", "내년 예산은", ["예산"]),
        ("python", "Pythonの", ["Python"]),
        ("auth*", "Authored, unauthorised", ["Authored"]),
        ('"red car" red', "a red  car", ["red  car"]),
        ("a/b.py", "xa/b.py a/b.py", ["a/b.py"]),
        ("error", "\x1b[31merror\x1b[0m", ["error"]),
    ],
)
def test_highlights_are_offsets_in_the_original(query, text, marked):
    spans = highlights(parse_query(memory_with(), query), text)
    assert [text[start:end] for start, end in spans] == marked


@given(st.text(max_size=20), st.text(max_size=20))
def test_offsets_hold_whatever_surrounds_the_word(before, after):
    text = f"{before} Néedle {after}"
    spans = highlights(ParsedQuery("", terms=(quoted_term("needle"),)), text)
    assert (len(before) + 1, len(before) + 7) in spans


def test_an_excerpt_is_where_the_words_meet():
    text = "budget " + "filler é " * 60_000 + "the budget for the garden " + "tail " * 60_000
    answer = ask(memory_with(*talk(text)), "garden budget")
    start, end = excerpt(answer.query, answer.hits[0], 80)
    assert "the budget for the garden" in text[start:end]
    assert end - start <= 80 and text[start - 1] == text[end] == " "


def test_an_excerpt_without_words_is_the_beginning():
    answer = ask(memory_with(*talk("one two three four")), "yesterday")
    assert excerpt(answer.query, answer.hits[0], 9) == (0, 7)
    assert excerpt(answer.query, answer.hits[0], 99) == (0, 18)
