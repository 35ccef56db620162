"""Read the catalog: each message's time, session, attributes and location in a day file."""

import os
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import apsw
import msgspec

from indexing.archive.day_files import DayFiles
from indexing.clock import DAY_MS
from indexing.index.keys import ID_START_LENGTH, MAX_LAG_MS, id_hash, id_start, key_day
from indexing.message import Message, Role, Type
from indexing.records import decode_record

_REF_COLUMNS = "key, at, at - lag, session, agent, attr_id, offset, length, id_hash, digest"
# Added to `sessions.opened_at` when a session's opening words are not the person's.
NOT_BY_PERSON = 1 << 52
BY_PERSON = f"opened_at < {NOT_BY_PERSON}"
_SESSION_COLUMNS = f"""id, name, source, project, first, last, coalesce(title, opening, ''),
    coalesce({BY_PERSON}, 0)"""
_ATTR_COLUMNS = "role, type, kind, actor, model, source, tool, is_error, forgotten, revision"
# Messages that came without a session are grouped by day, under a name with this prefix.
NO_SESSION = "\x1f"


class MessageRef(msgspec.Struct, frozen=True, gc=False):
    """A message without its text. Times are in milliseconds; `agent` is 0 outside subagents."""

    key: int
    at: int
    ts: int
    session: int
    agent: int
    attr_id: int
    offset: int
    length: int
    id_hash: int
    digest: int

    @property
    def order(self) -> tuple[int, int]:
        """The timeline's sort key."""
        return self.at, self.key


class MessageAttrs(msgspec.Struct, frozen=True):
    """The fields that many messages share, stored once under an attribute id."""

    role: Role
    type: Type
    kind: str | None
    actor: str
    model: str | None
    source: str
    tool: str | None
    is_error: bool
    forgotten: bool
    revision: int = 0

    @property
    def is_speech(self) -> bool:
        """True for conversation text, as opposed to tool activity and metadata."""
        return self.type == "text"

    @property
    def typed(self) -> bool:
        """True if the user typed the message."""
        return self.role == "user" and self.type == "text"


class SessionRow(msgspec.Struct, frozen=True):
    """A session. `first` and `last` ignore subagents and meta, and are None without others."""

    id: int
    name: str
    source: str
    project: str | None
    first: int | None
    last: int | None
    title: str
    by_person: bool = True
    """False if it has no prompt, or only a program's."""


class ArchiveScope(msgspec.Struct, frozen=True):
    """A filter on messages. None means no restriction; `end` is exclusive."""

    start: int | None = None
    end: int | None = None
    sessions: tuple[int, ...] | None = None
    attr_ids: tuple[int, ...] | None = None
    placed: bool = False
    """Compare `start` and `end` with timeline times (`at`), not with messages' own (`ts`)."""
    conditions: tuple[str, ...] = ()
    """Further SQL conditions on a row of `messages`. Only this package makes them."""

    @property
    def is_short(self) -> bool:
        start, end = self.start, self.end
        return start is not None and end is not None and end - start < 2 * DAY_MS

    def within(self, start: int | None, end: int | None) -> "ArchiveScope":
        """Return this scope intersected with a time range."""
        starts = [ms for ms in (start, self.start) if ms is not None]
        ends = [ms for ms in (end, self.end) if ms is not None]
        start, end = max(starts, default=None), min(ends, default=None)
        return msgspec.structs.replace(self, start=start, end=end)


def sql_int_list(values: Iterable[int]) -> str:
    """Format integers as a parenthesised SQL list."""
    return f"({','.join(map(int.__repr__, values))})"


