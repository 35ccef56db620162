"""Adding archive lines to the catalog and the word index."""

from array import array
from collections.abc import Callable, Sequence
from itertools import chain
from operator import attrgetter, itemgetter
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
from indexing.index.database import FTS_TEXT, FTS_TOOLS, transaction
from indexing.index.keys import MAX_LAG_MS, id_hash, key_day, text_digest
from indexing.message import RECALLED, SHARED, TITLE, Message
from indexing.text.normalize import indexed_text

_MAX_VARIABLES = 32_000
_TITLE_LENGTH = 120
_AFTER_ANY_PROMPT = 1 << 50
_voice_fields = attrgetter(*MessageAttrs.__struct_fields__)

# Days arrive in any order, so each column keeps the earliest or latest value seen.
_UPSERT_SESSION = """INSERT INTO sessions VALUES {} ON CONFLICT (id) DO UPDATE SET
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
    """A message with its time, its id's hash and the place of its line."""

    message: Message
    ts: int
    id_hash: int
    key: int = 0
    offset: int = 0
    length: int = 0
    paired: set[int] | None = None
    """Of an arriving message: the ids that its file holds or has found twins for."""


class DayState(msgspec.Struct, frozen=True):
    """How much of a day's file is indexed, and the checksum of that much."""

    size: int = 0
    mtime: int = 0
    lines: int = 0
    crc: int = 0


class SourceState(msgspec.Struct, frozen=True):
    path: bytes
    size: int
    mark: int
    state: bytes | None


class _SessionUpdate(msgspec.Struct):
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

    def note(self, message: Message, at: int) -> None:
        if message.project and self.project is None:
            self.project = escape_surrogates(message.project)
        if message.type == "meta":
            if message.kind == TITLE and (self.titled_at is None or at >= self.titled_at):
                self.title, self.titled_at = _headline(message.text), at
        elif not message.agent:
            if self.first is None or at < self.first:
                self.first = at
                self.project = (
                    escape_surrogates(message.project) if message.project else self.project
                )
            if self.last is None or at > self.last:
                self.last = at
            # "/clear" names no session: a command is its title only until a prompt comes.
            turn = at + _AFTER_ANY_PROMPT if message.kind else at
            if (self.opened_at is None or turn < self.opened_at) and message.typed:
                self.opening, self.opened_at = _headline(message.text), turn


class IndexBatch(msgspec.Struct):
    """One transaction's worth of rows, by table."""

    tables: dict[str, list[tuple[Any, ...]]]
    may_repeat: bool


