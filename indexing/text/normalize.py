"""Normalize text for the word index: fold case and accents, and split CJK text and identifiers.

The index is not stemmed, so it doubles as a vocabulary, and prefixes and quotes match exactly.
Changing anything here needs a new `schema.VERSION`.
"""

import re
from functools import cache, lru_cache
from itertools import filterfalse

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
_LONGEST_IDENTIFIER = 64
# A token that no query has. It keeps a phrase from matching across two identifiers.
_SEPARATOR = " · "
_BYTES = [bytes([code]) for code in range(256)]
# "v" is a class of its own, since it can start a version.
_CHARACTER_CLASSES = bytes.maketrans(
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZ" + b"abcdefghijklmnopqrstuwxyz" + b"0123456789",
    b"A" * 26 + b"a" * 25 + b"0" * 10,
)
# "aA" or "AAa". Starting at a capital, which is rare, makes the scan several times faster.
_CASE_CHANGE = re.compile(rb"A(?:(?<=[av]A)|A[av])").search
_ASCII_BYTES = bytes(range(128))
_MAX_REPLACED_CHARACTERS = 8
_BLANK_PUNCTUATION = b"".join(one if one.isalnum() else b" " for one in _BYTES)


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


def identifier_parts(word: str) -> tuple[str, ...]:
    """Split a camelCase word into lower-case parts. Any other word has none.

    Random strings, such as ids and base64, break into very short parts and are left whole.
    """
    if len(word) > _LONGEST_IDENTIFIER or not (word.isascii() and word.isalnum()):
        return ()
    parts = _pattern(r"(?:[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+)[0-9]*|[0-9]+").findall(
        word
    )
    if len(parts) < 2 or word[0].isdigit() or len(word) < 2.5 * len(parts):
        return ()
    return tuple(map(str.lower, parts))


def is_hash(word: str) -> bool:
    """Return whether a word looks like a hexadecimal hash, or the start of one."""
    return _pattern(r"(?i)(?=.*[0-9])(?=.*[a-f]|.{7})[0-9a-f]{5,}").fullmatch(word) is not None


def document_text(text: str) -> str:
    """Return what a message is indexed as: its text, then the parts of its compound words.

    The parts come last and once each, so the text's own phrases stay intact and the index small.
    """
    text = indexed_text(text)
    data = text.encode("ascii", "replace")
    classes = data.translate(_CHARACTER_CLASSES)
    compounds: set[str] = set()
    if b"v0" in classes:  # v1.2 is also 1.2
        compounds.update(_pattern(r"v(?=[0-9])(?<!\wv)([0-9]+(?:\.[0-9]+)+)").findall(text))
    if _CASE_CHANGE(classes):
        words = set(filterfalse(bytes.islower, data.translate(_BLANK_PUNCTUATION).split()))
        compounds.update(map(_spaced_parts, filterfalse(bytes.isdigit, words)))
        compounds.discard("")
    return _SEPARATOR.join([text, *sorted(compounds)]) if compounds else text


@lru_cache(maxsize=32_768)
def _spaced_parts(word: bytes) -> str:
    return " ".join(identifier_parts(word.decode()))


def indexed_text(text: str) -> str:
    """Return the text folded and spaced so that the FTS tokenizer finds its words."""
    if "\x1b" in text:  # a colour code would glue its "m" to the next word
        text = _pattern(r"\x1b\[[0-9;?]*[A-Za-z]").sub(" ", text)
    if not text.isascii():
        text = _split_non_ascii(text)
    return spell_symbols(text)


def in_token(character: str) -> bool:
    """Return whether a character can be part of a token."""
    if character.isalnum() or character.isascii():
        return character.isalnum()
    from unicodedata import category

    return category(character)[0] == "M"


def _split_non_ascii(text: str) -> str:
    """Apply `_split_run` to each run of non-ASCII characters.

    Most text has only a few arrows, quotes and accents, which become ASCII whatever their
    neighbours are. Replacing those one by one is several times faster than finding each run.
    """
    others = text.encode("utf-8", "surrogatepass").translate(None, _ASCII_BYTES)
    characters = set(others.decode("utf-8", "surrogatepass"))
    if len(characters) <= _MAX_REPLACED_CHARACTERS:
        spellings = list(map(_split_short_run, characters))
        if all(map(str.isascii, spellings)):
            for character, spelling in zip(characters, spellings, strict=True):
                text = text.replace(character, spelling)
            return text
    return _pattern(r"[^\x00-\x7f]+").sub(_split_match, text)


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
