"""The number of messages or search hits per day, counted on demand."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import date, tzinfo

from msgspec.structs import replace

from indexing.clock import day_bounds, local_day
from indexing.index.catalog import ArchiveScope
from indexing.indexed_archive import IndexedArchive


class MessageCounter:
    """Counts a scope's messages in the index, leaving out meta messages."""

    counts_hits = False

    def __init__(self, archive: IndexedArchive, scope: ArchiveScope) -> None:
        self._archive = archive
        all_attrs = archive.catalog.message_attrs()
        shown = tuple(attr_id for attr_id, attrs in all_attrs.items() if attrs.type != "meta")
        hides_some = len(shown) < len(all_attrs)
        self._scope = replace(scope, attr_ids=shown if hides_some else None, placed=True)

    def count(self, start: int, end: int) -> int:
        return self._archive.catalog.count(self._scope.within(start, end))

    def nearest(self, moment: int, later: bool) -> int | None:
        scope = self._scope.within(moment, None) if later else self._scope.within(None, moment)
        return self._archive.catalog.first_or_last_time(scope, newest=not later)


class HitCounter:
    """Counts search hits, given their sorted times."""

    counts_hits = True

    def __init__(self, times: Sequence[int]) -> None:
        self._times = times

    def count(self, start: int, end: int) -> int:
        return bisect_left(self._times, end) - bisect_left(self._times, start)

    def nearest(self, moment: int, later: bool) -> int | None:
        index = bisect_left(self._times, moment) - (not later)
        return self._times[index] if 0 <= index < len(self._times) else None


class DayActivity:
    """Cached counts per local day."""

    def __init__(self, counter: MessageCounter | HitCounter, zone: tzinfo) -> None:
        self.counts_hits = counter.counts_hits
        self._counter = counter
        self._zone = zone
        self._counts: dict[date, int] = {}
        self._neighbours: dict[tuple[date, bool], date | None] = {}

    def count(self, day: date) -> int:
        if day not in self._counts:
            self._counts[day] = self._counter.count(*day_bounds(day, self._zone))
        return self._counts[day]

    def neighbour(self, day: date, *, later: bool) -> date | None:
        """Return the next or the previous day whose count is not zero."""
        if (day, later) not in self._neighbours:
            at = self._counter.nearest(day_bounds(day, self._zone)[later], later)
            self._neighbours[day, later] = None if at is None else local_day(at, self._zone)
        return self._neighbours[day, later]
