"""Answering a query: time first, then words, then meaning."""

import re
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from msgspec.structs import replace

from indexing.clock import DAY_MS, local_day
from indexing.index.catalog import ArchiveScope, MessageRef
from indexing.index.search_queries import cancellable, snapshot
from indexing.indexed_archive import IndexedArchive
from indexing.retrieval.answer import ParsedQuery, RankedRef, SearchHit, SearchResult
from indexing.retrieval.exact import ExactMatches, exact_matches, range_messages
from indexing.retrieval.query import parse_query
from indexing.retrieval.query_terms import parse_terms
from indexing.retrieval.selection import (
    DEFAULT_LIMITS,
    INTERACTIVE_LIMITS,
    Cancelled,
    ExactSelection,
    SearchContext,
    SearchLimits,
)

Meaning = Literal["auto", "always", "never"]
_STEPS_BETWEEN_CHECKS = 5000
_MAX_OUTSIDE = 20


def recall(
    archive: IndexedArchive,
    query: ParsedQuery,
    *,
    limit: int = 20,
    meaning: Meaning = "auto",
    cancelled: Cancelled = None,
) -> SearchResult:
    """The best `limit` hits, or all for 0, in time order. Cancelling raises InterruptError."""
    with _searching(
        archive, cancelled, INTERACTIVE_LIMITS if meaning == "never" else DEFAULT_LIMITS
    ) as context:
        search = _Search(archive, context, limit, meaning)
        if query.terms:
            query = _as_pasted(archive, context, query) or query
            query, picks, found = search.words(query)
        else:
            found = range_messages(ExactSelection(context, query), limit)
            picks = [RankedRef(entry, "time") for entry in found.entries]
        total = max(found.total, len(picks))
        hits = _read(context, picks[: limit or None])
        notes = [*query.notes, *search.notes]
        if not query.terms and not hits and query.phrase:
            notes += _nearest_days(archive, context, query)
        left_out = ""
        if found.more or (limit and total > limit):
            notes.append(left_out := _left_out(found, total, len(hits)))
        return SearchResult(query, hits, total, list(dict.fromkeys(notes)), found.more, left_out)


def hit_places(
    archive: IndexedArchive, query: ParsedQuery, cancelled: Cancelled = None
) -> "tuple[array[int], array[int]]":
    """The places on the timeline and the keys of all exact hits, in timeline order."""
    times, keys = array("q"), array("q")
    with _searching(archive, cancelled) as context:
        for at, key in ExactSelection(context, query).places():
            times.append(at)
            keys.append(key)
    return times, keys


def selected(archive: IndexedArchive, query: ParsedQuery) -> Iterator[list[MessageRef]]:
    """Everything in the query's time and filters that holds its words, a page at a time."""
    return ExactSelection(SearchContext(archive.catalog), query).pages()


class _Search:
    def __init__(
        self, archive: IndexedArchive, context: SearchContext, limit: int, meaning: Meaning
    ) -> None:
        self.notes: list[str] = []
        self._archive = archive
        self._context = context
        self._limit = limit
        self._meaning = meaning

    def words(self, query: ParsedQuery) -> tuple[ParsedQuery, list[RankedRef], ExactMatches]:
        selection = ExactSelection(self._context, query)
        found = exact_matches(selection, self._limit)
        if not found.entries:
            from indexing.retrieval.spelling import corrected

            if (better := corrected(self._context, _unquoted(self._context, query))) is not query:
                query, selection = better, ExactSelection(self._context, better)
                found = exact_matches(selection, self._limit)
        picks, plausible = self._picks(selection, found)
        # Weak hits stand when a question gives a date. "Last summer" may be what was said.
        dated = query.question and (query.counted or any(map(str.isdigit, query.phrase)))
        if query.phrase and all(pick.weak for pick in picks) and not (dated and plausible):
            if outside := self._outside(query):
                self.notes.append("Nothing matches in that time; these are the nearest outside it.")
                return query, outside, ExactMatches([], 0)
            if not picks:
                self.notes += _nearest_days(self._archive, self._context, query)
        return query, picks, found

    def _picks(
        self, selection: ExactSelection, found: ExactMatches, near: ArchiveScope | None = None
    ) -> tuple[list[RankedRef], bool]:
        """Also says whether any of them is plausible."""
        query = selection.query
        settled = bool(found.entries) and (found.pasted or not query.question)
        precise = all(term.required for term in query.terms)
        if self._meaning != "always" and (settled or precise):
            return [RankedRef(entry, "exact") for entry in found.entries], bool(found.entries)
        from indexing.retrieval.fallback import loose_matches

        archive = None if self._meaning == "never" else self._archive
        blended = loose_matches(selection, found.entries, archive, self._limit, near)
        self.notes += blended.notes
        return blended.picks, blended.plausible

    def _outside(self, query: ParsedQuery) -> list[RankedRef]:
        scope = query.scope
        selection = ExactSelection(self._context, replace(query, scope=_at_any_time(query)))
        found = self._exact_around(selection, scope)
        picks, _ = self._picks(selection, found, scope)
        inside = {e.key for e in self._context.catalog.by_keys((p.entry.key for p in picks), scope)}
        picks = [replace(pick, outside=True) for pick in picks if pick.entry.key not in inside]
        if all(pick.weak for pick in picks) and _has_messages(self._context, scope):
            return []
        return picks[: self._limit or _MAX_OUTSIDE]

    def _exact_around(self, selection: ExactSelection, scope: ArchiveScope) -> ExactMatches:
        """Exact matches on both sides of a range: speech first, then the nearest."""
        anywhen, voices = selection.query.scope, self._context.message_attrs
        start, end = scope.start or 0, scope.end or scope.start or 0
        # The index is read from its newest end, so what follows is sought in widening steps.
        parts = [replace(anywhen, end=end)] if scope.end is not None else [anywhen]
        for days in (7, 90, None) if scope.end is not None else ():
            parts.append(replace(anywhen, start=end, end=days and end + days * DAY_MS))
        entries: dict[int, MessageRef] = {}
        for part in parts:
            around = ExactSelection(self._context, replace(selection.query, scope=part))
            entries |= {entry.key: entry for entry in exact_matches(around, _MAX_OUTSIDE).entries}

        def distance(entry: MessageRef) -> tuple[bool, int]:
            return not voices[entry.attr_id].is_speech, max(start - entry.ts, entry.ts - end)

        return ExactMatches(sorted(entries.values(), key=distance), len(entries))


