"""The file of vectors, apart from the index so that a rebuild does not cost hours of embedding.

A vector counts only while the catalog holds a message with its key and its text's digest.
"""

import os
from collections.abc import Iterable
from contextlib import closing, suppress

import apsw

from indexing.archive import files
from indexing.archive.lock import locked
from indexing.archive.paths import ArchivePaths
from indexing.errors import BusyError, LmemError
from indexing.index.catalog import sql_int_list
from indexing.index.database import DAMAGED, connect, transaction
from indexing.index.keys import key_day

VERSION = 1
LOCK = "vectors"
CHUNK_BITS = 10  # a chunk's id is its message's key, then its number in the message
UNUSABLE = (*DAMAGED, apsw.SQLError)

_SCHEMA = """
    CREATE TABLE about (model TEXT, purges INT);
    CREATE TABLE embedded (key INTEGER PRIMARY KEY, digest INT);
    CREATE TABLE finished (day INTEGER PRIMARY KEY, size INT, crc INT);
    -- A search scans the signs, a bit per dimension, and rescores the best with the int8 vectors.
    CREATE TABLE signs (id INTEGER PRIMARY KEY, bits BLOB);
    CREATE TABLE chunks (id INTEGER PRIMARY KEY, start INT, stop INT, vector BLOB);
"""


def vectors_path(layout: ArchivePaths) -> str:
    return os.path.join(layout.index, "vectors.db")


def open_vectors(layout: ArchivePaths, model: str | None) -> apsw.Connection | None:
    """The file, unless it is missing, damaged, of another version, or not of the model named."""
    if not os.path.exists(vectors_path(layout)):
        return None
    db = connect(vectors_path(layout))
    with suppress(*UNUSABLE):
        current = db.pragma("user_version") == VERSION
        if current and model in (None, db.execute("SELECT model FROM about").get):
            db.pragma("secure_delete", True)
            db.pragma("synchronous", "normal")
            return db
    db.close()
    return None


def start_over(layout: ArchivePaths, model: str) -> apsw.Connection:
    """Needs the vectors' lock."""
    _remove(layout)
    db = connect(vectors_path(layout))
    db.pragma("page_size", 16_384)
    db.pragma("journal_mode", "wal")
    with db:
        db.execute(f"{_SCHEMA} INSERT INTO about VALUES (?, 0)", (model,))
        db.pragma("user_version", VERSION)
    db.pragma("secure_delete", True)
    db.pragma("synchronous", "normal")
    return db


def discard_damaged(layout: ArchivePaths) -> None:
    """For a reader that met damage, so that the next embedding starts over."""
    with suppress(BusyError), locked(layout, LOCK):
        _remove(layout)


def delete(db: apsw.Connection, keys: list[int]) -> None:
    db.execute(f"DELETE FROM embedded WHERE key IN {sql_int_list(keys)}")
    for table in ("signs", "chunks"):
        db.executemany(f"DELETE FROM {table} WHERE id BETWEEN ? AND ?", map(chunk_ids, keys, keys))


def chunk_ids(low_key: int, high_key: int) -> tuple[int, int]:
    """The lowest and highest id that the chunks of a range of messages can have."""
    return low_key << CHUNK_BITS, ((high_key + 1) << CHUNK_BITS) - 1


def purge(layout: ArchivePaths, keys: Iterable[int]) -> None:
    """Leave no byte of these messages' vectors. Call it once their day files are rewritten.

    An embedder that read the old text sees that `purges` has changed, and drops its batch.
    """
    doomed = list(keys)
    with suppress(*UNUSABLE):
        if db := open_vectors(layout, None):
            with closing(db):
                _erase(db, doomed, vectors_path(layout))
            return
    # A file that cannot be read may hold them all the same.
    if os.path.exists(vectors_path(layout)):
        _remove(layout)


def _erase(db: apsw.Connection, keys: list[int], path: str) -> None:
    db.set_busy_timeout(60_000)
    try:
        with transaction(db):
            db.execute("UPDATE about SET purges = purges + 1")
            db.execute(f"DELETE FROM finished WHERE day IN {sql_int_list(set(map(key_day, keys)))}")
            delete(db, keys)
        # Splitting a page leaves copies of rows in its free space, which secure_delete misses.
        db.execute("VACUUM")
        db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
    except (apsw.BusyError, apsw.FullError, apsw.IOError) as error:
        raise LmemError(f"cannot clear {path}: {error}; deleting it loses only vectors") from None


def _remove(layout: ArchivePaths) -> None:
    path = vectors_path(layout)
    for name in (path + "-wal", path + "-shm", path):
        with files.writing(name), suppress(FileNotFoundError):
            os.unlink(name)
