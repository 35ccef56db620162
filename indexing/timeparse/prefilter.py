"""A quick way to tell that a few plain keywords name no time."""

from functools import cache
from unicodedata import normalize

from msgspec.structs import astuple

from indexing.text.languages import all_languages
from indexing.text.languages.time_words import SIGNS


def has_no_time_word(text: str) -> bool:
    """True only if no table could match. A word inside a longer one counts, to stay quick."""
    plain = len(text) < 100 and text.isascii() and text.replace(" ", "").isalpha()
    return plain and not any(word in _all_words() for word in text.lower().split())


@cache
def _all_words() -> str:
    spellings: list[str] = []
    for hints in filter(None, (language.date_hints for language in all_languages())):
        spellings += (words for words in astuple(hints) if isinstance(words, str))
    for table in (*filter(None, (language.time_words for language in all_languages())), SIGNS):
        for entry in table.words.values():
            spellings += entry.values() if isinstance(entry, dict) else [entry]
    return normalize("NFKD", " ".join(spellings)).encode("ascii", "ignore").decode().lower()
