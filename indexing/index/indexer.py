"""Turning archive records into rows of the catalog and the full-text tables."""

from array import array
from collections.abc import Callable, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any
from zlib import crc32

import apsw
import msgspec

from indexing.clock import stamp_ms
from indexing.index.catalog import (
    NO_SESSION,
    MessageAttrs,
    MessageCatalog,
    MessageRef,
    escape_surrogates,
)
from indexing.index.cursors import CURSOR_COLUMNS, CursorRow
from indexing.index.database import transaction
from indexing.index.day_states import DAY_COLUMNS, DayState
from indexing.index.keys import MAX_LAG_MS, id_hash, key_day, text_digest
from indexing.index.schema import FTS_TEXT, FTS_TOOLS
from indexing.message import RECALLED, SHARED, TITLE, Message
from indexing.text.labels import truncate
from indexing.text.normalize import indexed_text

_MAX_VARIABLES = 32_000
_TITLE_LENGTH = 120
_AFTER_ANY_PROMPT = 1 << 50
_attr_fields = attrgetter(*MessageAttrs.__struct_fields__)

# Days arrive in any order, so each column keeps the earliest or latest value seen.
_MERGE_SESSION = """ON CONFLICT (id) DO UPDATE SET
    source = iif(excluded.first < coalesce(first, 9e18), excluded.source, source),
    project = iif(excluded.first < coalesce(first, 9e18),
        coalesce(excluded.project, project), coalesce(project, excluded.project)),
    first = iif(excluded.first < coalesce(first, 9e18), excluded.first, first),
    last = iif(excluded.last > coalesce(last, -9e18), excluded.last, last),
    title = iif(excluded.titled_at >= coalesce(titled_at, -9e18), excluded.title, title),
    titled_at = iif(excluded.titled_at > coalesce(titled_at, -9e18), excluded.titled_at, titled_at),
    opening = iif(excluded.opened_at < coalesce(opened_at, 9e18), excluded.opening, opening),
    opened_at = iif(excluded.opened_at < coalesce(opened_at, 9e18), excluded.opened_at, opened_at)
"""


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


class _SessionUpdate(msgspec.Struct):
    """One batch's contribution to a row of `sessions`."""

    id: int
    name: str
    source: str
    project: str | None = None
    first: int | None = None
    last: int | None = None
    title: str | None = None
    titled_at: int | None = None
    opening: str | None = None
    opened_at: int | None = None

    def add(self, message: Message, at: int) -> None:
        if message.project and self.project is None:
            self.project = escape_surrogates(message.project)
        if message.type == "meta":
            if message.kind == TITLE and (self.titled_at is None or at >= self.titled_at):
                self.title, self.titled_at = _session_title(message.text), at
        elif not message.agent:
            if self.first is None or at < self.first:
                self.first = at
                self.project = (
                    escape_surrogates(message.project) if message.project else self.project
                )
            if self.last is None or at > self.last:
                self.last = at
            # A command such as "/clear" serves as the title only until a real prompt comes.
            rank = at + _AFTER_ANY_PROMPT if message.kind else at
            if (self.opened_at is None or rank < self.opened_at) and message.typed:
                self.opening, self.opened_at = _session_title(message.text), rank


# The order of the values in each table's rows. Batches hold tuples, for speed.
_COLUMNS = {
    "message_attrs": ", ".join(("id", *MessageAttrs.__struct_fields__)),
    "messages": "key, at, lag, session, agent, attr_id, offset, length, id_hash, digest",
    "replaced": "id_hash, successor",
    "shared": "session, id_hash",
    FTS_TEXT: "rowid, text",
    FTS_TOOLS: "rowid, text",
    "sessions": ", ".join(_SessionUpdate.__struct_fields__),
    "days": DAY_COLUMNS,
    "cursors": CURSOR_COLUMNS,
}


class IndexBatch(msgspec.Struct):
    """One transaction's worth of rows, by table."""

    tables: dict[str, list[tuple[Any, ...]]]
    repeatable_hashes: list[int]
    """Sorted id hashes of the rows that may be new versions of indexed messages."""


