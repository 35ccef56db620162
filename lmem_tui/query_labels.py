"""Labels for a query and its results: "Tue 15 Dec 18:00-24:00 · budget · 3 exact"."""

from collections import Counter
from datetime import datetime, time, timedelta, tzinfo

from indexing.clock import from_ms
from indexing.facade.search import SearchHit, SearchResult
from lmem_tui.formatting import counted, day_label, one_line


def range_label(start: int | None, end: int | None, zone: tzinfo, now: datetime | None) -> str:
    """Format a time range, given in milliseconds with an exclusive end.

    Without `now`, every date has its year.
    """

    def day(moment: datetime) -> str:
        return day_label(moment.date(), year=not now or moment.year != now.astimezone(zone).year)

    def point(moment: datetime) -> str:
        return day(moment) + ("" if moment.time() == time() else f" {moment:%H:%M}")

    first, after = (None if ms is None else from_ms(ms).astimezone(zone) for ms in (start, end))
    if first is None or after is None:
        return f"since {point(first)}" if first else f"before {point(after)}" if after else "always"
    last = after - timedelta(milliseconds=1)
    if first.time() == after.time() == time():
        return day(first) if first.date() == last.date() else f"{day(first)} to {day(last)}"
    if after - first < timedelta(days=1):
        until = "24:00" if after.time() == time() else f"{after:%H:%M}"
        return f"{day(first)} {first:%H:%M}-{until}"
    return f"{point(first)} to {point(after)}"


def match_label(hit: SearchHit) -> str:
    """Return how a hit matched; empty for an exact match within the range."""
    how = {"semantic": "weak" if hit.weak else "by meaning", "nearby": "nearby"}.get(hit.match, "")
    return ", ".join(part for part in (how, "outside the range" if hit.outside else "") if part)


def reading_label(answer: SearchResult, zone: tzinfo, now: datetime) -> str:
    """Return how the query was parsed, and how many hits it has."""
    query = answer.query
    when = range_label(query.scope.start, query.scope.end, zone, now) if query.phrase else ""
    words = (f"{t.misspelling}→{t.text}" if t.misspelling else t.text for t in query.terms)
    parts = (when, " ".join(words), " ".join(query.filters))
    return " · ".join([*(one_line(part, 80) for part in parts if part), _hit_counts(answer)])


def _hit_counts(answer: SearchResult) -> str:
    if not answer.hits:
        return "nothing found"
    least = "at least " * answer.more
    if all(hit.match == "time" and not hit.outside for hit in answer.hits):
        return least + counted(answer.total, "message")
    kinds = Counter(
        match_label(hit) or "exact" for hit in sorted(answer.hits, key=lambda h: h.rank)
    )
    tally = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
    partial = answer.more or answer.total > len(answer.hits)
    return f"{tally} of {least}{answer.total:,}" if partial else tally
