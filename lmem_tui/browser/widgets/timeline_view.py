"""The widget that shows a timeline, with its cursor, its span and the mouse."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import BindingType
from textual.message import Message
from textual.strip import Strip

from indexing.index.catalog import MessageRef
from indexing.retrieval.answer import ParsedQuery
from indexing.timeline.by_day import Timeline, TimelineItem, TimelinePosition
from lmem_tui.browser import bindings
from lmem_tui.browser.rendering.markdown import LexerCache
from lmem_tui.browser.rendering.message_layout import GUTTER, RenderOptions, day_row
from lmem_tui.browser.rendering.painting import RowState, paint, paint_day, with_rail
from lmem_tui.browser.rendering.viewport import RowPosition, ViewAnchor, Viewport
from lmem_tui.browser.rendering.wrapping import offset_at
from lmem_tui.browser.theme import palette
from lmem_tui.browser.widgets.line_widget import LineWidget

_LONGEST_ROW = 150
_WHEEL_ROWS = 3
_MARGIN = 2  # a cell for a hanging space, and the rail


class TimelineView(LineWidget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [*bindings.READING]

    class Jumping(Message):
        """The view is leaving this bookmark for somewhere far."""

        def __init__(self, bookmark: ViewAnchor | None) -> None:
            super().__init__()
            self.bookmark = bookmark

    def __init__(self, timeline: Timeline, on_move: Callable[[], None]) -> None:
        """`on_move` is no message, which would have the lines around follow a frame later."""
        super().__init__()
        self._on_move = on_move
        self.view = Viewport(timeline, RenderOptions(80, palette(True), LexerCache()))
        self.placeholder: list[str] = []
        self.span_start: TimelinePosition | None = None
        self.awaited: ViewAnchor | None = None
        """A place that the index has lost, as in a rebuild. Moving elsewhere gives it up."""
        self._drag: tuple[MessageRef, tuple[int, int]] | None = None
        self._pressed: tuple[TimelinePosition, int] | None = None
        self._extent = (0, 0)
        self._width = 0
        self._frame: list[Strip] | None = None

    @property
    def timeline(self) -> Timeline:
        return self.view.timeline

    @property
    def dragged(self) -> tuple[int, int] | None:
        """The characters selected, as long as the cursor is on the text that they were taken in."""
        if not (self._drag and self.view.cursor):
            return None
        (then, ends), item = self._drag, self.view.cursor.item
        same = (item.entry.id_hash, item.entry.digest) == (then.id_hash, then.digest)
        return ends if same and not item.fold else None

    def span(self) -> tuple[TimelinePosition, TimelinePosition] | None:
        """The span's first and last item; without one, the cursor's twice."""
        if self.view.cursor is None:
            return None
        ends = sorted(
            (self.span_start or self.view.cursor, self.view.cursor), key=lambda p: p.order
        )
        return ends[0], ends[1]

    def clear_span(self) -> None:
        self.span_start = self._drag = None
        self.moved()

    def show(
        self, timeline: Timeline, mark: ViewAnchor | None, query: ParsedQuery | None = None
    ) -> None:
        self.view.timeline, self.view.look.query = timeline, query
        self.span_start = self._drag = self.awaited = None
        timeline.reload()
        self._extent = timeline.extent()
        self.view.restore(mark)
        self.moved()

    def lay_out_again(
        self, change: Callable[[], object] | None = None, follow: bool = False
    ) -> None:
        """Make a change that moves rows, keeping the same text on screen."""
        view = self.view
        selecting = self.span_start or self.dragged
        following = follow and not selecting and view.at_end(self._extent[1])
        mark = self.awaited or (None if following else view.bookmark())
        if change:
            change()
        view.restore(mark)
        self.span_start = self.span_start and view.refind(self.span_start.item)
        self._extent = self.timeline.extent()
        self.moved()
        found = mark and view.cursor and view.cursor.item.holds(mark.cursor.entry)
        self.awaited = None if found else mark

    def highlight(self, query: ParsedQuery) -> None:
        self.view.look.query = query
        self.lay_out_again()

    def reload(self, *, follow: bool) -> None:
        self.lay_out_again(self.timeline.reload, follow)

    def jump(
        self, place: TimelinePosition | None, *, offset: int | None = None, above: int = 0
    ) -> None:
        if place:
            self.view.jump(place, offset=offset, above=above)
            self._drag = None
            self.moved()

    def open_at(self, entry: MessageRef, offset: int | None = None) -> None:
        """Jump to a message, unfolded, with what led to it above."""
        self.lay_out_again(partial(self.timeline.reveal, entry))
        place = self.timeline.find(entry)
        if place and not place.item.fold and self.view.sheet(place).is_cut:
            self.toggle(place.item)
        self.jump(place, offset=offset, above=self.view.height // 3)

    def toggle(self, item: TimelineItem) -> None:
        def change() -> None:
            if item.fold:
                self.timeline.toggle(item)
            else:
                self.view.look.toggled ^= {item.entry.id_hash}

        self.lay_out_again(change)
        self.keep_cursor_in_view()

    def keep_cursor_in_view(self) -> None:
        self.view.show_cursor()
        self.moved()

    def moved(self) -> None:
        self._frame = None
        if self.view.cursor:
            self.awaited = None
        self.refresh()
        self._on_move()

    def action_step(self, forward: bool) -> None:
        self.view.step(forward=forward)
        self._drag = None
        self.moved()

    def action_page(self, pages: float) -> None:
        self._scroll(round(pages * max(self.view.height - 2, 2)))

    def action_day(self, forward: bool) -> None:
        if self.view.cursor:
            self.jump(self.timeline.next_day(self.view.cursor, forward=forward))

    def action_edge(self, newest: bool) -> None:
        self.post_message(self.Jumping(self.view.bookmark()))
        self.view.go_to_edge(newest=newest)
        self.moved()

    def action_span(self) -> None:
        self.span_start, self._drag = None if self.span_start else self.view.cursor, None
        self.moved()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._fit(restyle=True))

    def on_resize(self) -> None:
        self._fit()

    def _fit(self, restyle: bool = False) -> None:
        width, height = self.size
        view = self.view
        if width and (restyle or (width, height) != (self._width, view.height)):

            def change() -> None:
                self._width, view.height = width, max(height, 1)
                view.look.width = min(width - GUTTER - _MARGIN, _LONGEST_ROW)
                view.look.colours = self.palette

            self.lay_out_again(change, follow=True)
            view.show_cursor()

    def _scroll(self, rows: int) -> None:
        self.view.scroll(rows)
        self.moved()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self._scroll(_WHEEL_ROWS)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self._scroll(-_WHEEL_ROWS)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button != 1 or not self.view.shown():
            return
        if event.x == self._width - 1:
            first, last = self._extent
            self.post_message(self.Jumping(self.view.bookmark()))
            share = event.y / max(self.view.height - 1, 1)
            self.jump(self.timeline.at(first + round((last - first) * share)))
            return
        spot, offset = self._under(event)
        self._pressed, self.view.cursor = (spot.place, offset), spot.place
        self.capture_mouse()
        self.clear_span()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if not (self._pressed and self.view.shown()):
            return
        if event.y < 1 or event.y >= self.view.height - 1:
            self.view.scroll(-1 if event.y < 1 else 1)
        (place, start), (spot, end) = self._pressed, self._under(event)
        self.view.cursor = spot.place
        if spot.place.order == place.order:
            ends = (min(start, end), max(start, end) + 1)
            self.span_start, self._drag = None, (place.item.entry, ends) if start != end else None
        else:
            self.span_start, self._drag = place, None
        self.moved()

    def on_mouse_up(self) -> None:
        self._pressed = None
        self.release_mouse()

    async def on_click(self, event: events.Click) -> None:
        cursor = self.view.cursor
        if cursor and not (self.span_start or self.dragged) and event.x < self._width - 1:
            clicks_needed = 1 if cursor.item.fold else 2
            if event.chain == clicks_needed:
                await self.run_action("screen.choose")

    def _under(self, event: events.MouseEvent) -> tuple[RowPosition, int]:
        """The row under the mouse, and the offset in its message."""
        shown = self.view.shown()
        spot, sheet, row = shown[min(max(event.y, 0), len(shown) - 1)]
        if row.offset < 0:
            after = any(other.offset >= 0 for other in sheet.block(spot.block)[: spot.row])
            return spot, len(sheet.message.text) if after and sheet.message else 0
        cells = event.x - GUTTER - sheet.indent
        return spot, row.offset + min(offset_at(row.text, cells, row.start), row.end)

    @property
    def ground(self) -> Style:
        return self.palette.page

    def lines(self) -> list[Strip]:
        if self._frame is None or self.size != (self._width, self.view.height):
            self._fit()
            self._frame = self._paint() if self.view.shown() else self._paint_placeholder()
        return self._frame

    def _paint(self) -> list[Strip]:
        view, colours, width = self.view, self.view.look.colours, self._width - 1
        span = self.span() if self.span_start else None
        here = view.cursor.order if view.cursor else None
        thumb = round(self.progress() * (view.height - 1))
        shown, strips = view.shown(), []
        for y, (spot, sheet, row) in enumerate(shown):
            order = spot.place.order
            spanned = span is not None and span[0].order <= order <= span[1].order
            state = RowState(order == here, spanned, self.dragged if order == here else None)
            if not row.painted or row.painted[0] != (state, y == thumb):
                strip = with_rail(paint(sheet, row, width, colours, state), y == thumb, colours)
                row.painted = ((state, y == thumb), strip)
            strips.append(row.painted[1])
        # The day's heading stays at the top, until the next one reaches it.
        if not any(row.kind == "day" for _, _, row in shown[:2]):
            heading = day_row(self.timeline, self.timeline.day(shown[0][0].place.item.entry))
            strips[0] = with_rail(paint_day(heading, width, colours), thumb == 0, colours)
        blank = Strip.blank(width, colours.page)
        strips += [with_rail(blank, y == thumb, colours) for y in range(len(strips), view.height)]
        if view.look.lexers.wanted:
            self._load_lexers()
        return strips

    def _paint_placeholder(self) -> list[Strip]:
        colours = self.view.look.colours
        left = max((self._width - max(map(len, self.placeholder), default=0)) // 2, 1)
        strips = [Strip([])] * max((self.view.height - len(self.placeholder)) // 3, 0)
        for number, line in enumerate(self.placeholder):
            style = colours.primary if line.startswith(" ") else colours.text
            style += colours.strong if number == 0 else None
            strips.append(Strip([Segment(" " * left + line, colours.page + style)]))
        return [strip.adjust_cell_length(self._width, colours.page) for strip in strips]

    def progress(self) -> float:
        """Where the cursor is in time, from 0 at the oldest message to 1 at the newest."""
        first, last = self._extent
        if self.view.cursor is None or last <= first:
            return 1
        return min(max((self.view.cursor.item.entry.at - first) / (last - first), 0), 1)

    def _load_lexers(self) -> None:
        lexers = self.view.look.lexers
        wanted, lexers.wanted = lexers.wanted, set()

        async def load() -> None:
            await asyncio.to_thread(lexers.load, wanted)
            self.lay_out_again()

        self.call_after_refresh(lambda: self.run_worker(load()))
