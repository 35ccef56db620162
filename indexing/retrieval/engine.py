"""Run a search: narrow by time and filters, match words, then fall back on meaning."""

import re
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from msgspec.structs import replace

from indexing.clock import DAY_MS, local_day
from indexing.errors import LmemError
from indexing.index.catalog import ArchiveScope, MessageRef
from indexing.index.search_queries import cancellable, snapshot
from indexing.index.session_queries import program_sessions
from indexing.indexed_archive import IndexedArchive
from indexing.retrieval.answer import ParsedQuery, RankedRef, SearchHit, SearchResult
from indexing.retrieval.exact import ExactMatches, exact_matches, has_tool_activity, range_messages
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

Meaning = Literal["auto", "always", "never", "exact-only"]
_STEPS_BETWEEN_CHECKS = 5000
_MAX_OUTSIDE = 20
_ERROR_TEXT = r'\S\s*\n\s*\S|", line \d|:\d+:\d|(?i:error|exception|warning|fatal|panic)\S*:'


def recall(
    archive: IndexedArchive,
    query: ParsedQuery,
    *,
    limit: int = 20,
    meaning: Meaning = "auto",
    cancelled: Cancelled = None,
) -> SearchResult:
    """Return the best `limit` hits (all for 0) in time order.

    Raises SearchCancelledError once `cancelled` returns True. With `meaning` "exact-only" it raises
    LmemError where "auto" would go on to anything slower than exact matches.
    """
    with _search_context(
        archive, cancelled, INTERACTIVE_LIMITS if meaning == "never" else DEFAULT_LIMITS
    ) as context:
        search = _Search(archive, context, limit, meaning)
        if query.terms:
            query = _reparse_if_pasted(archive, context, query) or query
            query, ranked, found = search.words(query)
            ranked = _programs_last(context, _collapsed(context, ranked) if limit else ranked)
        else:
            found = range_messages(ExactSelection(context, query), limit)
            ranked = [RankedRef(ref, "time") for ref in found.refs]
        total = max(found.total, sum(hit.repeats for hit in ranked))
        hits = _read(context, ranked[: limit or None])
        notes = [*query.notes, *search.notes]
        if not query.terms and not hits and query.phrase:
            notes += _nearest_days_note(archive, context, query)
        left_out = ""
        shown = sum(hit.repeats for hit in hits)
        if found.more or (limit and total > max(limit, shown)):
            notes.append(left_out := _truncation_note(found, total, shown))
        return SearchResult(query, hits, total, list(dict.fromkeys(notes)), found.more, left_out)


def hit_places(
    archive: IndexedArchive, query: ParsedQuery, cancelled: Cancelled = None
) -> "tuple[array[int], array[int]]":
    """Return the timeline times and the keys of all exact hits, in timeline order."""
    times, keys = array("q"), array("q")
    with _search_context(archive, cancelled) as context:
        for at, key in ExactSelection(context, query).positions():
            times.append(at)
            keys.append(key)
    return times, keys


def selected(archive: IndexedArchive, query: ParsedQuery) -> Iterator[list[MessageRef]]:
    """Yield pages of every message that matches the query exactly, in timeline order."""
    return ExactSelection(SearchContext(archive.catalog), query).pages()


