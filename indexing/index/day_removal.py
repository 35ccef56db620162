"""Removing days from the index, so that a changed day file alone is indexed again."""

from collections.abc import Collection
from typing import Any

from indexing.archive.day_files import DayFiles
from indexing.index.catalog import MessageCatalog
from indexing.index.database import transaction
from indexing.index.indexer import remove_records
from indexing.index.keys import id_hash, make_key, text_digest
from indexing.index.versions import version_history
from indexing.message import SHARED, Message


def remove_days(catalog: MessageCatalog, files: DayFiles, days: Collection[int]) -> bool:
    """Delete the rows of these days, or return False if only a new index would be right."""
    rows: list[Any] = []
    for day in days:
        found = _rows(catalog, day)
        if not _keeps_history(catalog, files, day, found):
            return False
        rows += found
    with transaction(catalog.db):
        remove_records(catalog, [row[0] for row in rows], {row[1] for row in rows})
        catalog.db.executemany("DELETE FROM days WHERE day = ?", [(day,) for day in days])
    return True


def day_sessions(catalog: MessageCatalog, days: Collection[int]) -> set[str]:
    """Return the names of the sessions that the index has in these days."""
    ids = {row[1] for day in days for row in _rows(catalog, day)}
    return {session.name for session in catalog.sessions(ids)}


def _rows(catalog: MessageCatalog, day: int) -> list[Any]:
    """Return the key, session, id hash and kind of each of a day's indexed records."""
    select = " UNION ALL ".join(
        f"""SELECT key, session, id_hash, kind FROM {table}
        JOIN message_attrs ON message_attrs.id = attr_id WHERE key >= ?1 AND key < ?2"""
        for table in ("messages", "hidden_messages")
    )
    return catalog.db.execute(select, (make_key(day, 0), make_key(day + 1, 0))).fetchall()


def _keeps_history(catalog: MessageCatalog, files: DayFiles, day: int, rows: list[Any]) -> bool:
    """Return True if the file still has each record that hides or shares another.

    The index does not know which day a hidden version is in, so it could not show it again.
    """
    hashes = {row[2] for row in rows}
    history = version_history(catalog)
    shared = {row[2] for row in rows if row[3] == SHARED}
    retired = {version for version in history.retired if version[0] in hashes}
    replaced = {pair for pair in history.successors.items() if pair[1] in hashes}
    for _, record in files.scan(day) if shared or retired or replaced else ():
        if isinstance(record, Message):
            shared.discard(hashed := id_hash(record.id))
            retired.discard((hashed, text_digest(record.text)))
            replaced.discard((id_hash(record.supersedes or ""), hashed))
    return not (shared or retired or replaced)
