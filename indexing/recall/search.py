"""Answering a query: time first, then words, then meaning."""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from msgspec.structs import replace

from indexing.clock import local_day
from indexing.index.catalog import Entry, Scope
from indexing.memory import Memory
from indexing.recall.answer import Answer, Hit, Pick, Query
from indexing.recall.exact import RANKED, Found, exact_matches, range_messages
from indexing.recall.selection import Archive, Cancelled, Selection, timeline_order

Meaning = Literal["auto", "always", "never"]
_STEPS_BETWEEN_CHECKS = 5000
_MOST_OUTSIDE = 20


def recall(
    memory: Memory,
    query: Query,
    *,
    limit: int = 20,
    meaning: Meaning = "auto",
    cancelled: Cancelled = None,
) -> Answer:
    """The best `limit` hits, or all for 0, in time order. Cancelling raises InterruptError."""
    with _searching(memory, cancelled) as archive:
        search = _Search(memory, archive, limit, meaning)
        if query.terms:
            query, picks, found = search.words(query)
        else:
            found = range_messages(Selection(archive, query), limit)
            picks = [Pick(entry, "time") for entry in found.entries]
        total = max(found.total, len(picks))
        hits = _read(archive, picks[: limit or None])
        notes = [*query.notes, *search.notes]
        if not query.terms and not hits and query.phrase:
            notes += _nearest_days(memory, archive, query)
        if found.more or (limit and total > limit):
            notes.append(_left_out(found, total, len(hits)))
        return Answer(query, hits, total, list(dict.fromkeys(notes)), found.more)


def hit_places(
    memory: Memory, query: Query, cancelled: Cancelled = None
) -> "tuple[array[int], array[int]]":
    """The places on the timeline and the keys of all exact hits, in timeline order."""
    with _searching(memory, cancelled) as archive:
        places = Selection(archive, query).places()
    return array("q", [at for at, _ in places]), array("q", [key for _, key in places])


def selected(memory: Memory, query: Query) -> Iterator[list[Entry]]:
    """Everything in the query's time and filters that holds its words, a page at a time."""
    return Selection(Archive(memory.catalog), query).pages()


class _Search:
    def __init__(self, memory: Memory, archive: Archive, limit: int, meaning: Meaning) -> None:
        self.notes: list[str] = []
        self._memory = memory
        self._archive = archive
        self._limit = limit
        self._meaning = meaning

    def words(self, query: Query) -> tuple[Query, list[Pick], Found]:
        selection = Selection(self._archive, query)
        found = exact_matches(selection, self._limit)
        if not found.entries:
            from indexing.recall.spelling import corrected

            if (better := corrected(self._archive, query)) is not query:
                query, selection = better, Selection(self._archive, better)
                found = exact_matches(selection, self._limit)
        picks = self._picks(selection, found)
        if query.phrase and all(pick.weak for pick in picks):
            if outside := self._outside(query):
                self.notes.append("Nothing matches in that time; these are the nearest outside it.")
                return query, outside, Found([], 0)
            if not picks:
                self.notes += _nearest_days(self._memory, self._archive, query)
        return query, picks, found

    def _picks(self, selection: Selection, found: Found, near: Scope | None = None) -> list[Pick]:
        query = selection.query
        settled = bool(found.entries) and (found.pasted or not query.question)
        precise = all(term.required for term in query.terms)
        if self._meaning != "always" and (settled or precise):
            return [Pick(entry, "exact") for entry in found.entries]
        from indexing.recall.fallback import blend

        memory = None if self._meaning == "never" else self._memory
        blended = blend(selection, found.entries, memory, self._limit, near)
        self.notes += blended.notes
        return blended.picks

    def _outside(self, query: Query) -> list[Pick]:
        scope = query.scope
        selection = Selection(self._archive, replace(query, scope=_at_any_time(query)))
        found = self._exact_around(selection, scope)
        picks = [pick for pick in self._picks(selection, found, scope) if not pick.weak]
        return [replace(pick, outside=True) for pick in picks[: self._limit or _MOST_OUTSIDE]]

    def _exact_around(self, selection: Selection, scope: Scope) -> Found:
        """Exact matches on both sides of a range: speech first, then the nearest."""
        anywhen, voices = selection.query.scope, self._archive.voices
        start, end = scope.start or 0, scope.end or scope.start or 0
        # The index is read from its newest end, so what follows the range is sought in widening steps.
        parts = [replace(anywhen, end=end)] if scope.end is not None else [anywhen]
        for days in (7, 90, None) if scope.end is not None else ():
            parts.append(replace(anywhen, start=end, end=days and end + days * 86_400_000))
        entries: dict[int, Entry] = {}
        for part in parts:
            around = Selection(self._archive, replace(selection.query, scope=part))
            entries |= {entry.key: entry for entry in exact_matches(around, _MOST_OUTSIDE).entries}

        def distance(entry: Entry) -> tuple[bool, int]:
            return voices[entry.voice].type != "text", max(start - entry.ts, entry.ts - end)

        return Found(sorted(entries.values(), key=distance), len(entries))


@contextmanager
def _searching(memory: Memory, cancelled: Cancelled) -> Iterator[Archive]:
    """One view of the index throughout, even while a writer commits."""
    db = memory.catalog.db
    with db:
        archive = Archive(memory.catalog, cancelled)
        archive.go_on()
        db.set_progress_handler(cancelled, _STEPS_BETWEEN_CHECKS)
        try:
            yield archive
        finally:
            db.set_progress_handler(None)


def _at_any_time(query: Query) -> Scope:
    scope = replace(query.scope, start=None, end=None)
    if query.counted and query.counted[0] == scope.sessions:
        return replace(scope, sessions=query.counted[1])
    return scope


def _read(archive: Archive, picks: list[Pick]) -> list[Hit]:
    messages = dict(archive.catalog.read(sorted((p.entry for p in picks), key=timeline_order)))
    present = (pick for pick in picks if pick.entry in messages)
    hits = [
        Hit(p.entry, messages[p.entry], rank, p.match, p.outside, p.weak, p.focus)
        for rank, p in enumerate(present, 1)
    ]
    return sorted(hits, key=lambda hit: timeline_order(hit.entry))


def _left_out(found: Found, total: int, shown: int) -> str:
    if found.more and total == shown:
        return (
            "The search stopped early, and older messages may match; a limit of 0 reads them all."
        )
    least = "at least " * found.more
    note = f"{shown:,} of {least}{total:,} shown; {least}{total - shown:,} left out."
    if found.unranked:
        note += (
            f" Only the newest matches ({RANKED} or more) were ranked; a time reaches older ones."
        )
    return note


def _nearest_days(memory: Memory, archive: Archive, query: Query) -> list[str]:
    scope, catalog = query.scope, archive.catalog
    if query.counted or catalog.edge(scope, newest=False) is not None:
        return []
    anywhen = replace(scope, start=None, end=None)
    places = []
    if scope.start is not None:
        places.append(catalog.edge(replace(anywhen, end=scope.start), newest=True))
    if scope.end is not None:
        places.append(catalog.edge(replace(anywhen, start=scope.end), newest=False))
    days = [str(local_day(at, memory.settings.zone)) for at in places if at is not None]
    if not days:
        return ["There are no messages in that time."]
    nearest = "days with messages are" if len(days) > 1 else "day with messages is"
    return [f"There are no messages in that time; the nearest {nearest} {' and '.join(days)}."]
