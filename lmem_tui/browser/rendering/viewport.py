"""Scrolling without a total height: the top of the screen is a row of one message."""

from collections.abc import Iterator
from itertools import islice

import msgspec

from indexing.timeline.by_day import Timeline, TimelineItem, TimelinePosition
from lmem_tui.browser.rendering.message_layout import LayoutRow, MessageLayout, RenderOptions

_CACHED_SHEETS = 160
_CACHED_BYTES = 8 << 20


class RowPosition(msgspec.Struct):
    """One row of the whole timeline."""

    place: TimelinePosition
    block: int = 0
    row: int = 0

    @property
    def order(self) -> tuple[int, ...]:
        return *self.place.order, self.block, self.row


class ViewAnchor(msgspec.Struct, frozen=True):
    """A view in terms that survive a resize, an unfolding or new messages."""

    top: TimelineItem
    offset: int
    row: int
    cursor: TimelineItem

    @classmethod
    def around(cls, place: TimelinePosition | None, above: int) -> "ViewAnchor | None":
        """The cursor on an item, with so many rows above it."""
        return cls(place.item, -1, -above, place.item) if place else None


class Viewport:
    def __init__(self, timeline: Timeline, look: RenderOptions) -> None:
        self.timeline = timeline
        self.look = look
        self.height = 1
        self.top: RowPosition | None = None
        self.cursor: TimelinePosition | None = None
        self._sheets: dict[int, MessageLayout] = {}
        self._cached_bytes = 0
        self._shown: list[tuple[RowPosition, MessageLayout, LayoutRow]] | None = None

    def sheet(self, place: TimelinePosition) -> MessageLayout:
        item = place.item
        if id(item) not in self._sheets:  # the sheet keeps its item, and so its id, alive
            self._cached_bytes += item.entry.length
            while self._sheets and (
                len(self._sheets) >= _CACHED_SHEETS
                or self._cached_bytes > _CACHED_BYTES + item.entry.length
            ):
                self._cached_bytes -= self._sheets.pop(next(iter(self._sheets))).item.entry.length
            self._sheets[id(item)] = MessageLayout(self.timeline, item, self.look)
        return self._sheets[id(item)]

    def shown(self) -> list[tuple[RowPosition, MessageLayout, LayoutRow]]:
        if self._shown is None:
            spots = islice(self._rows(self.top, forward=True), self.height) if self.top else ()
            self._shown = [
                (s, sheet := self.sheet(s.place), sheet.block(s.block)[s.row]) for s in spots
            ]
        return self._shown

    def at_end(self, newest: int) -> bool:
        """Whether the last row is on screen with the cursor on its message.

        The index may have gained or lost days since `newest` was the time of its newest message.
        """
        if not (self.cursor and self.shown()):
            return True
        page = self.cursor.page
        if self.cursor.index < len(page.items) - 1 or self._below_screen(self.cursor):
            return False
        if page.end > newest:
            return True
        after = self.timeline.step(self.cursor, forward=True)
        return after.item.entry.at > newest if after else self.timeline.extent()[1] >= newest

    def bookmark(self) -> ViewAnchor | None:
        if not (self.top and self.cursor):
            return None
        row = self.sheet(self.top.place).block(self.top.block)[self.top.row]
        offset = row.offset + row.start if row.offset >= 0 else -1
        return ViewAnchor(self.top.place.item, offset, self.top.row, self.cursor.item)

    def restore(self, mark: ViewAnchor | None) -> None:
        """Lay everything out again, and return to a bookmark; with none, go to the newest."""
        self._sheets.clear()
        self._cached_bytes = 0
        top = self.refind(mark.top) if mark else None
        if not (mark and top):
            self.go_to_edge(newest=True)
            return
        self.cursor, sheet = self.refind(mark.cursor), self.sheet(top)
        if mark.offset >= 0:
            self._set_top(RowPosition(top, *sheet.row_of(mark.offset)))
        elif mark.row < 0:
            self._set_top(self._moved(RowPosition(top), mark.row))
        else:
            self._set_top(RowPosition(top, 0, min(mark.row, len(sheet.block(0)) - 1)))

    def refind(self, item: TimelineItem) -> TimelinePosition | None:
        return self.timeline.find(item.entry, fold=bool(item.fold))

    def go_to_edge(self, *, newest: bool) -> None:
        self.cursor = self.timeline.edge(newest=newest)
        if self.cursor is None:
            self.top, self._shown = None, None
        else:
            self._set_top(self._last_row(self.cursor) if newest else RowPosition(self.cursor))

    def jump(self, place: TimelinePosition, *, offset: int | None = None, above: int = 0) -> None:
        """Put the cursor on an item, with so many rows above it or above one of its characters."""
        self.cursor, spot = place, RowPosition(place)
        if offset is not None:
            deep = RowPosition(place, *self.sheet(place).row_of(offset))
            if deep.block or deep.row + above >= self.height - 2:
                spot = deep
        # The first row on screen lies under the day's heading, unless it is that heading.
        self._set_top(self._moved(spot, -max(above, 0 if place.item.new_day else 1)))

    def scroll(self, rows: int) -> None:
        """Scroll, taking the cursor along when it would leave the screen."""
        if not (self.top and self.cursor):
            return
        before = self.top.order
        self._set_top(self._moved(self.top, rows))
        if self.top.order == before:
            self.cursor = self.timeline.edge(newest=rows > 0)
            return
        places = [spot.place for spot, _, row in self.shown()[1:] if row.kind in ("label", "text")]
        if places and self.cursor.order < places[0].order:
            self.cursor = places[0]
        elif places and self.cursor.order > places[-1].order:
            self.cursor = places[-1]

    def step(self, *, forward: bool) -> None:
        """Move the cursor by one item, but first scroll through one that runs off the screen."""
        if not (self.top and self.cursor):
            return
        stride = max(self.height // 3, 1)
        if self._below_screen(self.cursor) if forward else self._above_screen(self.cursor):
            self._scroll_towards(self.cursor, forward=forward, most=stride)
        elif place := self.timeline.step(self.cursor, forward=forward):
            self.cursor = place
            self._scroll_towards(place, forward=forward, most=max(self.height - 4, 1))

    def show_cursor(self) -> None:
        rows = self.shown()[1:]
        if self.cursor and not any(spot.place.order == self.cursor.order for spot, _, _ in rows):
            self.jump(self.cursor, above=self.height // 3)

    def _scroll_towards(self, place: TimelinePosition, *, forward: bool, most: int) -> None:
        """Scroll until an item's far end is on screen, by `most` rows at most."""
        assert self.top
        if forward:
            beyond = islice(self._rows(self.shown()[-1][0], forward=True), 1, most + 1)
            rows = sum(spot.place.order <= place.order for spot in beyond)
        else:
            beyond = islice(self._rows(self.top, forward=False), most)
            rows = -sum(spot.place.order >= place.order for spot in beyond)
        if rows:
            self._set_top(self._moved(self.top, rows))

    def _above_screen(self, place: TimelinePosition) -> bool:
        assert self.top
        hidden = self.top.place.order >= place.order and self.shown()[0][2].kind != "day"
        return hidden and self._moved(self.top, -1).order != self.top.order

    def _below_screen(self, place: TimelinePosition) -> bool:
        last = self.shown()[-1][0]
        return last.place.order <= place.order and last.order < self._last_row(place).order

    def _set_top(self, spot: RowPosition) -> None:
        self.top, self._shown = spot, None
        if missing := self.height - len(self.shown()):
            self.top, self._shown = self._moved(spot, -missing), None

    def _moved(self, spot: RowPosition, rows: int) -> RowPosition:
        *_, last = islice(self._rows(spot, forward=rows > 0), abs(rows) + 1)
        return last

    def _last_row(self, place: TimelinePosition) -> RowPosition:
        sheet = self.sheet(place)
        return RowPosition(
            place, sheet.block_count - 1, len(sheet.block(sheet.block_count - 1)) - 1
        )

    def _rows(self, spot: RowPosition, *, forward: bool) -> Iterator[RowPosition]:
        """This row, and each one beyond it."""
        while True:
            sheet = self.sheet(spot.place)
            stop = len(sheet.block(spot.block)) if forward else -1
            for row in range(spot.row, stop, 1 if forward else -1):
                yield RowPosition(spot.place, spot.block, row)
            block = spot.block + (1 if forward else -1)
            if 0 <= block < sheet.block_count:
                spot = RowPosition(spot.place, block, 0 if forward else len(sheet.block(block)) - 1)
            elif place := self.timeline.step(spot.place, forward=forward):
                spot = RowPosition(place) if forward else self._last_row(place)
            else:
                return
