"""The `originals/` folder: one self-describing file for each generation of a source file.

Reading needs no lock. Writing needs the writer's lock, and new bytes must come through
`ingest.original_intake`, which applies what was forgotten or left out.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Literal
from zlib import crc32

import msgspec
from msgspec.structs import replace

from indexing.archive import files
from indexing.archive.inventory import REMOVED, FileInventory
from indexing.archive.paths import ArchivePaths
from indexing.message import make_id
from indexing.originals import frames
from indexing.originals.frames import DamagedOriginalError
from indexing.originals.listing import NameListing
from indexing.originals.write_queue import WriteQueue
from indexing.records import dumps, loads

SUFFIX = ".zst"
IMPORTED = "imported/"
"""The start of the path of a file that lay outside its assistant's folder."""

OriginalKind = Literal["file", "side", "folder", "rows", "conversation", "layout", "replaced"]
"""A source file; a file beside one; an empty marker for a folder of side files; a session's
database rows as JSON Lines; one object of a web export; the order of an export's objects; or the
strings that rewrites removed from a file."""


class Original(msgspec.Struct, frozen=True, omit_defaults=True):
    """One generation of a source file. `(source, path)` is the same on every machine."""

    source: str
    path: str
    """Relative to the assistant's folder, with `/`. Never absolute, and never has `..`."""
    kind: OriginalKind = "file"
    sessions: tuple[str, ...] = ()
    shared: bool = False
    """It belongs to more sessions than `sessions` lists, as a prompt history does."""
    project: str | None = None
    owner: str | None = None
    """For a side file, the path of the file that it was found with."""
    mtime_ns: int = 0
    """The source's modification time. It orders the generations."""
    size: int = 0
    crc: int = 0
    altered: bool = False
    """Something was forgotten or left out, so it differs from the source."""
    checkpoint: tuple[int, int] | None = None
    """How many of the source's bytes were taken, and a checksum of both their ends."""
    name: str = ""
    """The file under `originals/`. It differs between machines, and is not in the metadata."""


def is_safe_path(path: str) -> bool:
    """Return True for a relative path that stays inside the folder that it is joined to."""
    forbidden = r"[\\\0:]" if os.name == "nt" else r"\0"
    return not re.search(forbidden, path) and {"", ".", ".."}.isdisjoint(path.split("/"))


def describe(file: IO[bytes]) -> Original | None:
    """Return the metadata of a seekable stored file, or None if it has none that is valid."""
    if found := frames.last_trailer(file):
        with suppress(ValueError, msgspec.ValidationError):
            original = msgspec.convert(loads(found[0]), Original)
            if is_safe_path(original.path) and re.fullmatch(r"\w[\w.-]*", original.source):
                return replace(original, name="")
    return None