class Indexer:
    """`prepare` is all Python and `commit` nearly all SQLite, so they can run side by side."""

    def __init__(self, reader: MessageCatalog, writer: MessageCatalog) -> None:
        self._reader = reader
        self._writer = writer
        self._voices: dict[tuple[Any, ...], int] = {
            msgspec.structs.astuple(voice): number
            for number, voice in reader.message_attrs().items()
        }
        self._sessions: dict[str, int] = {}
        self._last_session: int = reader.db.execute("SELECT max(id) FROM sessions").get or 0

    def prepare(
        self,
        lines: Sequence[PendingRecord],
        days: dict[int, DayState],
        sources: Sequence[SourceState] = (),
        *,
        may_repeat: bool,
    ) -> IndexBatch:
        """`may_repeat` says that some of the lines may have ids that are already indexed."""
        names = ("message_attrs", "messages", "replaced", "shared", FTS_TEXT, FTS_TOOLS)
        tables: dict[str, list[tuple[Any, ...]]] = {name: [] for name in names}
        sessions: dict[str, _SessionUpdate] = {}
        messages, voices = tables["messages"], self._voices
        for line in sorted(lines, key=attrgetter("key")):
            message, at, key = line.message, line.ts, line.key
            if message.placed:
                at = _placed(message.placed, at)
            name = message.session or f"{NO_SESSION}{key_day(key)}"
            if (session := sessions.get(name)) is None:
                number, source = self._session_id(name), escape_surrogates(message.source)
                session = sessions[name] = _SessionUpdate(number, escape_surrogates(name), source)
            session.note(message, at)
            fields = _voice_fields(message)
            voice = voices.get(fields) or self._new_voice(fields, tables["message_attrs"])
            agent = (
                crc32(escape_surrogates(message.agent).encode()) >> 1 | 1 if message.agent else 0
            )
            messages.append(
                (key, at, at - line.ts, session.id, agent, voice,
                 line.offset, line.length, line.id_hash, text_digest(message.text))
            )  # fmt: skip
            if table := word_table(message):
                tables[table].append((key, indexed_text(message.text)))
            if message.supersedes and message.supersedes != message.id:
                tables["replaced"].append((id_hash(message.supersedes), line.id_hash))
            if message.shares:
                tables["shared"] += [(session.id, id_hash(other)) for other in message.shares]
        tables["sessions"] = [msgspec.structs.astuple(row) for row in sessions.values()]
        tables["days"] = [(day, *msgspec.structs.astuple(state)) for day, state in days.items()]
        tables["cursors"] = [msgspec.structs.astuple(source) for source in sources]
        return IndexBatch(tables, may_repeat)

    def commit(self, rows: IndexBatch, ready: Callable[[], None]) -> None:
        """`ready` is called last, and may wait or raise."""
        db = self._writer.db
        with transaction(db):
            for name, values in rows.tables.items():
                if name == "sessions":
                    statement = _UPSERT_SESSION
                elif name in (FTS_TEXT, FTS_TOOLS):
                    statement = f"INSERT INTO {name} (rowid, text) VALUES {{}}"
                else:
                    statement = f"INSERT OR REPLACE INTO {name} VALUES {{}}"
                _insert(db, statement, values)
            if rows.may_repeat and rows.tables["messages"]:
                self._retire_old_versions(sorted(map(itemgetter(8), rows.tables["messages"])))
            ready()

    def _session_id(self, name: str) -> int:
        if name not in self._sessions:
            known = self._reader.session_named(name)
            self._last_session += known is None
            self._sessions[name] = known.id if known else self._last_session
        return self._sessions[name]

    def _new_voice(self, fields: tuple[Any, ...], rows: list[tuple[Any, ...]]) -> int:
        stored = tuple(
            escape_surrogates(field) if isinstance(field, str) else field for field in fields
        )
        if stored not in self._voices:
            self._voices[stored] = len(self._voices) + 1
            rows.append((self._voices[stored], *stored))
        return self._voices[stored]

    def _retire_old_versions(self, hashes: list[int]) -> None:
        """Of the lines that have one id, show a forgotten one if there is any, else the last."""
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
        for entry, message in self._writer.read(self._writer.by_keys(key for (key,) in keys)):
            self._retire(entry, message)

    def _retire(self, entry: MessageRef, message: Message) -> None:
        db = self._writer.db
        db.execute("DELETE FROM messages WHERE key = ?", (entry.key,))
        db.execute("INSERT OR IGNORE INTO retired VALUES (?, ?)", (entry.id_hash, entry.digest))
        if table := word_table(message):
            db.execute(
                f"INSERT INTO {table} ({table}, rowid, text) VALUES ('delete', ?, ?)",
                (entry.key, indexed_text(message.text)),
            )


def word_table(message: Message) -> str | None:
    """Speech has a table of its own, so that tool output neither slows nor drowns it."""
    if message.kind in (RECALLED, SHARED):
        return None
    return FTS_TEXT if message.type == "text" else FTS_TOOLS


def _insert(db: apsw.Connection, statement: str, rows: list[tuple[Any, ...]]) -> None:
    """Many rows to a statement: each releases the interpreter once, and makes one FTS segment."""
    if not rows:
        return
    marks = f"({','.join('?' * len(rows[0]))})"
    step = _MAX_VARIABLES // len(rows[0])
    for start in range(0, len(rows), step):
        part = rows[start : start + step]
        db.execute(statement.format(",".join([marks] * len(part))), list(chain.from_iterable(part)))


def _placed(placed: str, ts: int) -> int:
    try:
        return min(max(stamp_ms(placed), ts), ts + MAX_LAG_MS)
    except ValueError:
        return ts


def _headline(text: str) -> str:
    line = " ".join(text[: 4 * _TITLE_LENGTH].split())
    return escape_surrogates(
        line if len(line) <= _TITLE_LENGTH else line[: _TITLE_LENGTH - 1] + "…"
    )
