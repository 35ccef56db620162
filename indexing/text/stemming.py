"""Reduce words to their stems, for search, topics and facts alike.

Snowball does the work, except for Korean, which it lacks. A change here needs a new
`facts.ledger.SNAPSHOT_VERSION`.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache

# Folding removes accents that Snowball's endings have, such as the breve of й. These put them back.
_ACCENTED_ENDINGS = {
    "ru": ("(?<=[аеиоуыэюя])и(?=(?:те|ся|тесь)?$)", "й"),
    "fr": ("e(?=e?s?$)", "é"),
    "es": ("(?<=i)o$", "ó"),
}
# Only the compiled stemmer takes ISO codes.
_SNOWBALL_NAMES = {
    "da": "danish", "de": "german", "en": "english", "es": "spanish", "fi": "finnish",
    "fr": "french", "it": "italian", "nl": "dutch", "no": "norwegian", "pt": "portuguese",
    "ru": "russian", "sv": "swedish", "tr": "turkish",
}  # fmt: skip


def stem(word: str, language: str = "en") -> str:
    """Return a folded word's stem. Cyrillic and Hangul override `language`, an ISO 639-1 code."""
    if is_hangul(word[-1:]):
        return without_korean_ending(word)
    if is_cyrillic(word):
        return _snowball("ru")(_accented(word, "ru"))
    return _snowball(language)(word)


@lru_cache(maxsize=4096)
def possible_stems(word: str, language: str) -> frozenset[str]:
    """Return a folded word's stem, and the one that it has if its ending lost an accent."""
    return frozenset((stem(word, language), stem(_accented(word, language), language)))


def is_cyrillic(word: str) -> bool:
    return "\u0400" <= word < "\u0500"


def is_hangul(word: str) -> bool:
    return "\uac00" <= word < "\ud7a4"


def without_korean_ending(word: str) -> str:
    """Remove a particle or a light verb: 배포를, 배포에서는 and 배포했다 give 배포."""
    from indexing.text.languages.korean import ENDINGS

    found = re.search(ENDINGS, word)
    return word[: found.start()] if found else word


def _accented(word: str, language: str) -> str:
    ending = _ACCENTED_ENDINGS.get(language)
    return re.sub(*ending, word, count=1) if ending else word


@cache
def _snowball(language: str) -> Callable[[str], str]:
    try:
        from Stemmer import Stemmer
    except ImportError:  # no wheel for this Python; the same algorithms in pure Python
        from snowballstemmer import stemmer

        name = _SNOWBALL_NAMES[language]
        return lambda word: str(stemmer(name).stemWord(word))  # one each, as these keep state

    # Without its cache a stemmer keeps no state between calls, so threads can share it.
    stem_word: Callable[[str], str] = Stemmer(language, 0).stemWord
    return stem_word
