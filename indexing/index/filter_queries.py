"""Build and combine the SQL conditions in `ArchiveScope.conditions`."""

from collections.abc import Iterable

from indexing.index.catalog import MessageCatalog, sql_int_list


def negated(condition: str) -> str:
    """Return the condition for the other messages, also those for which this one is NULL."""
    return f"NOT coalesce({condition}, 0)"


def either(conditions: Iterable[str]) -> str:
    return f"({' OR '.join(f'({condition})' for condition in conditions)})"


def id_condition(id_hashes: Iterable[int]) -> str:
    return f"id_hash IN {sql_int_list(id_hashes)}"


def projects_of_moved_sessions(catalog: MessageCatalog) -> list[tuple[int, int, str]]:
    """Return (session, origin, project) for the sessions whose messages name several projects."""
    moved = "SELECT session FROM origins GROUP BY session HAVING min(project) < max(project)"
    sql = (
        f"SELECT session, id, project FROM origins WHERE project NOT NULL AND session IN ({moved})"
    )
    return list(catalog.db.execute(sql))


def parts_condition(parts: Iterable[tuple[int, int]]) -> str:
    """Return the condition for the messages with these pairs of session and origin."""
    return f"(session, origin) IN (VALUES {','.join(map(sql_int_list, parts))})"


def no_origin_condition() -> str:
    """Return the condition for messages that name no branch, machine or project."""
    return "origin = 0"
