"""Cuts in an original's bytes: how they are named in the forget log, and how they are applied.

This is a stored format. A cut belongs to one value of a source: a JSON string or number, or a
line of plain text. It names the value by its line's ids and its place in the line, so it also
fits a fork's copy of the line. A cut never changes the length of the bytes, so offsets stay those
of the source, and cuts can be applied in any order and any number of times.
"""

import codecs
import posixpath
import re
from _blake2 import blake2b
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import msgspec

PLACEHOLDER = b"[forgotten]"
# A hash of a value that lost fewer bytes would let someone test guesses at them.
_MIN_HASHED_CUT = 32
_ALREADY_CUT = re.compile(rb"\[forgotten\]|\[~|AAAAAAA")
_STRING = rb'"(?:[^"\\\n]++|\\.)*+"'
_NUMBER = rb"-?[0-9][0-9.eE+-]*+"
_VALUE = re.compile(rb"%s(?:\s*+:)?|%s" % (_STRING, _NUMBER))
_JSON = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+[\[{](?:[\s\[\]{}:,]++|%s|%s|true|false|null|NaN)*+"
    % (_STRING, _NUMBER)
)
_DOCUMENT_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*+[\[{][\[{ ]*\r?\n\s")
_ID_KEYS = {b"uuid", b"id", b"hash", b"leafUuid", b"messageId", b"call_id", b"tool_use_id"}
_TIME_KEYS = {b"timestamp", b"ts", b"create_time", b"created_at"}
_HINT_KEYS = _ID_KEYS | _TIME_KEYS | {b"sessionId", b"session", b"time"}
_PRECISE_TIME = re.compile(rb"[0-9]\.[0-9]|[0-9]{13}")
_SHORTER = (
    *(("n]~", "n]"), ('n]" ', 'n]"'), ("[forgotten]", "[~~~~~~~~]")),
    *(("[~~", "[~"), ("[~]", "~~"), ("~~", "~")),
)
BLANK_PICTURE = (
    b"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAAC0lEQVR4nGNgAAIAAAUAAXpeqz8AAAAASUVORK5CYII="
)


class Fill(IntEnum):
    """What replaces a cut span. From WHOLE on, the span is the whole value."""

    TEXT = 0
    FRAGMENT = 1
    """Like TEXT, for a part of a text that runs over several values."""
    BASE64 = 2
    WHOLE = 3
    PICTURE = 4
    """A valid picture of one pixel, since a model's API refuses a transcript with a broken one."""
    PICTURE_URL = 5
    PICTURE_TYPE = 6


CutSpan = tuple[int, int, Fill]


class SourceCut(msgspec.Struct, frozen=True, array_like=True):
    """The spans to remove from one value."""

    place: str
    """A hash of the line's identity and the value's position in it."""
    length: int
    rest: str
    """A hash of the value without the spans."""
    spans: tuple[CutSpan, ...]
    whole: str | None = None
    """A hash of the uncut value, if what it loses is too long to guess. It finds later copies."""


class SourceValue(NamedTuple):
    """A JSON string, key or number with its quotes, or a line of plain text."""

    start: int
    """Its offset in the line."""
    raw: bytes
    key: bytes = b""
    position: tuple[int, int] = (0, 0)
    """How often its key has occurred in the line, and how many values have followed the key."""
    is_json: bool = False

    @property
    def is_string(self) -> bool:
        return self.is_json and self.raw.startswith(b'"')

    @property
    def content(self) -> tuple[int, int]:
        """The span of `raw` that is neither a quote nor a key's colon."""
        return (1, self.raw.rindex(b'"')) if self.is_string else (0, len(self.raw))


class SourceLine:
    """A line of an original, or the whole of an indented JSON document."""

    def __init__(self, data: bytes, name: str, offset: int) -> None:
        self.data = data
        self._name = posixpath.basename(name)
        self.offset = offset

    @cached_property
    def is_json(self) -> bool:
        return _JSON.fullmatch(self.data) is not None

    @cached_property
    def values(self) -> list[SourceValue]:
        if not self.is_json:
            return [SourceValue(0, self.data.rstrip(b"\r\n"))]
        values, key, index, seen = [], b"", 0, Counter[bytes]()
        for match in _VALUE.finditer(self.data):
            raw, index = match[0], index + 1
            if raw.endswith(b":"):
                key, index = raw[1 : raw.rindex(b'"')], 0
                seen[key] += 1
            values.append(SourceValue(match.start(), raw, key, (seen[key], index), True))
        return values

    @cached_property
    def _identity(self) -> object:
        """The line's first two ids, or else its offset with whatever tells its file from others."""
        ids = [
            value.raw
            for value in self.values
            if value.position[1] == 1
            and (
                value.key in _ID_KEYS
                or (value.key in _TIME_KEYS and _PRECISE_TIME.search(value.raw))
            )
        ][:2]
        if sum(map(len, ids)) >= 10:
            return ids
        hints = [v.raw for v in self.values if v.position[1] == 1 and v.key in _HINT_KEYS][:2]
        # A copy of a file may have another name, so the name counts only if little else does.
        is_distinct = self.is_json and (self.offset or hints)
        return self.offset, (len(self.data.rstrip()), hints) if is_distinct else self._name

    def place(self, value: SourceValue) -> str:
        """Return the hash that names one of this line's values."""
        return _hash(repr((self._identity, value.key, value.position)).encode())

    def cut(self, value: SourceValue, spans: Iterable[CutSpan]) -> SourceCut:
        """Return the cut that removes spans from one of this line's values."""
        ordered = tuple(sorted(spans))
        long = any(end - start >= _MIN_HASHED_CUT for start, end, _ in ordered)
        whole = _hash(value.raw) if long and value.is_json else None
        return SourceCut(
            self.place(value), len(value.raw), _rest(value.raw, ordered), ordered, whole
        )


class CutMatch(NamedTuple):
    """A value in some bytes, and the cuts that apply to it."""

    start: int
    value: SourceValue
    cuts: list[SourceCut]
    place: str


class SourceCuts:
    """A set of cuts, ready to apply to any bytes."""

    def __init__(self, cuts: Iterable[SourceCut] = ()) -> None:
        self._lengths: set[int] = set()
        self._by_place: dict[tuple[str, int], list[SourceCut]] = {}
        self._by_value: dict[str, SourceCut] = {}
        self.add(cuts)

    def __bool__(self) -> bool:
        return bool(self._by_place)

    def add(self, cuts: Iterable[SourceCut]) -> None:
        for cut in cuts:
            if all(0 <= start < end <= cut.length for start, end, _ in cut.spans):
                self._lengths.add(cut.length)
                self._by_place.setdefault((cut.place, cut.length), []).append(cut)
                if cut.whole:
                    self._by_value[cut.whole] = cut

    def apply(self, data: bytes, name: str = "", offset: int = 0) -> bytes:
        """Return whole lines, which begin at `offset` in the original `name`, with cuts applied."""
        if not self:
            return data
        if encoding := wide_encoding(data):
            narrow = to_narrow(data, encoding)
            cut = self.apply(narrow, name, offset // len("a".encode(encoding)))
            return data if cut == narrow else from_narrow(cut, encoding, data)
        pieces, position = [], 0
        for start, value, cuts, _ in self.matches(data, name, offset):
            pieces += [data[position:start], _filled(value, cuts)]
            position = start + len(value.raw)
        return b"".join([*pieces, data[position:]]) if pieces else data

    def matches(self, data: bytes, name: str, offset: int = 0) -> Iterator[CutMatch]:
        """Yield the values of UTF-8 bytes that a cut applies to, or has been applied to."""
        for start, end in line_spans(data):
            text = data[start:end]
            if len(text.rstrip(b"\r\n")) not in self._lengths and self._lengths.isdisjoint(
                map(len, _VALUE.findall(text))
            ):
                continue
            line = SourceLine(text, name, offset + start)
            for value in line.values:
                if len(value.raw) in self._lengths and (cuts := self._cuts_for(line, value)):
                    yield CutMatch(start + value.start, value, cuts, line.place(value))

    def _cuts_for(self, line: SourceLine, value: SourceValue) -> list[SourceCut]:
        raw = value.raw
        cuts = self._by_place.get((line.place(value), len(raw)), [])
        # Another machine's cut changes the rest of the value, but not its place or length.
        if cuts and not (
            _ALREADY_CUT.search(raw) or any(_rest(raw, c.spans) == c.rest for c in cuts)
        ):
            cuts = []
        if self._by_value and (copied := self._by_value.get(_hash(raw))):
            cuts = cuts + self._by_place[copied.place, copied.length]
        return cuts


def is_document(data: bytes) -> bool:
    """Return True if the bytes begin as indented JSON, whose lines have no identity."""
    return _DOCUMENT_START.match(data) is not None and _JSON.fullmatch(data) is not None


def line_spans(data: bytes) -> Iterator[tuple[int, int]]:
    """Yield the span of each `SourceLine`."""
    if is_document(data):
        yield 0, len(data)
        return
    start = 0
    while start < len(data):
        end = data.find(b"\n", start) + 1 or len(data)
        yield start, end
        start = end


def wide_encoding(data: bytes) -> str | None:
    """Return the name of the UTF-16 or UTF-32 that the bytes are in, if they are."""
    for name in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        width = len("a".encode(name))
        head = data[: 2 * width].decode(name, "replace")
        if head.startswith("\ufeff") or (len(head) == 2 and head.isascii() and "\0" not in head):
            return name
    return None


def to_narrow(data: bytes, encoding: str) -> bytes:
    """Convert UTF-16 or UTF-32 to UTF-8, leaving out an unfinished last character."""
    decoder = codecs.getincrementaldecoder(encoding)("surrogatepass")
    try:
        return decoder.decode(data).encode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        return data.decode(encoding, "replace").encode()


def from_narrow(cut: bytes, encoding: str, uncut: bytes) -> bytes:
    """Convert cut UTF-8 back, at the length of the `uncut` bytes that it came from."""
    before, pieces = to_narrow(uncut, encoding), []
    for start, end in line_spans(before):
        line, was = (data[start:end].decode("utf-8", "surrogatepass") for data in (cut, before))
        # What was not ASCII takes fewer units here than its filler took in UTF-8.
        size = len(was.encode(encoding, "surrogatepass"))
        while len(line.encode(encoding, "surrogatepass")) > size:
            if (shorter := _shortened(line)) == line:
                break
            line = shorter
        pieces.append(line.encode(encoding, "surrogatepass"))
    joined = b"".join(pieces)
    return joined + uncut[len(joined) :]


def _shortened(line: str) -> str:
    """Return the line with one of its fillers a character shorter, if it has any."""
    for padded, shorter in _SHORTER:
        if padded in line:
            return line.replace(padded, shorter, 1)
    return line


def _filled(value: SourceValue, cuts: list[SourceCut]) -> bytes:
    raw, spans = value.raw, sorted({span for cut in cuts for span in cut.spans})
    strongest = max(fill for _, _, fill in spans)
    if value.is_json and not value.is_string:
        return b"0".ljust(len(raw))
    if strongest >= Fill.WHOLE and value.is_string and not raw.endswith(b":"):
        content = {
            Fill.WHOLE: PLACEHOLDER,
            Fill.PICTURE: BLANK_PICTURE,
            Fill.PICTURE_URL: b"data:image/png;base64," + BLANK_PICTURE,
            Fill.PICTURE_TYPE: b"image/png",
        }[strongest]
        if len(content) > len(raw) - 2:
            content = _filler(len(raw) - 2)
        return (b'"%s"' % content).ljust(len(raw))
    filled, done = bytearray(raw), 0
    for n, (start, end, fill) in enumerate(spans):
        for later_start, later_end, _ in spans[n + 1 :]:
            if later_start >= end:
                break
            end = max(end, later_end)
        if start >= done:
            length = end - start
            filled[start:end] = b"A" * length if fill is Fill.BASE64 else _filler(length)
            done = end
    return bytes(filled)


def _filler(length: int) -> bytes:
    if length >= len(PLACEHOLDER):
        return PLACEHOLDER.ljust(length, b"~")
    return b"[%s]" % (b"~" * (length - 2)) if length > 2 else b"~" * length


def _rest(raw: bytes, spans: Iterable[CutSpan]) -> str:
    masked = bytearray(raw)
    for start, end, _ in spans:
        masked[start:end] = bytes(end - start)
    return _hash(masked)


def _hash(data: bytes | bytearray) -> str:
    return blake2b(data, digest_size=8).hexdigest()
