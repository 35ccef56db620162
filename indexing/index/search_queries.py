"""Catalog queries that a search makes besides full-text matching, and their cancellation."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

import apsw

from indexing.index.catalog import ArchiveScope, MessageCatalog, MessageRef, sql_int_list
from indexing.index.fts import KeyRange
from indexing.index.keys import MAX_LAG_MS, key_range

# What SQLite raises when a progress handler stops it. Python loops raise the same.
SearchCancelledError = apsw.InterruptError
_MAX_SESSIONS_TO_BOUND = 50


@contextmanager
def snapshot(catalog: MessageCatalog) -> Iterator[None]:
    """Hold a read transaction, so that queries agree even while a writer commits."""
    with catalog.db:
        yield


@contextmanager
def cancellable(
    catalog: MessageCatalog, cancelled: Callable[[], bool] | None, steps: int
) -> Iterator[None]:
    """Abort a running query once `cancelled`, polled every `steps` SQLite opcodes, is true."""
    catalog.db.set_progress_handler(cancelled, steps)
    try:
        yield
    finally:
        catalog.db.set_progress_handler(None)


def scope_key_range(
    catalog: MessageCatalog,
    scope: ArchiveScope,
    id_hashes: Collection[int] | None,
    *,
    for_fts: bool,
) -> KeyRange:
    """Return the key range of a scope, restricted to `id_hashes` if they are given.

    With `for_fts`, a scope of few sessions gets exact bounds, which shorten a full-text scan.
    """
    condition, start, end = catalog.condition(scope), scope.start, scope.end
    if scope.placed and start is not None:
        start -= MAX_LAG_MS
    low, high = key_range(start, end)
    if id_hashes is not None:
        keys = [ref.key for ref in catalog.by_hashes(id_hashes)]
        condition += f" AND key IN {sql_int_list(keys)}"
        low, high = max(low, min(keys, default=0)), min(high, max(keys, default=-1))
    elif for_fts and scope.sessions is not None and len(scope.sessions) <= _MAX_SESSIONS_TO_BOUND:
        sql = f"SELECT min(key), max(key) FROM messages WHERE {condition}"
        first, last = catalog.db.execute(sql).get
        low, high = (0, -1) if first is None else (first, last)
    return KeyRange(low, high, condition)


def count_up_to(catalog: MessageCatalog, scope: ArchiveScope, limit: int) -> int:
    """Count a scope's messages, stopping at `limit`."""
    rows = f"SELECT 1 FROM messages WHERE {catalog.condition(scope)} LIMIT {limit:d}"
    return int(catalog.db.execute(f"SELECT count(*) FROM ({rows})").get)


def newest_keys(catalog: MessageCatalog, keys: KeyRange, limit: int) -> list[int]:
    """Return the keys that pass a range's filter, newest first. A limit of -1 means all."""
    sql = f"SELECT key FROM messages WHERE {keys.condition} ORDER BY at DESC, key DESC"
    return [key for (key,) in catalog.db.execute(f"{sql} LIMIT {limit:d}")]


def timeline_positions(catalog: MessageCatalog, keys: KeyRange) -> Iterator[tuple[int, int]]:
    """Stream (timeline time, key) for the messages that pass a range's filter, in order."""
    sql = f"SELECT at, key FROM messages WHERE {keys.condition} ORDER BY at, key"
    return catalog.db.execute(sql)


def neighbour_keys(
    catalog: MessageCatalog, ref: MessageRef, attr_ids: Collection[int], before: int, after: int
) -> tuple[list[int], list[int]]:
    """Return the keys just before and just after a message in its session and agent, in order."""
    select = f"""SELECT key FROM messages INDEXED BY messages_by_session
        WHERE session = ?1 AND agent = ?2 AND attr_id IN {sql_int_list(attr_ids)} AND"""
    values = (ref.session, ref.agent, ref.at, ref.key)
    earlier = f"at <= ?3 AND (at < ?3 OR key < ?4) ORDER BY at DESC, key DESC LIMIT {before:d}"
    later = f"at >= ?3 AND (at > ?3 OR key > ?4) ORDER BY at, key LIMIT {after:d}"
    preceding = [key for (key,) in catalog.db.execute(f"{select} {earlier}", values)]
    following = [key for (key,) in catalog.db.execute(f"{select} {later}", values)]
    return preceding[::-1], following
