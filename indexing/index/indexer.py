"""Turning archive records into rows of the catalog and the full-text tables."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any
from zlib import crc32

import apsw
import msgspec
from msgspec.structs import astuple

from indexing.clock import stamp_ms
from indexing.index.catalog import (
    NO_SESSION,
    MessageAttrs,
    MessageCatalog,
    escape_surrogates,
)
from indexing.index.cursors import CURSOR_COLUMNS, CursorRow
from indexing.index.database import transaction
from indexing.index.day_states import DAY_COLUMNS, DayState
from indexing.index.flags import CALL, HIDDEN, RESULT
from indexing.index.keys import MAX_LAG_MS, id_hash, id_start, key_day, text_digest
from indexing.index.record_rows import Tables, add_record_rows, pair_number, usage_row
from indexing.index.schema import FTS_TEXT, FTS_TOOLS
from indexing.index.session_rows import MERGE_SESSION, SessionUpdate, rebuild_sessions
from indexing.message import RECALLED, SHARED, TOOL_CALL, USAGE, WITHDRAWN, Message
from indexing.text.normalize import document_text

_MESSAGE_TABLES = ("messages", "hidden_messages")
_RETIRED_COLUMNS = "key, session, id_hash, digest"
_MAX_VARIABLES = 32_000
_UNSEARCHED_KINDS = frozenset((RECALLED, SHARED, USAGE, WITHDRAWN))
_MESSAGE_COLUMNS = """key, at, lag, session, agent, attr_id, offset, length, id_hash, digest, flags,
    pair, origin, id_start"""
_place_fields = attrgetter("git_branch", "machine", "project", "agent")
_attr_fields = attrgetter(*MessageAttrs.__struct_fields__)


class PendingRecord(msgspec.Struct, gc=False):
    """A message on its way into the index, with the position of its line once written."""

    message: Message
    ts: int
    id_hash: int
    key: int = 0
    offset: int = 0
    length: int = 0
    paired: set[int] | None = None
    """Shared by a source file's records: id hashes that it holds or has matched as duplicates."""


# The order of the values in each table's rows.
_COLUMNS = {
    "message_attrs": ", ".join(("id", *MessageAttrs.__struct_fields__)),
    "messages": _MESSAGE_COLUMNS,
    "hidden_messages": _MESSAGE_COLUMNS,
    "paths": "id, path",
    "call_paths": "key, path, added, removed",
    "usage": "key, session, at, seq, request, model, input, output, cache_read, cache_write",
    "origins": "session, id, branch, machine, project",
    "replaced": "id_hash, successor",
    "shared": "session, id_hash",
    FTS_TEXT: "rowid, text",
    FTS_TOOLS: "rowid, text",
    "sessions": ", ".join(SessionUpdate.__struct_fields__),
    "days": DAY_COLUMNS,
    "cursors": CURSOR_COLUMNS,
}


class IndexBatch(msgspec.Struct):
    """One transaction's worth of rows, by table."""

    tables: Tables
    repeatable_hashes: list[int]
    """Sorted id hashes of the rows that may be new versions of indexed messages."""


