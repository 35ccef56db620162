"""Split a JSON array of conversations into their exact bytes, and describe how to join them."""

from collections.abc import Iterator
from typing import IO, NamedTuple

import msgspec

from indexing.message import make_id
from indexing.records import dumps, loads
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.json_documents import pieces

_MAX_GAP_BYTES = 4096
# Enough of a checksum to tell generations of one size apart, too little to reveal forgotten text.
_CHECK_MASK = 0xFFFF


class ExportPiece(NamedTuple):
    """A conversation and the punctuation before it. The last piece has only punctuation."""

    before: bytes
    id: str
    data: bytes


class LayoutEntry(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of a stored layout: punctuation as Latin-1, then a conversation's original."""

    before: str
    path: str | None = None
    size: int = 0
    check: int = 0

    def has_check(self, crc: int) -> bool:
        """Return True if this may be the CRC that the conversation had."""
        return crc & _CHECK_MASK == self.check


class Layout:
    """Collects the entries from which an export can be put together again."""

    def __init__(self) -> None:
        self.is_complete = True
        self._entries: list[LayoutEntry] = []

    def add(self, before: bytes, path: str | None, data: bytes, crc: int) -> None:
        """Add a piece. `path` is None if it was not stored."""
        self.is_complete &= bool(path) or not data
        self._entries.append(
            LayoutEntry(before.decode("latin-1"), path, len(data), crc & _CHECK_MASK)
        )

    def encode(self) -> bytes:
        """Return the entries as JSON Lines."""
        return b"".join(dumps(entry) + b"\n" for entry in self._entries)


def parse_layout(data: bytes) -> list[LayoutEntry]:
    """Parse a stored layout. Raises ValueError."""
    return [msgspec.convert(loads(line), LayoutEntry) for line in data.splitlines()]


def split(source: SourceInput, keys: tuple[str, ...]) -> Iterator[ExportPiece | None]:
    """Yield each conversation. Ends with None if the file is anything but such a list in UTF-8."""
    with source.open() as decoded, source.open_exact() as exact:
        for _, data in pieces(decoded):
            before = _punctuation(exact)
            if isinstance(data, str) or b"{" + exact.read(len(data) - 1) != data:
                yield None
                return
            try:
                fields = loads(data)
            except ValueError:
                yield None
                return
            ids = (id for key in keys if isinstance(id := fields.get(key), str) and id)
            yield ExportPiece(before, next(ids, None) or make_id(data[:512]), data)
        rest = exact.read(_MAX_GAP_BYTES)
        yield None if exact.read(1) else ExportPiece(rest, "", b"")


def _punctuation(file: IO[bytes]) -> bytes:
    """Read up to and including the next opening brace, and return what came before it."""
    gap = bytearray()
    while len(gap) < _MAX_GAP_BYTES and (byte := file.read(1)) not in (b"", b"{"):
        gap += byte
    return bytes(gap)
