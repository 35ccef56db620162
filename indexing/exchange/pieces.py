"""Originals in an exchange folder: cutting them into pieces, and joining pieces in any order.

A piece extends one prefix of a source file to a longer one, each known by its size and CRC. So a
file that grew costs only its new bytes, whichever machine sent the earlier ones.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO
from zlib import crc32

import zstandard
from msgspec.structs import replace

from indexing.exchange.folder import ExchangeFolder
from indexing.exchange.ledger import ExchangeLedger, PieceRef, SentOriginal
from indexing.exchange.packets import (
    PACKET_FORMAT,
    PIECE,
    TARGET_PACKET_BYTES,
    Packet,
    PieceHeader,
    original_key,
    prefix_key,
)
from indexing.originals.store import Original, OriginalStore


class PieceGraph:
    """The prefixes of source files that a folder's pieces add up to, without a gap."""

    def __init__(self, ledger: ExchangeLedger) -> None:
        following: dict[int | None, list[tuple[str, PieceRef]]] = {}
        for name, state in ledger.segments.items():
            for piece in state.pieces:
                following.setdefault(piece.start, []).append((name, piece))
        self.last_pieces: dict[int, tuple[str, PieceRef]] = {}
        """For each such prefix, a piece that ends it, with the name of its segment."""
        self.finals: dict[int, tuple[str, PieceRef]] = {}
        self.sizes: dict[int, set[int]] = {}
        starts: list[int | None] = [None]
        while starts:
            for name, piece in following.pop(starts.pop(), ()):
                self.last_pieces.setdefault(piece.end, (name, piece))
                self.sizes.setdefault(piece.file, set()).add(piece.size)
                if piece.final:
                    self.finals[piece.end] = name, piece
                starts.append(piece.end)

    def chain(self, end: int) -> list[tuple[str, PieceRef]]:
        """Return the pieces of the original that was sent with this prefix key, in order."""
        found = [self.finals[end]]
        while (start := found[-1][1].start) is not None:
            found.append(self.last_pieces[start])
        return found[::-1]


def join_pieces(
    folder: ExchangeFolder, chain: list[tuple[str, PieceRef]], into: IO[bytes]
) -> PieceHeader | None:
    """Write consecutive pieces and return a header for them all; None if one is gone or wrong."""
    joined = None
    for name, piece in chain:
        packet = folder.packet_at(name, piece.offset)
        if not (packet and (header := packet.piece)):
            return None
        crc = joined.original.crc if joined else header.start_crc
        if crc32(packet.data, crc) != header.original.crc:
            return None
        into.write(packet.data)
        joined = replace(joined or header, original=header.original)
    return joined


def prefixes(
    store: OriginalStore, original: Original, sizes: Iterable[int]
) -> Iterator[tuple[int, int]]:
    """Yield the size and CRC of an original's prefixes of these sizes, shortest first."""
    position = crc = 0
    with store.open(original) as file:
        for size in sorted(size for size in sizes if size <= original.size):
            while position < size:
                chunk = file.read(min(size - position, TARGET_PACKET_BYTES))
                position, crc = position + len(chunk), crc32(chunk, crc)
            yield size, crc


def missing_pieces(
    store: OriginalStore, original: Original, graph: PieceGraph, sent: SentOriginal | None
) -> Iterator[Packet]:
    """Yield the pieces of an original that the folder lacks."""
    key = original_key(original)
    if prefix_key(key, original.size, original.crc) in graph.finals:
        return
    if (
        sent
        and prefix_key(key, sent.size, sent.crc) in graph.last_pieces
        and (added := _added_bytes(store, original, sent)) is not None
    ):
        yield _piece(original, sent.size, sent.crc, added)
        return
    held = [
        prefix
        for prefix in prefixes(store, original, graph.sizes.get(key, ()))
        if prefix_key(key, *prefix) in graph.last_pieces
    ]
    start, crc = held[-1] if held else (0, 0)
    with store.open(original) as file:
        for skipped in range(0, start, TARGET_PACKET_BYTES):
            file.read(min(start - skipped, TARGET_PACKET_BYTES))
        while True:
            data = file.read(TARGET_PACKET_BYTES)
            yield _piece(original, start, crc, data)
            start, crc = start + len(data), crc32(data, crc)
            if start >= original.size:
                return


def stored_stamp(store: OriginalStore, name: str) -> tuple[int, int]:
    """Return the size and mtime of a stored original's file, or zeros if it has just gone."""
    with suppress(FileNotFoundError):
        status = os.stat(store.location(name))
        return status.st_size, status.st_mtime_ns
    return 0, 0


def _added_bytes(store: OriginalStore, original: Original, sent: SentOriginal) -> bytes | None:
    """Return the content of the frames added since `sent`, if they are few and all that changed."""
    if 0 <= (size := original.size - sent.size) <= TARGET_PACKET_BYTES:
        with suppress(OSError, zstandard.ZstdError), open(store.location(original.name), "rb") as f:
            f.seek(sent.stamp[0])
            added = (
                zstandard.ZstdDecompressor().stream_reader(f, read_across_frames=True).read(size)
            )
            if len(added) == size and crc32(added, sent.crc) == original.crc:
                return added
    return None


def _piece(original: Original, start: int, start_crc: int, data: bytes) -> Packet:
    size, crc = start + len(data), crc32(data, start_crc)
    so_far = replace(original, size=size, crc=crc, name="", checkpoint=None)
    return Packet(
        PACKET_FORMAT,
        PIECE,
        source=original.source,
        project=original.project,
        keys=[prefix_key(original_key(original), size, crc)],
        piece=PieceHeader(so_far, start, start_crc, final=size == original.size),
        data=data,
    )