class Indexer:
    """Builds and commits batches. `prepare` is Python and `commit` SQLite, so they can overlap."""

    def __init__(self, reader: MessageCatalog, writer: MessageCatalog) -> None:
        self._reader = reader
        self._writer = writer
        self._attr_ids: dict[tuple[Any, ...], int] = {
            astuple(attrs): number for number, attrs in reader.message_attrs().items()
        }
        self._sessions: dict[str, int] = {}
        self._last_session: int = reader.db.execute("SELECT max(id) FROM sessions").get or 0

    def prepare(
        self,
        records: Iterable[PendingRecord],
        days: dict[int, DayState],
        cursors: Sequence[CursorRow] = (),
        *,
        may_repeat: bool,
    ) -> IndexBatch:
        """Build the rows for records, given in key order. With `may_repeat`, ids may be known."""
        tables: Tables = {name: [] for name in _COLUMNS}
        hashes: set[int] = set()
        sessions: dict[str, SessionUpdate] = {}
        origins: set[tuple[int, int]] = set()
        last_place, origin, agent = None, 0, 0
        attr_ids = self._attr_ids
        for record in records:
            message, at, key = record.message, record.ts, record.key
            if message.placed:
                at = _timeline_position(message.placed, at)
            name = message.session or f"{NO_SESSION}{key_day(key)}"
            if (place := (name, _place_fields(message))) != last_place:  # it seldom changes
                last_place = place
                if name not in sessions:
                    number, source = self._session_id(name), escape_surrogates(message.source)
                    sessions[name] = SessionUpdate(number, escape_surrogates(name), source)
                session, agent = sessions[name], _agent_number(message.agent)
                row = _origin(message.git_branch, message.machine, message.project)
                if (origin := row[0]) and (session.id, origin) not in origins:
                    origins.add((session.id, origin))
                    tables["origins"] += (session.id, *row)
            flags = add_record_rows(message, key, tables)
            if flags != HIDDEN:
                session.add(message, at, flags)
            if message.usage and message.kind != WITHDRAWN:
                tables["usage"] += usage_row(message, message.usage, key, session.id, at)
            pair = pair_number(message, session.id) if flags & (CALL | RESULT) else None
            fields = _attr_fields(message)
            attr_id = attr_ids.get(fields) or self._add_attrs(fields, tables["message_attrs"])
            tables["hidden_messages" if flags == HIDDEN else "messages"] += (
                key, at, at - record.ts, session.id, agent, attr_id,
                record.offset, record.length, record.id_hash, text_digest(message.text),
                flags, pair, origin, id_start(message.id),
            )  # fmt: skip
            if may_repeat:
                hashes.add(record.id_hash)
            if table := fts_table(message):
                tables[table] += (key, fts_text(message))
            if message.supersedes and message.supersedes != message.id:
                tables["replaced"] += (id_hash(message.supersedes), record.id_hash)
            for other in message.shares:
                tables["shared"] += (session.id, id_hash(other))
        paths = tables["paths"]
        tables["paths"] = _flat(set(zip(paths[::2], paths[1::2], strict=True)))
        tables["sessions"] = _flat(map(astuple, sessions.values()))
        tables["days"] = _flat((day, *astuple(state)) for day, state in days.items())
        tables["cursors"] = _flat(map(astuple, cursors))
        return IndexBatch(tables, sorted(hashes))

    def commit(self, batch: IndexBatch, before_commit: Callable[[], None]) -> None:
        """Write a batch in one transaction. `before_commit` runs last, and may wait or raise."""
        db = self._writer.db
        with transaction(db):
            for table, values in batch.tables.items():
                _insert(db, table, values)
            if batch.repeatable_hashes:
                self._retire_old_versions(batch.repeatable_hashes)
            before_commit()

    def _session_id(self, name: str) -> int:
        if name not in self._sessions:
            known = self._reader.session_named(name)
            self._last_session += known is None
            self._sessions[name] = known.id if known else self._last_session
        return self._sessions[name]

    def _add_attrs(self, fields: tuple[Any, ...], rows: list[Any]) -> int:
        stored = tuple(
            escape_surrogates(field) if isinstance(field, str) else field for field in fields
        )
        if stored not in self._attr_ids:
            self._attr_ids[stored] = len(self._attr_ids) + 1
            rows += (self._attr_ids[stored], *stored)
        return self._attr_ids[stored]

    def _retire_old_versions(self, hashes: list[int]) -> None:
        """Keep one row per id: a forgotten version if there is one, otherwise the last."""
        db = self._writer.db
        versions = " UNION ALL ".join(
            f"SELECT {table}.* FROM carray(?1) CROSS JOIN {table} ON id_hash = value"
            for table in _MESSAGE_TABLES
        )
        replaced = " UNION ".join(
            f"SELECT {_RETIRED_COLUMNS} FROM replaced CROSS JOIN {table} USING (id_hash)"
            for table in _MESSAGE_TABLES
        )
        rows: list[Any] = db.execute(
            f"""WITH versions AS MATERIALIZED ({versions}) SELECT {_RETIRED_COLUMNS} FROM (
                SELECT versions.*, row_number() OVER (
                    PARTITION BY id_hash ORDER BY forgotten DESC, revision DESC, key DESC) AS place
                FROM versions JOIN message_attrs ON message_attrs.id = attr_id WHERE id_hash IN (
                    SELECT id_hash FROM versions GROUP BY id_hash HAVING count(*) > 1)
            ) WHERE place > 1 UNION {replaced}""",
            (apsw.carray(array("q", hashes)),),
        ).fetchall()
        if rows:
            retire = "INSERT OR IGNORE INTO retired (id_hash, digest) VALUES (?, ?)"
            db.executemany(retire, [row[2:] for row in rows])
            remove_records(self._writer, [row[0] for row in rows], {row[1] for row in rows})


