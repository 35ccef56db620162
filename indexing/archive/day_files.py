"""All I/O on the day files: one line per message, one file per UTC day.

A day is a number of days since 1970. Backups copy the files as opaque bytes; nothing else opens
them outside this module.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from functools import cache, lru_cache
from zlib import crc32

from indexing.archive import files
from indexing.archive.paths import ArchivePaths
from indexing.clock import EPOCH
from indexing.errors import LmemError
from indexing.message import Message
from indexing.records import LineIdGenerator, decode_record

_FIRST_ORDINAL = EPOCH.toordinal()


@lru_cache(maxsize=256)
def day_name(day: int) -> str:
    """Return a day's file name, such as `2026-12-16.jsonl`."""
    return f"{date.fromordinal(day + _FIRST_ORDINAL).isoformat()}.jsonl"


@cache
def day_of(name: str) -> int | None:
    """Return the day that a file name stands for, or None if it is not a day file's name."""
    if len(name) != len("2026-12-16.jsonl") or not name.endswith(".jsonl") or "W" in name:
        return None
    try:
        return date.fromisoformat(name[:10]).toordinal() - _FIRST_ORDINAL
    except ValueError:
        return None


class DayFiles:
    """Reads and writes an archive's day files. Writing needs the writer's lock."""

    def __init__(self, paths: ArchivePaths) -> None:
        self._paths = paths

    def path(self, day: int) -> str:
        return os.path.join(self._paths.days, day_name(day))

    def stamps(self) -> dict[int, tuple[int, int]]:
        """Return the size and mtime of every day file, by day."""
        found = {}
        with suppress(FileNotFoundError), os.scandir(self._paths.days) as entries:
            for entry in entries:
                if (day := day_of(entry.name)) is not None and entry.is_file():
                    try:  # `suppress` would add a fifth, for each day in each command
                        status = entry.stat()
                    except FileNotFoundError:
                        continue
                    found[day] = (status.st_size, status.st_mtime_ns)
        return found

    def stamp(self, day: int) -> tuple[int, int]:
        """Return a day file's size and mtime in nanoseconds, or zeros if it does not exist."""
        try:
            status = os.stat(self.path(day))
        except FileNotFoundError:
            return 0, 0
        return status.st_size, status.st_mtime_ns

    def age(self, day: int) -> float:
        """Return the seconds since a day file was modified."""
        return files.age(self.path(day))

    def strays(self) -> list[str]:
        """Return the other files in the day folder, such as a sync tool's conflict copies."""
        return [
            path
            for path in files.listed(self._paths.days)
            if day_of(name := os.path.basename(path)) is None
            and not (name.startswith(".") or name.endswith(files.TEMPORARY))
        ]

    def scan(self, day: int) -> Iterator[tuple[bytes, Message | ValueError]]:
        """Yield each line with its message or its parse error."""
        return scan_lines(self.lines(day))

    def lines(self, day: int, offset: int = 0) -> Iterator[bytes]:
        """Yield each line from `offset` on, with its newline if it has one."""
        try:
            with open(self.path(day), "rb", buffering=1 << 18) as file:
                file.seek(offset)
                yield from file
        except FileNotFoundError:
            return
        except OSError as error:
            raise LmemError(f"cannot read {self.path(day)}: {error.strerror}") from error

    def pieces(self, day: int, ranges: Iterable[tuple[int, int]]) -> list[bytes]:
        """Return the bytes of each (offset, length) range; empty ones if the file is gone."""
        try:
            with open(self.path(day), "rb") as file:
                found = []
                for offset, length in ranges:
                    file.seek(offset)
                    found.append(file.read(length))
                return found
        except FileNotFoundError:
            return [b"" for _ in ranges]

    def has_prefix(self, day: int, size: int, crc: int) -> bool:
        """Return True if a day file begins with whole lines of this total size and CRC-32."""
        found_size = found_crc = 0
        for line in self.lines(day):
            if found_size >= size:
                break
            found_size, found_crc = found_size + len(line), crc32(line, found_crc)
        return (found_size, found_crc) == (size, crc)

    def append(self, day: int, data: bytes, *, durable: bool) -> int:
        """Append all of the data or none, and return the new mtime.

        Unless `durable`, `fsync` must follow before anything refers to the data.
        """
        return files.append(self.path(day), data, durable=durable).st_mtime_ns

    def fsync(self, days: Iterable[int]) -> None:
        """Flush these day files, and their names in the folder, to disk."""
        files.sync_files(list(map(self.path, days)))
        files.sync_folder(self._paths.days)

    def rewrite(self, day: int, lines: Iterable[bytes]) -> None:
        """Replace a day file atomically, following a symlink. For `forget` and recovery."""
        files.replace(os.path.realpath(self.path(day)), lines)

    def move_torn(self, day: int, offset: int) -> bool:
        """Move an unterminated line at `offset` to torn/. Return False if there is none.

        Otherwise the next record would be appended to that line.
        """
        tail = next(self.lines(day, offset), b"\n")
        if tail.endswith(b"\n"):
            return False
        set_aside(self._paths, day_name(day), [tail])
        with files.writing(self.path(day)):
            os.truncate(self.path(day), offset)
        return True


def set_aside(paths: ArchivePaths, name: str, lines: Iterable[bytes]) -> None:
    """Keep lines durably in a file of torn/, which `forget` and backups cover."""
    if data := b"".join(line.removesuffix(b"\n") + b"\n" for line in lines):
        files.make_folder(paths.torn)
        files.append(os.path.join(paths.torn, name), data)
        files.sync_folder(paths.torn)


def scan_lines(lines: Iterable[bytes]) -> Iterator[tuple[bytes, Message | ValueError]]:
    """Yield each line of a day file with its message or its parse error."""
    line_ids = LineIdGenerator()
    for line in lines:
        record: Message | ValueError
        try:
            record = decode_record(line, line_ids)
        except ValueError as error:
            record = error
        yield line, record
        if not line.endswith(b"\n"):
            return  # what is appended from now on belongs to this line