class OriginalStore:
    """Lists, reads and writes originals. Writes of bytes are queued until `flush`."""

    def __init__(self, paths: ArchivePaths) -> None:
        self.folder = paths.originals
        self._names: dict[str, NameListing] = {}
        self._queue = WriteQueue()
        self._queued: dict[str, Original] = {}
        self._inventory = FileInventory(paths)
        self._unlisted_sizes: dict[str, int] = {}
        self._changed_folders: set[str] = set()

    def location(self, name: str) -> str:
        """Return the path on disk of the stored file with this `Original.name`."""
        return os.path.join(self.folder, *name.split("/"))

    def sources(self) -> list[str]:
        """Return the names of the sources that have a folder."""
        return [os.path.basename(path) for path in files.listed(self.folder) if os.path.isdir(path)]

    def names(self, source: str | None = None) -> list[str]:
        """Return the names of the stored files, including any whose metadata is unreadable."""
        self._write_queued()
        return [
            f"{folder}/{os.path.basename(path)}"
            for folder in self.sources()
            if source in (None, folder)
            for path in files.listed(os.path.join(self.folder, folder))
            if path.endswith(SUFFIX)
        ]

    def get(self, name: str) -> Original | None:
        """Return a stored file's metadata, or None if it is missing or has none."""
        if name in self._queued:
            return self._queued[name]
        try:
            with open(self.location(name), "rb", 0) as file:
                original = describe(file)
        except FileNotFoundError:
            return None
        return original and replace(original, name=name)

    def all(self, source: str | None = None) -> list[Original]:
        """Return every original, sorted by source and path, each path's oldest generation first."""
        return sorted(filter(None, map(self.get, self.names(source))), key=_order)

    def generations(self, source: str, path: str) -> list[Original]:
        """Return the generations of one file, oldest first."""
        found = map(self.get, self._listing(source).get(_path_key(path)))
        return sorted(filter(None, found), key=_order)

    def has(self, source: str, path: str) -> bool:
        """Return True if a file has any generation, without opening one."""
        return bool(self._listing(source).get(_path_key(path)))

    def written_ns(self, source: str, path: str) -> int:
        """Return when a file's original was last written, or 0, without opening it."""
        try:
            names = self._listing(source).get(_path_key(path))
            return max((os.stat(self.location(name)).st_mtime_ns for name in names), default=0)
        except FileNotFoundError:
            return 0

    def starting_like(self, source: str, head: bytes, limit: int) -> list[Original]:
        """Return up to `limit` originals that probably begin as `head` does."""
        names = self._listing(source).get(_head_key(head))
        return list(filter(None, map(self.get, names[-limit:])))

    def chunks(self, original: Original) -> Iterator[bytes]:
        """Yield the content. Raises DamagedOriginalError, at the latest before the last chunk."""
        self._write_queued(original.name)
        path = self.location(original.name)
        try:
            with open(path, "rb") as file:
                yield from frames.decompress(file, original.size, original.crc, path)
        except OSError as error:
            raise DamagedOriginalError(f"cannot read {path}: {error.strerror}") from None

    def open(self, original: Original) -> IO[bytes]:
        """Open the content for reading in order, by size or by line."""
        return frames.as_file(self.chunks(original))

    def read(self, original: Original) -> bytes:
        """Return the whole content."""
        return b"".join(self.chunks(original))

    def create(self, original: Original, content: bytes | Iterable[bytes], head: bytes) -> Original:
        """Store a new generation. `head` is the start of its content."""
        name = self._new_name(original, _head_key(head))
        return self.append(replace(original, name=name, size=0, crc=0), content)

    def append(self, original: Original, content: bytes | Iterable[bytes] = b"") -> Original:
        """Add content, and record `original` as the metadata. A torn last frame is cut off."""
        self._write_queued(original.name)
        if not isinstance(content, bytes):
            return self._written(self._append_stream(original, content))
        size, crc = original.size + len(content), crc32(content, original.crc)
        grown = replace(original, size=size, crc=crc)
        framed = content if content or not size else None
        self._queue.add(self.location(grown.name), framed, partial(_trailer, grown))
        self._queued[grown.name] = grown
        return self._written(grown)

    def rewrite(self, original: Original, content: Iterable[bytes]) -> Original:
        """Replace the content and all metadata, atomically and durably."""
        self._write_queued(original.name)
        self._before_removal(original)
        with files.replacing(self.location(original.name)) as file:
            empty = replace(original, size=0, crc=0, checkpoint=None)
            rewritten = _write_frame(file, empty, content)
        self._inventory.record({_inventory_key(rewritten): rewritten.size})
        return rewritten

    def move(self, original: Original, path: str) -> Original:
        """Record that the source file has a new path."""
        head_key = original.name.rpartition("/")[2].split("-")[1:2]
        self._write_queued(original.name)
        name = self._new_name(replace(original, path=path), "".join(head_key))
        self._before_removal(original)
        # After a kill between these steps it is found by its new name, and moved again.
        with files.writing(self.location(name)):
            files.rename_over(self.location(original.name), self.location(name))
        self._unlist(original)
        return self.append(replace(original, path=path, name=name))

    def drop(self, original: Original) -> None:
        """Delete one generation, durably."""
        self._write_queued(original.name)
        self._before_removal(original)
        files.remove(self.location(original.name))
        files.sync_folder(os.path.dirname(self.location(original.name)))
        self._unlist(original)

    def remove_temporaries(self) -> None:
        """Delete the unfinished files that killed writers left."""
        for source in self.sources():
            files.remove_temporaries(os.path.join(self.folder, source))

    def remove_torn(self) -> None:
        """Remove what killed writers left: temporary files, and bytes after the last metadata.

        It opens every file. A file with no metadata at all is left for `doctor` to report.
        """
        self.remove_temporaries()
        for name in self.names():
            with files.writing(self.location(name)), open(self.location(name), "r+b", 0) as file:
                found = frames.last_trailer(file)
                if found and found[1] < file.seek(0, os.SEEK_END):
                    file.truncate(found[1])
                    os.fsync(file.fileno())

    def flush(self) -> None:
        """Wait until everything that was written is on disk. Raises WriteError."""
        self._write_queued()
        while self._changed_folders:
            files.sync_folder(self._changed_folders.pop())
        sizes, self._unlisted_sizes = self._unlisted_sizes, {}
        self._inventory.record(sizes)

    def close(self) -> None:
        """Flush, and end the compressing threads."""
        try:
            self.flush()
        finally:
            self._queue.close()

    def _written(self, original: Original) -> Original:
        self._unlisted_sizes[_inventory_key(original)] = original.size
        return original

    def _before_removal(self, original: Original) -> None:
        self._unlisted_sizes.pop(_inventory_key(original), None)
        self._inventory.record({_inventory_key(original): REMOVED}, durable=True)

    def _write_queued(self, name: str | None = None) -> None:
        """Write the queue; given a name, only if that file is in it."""
        if name is None or name in self._queued:
            self._queue.write()
            self._queued.clear()

    def _append_stream(self, original: Original, content: Iterable[bytes]) -> Original:
        path = self.location(original.name)
        if not os.path.exists(path):
            with files.replacing(path) as file:
                return _write_frame(file, original, content)
        with files.writing(path), open(path, "r+b") as stored:
            frames.seek_to_committed_end(stored)
            grown = _write_frame(stored, original, content)
            stored.flush()
            os.fsync(stored.fileno())
        return grown

    def _listing(self, source: str) -> NameListing:
        """Return a source's stored names, listing its folder once."""
        if source not in self._names:
            file_names = []
            with suppress(FileNotFoundError):
                file_names = os.listdir(os.path.join(self.folder, source))
            self._names[source] = NameListing(source, [n for n in file_names if n.endswith(SUFFIX)])
        return self._names[source]

    def _unlist(self, original: Original) -> None:
        if original.source in self._names:
            self._names[original.source].remove(original.name.rpartition("/")[2])

    def _new_name(self, original: Original, head_key: str) -> str:
        source = original.source
        folder = os.path.join(self.folder, source)
        if not self._listing(source):
            files.make_folder(folder)
            self._changed_folders |= {self.folder, os.path.dirname(self.folder)}
        self._changed_folders.add(folder)
        file_name = f"{_path_key(original.path)}-{head_key}-{os.urandom(4).hex()}{SUFFIX}"
        self._listing(source).add(file_name)
        return f"{source}/{file_name}"


def _order(original: Original) -> tuple[str, str, int, int, int]:
    return original.source, original.path, original.mtime_ns, original.size, original.crc


def _inventory_key(original: Original) -> str:
    return f"originals/{original.name}"


def _path_key(path: str) -> str:
    return make_id(path)[:16]


def _head_key(head: bytes) -> str:
    """Hash a file's first line, or 512 bytes if that is short. 24 bits reveal no forgotten text."""
    line = head[:512].partition(b"\n")[0]
    return f"{crc32(line if len(line) >= 64 else head[:512]) >> 8:06x}"


def _trailer(original: Original, offset: int) -> bytes:
    return frames.trailer(dumps(replace(original, name="")), offset)


def _write_frame(file: IO[bytes], original: Original, content: Iterable[bytes]) -> Original:
    """Write a frame and the metadata that counts it, and return that metadata."""
    size, crc = original.size, original.crc

    def counted() -> Iterator[bytes]:
        nonlocal size, crc
        for chunk in content:
            size, crc = size + len(chunk), crc32(chunk, crc)
            yield chunk

    file.writelines(frames.compress(counted()))
    grown = replace(original, size=size, crc=crc)
    file.write(_trailer(grown, file.tell()))
    return grown