class _Search:
    """One search for a query with terms. It collects notes for the user in `notes`."""

    def __init__(
        self, archive: IndexedArchive, context: SearchContext, limit: int, meaning: Meaning
    ) -> None:
        self.notes: list[str] = []
        self._archive = archive
        self._context = context
        self._limit = limit
        self._meaning = meaning

    def words(self, query: ParsedQuery) -> tuple[ParsedQuery, list[RankedRef], ExactMatches]:
        """Return the query as searched (spelling corrected), its hits and its exact matches."""
        selection = ExactSelection(self._context, query)
        found = exact_matches(selection, self._limit)
        if not found.refs:
            self._raise_if_exact_only()
            from indexing.embeddings.spec import model_spec
            from indexing.retrieval.spelling import corrected
            from indexing.retrieval.translation import translated

            spec = model_spec(self._archive.settings.config.embedding.model)
            better = _relax_quotes(self._context, query)
            better = translated(self._context, better, multilingual=spec.multilingual)
            if (better := corrected(self._context, better)) is not query:
                query, selection = better, ExactSelection(self._context, better)
                found = exact_matches(selection, self._limit)
        ranked, plausible = self._rank(selection, found)
        # Keep weak hits if the question gives a date. A vague phrase such as "last summer" may
        # quote the message instead of dating it.
        dated = query.question and (query.counted or any(map(str.isdigit, query.phrase)))
        if query.phrase and all(hit.weak for hit in ranked) and not (dated and plausible):
            if outside := self._search_outside(query):
                self.notes.append("Nothing matches in that time; these are the nearest outside it.")
                return query, outside, ExactMatches([], 0)
            if not ranked:
                self.notes += _nearest_days_note(self._archive, self._context, query)
        return query, ranked, found

    def _rank(
        self, selection: ExactSelection, found: ExactMatches, near: ArchiveScope | None = None
    ) -> tuple[list[RankedRef], bool]:
        """Return the hits, best first, and whether any of them is plausible."""
        query = selection.query
        settled = bool(found.refs) and (
            found.pasted or not (found.scattered or _describes(selection))
        )
        precise = all(term.required for term in query.terms)
        if self._meaning != "always" and (settled or precise):
            return [RankedRef(ref, "exact") for ref in found.refs], bool(found.refs)
        self._raise_if_exact_only()
        from indexing.retrieval.fallback import loose_matches

        archive = None if self._meaning == "never" else self._archive
        blended = loose_matches(selection, found.refs, archive, self._limit, near)
        self.notes += blended.notes
        return blended.ranked, blended.plausible

    def _raise_if_exact_only(self) -> None:
        if self._meaning == "exact-only":
            raise LmemError("exact matches do not answer the query")

    def _search_outside(self, query: ParsedQuery) -> list[RankedRef]:
        """Return the hits nearest to the query's time range that lie outside it."""
        scope = query.scope
        selection = ExactSelection(self._context, replace(query, scope=_without_time(query)))
        found = self._exact_around(selection, scope)
        ranked, _ = self._rank(selection, found, scope)
        inside = {
            e.key for e in self._context.catalog.by_keys((p.entry.key for p in ranked), scope)
        }
        ranked = [replace(hit, outside=True) for hit in ranked if hit.entry.key not in inside]
        if all(hit.weak for hit in ranked) and _has_messages(self._context, scope):
            return []
        return ranked[: self._limit or _MAX_OUTSIDE]

    def _exact_around(self, selection: ExactSelection, scope: ArchiveScope) -> ExactMatches:
        """Return exact matches on both sides of a range: speech first, then by distance."""
        unbounded, attrs_by_id = selection.query.scope, self._context.message_attrs
        start, end = scope.start or 0, scope.end or scope.start or 0
        # The index is read newest first, so later matches are searched in widening windows.
        parts = [replace(unbounded, end=end)] if scope.end is not None else [unbounded]
        for days in (7, 90, None) if scope.end is not None else ():
            parts.append(replace(unbounded, start=end, end=days and end + days * DAY_MS))
        refs: dict[int, MessageRef] = {}
        for part in parts:
            around = ExactSelection(self._context, replace(selection.query, scope=part))
            refs |= {ref.key: ref for ref in exact_matches(around, _MAX_OUTSIDE).refs}

        def distance(ref: MessageRef) -> tuple[bool, int]:
            return not attrs_by_id[ref.attr_id].is_speech, max(start - ref.ts, ref.ts - end)

        return ExactMatches(sorted(refs.values(), key=distance), len(refs))


@contextmanager
def _search_context(
    archive: IndexedArchive, cancelled: Cancelled, limits: SearchLimits = DEFAULT_LIMITS
) -> Iterator[SearchContext]:
    """Open a cancellable search on one snapshot of the index."""
    # Outside the transaction: it creates tables, and cancelling that would end the transaction.
    context = SearchContext(archive.catalog, cancelled, limits)
    with snapshot(archive.catalog):
        context.message_attrs = archive.catalog.message_attrs()
        context.raise_if_cancelled()
        with cancellable(archive.catalog, cancelled, _STEPS_BETWEEN_CHECKS):
            yield context


def _reparse_if_pasted(
    archive: IndexedArchive, context: SearchContext, query: ParsedQuery
) -> ParsedQuery | None:
    """Return the query with its time phrase as words, if it is pasted from an archived log."""
    if not (query.phrase and re.search(r"\S\s*\n\s*\S|\d\d:\d\d:\d\d", query.text)):
        return None
    words = parse_query(archive, query.text, as_words=True)
    if words.phrase or not exact_matches(ExactSelection(context, words), 1).pasted:
        return None
    note = f'A message has all of this word for word, so "{query.phrase}" was not read as a time.'
    return words.with_terms(words.terms, note)


