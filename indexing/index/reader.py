"""A read connection to the index that follows the file when a writer replaces it."""

import os
from collections.abc import Callable
from contextlib import suppress

import apsw

from indexing.archive.day_files import DayFiles
from indexing.archive.paths import ArchivePaths
from indexing.index import database
from indexing.index.catalog import MessageCatalog

_NOT_DAMAGE = (apsw.InterruptError, apsw.BusyError, apsw.FullError, BrokenPipeError)
_IN_MEMORY = -1  # in place of an inode


class IndexReader:
    """Opens the index on first use, and tells damage from other failures. One per thread."""

    def __init__(
        self, paths: ArchivePaths, days: DayFiles, build: Callable[[], MessageCatalog]
    ) -> None:
        """`build` indexes the archive in memory, for when no index file can be written."""
        self.unwritable = paths.read_only()
        self._build = build
        self._paths = paths
        self._days = days
        self._catalog: MessageCatalog | None = None
        self._opened_inode: int | None = None
        self._frozen_mtime: int | None = None
        self._in_memory_for: object = None
        """The state of the files for which the catalog was built, if it is in memory."""

    @property
    def catalog(self) -> MessageCatalog:
        """The catalog; an empty one if the index is not built yet."""
        if self._catalog is None:
            inode = self._inode()
            db = database.open_for_reading(self._paths)
            self._opened_inode = inode if db else None
            if db is None and self.unwritable:
                self._catalog, self._frozen_mtime = self._build(), None
                self._in_memory_for = (inode, self._days.stamps())
                return self._catalog
            self._frozen_mtime = self._mtime() if db and db.readonly("main") else None
            self._catalog = MessageCatalog(db or database.open_empty(), self._days)
        return self._catalog

    def close(self) -> None:
        """Close the connection. The next use opens it again."""
        if self._catalog:
            self._catalog.db.close()
            self._catalog = self._in_memory_for = None

    def refresh(self) -> tuple[int | None, int]:
        """Reopen the index if it was replaced, and return a value that changes with its content.

        The first item is None while there is no usable index.
        """
        if self._in_memory_for and self._in_memory_for == (self._inode(), self._days.stamps()):
            return _IN_MEMORY, hash(repr(self._in_memory_for))
        modified = self._frozen_mtime is not None and self._frozen_mtime != self._mtime()
        if modified or self._opened_inode is None or self._opened_inode != self._inode():
            self.close()
        try:
            version = self.catalog.db.pragma("data_version")
        except database.DAMAGED:
            self.close()
            version = self.catalog.db.pragma("data_version")
        if self._in_memory_for:
            return _IN_MEMORY, hash(repr(self._in_memory_for))
        return self._opened_inode, self._frozen_mtime or version

    def file_in_use(self) -> int | None:
        """Return the inode of the file that the next query will read."""
        return self._opened_inode if self._catalog else self._inode()

    def was_replaced(self, error: BaseException, used: int | None) -> bool:
        """Close, and return True if `error` arose because a sound index replaced file `used`."""
        # Compared before closing, so that a new file cannot have been given the same inode.
        replaced = used != self._inode() and isinstance(error, apsw.Error)
        self.close()
        return replaced and database.find_damage(self._paths) is None

    def is_damage(self, error: BaseException) -> bool:
        """Return True if `error` means that the index must be rebuilt."""
        if self.unwritable:
            return False
        if isinstance(error, (*database.DAMAGED, apsw.ConstraintError)):
            return True
        return not isinstance(error, _NOT_DAMAGE) and database.find_damage(self._paths) is not None

    def _inode(self) -> int | None:
        with suppress(FileNotFoundError):
            return os.stat(database.index_path(self._paths)).st_ino
        return None

    def _mtime(self) -> int | None:
        with suppress(FileNotFoundError):
            return os.stat(database.index_path(self._paths)).st_mtime_ns
        return None
