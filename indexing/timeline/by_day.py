"""The archive in reading order: by day, each prompt with its replies, tool calls folded.

Only one page of the catalog, a local day or part of a very busy one, is laid out at a time.
"""

from collections.abc import Iterator
from copy import copy
from datetime import date
from typing import Literal, Self

import msgspec
from msgspec.structs import replace

from indexing.clock import day_bounds, local_day
from indexing.index.catalog import ArchiveScope, MessageAttrs, MessageRef, SessionRow
from indexing.indexed_archive import IndexedArchive

PAGE_SIZE = 4000
_CACHED_PAGES = 12
_TURN_GAP_MS = 30 * 60_000
# Levels of detail. The one between them shows tools, but no meta.
FOLDED, EVERYTHING = 0, 2


class TimelineItem(msgspec.Struct):
    """One stop of the cursor: a message, or a fold that stands for several."""

    entries: list[MessageRef]
    fold: Literal["tools", "agent"] | None = None
    open: bool = False
    nested: bool = False
    new_day: date | None = None
    new_session: bool = False
    continues: bool = False
    """The speaker is the one who spoke last, so needs no introduction."""

    @property
    def entry(self) -> MessageRef:
        return self.entries[0]

    def holds(self, entry: MessageRef) -> bool:
        return any(own.id_hash == entry.id_hash for own in self.entries)


class TimelinePage(msgspec.Struct, eq=False):
    start: int
    end: int
    items: list[TimelineItem]


class TimelinePosition(msgspec.Struct):
    page: TimelinePage
    index: int

    @property
    def item(self) -> TimelineItem:
        return self.page.items[self.index]

    @property
    def order(self) -> tuple[int, int]:
        return self.page.start, self.index


