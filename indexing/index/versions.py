"""Queries on messages that are not shown as stored: old versions, duplicates and shared ones."""

from collections.abc import Collection, Iterable, Iterator

import msgspec

from indexing.index.catalog import ArchiveScope, MessageCatalog, sql_int_list
from indexing.message import Message

Version = tuple[int, int]
"""One version of a message: its id hash and its text digest."""


class VersionHistory(msgspec.Struct):
    """What the index knows of messages that it no longer shows."""

    retired: set[Version] = set()
    successors: dict[int, int] = {}
    """By the id hash of a replaced message, that of the message shown in its place."""


def version_history(
    catalog: MessageCatalog, hashes: Collection[int] | None = None
) -> VersionHistory:
    """Return the history of the messages with these id hashes, or of all."""
    db = catalog.db
    if not db.execute("SELECT 1 FROM retired UNION ALL SELECT 1 FROM replaced LIMIT 1").get:
        return VersionHistory()
    where = "" if hashes is None else f"WHERE id_hash IN {sql_int_list(hashes)}"
    retired = db.execute(f"SELECT id_hash, digest FROM retired {where}")
    replaced = db.execute(f"SELECT id_hash, successor FROM replaced {where}")
    return VersionHistory(set(retired), dict(replaced))


def shared_hashes(catalog: MessageCatalog, session: int) -> set[int]:
    """Return the id hashes of the messages that a session shares with another."""
    rows = catalog.db.execute("SELECT id_hash FROM shared WHERE session = ?", (session,))
    return {hashed for (hashed,) in rows}


def stored_messages(
    catalog: MessageCatalog, source: str, sessions: Iterable[str] | None = None
) -> Iterator[Message]:
    """Yield the current version of a source's messages: all, or those of these sessions."""
    attr_ids = tuple(id for id, attrs in catalog.message_attrs().items() if attrs.source == source)
    rows = None if sessions is None else filter(None, map(catalog.session_named, sessions))
    ids = None if rows is None else tuple(row.id for row in rows)
    for page in catalog.walk(ArchiveScope(sessions=ids, attr_ids=attr_ids)):
        yield from (message for _, message in catalog.read(page))
