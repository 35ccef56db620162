"""What all areas of the facade share: index recovery, and wording errors for users."""

from collections.abc import Callable
from typing import TypeVar

from indexing.errors import LmemError
from indexing.index import database
from indexing.indexed_archive import IndexedArchive

T = TypeVar("T")

DatabaseError = database.DatabaseError
INDEX_ERRORS = database.SUSPECT
"""The exceptions that a damaged or unusable index can cause."""


class MemoryArea:
    """Base class of the objects behind `Memory`'s properties."""

    def __init__(self, archive: IndexedArchive, rebuild_index: bool) -> None:
        self._archive = archive
        self._rebuild_index = rebuild_index

    def _run(self, work: Callable[[IndexedArchive], T]) -> T:
        """Run `work` on the current index; if that is damaged, replace it and run `work` again."""

        def attempt() -> T:
            self._archive.refresh()
            return work(self._archive)

        return self._archive.with_index_recovery(attempt, rebuild=self._rebuild_index)


def is_storage_error(error: BaseException) -> bool:
    """Return True for a failure of the disk, whose message never quotes archived text."""
    return isinstance(error, (OSError, *database.DISK_ERRORS))


def describe_error(error: BaseException) -> str:
    """Return a one-line message about any exception, for the user."""
    if isinstance(error, LmemError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    if is_storage_error(error):
        return f"cannot write the index ({error}); is the disk full? The archive is unharmed"
    if isinstance(error, database.DAMAGED):
        return "the index is damaged; `lmem index --rebuild` fixes it, and nothing is lost"
    return f"unexpected {type(error).__name__}: {error} (LMEM_DEBUG=1 shows where)"
