"""Scrolling without a total height: the top of the screen is addressed as a row of one item."""

from collections.abc import Iterator
from itertools import islice

import msgspec

from indexing.facade.timeline import ItemSource, TimelineItem, TimelinePosition
from lmem_tui.browser.rendering.message_layout import MessageLayout
from lmem_tui.browser.rendering.rows import LayoutRow, RenderOptions

_CACHED_LAYOUTS = 160
_CACHED_BYTES = 8 << 20


class RowPosition(msgspec.Struct):
    """The address of a row: an item, a block of its layout, and a row of that block."""

    position: TimelinePosition
    block: int = 0
    row: int = 0

    @property
    def order(self) -> tuple[int, ...]:
        return *self.position.order, self.block, self.row


class ViewAnchor(msgspec.Struct, frozen=True):
    """A scroll position and cursor that stay valid after a resize, unfolding or new messages."""

    top: TimelineItem
    offset: int
    row: int
    cursor: TimelineItem

    @classmethod
    def around(cls, position: TimelinePosition | None, above: int) -> "ViewAnchor | None":
        """Return an anchor with the cursor on an item and `above` rows above it."""
        return cls(position.item, -1, -above, position.item) if position else None


class Viewport:
    """The scroll position and cursor in an item source, with a bounded cache of layouts."""

    def __init__(self, source: ItemSource, options: RenderOptions) -> None:
        self.source = source
        self.options = options
        self.height = 1
        self.top: RowPosition | None = None
        self.cursor: TimelinePosition | None = None
        self._layouts: dict[int, MessageLayout] = {}
        self._cached_bytes = 0
        self._shown: list[tuple[RowPosition, MessageLayout, LayoutRow]] | None = None

    def layout(self, position: TimelinePosition) -> MessageLayout:
        item = position.item
        if id(item) not in self._layouts:  # the layout keeps its item, and so its id, alive
            self._cached_bytes += item.ref.length
            while self._layouts and (
                len(self._layouts) >= _CACHED_LAYOUTS
                or self._cached_bytes > _CACHED_BYTES + item.ref.length
            ):
                self._cached_bytes -= self._layouts.pop(next(iter(self._layouts))).item.ref.length
            self._layouts[id(item)] = MessageLayout(self.source, item, self.options)
        return self._layouts[id(item)]

    def visible_rows(self) -> list[tuple[RowPosition, MessageLayout, LayoutRow]]:
        """Return the address, layout and content of each row on screen."""
        if self._shown is None:
            rows = islice(self._rows(self.top, forward=True), self.height) if self.top else ()
            self._shown = [
                (at, layout := self.layout(at.position), layout.block(at.block)[at.row])
                for at in rows
            ]
        return self._shown

    def at_end(self, newest: int) -> bool:
        """Return True if the last row is on screen and the cursor is on its message.

        `newest` is the time of the newest message before the index last changed.
        """
        if not (self.cursor and self.visible_rows()):
            return True
        page = self.cursor.page
        if self.cursor.index < len(page.items) - 1 or self._below_screen(self.cursor):
            return False
        if page.end > newest:
            return True
        after = self.source.step(self.cursor, forward=True)
        return after.item.ref.at > newest if after else self.source.extent()[1] >= newest

    def anchor(self) -> ViewAnchor | None:
        if not (self.top and self.cursor):
            return None
        row = self.layout(self.top.position).block(self.top.block)[self.top.row]
        offset = row.offset + row.start if row.offset >= 0 else -1
        return ViewAnchor(self.top.position.item, offset, self.top.row, self.cursor.item)

    def restore(self, anchor: ViewAnchor | None) -> None:
        """Drop all layouts and return to an anchor, or to the newest item if there is none."""
        self._layouts.clear()
        self._cached_bytes = 0
        top = self.refind(anchor.top) if anchor else None
        if not (anchor and top):
            self.go_to_edge(newest=True)
            return
        self.cursor, layout = self.refind(anchor.cursor), self.layout(top)
        if anchor.offset >= 0:
            self._set_top(RowPosition(top, *layout.row_of(anchor.offset)))
        elif anchor.row < 0:
            self._set_top(self._moved(RowPosition(top), anchor.row))
        else:
            self._set_top(RowPosition(top, 0, min(anchor.row, len(layout.block(0)) - 1)))

    def refind(self, item: TimelineItem) -> TimelinePosition | None:
        """Return an item's position after the source was reloaded."""
        return self.source.find(item.ref, fold=bool(item.fold))

    def go_to_edge(self, *, newest: bool) -> None:
        self.cursor = self.source.edge(newest=newest)
        if self.cursor is None:
            self.top, self._shown = None, None
        else:
            self._set_top(self._last_row(self.cursor) if newest else RowPosition(self.cursor))

    def jump(
        self, position: TimelinePosition, *, offset: int | None = None, above: int = 0
    ) -> None:
        """Put the cursor on an item, with `above` rows above it or above the text at `offset`."""
        self.cursor, at = position, RowPosition(position)
        if offset is not None:
            deep = RowPosition(position, *self.layout(position).row_of(offset))
            if deep.block or deep.row + above >= self.height - 2:
                at = deep
        # The first row on screen lies under the day's heading, unless it is that heading.
        self._set_top(self._moved(at, -max(above, 0 if position.item.new_day else 1)))

    def scroll(self, rows: int) -> None:
        """Scroll, taking the cursor along when it would leave the screen."""
        if not (self.top and self.cursor):
            return
        before = self.top.order
        self._set_top(self._moved(self.top, rows))
        if self.top.order == before:
            self.cursor = self.source.edge(newest=rows > 0)
            return
        positions = [
            at.position for at, _, row in self.visible_rows()[1:] if row.kind in ("label", "text")
        ]
        if positions and self.cursor.order < positions[0].order:
            self.cursor = positions[0]
        elif positions and self.cursor.order > positions[-1].order:
            self.cursor = positions[-1]

    def step(self, *, forward: bool) -> None:
        """Move the cursor by one item, but first scroll through one that runs off the screen."""
        if not (self.top and self.cursor):
            return
        stride = max(self.height // 3, 1)
        if self._below_screen(self.cursor) if forward else self._above_screen(self.cursor):
            self._scroll_towards(self.cursor, forward=forward, limit=stride)
        elif position := self.source.step(self.cursor, forward=forward):
            self.cursor = position
            self._scroll_towards(position, forward=forward, limit=max(self.height - 4, 1))

    def show_cursor(self) -> None:
        """Scroll to the cursor if it is off screen."""
        rows = self.visible_rows()[1:]
        if self.cursor and not any(at.position.order == self.cursor.order for at, _, _ in rows):
            self.jump(self.cursor, above=self.height // 3)

    def _scroll_towards(self, position: TimelinePosition, *, forward: bool, limit: int) -> None:
        """Scroll until an item's far end is on screen, by at most `limit` rows."""
        assert self.top
        if forward:
            beyond = islice(self._rows(self.visible_rows()[-1][0], forward=True), 1, limit + 1)
            rows = sum(at.position.order <= position.order for at in beyond)
        else:
            beyond = islice(self._rows(self.top, forward=False), limit)
            rows = -sum(at.position.order >= position.order for at in beyond)
        if rows:
            self._set_top(self._moved(self.top, rows))

    def _above_screen(self, position: TimelinePosition) -> bool:
        assert self.top
        hidden = (
            self.top.position.order >= position.order and self.visible_rows()[0][2].kind != "day"
        )
        return hidden and self._moved(self.top, -1).order != self.top.order

    def _below_screen(self, position: TimelinePosition) -> bool:
        last = self.visible_rows()[-1][0]
        return last.position.order <= position.order and last.order < self._last_row(position).order

    def _set_top(self, at: RowPosition) -> None:
        self.top, self._shown = at, None
        if missing := self.height - len(self.visible_rows()):
            self.top, self._shown = self._moved(at, -missing), None

    def _moved(self, at: RowPosition, rows: int) -> RowPosition:
        *_, last = islice(self._rows(at, forward=rows > 0), abs(rows) + 1)
        return last

    def _last_row(self, position: TimelinePosition) -> RowPosition:
        layout = self.layout(position)
        return RowPosition(
            position, layout.block_count - 1, len(layout.block(layout.block_count - 1)) - 1
        )

    def _rows(self, at: RowPosition, *, forward: bool) -> Iterator[RowPosition]:
        """Yield this row and all rows after or before it."""
        while True:
            layout = self.layout(at.position)
            stop = len(layout.block(at.block)) if forward else -1
            for row in range(at.row, stop, 1 if forward else -1):
                yield RowPosition(at.position, at.block, row)
            block = at.block + (1 if forward else -1)
            if 0 <= block < layout.block_count:
                at = RowPosition(at.position, block, 0 if forward else len(layout.block(block)) - 1)
            elif position := self.source.step(at.position, forward=forward):
                at = RowPosition(position) if forward else self._last_row(position)
            else:
                return
