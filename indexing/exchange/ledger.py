"""A cache of what one exchange folder holds, and of how much of the archive was compared with it.

Losing it costs one full read of the folder. It holds hashes and positions, never text.
"""

import os
from array import array
from collections.abc import Iterable
from contextlib import suppress
from zlib import crc32

import msgspec

from indexing.archive import files
from indexing.archive.paths import ArchivePaths
from indexing.exchange.packets import Packet, original_key, prefix_key
from indexing.message import make_id


class PieceRef(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A piece of an original in a segment. It extends the prefix `start`, if any, to `end`."""

    file: int
    start: int | None
    end: int
    size: int
    final: bool
    offset: int
    """Of its packet in the segment."""


class SegmentState(msgspec.Struct, array_like=True):
    """What was read of one segment file."""

    size: int = 0
    mtime: int = 0
    offset: int = 0
    """The end of the whole packets with which the file begins."""
    tail: bytes = b""
    """The bytes before `offset`, which show whether the file only grew."""
    keys: bytearray = msgspec.field(default_factory=bytearray)
    retires: bytearray = msgspec.field(default_factory=bytearray)
    pieces: list[PieceRef] = []

    def add(self, packet: Packet, offset: int) -> None:
        """Note the packet at this offset."""
        if piece := packet.piece:
            file, size = original_key(piece.original), piece.original.size
            start = prefix_key(file, piece.start, piece.start_crc) if piece.start else None
            end = prefix_key(file, size, piece.original.crc)
            self.pieces.append(PieceRef(file, start, end, size, piece.final, offset))
        self.keys += array("q", packet.keys).tobytes()
        self.retires += array("q", packet.retires).tobytes()


class SentPrefix(msgspec.Struct, frozen=True, array_like=True):
    """The part of a local file whose items the folder holds."""

    size: int = 0
    mtime: int = 0
    crc: int = 0


class SentOriginal(msgspec.Struct, frozen=True, array_like=True):
    """A stored original's size and mtime on disk, and the content that the folder holds."""

    stamp: tuple[int, int]
    size: int = 0
    crc: int = 0


class ExchangeLedger(msgspec.Struct):
    """The cache for one folder."""

    scope: str = ""
    """A hash of the identity and the leave-out settings that it is valid for."""
    pruned: str = ""
    """A hash of the forget log as it was when this machine's files were last checked."""
    losses: str = ""
    """A hash of the archive's losses that the whole folder was last searched for."""
    segments: dict[str, SegmentState] = {}
    days: dict[int, SentPrefix] = {}
    journals: dict[str, SentPrefix] = {}
    originals: dict[str, SentOriginal] = {}
    assembled: set[int] = set()
    """The prefix keys of the originals that need not be received again."""

    def compare_again(self) -> None:
        """Make the next send compare the whole archive with the folder."""
        self.days, self.journals, self.originals = {}, {}, {}


def unpack_keys(packed: Iterable[bytearray]) -> set[int]:
    """Return the keys in some `SegmentState.keys` or `retires`."""
    return set(array("q", b"".join(packed)))


def load_ledger(paths: ArchivePaths, folder: str, scope: str) -> ExchangeLedger:
    """Return a folder's ledger, or an empty one if it is missing, damaged or for another scope."""
    with suppress(OSError, msgspec.DecodeError), open(_path(paths, folder), "rb") as file:
        checksum, body = file.read(4), file.read()
        if checksum == crc32(body).to_bytes(4):
            ledger = msgspec.msgpack.decode(body, type=ExchangeLedger)
            if ledger.scope == scope:
                return ledger
    return ExchangeLedger(scope)


def save_ledger(paths: ArchivePaths, folder: str, ledger: ExchangeLedger) -> None:
    """Store a folder's ledger, if it changed."""
    path, body = _path(paths, folder), msgspec.msgpack.encode(ledger)
    checksum = crc32(body).to_bytes(4)
    with suppress(OSError), open(path, "rb") as file:
        if file.read() == checksum + body:
            return
    files.make_folder(paths.index)
    files.replace(path, [checksum, body])


def _path(paths: ArchivePaths, folder: str) -> str:
    return os.path.join(paths.index, f"exchange.{make_id(folder)}")
