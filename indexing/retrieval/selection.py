"""The messages that a query selects exactly: in its scope, with all its words and none excluded."""

from collections.abc import Callable, Iterator, Sequence
from heapq import merge
from itertools import islice

import msgspec

from indexing.index.catalog import ArchiveScope, MessageAttrs, MessageCatalog, MessageRef
from indexing.index.database import FTS_TEXT, FTS_TOOLS
from indexing.index.fts import FtsTable
from indexing.index.search_queries import SearchCancelledError, scope_key_range, timeline_positions
from indexing.index.terms import SearchTerm
from indexing.retrieval.answer import ParsedQuery
from indexing.retrieval.highlight import FoldedText

Cancelled = Callable[[], bool] | None
_PAGE = 500


class SearchLimits(msgspec.Struct, frozen=True):
    """What bounds a search's work, whatever the size of the archive. A limit of 0 lifts it."""

    ranked: int
    """Of each table's matches, the newest."""
    counted: int
    """Matches counted; a fifth as many where each needs a look-up in the catalog."""
    read: int
    """Messages read to find what the index cannot."""


DEFAULT_LIMITS = SearchLimits(ranked=500, counted=200_000, read=20_000)
# For a keystroke or a hook.
INTERACTIVE_LIMITS = SearchLimits(ranked=150, counted=25_000, read=3000)


class SearchContext:
    """What the steps of one search share."""

    def __init__(
        self,
        catalog: MessageCatalog,
        cancelled: Cancelled = None,
        effort: SearchLimits = DEFAULT_LIMITS,
    ) -> None:
        self.effort = effort
        self.catalog = catalog
        self.message_attrs = catalog.message_attrs()
        self.cancelled = cancelled
        self.said = FtsTable(catalog, FTS_TEXT)
        self.output = FtsTable(catalog, FTS_TOOLS)

    def attr_ids_of(
        self, scope: ArchiveScope, wanted: Callable[[MessageAttrs], bool]
    ) -> tuple[int, ...]:
        allowed = self.message_attrs if scope.attr_ids is None else scope.attr_ids
        return tuple(
            n for n in allowed if n in self.message_attrs and wanted(self.message_attrs[n])
        )

    def raise_if_cancelled(self) -> None:
        """For loops outside SQLite, which its progress handler cannot stop."""
        if self.cancelled and self.cancelled():
            raise SearchCancelledError("the search was cancelled")


class ExactSelection:
    def __init__(self, context: SearchContext, query: ParsedQuery) -> None:
        self.context = context
        self.query = query
        self.indexed = [term for term in query.terms if term.tokens]
        """The terms that the index knows. One that is all symbols, such as `=>`, is not."""
        self._unwanted = [term for term in query.excluded if self.indexed and not term.checked]
        self._checked = [term for term in query.terms if term.checked]
        self._checked_unwanted = [term for term in query.excluded if term not in self._unwanted]
        self.needs_text = bool(self._checked or self._checked_unwanted)
        self.area = scope_key_range(
            context.catalog, query.scope, query.only, for_fts=bool(self.indexed)
        )

    def tables(self) -> list[FtsTable]:
        """Speech, then output, unless the filters rule one out."""
        context, scope = self.context, self.query.scope
        said = context.attr_ids_of(scope, lambda voice: voice.is_speech)
        output = context.attr_ids_of(scope, lambda voice: not voice.is_speech)
        return [context.said] * bool(said) + [context.output] * bool(output)

    def expression(self, table: FtsTable, terms: Sequence[SearchTerm] = ()) -> str:
        return table.all_of(terms or self.indexed, self._unwanted)

    def confirmed(self, entries: list[MessageRef]) -> list[MessageRef]:
        """Of the index's matches, those whose text bears it out."""
        return self.holding(entries, self._checked, self._checked_unwanted)

    def holding(
        self,
        entries: list[MessageRef],
        wanted: Sequence[SearchTerm],
        unwanted: Sequence[SearchTerm],
    ) -> list[MessageRef]:
        if not (wanted or unwanted):
            return entries
        kept = []
        for start in range(0, len(entries), 50):
            for entry, message in self.context.catalog.read(entries[start : start + 50]):
                self.context.raise_if_cancelled()
                text = FoldedText(message.text)
                if all(map(text.holds, wanted)) and not any(map(text.holds, unwanted)):
                    kept.append(entry)
        return kept

    def entries(self, keys: Sequence[int]) -> list[MessageRef]:
        """Those of these messages that lie in the scope."""
        return self.allowed(self.context.catalog.by_keys(keys, self.query.scope))

    def allowed(self, entries: list[MessageRef]) -> list[MessageRef]:
        only = self.query.only
        return entries if only is None else [entry for entry in entries if entry.id_hash in only]

    def places(self) -> Iterator[tuple[int, int]]:
        """Every selected message's place on the timeline and key, in order.

        Streamed, since a common word has a million, and a list of them takes 100 MB.
        """
        found: Iterator[tuple[int, int]]
        if self.indexed:
            found = merge(*(t.places(self.expression(t), self.area) for t in self.tables()))
        else:
            found = timeline_positions(self.context.catalog, self.area)
        if not self.needs_text:
            return found
        return ((e.at, e.key) for page in self._pages(found) for e in self.confirmed(page))

    def pages(self) -> Iterator[list[MessageRef]]:
        if self.query.terms or self.needs_text or self.query.only is not None:
            return self._pages(self.places())
        return self.context.catalog.walk(self.query.scope)

    def _pages(self, places: Iterator[tuple[int, int]]) -> Iterator[list[MessageRef]]:
        while keys := [key for _, key in islice(places, _PAGE)]:
            yield sorted(self.context.catalog.by_keys(keys), key=lambda entry: entry.order)
