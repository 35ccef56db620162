"""Export every message that a query selects, whole and in timeline order."""

from array import array
from collections.abc import Iterator

from indexing.errors import LmemError
from indexing.index.catalog import ArchiveScope, MessageRef
from indexing.indexed_archive import IndexedArchive
from indexing.message import Message
from indexing.retrieval.engine import selected
from indexing.retrieval.query import parse_query

_PAGE = 500


class MessageExport:
    """An iterable over a query's exact matches; an empty query selects the whole archive.

    The keys are selected up front, so that a corrupt index is rebuilt before any output.
    """

    def __init__(self, archive: IndexedArchive, text: str) -> None:
        self._archive = archive
        self.notes: tuple[str, ...] = ()
        self._keys = archive.with_index_recovery(lambda: self._select(text))

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[tuple[MessageRef, Message]]:
        catalog = self._archive.catalog
        for start in range(0, len(self._keys), _PAGE):
            keys = self._keys[start : start + _PAGE]
            stored = catalog.read(sorted(catalog.by_keys(keys), key=lambda ref: ref.order))
            if len(stored) < len(keys):
                raise LmemError("the archive changed during the export; run it again")
            yield from stored

    def _select(self, text: str) -> "array[int]":
        if text.strip():
            query = parse_query(self._archive, text)
            self.notes, pages = query.notes, selected(self._archive, query)
        else:
            pages = self._archive.catalog.walk(ArchiveScope())
        return array("q", (ref.key for page in pages for ref in page))
