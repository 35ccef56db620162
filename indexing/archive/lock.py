"""Named inter-process locks. The operating system releases a lock when its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager

from indexing.archive import files
from indexing.archive.paths import ArchivePaths
from indexing.errors import BusyError

WRITER = "writer"
SPOOL = "spool"
"""Held while the copies of piped input in `ArchivePaths.spool` are in use."""
INDEXER = "indexer"
"""Held by the child process that indexes for the writer, which can briefly outlive it."""
FOREVER = -1.0


@contextmanager
def locked(paths: ArchivePaths, name: str = WRITER, wait: float = 0) -> Iterator[None]:
    """Hold the named lock, or raise BusyError after `wait` seconds."""
    from filelock import FileLock, Timeout

    path = paths.lock_file(name)
    lock = FileLock(path, mode=0o600)
    with files.writing(path):
        try:
            lock.acquire(timeout=wait)
        except Timeout:
            raise BusyError("another lmem process is writing to the archive") from None
    try:
        yield
    finally:
        lock.release()
