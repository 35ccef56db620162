"""Queries that follow a conversation: its prompts, and its messages a page at a time."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from indexing.index.catalog import ArchiveScope, MessageCatalog, MessageRef, sql_int_list


class ActivityRow(NamedTuple):
    """A message in a session's main thread that is not metadata."""

    key: int
    at: int
    attr_id: int


class PromptRow(NamedTuple):
    """A prompt, with the activity that directly precedes it in its session."""

    key: int
    at: int
    session: int
    previous: ActivityRow | None


class PromptQuery:
    """Finds the prompts in a scope's time and sessions, ignoring subagents and `excluded_key`."""

    def __init__(
        self, catalog: MessageCatalog, scope: ArchiveScope, excluded_key: int | None
    ) -> None:
        attrs = {n: one for n, one in catalog.message_attrs().items() if not one.forgotten}
        active = sql_int_list(n for n, one in attrs.items() if one.type != "meta")
        self._db = catalog.db
        self._sessions = scope.sessions
        self._typed = sql_int_list(n for n, one in attrs.items() if one.typed)
        self._window = catalog.condition(ArchiveScope(scope.start, scope.end, placed=True))
        self._usable = "agent = 0" + ("" if excluded_key is None else f" AND key != {excluded_key}")
        self._latest = (
            f"AND attr_id IN {active} AND {self._usable} ORDER BY at DESC, key DESC LIMIT 1"
        )

    def prompts(self, limit: int) -> list[PromptRow]:
        """Return the newest `limit` prompts, in timeline order."""
        sessions, latest = self._sessions, self._latest
        chosen = "" if sessions is None else f"AND +session IN {sql_int_list(sessions)}"
        rows: list[Any] = self._db.execute(
            f"""SELECT prompt.key, prompt.at, prompt.session, before.key, before.at, before.attr_id
            FROM (SELECT key, at, session FROM messages
                  WHERE {self._window} {chosen} AND attr_id IN {self._typed} AND {self._usable}
                  ORDER BY at DESC, key DESC LIMIT {limit:d}) AS prompt
            LEFT JOIN messages AS before ON before.key = coalesce(
                (SELECT key FROM messages WHERE session = prompt.session AND at = prompt.at
                 AND key < prompt.key {latest}),
                (SELECT key FROM messages WHERE session = prompt.session AND at < prompt.at
                 {latest}))
            ORDER BY prompt.at, prompt.key"""
        ).fetchall()
        return [
            PromptRow(key, at, session, None if before is None else ActivityRow(before, when, attr))
            for key, at, session, before, when, attr in rows
        ]

    def last_activity(self, session: int) -> ActivityRow | None:
        """Return a session's last activity within the scope's time."""
        where = f"session = ? AND {self._window} {self._latest}"
        sql = f"SELECT key, at, attr_id FROM messages WHERE {where}"
        rows = [ActivityRow(*row) for row in self._db.execute(sql, (session,))]
        return rows[0] if rows else None


class ThreadQuery:
    """The messages of some types in a scope's main thread, or in the thread of `anchor`.

    The anchor itself is included whatever its type.
    """

    def __init__(
        self,
        catalog: MessageCatalog,
        scope: ArchiveScope,
        types: Iterable[str],
        anchor: MessageRef | None = None,
    ) -> None:
        attr_ids = sql_int_list(catalog.attr_ids_of_type(*types))
        shown = f"attr_id IN {attr_ids} AND agent = {anchor.agent if anchor else 0}"
        if anchor:
            shown += f" OR key = {anchor.key}"
        self._catalog = catalog
        self._where = f"{catalog.condition(scope)} AND ({shown})"

    def count_from(self, first: MessageRef | None = None) -> int:
        """Count the messages from `first` on, or all of them."""
        return self._count(self._bounded(">=", first))

    def count_before(self, ref: MessageRef) -> int:
        return self._count(self._bounded("<", ref))

    def page_from(self, first: MessageRef | None, limit: int) -> list[MessageRef]:
        """Return up to `limit` messages from `first` on, in timeline order."""
        return self._refs(f"{self._bounded('>=', first)} ORDER BY at, key LIMIT {limit:d}")

    def page_before(self, ref: MessageRef, limit: int) -> list[MessageRef]:
        """Return up to `limit` messages just before `ref`, in timeline order."""
        return self._refs(f"{self._bounded('<', ref)} ORDER BY at DESC, key DESC LIMIT {limit:d}")

    def _bounded(self, operator: str, ref: MessageRef | None) -> str:
        bound = f" AND (at, key) {operator} ({ref.at}, {ref.key})" if ref else ""
        return self._where + bound

    def _count(self, condition: str) -> int:
        return int(self._catalog.db.execute(f"SELECT count(*) FROM messages WHERE {condition}").get)

    def _refs(self, condition: str) -> list[MessageRef]:
        rows = self._catalog.db.execute(f"SELECT key FROM messages WHERE {condition}")
        return sorted(self._catalog.by_keys([key for (key,) in rows]), key=lambda ref: ref.order)
