"""Queries on the `sessions` table: by name, by project and by order of starting."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from indexing.index.catalog import BY_PERSON, ArchiveScope, MessageCatalog, sql_int_list
from indexing.index.keys import MAX_LAG_MS

_FEW_MATCHES = 20_000


class StartedSessions:
    """The person's sessions that had started by `now`, counted in SQL since they may be many.

    Each of `restrictions` that is not None lists the only session ids allowed.
    """

    def __init__(
        self, catalog: MessageCatalog, now: int, *restrictions: Iterable[int] | None
    ) -> None:
        self._db = catalog.db
        self._source = f"FROM sessions WHERE first <= {now:d} AND {BY_PERSON}" + "".join(
            f" AND id IN {sql_int_list(ids)}" for ids in restrictions if ids is not None
        )

    def count(self) -> int:
        return int(self._db.execute(f"SELECT count(*) {self._source}").get)

    def overlapping(self, start: int, end: int) -> tuple[int, int]:
        """Return how many overlap a time range, and the latest start among them (0 if none)."""
        source = f"{self._source} AND last >= {start:d} AND first < {end:d}"
        count, latest = self._db.execute(f"SELECT count(*), max(first) {source}").get
        return count, latest or 0

    def ids(
        self,
        *,
        newest: bool = False,
        skip: int = 0,
        limit: int = -1,
        ended_before: int | None = None,
        active_since: int | None = None,
    ) -> list[int]:
        """Return the sorted ids of a slice of them, counted from the oldest or the newest start."""
        sql, order = f"SELECT id {self._source}", "DESC" if newest else "ASC"
        # The plus keeps SQLite from walking the index on `last`, which a scan beats.
        if ended_before is not None:
            sql += f" AND +last < {ended_before:d}"
        if active_since is not None:
            sql += f" AND +last >= {active_since:d}"
        sql += f" ORDER BY first {order}, id {order} LIMIT {limit:d} OFFSET {skip:d}"
        return sorted(session for (session,) in self._db.execute(sql))


class SessionsByProject:
    """Session ids grouped by project folder, for all sessions or those active `since`."""

    def __init__(self, catalog: MessageCatalog, since: int | None = None) -> None:
        recent = "" if since is None else f"AND last >= {since:d}"
        # Comma-separated, so that only the wanted folders' ids become Python objects.
        sql = f"""SELECT project, group_concat(id) FROM sessions
            WHERE project IS NOT NULL {recent} GROUP BY project"""
        rows: list[Any] = catalog.db.execute(sql).fetchall()
        self._ids: dict[str, str] = dict(rows)

    @property
    def folders(self) -> list[str]:
        return list(self._ids)

    def ids(self, wanted: Callable[[str], bool]) -> set[int]:
        """Return the ids of the sessions in the folders that `wanted` accepts."""
        return {int(n) for f, ids in self._ids.items() if wanted(f) for n in ids.split(",")}


def projects_by_recency(catalog: MessageCatalog) -> list[str]:
    """Return every project folder, the most recently active first."""
    sql = "SELECT project FROM sessions WHERE project NOT NULL GROUP BY 1 ORDER BY max(last) DESC"
    return [project for (project,) in catalog.db.execute(sql)]


def sessions_with_prefix(catalog: MessageCatalog, prefix: str) -> dict[str, int]:
    """Return the ids, by name, of the sessions whose name starts with `prefix`."""
    sql = "SELECT name, id FROM sessions WHERE name >= ?1 AND name < ?1 || char(1114111)"
    return dict(iter(catalog.db.execute(sql, (prefix,))))


def last_active_sessions(
    catalog: MessageCatalog, among: Iterable[int] | None, started_before: int | None, limit: int
) -> list[int]:
    """Return the ids of the person's most recently active sessions that started before a time."""
    where = BY_PERSON + ("" if among is None else f" AND id IN {sql_int_list(among)}")
    sql = f"SELECT id FROM sessions WHERE {where} AND first < ? ORDER BY last DESC LIMIT {limit:d}"
    return [session for (session,) in catalog.db.execute(sql, (started_before,))]


def sessions_time_range(
    catalog: MessageCatalog, ids: Iterable[int]
) -> tuple[int | None, int | None]:
    """Return the start and exclusive end of these sessions' messages; None if there are none."""
    source = f"FROM messages WHERE session IN {sql_int_list(ids)}"
    start, end = catalog.db.execute(f"SELECT min(at - lag), max(at - lag) + 1 {source}").get
    return start, end


def program_sessions(catalog: MessageCatalog, among: Iterable[int]) -> set[int]:
    """Return those of the sessions that have no prompt, or only a program's."""
    where = f"id IN {sql_int_list(among)} AND NOT coalesce({BY_PERSON}, 0)"
    return {session for (session,) in catalog.db.execute(f"SELECT id FROM sessions WHERE {where}")}


def sessions_in(catalog: MessageCatalog, scope: ArchiveScope) -> list[int]:
    """Return the ids of the sessions that have a message in a scope."""
    sql = f"SELECT DISTINCT +session FROM messages WHERE {catalog.condition(scope)}"
    found = [session for (session,) in catalog.db.execute(sql)]
    # A fork's scope also holds messages of the session that it was forked from.
    return found if scope.sessions is None else sorted({*found} & {*scope.sessions})


def newest_sessions(
    catalog: MessageCatalog, scope: ArchiveScope, limit: int | None, *, everyone: bool
) -> list[int]:
    """Return the ids of the sessions with a message in a scope, the last active first."""
    terms = ["1" if everyone else BY_PERSON]
    if scope.sessions is not None:
        terms.append(f"id IN {sql_int_list(scope.sessions)}")
    # Few matches are quickest to list; among many, each recent session soon shows one.
    few = f"SELECT 1 FROM messages WHERE {catalog.condition(scope)} LIMIT {_FEW_MATCHES}"
    if scope.conditions and catalog.db.execute(f"SELECT count(*) FROM ({few})").get < _FEW_MATCHES:
        terms.append(f"id IN {sql_int_list(sessions_in(catalog, scope))}")
    else:
        if scope.start is not None:
            terms.append(f"(last >= {scope.start:d} OR last IS NULL)")
        if scope.end is not None:
            terms.append(f"coalesce(first, 0) < {scope.end + MAX_LAG_MS:d}")
        matches = catalog.condition(replace(scope, sessions=None))
        terms.append(f"EXISTS (SELECT 1 FROM messages WHERE session = sessions.id AND {matches})")
    sql = f"SELECT id FROM sessions WHERE {' AND '.join(terms)} ORDER BY last DESC, id DESC"
    return [session for (session,) in catalog.db.execute(f"{sql} LIMIT {limit or -1:d}")]
