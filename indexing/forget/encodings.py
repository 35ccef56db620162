"""Finding a text in bytes, however a log has escaped or encoded it.

The bytes are decoded a layer at a time, and what is found is mapped back to the raw positions.
"""

import re
from base64 import b64encode
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import quote

from indexing.records import dumps

_MAX_ESCAPE_LAYERS = 6
# Shorter Base64 occurs by chance in any picture.
_MIN_BASE64_LENGTH = 7
_MAX_BASE64_SOURCE = 100_000
_MIN_LINE_LENGTH = 8
_PLACEHOLDER = b"[forgotten]"
_ESCAPE = re.compile(
    rb"\\(?:u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|(.))",
    re.DOTALL,
)
_CONTROLS = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"b": b"\b", b"f": b"\f"}
_PERCENT = re.compile(rb"%([0-9a-fA-F]{2})")
_LINE_BREAK = re.compile(rb"\r?\n[ \t]*")
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
# An escaped letter, digit or NUL hides a text from the search for its letters.
_ESCAPED_LETTER = re.compile(rb"\\u00(?:00|3[0-9]|[46][1-9a-fA-F]|[57][0-9aA])")


class Occurrence(NamedTuple):
    """Where a text stands in the raw bytes."""

    start: int
    end: int
    in_base64: bool = False


class _Layer(NamedTuple):
    """Decoded bytes, and the function that maps an offset in them to the raw bytes."""

    data: bytes
    raw_offset: Callable[[int], int]

    def decoded(
        self, pattern: re.Pattern[bytes], decode: Callable[[re.Match[bytes]], bytes]
    ) -> "_Layer":
        """Return the layer in which each match of `pattern` is decoded."""
        inner, outer = [0], [0]

        def substitute(match: re.Match[bytes]) -> bytes:
            value = decode(match)
            inner.append(inner[-1] + match.start() - outer[-1] + len(value))
            outer.append(match.end())
            return value

        def raw_offset(offset: int) -> int:
            n = bisect_right(inner, offset) - 1
            return self.raw_offset(outer[n] + offset - inner[n])

        return _Layer(pattern.sub(substitute, self.data), raw_offset)

    def find(self, needles: Iterable[bytes]) -> Iterator[tuple[int, int]]:
        for needle in needles:
            start = self.data.find(needle)
            while start >= 0:
                yield start, start + len(needle)
                start = self.data.find(needle, start + len(needle))


class TextFinder:
    """Finds texts under backslash escapes of any depth, percent-encoding, UTF-16 and Base64.

    A text of several lines is also found where its lines stand apart, as in a patch.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        wanted = {text for text in texts if text}
        forms = {form for text in wanted for form in _spellings(text)}
        self._plain = {to_bytes(form) for form in forms}
        self._plain |= {to_bytes(text.replace(" ", "+")) for text in wanted}
        wide = {form.encode("utf-16-le", "surrogatepass") for form in forms if len(form) > 1}
        # Without its last NUL, little-endian ASCII is found in big-endian text too.
        self._wide = {form.removesuffix(b"\0") for form in wide}
        self._wide |= {f.encode("utf-16-be", "surrogatepass") for f in forms if not f.isascii()}
        self._base64 = {
            core
            for text in wanted
            if len(text) <= _MAX_BASE64_SOURCE
            for data in (to_bytes(text), dumps(text)[1:-1], text.encode("utf-16-le", "replace"))
            for core in _base64_cores(data)
        }
        self._lines = [lines for text in wanted if len(lines := _long_lines(text)) > 1]
        clues = {clue for form in forms for clue in _clues(form)}
        clues |= {clue for lines in self._lines for clue in _clues(from_bytes(lines[0]))}
        self._base64_clues = {clue for core in self._base64 for clue in _base64_clues(core)}
        self._clues = clues | self._base64_clues | self._wide
        self.longest = max(map(len, self._plain), default=0)

    def clue_offsets(self, data: bytes, skip_to: Callable[[int], int]) -> Iterator[int]:
        """Yield offsets near which a text may stand. The search goes on at `skip_to(offset)`."""
        for clue in self._clues:
            offset = data.find(clue)
            while 0 <= offset < len(data):
                yield offset
                offset = data.find(clue, skip_to(offset))
        match = _ESCAPED_LETTER.search(data) if self._clues else None
        while match:
            yield match.start()
            match = _ESCAPED_LETTER.search(data, skip_to(match.start()))

    def may_be_in(self, data: bytes) -> bool:
        """Return False only if `find` would find nothing."""
        return next(self.clue_offsets(data, int), None) is not None

    def find(self, data: bytes, *, is_json: bool = False) -> list[Occurrence]:
        """Return the occurrences in order, with those that overlap joined.

        With `is_json`, none begins or ends inside an escape.
        """
        if not self.may_be_in(data):
            return []
        found: list[Occurrence] = []
        layer = _Layer(data, int)
        for depth in range(_MAX_ESCAPE_LAYERS):
            escaped = b"\\" in layer.data
            if depth or not (is_json and escaped):
                found += self._find_in(layer, is_json)
            if not escaped:
                break
            layer = layer.decoded(_ESCAPE, _unescape)
        return join_overlaps(found)

    def _find_in(self, layer: _Layer, is_json: bool) -> Iterator[Occurrence]:
        needles = self._plain | self._wide
        for lines in self._lines:
            if all(x in layer.data for x in lines):
                needles = needles.union(lines)
        views = [layer, layer.decoded(_PERCENT, _unquote)] if b"%" in layer.data else [layer]
        for view in views:
            for start, end in view.find(needles):
                if _in_placeholder(view.data, start, end):
                    continue
                # In nested JSON, a backslash left before the placeholder would be a bad escape.
                while is_json and view.data[start - 1 : start] == b"\\":
                    start -= 1
                yield Occurrence(view.raw_offset(start), view.raw_offset(end))
        if any(clue in layer.data for clue in self._base64_clues):
            joined = views[-1].decoded(_LINE_BREAK, lambda _: b"")
            joined = joined._replace(data=joined.data.translate(_URL_SAFE))
            for start, end in joined.find(self._base64):
                yield Occurrence(joined.raw_offset(start), joined.raw_offset(end), True)


def join_overlaps(found: Iterable[Occurrence]) -> list[Occurrence]:
    """Return the occurrences in order, with those that overlap joined."""
    joined: list[Occurrence] = []
    for item in sorted(found):
        if joined and item.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(item.end, joined[-1].end))
        else:
            joined.append(item)
    return joined


def unescape(data: bytes) -> bytes:
    """Decode one layer of backslash escapes."""
    return _ESCAPE.sub(_unescape, data)


def to_bytes(text: str) -> bytes:
    """Encode text as UTF-8, restoring invalid bytes and keeping other lone surrogates."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "surrogatepass")


