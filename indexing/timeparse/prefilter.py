"""A quick way to tell that a few plain keywords name no time."""

from functools import cache
from unicodedata import normalize

from indexing.timeparse.language_hints import LANGUAGE_HINTS
from indexing.timeparse.languages import LANGUAGES, SIGNS


def has_no_time_word(text: str) -> bool:
    """True only if no table could match. A word inside a longer one counts, to stay quick."""
    plain = len(text) < 100 and text.isascii() and text.replace(" ", "").isalpha()
    return plain and not any(word in _all_words() for word in text.lower().split())


@cache
def _all_words() -> str:
    spellings = [words for telltales in LANGUAGE_HINTS.values() for words in telltales]
    for table in (*LANGUAGES, SIGNS):
        for entry in table.words.values():
            spellings += entry.values() if isinstance(entry, dict) else [entry]
    return normalize("NFKD", " ".join(spellings)).encode("ascii", "ignore").decode().lower()
