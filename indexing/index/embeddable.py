"""The index's side of embedding: which messages need a vector, and joins for vector search."""

from typing import NamedTuple

import apsw

from indexing.index.catalog import MessageAttrs, MessageCatalog, sql_int_list
from indexing.index.fts import KeyRange
from indexing.index.keys import make_key
from indexing.message import RECALLED, SHARED, THINKING, TOOL_CALL

# A message's key and the digest of its text. A vector is valid only while both match.
TextVersion = tuple[int, int]
# For a connection that called `attach_index`: keeps the rows whose TextVersion is current.
JOIN_CURRENT_TEXT = "CROSS JOIN messages USING (key, digest)"
# Raised when more kinds of message get a vector: finished days are looked at again.
_SELECTION_VERSION = 1


class DayVersion(NamedTuple):
    """Identifies the indexed content of a day file."""

    day: int
    size: int
    crc: int


class EmbeddableMessages:
    """The messages that get a vector: speech, thinking and shell commands."""

    def __init__(self, catalog: MessageCatalog) -> None:
        attr_ids = sql_int_list(
            attr_id for attr_id, attrs in catalog.message_attrs().items() if _is_embedded(attrs)
        )
        self._db = catalog.db
        self._source = f"FROM messages WHERE attr_id IN {attr_ids}"

    def count(self, day: int | None = None) -> int:
        """Count those of one day, or all."""
        on_day = "" if day is None else f"AND {key_on_day(day)}"
        return int(self._db.execute(f"SELECT count(*) {self._source} {on_day}").get)

    def on_day(self, day: int) -> set[TextVersion]:
        return set(self._db.execute(f"SELECT key, digest {self._source} AND {key_on_day(day)}"))


def _is_embedded(attrs: MessageAttrs) -> bool:
    from indexing.tool_calls.kinds import tool_kind

    if attrs.forgotten or attrs.kind in (RECALLED, SHARED):
        return False
    if attrs.kind == TOOL_CALL:
        return tool_kind(attrs.source, attrs.tool) == "shell"
    return attrs.is_speech or attrs.kind == THINKING


def day_versions(catalog: MessageCatalog) -> set[DayVersion]:
    """Return the version of every indexed day."""
    sql = f"SELECT day, size, crc + {_SELECTION_VERSION} FROM days"
    return set(map(DayVersion._make, catalog.db.execute(sql)))


def key_on_day(day: int) -> str:
    """Return an SQL condition that holds for the keys of one day."""
    return f"key BETWEEN {make_key(day, 0)} AND {make_key(day + 1, 0) - 1}"


def attach_index(db: apsw.Connection, index_path: str) -> None:
    """Make the index's tables visible to the vector file's connection."""
    db.execute("ATTACH ? AS catalog", (index_path,))


def range_filter(keys: KeyRange, key_expression: str) -> tuple[str, str]:
    """Return the JOIN and the condition that apply a range's filter to another table's rows."""
    join = f"CROSS JOIN messages NOT INDEXED ON key = {key_expression}"
    return join if keys.is_filtered else "", keys.condition
