"""Which days have messages or hits, and how many. Only the days asked about are counted."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import date

from msgspec.structs import replace

from indexing.clock import day_bounds, local_day
from indexing.index.catalog import ArchiveScope
from indexing.indexed_archive import IndexedArchive


class DayActivity:
    counts_hits = False

    def __init__(self, archive: IndexedArchive, scope: ArchiveScope) -> None:
        self._archive = archive
        self._zone = archive.settings.zone
        voices = archive.catalog.message_attrs()
        shown = tuple(number for number, voice in voices.items() if voice.type != "meta")
        hides_some = len(shown) < len(voices)
        self._scope = replace(scope, attr_ids=shown if hides_some else None, placed=True)
        self._counts: dict[date, int] = {}
        self._neighbours: dict[tuple[date, bool], date | None] = {}

    def count(self, day: date) -> int:
        if day not in self._counts:
            self._counts[day] = self._count(*day_bounds(day, self._zone))
        return self._counts[day]

    def neighbour(self, day: date, *, later: bool) -> date | None:
        """The next or previous day that has any."""
        if (day, later) not in self._neighbours:
            at = self._nearest(day_bounds(day, self._zone)[later], later)
            self._neighbours[day, later] = None if at is None else local_day(at, self._zone)
        return self._neighbours[day, later]

    def _count(self, start: int, end: int) -> int:
        return self._archive.catalog.count(self._scope.within(start, end))

    def _nearest(self, moment: int, later: bool) -> int | None:
        scope = self._scope.within(moment, None) if later else self._scope.within(None, moment)
        return self._archive.catalog.first_or_last_time(scope, newest=not later)


class HitActivity(DayActivity):
    counts_hits = True

    def __init__(self, archive: IndexedArchive, times: Sequence[int]) -> None:
        """`times` are those of the hits, in order."""
        super().__init__(archive, ArchiveScope())
        self._times = times

    def _count(self, start: int, end: int) -> int:
        return bisect_left(self._times, end) - bisect_left(self._times, start)

    def _nearest(self, moment: int, later: bool) -> int | None:
        index = bisect_left(self._times, moment) - (not later)
        return self._times[index] if 0 <= index < len(self._times) else None
