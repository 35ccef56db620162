"""The day files: one line per message, one file per UTC day, numbered in days since 1970."""

import os
from collections.abc import Iterable, Iterator
from datetime import date
from functools import lru_cache

from indexing.archive import files
from indexing.archive.layout import Layout
from indexing.clock import EPOCH
from indexing.errors import LmemError
from indexing.records import decode_record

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
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def path(self, day: int) -> str:
        return os.path.join(self._layout.days, day_name(day))

    def stamps(self) -> dict[int, tuple[int, int]]:
        """The size and modification time of every day's file."""
        found = {}
        with os.scandir(self._layout.days) as entries:
            for entry in entries:
                if (day := day_of(entry.name)) is not None and entry.is_file():
                    status = entry.stat()
                    found[day] = (status.st_size, status.st_mtime_ns)
        return found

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

    def mend_end(self, day: int, offset: int, tail: bytes) -> bool:
        """End a last line that has no line break. True if it was a whole record.

        A torn one is moved to torn/, so that the next record does not join it.
        """
        path = self.path(day)
        try:
            decode_record(tail)
        except ValueError:
            files.make_folder(self._layout.torn)
            files.append(os.path.join(self._layout.torn, day_name(day)), tail + b"\n")
            with files.writing(path):
                os.truncate(path, offset)
            return False
        files.append(path, b"\n")
        return True
