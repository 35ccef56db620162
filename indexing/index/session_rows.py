"""Maintain `sessions`: merge each batch into it, and rebuild a row when records are removed."""

from collections.abc import Iterable

import msgspec

from indexing.index.catalog import (
    NOT_BY_PERSON,
    MessageCatalog,
    escape_surrogates,
    sql_int_list,
)
from indexing.index.flags import PROGRAM_PROMPT, PROMPT, REPLY, TITLED, has_flag
from indexing.message import Message
from indexing.text.labels import truncate

_TITLE_LENGTH = 120
_OPENINGS = PROMPT | PROGRAM_PROMPT | REPLY

# Days arrive in any order, so each column keeps the earliest or latest value seen.
MERGE_SESSION = """ON CONFLICT (id) DO UPDATE SET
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


class SessionUpdate(msgspec.Struct):
    """Some records' contribution to a row of `sessions`."""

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
    """The opening's time, plus an amount that ranks it: see `_opening_rank`."""

    def add(self, message: Message, at: int, flags: int) -> None:
        """Take one record into account."""
        if message.project and self.project is None:
            self.project = escape_surrogates(message.project)
        if flags & TITLED:
            if self.titled_at is None or at >= self.titled_at:
                self.title, self.titled_at = _session_title(message.text) or None, at
        elif flags & PROGRAM_PROMPT or (message.type != "meta" and not message.agent):
            if self.first is None or at < self.first:
                self.first = at
                if message.project:
                    self.project = escape_surrogates(message.project)
            if self.last is None or at > self.last:
                self.last = at
            if flags & _OPENINGS:
                rank = at + _opening_rank(message, flags)
                if self.opened_at is None or rank < self.opened_at:
                    self.opening, self.opened_at = _session_title(message.text), rank


def rebuild_sessions(catalog: MessageCatalog, sessions: Iterable[int]) -> None:
    """Recompute these sessions' rows from the records that remain, inside a transaction."""
    db = catalog.db
    attrs = catalog.message_attrs()
    spoken = sql_int_list(n for n, one in attrs.items() if one.type != "meta")
    plain = sql_int_list(n for n, one in attrs.items() if one.kind in (None, "queued"))
    active = f"(attr_id IN {spoken} AND agent = 0 OR flags & {PROGRAM_PROMPT})"
    oldest, newest = "ORDER BY at, key LIMIT 1", "ORDER BY at DESC, key DESC LIMIT 1"
    deciding = " UNION ".join(
        f"SELECT * FROM (SELECT key, flags FROM messages WHERE session = ?1 AND {which})"
        for which in (
            f"{active} {oldest}",
            f"{active} {newest}",
            f"{has_flag(TITLED)} {newest}",
            f"{has_flag(PROMPT)} {oldest}",
            f"{has_flag(PROMPT)} AND attr_id IN {plain} {oldest}",
            f"{has_flag(PROGRAM_PROMPT)} {oldest}",
            f"{has_flag(REPLY)} {oldest}",
        )
    )
    for old in catalog.sessions(sessions):
        flags = dict(iter(db.execute(deciding, (old.id,))))
        row = SessionUpdate(old.id, old.name, old.source, old.project)
        for ref, message in catalog.read(sorted(catalog.by_keys(flags), key=lambda r: r.order)):
            row.add(message, ref.at, flags[ref.key])
        values = msgspec.structs.astuple(row)
        db.execute(f"REPLACE INTO sessions VALUES ({','.join('?' * len(values))})", values)


def _opening_rank(message: Message, flags: int) -> int:
    """Rank what can name a session: a prompt, then a command, a program's prompt or a reply."""
    if flags & PROMPT:
        return 0 if message.kind in (None, "queued") else NOT_BY_PERSON // 4
    return NOT_BY_PERSON * (2 if flags & PROGRAM_PROMPT else 3)


def _session_title(text: str) -> str:
    line = " ".join(text.lstrip()[: 4 * _TITLE_LENGTH].split())
    return escape_surrogates(truncate(line, _TITLE_LENGTH))
