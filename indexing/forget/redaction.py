"""Finding a text in the spellings that logs give it, and putting a mark in its place."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any
from unicodedata import normalize
from urllib.parse import quote, quote_plus

FORGOTTEN_TEXT = "[forgotten]"
Span = tuple[int, int]
_SHORTEST_STUB = 4


class Redactor:
    """Texts to remove: as typed, JSON-escaped up to twice, percent-encoded, or with CRLF."""

    def __init__(self, texts: Iterable[str]) -> None:
        forms = {form for text in texts if text for form in _spellings(text)}
        self._forms = sorted(forms, key=len, reverse=True)
        # A line is JSON itself, which escapes each spelling once more.
        written = {_bytes(form) for form in forms | _escaped(forms)}
        self.written = sorted(written, key=len, reverse=True)
        self._enough = [a for a in written if not any(b in a for b in written if b != a)]

    def __bool__(self) -> bool:
        return bool(self._forms)

    def spans(self, text: str) -> list[Span]:
        """Where it stands, in order and without overlaps. Marks themselves are passed over."""
        present = [form for form in self._forms if form in text]
        if not present:
            return []
        found = re.finditer("|".join(map(re.escape, [*present, FORGOTTEN_TEXT])), text)
        return [match.span() for match in found if match[0] != FORGOTTEN_TEXT]

    def scrub(self, text: str) -> str:
        return cut(text, self.spans(text))

    def in_bytes(self, data: bytes) -> bool:
        return any(form in data for form in self._enough)

    def may_be_in_line(self, line: bytes) -> bool:
        """False only when no string of this JSON can hold it, however it was escaped."""
        return bool(self) and (b"\\u" in line or b"\\/" in line or self.in_bytes(line))

    def scrub_bytes(self, data: bytes) -> bytes:
        for form in self.written:
            data = data.replace(form, FORGOTTEN_TEXT.encode())
        return data

    def scrub_attachment(self, data: bytes) -> bytes:
        for encoding in ("utf-16-le", "utf-16-be"):
            for form in self._forms:
                data = data.replace(
                    form.encode(encoding, "surrogatepass"), FORGOTTEN_TEXT.encode(encoding)
                )
        return self.scrub_bytes(data) if self.in_bytes(data) else data

    def scrub_damaged(self, line: bytes) -> bytes:
        """For a line that is not JSON, and may have been cut off in the middle of the text."""
        body = line.rstrip(b"\r\n")
        end, body = line[len(body) :], self.scrub_bytes(body)
        for form in self.written:
            start = max(0, len(body) - len(form)) - 1
            while (start := body.find(form[:_SHORTEST_STUB], start + 1)) >= 0:
                if form.startswith(body[start:]):
                    return body[:start] + FORGOTTEN_TEXT.encode() + end
        return body + end


def cut(text: str, spans: Sequence[Span]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], FORGOTTEN_TEXT]
        position = end
    return "".join(pieces) + text[position:]


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """JSON data with each string changed, in the order of writing. Keys and numbers count too."""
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


def strings(value: Any) -> list[str]:
    found: list[str] = []

    def keep(text: str) -> str:
        found.append(text)
        return text

    map_strings(value, keep)
    return found


def _spellings(text: str) -> set[str]:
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
