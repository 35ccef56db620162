"""Locate search terms in a message's text, by the same rules as the full-text index."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache

from indexing.index.terms import SearchTerm, is_unspaced
from indexing.text.normalize import fold, in_token

Span = tuple[int, int]
# Voicing marks and final jamo: what follows them in decomposed text is another character.
_COMPLETES_A_CHARACTER = ("\u3099", "\u309a", *map(chr, range(0x11A8, 0x11C3)))


class FoldedText:
    """A text with case and accents folded, which maps offsets back to the original."""

    def __init__(self, text: str) -> None:
        if "\x1b" in text:
            text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", lambda code: " " * len(code[0]), text)
        # For each character that did not fold to exactly one: its folded span and its own offset.
        self._starts: list[int] = []
        self._uneven: list[tuple[int, int]] = []
        self._growth = 0
        if not text.isascii():
            text = re.sub(r"[^\x00-\x7f]+", self._fold_run, text)
        self.text = text.lower()

    def contains(self, term: SearchTerm) -> bool:
        return any(self._matches(term))

    def spans(self, term: SearchTerm) -> Iterator[Span]:
        """Yield the term's spans in the original text."""
        for start, end in self._matches(term):
            yield self._origin(start), max(self._origin(end), self._origin(end - 1) + 1)

    def _matches(self, term: SearchTerm) -> Iterator[Span]:
        text, search, position = self.text, _pattern(term).search, 0
        while (match := search(text, position)) and match[0]:
            start, end = match.span()
            if term.kind == "prefix":
                while self._joined(end):
                    end += 1
            whole = not (self._joined(start) or self._joined(end))
            if whole and not text.startswith(_COMPLETES_A_CHARACTER, end):
                yield start, end
                position = end
            else:
                position = start + 1

    def _joined(self, position: int) -> bool:
        """Return True if the position is inside a word."""
        pair = self.text[position - 1 : position + 1] if position else ""
        if pair.isascii():
            return len(pair) == 2 and pair.isalnum()
        return len(pair) == 2 and all(map(_is_spaced_letter, pair))

    def _fold_run(self, run: re.Match[str]) -> str:
        pieces = list(map(_decomposed, run[0]))
        for offset, piece in enumerate(pieces, run.start()):
            if len(piece) != 1:
                self._starts.append(offset + self._growth)
                self._uneven.append((offset + self._growth + len(piece), offset))
                self._growth += len(piece) - 1
        return "".join(pieces)

    def _origin(self, position: int) -> int:
        """Map an offset in the folded text to one in the original."""
        if not (count := bisect_right(self._starts, position)):
            return position
        end, offset = self._uneven[count - 1]
        return offset if position < end else offset + 1 + position - end


@lru_cache(maxsize=16_384)
def _decomposed(character: str) -> str:
    """Fold one character to NFD, since it cannot be composed with the next one here."""
    from unicodedata import normalize

    return "'" if character == "’" else normalize("NFD", fold(character))


@lru_cache(maxsize=16_384)
def _is_spaced_letter(character: str) -> bool:
    decomposed = "\u1100" <= character <= "\u11ff" or character in "\u3099\u309a"
    return in_token(character) and not decomposed and not is_unspaced(character)


@lru_cache(maxsize=256)
def _pattern(term: SearchTerm) -> re.Pattern[str]:
    if term.kind == "word" and term.tokens[0].isascii():
        return re.compile("|".join(sorted(term.forms, key=len, reverse=True)))
    text = FoldedText(term.text.rstrip("*") if term.kind == "prefix" else term.text).text
    if term.kind == "phrase":
        return re.compile(r"[\W_]+".join(map(re.escape, re.split("['-]", text))))
    return re.compile(r"\s+".join(map(re.escape, text.split())))
