"""The SQLite file behind the catalog and the word index."""

import os
from contextlib import suppress

import apsw

from indexing.archive import files
from indexing.archive.layout import Layout
from indexing.index.folding import TOKENIZER

# There are no migrations: an index of another version is built again from the archive.
VERSION = 1
DAMAGED = (apsw.CorruptError, apsw.NotADBError)
SAID, OUTPUT = "said", "output"

_TABLES = {
    # `at` is the place on the timeline and `at - lag` the message's own time, in milliseconds.
    "messages": """(key INTEGER PRIMARY KEY, at INT, lag INT, session INT, agent INT, voice INT,
        offset INT, length INT, id_hash INT, digest INT)""",
    # Versions that a later record replaced, and ids that a twin from a transcript stands for.
    "retired": "(id_hash INT, digest INT, PRIMARY KEY (id_hash, digest)) WITHOUT ROWID",
    "replaced": "(id_hash INTEGER PRIMARY KEY, successor INT)",
    "shared": "(session INT, id_hash INT, PRIMARY KEY (session, id_hash)) WITHOUT ROWID",
    "voices": """(id INTEGER PRIMARY KEY, role, type, kind, actor, model, source, tool,
        is_error, forgotten)""",
    "sessions": """(id INTEGER PRIMARY KEY, name TEXT UNIQUE, source, project, first INT, last INT,
        title, titled_at INT, opening, opened_at INT)""",
    "days": "(day INTEGER PRIMARY KEY, size INT, mtime INT, lines INT, crc INT)",
    "cursors": "(path BLOB PRIMARY KEY, size INT, mtime INT, state BLOB) WITHOUT ROWID",
}
_INDEXES = {
    "messages_by_time": "messages (at)",
    "messages_by_session": "messages (session, at)",
    "messages_by_id": "messages (id_hash)",
    "sessions_by_last": "sessions (last)",
}


def index_path(layout: Layout) -> str:
    return os.path.join(layout.index, "index.db")


def connect(path: str) -> apsw.Connection:
    if not os.path.exists(path):
        files.make_folder(os.path.dirname(path))
        files.touch(path)  # SQLite gives its side files this file's private mode
    db = apsw.Connection(path)
    # Only ever spent on SQLite's own recovery of the log: in WAL mode readers do not block.
    db.set_busy_timeout(10_000)
    return db


def open_current(layout: Layout) -> apsw.Connection | None:
    """The index, unless it is missing, damaged or of another version."""
    if not os.path.exists(index_path(layout)):
        return None
    db = connect(index_path(layout))
    with suppress(*DAMAGED, apsw.SQLError):
        if db.pragma("user_version") == VERSION:
            db.execute("".join(f"SELECT 1 FROM {name} LIMIT 0;" for name in _TABLES)).fetchall()
            return db
    db.close()
    return None


def open_for_writing(layout: Layout) -> apsw.Connection:
    """The index, emptied first if it cannot be used. Needs the writer's lock."""
    db = open_current(layout) or start_over(layout)
    # The archive is fsynced first, so a commit lost to a power cut is only indexed again.
    db.pragma("synchronous", "normal")
    db.pragma("cache_size", -24_000)
    db.pragma("journal_size_limit", 1 << 22)
    return db


def start_over(layout: Layout) -> apsw.Connection:
    """Replace the index, whatever state it is in, with an empty one. Needs the writer's lock."""
    path = index_path(layout)
    for name in (path + "-wal", path + "-shm", path):
        with files.writing(name), suppress(FileNotFoundError):
            os.unlink(name)
    db = connect(path)
    db.pragma("journal_mode", "wal")
    clear(db)
    return db


def open_empty() -> apsw.Connection:
    """A stand-in for readers while another process creates the index."""
    db = apsw.Connection(":memory:")
    clear(db)
    return db


def clear(db: apsw.Connection, *, keep_cursors: bool = False) -> None:
    """Empty the index in one transaction, so that readers never find a table missing."""
    with db:
        for name, columns in _TABLES.items():
            if not (keep_cursors and name == "cursors"):
                db.execute(f"DROP TABLE IF EXISTS {name}; CREATE TABLE {name} {columns}")
        for name, columns in _INDEXES.items():
            db.execute(f"CREATE INDEX {name} ON {columns}")
        for name in (SAID, OUTPUT):
            db.execute(
                f"""DROP TABLE IF EXISTS {name};
                CREATE VIRTUAL TABLE {name} USING fts5(text, content='', tokenize="{TOKENIZER}");
                INSERT INTO {name} ({name}, rank) VALUES ('hashsize', {32 << 20});
                INSERT INTO {name} ({name}, rank) VALUES ('automerge', 12)"""
            )
        db.pragma("user_version", VERSION)
