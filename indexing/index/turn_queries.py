"""Queries from which turns and sessions are derived. They read no text."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from indexing.index.call_queries import RESULT_OF
from indexing.index.catalog import ArchiveScope, MessageCatalog, MessageRef, sql_int_list
from indexing.index.flags import EDIT, FAILED, OPENS_TURN, REPLY, has_flag
from indexing.index.keys import FIRST_KEY

Position = tuple[int, int]
"""A place in the timeline: `MessageRef.order`."""

# How long after a period a request that began inside it may still be writing records.
_LONGEST_REQUEST_MS = 3_600_000


class UsageRow(NamedTuple):
    """One model request's tokens, at the position of its last record."""

    at: int
    key: int
    session: int
    model: str
    input: int
    output: int
    cache_read: int
    cache_write: int


def with_flag(scope: ArchiveScope, flags: int) -> ArchiveScope:
    """Return the part of a scope whose records have any of these flags."""
    return replace(scope, conditions=(*scope.conditions, has_flag(flags)))


def session_span(
    session: int, start: Position | None = None, end: Position | None = None, *, shared: bool = True
) -> ArchiveScope:
    """Return the scope of a session from one position up to, but not including, another.

    With `shared`, a fork includes the history that it shares with another session.
    """
    bounds = [f"at >= {start[0]:d} AND (at > {start[0]:d} OR key >= {start[1]:d})"] if start else []
    bounds += [f"at <= {end[0]:d} AND (at < {end[0]:d} OR key < {end[1]:d})"] if end else []
    if not shared:
        return ArchiveScope(conditions=(f"session = {session:d}", *bounds))
    return ArchiveScope(sessions=(session,), conditions=tuple(bounds))


def time_position(at: int | None) -> Position | None:
    """Return the position just before every message of a time."""
    return None if at is None else (at, FIRST_KEY)


def after(ref: MessageRef) -> Position:
    """Return the position just after a message."""
    return ref.at, ref.key + 1


def edge_ref(catalog: MessageCatalog, scope: ArchiveScope, *, newest: bool) -> MessageRef | None:
    """Return a scope's first or last message."""
    return next(iter(catalog.entries(scope, limit=1, newest=newest)), None)


def prompt_refs(catalog: MessageCatalog, scope: ArchiveScope) -> list[MessageRef]:
    """Return the prompts that open turns in a scope, programs' included, in order."""
    return catalog.entries(with_flag(scope, OPENS_TURN))


def prompt_before(catalog: MessageCatalog, session: int, end: Position) -> MessageRef | None:
    """Return a session's last prompt before a position."""
    return edge_ref(catalog, with_flag(session_span(session, None, end), OPENS_TURN), newest=True)


def prompt_from(catalog: MessageCatalog, session: int, start: Position) -> MessageRef | None:
    """Return a session's first prompt at or after a position."""
    return edge_ref(catalog, with_flag(session_span(session, start), OPENS_TURN), newest=False)


def final_reply(catalog: MessageCatalog, ref: MessageRef) -> MessageRef | None:
    """Return the last reply from a message to the end of its turn."""
    following = prompt_from(catalog, ref.session, after(ref))
    span = session_span(ref.session, ref.order, following.order if following else None)
    return edge_ref(catalog, with_flag(span, REPLY), newest=True)


def flagged_positions(catalog: MessageCatalog, scope: ArchiveScope) -> list[tuple[int, int, int]]:
    """Return (time, key, flags) for each message of a scope, in order."""
    sql = f"SELECT at, key, flags FROM messages WHERE {catalog.condition(scope)} ORDER BY at, key"
    rows: list[Any] = catalog.db.execute(sql).fetchall()
    return rows


def message_times(catalog: MessageCatalog, scope: ArchiveScope) -> list[int]:
    """Return the timeline times of a scope's messages, in order."""
    # One string crosses into Python several times faster than many rows do.
    sql = f"SELECT group_concat(at) FROM messages WHERE {catalog.condition(scope)}"
    joined = catalog.db.execute(sql).get
    return sorted(map(int, joined.split(","))) if joined else []


def changed_paths(catalog: MessageCatalog, scope: ArchiveScope) -> list[tuple[int, str, int, int]]:
    """Return (call's key, path, added, removed) for a scope's edits that did not fail, in order."""
    failed = RESULT_OF.format(column=f"r.flags & {FAILED}", row="messages")
    where = f"{catalog.condition(with_flag(scope, EDIT))} AND NOT coalesce({failed}, 0)"
    rows: list[Any] = catalog.db.execute(
        f"""SELECT edit.key, paths.path, added, removed
        FROM (SELECT key, at FROM messages WHERE {where}) AS edit
        CROSS JOIN call_paths USING (key) CROSS JOIN paths ON paths.id = call_paths.path
        WHERE added NOT NULL ORDER BY edit.at, edit.key, paths.path"""
    ).fetchall()
    return rows


def usage_rows(
    catalog: MessageCatalog, sessions: Iterable[int], start: int | None, end: int | None
) -> list[UsageRow]:
    """Return each request that these sessions ended in a time range, once, in order."""
    where = f"session IN {sql_int_list(sessions)}"
    where += "" if start is None else f" AND at >= {start:d}"
    where += "" if end is None else f" AND at < {end + _LONGEST_REQUEST_MS:d}"
    columns = ", ".join(UsageRow._fields)
    sql = f"SELECT request, {columns} FROM usage WHERE {where} ORDER BY at, seq, key"
    last: dict[int, Sequence[Any]] = {row[0]: row for row in catalog.db.execute(sql)}
    return sorted(UsageRow(*row[1:]) for row in last.values() if end is None or row[1] < end)


def last_origin(catalog: MessageCatalog, session: int) -> tuple[str | None, str | None]:
    """Return the latest branch and machine that a session's messages name."""
    sql = "SELECT id, branch, machine FROM origins WHERE session = ?"
    sql += " AND coalesce(branch, machine) NOT NULL"
    rows: list[Any] = catalog.db.execute(sql, (session,)).fetchall()

    def latest(column: int) -> str | None:
        names = {row[0]: row[column] for row in rows if row[column]}
        if len(set(names.values())) < 2:
            return next(iter(names.values()), None)
        where = f"session = {session:d} AND origin IN {sql_int_list(names)} AND agent = 0"
        newest = f"SELECT origin FROM messages WHERE {where} ORDER BY at DESC, key DESC LIMIT 1"
        return names.get(catalog.db.execute(newest).get)

    return latest(1), latest(2)
