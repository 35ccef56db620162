"""An answer's hits as a timeline of one page, so that the same widget reads both."""

from datetime import date

from indexing.index.catalog import ArchiveScope, MessageRef
from indexing.indexed_archive import IndexedArchive
from indexing.message import Message
from indexing.retrieval.answer import SearchHit, SearchResult
from indexing.timeline.by_day import Timeline, TimelineItem, TimelinePage, TimelinePosition


class ResultsTimeline(Timeline):
    def __init__(self, memory: IndexedArchive, answer: SearchResult) -> None:
        super().__init__(memory)
        self.answer = answer
        self.hits: dict[int, SearchHit] = {hit.entry.key: hit for hit in answer.hits}
        items: list[TimelineItem] = []
        day: date | None = None
        for hit in answer.hits:
            new_day = self.day(hit.entry) != day
            day = self.day(hit.entry)
            new_session = new_day or items[-1].entry.session != hit.entry.session
            items.append(
                TimelineItem([hit.entry], new_day=day if new_day else None, new_session=new_session)
            )
        self._only = TimelinePage(-(1 << 62), 1 << 62, items)

    def extent(self) -> tuple[int, int]:
        times = [hit.entry.at for hit in self.answer.hits]
        return min(times, default=0), max(times, default=0)

    def best(self) -> TimelinePosition | None:
        ranks = [hit.rank for hit in self.answer.hits]
        return TimelinePosition(self._only, ranks.index(min(ranks))) if ranks else None

    def context(self, entry: MessageRef) -> Message | None:
        """What was said just before a hit, unless that is a hit itself."""
        catalog = self.archive.catalog
        scope = ArchiveScope(end=entry.at + 1, sessions=(entry.session,), placed=True)
        for other in reversed(catalog.entries(scope, limit=30, newest=True)):
            earlier = other.order < entry.order
            if earlier and other.agent == entry.agent and self.attrs(other).type == "text":
                return None if other.key in self.hits else catalog.message(other)
        return None

    def _page(self, moment: int) -> TimelinePage:
        return self._only

    def _beyond(self, moment: int | None, *, forward: bool) -> TimelinePosition | None:
        beyond = [
            index
            for index, item in enumerate(self._only.items)
            if moment is None or (item.entry.at >= moment) == forward
        ]
        return TimelinePosition(self._only, beyond[0 if forward else -1]) if beyond else None
