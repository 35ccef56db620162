"""Locate search terms in a message's text, by the same rules as the full-text index."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from heapq import merge

from indexing.index.terms import SearchTerm, is_unspaced
from indexing.retrieval.patterns import pattern_matches, pattern_spans
from indexing.text.labels import common_start
from indexing.text.normalize import fold, identifier_parts, in_token, is_hash

Span = tuple[int, int]
# Voicing marks and final jamo: what follows them in decomposed text is another character.
_COMPLETES_A_CHARACTER = ("\u3099", "\u309a", *map(chr, range(0x11A8, 0x11C3)))
# Where the index splits a word: parcel|Surcharge, HTTP|Server, sha256|Sum, v|1.2.
_PART_BOUNDARY = re.compile(
    r"(?<=[a-z0-9])[A-Z]|(?<=[A-Z])[A-Z](?!s(?![a-z]))[a-z]|(?<=\bv)[0-9]+\.[0-9]"
)


class FoldedText:
    """A text with case and accents folded, which maps offsets back to the original."""

    def __init__(self, text: str) -> None:
        if "\x1b" in text:
            text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", lambda code: " " * len(code[0]), text)
        self._original = text
        # For each character that did not fold to exactly one: its folded span and its own offset.
        self._starts: list[int] = []
        self._uneven: list[tuple[int, int]] = []
        self._growth = 0
        if not text.isascii():
            text = re.sub(r"[^\x00-\x7f]+", self._fold_run, text)
        self._cased = text
        self.text = text.lower()

    def contains(self, term: SearchTerm) -> bool:
        """Return whether the text has the term. Raises LmemError if a pattern takes too long."""
        if term.kind == "any":
            return any(map(self.contains, term.alternatives))
        if term.kind == "regex":
            return pattern_matches(term, self._original)
        return any(self._matches(term))

    def spans(self, term: SearchTerm) -> Iterator[Span]:
        """Yield the term's spans in the original text."""
        if term.kind == "any":
            yield from merge(*map(self.spans, term.alternatives))
        elif term.kind == "regex":
            yield from pattern_spans(term, self._original)
        else:
            for start, end in self._matches(term):
                yield self._origin(start), max(self._origin(end), self._origin(end - 1) + 1)

    def _matches(self, term: SearchTerm) -> Iterator[Span]:
        text, pattern, position = self.text, _pattern(term), 0
        while (match := pattern.search(text, position)) and match[0]:
            start, end = match.span()
            # The longest form may run into the next part of a name: "parcelS" of parcelSum.
            while term.kind == "word" and self._joined(end):
                if not (shorter := pattern.match(text, start, end - 1)):
                    break
                end = shorter.end()
            if term.kind == "prefix" or (term.kind == "word" and is_hash(term.text)):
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
            inside = len(pair) == 2 and pair.isalnum()
            return inside and not _PART_BOUNDARY.match(self._cased, position)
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
        # Naming the stem once, for some seventy forms, halves the time to compile them.
        stem = common_start(term.forms)
        endings = sorted((form[len(stem) :] for form in term.forms), key=len, reverse=True)
        forms = [f"{stem}(?:{'|'.join(endings)})"]
        if parts := identifier_parts(term.text):
            forms.append(r"[\W_]+".join(parts))
        return re.compile("|".join(forms))
    if term.kind == "word":
        forms = sorted((FoldedText(form).text for form in term.forms), key=len, reverse=True)
        return re.compile("|".join(map(re.escape, forms)))
    text = FoldedText(term.text.rstrip("*") if term.kind == "prefix" else term.text).text
    if term.kind == "phrase":
        return re.compile(r"[\W_]+".join(map(re.escape, re.split("['-]", text))))
    return re.compile(r"\s+".join(map(re.escape, text.split())))
