"""The day files: one line per message, one file per UTC day, numbered in days since 1970."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from functools import lru_cache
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
    return f"{date.fromordinal(day + _FIRST_ORDINAL).isoformat()}.jsonl"


def day_of(name: str) -> int | None:
    if len(name) != len("2026-12-16.jsonl") or not name.endswith(".jsonl") or "W" in name:
        return None
    try:
        return date.fromisoformat(name[:10]).toordinal() - _FIRST_ORDINAL
    except ValueError:
        return None


class DayFiles:
    def __init__(self, layout: ArchivePaths) -> None:
        self._layout = layout

    def path(self, day: int) -> str:
        return os.path.join(self._layout.days, day_name(day))

    def stamps(self) -> dict[int, tuple[int, int]]:
        """The size and modification time of every day's file."""
        found = {}
        with suppress(FileNotFoundError), os.scandir(self._layout.days) as entries:
            for entry in entries:
                if (day := day_of(entry.name)) is not None and entry.is_file():
                    with suppress(FileNotFoundError):
                        status = entry.stat()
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
        """What lies among the day files without being one, such as a sync tool's conflict copy."""
        return [
            path
            for path in files.listed(self._layout.days)
            if day_of(name := os.path.basename(path)) is None
            and not (name.startswith(".") or name.endswith(files.TEMPORARY))
        ]

    def scan(self, day: int, offset: int = 0) -> Iterator[tuple[bytes, Message | ValueError]]:
        """Each line from the offset on, with its record or the reason that it is none."""
        for line, record in scan_lines(self.lines(day)):
            if offset <= 0:
                yield line, record
            offset -= len(line)

    def lines(self, day: int, offset: int = 0) -> Iterator[bytes]:
        """Each line from the offset on, with its line break if it has one."""
        try:
            with open(self.path(day), "rb", buffering=1 << 18) as file:
                file.seek(offset)
                yield from file
        except FileNotFoundError:
            return
        except OSError as error:
            raise LmemError(f"cannot read {self.path(day)}: {error.strerror}") from error

    def pieces(self, day: int, places: Iterable[tuple[int, int]]) -> list[bytes]:
        """The bytes at each (offset, length); empty ones when the file is gone."""
        try:
            with open(self.path(day), "rb") as file:
                found = []
                for offset, length in places:
                    file.seek(offset)
                    found.append(file.read(length))
                return found
        except FileNotFoundError:
            return [b"" for _ in places]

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
        for day in days:
            files.sync_file(self.path(day))
        files.sync_folder(self._layout.days)

    def rewrite(self, day: int, lines: Iterable[bytes]) -> None:
        """Replace a day file atomically, following a symlink. Only `forget` does this."""
        files.replace(os.path.realpath(self.path(day)), lines)

    def move_torn(self, day: int, offset: int) -> bool:
        """Move a last line that has no end to torn/, so that the next record does not join it."""
        tail = next(self.lines(day, offset), b"\n")
        if tail.endswith(b"\n"):
            return False
        files.make_folder(self._layout.torn)
        files.append(os.path.join(self._layout.torn, day_name(day)), tail + b"\n")
        with files.writing(self.path(day)):
            os.truncate(self.path(day), offset)
        return True


def scan_lines(lines: Iterable[bytes]) -> Iterator[tuple[bytes, Message | ValueError]]:
    numbering = LineIdGenerator()
    for line in lines:
        record: Message | ValueError
        try:
            record = decode_record(line, numbering)
        except ValueError as error:
            record = error
        yield line, record
        if not line.endswith(b"\n"):
            return  # what is appended from now on belongs to this line
