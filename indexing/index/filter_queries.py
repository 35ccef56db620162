"""Combine the SQL conditions in `ArchiveScope.conditions`."""

from collections.abc import Iterable

from indexing.index.catalog import sql_int_list


def negated(condition: str) -> str:
    """Return the condition for the other messages, also those for which this one is NULL."""
    return f"NOT coalesce({condition}, 0)"


def either(conditions: Iterable[str]) -> str:
    return f"({' OR '.join(f'({condition})' for condition in conditions)})"


def id_condition(id_hashes: Iterable[int]) -> str:
    return f"id_hash IN {sql_int_list(id_hashes)}"
