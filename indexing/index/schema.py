"""The index's tables and its version."""

import apsw

from indexing.index.flags import EDIT, IS_FAILED, IS_LANDMARK
from indexing.text.normalize import TOKENIZER

# There are no migrations: an index of another version is built again from the archive.
VERSION = 5
PAGE_SIZE = 16_384  # builds a fifth faster than with 4 kB
FTS_TEXT, FTS_TOOLS = "said", "output"

# `at` is the timeline position and `at - lag` the message's own time, in milliseconds. A call and
# its result have the same `pair`.
_MESSAGE_COLUMNS = """(key INTEGER PRIMARY KEY, at INT, lag INT, session INT, agent INT,
    attr_id INT, offset INT, length INT, id_hash INT, digest INT, flags INT, pair INT, origin INT,
    id_start TEXT)"""

TABLES = {
    "messages": _MESSAGE_COLUMNS,
    # Withdrawn and usage records. They are kept apart, so that no query has to leave them out.
    "hidden_messages": _MESSAGE_COLUMNS,
    "paths": "(id INTEGER PRIMARY KEY, path TEXT)",
    # `added` and `removed` are NULL if the call did not change the file.
    "call_paths": """(key INT, path INT, added INT, removed INT,
        PRIMARY KEY (key, path)) WITHOUT ROWID""",
    "usage": """(key INTEGER PRIMARY KEY, session INT, at INT, seq INT, request INT, model TEXT,
        input INT, output INT, cache_read INT, cache_write INT)""",
    "origins": "(session INT, id INT, branch, machine, project, PRIMARY KEY (session, id))"
    " WITHOUT ROWID",
    # Versions that a later record replaced, and ids replaced by a duplicate from a fuller source.
    "retired": "(id_hash INT, digest INT, PRIMARY KEY (id_hash, digest)) WITHOUT ROWID",
    "replaced": "(id_hash INTEGER PRIMARY KEY, successor INT)",
    "shared": "(session INT, id_hash INT, PRIMARY KEY (session, id_hash)) WITHOUT ROWID",
    "message_attrs": """(id INTEGER PRIMARY KEY, role, type, kind, actor, model, source, tool,
        is_error, forgotten, revision)""",
    "sessions": """(id INTEGER PRIMARY KEY, name TEXT UNIQUE, source, project, first INT, last INT,
        title, titled_at INT, opening, opened_at INT)""",
    "days": "(day INTEGER PRIMARY KEY, size INT, mtime INT, lines INT, crc INT)",
    # `mark` is the source file's fingerprint.
    "cursors": "(path BLOB PRIMARY KEY, size INT, mark INT, state BLOB) WITHOUT ROWID",
}
INDEXES = {
    "messages_by_time": "messages (at)",
    "messages_by_session": "messages (session, at)",
    "messages_by_id": "messages (id_hash)",
    "messages_by_pair": "messages (pair, at) WHERE pair NOT NULL",
    "landmarks_by_session": f"messages (session, at) WHERE {IS_LANDMARK}",
    "edits_by_time": f"messages (at) WHERE flags & {EDIT}",
    "failures_by_time": f"messages (at) WHERE {IS_FAILED}",
    "hidden_by_id": "hidden_messages (id_hash)",
    "calls_by_path": "call_paths (path)",
    "usage_by_session": "usage (session, at)",
    "cursors_by_mark": "cursors (mark)",
    "sessions_by_last": "sessions (last)",
}


def table_names() -> tuple[str, ...]:
    """Return the tables that a usable index has."""
    return (*TABLES, FTS_TEXT, FTS_TOOLS)


def create_tables(db: apsw.Connection) -> None:
    """Create every table in an empty database, inside the caller's transaction."""
    for name, columns in TABLES.items():
        db.execute(f"CREATE TABLE {name} {columns}")
    for name, columns in INDEXES.items():
        db.execute(f"CREATE INDEX {name} ON {columns}")
    # With `deletemerge` on, indexing a large day again would rewrite its neighbours' segments too.
    for name in (FTS_TEXT, FTS_TOOLS):
        db.execute(
            f"""CREATE VIRTUAL TABLE {name} USING fts5(text, content='', contentless_delete=1,
                tokenize={TOKENIZER});
            INSERT INTO {name} ({name}, rank) VALUES ('hashsize', {32 << 20});
            INSERT INTO {name} ({name}, rank) VALUES ('automerge', 16);
            INSERT INTO {name} ({name}, rank) VALUES ('deletemerge', 0);
            INSERT INTO {name} ({name}, rank) VALUES ('pgsz', {PAGE_SIZE // 2 - 32});
            INSERT INTO {name} ({name}, rank) VALUES ('crisismerge', 32)"""
        )
    db.pragma("user_version", VERSION)
