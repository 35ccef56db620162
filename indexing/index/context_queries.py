"""Scopes for what is quoted to a model, whose cost must not depend on any one message."""

from msgspec.structs import replace

from indexing.index.catalog import ArchiveScope, MessageCatalog, sql_int_list

MAX_RECORD_BYTES = 256 << 10


def without_huge(scope: ArchiveScope) -> ArchiveScope:
    """Return a scope without the records that are too long to read in a hook."""
    return replace(scope, conditions=(*scope.conditions, f"length <= {MAX_RECORD_BYTES}"))


def without(catalog: MessageCatalog, scope: ArchiveScope, other: ArchiveScope) -> ArchiveScope:
    """Return the part of a scope that is not in another."""
    return replace(scope, conditions=(*scope.conditions, f"NOT ({catalog.condition(other)})"))


def in_main_thread(scope: ArchiveScope, attr_ids: list[int]) -> ArchiveScope:
    """Return a scope's messages with these attributes, leaving out subagents'."""
    condition = f"agent = 0 AND attr_id IN {sql_int_list(attr_ids)}"
    return replace(scope, conditions=(*scope.conditions, condition))


def keys_with_tokens(
    catalog: MessageCatalog, table: str, tokens: list[str], scope: ArchiveScope, limit: int
) -> list[int]:
    """Return the keys of a scope's newest messages that have all of these index tokens."""
    from indexing.index.fts import FtsTable, KeyRange  # most prompts need no search
    from indexing.index.terms import quoted

    expression = " AND ".join(quoted((token,)) for token in tokens)
    key_range = KeyRange(condition=catalog.condition(scope))
    return FtsTable(catalog, table).keys(expression, key_range, limit)
