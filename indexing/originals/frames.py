"""The file format of an original: zstd frames, each followed by a skippable frame of metadata.

This is a stored format. `zstdcat` prints the content and ignores the metadata. The last metadata
frame describes the whole file and commits what precedes it, so anything after it is a torn write.
"""

import io
import mmap
import os
import struct
from collections.abc import Iterable, Iterator
from typing import IO, TYPE_CHECKING, Any
from zlib import crc32

from indexing.errors import LmemError

if TYPE_CHECKING:
    from zstandard import ZstdCompressor

CHUNK = 1 << 20
# Level 1 with the window of level 3 and a larger table: half its time, for 3 to 7% more bytes.
_LEVEL, _WINDOW_BITS, _TABLE_BITS = 1, 21, 16
COMPRESSION_THREADS = min(os.cpu_count() or 1, 4)
_SKIPPABLE = b"\x5c\x2a\x4d\x18"
_END = b"lmem"
# The metadata frame's own offset in the file, its JSON's length and CRC, and `_END`.
_FOOTER = struct.Struct("<QII4s")
_HEADER_SIZE = 8
_USUAL_TRAILER_SIZE = 4096


class DamagedOriginalError(LmemError):
    """An original no longer holds the bytes that were written to it."""


def compress(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield one frame that holds the chunks."""
    frame = _compressor(threads=COMPRESSION_THREADS).compressobj()
    yield from map(frame.compress, chunks)
    yield frame.flush()


def compress_each(contents: list[bytes]) -> list[bytes]:
    """Return one frame for each content, releasing the interpreter's lock only once."""
    if len(contents) > 1 and all(contents):
        compressed = _compressor().multi_compress_to_buffer(contents)  # type: ignore[arg-type]
        return [compressed[number].tobytes() for number in range(len(contents))]
    return list(map(_compressor().compress, contents)) if contents else []


def trailer(metadata: bytes, offset: int) -> bytes:
    """Return the metadata frame to write at `offset`."""
    payload = metadata + _FOOTER.pack(offset, len(metadata), crc32(metadata), _END)
    return _SKIPPABLE + struct.pack("<I", len(payload)) + payload


def last_trailer(file: IO[bytes]) -> tuple[bytes, int] | None:
    """Return a seekable file's last intact metadata, and the offset at which its frame ends."""
    size = file.seek(0, os.SEEK_END)
    start = file.seek(max(0, size - _USUAL_TRAILER_SIZE))
    if found := _search_back(file.read(size - start), start):
        return found
    if not start:
        return None
    try:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as whole:
            return _search_back(whole, 0)
    except io.UnsupportedOperation:
        file.seek(0)
        return _search_back(file.read(), 0)


def seek_to_committed_end(file: IO[bytes]) -> int:
    """Cut off a torn write, and seek to the end."""
    found = last_trailer(file)
    size = file.seek(0, os.SEEK_END)
    if found and found[1] < size:
        file.truncate(found[1])
    return file.seek(0, os.SEEK_END)


def decompress(file: IO[bytes], size: int, crc: int, name: str) -> Iterator[bytes]:
    """Yield the first `size` bytes of content. Raises DamagedOriginalError unless they match."""
    import zstandard

    file.seek(0)
    reader = zstandard.ZstdDecompressor().stream_reader(
        file, read_across_frames=True, closefd=False
    )
    left, actual = size, 0
    try:
        while left and (chunk := reader.read(min(left, CHUNK))):
            left, actual = left - len(chunk), crc32(chunk, actual)
            if not left and actual != crc:
                break
            yield chunk
    except zstandard.ZstdError as error:
        raise DamagedOriginalError(f"{name} is damaged: {error}") from None
    if left or actual != crc:
        raise DamagedOriginalError(f"{name} is damaged: its content is not what was written")


def as_file(chunks: Iterable[bytes]) -> IO[bytes]:
    """Return a readable, unseekable file over chunks. Iterating over it gives lines."""
    return io.BufferedReader(ChunkReader(chunks), 1 << 16)


def _compressor(threads: int = 0) -> "ZstdCompressor":
    import zstandard

    parameters = zstandard.ZstdCompressionParameters(
        compression_level=_LEVEL,
        window_log=_WINDOW_BITS,
        hash_log=_TABLE_BITS,
        write_checksum=True,
        threads=threads,
        job_size=2 * CHUNK,
    )
    return zstandard.ZstdCompressor(compression_params=parameters)


def _search_back(data: bytes | mmap.mmap, base: int) -> tuple[bytes, int] | None:
    """Find the last intact metadata frame in `data`, which starts at offset `base` of its file."""
    end = len(data)
    while (end := data.rfind(_END, 0, end) + len(_END)) >= _FOOTER.size:
        footer = end - _FOOTER.size
        offset, length, crc, _ = _FOOTER.unpack(data[footer:end])
        start = offset - base + _HEADER_SIZE
        if start >= 0 and start + length == footer and crc32(data[start:footer]) == crc:
            return data[start:footer], base + end
        end -= 1
    return None


class ChunkReader(io.RawIOBase):
    """A readable stream over chunks."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size] = self._rest[:size]
        self._rest = self._rest[size:]
        return size
