"""An answer's hits as a timeline of one page, so that the same widget reads both."""

from datetime import date

from indexing.index.catalog import Entry, Scope
from indexing.memory import Memory
from indexing.message import Message
from indexing.recall.answer import Answer, Hit
from indexing.timeline import Item, Page, Place, Timeline


class Results(Timeline):
    def __init__(self, memory: Memory, answer: Answer) -> None:
        super().__init__(memory)
        self.answer = answer
        self.hits: dict[int, Hit] = {hit.entry.key: hit for hit in answer.hits}
        items: list[Item] = []
        day: date | None = None
        for hit in answer.hits:
            new_day = self.day(hit.entry) != day
            day = self.day(hit.entry)
            new_session = new_day or items[-1].entry.session != hit.entry.session
            items.append(
                Item([hit.entry], new_day=day if new_day else None, new_session=new_session)
            )
        self._only = Page(-(1 << 62), 1 << 62, items)

    def extent(self) -> tuple[int, int]:
        times = [hit.entry.at for hit in self.answer.hits]
        return min(times, default=0), max(times, default=0)

    def best(self) -> Place | None:
        ranks = [hit.rank for hit in self.answer.hits]
        return Place(self._only, ranks.index(min(ranks))) if ranks else None

    def context(self, entry: Entry) -> Message | None:
        """What was said just before a hit, unless that is a hit itself."""
        catalog = self.memory.catalog
        scope = Scope(end=entry.at + 1, sessions=(entry.session,), placed=True)
        for other in reversed(catalog.entries(scope, limit=30, newest=True)):
            earlier = other.order < entry.order
            if earlier and other.agent == entry.agent and self.voice(other).type == "text":
                return None if other.key in self.hits else catalog.message(other)
        return None

    def _page(self, moment: int) -> Page:
        return self._only

    def _beyond(self, moment: int | None, *, forward: bool) -> Place | None:
        beyond = [
            index
            for index, item in enumerate(self._only.items)
            if moment is None or (item.entry.at >= moment) == forward
        ]
        return Place(self._only, beyond[0 if forward else -1]) if beyond else None
