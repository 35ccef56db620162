"""Replacing a text with a placeholder, in strings, bytes and JSON data."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any
from unicodedata import normalize
from urllib.parse import quote, quote_plus

if TYPE_CHECKING:
    from indexing.forget.encodings import TextFinder

FORGOTTEN_TEXT = "[forgotten]"
FILLER = re.compile(r"\[forgotten\]~*|\[~+\]")
"""The placeholder in an original, where it is as long as the text that it replaced."""
Span = tuple[int, int]
_MIN_PREFIX_LENGTH = 4


class Redactor:
    """Finds and removes texts, in every encoding that `TextFinder` knows."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = frozenset(text for text in texts if text)

    def __bool__(self) -> bool:
        return bool(self.texts)

    @cached_property
    def finder(self) -> "TextFinder":
        from indexing.forget.encodings import TextFinder

        return TextFinder(self.texts)

    @cached_property
    def byte_forms(self) -> list[bytes]:
        """The usual spellings in a file, longest first, for a quick search of raw bytes."""
        forms = {form for text in self.texts for form in _encodings(text)}
        # A line is JSON itself, which escapes each form once more.
        return sorted({_bytes(form) for form in forms | _escaped(forms)}, key=len, reverse=True)

    def spans(self, text: str) -> list[Span]:
        """Return the occurrences in order, without overlaps, skipping existing placeholders."""
        if not self:
            return []
        try:
            data = text.encode("utf-8", errors := "surrogateescape")
        except UnicodeEncodeError:
            data = text.encode("utf-8", errors := "surrogatepass")
        found = [(start, end) for start, end, _ in self.finder.find(data)]
        if not found or text.isascii():
            return found
        sizes = (len(c.encode("utf-8", errors)) for c in text)
        offsets = list(accumulate(sizes, initial=0))
        return [(bisect_right(offsets, a) - 1, bisect_left(offsets, b)) for a, b in found]

    def scrub(self, text: str) -> str:
        """Return the text with each occurrence replaced by the placeholder."""
        return replace_spans(text, self.spans(text))

    def in_bytes(self, data: bytes) -> bool:
        """Return True if the bytes hold any form of the texts."""
        return bool(self and self.finder.find(data))

    def may_be_in_line(self, line: bytes) -> bool:
        """Return False only if no string in this JSON line can hold a text, however escaped."""
        return bool(self) and self.finder.may_be_in(line)

    def scrub_bytes(self, data: bytes) -> bytes:
        """Return the bytes with each occurrence replaced by the placeholder."""
        pieces, position = [], 0
        for start, end, _ in self.finder.find(data) if self else ():
            pieces += [data[position:start], FORGOTTEN_TEXT.encode()]
            position = end
        return b"".join([*pieces, data[position:]])

    def scrub_attachment(self, data: bytes) -> bytes:
        """Redact an attachment's bytes, keeping UTF-16 text readable."""
        for encoding in ("utf-16-le", "utf-16-be"):
            for text in self.texts:
                data = data.replace(
                    text.encode(encoding, "surrogatepass"), FORGOTTEN_TEXT.encode(encoding)
                )
        return self.scrub_bytes(data)

    def scrub_damaged(self, line: bytes) -> bytes:
        """Redact a line that is not valid JSON, and may end in the middle of a text."""
        body = line.rstrip(b"\r\n")
        end, body = line[len(body) :], self.scrub_bytes(body)
        for form in self.byte_forms:
            start = max(0, len(body) - len(form)) - 1
            while (start := body.find(form[:_MIN_PREFIX_LENGTH], start + 1)) >= 0:
                if form.startswith(body[start:]):
                    return body[:start] + FORGOTTEN_TEXT.encode() + end
        return body + end


def replace_spans(text: str, spans: Sequence[Span]) -> str:
    """Return the text with each span replaced by the placeholder."""
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], FORGOTTEN_TEXT]
        position = end
    return "".join(pieces) + text[position:]


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Return JSON data with `change` applied to each string, key and number, in order."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {change(key): map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(item, change) for item in value]
    if isinstance(value, int | float) and not isinstance(value, bool):
        changed = change(str(value))
        return value if changed == str(value) else changed
    return value


def json_strings(value: Any) -> list[str]:
    """Return the strings, keys and numbers of JSON data, in the order of `map_strings`."""
    found: list[str] = []

    def keep(text: str) -> str:
        found.append(text)
        return text

    map_strings(value, keep)
    return found


def _encodings(text: str) -> set[str]:
    plain = text.replace("\r\n", "\n")
    forms = {text, plain, plain.replace("\n", "\r\n")}
    forms |= {normalize("NFC", text), normalize("NFD", text)}
    forms |= _escaped(forms)
    forms |= _escaped(forms)
    return forms | {quote(_bytes(text), safe=""), quote(_bytes(text)), quote_plus(_bytes(text))}


def _escaped(forms: set[str]) -> set[str]:
    found = {json.dumps(f, ensure_ascii=ascii)[1:-1] for f in forms for ascii in (True, False)}
    return found | {form.replace("/", "\\/") for form in found}


def _bytes(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "backslashreplace")