class MessageCatalog:
    """Looks up messages and sessions in the index, and reads their text from the day files."""

    def __init__(self, db: apsw.Connection, days: DayFiles) -> None:
        self.db = db
        self._days = days

    @property
    def path(self) -> str:
        """The index file's path; empty for the in-memory stand-in."""
        return self.db.filename

    def condition(self, scope: ArchiveScope) -> str:
        """Return the SQL condition for a scope's rows of `messages`. All values are integers."""
        terms = []
        if scope.start is not None:
            terms.append(f"at >= {scope.start:d}")
            if not scope.placed:
                terms.append(f"at - lag >= {scope.start:d}")
        if scope.end is not None:
            terms.append(f"at < {scope.end + (0 if scope.placed else MAX_LAG_MS):d}")
            if not scope.placed:
                terms.append(f"at - lag < {scope.end:d}")
        if scope.sessions is not None:
            own = f"session IN {sql_int_list(scope.sessions)}"
            if self._has_forks(scope.sessions):
                own = f"({own} OR id_hash IN (SELECT id_hash FROM shared WHERE {own}))"
            elif len(scope.sessions) > 20 and scope.is_short:
                own = f"+{own}"  # the plus has SQLite scan the day, not seek in each session
            terms.append(own)
        if scope.attr_ids is not None:
            terms.append(f"attr_id IN {sql_int_list(scope.attr_ids)}")
        return " AND ".join((*terms, *scope.conditions)) or "1"

    def entries(
        self, scope: ArchiveScope, *, limit: int = -1, newest: bool = False
    ) -> list[MessageRef]:
        """Return the oldest or newest `limit` messages of a scope, in timeline order."""
        order = "at DESC, key DESC" if newest else "at, key"
        found = self._select(f"{self.condition(scope)} ORDER BY {order} LIMIT {limit:d}")
        return found[::-1] if newest else found

    def walk(self, scope: ArchiveScope, size: int = 2000) -> Iterator[list[MessageRef]]:
        """Yield a whole scope in timeline order, a page at a time."""
        condition, after = self.condition(scope), ""
        while page := self._select(f"{after}{condition} ORDER BY at, key LIMIT {size:d}"):
            yield page
            after = f"(at, key) > ({page[-1].at}, {page[-1].key}) AND "

    def count(self, scope: ArchiveScope) -> int:
        sql = f"SELECT count(*) FROM messages WHERE {self.condition(scope)}"
        return int(self.db.execute(sql).get)

    def first_or_last_time(self, scope: ArchiveScope, *, newest: bool, skip: int = 0) -> int | None:
        """Return the timeline time of a scope's first or last message, after skipping `skip`."""
        order = f"ORDER BY at {'DESC' if newest else ''} LIMIT 1 OFFSET {skip:d}"
        sql = f"SELECT at FROM messages WHERE {self.condition(scope)} {order}"
        at: int | None = self.db.execute(sql).get
        return at

    def by_keys(self, keys: Iterable[int], scope: ArchiveScope | None = None) -> list[MessageRef]:
        """Return the messages with these keys that are in `scope`, in no set order."""
        condition = self.condition(scope or ArchiveScope())
        if not (wanted := array("q", keys)):
            return []
        # Bound, so that the statement is compiled once.
        sql = f"""SELECT {_REF_COLUMNS} FROM messages NOT INDEXED
            WHERE key IN (SELECT value FROM carray(?)) AND {condition}"""
        return [MessageRef(*row) for row in self._rows(sql, (apsw.carray(wanted),))]

    def by_hashes(self, hashes: Iterable[int], *, hidden: bool = True) -> list[MessageRef]:
        """Return the records with these id hashes; with `hidden`, withdrawn and usage ones too."""
        # Bound as an array: an import asks for tens of thousands, which would be slow to parse.
        if not (wanted := array("q", sorted(set(hashes)))):
            return []
        sql = " UNION ALL ".join(
            f"SELECT {_REF_COLUMNS} FROM carray(?1) CROSS JOIN {table} ON id_hash = value"
            for table in ("messages", "hidden_messages")[: 1 + hidden]
        )
        return [MessageRef(*row) for row in self._rows(sql, (apsw.carray(wanted),))]

    def by_id(self, message_id: str) -> MessageRef | None:
        """Return the message with this id, or the one that replaced it."""
        wanted: int | None = id_hash(message_id)
        seen = set()
        while wanted is not None and wanted not in seen:
            if found := self.by_hashes([wanted], hidden=False):
                return found[0]
            seen.add(wanted)
            wanted = self.db.execute(f"SELECT successor FROM replaced WHERE id_hash = {wanted}").get
        return None

    def by_id_start(self, start: str, limit: int = 20) -> list[MessageRef]:
        """Return up to `limit` messages whose ids begin with `start`. This scans the table."""
        if len(start) < ID_START_LENGTH:
            return []
        sql = f"SELECT {_REF_COLUMNS} FROM messages WHERE id_start IN (?, '') ORDER BY key"
        candidates = [MessageRef(*row) for row in self._rows(sql, (id_start(start),))]
        found: list[MessageRef] = []
        for first in range(0, len(candidates), 500):
            read = self.read(candidates[first : first + 500])
            found += [ref for ref, message in read if message.id.startswith(start)]
            if len(found) >= limit:
                break
        return found[:limit]

    def message_attrs(self) -> dict[int, MessageAttrs]:
        """Return every set of attributes by its id."""
        rows = self._rows(f"SELECT id, {_ATTR_COLUMNS} FROM message_attrs")
        return {attr_id: MessageAttrs(*fields) for attr_id, *fields in rows}

    def attr_ids_of_type(self, *types: str) -> tuple[int, ...]:
        return tuple(
            attr_id for attr_id, attrs in self.message_attrs().items() if attrs.type in types
        )

    def sessions(
        self, ids: Iterable[int] | None = None, *, since: int | None = None
    ) -> list[SessionRow]:
        """Return sessions by start time: all, those with `ids`, or those active `since`."""
        condition = "1" if ids is None else f"id IN {sql_int_list(ids)}"
        if since is not None:
            condition += f" AND last >= {since:d}"
        sql = f"SELECT {_SESSION_COLUMNS} FROM sessions WHERE {condition} ORDER BY first, id"
        return [_session_row(row) for row in self._rows(sql)]

    def session_named(self, name: str) -> SessionRow | None:
        sql = f"SELECT {_SESSION_COLUMNS} FROM sessions WHERE name = ?"
        rows = self._rows(sql, (escape_surrogates(name),))
        return _session_row(rows[0]) if rows else None

    def replaced_hashes(self, hashes: Iterable[int]) -> list[int]:
        """Return those of the id hashes whose message another has replaced."""
        sql = f"SELECT id_hash FROM replaced WHERE id_hash IN {sql_int_list(hashes)}"
        return [hashed for (hashed,) in self._rows(sql)]

    def start_of_newest(self, count: int) -> int | None:
        """Return the day boundary after which at least `count` lines lie; None if that is all."""
        total = 0
        for day, lines in self.db.execute("SELECT day, lines FROM days ORDER BY day DESC"):
            if total >= count:
                return int(day + 1) * DAY_MS
            total += lines
        return None

    def raise_if_unreadable(self) -> None:
        """Scan the message table, so that damage to it raises here."""
        self._rows("SELECT count(*) FROM messages")

    def archived_size(self, path: str) -> int | None:
        """Return a source file's size when it was last read, or None if it never was."""
        sql = "SELECT size FROM cursors WHERE path = ?"
        size: int | None = self.db.execute(sql, (os.fsencode(os.path.abspath(path)),)).get
        return size

    def read(self, refs: Sequence[MessageRef]) -> list[tuple[MessageRef, Message]]:
        """Pair each reference with its message, omitting any no longer in its day file."""
        found = []
        for day, group in groupby(refs, lambda ref: key_day(ref.key)):
            wanted = list(group)
            lines = self._days.pieces(day, [(ref.offset, ref.length) for ref in wanted])
            moved: dict[int, Message] | None = None
            for ref, line in zip(wanted, lines, strict=True):
                message = _decoded(line)
                if message is None or id_hash(message.id) != ref.id_hash:
                    # The file changed since it was indexed, or repeats a line that has no id.
                    if moved is None:
                        records = (record for _, record in self._days.scan(day))
                        moved = {id_hash(m.id): m for m in records if isinstance(m, Message)}
                    message = moved.get(ref.id_hash)
                if message is not None:
                    found.append((ref, message))
        return found

    def message(self, ref: MessageRef) -> Message | None:
        return next((message for _, message in self.read([ref])), None)

    def _has_forks(self, sessions: tuple[int, ...]) -> bool:
        """Return True if any of these sessions shares messages with another."""
        if len(sessions) == 1:  # asked several times for each turn, so compiled only once
            return bool(self._rows("SELECT 1 FROM shared WHERE session = ? LIMIT 1", sessions))
        listed = sql_int_list(sessions)
        return bool(self._rows(f"SELECT 1 FROM shared WHERE session IN {listed} LIMIT 1"))

    def _select(self, condition: str) -> list[MessageRef]:
        sql = f"SELECT {_REF_COLUMNS} FROM messages WHERE {condition}"
        return [MessageRef(*row) for row in self._rows(sql)]

    def _rows(self, sql: str, values: tuple[Any, ...] = ()) -> list[Any]:
        return self.db.execute(sql, values).fetchall()


def escape_surrogates(text: str) -> str:
    """Backslash-escape lone surrogates, which SQLite rejects."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def _session_row(row: list[Any]) -> SessionRow:
    return msgspec.structs.replace(SessionRow(*row), by_person=bool(row[-1]))


def _decoded(line: bytes) -> Message | None:
    try:
        return decode_record(line)
    except ValueError:
        return None
