"""Finding a text in the encodings that logs give it, and replacing it with a placeholder."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any
from unicodedata import normalize
from urllib.parse import quote, quote_plus

FORGOTTEN_TEXT = "[forgotten]"
Span = tuple[int, int]
_MIN_PREFIX_LENGTH = 4


class Redactor:
    """Finds and removes texts: as typed, JSON-escaped up to twice, percent-encoded or with CRLF."""

    def __init__(self, texts: Iterable[str]) -> None:
        forms = {form for text in texts if text for form in _encodings(text)}
        self._forms = sorted(forms, key=len, reverse=True)
        # A line is JSON itself, which escapes each form once more.
        encoded = {_bytes(form) for form in forms | _escaped(forms)}
        self.byte_forms = sorted(encoded, key=len, reverse=True)
        self._minimal_forms = [a for a in encoded if not any(b in a for b in encoded if b != a)]

    def __bool__(self) -> bool:
        return bool(self._forms)

    def spans(self, text: str) -> list[Span]:
        """Return the occurrences in order, without overlaps, skipping existing placeholders."""
        present = [form for form in self._forms if form in text]
        if not present:
            return []
        found = re.finditer("|".join(map(re.escape, [*present, FORGOTTEN_TEXT])), text)
        return [match.span() for match in found if match[0] != FORGOTTEN_TEXT]

    def scrub(self, text: str) -> str:
        """Return the text with each occurrence replaced by the placeholder."""
        return replace_spans(text, self.spans(text))

    def in_bytes(self, data: bytes) -> bool:
        """Return True if the bytes hold any form of the texts."""
        return any(form in data for form in self._minimal_forms)

    def may_be_in_line(self, line: bytes) -> bool:
        """Return False only if no string in this JSON line can hold a text, however escaped."""
        return bool(self) and (b"\\u" in line or b"\\/" in line or self.in_bytes(line))

    def scrub_bytes(self, data: bytes) -> bytes:
        """Return the bytes with each occurrence replaced by the placeholder."""
        for form in self.byte_forms:
            data = data.replace(form, FORGOTTEN_TEXT.encode())
        return data

    def scrub_attachment(self, data: bytes) -> bytes:
        """Redact an attachment's bytes, in UTF-8 and UTF-16."""
        for encoding in ("utf-16-le", "utf-16-be"):
            for form in self._forms:
                data = data.replace(
                    form.encode(encoding, "surrogatepass"), FORGOTTEN_TEXT.encode(encoding)
                )
        return self.scrub_bytes(data) if self.in_bytes(data) else data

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
