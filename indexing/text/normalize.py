"""Normalize text for the word index: fold case and accents, and split CJK text into bigrams.

The index is not stemmed, so it doubles as a vocabulary, and prefixes and quotes match exactly.
Changing anything here needs a new `schema.VERSION`.
"""

import re
from functools import cache, lru_cache

# This FTS5 tokenizer treats all non-ASCII characters as letters, so `indexed_text` splits them.
TOKENIZER = "ascii"
UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u3005-\u3007\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf"
    "\u4e00-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
)
# Accents, the optional points of Hebrew and Arabic, and what only shapes or hyphenates a word.
_IGNORED = (
    "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0640\u064b-\u065f\u0670"
    "\ufe00-\ufe0f\u20e3\u00ad\u200c\u200d"
)
_PLAIN_LETTERS = {"œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "đ": "d", "ı": "i"}


@cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source)


def fold(text: str) -> str:
    """Remove case, accents and width differences. The result is valid UTF-8."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    text = normalize("NFKD", text.replace("™", "®")).casefold()  # or "TM" would join its word
    text = _pattern(f"[{_IGNORED}]+").sub("", text)
    text = _pattern("[œæøłđı\ud800-\udfff]").sub(lambda m: _PLAIN_LETTERS.get(m[0], " "), text)
    return normalize("NFC", text)


def pairs(run: str) -> list[str]:
    """Return the overlapping character bigrams of a string."""
    return [run[i : i + 2] for i in range(len(run) - 1)]


def spell_symbols(text: str) -> str:
    """Make C++, C# and F# words of their own, since the tokenizer drops punctuation."""
    if "+" in text:
        text = _pattern(r"\+\+(?<=\b[cgCG]\+\+)").sub("plusplus ", text)
    if "#" in text:
        text = _pattern(r"#(?<=\b[cfCF]#)(?!\w)").sub("sharp", text)
    return text


def indexed_text(text: str) -> str:
    """Return the text in the form that is given to the FTS tokenizer."""
    if "\x1b" in text:  # a colour code would glue its "m" to the next word
        text = _pattern(r"\x1b\[[0-9;?]*[A-Za-z]").sub(" ", text)
    if not text.isascii():
        text = _pattern(r"[^\x00-\x7f]+").sub(_split_match, text)
    return spell_symbols(text)


def in_token(character: str) -> bool:
    """Return whether a character can be part of a token."""
    if character.isalnum() or character.isascii():
        return character.isalnum()
    from unicodedata import category

    return category(character)[0] == "M"


def _split_match(match: re.Match[str]) -> str:
    run = match[0]
    return _split_short_run(run) if len(run) < 16 else _split_run(run)


def _split_run(run: str) -> str:
    """Fold non-ASCII characters, blank out punctuation and split unspaced scripts into bigrams."""
    run = _pattern(r"[^\w\x00-\x7f]").sub(lambda m: m[0] if in_token(m[0]) else " ", fold(run))
    # The last character stands alone too, so that every character begins a token.
    return _pattern(f"[{UNSPACED}]+").sub(lambda m: f" {' '.join(pairs(m[0]))} {m[0][-1]} ", run)


# Most non-ASCII runs are short and recur often: an accent, an arrow, a word.
_split_short_run = lru_cache(maxsize=8192)(_split_run)