def _relax_quotes(context: SearchContext, query: ParsedQuery) -> ParsedQuery:
    """Turn quotations into plain words: a pasted error's, and a question's unmatched ones.

    An error quotes paths and values that vary, and a question's may be misremembered.
    """
    quotes = [term for term in query.terms if term.required and term.kind in ("phrase", "literal")]
    if not quotes or len(quotes) == len(query.terms):
        return query
    if len(query.terms) > 3 and re.search(_ERROR_TEXT, query.text):
        terms = tuple(replace(t, required=False) if t in quotes else t for t in query.terms)
        return replace(query, terms=terms)
    if not query.question:
        return query
    for quote in quotes:
        alone = ParsedQuery(query.text, _without_time(query), terms=(quote,))
        if not exact_matches(ExactSelection(context, alone), 1).refs:
            words = parse_terms(context.catalog, quote.text, (), may_be_empty=True).terms
            terms = tuple(dict.fromkeys([*words, *(t for t in query.terms if t != quote)]))
            note = f'No message has "{quote.text}" word for word.'
            query = query.with_terms(terms, note)
    return query


def _without_time(query: ParsedQuery) -> ArchiveScope:
    scope = replace(query.scope, start=None, end=None)
    if query.counted and query.counted[0] == scope.sessions:
        return replace(scope, sessions=query.counted[1])
    return scope


def _describes(selection: ExactSelection) -> bool:
    """Return True for a question, or for a description of work such as "the fix for slow tests"."""
    query = selection.query
    has_stop_words = len(query.gist.split()) > len(query.terms) > 2
    return query.question or (has_stop_words and has_tool_activity(selection))


def _collapsed(context: SearchContext, ranked: list[RankedRef]) -> list[RankedRef]:
    """Merge the hits that have the same output into the last of them, in the best one's place."""
    merged: dict[tuple[int, int], RankedRef] = {}
    for hit in ranked:
        ref = hit.entry
        identity = ref.digest, ref.key if context.message_attrs[ref.attr_id].is_speech else 0
        if best := merged.get(identity):
            last = max(best.entry, ref, key=lambda one: one.order)
            hit = replace(best, entry=last, repeats=best.repeats + hit.repeats)
        merged[identity] = hit
    return list(merged.values())


def _programs_last(context: SearchContext, ranked: list[RankedRef]) -> list[RankedRef]:
    """Move the hits of sessions that a program drove behind a person's that match as well."""
    programs = program_sessions(context.catalog, {hit.entry.session for hit in ranked})
    if not programs:
        return ranked
    grades = [(hit.match != "exact") + hit.weak for hit in ranked]
    last = {grades[n]: n for n, hit in enumerate(ranked) if hit.entry.session not in programs}

    def place(n: int) -> tuple[int, int]:
        if ranked[n].entry.session not in programs:
            return n, -1
        return max([n, *(at for grade, at in last.items() if grade <= grades[n])]), n

    return [ranked[n] for n in sorted(range(len(ranked)), key=place)]


def _read(context: SearchContext, ranked: list[RankedRef]) -> list[SearchHit]:
    """Load the hits' messages, number them by rank and return them in time order."""
    messages = dict(
        context.catalog.read(sorted((p.entry for p in ranked), key=lambda ref: ref.order))
    )
    present = (hit for hit in ranked if hit.entry in messages)
    hits = [
        SearchHit(p.entry, messages[p.entry], rank, p.match, p.outside, p.weak, p.focus, p.repeats)
        for rank, p in enumerate(present, 1)
    ]
    return sorted(hits, key=lambda hit: hit.entry.order)


def _truncation_note(found: ExactMatches, total: int, shown: int) -> str:
    if found.more and total == shown:
        return (
            "The search stopped early, and older messages may match; a limit of 0 reads them all."
        )
    least = "at least " * found.more
    note = f"{shown:,} of {least}{total:,} shown; {least}{total - shown:,} left out."
    if found.overview:
        note += " These are prompts and endings from across the period."
    if found.unranked:
        note += " Only the newest matches were ranked; name a time to reach older ones."
    return note


def _has_messages(context: SearchContext, scope: ArchiveScope) -> bool:
    return context.catalog.first_or_last_time(scope, newest=False) is not None


def _nearest_days_note(
    archive: IndexedArchive, context: SearchContext, query: ParsedQuery
) -> list[str]:
    """Return a note naming the nearest days with messages, if the time range has none."""
    scope, catalog = query.scope, context.catalog
    if query.counted or _has_messages(context, scope):
        return []
    unbounded = replace(scope, start=None, end=None)
    times = []
    if scope.start is not None:
        times.append(catalog.first_or_last_time(replace(unbounded, end=scope.start), newest=True))
    if scope.end is not None:
        times.append(catalog.first_or_last_time(replace(unbounded, start=scope.end), newest=False))
    days = [str(local_day(at, archive.settings.zone)) for at in times if at is not None]
    if not days:
        return ["There are no messages in that time."]
    nearest = "days with messages are" if len(days) > 1 else "day with messages is"
    return [f"There are no messages in that time; the nearest {nearest} {' and '.join(days)}."]
