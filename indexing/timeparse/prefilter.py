"""Rule out a time phrase without loading the grammar. Kept small for start-up time."""

from functools import cache
from unicodedata import normalize

from msgspec.structs import astuple

from indexing.text.languages import all_languages
from indexing.text.languages.time_words import SIGNS


def has_no_time_word(text: str) -> bool:
    """Return True only if no word list could match. For speed, a substring counts as a match."""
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
