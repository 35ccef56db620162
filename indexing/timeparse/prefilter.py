"""Rule out a time phrase without loading the grammar. Kept small for start-up time."""

from functools import cache
from unicodedata import normalize

from msgspec.structs import astuple

from indexing.text.languages import FULL_LANGUAGES, all_languages
from indexing.text.languages.time_words import SIGNS

# A run of known words needs one of these categories to contain a phrase.
ANCHORS = frozenset(
    [
        "time",
        "month",
        "weekday",
        "weekend",
        "part",
        "season",
        "noon",
        "now",
        "shifted",
        "nth_part",
        "nth_weekend",
        "recent",
        "unit",
        "duration",
        "clock",
        "num",
        "nth",
        "digit",
        "scale",
        "session",
        "sessions",
        "meridiem",
        "hour_mark",
    ]
)
_SPACES = str.maketrans({code: " " for code in range(128) if not chr(code).isalnum()})


def has_no_time_word(text: str) -> bool:
    """Return True only if no word list could match. For speed, a substring counts as a match."""
    plain = len(text) < 100 and text.isascii() and text.replace(" ", "").isalpha()
    return plain and not any(word in _all_words() for word in text.lower().split())


def has_no_anchor(text: str) -> bool:
    """Return True only if the grammar can find no phrase, since none of `ANCHORS` is spelled."""
    if not text.isascii() or any(digit in text for digit in "0123456789"):
        return False
    return not any(map(set(text.lower().translate(_SPACES).split()).issuperset, _anchor_words()))


@cache
def _anchor_words() -> list[list[str]]:
    """Return the words of each anchor that ASCII text can spell."""
    spellings: list[str] = []
    for table in (*filter(None, (language.time_words for language in FULL_LANGUAGES)), SIGNS):
        for entry in map(table.words.__getitem__, ANCHORS & table.words.keys()):
            spellings += entry.values() if isinstance(entry, dict) else [entry]
    folded = normalize("NFKD", "|".join(spellings).replace("’", "'")).encode("ascii", "ignore")
    split = (one.translate(_SPACES).split() for one in folded.decode().lower().split("|"))
    return list(filter(None, split))


@cache
def _all_words() -> str:
    spellings: list[str] = []
    for hints in filter(None, (language.date_hints for language in all_languages())):
        spellings += (words for words in astuple(hints) if isinstance(words, str))
    for table in (*filter(None, (language.time_words for language in all_languages())), SIGNS):
        for entry in table.words.values():
            spellings += entry.values() if isinstance(entry, dict) else [entry]
    return normalize("NFKD", " ".join(spellings)).encode("ascii", "ignore").decode().lower()
