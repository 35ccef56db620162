from indexing.timeparse.lexicon import _dictionary
from indexing.timeparse.prefilter import ANCHORS, has_no_anchor, has_no_time_word


def test_the_prefilter_passes_every_known_word_and_rejects_keywords():
    assert [word for word in _dictionary() if has_no_time_word(word)] == []
    assert not has_no_time_word("Gestern")
    assert has_no_time_word("budget postgres")


def test_every_anchor_of_the_grammar_is_noticed_and_other_known_words_are_not():
    anchors = [w for w, entries in _dictionary().items() if any(k[0] in ANCHORS for k in entries)]
    assert len(anchors) > 500
    assert [word for word in anchors if has_no_anchor(f"Fix ({word.upper()}), please")] == []
    assert not has_no_anchor("release 2026-03-01")
    assert has_no_anchor("Fix the failing test, and add a note to this file before you commit.")