def remove_records(catalog: MessageCatalog, keys: Iterable[int], sessions: Iterable[int]) -> None:
    """Delete every row of these records and correct their sessions, inside a transaction."""
    db, values = catalog.db, [(key,) for key in sorted(keys)]
    for table in (*_MESSAGE_TABLES, "call_paths", "usage"):
        db.executemany(f"DELETE FROM {table} WHERE key = ?", values)
    for table in (FTS_TEXT, FTS_TOOLS):
        db.executemany(f"DELETE FROM {table} WHERE rowid = ?", values)
    rebuild_sessions(catalog, sessions)


def fts_text(message: Message) -> str:
    """Return what a message is indexed as. A call is also found by its tool's name."""
    if message.kind == TOOL_CALL and message.tool:
        return document_text(f"{message.text}\n{message.tool}")
    return document_text(message.text)


def fts_table(message: Message) -> str | None:
    """Return the full-text table for a message, or None if it is not searchable.

    Speech has its own table, so that tool output neither slows its searches nor crowds its
    results.
    """
    if message.kind in _UNSEARCHED_KINDS:
        return None
    return FTS_TEXT if message.is_speech else FTS_TOOLS


def in_key_order(records: Iterable[PendingRecord]) -> list[PendingRecord]:
    """Sort records for `Indexer.prepare`: FTS5 starts a segment whenever a key steps back."""
    return sorted(records, key=attrgetter("key"))


def _flat(rows: Iterable[tuple[Any, ...]]) -> list[Any]:
    return list(chain.from_iterable(rows))


def _insert(db: apsw.Connection, table: str, values: list[Any]) -> None:
    """Insert many rows per statement: each releases the GIL once and makes one FTS segment."""
    width = _COLUMNS[table].count(",") + 1
    placeholders = f"({','.join('?' * width)})"
    verb = "INSERT" if table in ("sessions", FTS_TEXT, FTS_TOOLS) else "INSERT OR REPLACE"
    conflict = MERGE_SESSION if table == "sessions" else ""
    statement = f"{verb} INTO {table} ({_COLUMNS[table]}) VALUES {{}} {conflict}"
    step = _MAX_VARIABLES // width * width
    for start in range(0, len(values), step):
        part = values[start : start + step]
        sql = statement.format(",".join([placeholders] * (len(part) // width)))
        # Compiled, these take megabytes each, and the number of rows seldom repeats.
        db.execute(sql, part, can_cache=False)


def _timeline_position(placed: str, ts: int) -> int:
    try:
        return min(max(stamp_ms(placed), ts), ts + MAX_LAG_MS)
    except ValueError:
        return ts


def _agent_number(agent: str | None) -> int:
    return crc32(escape_surrogates(agent).encode()) >> 1 | 1 if agent else 0


def _origin(*place: str | None) -> tuple[int, str | None, str | None, str | None]:
    """Return the id of a branch, machine and project, and those. It is a hash, or 0 for none."""
    names = [escape_surrogates(name or "") for name in place]
    number = crc32("\x1f".join(names).encode()) >> 1 | 1 if any(names) else 0
    return number, names[0] or None, names[1] or None, names[2] or None