def from_bytes(data: bytes) -> str:
    """Decode what `to_bytes` encoded."""
    try:
        return data.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        return data.decode("utf-8", "surrogateescape")


def _in_placeholder(data: bytes, start: int, end: int) -> bool:
    """Return True if the span lies inside what an earlier forget left."""
    return data.find(_PLACEHOLDER, max(0, end - len(_PLACEHOLDER)), start + len(_PLACEHOLDER)) >= 0


def _unescape(match: re.Match[bytes]) -> bytes:
    high, low, single, other = match.groups()
    if other:
        return _CONTROLS.get(other, other)
    if single:
        return to_bytes(chr(int(single, 16)))
    return bytes.fromhex((high + low).decode()).decode("utf-16-be").encode()


def _unquote(match: re.Match[bytes]) -> bytes:
    return bytes([int(match[1], 16)])


def _spellings(text: str) -> set[str]:
    plain = text.replace("\r\n", "\n")
    return {
        text,
        plain,
        plain.replace("\n", "\r\n"),
        normalize("NFC", text),
        normalize("NFD", text),
    }


def _long_lines(text: str) -> list[bytes]:
    lines = (line.strip() for line in text.split("\n"))
    return [to_bytes(line) for line in lines if len(line) >= _MIN_LINE_LENGTH]


def _clues(text: str) -> set[bytes]:
    """Return byte strings of which one remains in any escaping of the text."""
    letters = max(re.findall("[A-Za-z0-9]+", text[:2000]), key=len, default="")
    other = re.search(r"[^\x00-\x7f\ud800-\udfff]", text)
    if len(letters) >= 3 or not other:
        return {letters[:40].encode()}
    unit = other[0].encode("utf-16-be")[:2].hex()
    spellings = (other[0], f"u{unit}", f"u{unit.upper()}", quote(other[0]), quote(other[0]).lower())
    return {spelling.encode() for spelling in spellings}


def _base64_cores(data: bytes) -> Iterator[bytes]:
    """Yield, for each alignment, the Base64 characters that depend on `data` alone."""
    for shift in range(3):
        core = b64encode(bytes(shift) + data)[(shift * 4 + 2) // 3 : (shift + len(data)) * 4 // 3]
        if len(core) >= _MIN_BASE64_LENGTH:
            yield core


def _base64_clues(core: bytes) -> list[bytes]:
    """Return two runs of letters, so that a line break in the core leaves one of them whole."""
    middle = min(len(core) // 2, 20)
    return [max(re.split(rb"[+/]", half), key=len) for half in (core[:middle], core[middle:40])]
