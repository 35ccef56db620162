"""Opening, checking and recreating the index's SQLite file."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

import apsw

from indexing.archive import files
from indexing.archive.paths import ArchivePaths
from indexing.index import schema

DatabaseError = apsw.Error
DAMAGED = (apsw.CorruptError, apsw.NotADBError)
# What reading a damaged index can also raise, from SQLite or from the values that it returns.
SUSPECT = (apsw.Error, ArithmeticError, LookupError, MemoryError, OSError, TypeError, ValueError)
UNWRITABLE = (apsw.FullError, apsw.IOError, apsw.ReadOnlyError, apsw.CantOpenError)
DISK_ERRORS = (apsw.FullError, apsw.IOError)
# Suffixes of a replacement index: while it is built, and once it is whole.
_STAGED, _READY = ".new", ".ready"


def index_path(paths: ArchivePaths) -> str:
    return os.path.join(paths.index, "index.db")


def connect(path: str, *, create: bool = True) -> apsw.Connection:
    """Open a SQLite file for reading and writing; with `create`, make a private one if needed."""
    if create and not os.path.exists(path):
        files.make_folder(os.path.dirname(path))
        files.touch(path)  # SQLite gives its side files this file's private mode
    db = apsw.Connection(path, flags=apsw.SQLITE_OPEN_READWRITE)
    # In WAL mode readers do not block, so this only covers SQLite's recovery of the log.
    db.set_busy_timeout(10_000)
    return db


def open_current(paths: ArchivePaths, *, frozen: bool = False) -> apsw.Connection | None:
    """Open the index, or return None if it is missing, damaged or of another version.

    With `frozen` it is opened as immutable, without the WAL files that a full or read-only disk
    cannot hold.
    """
    path = index_path(paths)
    try:
        db = _connect_frozen(path) if frozen else connect(path, create=False)
    except apsw.CantOpenError:
        try:  # a replacement is being moved into place, or its writer was killed meanwhile
            db = _connect_frozen(path + _READY)
        except apsw.CantOpenError:
            if os.path.exists(path):
                raise
            return None
    usable = False
    try:
        with suppress(*DAMAGED, apsw.SQLError, UnicodeError):
            if db.pragma("user_version") == schema.VERSION:
                names = schema.table_names()
                db.execute("".join(f"SELECT 1 FROM {name} LIMIT 0;" for name in names)).fetchall()
                usable = True
    finally:
        if not usable:
            db.close()
    return db if usable else None


def open_for_reading(paths: ArchivePaths) -> apsw.Connection | None:
    """Open the index like `open_current`, frozen if the disk cannot be written."""
    try:
        return open_current(paths)
    except UNWRITABLE:
        return open_current(paths, frozen=True)


def is_other_version(paths: ArchivePaths) -> bool:
    """Return True if the index file can be opened and has another schema version."""
    for open_file in (partial(connect, create=False), _connect_frozen):
        with suppress(apsw.Error), closing(open_file(index_path(paths))) as db:
            return bool(db.pragma("user_version") != schema.VERSION)
    return False


def find_damage(paths: ArchivePaths) -> str | None:
    """Check the whole index file, and return what is wrong with it, or None."""
    if (db := open_for_reading(paths)) is None:
        return "it is missing, damaged or of another version"
    try:
        layout = "SELECT name, sql FROM sqlite_schema ORDER BY name"
        if db.execute(layout).fetchall() != open_empty().execute(layout).fetchall():
            return "its tables are not those of this version"
        verdict = str(db.execute("PRAGMA integrity_check(1)").get)
        return None if verdict == "ok" else " ".join(verdict.split())
    except (*DAMAGED, apsw.SQLError, UnicodeError, MemoryError) as error:
        return str(error)
    finally:
        db.close()


def open_for_writing(paths: ArchivePaths) -> apsw.Connection:
    """Open the index, recreating it if it is unusable. Needs the writer's lock."""
    _move_into_place(index_path(paths))
    _unlink(index_path(paths) + _STAGED)
    return tuned(open_current(paths) or recreate(paths))


def open_staged(paths: ArchivePaths) -> apsw.Connection:
    """Create an empty index beside the one in use, for `promote_staged`."""
    _unlink(index_path(paths) + _STAGED)
    return tuned(_create(index_path(paths) + _STAGED))


