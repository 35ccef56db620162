"""Open a source file, on disk or in a zip, as UTF-8 whatever its encoding or compression."""

import codecs
import io
import os
import posixpath
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias, cast

import msgspec

from indexing.originals.frames import ChunkReader
from indexing.sources.events import ReadProblem

if TYPE_CHECKING:
    import zipfile

SourcePath: TypeAlias = "Path | zipfile.Path"

MAX_ITEM_BYTES = 128 << 20
MAX_UNPACKED_BYTES = 16 << 30
# Conversations shrink 5 to 20 times, and Deflate's limit is about 1,030.
MAX_PACKING_RATIO = 150
CHUNK = 1 << 20
SQLITE_MAGIC = b"SQLite format 3\0"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
# A file up to this size is read into memory at once.
_SNAPSHOT_BYTES = 4 << 20
_side_file_listener: ContextVar[Callable[[SourcePath, bytes], None] | None] = ContextVar(
    "side_file_listener", default=None
)


class SourceInput(msgspec.Struct, frozen=True):
    """A reader's input: a file or zip member, the settings for its times, and the last cursor."""

    name: str
    zone: tzinfo
    cursor: bytes | None = None
    day_first: bool | None = None
    member: "zipfile.Path | None" = None
    snapshot: Callable[[], io.BufferedReader] | None = None
    """Opens the file's bytes as they were at one moment. See `pinned`."""
    encoding: str | None = None
    """A code page that the user named. The file is read, and its original kept, as UTF-8."""

    @property
    def location(self) -> SourcePath:
        """The file's location, for finding the files beside it."""
        return self.member or Path(os.path.abspath(self.name))

    def open(self) -> IO[bytes]:
        """Open the content as UTF-8 bytes. Only a plain UTF-8 file is seekable."""
        file = cast(io.BufferedReader, self.open_exact())
        head = file.peek(4)[:4]
        if head.startswith(codecs.BOM_UTF8):
            file.read(3)
        elif encoding := _wide_encoding(head):
            return io.BufferedReader(_ChunkStream(file, _transcode(file, encoding)))
        return file

    def open_exact(self) -> IO[bytes]:
        """Open the content unpacked, but in its own encoding unless `encoding` is set."""
        file = self._open_unpacked()
        if self.encoding:
            return io.BufferedReader(_ChunkStream(file, _transcode(file, self.encoding)))
        return file

    def _open_unpacked(self) -> IO[bytes]:
        if self.snapshot:
            file = self.snapshot()
        elif self.member:
            file = cast(io.BufferedReader, self.member.open("rb"))
        else:
            file = cast(io.BufferedReader, open(self.name, "rb", 1 << 16))  # noqa: SIM115
        if file.peek(4)[:4] == _ZSTD_MAGIC:
            return io.BufferedReader(_ChunkStream(file, _decompress(file)))
        if self.member:
            return io.BufferedReader(_ChunkStream(file, iter(lambda: file.read(CHUNK), b"")))
        return file

    def is_database(self) -> bool:
        """Return True for an SQLite file on disk."""
        if self.member:
            return False
        with open(self.name, "rb", 0) as file:
            return file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC

    def modified_ns(self) -> int:
        """Return the modification time in nanoseconds, or 0 if it is unknown."""
        if self.member:
            return modified_ns(self.member) or 0
        with suppress(OSError, ValueError):  # not through `location`: building a Path is slow
            return os.stat(self.name).st_mtime_ns
        return 0

    def head_text(self) -> str:
        """Return the first 64 KB as text, for detection."""
        with self.open() as file:
            return file.read(1 << 16).decode("utf-8", "replace")

    def modified(self) -> float:
        """Return the modification time in seconds; for a zip member, the current time."""
        return time.time() if self.member else os.stat(self.name).st_mtime

    def problem(self, line: int | None, reason: object) -> ReadProblem:
        """Return a problem at a line of this input, or with the whole of it."""
        return ReadProblem(self.name, line, str(reason))


def in_encoding(source: SourceInput, encoding: str | None) -> SourceInput:
    """Return the input as read in a code page, unless it is Unicode. Raises OSError if neither."""
    if encoding is None:
        return source
    with source.open_exact() as file:
        if _wide_encoding(file.read(4)) or _first_invalid_line(source, "utf-8") is None:
            return source
    if (line := _first_invalid_line(source, encoding)) is not None:
        raise OSError(f"line {line} is not valid {encoding}: name another --encoding")
    return msgspec.structs.replace(source, encoding=encoding)


def _first_invalid_line(source: SourceInput, encoding: str) -> int | None:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    with source.open_exact() as file:
        try:
            while chunk := file.read(CHUNK):
                line += decoder.decode(chunk).count("\n")
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            return line + error.object.count(b"\n", 0, error.start)
    return None


@contextmanager
def pinned(source: SourceInput) -> Iterator[SourceInput]:
    """Yield the input fixed at its present bytes, so that it ends there however the file grows."""
    if source.member:
        yield source
        return
    with open(source.name, "rb", 0) as file:
        size = os.fstat(file.fileno()).st_size
        data = file.read() if size <= _SNAPSHOT_BYTES else None

        def snapshot() -> io.BufferedReader:
            raw: Any = _FileStart(file, size) if data is None else io.BytesIO(data)
            return io.BufferedReader(raw, 1 << 16)

        yield msgspec.structs.replace(source, snapshot=snapshot)


