"""All that a query selects, whole and in timeline order."""

from array import array
from collections.abc import Iterator

from indexing.errors import LmemError
from indexing.index.catalog import Entry, Scope
from indexing.memory import Memory
from indexing.message import Message
from indexing.recall.query import parse_query
from indexing.recall.search import selected

_PAGE = 500


class Export:
    """The selection is made at once, so that a corrupt index is mended before a line is given."""

    def __init__(self, memory: Memory, text: str) -> None:
        self._memory = memory
        self.notes: tuple[str, ...] = ()
        self._keys = memory.mending(lambda: self._select(text))

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[tuple[Entry, Message]]:
        catalog = self._memory.catalog
        for start in range(0, len(self._keys), _PAGE):
            keys = self._keys[start : start + _PAGE]
            stored = catalog.read(sorted(catalog.by_keys(keys), key=lambda entry: entry.order))
            if len(stored) < len(keys):
                raise LmemError("the archive changed during the export; run it again")
            yield from stored

    def _select(self, text: str) -> "array[int]":
        if text.strip():
            query = parse_query(self._memory, text)
            self.notes, pages = query.notes, selected(self._memory, query)
        else:
            pages = self._memory.catalog.walk(Scope())
        return array("q", (entry.key for page in pages for entry in page))
