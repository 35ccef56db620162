"""Comparing the index with the day files, for `lmem doctor`."""

import msgspec

from indexing.archive.day_files import DayFiles
from indexing.archive.paths import ArchivePaths
from indexing.index import database, schema
from indexing.index.catalog import MessageCatalog
from indexing.index.day_states import read_day_states
from indexing.index.indexer import fts_table
from indexing.index.keys import id_hash, make_key, text_digest
from indexing.index.versions import version_history
from indexing.message import Message


class StoredRecord(msgspec.Struct, frozen=True):
    """A message with the position of its line in the day file."""

    offset: int
    length: int
    message: Message


class IndexSnapshot:
    """The index in one read transaction, unaffected by concurrent writers."""

    def __init__(self, catalog: MessageCatalog) -> None:
        self._db = catalog.db
        self._db.execute("BEGIN")
        self.day_states = read_day_states(catalog, validate=False)
        self._history = version_history(catalog)

    @classmethod
    def open(cls, paths: ArchivePaths) -> "IndexSnapshot | None":
        """Return a snapshot, or None if the index is missing, damaged or of another version."""
        db = database.open_for_reading(paths)
        return cls(MessageCatalog(db, DayFiles(paths))) if db else None

    def close(self) -> None:
        self._db.close()

    def agrees_with(self, day: int, records: dict[int, StoredRecord]) -> bool:
        """Return True if the index's rows for a day are exactly those of its records, by key."""
        in_day = f"BETWEEN {make_key(day, 0)} AND {make_key(day + 1, 0) - 1}"
        select = " UNION ALL ".join(
            f"SELECT key, offset, length, id_hash, digest FROM {table} WHERE key {in_day}"
            for table in ("messages", "hidden_messages")
        )
        rows = {key: rest for key, *rest in self._db.execute(select)}
        in_fts = {
            (key, table)
            for table in (schema.FTS_TEXT, schema.FTS_TOOLS)
            for (key,) in self._db.execute(f"SELECT id FROM {table}_docsize WHERE id {in_day}")
        }
        for key, record in records.items():
            hashed, digest = id_hash(record.message.id), text_digest(record.message.text)
            if row := rows.pop(key, None):
                table = fts_table(record.message)
                searchable = table is None or (key, table) in in_fts
                if row != [record.offset, record.length, hashed, digest] or not searchable:
                    return False
            elif not (
                (hashed, digest) in self._history.retired or hashed in self._history.successors
            ):
                return False
        return not rows
