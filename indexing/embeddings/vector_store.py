"""The file of vectors, apart from the index so that a rebuild does not cost hours of embedding.

A vector counts only while the catalog holds a message with its key and its text's digest.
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


def vectors_path(layout: ArchivePaths) -> str:
    return os.path.join(layout.index, "vectors.db")


def open_vectors(layout: ArchivePaths, model: str | None) -> VectorDb | None:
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


def start_over(layout: ArchivePaths, model: str) -> VectorDb:
    """Needs the vectors' lock."""
    _remove(layout)
    db = connect(vectors_path(layout))
    db.pragma("page_size", 16_384)
    db.pragma("journal_mode", "wal")
    with db:
        db.execute(f"{_SCHEMA} INSERT INTO about (model, purges) VALUES (?, 0)", (model,))
        db.pragma("user_version", VERSION)
    db.pragma("secure_delete", True)
    db.pragma("synchronous", "normal")
    return db


def discard_damaged(layout: ArchivePaths) -> None:
    """For a reader that met damage, so that the next embedding starts over."""
    with suppress(BusyError), locked(layout, LOCK):
        _remove(layout)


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


def _remove(layout: ArchivePaths) -> None:
    path = vectors_path(layout)
    for name in (path + "-wal", path + "-shm", path):
        with files.writing(name), suppress(FileNotFoundError):
            os.unlink(name)
