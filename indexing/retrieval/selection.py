"""The state that a search shares, and the set of messages that match a query exactly."""

from collections.abc import Callable, Iterator, Sequence
from heapq import merge
from itertools import islice
from time import thread_time

import msgspec

from indexing.index.catalog import ArchiveScope, MessageAttrs, MessageCatalog, MessageRef
from indexing.index.fts import FtsTable
from indexing.index.schema import FTS_TEXT, FTS_TOOLS
from indexing.index.search_queries import SearchCancelledError, scope_key_range, timeline_positions
from indexing.index.terms import SearchTerm
from indexing.retrieval.answer import ParsedQuery
from indexing.retrieval.highlight import FoldedText
from indexing.retrieval.patterns import PatternBudget, patterns_in

Cancelled = Callable[[], bool] | None
_PAGE = 500


class SearchLimits(msgspec.Struct, frozen=True):
    """Bounds on a search's work, whatever the archive's size. A search limit of 0 lifts them."""

    ranked: int
    """How many of each table's newest matches are ranked."""
    counted: int
    """Matches counted; a fifth as many where each needs a look-up in the catalog."""
    read: int
    """Messages read to find what the index cannot."""


DEFAULT_LIMITS = SearchLimits(ranked=500, counted=200_000, read=20_000)
# For a keystroke or a hook.
INTERACTIVE_LIMITS = SearchLimits(ranked=150, counted=25_000, read=3000)


class SearchContext:
    """The catalog, full-text tables, limits and cancellation check of one search."""

    def __init__(
        self,
        catalog: MessageCatalog,
        cancelled: Cancelled = None,
        limits: SearchLimits = DEFAULT_LIMITS,
    ) -> None:
        self.limits = limits
        self.catalog = catalog
        self.message_attrs = catalog.message_attrs()
        self.cancelled = cancelled
        self.pattern_budget = PatternBudget()
        self.text_index = FtsTable(catalog, FTS_TEXT)
        self.tool_index = FtsTable(catalog, FTS_TOOLS)

    def attr_ids_of(
        self, scope: ArchiveScope, wanted: Callable[[MessageAttrs], bool]
    ) -> tuple[int, ...]:
        """Return the scope's attribute ids that `wanted` accepts."""
        allowed = self.message_attrs if scope.attr_ids is None else scope.attr_ids
        return tuple(
            n for n in allowed if n in self.message_attrs and wanted(self.message_attrs[n])
        )

    def raise_if_cancelled(self) -> None:
        """Check for cancellation in a Python loop, which SQLite's progress handler cannot stop."""
        if self.cancelled and self.cancelled():
            raise SearchCancelledError("the search was cancelled")


class ExactSelection:
    """The messages in a query's scope that contain all its terms and no excluded one."""

    def __init__(self, context: SearchContext, query: ParsedQuery) -> None:
        self.context = context
        self.query = query
        self.indexed = [term for term in query.terms if term.tokens]
        """The terms that the index knows. One that is all symbols, such as `=>`, is not."""
        self._excluded = [
            term for term in query.excluded if self.indexed and not term.needs_text_check
        ]
        self._verified = [term for term in query.terms if term.needs_text_check]
        self._verified_excluded = [term for term in query.excluded if term not in self._excluded]
        self.needs_text = bool(self._verified or self._verified_excluded)
        self.key_range = scope_key_range(
            context.catalog, query.scope, query.only, for_fts=bool(self.indexed)
        )

    def tables(self) -> list[FtsTable]:
        """Return the full-text tables that the filters allow: speech, then tool output."""
        context, scope = self.context, self.query.scope
        speech = context.attr_ids_of(scope, lambda attrs: attrs.is_speech)
        output = context.attr_ids_of(scope, lambda attrs: not attrs.is_speech)
        return [context.text_index] * bool(speech) + [context.tool_index] * bool(output)

    def expression(self, table: FtsTable, terms: Sequence[SearchTerm] = ()) -> str:
        """Return the FTS5 expression for `terms`, by default the query's indexed terms."""
        return table.all_of(terms or self.indexed, self._excluded)

    def confirmed(self, refs: list[MessageRef]) -> list[MessageRef]:
        """Keep the index matches that pass the checks only the text can settle."""
        return self.filter_by_text(refs, self._verified, self._verified_excluded)

    def filter_by_text(
        self,
        refs: list[MessageRef],
        wanted: Sequence[SearchTerm],
        excluded: Sequence[SearchTerm],
    ) -> list[MessageRef]:
        """Read the messages, and keep those with every wanted term and no excluded one."""
        if not (wanted or excluded):
            return refs
        kept = []
        patterns = patterns_in([*wanted, *excluded])
        for start in range(0, len(refs), 50):
            for ref, message in self.context.catalog.read(refs[start : start + 50]):
                self.context.raise_if_cancelled()
                text, began = FoldedText(message.text), thread_time() if patterns else 0
                if all(map(text.contains, wanted)) and not any(map(text.contains, excluded)):
                    kept.append(ref)
                if patterns:
                    seconds = thread_time() - began
                    self.context.pattern_budget.spend(patterns[0], seconds, len(message.text))
        return kept

    def refs(self, keys: Sequence[int]) -> list[MessageRef]:
        """Return the messages with these keys that are in the query's scope."""
        return self.allowed(self.context.catalog.by_keys(keys, self.query.scope))

    def allowed(self, refs: list[MessageRef]) -> list[MessageRef]:
        """Apply the `is:` filter."""
        only = self.query.only
        return refs if only is None else [ref for ref in refs if ref.id_hash in only]

    def positions(self) -> Iterator[tuple[int, int]]:
        """Yield (timeline time, key) for every match, in order.

        Streamed, since a common word has a million matches, and a list of them takes 100 MB.
        """
        found: Iterator[tuple[int, int]]
        if self.indexed:
            found = merge(*(t.positions(self.expression(t), self.key_range) for t in self.tables()))
        else:
            found = timeline_positions(self.context.catalog, self.key_range)
        if not self.needs_text:
            return found
        return ((e.at, e.key) for page in self._pages(found) for e in self.confirmed(page))

    def pages(self) -> Iterator[list[MessageRef]]:
        """Yield every match in timeline order, a page at a time."""
        if self.query.terms or self.needs_text or self.query.only is not None:
            return self._pages(self.positions())
        return self.context.catalog.walk(self.query.scope)

    def _pages(self, positions: Iterator[tuple[int, int]]) -> Iterator[list[MessageRef]]:
        while keys := [key for _, key in islice(positions, _PAGE)]:
            yield sorted(self.context.catalog.by_keys(keys), key=lambda ref: ref.order)