@contextmanager
def reporting_side_files(listener: Callable[[SourcePath, bytes], None]) -> Iterator[None]:
    """Pass each file that `side_file` reads within the block to `listener`."""
    outer = _side_file_listener.get()
    _side_file_listener.set(listener)
    try:
        yield
    finally:
        _side_file_listener.set(outer)


def relative_path(location: SourcePath, folder: SourcePath) -> str:
    """Return the path from a folder to a location on the same disk or in the same zip."""
    if isinstance(location, Path) or isinstance(folder, Path):
        return os.path.relpath(str(location), str(folder)).replace(os.sep, "/")
    return posixpath.relpath(f"/{location.at}", f"/{folder.at}")


def modified_ns(location: SourcePath) -> int | None:
    """Return a file's modification time, or None if it is gone or has no valid one."""
    try:
        if isinstance(location, Path):
            return location.stat().st_mtime_ns
        listed = location.root.getinfo(location.at).date_time
        return int(datetime(*listed, tzinfo=UTC).timestamp()) * 10**9
    except (OSError, KeyError, ValueError):
        return None


def exact_opener(location: SourcePath) -> Callable[[], IO[bytes]]:
    """Return a function that opens a file's bytes."""
    return lambda: location.open("rb")


def folder_of(location: SourcePath) -> SourcePath:
    """Return the parent folder. A zip's root is its own parent, so lookups stay in the zip."""
    if isinstance(location, Path):
        return location.parent
    return cast("zipfile.Path", location.parent) if location.at else location


def children(folder: SourcePath) -> list[SourcePath]:
    """Return a folder's entries, or none if it cannot be read."""
    try:
        return list(folder.iterdir()) if folder.is_dir() else []
    except OSError:
        return []


def side_file(folder: SourcePath, *names: str, keep: bool = True) -> bytes | None:
    """Read a file that a log refers to. None if missing, too large or outside `folder`.

    With `keep`, it is stored with the log's original.
    """
    if any(name in ("", "..") or set(name) & set("/\\:\0") for name in names):
        return None
    try:
        location = folder.joinpath(*names)
        if not location.is_file():
            return None
        with location.open("rb") as file:
            data = file.read(MAX_ITEM_BYTES + 1)
    except (OSError, UnicodeError):
        return None
    if len(data) > MAX_ITEM_BYTES:
        return None
    if keep:
        keep_side_file(location, data)
    return data


def keep_side_file(location: SourcePath, data: bytes) -> None:
    """Store these bytes with the original of the log being read, as the file at `location`."""
    if listener := _side_file_listener.get():
        listener(location, data)


def too_long(what: str) -> str:
    """Return the error text for an item over the size limit."""
    return f"{what} is over the limit of {MAX_ITEM_BYTES >> 20} MB"


def too_big_unpacked() -> str:
    """Return the error text for compressed data over the size limit."""
    return f"unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GB"


def unpacking_refusal(packed: int, unpacked: int, limit: int = MAX_UNPACKED_BYTES) -> str | None:
    """Return the reason not to unpack this much data, if there is one."""
    if unpacked > limit:
        return too_big_unpacked()
    if unpacked > max(MAX_ITEM_BYTES, packed * MAX_PACKING_RATIO):
        return (
            f"unpacks to over {MAX_PACKING_RATIO} times its size, which no conversation does: "
            "if it is one, unpack it first"
        )
    return None


def _wide_encoding(head: bytes) -> str | None:
    """Detect UTF-16 or UTF-32 from the first four bytes."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" not in head:
        return None
    zeros = [byte == 0 for byte in head]
    if zeros == [False, True, False, True]:
        return "utf-16-le"
    return "utf-16-be" if zeros == [True, False, True, False] else None


def _transcode(file: IO[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)("surrogatepass")
    while chunk := file.read(CHUNK):
        yield decoder.decode(chunk).encode("utf-8", "backslashreplace")


def _decompress(file: IO[bytes]) -> Iterator[bytes]:
    import zstandard

    # Decompress in small steps, since a few bytes can expand enormously.
    step, packed, total = 1 << 10, 0, 0
    frame = zstandard.ZstdDecompressor().decompressobj()
    data = file.read(step)
    try:
        while data:
            if frame.eof:
                frame = zstandard.ZstdDecompressor().decompressobj()
            chunk = frame.decompress(data)
            packed += len(data) - len(frame.unused_data)
            total += len(chunk)
            if refusal := unpacking_refusal(packed, total, MAX_UNPACKED_BYTES):
                raise OSError(refusal)
            yield chunk
            data = frame.unused_data or file.read(step)
    except zstandard.ZstdError as error:
        raise OSError(f"damaged Zstandard data: {error}") from None
    if not frame.eof:
        raise OSError("the Zstandard data is cut short")


class _FileStart(io.RawIOBase):
    """The first `size` bytes of an open file, with a position of its own."""

    def __init__(self, file: io.FileIO, size: int) -> None:
        self._file = file
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        count = self._file.readinto(memoryview(buffer)[: max(0, self._size - self._position)]) or 0
        self._position += count
        return count


class _ChunkStream(ChunkReader):
    """A readable stream over converted chunks, which closes the underlying file."""

    def __init__(self, file: IO[bytes], chunks: Iterator[bytes]) -> None:
        super().__init__(chunks)
        self._file = file

    def close(self) -> None:
        self._file.close()
        super().close()
