"""Text as the word index sees it: no case, no accents, unspaced scripts as pairs of characters.

The index is not stemmed, so it is its own vocabulary, and prefixes and quotes are exact.
Changing anything here needs a new `database.VERSION`.
"""

import re
from functools import cache, lru_cache

# It folds and splits ASCII, and takes every other character for a letter: see `indexed_text`.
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
    """Drop case, accents and width. The result is valid UTF-8."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    text = normalize("NFKD", text.replace("™", "®")).casefold()  # or "TM" would join its word
    text = _pattern(f"[{_IGNORED}]+").sub("", text)
    text = _pattern("[œæøłđı\ud800-\udfff]").sub(lambda m: _PLAIN_LETTERS.get(m[0], " "), text)
    return normalize("NFC", text)


def pairs(run: str) -> list[str]:
    return [run[i : i + 2] for i in range(len(run) - 1)]


def spell_symbols(text: str) -> str:
    """Make C++, C# and F# words of their own, since the tokenizer drops punctuation."""
    if "+" in text:
        text = _pattern(r"\+\+(?<=\b[cgCG]\+\+)").sub("plusplus ", text)
    if "#" in text:
        text = _pattern(r"#(?<=\b[cfCF]#)(?!\w)").sub("sharp", text)
    return text


def indexed_text(text: str) -> str:
    if "\x1b" in text:  # a colour code would glue its "m" to the next word
        text = _pattern(r"\x1b\[[0-9;?]*[A-Za-z]").sub(" ", text)
    if not text.isascii():
        text = _pattern(r"[^\x00-\x7f]+").sub(_spread_match, text)
    return spell_symbols(text)


def in_token(character: str) -> bool:
    if character.isalnum() or character.isascii():
        return character.isalnum()
    from unicodedata import category

    return category(character)[0] == "M"


def _spread_match(match: re.Match[str]) -> str:
    run = match[0]
    return _spread_short(run) if len(run) < 16 else _spread(run)


def _spread(run: str) -> str:
    """Characters beyond ASCII, folded, with spaces for those that are no part of a word."""
    run = _pattern(r"[^\w\x00-\x7f]").sub(lambda m: m[0] if in_token(m[0]) else " ", fold(run))
    # The last character stands alone too, so that every character begins a token.
    return _pattern(f"[{UNSPACED}]+").sub(lambda m: f" {' '.join(pairs(m[0]))} {m[0][-1]} ", run)


# Most runs are an accent, an arrow or a short word that comes again and again.
_spread_short = lru_cache(maxsize=8192)(_spread)