class Indexer:
    """Builds and commits batches. `prepare` is Python and `commit` SQLite, so they can overlap."""

    def __init__(self, reader: MessageCatalog, writer: MessageCatalog) -> None:
        self._reader = reader
        self._writer = writer
        self._attr_ids: dict[tuple[Any, ...], int] = {
            msgspec.structs.astuple(attrs): number
            for number, attrs in reader.message_attrs().items()
        }
        self._sessions: dict[str, int] = {}
        self._last_session: int = reader.db.execute("SELECT max(id) FROM sessions").get or 0

    def prepare(
        self,
        records: Sequence[PendingRecord],
        days: dict[int, DayState],
        cursors: Sequence[CursorRow] = (),
        *,
        may_repeat: bool,
    ) -> IndexBatch:
        """Build the rows for records. `may_repeat` says that some ids may be indexed already."""
        tables: dict[str, list[tuple[Any, ...]]] = {name: [] for name in _COLUMNS}
        sessions: dict[str, _SessionUpdate] = {}
        messages, attr_ids = tables["messages"], self._attr_ids
        for record in sorted(records, key=attrgetter("key")):
            message, at, key = record.message, record.ts, record.key
            if message.placed:
                at = _timeline_position(message.placed, at)
            name = message.session or f"{NO_SESSION}{key_day(key)}"
            if (session := sessions.get(name)) is None:
                number, source = self._session_id(name), escape_surrogates(message.source)
                session = sessions[name] = _SessionUpdate(number, escape_surrogates(name), source)
            session.add(message, at)
            fields = _attr_fields(message)
            attr_id = attr_ids.get(fields) or self._add_attrs(fields, tables["message_attrs"])
            agent = (
                crc32(escape_surrogates(message.agent).encode()) >> 1 | 1 if message.agent else 0
            )
            messages.append(
                (key, at, at - record.ts, session.id, agent, attr_id,
                 record.offset, record.length, record.id_hash, text_digest(message.text))
            )  # fmt: skip
            if table := fts_table(message):
                tables[table].append((key, indexed_text(message.text)))
            if message.supersedes and message.supersedes != message.id:
                tables["replaced"].append((id_hash(message.supersedes), record.id_hash))
            if message.shares:
                tables["shared"] += [(session.id, id_hash(other)) for other in message.shares]
        tables["sessions"] = [msgspec.structs.astuple(row) for row in sessions.values()]
        tables["days"] = [(day, *msgspec.structs.astuple(state)) for day, state in days.items()]
        tables["cursors"] = [msgspec.structs.astuple(cursor) for cursor in cursors]
        return IndexBatch(
            tables, sorted(record.id_hash for record in records) if may_repeat else []
        )

    def commit(self, batch: IndexBatch, before_commit: Callable[[], None]) -> None:
        """Write a batch in one transaction. `before_commit` runs last, and may wait or raise."""
        db = self._writer.db
        with transaction(db):
            for table, rows in batch.tables.items():
                _insert(db, table, rows)
            if batch.repeatable_hashes:
                self._retire_old_versions(batch.repeatable_hashes)
            before_commit()

    def _session_id(self, name: str) -> int:
        if name not in self._sessions:
            known = self._reader.session_named(name)
            self._last_session += known is None
            self._sessions[name] = known.id if known else self._last_session
        return self._sessions[name]

    def _add_attrs(self, fields: tuple[Any, ...], rows: list[tuple[Any, ...]]) -> int:
        stored = tuple(
            escape_surrogates(field) if isinstance(field, str) else field for field in fields
        )
        if stored not in self._attr_ids:
            self._attr_ids[stored] = len(self._attr_ids) + 1
            rows.append((self._attr_ids[stored], *stored))
        return self._attr_ids[stored]

    def _retire_old_versions(self, hashes: list[int]) -> None:
        """Keep one row per id: a forgotten version if there is one, otherwise the last."""
        db = self._writer.db
        keys: list[Any] = db.execute(
            """SELECT key FROM (
                SELECT key, row_number() OVER (
                    PARTITION BY id_hash ORDER BY forgotten DESC, key DESC) AS place
                FROM messages JOIN message_attrs ON message_attrs.id = attr_id WHERE id_hash IN (
                    SELECT id_hash FROM messages WHERE id_hash IN carray(?)
                    GROUP BY id_hash HAVING count(*) > 1)
            ) WHERE place > 1
            UNION SELECT key FROM replaced CROSS JOIN messages USING (id_hash)""",
            (apsw.carray(array("q", hashes)),),
        ).fetchall()
        for ref, message in self._writer.read(self._writer.by_keys(key for (key,) in keys)):
            self._retire(ref, message)

    def _retire(self, ref: MessageRef, message: Message) -> None:
        db = self._writer.db
        db.execute("DELETE FROM messages WHERE key = ?", (ref.key,))
        db.execute(
            "INSERT OR IGNORE INTO retired (id_hash, digest) VALUES (?, ?)",
            (ref.id_hash, ref.digest),
        )
        if table := fts_table(message):
            db.execute(
                f"INSERT INTO {table} ({table}, rowid, text) VALUES ('delete', ?, ?)",
                (ref.key, indexed_text(message.text)),
            )


def fts_table(message: Message) -> str | None:
    """Return the full-text table for a message, or None if it is not searchable.

    Speech has its own table, so that tool output neither slows its searches nor crowds its
    results.
    """
    if message.kind in (RECALLED, SHARED):
        return None
    return FTS_TEXT if message.is_speech else FTS_TOOLS


def _insert(db: apsw.Connection, table: str, rows: list[tuple[Any, ...]]) -> None:
    """Insert many rows per statement: each releases the GIL once and makes one FTS segment."""
    if not rows:
        return
    placeholders = f"({','.join('?' * len(rows[0]))})"
    verb = "INSERT" if table in ("sessions", FTS_TEXT, FTS_TOOLS) else "INSERT OR REPLACE"
    conflict = _MERGE_SESSION if table == "sessions" else ""
    statement = f"{verb} INTO {table} ({_COLUMNS[table]}) VALUES {{}} {conflict}"
    step = _MAX_VARIABLES // len(rows[0])
    for start in range(0, len(rows), step):
        part = rows[start : start + step]
        db.execute(
            statement.format(",".join([placeholders] * len(part))), list(chain.from_iterable(part))
        )


def _timeline_position(placed: str, ts: int) -> int:
    try:
        return min(max(stamp_ms(placed), ts), ts + MAX_LAG_MS)
    except ValueError:
        return ts


def _session_title(text: str) -> str:
    line = " ".join(text[: 4 * _TITLE_LENGTH].split())
    return escape_surrogates(truncate(line, _TITLE_LENGTH))
