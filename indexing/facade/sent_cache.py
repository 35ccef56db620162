"""Hashes of the context blocks that each session was sent, so that none is sent twice."""

import os
import time
from collections.abc import Set
from contextlib import suppress

from indexing.archive import files
from indexing.archive.paths import ArchivePaths
from indexing.message import make_id

_MAX_AGE_SECONDS = 7 * 86_400


class SentContextCache:
    """One file of hashes per session, under `state/told`. It never holds text."""

    def __init__(self, paths: ArchivePaths, session: str) -> None:
        self._folder = os.path.join(paths.state, "told")
        self._path = os.path.join(self._folder, make_id(session)) if session else None

    def read(self) -> frozenset[str]:
        if self._path:
            with suppress(OSError), open(self._path, encoding="ascii", errors="replace") as file:
                return frozenset(file.read().splitlines())
        return frozenset()

    def write(self, hashes: Set[str]) -> None:
        """Store the hashes, without fsync: losing them only repeats a block."""
        if self._path:
            files.make_folder(self._folder)
            files.touch(self._path)
            with files.writing(self._path), open(self._path, "wb") as file:
                file.write("\n".join(sorted(hashes)).encode("ascii", "replace"))

    def drop_old_sessions(self) -> None:
        with suppress(OSError), os.scandir(self._folder) as entries:
            for entry in entries:
                if entry.stat().st_mtime < time.time() - _MAX_AGE_SECONDS:
                    os.unlink(entry.path)
