"""Search hits as a source of items."""

from collections.abc import Sequence
from datetime import date

from indexing.index.catalog import ArchiveScope
from indexing.indexed_archive import IndexedArchive
from indexing.message import Message
from indexing.retrieval.answer import SearchHit
from indexing.timeline.activity import DayActivity, HitCounter
from indexing.timeline.items import FoldState, TimelineItem, TimelinePage, TimelinePosition
from indexing.timeline.paged import PagedSource

_CONTEXT_LOOKBACK = 30


class ResultsTimeline(PagedSource):
    """An `ItemSource` with one item per listed hit, on one page, by day and then by session."""

    lists_hits = True

    def __init__(
        self, archive: IndexedArchive, hits: Sequence[SearchHit], hit_times: Sequence[int]
    ) -> None:
        """`hit_times` are the sorted times of all hits, including those that are not listed."""
        super().__init__(archive, ArchiveScope(placed=True), FoldState())
        firsts: dict[tuple[date, int], int] = {}
        groups = [
            firsts.setdefault((self.day(hit.entry), hit.entry.session), number)
            for number, hit in enumerate(hits)
        ]
        self._hits = hits = [hits[n] for n in sorted(range(len(hits)), key=groups.__getitem__)]
        self._hit_times = hit_times
        self._keys = {hit.entry.key for hit in hits}
        items: list[TimelineItem] = []
        day: date | None = None
        for hit in hits:
            previous, day = day, self.day(hit.entry)
            new_day = day if day != previous else None
            new_session = bool(new_day) or items[-1].ref.session != hit.entry.session
            items.append(
                TimelineItem([hit.entry], new_day=new_day, new_session=new_session, hit=hit)
            )
        self._page = TimelinePage(-(1 << 62), 1 << 62, items)

    def activity(self) -> DayActivity:
        return DayActivity(HitCounter(self._hit_times), self.settings.zone)

    def extent(self) -> tuple[int, int]:
        times = [item.ref.at for item in self._page.items]
        return min(times, default=0), max(times, default=0)

    def start(self) -> TimelinePosition | None:
        ranks = [hit.rank for hit in self._hits]
        return TimelinePosition(self._page, ranks.index(min(ranks))) if ranks else None

    def context(self, item: TimelineItem) -> Message | None:
        """Return what was said just before a hit, unless that is a hit itself."""
        ref = item.ref
        scope = ArchiveScope(end=ref.at + 1, sessions=(ref.session,), placed=True)
        recent = self.archive.catalog.entries(scope, limit=_CONTEXT_LOOKBACK, newest=True)
        for other in reversed(recent):
            earlier = other.order < ref.order
            if earlier and other.agent == ref.agent and self.attrs(other).is_speech:
                return None if other.key in self._keys else self.message(other)
        return None

    def ending(self, item: TimelineItem) -> Message | None:
        from indexing.index.turn_queries import final_reply

        reply = final_reply(self.archive.catalog, item.ref)
        if reply is None or reply.order <= item.ref.order or reply.key in self._keys:
            return None
        # Once for a turn's hits: after the last, or after the last error.
        failed = self.attrs(item.ref).is_error
        later = (
            hit
            for hit in self._hits
            if hit.entry.session == item.ref.session
            and item.ref.order < hit.entry.order < reply.order
        )
        if any(hit.message.is_error or not failed for hit in later):
            return None
        return self.message(reply)

    def page_at(self, moment: int) -> TimelinePage:
        return self._page

    def nearest(self, boundary: int | None, *, forward: bool) -> TimelinePosition | None:
        indexes = [
            index
            for index, item in enumerate(self._page.items)
            if boundary is None or (item.ref.at >= boundary) == forward
        ]
        return TimelinePosition(self._page, indexes[0 if forward else -1]) if indexes else None
