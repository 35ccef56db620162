"""Queries on tool calls, their results and paths, and on where messages were said."""

from collections.abc import Iterable
from typing import NamedTuple

from indexing.index.catalog import MessageCatalog, sql_int_list
from indexing.index.flags import CALL, IS_FAILED, RESULT

# An id may be used again within a session, so the nearest in time is the partner.
RESULT_OF = f"""(SELECT {{column}} FROM messages AS r WHERE r.pair = {{row}}.pair
    AND r.at >= {{row}}.at AND r.flags & {RESULT} ORDER BY r.at, r.key LIMIT 1)"""
_CALL_OF = f"""(SELECT key FROM messages AS c WHERE c.pair = result.pair
    AND c.at <= result.at AND c.flags & {CALL} ORDER BY c.at DESC, c.key DESC LIMIT 1)"""
_RESULT_KEY = RESULT_OF.format(column="r.key", row="call")


class Origin(NamedTuple):
    """A Git branch and a machine on which messages were said."""

    id: int
    branch: str | None
    machine: str | None


def result_keys(catalog: MessageCatalog, calls: Iterable[int]) -> dict[int, int]:
    """Return, by the key of each call that has one, the key of its result."""
    sql = f"SELECT key, {_RESULT_KEY} FROM messages AS call WHERE key IN {sql_int_list(calls)}"
    return {call: result for call, result in catalog.db.execute(sql) if result is not None}


def called_paths(catalog: MessageCatalog) -> dict[int, str]:
    """Return, by id, every path that a call read or changed."""
    return dict(iter(catalog.db.execute("SELECT id, path FROM paths")))


def file_condition(path_ids: Iterable[int]) -> str:
    """Return the condition for the calls on these paths, and their results."""
    calls = f"SELECT key FROM call_paths WHERE path IN {sql_int_list(path_ids)}"
    results = f"SELECT {_RESULT_KEY} AS found FROM messages AS call WHERE key IN ({calls})"
    # Without NULLs, so that the condition can be negated.
    return f"key IN ({calls} UNION SELECT found FROM ({results}) WHERE found NOT NULL)"


def failed_condition() -> str:
    """Return the condition for failed calls and their results."""
    failed = f"FROM messages AS result WHERE {IS_FAILED}"
    # For a plain UNION, SQLite would scan the table to have the keys sorted.
    return f"key IN (SELECT key {failed} UNION ALL SELECT coalesce({_CALL_OF}, key) {failed})"


def origins(catalog: MessageCatalog) -> list[Origin]:
    """Return every pair of branch and machine that some message has."""
    rows = catalog.db.execute("SELECT DISTINCT id, branch, machine FROM origins")
    return [Origin(*row) for row in rows]


def origin_condition(catalog: MessageCatalog, ids: Iterable[int]) -> str:
    """Return the condition for the messages of these origins."""
    wanted = sql_int_list(ids)
    sql = f"SELECT DISTINCT session FROM origins WHERE id IN {wanted} LIMIT 201"
    sessions = [session for (session,) in catalog.db.execute(sql)]
    # Few sessions are faster to look up; among many, a walk by time soon finds a match.
    narrowed = f"session IN {sql_int_list(sessions)} AND " if len(sessions) <= 200 else ""
    return f"({narrowed}origin IN {wanted})"
