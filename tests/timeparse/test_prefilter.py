from indexing.timeparse.lexicon import _dictionary
from indexing.timeparse.prefilter import has_no_time_word


def test_the_prefilter_passes_every_known_word_and_rejects_keywords():
    assert [word for word in _dictionary() if has_no_time_word(word)] == []
    assert not has_no_time_word("Gestern")
    assert has_no_time_word("budget postgres")