@contextmanager
def _searching(
    archive: IndexedArchive, cancelled: Cancelled, effort: SearchLimits = DEFAULT_LIMITS
) -> Iterator[SearchContext]:
    """One view of the index throughout, even while a writer commits."""
    # Outside the transaction: it creates tables, and cancelling that would end the transaction.
    context = SearchContext(archive.catalog, cancelled, effort)
    with snapshot(archive.catalog):
        context.message_attrs = archive.catalog.message_attrs()
        context.raise_if_cancelled()
        with cancellable(archive.catalog, cancelled, _STEPS_BETWEEN_CHECKS):
            yield context


def _as_pasted(
    archive: IndexedArchive, context: SearchContext, query: ParsedQuery
) -> ParsedQuery | None:
    """The query with its time as words, if it is a piece of a log that some message holds."""
    if not (query.phrase and re.search(r"\S\s*\n\s*\S|\d\d:\d\d:\d\d", query.text)):
        return None
    words = parse_query(archive, query.text, as_words=True)
    if words.phrase or not exact_matches(ExactSelection(context, words), 1).pasted:
        return None
    note = f'A message has all of this word for word, so "{query.phrase}" was not read as a time.'
    return words.with_terms(words.terms, note)


def _unquoted(context: SearchContext, query: ParsedQuery) -> ParsedQuery:
    """In a whole question, quotes mark a title or a saying, which may be misremembered."""
    quotes = [term for term in query.terms if term.required and term.kind != "prefix"]
    if not query.question or len(quotes) == len(query.terms):
        return query
    for quote in quotes:
        alone = ParsedQuery(query.text, _at_any_time(query), terms=(quote,))
        if not exact_matches(ExactSelection(context, alone), 1).entries:
            words = parse_terms(context.catalog, quote.text, (), may_be_empty=True).terms
            terms = tuple(dict.fromkeys([*words, *(t for t in query.terms if t != quote)]))
            note = f'No message has "{quote.text}" word for word.'
            query = query.with_terms(terms, note)
    return query


def _at_any_time(query: ParsedQuery) -> ArchiveScope:
    scope = replace(query.scope, start=None, end=None)
    if query.counted and query.counted[0] == scope.sessions:
        return replace(scope, sessions=query.counted[1])
    return scope


def _read(context: SearchContext, picks: list[RankedRef]) -> list[SearchHit]:
    messages = dict(
        context.catalog.read(sorted((p.entry for p in picks), key=lambda entry: entry.order))
    )
    present = (pick for pick in picks if pick.entry in messages)
    hits = [
        SearchHit(p.entry, messages[p.entry], rank, p.match, p.outside, p.weak, p.focus)
        for rank, p in enumerate(present, 1)
    ]
    return sorted(hits, key=lambda hit: hit.entry.order)


def _left_out(found: ExactMatches, total: int, shown: int) -> str:
    if found.more and total == shown:
        return (
            "The search stopped early, and older messages may match; a limit of 0 reads them all."
        )
    least = "at least " * found.more
    note = f"{shown:,} of {least}{total:,} shown; {least}{total - shown:,} left out."
    if found.unranked:
        note += " Only the newest matches were ranked; name a time to reach older ones."
    return note


def _has_messages(context: SearchContext, scope: ArchiveScope) -> bool:
    return context.catalog.first_or_last_time(scope, newest=False) is not None


def _nearest_days(archive: IndexedArchive, context: SearchContext, query: ParsedQuery) -> list[str]:
    scope, catalog = query.scope, context.catalog
    if query.counted or _has_messages(context, scope):
        return []
    anywhen = replace(scope, start=None, end=None)
    places = []
    if scope.start is not None:
        places.append(catalog.first_or_last_time(replace(anywhen, end=scope.start), newest=True))
    if scope.end is not None:
        places.append(catalog.first_or_last_time(replace(anywhen, start=scope.end), newest=False))
    days = [str(local_day(at, archive.settings.zone)) for at in places if at is not None]
    if not days:
        return ["There are no messages in that time."]
    nearest = "days with messages are" if len(days) > 1 else "day with messages is"
    return [f"There are no messages in that time; the nearest {nearest} {' and '.join(days)}."]
