"""What each session was sent by the hook, so that nothing is sent twice."""

import os
import time
from contextlib import suppress

import msgspec

from indexing.archive import files
from indexing.archive.paths import ArchivePaths
from indexing.llm_context import SessionState
from indexing.message import make_id

_MAX_AGE_SECONDS = 7 * 86_400


class SentContextCache:
    """One file of hashes and times per session, under `state/told`. It never holds text."""

    def __init__(self, paths: ArchivePaths, session: str) -> None:
        self._folder = os.path.join(paths.state, "told")
        self._path = os.path.join(self._folder, make_id(session)) if session else None

    def read(self) -> SessionState:
        """Return the session's state; a new one if its file is missing or damaged."""
        if self._path:
            with suppress(OSError, ValueError), open(self._path, "rb") as file:
                return msgspec.json.decode(file.read(), type=SessionState)
        return SessionState()

    def write(self, state: SessionState) -> None:
        """Store the state, without fsync: losing it only repeats a block."""
        if self._path:
            files.make_folder(self._folder)
            files.touch(self._path)
            with files.writing(self._path), open(self._path, "wb") as file:
                file.write(msgspec.json.encode(state))

    def drop_old_sessions(self) -> None:
        with suppress(OSError), os.scandir(self._folder) as entries:
            for entry in entries:
                if entry.stat().st_mtime < time.time() - _MAX_AGE_SECONDS:
                    os.unlink(entry.path)
