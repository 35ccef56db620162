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
from indexing.index.catalog import Entry, Scope, Session, Voice
from indexing.memory import Memory

PAGE_SIZE = 4000
_CACHED_PAGES = 12
_TURN_GAP_MS = 30 * 60_000
# Levels of detail. The one between them shows tools, but no meta.
FOLDED, EVERYTHING = 0, 2


class Item(msgspec.Struct):
    """One stop of the cursor: a message, or a fold that stands for several."""

    entries: list[Entry]
    fold: Literal["tools", "agent"] | None = None
    open: bool = False
    nested: bool = False
    new_day: date | None = None
    new_session: bool = False
    continues: bool = False
    """The speaker is the one who spoke last, so needs no introduction."""

    @property
    def entry(self) -> Entry:
        return self.entries[0]

    def holds(self, entry: Entry) -> bool:
        return any(own.id_hash == entry.id_hash for own in self.entries)


class Page(msgspec.Struct, eq=False):
    start: int
    end: int
    items: list[Item]


class Place(msgspec.Struct):
    page: Page
    index: int

    @property
    def item(self) -> Item:
        return self.page.items[self.index]

    @property
    def order(self) -> tuple[int, int]:
        return self.page.start, self.index


class Timeline:
    def __init__(self, memory: Memory, scope: Scope | None = None, detail: int = FOLDED) -> None:
        self.memory = memory
        self.scope = replace(scope or Scope(), placed=True)
        self.detail = detail
        self._toggled: set[int] = set()
        self._revealed: set[int] = set()
        self.reload()

    def reload(self) -> None:
        """Drop what was read from the index."""
        self._pages: dict[int, Page] = {}
        self._voices: dict[int, Voice] = {}
        self._sessions: dict[int, Session] = {}

    def on(self, memory: Memory) -> Self:
        """The same view, for another thread."""
        twin = copy(self)
        twin.memory = memory
        twin.reload()
        return twin

    def voice(self, entry: Entry) -> Voice:
        if entry.voice not in self._voices:
            self._voices = self.memory.catalog.voices()
        return self._voices.get(entry.voice, _UNKNOWN_VOICE)

    def session(self, entry: Entry) -> Session:
        if entry.session not in self._sessions:
            found = self.memory.catalog.sessions([entry.session])
            self._sessions[entry.session] = found[0] if found else _UNKNOWN_SESSION
        return self._sessions[entry.session]

    def day(self, entry: Entry) -> date:
        return local_day(entry.at, self.memory.settings.zone)

    def extent(self) -> tuple[int, int]:
        """The times of the oldest and newest message."""
        edge = self.memory.catalog.edge
        return edge(self.scope, newest=False) or 0, edge(self.scope, newest=True) or 0

    def edge(self, *, newest: bool) -> Place | None:
        return self._beyond(None, forward=not newest)

    def step(self, place: Place, *, forward: bool) -> Place | None:
        index = place.index + (1 if forward else -1)
        if 0 <= index < len(place.page.items):
            return Place(place.page, index)
        return self._beyond(place.page.end if forward else place.page.start, forward=forward)

    def between(self, first: Place, last: Place) -> Iterator[Item]:
        place: Place | None = first
        while place and place.order <= last.order:
            yield place.item
            place = self.step(place, forward=True)

    def at(self, moment: int) -> Place | None:
        """The first item at or after a moment, or else the last of all."""
        page = self._page(moment)
        later = [
            (next(entry.at for entry in item.entries if entry.at >= moment), index)
            for index, item in enumerate(page.items)
            if item.entries[-1].at >= moment
        ]
        if later:
            return Place(page, min(later)[1])
        return self._beyond(page.end, forward=True) or self.edge(newest=True)

    def find(self, entry: Entry, *, fold: bool = False) -> Place | None:
        """Where a message is shown or folded away; failing that, what is nearest."""
        page, holder = self._page(entry.at), None
        for index, item in enumerate(page.items):
            if item.holds(entry):
                holder = Place(page, index)
                if fold or not item.fold:
                    break
        return holder or self.at(entry.at)

    def reveal(self, entry: Entry) -> Place | None:
        """Unfold or unhide whatever keeps a message out of sight."""
        if self.voice(entry).type == "meta":
            self._revealed.add(entry.id_hash)
            self._pages.clear()
        place = self.find(entry)
        if place and place.item.fold and not place.item.open and place.item.holds(entry):
            self.toggle(place.item)
            place = self.find(entry)
        return place

    def toggle(self, fold: Item) -> None:
        self._toggled ^= {fold.entry.id_hash}
        self._pages.clear()

    def set_detail(self, detail: int) -> None:
        self.detail = detail
        self._toggled.clear()
        self._pages.clear()

    def day_edges(self, day: date) -> tuple[Place, Place] | None:
        start, end = day_bounds(day, self.memory.settings.zone)
        first, last = self._beyond(start, forward=True), self._beyond(end, forward=False)
        return (first, last) if first and last and first.order <= last.order else None

    def next_day(self, place: Place, *, forward: bool) -> Place | None:
        """The first item of the next or previous day that has any."""
        start, end = day_bounds(self.day(place.item.entry), self.memory.settings.zone)
        found = self._beyond(end if forward else start, forward=forward)
        edges = self.day_edges(self.day(found.item.entry)) if found else None
        return edges[0] if edges else None

    def next_session(self, place: Place, *, forward: bool) -> Place | None:
        """The first item of the next or previous stretch of another session."""
        found = self._leave_session(place, forward=forward)[1]
        return found if forward or not found else self._leave_session(found, forward=False)[0]

    def _leave_session(self, place: Place, *, forward: bool) -> tuple[Place, Place | None]:
        session = place.item.entry.session
        while (step := self.step(place, forward=forward)) and step.item.entry.session == session:
            place = step
        return place, step

    def _beyond(self, moment: int | None, *, forward: bool) -> Place | None:
        """The nearest item on the far side of a page boundary."""
        while True:
            scope = self.scope.within(moment, None) if forward else self.scope.within(None, moment)
            at = self.memory.catalog.edge(scope, newest=not forward)
            if at is None:
                return None
            page = self._page(at)
            if page.items:
                return Place(page, 0 if forward else len(page.items) - 1)
            moment = page.end if forward else page.start

    def _page(self, moment: int) -> Page:
        for page in self._pages.values():
            if page.start <= moment < page.end:
                return page
        catalog, zone = self.memory.catalog, self.memory.settings.zone
        day = local_day(moment, zone)
        day_start, day_end = day_bounds(day, zone)
        start = day_start
        while True:
            cut = catalog.edge(self.scope.within(start, day_end), newest=False, skip=PAGE_SIZE)
            end = day_end if cut is None else max(cut, start + 1)
            if moment < end or end == day_end:
                break
            start = end
        items = self._lay_out(catalog.entries(self.scope.within(start, end)))
        if items and start == day_start:
            items[0].new_day = day
        if len(self._pages) >= _CACHED_PAGES:
            del self._pages[next(iter(self._pages))]
        self._pages[start] = page = Page(start, end, items)
        return page

    def _lay_out(self, entries: list[Entry]) -> list[Item]:
        items: list[Item] = []
        session, speaker = None, None
        for turn in self._turns(entries):
            first = len(items)
            for item in self._folded(turn):
                items.append(item)
                if item.fold:
                    item.open = (self.detail > FOLDED) != (item.entry.id_hash in self._toggled)
                    items += (Item([entry], nested=True) for entry in item.entries if item.open)
                    speaker = None if item.open else speaker
                else:
                    voice = self.voice(item.entry)
                    same = voice == speaker and len(items) - 1 > first
                    item.continues, speaker = same and voice.type == "text", voice
            items[first].new_session = turn[0].session != session
            session = turn[0].session
        return items

    def _turns(self, entries: list[Entry]) -> list[list[Entry]]:
        """A prompt and what followed it in its session, in the order of the prompts."""
        turns: list[list[Entry]] = []
        going: dict[int, list[Entry]] = {}
        for entry in entries:
            voice = self.voice(entry)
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

    def _folded(self, turn: list[Entry]) -> list[Item]:
        items: list[Item] = []
        folds: dict[int, Item] = {}  # by subagent; 0 is the session's own run of tool calls
        for entry in turn:
            if not entry.agent and self.voice(entry).type != "action":
                folds.pop(0, None)
                items.append(Item([entry]))
            elif entry.agent in folds:
                folds[entry.agent].entries.append(entry)
            else:
                folds[entry.agent] = Item([entry], "agent" if entry.agent else "tools")
                items.append(folds[entry.agent])
        return items


# The index can be rebuilt between two reads; these stand in until the next reload.
_UNKNOWN_VOICE = Voice("system", "meta", None, "", None, "", None, False, False)
_UNKNOWN_SESSION = Session(0, "", "", None, None, None, "")
