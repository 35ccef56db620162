"""The `cursors` table: which source files have been read, and how far."""

import os
from collections.abc import Collection, Iterable
from contextlib import closing
from typing import Any

import msgspec

from indexing.archive.paths import ArchivePaths
from indexing.index import database
from indexing.index.catalog import MessageCatalog, sql_int_list
from indexing.index.database import transaction
from indexing.records import loads

CURSOR_COLUMNS = "path, size, mark, state"
# Path prefix for a file that was imported once and is not followed.
_IMPORTED = b"\0"
_MAX_FINGERPRINTS_IN_QUERY = 100


class CursorRow(msgspec.Struct, frozen=True):
    """A source file as last read. `state` is the reader's own record of where to resume."""

    path: bytes
    size: int
    fingerprint: int
    state: bytes | None

    @classmethod
    def for_import(cls, path: str) -> "CursorRow":
        """Return a row that only records that `path` was imported."""
        return cls(_IMPORTED + os.fsencode(os.path.abspath(path)), 0, 0, None)


def seen_fingerprints(catalog: MessageCatalog, wanted: Collection[int] = ()) -> list[int]:
    """Return stored fingerprints: all of them, or at least those that are among `wanted`."""
    few = 0 < len(wanted) < _MAX_FINGERPRINTS_IN_QUERY
    where = f"WHERE mark IN {sql_int_list(wanted)}" if few else ""
    # One JSON string, because fetching a row per file costs five times as much.
    listed = catalog.db.execute(f"SELECT json_group_array(mark) FROM cursors {where}").get
    fingerprints: list[int] = loads(listed.encode())
    return fingerprints


def cursor_paths(catalog: MessageCatalog) -> list[str]:
    """Return every file that was synced or imported since the index was created."""
    rows: list[Any] = catalog.db.execute("SELECT path FROM cursors").fetchall()
    return [os.fsdecode(path.removeprefix(_IMPORTED)) for (path,) in rows]


def paths_in_any_index(paths: ArchivePaths) -> list[str]:
    """Return the files that the index names, whichever release wrote it; none if it cannot tell."""
    try:
        with closing(database.connect(database.index_path(paths), create=False)) as db:
            rows: list[Any] = db.execute("SELECT path FROM cursors").fetchall()
        return [os.fsdecode(path.removeprefix(_IMPORTED)) for (path,) in rows]
    except (*database.SUSPECT, AttributeError):
        return []


def mark_all_unread(catalog: MessageCatalog) -> None:
    """Make the next sync read every source from its start. No batch may be in flight."""
    with transaction(catalog.db):
        catalog.db.execute("UPDATE cursors SET mark = 0, state = NULL")


def cursor_state(catalog: MessageCatalog, path: str) -> bytes | None:
    """Return the state from which the reader resumes `path`, if there is one."""
    sql = "SELECT state FROM cursors WHERE path = ?"
    state: bytes | None = catalog.db.execute(sql, (os.fsencode(path),)).get
    return state


def read_cursors(catalog: MessageCatalog) -> list[CursorRow]:
    """Return the whole table."""
    rows: list[Any] = catalog.db.execute(f"SELECT {CURSOR_COLUMNS} FROM cursors").fetchall()
    return [CursorRow(*row) for row in rows]


def insert_cursors(catalog: MessageCatalog, cursors: Iterable[CursorRow]) -> None:
    """Store cursors in a new index, in one transaction."""
    sql = f"INSERT INTO cursors ({CURSOR_COLUMNS}) VALUES (?, ?, ?, ?)"
    with transaction(catalog.db):
        catalog.db.executemany(sql, [msgspec.structs.astuple(row) for row in cursors])