class Timeline:
    def __init__(
        self, archive: IndexedArchive, scope: ArchiveScope | None = None, detail: int = FOLDED
    ) -> None:
        self.archive = archive
        self.scope = replace(scope or ArchiveScope(), placed=True)
        self.detail = detail
        self._toggled: set[int] = set()
        self._revealed: set[int] = set()
        self.reload()

    def reload(self) -> None:
        """Drop what was read from the index."""
        self._pages: dict[int, TimelinePage] = {}
        self._voices: dict[int, MessageAttrs] = {}
        self._sessions: dict[int, SessionRow] = {}

    def on(self, archive: IndexedArchive) -> Self:
        """The same view, for another thread."""
        twin = copy(self)
        twin.archive = archive
        twin.reload()
        return twin

    def attrs(self, entry: MessageRef) -> MessageAttrs:
        if entry.attr_id not in self._voices:
            self._voices = self.archive.catalog.message_attrs()
        return self._voices.get(entry.attr_id, _UNKNOWN_VOICE)

    def session(self, entry: MessageRef) -> SessionRow:
        if entry.session not in self._sessions:
            found = self.archive.catalog.sessions([entry.session])
            self._sessions[entry.session] = found[0] if found else _UNKNOWN_SESSION
        return self._sessions[entry.session]

    def day(self, entry: MessageRef) -> date:
        return local_day(entry.at, self.archive.settings.zone)

    def extent(self) -> tuple[int, int]:
        """The times of the oldest and newest message."""
        edge = self.archive.catalog.first_or_last_time
        return edge(self.scope, newest=False) or 0, edge(self.scope, newest=True) or 0

    def edge(self, *, newest: bool) -> TimelinePosition | None:
        return self._beyond(None, forward=not newest)

    def step(self, place: TimelinePosition, *, forward: bool) -> TimelinePosition | None:
        index = place.index + (1 if forward else -1)
        if 0 <= index < len(place.page.items):
            return TimelinePosition(place.page, index)
        return self._beyond(place.page.end if forward else place.page.start, forward=forward)

    def between(self, first: TimelinePosition, last: TimelinePosition) -> Iterator[TimelineItem]:
        place: TimelinePosition | None = first
        while place and place.order <= last.order:
            yield place.item
            place = self.step(place, forward=True)

    def at(self, moment: int) -> TimelinePosition | None:
        """The first item at or after a moment, or else the last of all."""
        page = self._page(moment)
        later = [
            (next(entry.at for entry in item.entries if entry.at >= moment), index)
            for index, item in enumerate(page.items)
            if item.entries[-1].at >= moment
        ]
        if later:
            return TimelinePosition(page, min(later)[1])
        return self._beyond(page.end, forward=True) or self.edge(newest=True)

    def find(self, entry: MessageRef, *, fold: bool = False) -> TimelinePosition | None:
        """Where a message is shown or folded away; failing that, what is nearest."""
        page, holder = self._page(entry.at), None
        for index, item in enumerate(page.items):
            if item.holds(entry):
                holder = TimelinePosition(page, index)
                if fold or not item.fold:
                    break
        return holder or self.at(entry.at)

    def reveal(self, entry: MessageRef) -> TimelinePosition | None:
        """Unfold or unhide whatever keeps a message out of sight."""
        if self.attrs(entry).type == "meta":
            self._revealed.add(entry.id_hash)
            self._pages.clear()
        place = self.find(entry)
        if place and place.item.fold and not place.item.open and place.item.holds(entry):
            self.toggle(place.item)
            place = self.find(entry)
        return place

    def toggle(self, fold: TimelineItem) -> None:
        self._toggled ^= {fold.entry.id_hash}
        self._pages.clear()

    def set_detail(self, detail: int) -> None:
        self.detail = detail
        self._toggled.clear()
        self._pages.clear()

    def day_edges(self, day: date) -> tuple[TimelinePosition, TimelinePosition] | None:
        start, end = day_bounds(day, self.archive.settings.zone)
        first, last = self._beyond(start, forward=True), self._beyond(end, forward=False)
        return (first, last) if first and last and first.order <= last.order else None

    def next_day(self, place: TimelinePosition, *, forward: bool) -> TimelinePosition | None:
        """The first item of the next or previous day that has any."""
        start, end = day_bounds(self.day(place.item.entry), self.archive.settings.zone)
        found = self._beyond(end if forward else start, forward=forward)
        edges = self.day_edges(self.day(found.item.entry)) if found else None
        return edges[0] if edges else None

    def next_session(self, place: TimelinePosition, *, forward: bool) -> TimelinePosition | None:
        """The first item of the next or previous stretch of another session."""
        found = self._leave_session(place, forward=forward)[1]
        return found if forward or not found else self._leave_session(found, forward=False)[0]

    def _leave_session(
        self, place: TimelinePosition, *, forward: bool
    ) -> tuple[TimelinePosition, TimelinePosition | None]:
        session = place.item.entry.session
        while (step := self.step(place, forward=forward)) and step.item.entry.session == session:
            place = step
        return place, step

    def _beyond(self, moment: int | None, *, forward: bool) -> TimelinePosition | None:
        """The nearest item on the far side of a page boundary."""
        while True:
            scope = self.scope.within(moment, None) if forward else self.scope.within(None, moment)
            at = self.archive.catalog.first_or_last_time(scope, newest=not forward)
            if at is None:
                return None
            page = self._page(at)
            if page.items:
                return TimelinePosition(page, 0 if forward else len(page.items) - 1)
            moment = page.end if forward else page.start

    def _page(self, moment: int) -> TimelinePage:
        for page in self._pages.values():
            if page.start <= moment < page.end:
                return page
        catalog, zone = self.archive.catalog, self.archive.settings.zone
        day = local_day(moment, zone)
        day_start, day_end = day_bounds(day, zone)
        start = day_start
        while True:
            cut = catalog.first_or_last_time(
                self.scope.within(start, day_end), newest=False, skip=PAGE_SIZE
            )
            end = day_end if cut is None else max(cut, start + 1)
            if moment < end or end == day_end:
                break
            start = end
        items = self._lay_out(catalog.entries(self.scope.within(start, end)))
        if items and start == day_start:
            items[0].new_day = day
        if len(self._pages) >= _CACHED_PAGES:
            del self._pages[next(iter(self._pages))]
        self._pages[start] = page = TimelinePage(start, end, items)
        return page

    def _lay_out(self, entries: list[MessageRef]) -> list[TimelineItem]:
        items: list[TimelineItem] = []
        session, speaker = None, None
        for turn in self._turns(entries):
            first = len(items)
            for item in self._folded(turn):
                items.append(item)
                if item.fold:
                    item.open = (self.detail > FOLDED) != (item.entry.id_hash in self._toggled)
                    items += (
                        TimelineItem([entry], nested=True) for entry in item.entries if item.open
                    )
                    speaker = None if item.open else speaker
                else:
                    voice = self.attrs(item.entry)
                    same = voice == speaker and len(items) - 1 > first
                    item.continues, speaker = same and voice.type == "text", voice
            items[first].new_session = turn[0].session != session
            session = turn[0].session
        return items

    def _turns(self, entries: list[MessageRef]) -> list[list[MessageRef]]:
        """A prompt and what followed it in its session, in the order of the prompts."""
        turns: list[list[MessageRef]] = []
        going: dict[int, list[MessageRef]] = {}
        for entry in entries:
            voice = self.attrs(entry)
            hidden = voice.type == "meta" and self.detail < EVERYTHING
            if hidden and entry.id_hash not in self._revealed:
                continue
            turn = going.get(entry.session)
            prompt = voice.typed and not entry.agent
            if turn is None or prompt or entry.at - turn[-1].at > _TURN_GAP_MS:
                going[entry.session] = turn = []
                turns.append(turn)
            turn.append(entry)
        return turns

    def _folded(self, turn: list[MessageRef]) -> list[TimelineItem]:
        items: list[TimelineItem] = []
        folds: dict[int, TimelineItem] = {}  # by subagent; 0 is the session's own run of tool calls
        for entry in turn:
            if not entry.agent and self.attrs(entry).type != "action":
                folds.pop(0, None)
                items.append(TimelineItem([entry]))
            elif entry.agent in folds:
                folds[entry.agent].entries.append(entry)
            else:
                folds[entry.agent] = TimelineItem([entry], "agent" if entry.agent else "tools")
                items.append(folds[entry.agent])
        return items


# The index can be rebuilt between two reads; these stand in until the next reload.
_UNKNOWN_VOICE = MessageAttrs("system", "meta", None, "", None, "", None, False, False)
_UNKNOWN_SESSION = SessionRow(0, "", "", None, None, None, "")
