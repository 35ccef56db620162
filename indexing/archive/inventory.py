"""The list of the attachments and originals that were stored, so that a missing one is noticed.

This is a stored format: `checksums/files.txt` has lines of a size and a path relative to the data
folder, and a path's last line counts. The files' content has checksums of its own.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress

from indexing.archive import files
from indexing.archive.checksums import checksums_folder
from indexing.archive.paths import ArchivePaths

REMOVED = -1
"""In place of a size: the file is removed on purpose."""
ACCEPTED = -2
"""In place of a size: the user has accepted that the file is damaged."""
_SPARE_LINES = 1000
_ENTRY = r"(?m)^(-?[0-9]+) (.*) \.[ \t\r]*$"


class FileInventory:
    """The least size that each stored file's content has. Changing it needs the writer's lock."""

    def __init__(self, paths: ArchivePaths) -> None:
        self.path = os.path.join(checksums_folder(paths), "files.txt")

    def read(self) -> dict[str, int]:
        """Return the size of each file that should exist, by its path with `/`."""
        return {name: size for name, size in dict(self._entries()).items() if size != REMOVED}

    def record(self, sizes: Mapping[str, int], *, durable: bool = False) -> None:
        """Record files that are on disk; or, `durable`, that they are about to shrink or go."""
        if sizes:
            files.make_folder(os.path.dirname(self.path))
            # The first newline ends any line that a crash cut short.
            files.append(self.path, b"\n" + _lines(sizes), durable=durable)

    def compact(self) -> None:
        """Drop the outdated lines, if they are most of the file."""
        entries = self._entries()
        if len(entries) > 2 * len(dict(entries)) + _SPARE_LINES:
            files.replace(self.path, [_lines(self.read())])

    def _entries(self) -> list[tuple[str, int]]:
        with suppress(FileNotFoundError), open(self.path, "rb") as file:
            return [
                (name, int(size)) for size, name in re.findall(_ENTRY, os.fsdecode(file.read()))
            ]
        return []


def _lines(sizes: Mapping[str, int]) -> bytes:
    """Format entries. The final dot tells a whole line from one that was cut short."""
    return os.fsencode("".join(f"{size} {name} .\n" for name, size in sizes.items()))
