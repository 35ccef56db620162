"""Scanning large sources in a child process, while the command that needs them still imports.

Checking a transcript for changes costs a system call, and a long history has tens of thousands.
This module must import no library: the child's head start is the time that they take to load.
"""

import marshal
import os
from contextlib import suppress
from typing import Any, BinaryIO

from indexing.locations import data_folder
from indexing.sources.discovery import fingerprints, large_sources
from indexing.sources.registry import spec_for
from indexing.sources.spec import SourceFile


class EarlyScan:
    """The files of some sources, as a child process found them. If it fails, they are absent."""

    def __init__(self, names: list[str]) -> None:
        """Start the child. Call this before any thread is started."""
        reader, writer = os.pipe()
        try:
            self._child = os.fork()
            if not self._child:
                try:
                    os.close(reader)
                    _report(names, open(writer, "wb"))  # noqa: SIM115
                finally:
                    os._exit(0)
        except OSError:
            os.close(reader)
            raise
        finally:
            os.close(writer)
        self._pipe = open(reader, "rb")  # noqa: SIM115

    def fingerprints(self) -> dict[str, list[int]]:
        """Wait for the scan, and return the fingerprints of each source's files. Call it once."""
        found: dict[str, list[int]] = marshal.loads(data) if (data := self._receive()) else {}
        return found

    def files(self) -> dict[str, list[SourceFile]]:
        """Return each source's files. Call it once, after `fingerprints`."""
        found = marshal.loads(data) if (data := self._receive()) else {}
        return {name: list(map(SourceFile._make, rows)) for name, rows in found.items()}

    def close(self) -> None:
        """Close the pipe without waiting for the child, which exits at its next write."""
        self._pipe.close()
        with suppress(ChildProcessError):  # if SIGCHLD is ignored
            os.waitpid(self._child, os.WNOHANG)

    def _receive(self) -> bytes:
        size = int.from_bytes(self._pipe.read(8))
        return data if len(data := self._pipe.read(size)) == size else b""


_started: list[EarlyScan] = []


def start_early_scan(data_dir: str | None) -> None:
    """Start scanning the archive's large sources, if it has any and the system can fork."""
    if hasattr(os, "fork") and (names := large_sources(data_folder(data_dir))):
        with suppress(OSError):
            _started.append(EarlyScan(names))


def take_early_scan() -> EarlyScan | None:
    """Return the scan that was started, to the first caller only: it soon gets out of date."""
    return _started.pop() if _started else None


def load_search() -> None:
    """Import what a recall needs now, rather than after waiting for the scan."""
    import indexing.retrieval.engine
    import indexing.retrieval.outcomes  # noqa: F401


def _report(names: list[str], pipe: BinaryIO) -> None:
    def send(value: dict[str, list[Any]]) -> None:
        data = marshal.dumps(value, 2)  # later versions spend time on finding repeated objects
        pipe.write(len(data).to_bytes(8) + data)
        pipe.flush()

    os.closerange(0, min(pipe.fileno(), 3))  # so that whoever reads the output need not wait
    found = {name: list(find()) for name in names if (find := spec_for(name).discover)}
    send({name: fingerprints(files) for name, files in found.items()})
    send({name: list(map(tuple, files)) for name, files in found.items()})
