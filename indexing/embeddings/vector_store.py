"""Read and write vectors.db, kept apart so that an index rebuild costs no embedding.

A vector is valid only while the catalog has a message with its key and its text's digest.
"""

import os
from collections.abc import Iterable
from contextlib import closing, suppress
from typing import TYPE_CHECKING

import apsw

from indexing.archive import files
from indexing.archive.lock import locked
from indexing.archive.paths import ArchivePaths
from indexing.errors import BusyError, LmemError
from indexing.index.catalog import sql_int_list
from indexing.index.database import DAMAGED, connect, transaction
from indexing.index.embeddable import DayVersion, TextVersion, key_on_day
from indexing.index.keys import key_day

if TYPE_CHECKING:
    from indexing.embeddings.model import Vectors

VectorDb = apsw.Connection
# A chunk's id, its start and end in the message's text, and its vector.
ChunkRow = tuple[int, int, int, "Vectors"]

VERSION = 1
LOCK = "vectors"
CHUNK_BITS = 10  # a chunk's id is its message's key, then its number in the message
UNUSABLE = (*DAMAGED, apsw.SQLError)
UNWRITABLE = (apsw.FullError, apsw.IOError, apsw.BusyError, apsw.ReadOnlyError)

_SCHEMA = """
    CREATE TABLE about (model TEXT, purges INT);
    CREATE TABLE embedded (key INTEGER PRIMARY KEY, digest INT);
    CREATE TABLE finished (day INTEGER PRIMARY KEY, size INT, crc INT);
    -- A search scans the signs, a bit per dimension, and rescores the best with the int8 vectors.
    CREATE TABLE signs (id INTEGER PRIMARY KEY, bits BLOB);
    CREATE TABLE chunks (id INTEGER PRIMARY KEY, start INT, stop INT, vector BLOB);
"""


def vectors_path(paths: ArchivePaths) -> str:
    return os.path.join(paths.index, "vectors.db")


def open_vectors(paths: ArchivePaths, model: str | None) -> VectorDb | None:
    """Open the file; None if it is missing, damaged, or of another version or `model`."""
    if not os.path.exists(vectors_path(paths)):
        return None
    db = connect(vectors_path(paths))
    with suppress(*UNUSABLE):
        current = db.pragma("user_version") == VERSION
        if current and model in (None, db.execute("SELECT model FROM about").get):
            db.pragma("secure_delete", True)
            db.pragma("synchronous", "normal")
            return db
    db.close()
    return None


def start_over(paths: ArchivePaths, model: str) -> VectorDb:
    """Replace the file with an empty one and open it. Needs the vectors' lock."""
    _remove(paths)
    db = connect(vectors_path(paths))
    db.pragma("page_size", 16_384)
    db.pragma("journal_mode", "wal")
    with db:
        db.execute(f"{_SCHEMA} INSERT INTO about (model, purges) VALUES (?, 0)", (model,))
        db.pragma("user_version", VERSION)
    db.pragma("secure_delete", True)
    db.pragma("synchronous", "normal")
    return db


def discard_damaged(paths: ArchivePaths) -> None:
    """Delete a damaged file, unless it is locked, so that the next backfill recreates it."""
    with suppress(BusyError), locked(paths, LOCK):
        _remove(paths)


def as_bits(vector: "Vectors") -> bytes:
    """Quantise a vector to one sign bit per dimension."""
    import numpy as np

    return np.packbits(vector > 0).tobytes()


def as_int8(vector: "Vectors") -> bytes:
    """Quantise a vector to one byte per dimension."""
    import numpy as np

    # Cosines ignore length, so each vector may use the whole range.
    return bytes(np.rint(vector * (127 / max(np.abs(vector).max(), 1e-12))).astype(np.int8).data)


def insert_chunks(db: VectorDb, rows: list[ChunkRow]) -> None:
    """Store each chunk's vector in both quantisations."""
    signs = [(chunk, as_bits(vector)) for chunk, _, _, vector in rows]
    db.executemany("INSERT OR REPLACE INTO signs (id, bits) VALUES (?, ?)", signs)
    chunks = [(chunk, start, end, as_int8(vector)) for chunk, start, end, vector in rows]
    sql = "INSERT OR REPLACE INTO chunks (id, start, stop, vector) VALUES (?, ?, ?, ?)"
    db.executemany(sql, chunks)


def record_embedded(db: VectorDb, texts: Iterable[TextVersion]) -> None:
    """Record that these messages have their vectors."""
    db.executemany("INSERT OR REPLACE INTO embedded (key, digest) VALUES (?, ?)", texts)


def embedded_on_day(db: VectorDb, day: int) -> set[TextVersion]:
    """Return the day's messages that have vectors."""
    return set(db.execute(f"SELECT key, digest FROM embedded WHERE {key_on_day(day)}"))


def record_finished(db: VectorDb, version: DayVersion) -> None:
    """Record that this version of a day is fully embedded."""
    db.execute("INSERT OR REPLACE INTO finished (day, size, crc) VALUES (?, ?, ?)", version)


def unfinished_days(db: VectorDb, days: set[DayVersion]) -> list[DayVersion]:
    """Return those of `days` that are not fully embedded in that version, newest first."""
    return sorted(days.difference(db.execute("SELECT day, size, crc FROM finished")), reverse=True)


def purge_count(db: VectorDb) -> int:
    """Return how many times `purge` has run on this file."""
    return int(db.execute("SELECT purges FROM about").get)


def delete(db: VectorDb, keys: list[int]) -> None:
    """Delete these messages' vectors."""
    db.execute(f"DELETE FROM embedded WHERE key IN {sql_int_list(keys)}")
    for table in ("signs", "chunks"):
        db.executemany(f"DELETE FROM {table} WHERE id BETWEEN ? AND ?", map(chunk_ids, keys, keys))


def chunk_ids(low_key: int, high_key: int) -> tuple[int, int]:
    """Return the lowest and highest chunk id for a range of message keys."""
    return low_key << CHUNK_BITS, ((high_key + 1) << CHUNK_BITS) - 1


def purge(paths: ArchivePaths, keys: Iterable[int]) -> None:
    """Erase every byte of these messages' vectors. Call it after rewriting their day files.

    A backfill that read the old text sees that `purge_count` has changed, and drops its batch.
    """
    purged = list(keys)
    with suppress(*UNUSABLE):
        if db := open_vectors(paths, None):
            with closing(db):
                _erase(db, purged, vectors_path(paths))
            return
    # An unreadable file may still contain the vectors.
    if os.path.exists(vectors_path(paths)):
        _remove(paths)


def _erase(db: VectorDb, keys: list[int], path: str) -> None:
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


def _remove(paths: ArchivePaths) -> None:
    path = vectors_path(paths)
    for name in (path + "-wal", path + "-shm", path):
        with files.writing(name), suppress(FileNotFoundError):
            os.unlink(name)
