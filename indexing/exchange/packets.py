"""The format of the files in an exchange folder. This is a stored format.

A segment file is a series of zstd frames, each with a checksum and holding one packet: a line of
JSON, then raw bytes. Each packet stands alone, so they can be read in any order, and twice.
"""

import re
from _blake2 import blake2b
from collections.abc import Iterator
from typing import BinaryIO

import msgspec
import zstandard

from indexing.message import Message
from indexing.originals.store import Original
from indexing.records import dumps, loads

PACKET_FORMAT = 1
TARGET_PACKET_BYTES = 4 << 20
MAX_PACKET_BYTES = 1 << 30
RECORDS, JOURNAL, PIECE, RECEIPT = "records", "journal", "original", "receipt"
# These names become paths on every machine, and a peer may have chosen them.
JOURNAL_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
BLOB_NAME = re.compile(r"[0-9a-f]{64}(\.[\w+-]{1,20})?", re.ASCII)
SOURCE_NAME = re.compile(r"\w[\w.-]{0,80}")
_MAGIC = b"\x28\xb5\x2f\xfd"
_CHUNK = 1 << 14
_HUGE = 1 << 63


class PieceHeader(msgspec.Struct, frozen=True):
    """Where a packet's bytes belong in an original."""

    original: Original
    """Its `size` and `crc` are those of the content up to the end of this piece."""
    start: int
    start_crc: int
    final: bool
    """The original ended here when it was sent. Otherwise it may end in the middle of a line."""


class Packet(msgspec.Struct, omit_defaults=True):
    """Items of one kind that belong to one source and project, if to any."""

    format: int
    kind: str
    name: str = ""
    source: str | None = None
    project: str | None = None
    keys: list[int] = []
    """A hash of each item, by which every machine knows what the folder already holds."""
    retires: list[int] = []
    """The keys of earlier versions that these items replace."""
    blobs: list[tuple[str, int]] = []
    """The names and sizes of the attachments with which `data` begins."""
    piece: PieceHeader | None = None
    data: bytes = b""


def item_key(*parts: str | bytes) -> int:
    """Return the key of the item that these parts identify."""
    digest = blake2b(digest_size=8)
    for part in parts:
        digest.update(part.encode("utf-8", "surrogatepass") if isinstance(part, str) else part)
        digest.update(b"\x1f")
    return int.from_bytes(digest.digest(), "big") >> 1


def record_key(message: Message) -> int:
    """Return a version's key, ignoring the fields that depend on where and when it was stored."""
    portable = msgspec.structs.replace(message, ts="", placed=None, supersedes=None, machine=None)
    return item_key(RECORDS, dumps(portable))


def original_key(original: Original) -> int:
    """Return the key of a source file, which all its generations share."""
    return item_key(PIECE, original.source, original.kind, original.path, original.project or "")


def prefix_key(file_key: int, size: int, crc: int) -> int:
    """Return the key of the first `size` bytes of a source file."""
    return item_key(f"{file_key} {size} {crc}")


def receipt_key(member: str, event_id: str) -> int:
    """Return the key by which a machine confirms that it has carried out a forget event."""
    return item_key(RECEIPT, member, event_id)


def encode_packet(packet: Packet) -> bytes:
    """Return a packet as one zstd frame."""
    header = dumps(msgspec.structs.replace(packet, data=b""))
    return zstandard.ZstdCompressor(write_checksum=True).compress(header + b"\n" + packet.data)


def read_packets(file: BinaryIO, offset: int) -> Iterator[tuple[Packet | None, int]]:
    """Yield each packet from `offset` on, with the offset of its end.

    None stands for bytes that are incomplete or damaged. Reading goes on at the next frame.
    """
    size = file.seek(0, 2)
    while offset < size:
        try:
            packet, offset = _read_packet(file, offset)
        except (zstandard.ZstdError, ValueError, msgspec.ValidationError):
            packet, offset = None, _next_frame(file, offset + 1) or size
        yield packet, offset


def _read_packet(file: BinaryIO, offset: int) -> tuple[Packet, int]:
    file.seek(offset)
    decoder, parts, size = zstandard.ZstdDecompressor().decompressobj(), [], 0
    while not decoder.eof:
        if not (chunk := file.read(_CHUNK)) or size > MAX_PACKET_BYTES:
            raise ValueError("the frame is incomplete or too large")
        parts.append(decoder.decompress(chunk))
        size += len(parts[-1])
    header, _, data = b"".join(parts).partition(b"\n")
    packet = msgspec.convert(loads(header), Packet)
    if not all(0 <= key < _HUGE for key in (*packet.keys, *packet.retires)):
        raise ValueError("a key is out of range")
    if (
        packet.piece
        and not 0 <= packet.piece.start == packet.piece.original.size - len(data) < _HUGE
    ):
        raise ValueError("a piece has the wrong size")
    packet.data = data
    return packet, file.tell() - len(decoder.unused_data)


def _next_frame(file: BinaryIO, offset: int) -> int | None:
    while True:
        file.seek(offset)
        chunk = file.read(_CHUNK)
        if (found := chunk.find(_MAGIC)) >= 0:
            return offset + found
        if len(chunk) < _CHUNK:
            return None
        offset += _CHUNK - len(_MAGIC)