def promote_staged(paths: ArchivePaths) -> None:
    """Replace the index in use by the staged one, whose connections must be closed."""
    path = index_path(paths)
    with closing(connect(path + _STAGED, create=False)) as db:
        db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)  # closing hides a full disk
    with files.writing(path):
        os.replace(path + _STAGED, path + _READY)
    _move_into_place(path)


def _move_into_place(path: str) -> None:
    """Finish a promotion, if one was begun.

    One rename would leave the old file's WAL beside the new file, so the old files go first.
    """
    if not os.path.exists(path + _READY):
        return
    with files.writing(path):
        try:
            _unlink_database(path)
        except PermissionError:  # Windows keeps a file that a reader has open
            _copy_in_place(path + _READY, path)
            _unlink_database(path + _READY)
        else:
            os.replace(path + _READY, path)


def _copy_in_place(source: str, path: str) -> None:
    """Replace a database's content in one transaction."""
    with (
        closing(connect(source)) as new,
        closing(connect(path)) as db,
        db.backup("main", new, "main") as backup,
    ):
        backup.step()


def _unlink(path: str) -> None:
    """Delete a database that no reader uses, if it exists."""
    if os.path.exists(path) or os.path.exists(path + "-wal"):
        with files.writing(path):
            _unlink_database(path)


def _unlink_database(path: str) -> None:
    # The main file goes first, so that no reader gives it new side files. SQLite notices that a
    # file it has open was deleted, and leaves the side files of the next one alone.
    for name in (path, path + "-wal", path + "-shm"):
        with suppress(FileNotFoundError):
            os.unlink(name)


def skip_memory_statistics() -> None:
    """Spare SQLite a lock around each allocation. Only for a process that has no connection yet."""
    apsw.shutdown()
    apsw.config(apsw.SQLITE_CONFIG_MEMSTATUS, False)
    apsw.initialize()


def tuned(db: apsw.Connection) -> apsw.Connection:
    """Set up a connection for writing batches, and return it."""
    # The archive is fsynced first, so a commit lost to a power cut is only indexed again.
    db.pragma("synchronous", "normal")
    db.pragma("cache_size", -24_000)
    db.pragma("journal_size_limit", 1 << 25)
    return db


def recreate(paths: ArchivePaths) -> apsw.Connection:
    """Replace the index, whatever state it is in, with an empty one. Needs the writer's lock."""
    path = index_path(paths)
    _unlink(path + _READY)
    _unlink(path + _STAGED)
    with files.writing(path):
        try:
            _unlink_database(path)
        except PermissionError:  # Windows keeps a file that a reader has open
            _empty_in_place(path)
    return _create(path)


def _create(path: str) -> apsw.Connection:
    db = connect(path)
    db.pragma("page_size", schema.PAGE_SIZE)
    db.pragma("journal_mode", "wal")
    _create_tables(db)
    return db


def _empty_in_place(path: str) -> None:
    db = connect(path)
    try:
        with suppress(apsw.Error):
            db.execute("SELECT 1 FROM sqlite_schema LIMIT 1").fetchall()  # keeps it in WAL mode
        db.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 1)
        db.execute("VACUUM")
        db.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 0)
        db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
    finally:
        db.close()


def _connect_frozen(path: str) -> apsw.Connection:
    from pathlib import Path

    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    return apsw.Connection(f"{Path(path).absolute().as_uri()}?immutable=1", flags=flags)


def open_empty() -> apsw.Connection:
    """Return an empty in-memory index, for readers to use while there is no real one."""
    db = apsw.Connection(":memory:")
    db.pragma("temp_store", "memory")
    _create_tables(db)
    return db


@contextmanager
def transaction(db: apsw.Connection) -> Iterator[None]:
    """Run the block in a write transaction.

    On a full disk SQLite rolls back by itself, and `with db` would then hide the original error.
    """
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.execute("COMMIT")
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK")


def _create_tables(db: apsw.Connection) -> None:
    """Create the schema in one transaction, so that readers never find a table missing."""
    with transaction(db):
        schema.create_tables(db)
