"""The widget that shows an item source, with its cursor, selection and mouse handling."""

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

from indexing.facade.search import ParsedQuery
from indexing.facade.timeline import (
    ItemSource,
    MessageRef,
    TimelineItem,
    TimelinePosition,
    ToolCall,
)
from lmem_tui.browser import bindings
from lmem_tui.browser.rendering.cell_widths import use_terminal_widths
from lmem_tui.browser.rendering.markdown import LexerCache, code_blocks
from lmem_tui.browser.rendering.painting import RowState, paint, paint_day, with_rail
from lmem_tui.browser.rendering.rows import GUTTER, RenderOptions, day_row, hit_group_row
from lmem_tui.browser.rendering.viewport import RowPosition, ViewAnchor, Viewport
from lmem_tui.browser.rendering.wrapping import offset_at
from lmem_tui.browser.theme import palette
from lmem_tui.browser.widgets.line_widget import LineWidget

_MAX_ROW_WIDTH = 150
_WHEEL_ROWS = 3
_MARGIN = 2  # a cell for a hanging space, and the rail

_FRAME_SECONDS = 0.02  # by then a frame has been written to the terminal


class TimelineView(LineWidget, can_focus=True):
    """Draws only the rows on screen, so that a frame's cost does not depend on the archive."""

    BINDINGS: ClassVar[list[BindingType]] = [*bindings.TIMELINE]

    class Jumping(Message):
        """The cursor is about to jump far away from `origin`."""

        def __init__(self, anchor: ViewAnchor | None) -> None:
            super().__init__()
            self.origin = anchor

    class Chosen(Message):
        """The item under the cursor was activated with the mouse."""

    def __init__(self, source: ItemSource, on_move: Callable[[], None]) -> None:
        super().__init__()
        use_terminal_widths()
        # A callback, not a Message, so that the status bar updates in the same frame.
        self._on_move = on_move
        self.viewport = Viewport(source, RenderOptions(80, palette(True), LexerCache()))
        self.placeholder: list[str] = []
        self.span_start: TimelinePosition | None = None
        self.pending_anchor: ViewAnchor | None = None
        """Where to return once a rebuilt index has the message again. Moving clears it."""
        self._drag: tuple[MessageRef, tuple[int, int]] | None = None
        self._pressed: tuple[TimelinePosition, int] | None = None
        self._extent = (0, 0)
        self._last_item: tuple[TimelinePosition | None, bool] = (None, False)
        self._width = 0
        self._frame: list[Strip] | None = None

    @property
    def source(self) -> ItemSource:
        return self.viewport.source

    @property
    def current_item(self) -> TimelineItem | None:
        return self.viewport.cursor.item if self.viewport.cursor else None

    def current_calls(self) -> list[ToolCall]:
        """Return the tool call under the cursor, or all those in its fold."""
        return self.source.calls(self.current_item.refs if self.current_item else [])

    def current_code_blocks(self) -> list[str]:
        """Return the fenced code blocks of the message under the cursor, without their fences."""
        item = self.current_item
        message = self.source.message(item.ref) if item and not item.fold else None
        text = message.text if message else ""
        inner = (text[code.inner_start : code.inner_end] for code in code_blocks(text))
        return [block.strip("\r\n") for block in inner if block.strip()]

    @property
    def selecting(self) -> bool:
        return bool(self.span_start or self.dragged)

    @property
    def dragged(self) -> tuple[int, int] | None:
        """The range of characters selected with the mouse, while the cursor is on their message."""
        if not (self._drag and self.viewport.cursor):
            return None
        (ref, ends), item = self._drag, self.viewport.cursor.item
        same = (item.ref.id_hash, item.ref.digest) == (ref.id_hash, ref.digest)
        return ends if same and not item.fold else None

    def span(self) -> tuple[TimelinePosition, TimelinePosition] | None:
        """Return the span's first and last item; without a span, the cursor's item twice."""
        if self.viewport.cursor is None:
            return None
        ends = sorted(
            (self.span_start or self.viewport.cursor, self.viewport.cursor), key=lambda p: p.order
        )
        return ends[0], ends[1]

    def take_focus(self) -> None:
        """Take the focus now; `focus()` would wait for the message queue."""
        self.screen.set_focus(self)

    def clear_span(self) -> None:
        self.span_start = self._drag = None
        self.moved()

    def show(
        self, source: ItemSource, anchor: ViewAnchor | None, query: ParsedQuery | None = None
    ) -> None:
        """Switch to a source at an anchor, or at its newest item, and highlight a query."""
        self.viewport.source, self.viewport.options.query = source, query
        self.span_start = self._drag = self.pending_anchor = None
        self.viewport.options.stored.clear()
        source.reload()
        self._extent = source.extent()
        self.viewport.restore(anchor)
        self.moved()

    def relayout(self, change: Callable[[], object] | None = None, follow: bool = False) -> None:
        """Apply a change that moves rows, and keep the same text on screen.

        With `follow`, a view that was at the end moves to the new end.
        """
        viewport = self.viewport
        following = follow and not self.selecting and viewport.at_end(self._extent[1])
        anchor = self.pending_anchor or (None if following else viewport.anchor())
        if change:
            change()
        viewport.restore(anchor)
        self.span_start = self.span_start and viewport.refind(self.span_start.item)
        self._extent = self.source.extent()
        self.moved()
        found = anchor and viewport.cursor and viewport.cursor.item.contains(anchor.cursor.ref)
        self.pending_anchor = None if found else anchor

    def highlight(self, query: ParsedQuery) -> None:
        self.viewport.options.query = query
        self.relayout()

    def reload(self, *, follow: bool) -> None:
        self.relayout(self.source.reload, follow)

    def jump(
        self, position: TimelinePosition | None, *, offset: int | None = None, above: int = 0
    ) -> None:
        if position:
            self.viewport.jump(position, offset=offset, above=above)
            self._drag = None
            self.moved()

    def open_at(self, ref: MessageRef, offset: int | None = None) -> None:
        """Unfold a message and jump to it, leaving some context above."""
        self.relayout(partial(self.source.reveal, ref))
        position = self.source.find(ref)
        if position and not position.item.fold:
            viewport = self.viewport
            if viewport.layout(position).is_truncated:
                self.toggle(position.item)
            if offset is not None and not viewport.layout(position).is_verbatim:
                if (match := viewport.layout(position).first_match()) is not None:
                    offset = match
                elif viewport.options.highlights(self._stored_text(ref)):
                    self.relayout(partial(viewport.options.stored.add, ref.id_hash))
                    if viewport.layout(position).is_truncated:
                        self.toggle(position.item)
                else:
                    offset = None
        self.jump(position, offset=offset, above=self.viewport.height // 3)

    def _stored_text(self, ref: MessageRef) -> str:
        message = self.source.message(ref)
        return message.text if message else ""

    def toggle(self, item: TimelineItem) -> None:
        """Open or close a fold, or expand or collapse a message."""

        def change() -> None:
            if item.fold:
                self.source.toggle(item)
            else:
                self.viewport.options.toggled ^= {item.ref.id_hash}

        self.relayout(change)
        self.keep_cursor_in_view()

    def toggle_current(self) -> None:
        if item := self.current_item:
            self.toggle(item)

    def step_session(self, forward: bool) -> None:
        if cursor := self.viewport.cursor:
            self.jump(self.source.next_session(cursor, forward=forward))

    def keep_cursor_in_view(self) -> None:
        self.viewport.show_cursor()
        self.moved()

    def moved(self) -> None:
        """Repaint after a change of the cursor, the selection or the rows."""
        self._frame = None
        if self.viewport.cursor:
            self.pending_anchor = None
        self.refresh()
        self._on_move()

    def action_step(self, forward: bool) -> None:
        self.viewport.step(forward=forward)
        self._drag = None
        self.moved()

    def action_page(self, pages: float) -> None:
        self._scroll(round(pages * max(self.viewport.height - 2, 2)))

    def action_day(self, forward: bool) -> None:
        if self.viewport.cursor:
            self.jump(self.source.next_day(self.viewport.cursor, forward=forward))
            self.set_timer(_FRAME_SECONDS, partial(self._load_next_day, forward))

    def _load_next_day(self, forward: bool) -> None:
        """Have the source cache the day after this one, since such jumps come in runs."""
        if self.viewport.cursor and not self.source.lists_hits:
            self.source.next_day(self.viewport.cursor, forward=forward)

    def action_prompt(self, forward: bool) -> None:
        if self.viewport.cursor:
            self.jump(self.source.next_prompt(self.viewport.cursor, forward=forward))

    def action_close_fold(self) -> None:
        """Close the fold that the cursor is in or on."""
        position = self.viewport.cursor
        while position and position.item.nested:
            position = self.source.step(position, forward=False)
        if position and position.item.open:
            self.viewport.cursor = position
            self.viewport.show_cursor()
            self.toggle(position.item)

    def action_toggle_raw(self) -> None:
        self._drag = None
        self.relayout(self.source.toggle_raw)
        self.keep_cursor_in_view()

    def action_toggle_compact(self) -> None:
        viewport = self.viewport
        if self.source.lists_hits:
            viewport.options.compact = not viewport.options.compact
            viewport.restore(ViewAnchor.around(viewport.cursor, viewport.height // 3))
            self.moved()

    def action_edge(self, newest: bool) -> None:
        self.post_message(self.Jumping(self.viewport.anchor()))
        self.viewport.go_to_edge(newest=newest)
        self.moved()

    def action_span(self) -> None:
        self.span_start, self._drag = None if self.span_start else self.viewport.cursor, None
        self.moved()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._fit(restyle=True))

    def on_resize(self) -> None:
        self._fit()

    def _fit(self, restyle: bool = False) -> None:
        width, height = self.size
        viewport = self.viewport
        if width and (restyle or (width, height) != (self._width, viewport.height)):

            def change() -> None:
                self._width, viewport.height = width, max(height, 1)
                viewport.options.width = min(width - GUTTER - _MARGIN, _MAX_ROW_WIDTH)
                viewport.options.colours = self.palette

            self.relayout(change, follow=True)
            viewport.show_cursor()

    def _scroll(self, rows: int) -> None:
        self.viewport.scroll(rows)
        self.moved()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self._scroll(_WHEEL_ROWS)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self._scroll(-_WHEEL_ROWS)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button != 1 or not self.viewport.visible_rows():
            return
        if event.x == self._width - 1:
            first, last = self._extent
            self.post_message(self.Jumping(self.viewport.anchor()))
            fraction = event.y / max(self.viewport.height - 1, 1)
            self.jump(self.source.at(first + round((last - first) * fraction)))
            return
        at, offset = self._hit_test(event)
        self._pressed, self.viewport.cursor = (at.position, offset), at.position
        self.capture_mouse()
        self.clear_span()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if not (self._pressed and self.viewport.visible_rows()):
            return
        if event.y < 1 or event.y >= self.viewport.height - 1:
            self.viewport.scroll(-1 if event.y < 1 else 1)
        (position, start), (at, end) = self._pressed, self._hit_test(event)
        self.viewport.cursor = at.position
        # Characters are copied from the stored text, so a rendered call is selected whole.
        if at.position.order == position.order and self.viewport.layout(position).is_verbatim:
            ends = (min(start, end), max(start, end) + 1)
            self.span_start, self._drag = None, (position.item.ref, ends) if start != end else None
        elif (at.position.order, end) != (position.order, start):
            self.span_start, self._drag = position, None
        self.moved()

    def on_mouse_up(self) -> None:
        self._pressed = None
        self.release_mouse()

    def on_click(self, event: events.Click) -> None:
        cursor = self.viewport.cursor
        if cursor and not self.selecting and event.x < self._width - 1:
            clicks_needed = 1 if cursor.item.fold else 2
            if event.chain == clicks_needed:
                self.post_message(self.Chosen())

    def _hit_test(self, event: events.MouseEvent) -> tuple[RowPosition, int]:
        """Return the row under the mouse, and the character offset in its message."""
        visible_rows = self.viewport.visible_rows()
        at, layout, row = visible_rows[min(max(event.y, 0), len(visible_rows) - 1)]
        if row.offset < 0:
            after = any(other.offset >= 0 for other in layout.block(at.block)[: at.row])
            return at, layout.text_length if after else 0
        cells = event.x - GUTTER - layout.indent
        if row.source_end:
            return at, row.offset if cells < row.end // 2 else row.source_end - 1
        cells -= len(row.prefix[0]) if row.prefix else 0
        return at, row.offset + min(offset_at(row.text, cells, row.start), row.end)

    @property
    def blank_style(self) -> Style:
        return self.palette.page

    def lines(self) -> list[Strip]:
        if self._frame is None or self.size != (self._width, self.viewport.height):
            self._fit()
            self._frame = (
                self._paint() if self.viewport.visible_rows() else self._paint_placeholder()
            )
        return self._frame

    def _paint(self) -> list[Strip]:
        viewport, colours, width = self.viewport, self.viewport.options.colours, self._width - 1
        span = self.span() if self.span_start else None
        here = viewport.cursor.order if viewport.cursor else None
        thumb = round(self.progress() * (viewport.height - 1))
        visible_rows, strips = viewport.visible_rows(), []
        for y, (at, layout, row) in enumerate(visible_rows):
            order = at.position.order
            in_span = span is not None and span[0].order <= order <= span[1].order
            state = RowState(order == here, in_span, self.dragged if order == here else None)
            if not row.painted or row.painted[0] != (state, y == thumb):
                strip = with_rail(paint(layout, row, width, colours, state), y == thumb, colours)
                row.painted = ((state, y == thumb), strip)
            strips.append(row.painted[1])
        # The day's heading stays at the top, until the next one reaches it.
        if not any(row.kind == "day" for _, _, row in visible_rows[:2]):
            top = visible_rows[0][0].position.item
            if top.hit and viewport.options.compact:
                heading = hit_group_row(self.source, top.ref, viewport.options)
            else:
                heading = day_row(self.source, self.source.day(top.ref))
            strips[0] = with_rail(paint_day(heading, width, colours), thumb == 0, colours)
        blank = Strip.blank(width, colours.page)
        strips += [
            with_rail(blank, y == thumb, colours) for y in range(len(strips), viewport.height)
        ]
        if viewport.options.lexers.wanted:
            self._load_lexers()
        return strips

    def _paint_placeholder(self) -> list[Strip]:
        colours = self.viewport.options.colours
        left = max((self._width - max(map(len, self.placeholder), default=0)) // 2, 1)
        strips = [Strip([])] * max((self.viewport.height - len(self.placeholder)) // 3, 0)
        for number, line in enumerate(self.placeholder):
            style = colours.primary if line.startswith(" ") else colours.text
            style += colours.strong if number == 0 else None
            strips.append(Strip([Segment(" " * left + line, colours.page + style)]))
        return [strip.adjust_cell_length(self._width, colours.page) for strip in strips]

    def progress(self) -> float:
        """Return the cursor's position in time, from 0 (oldest message) to 1 (newest)."""
        first, last = self._extent
        cursor = self.viewport.cursor
        if cursor is None or last <= first:
            return 1
        # The newest record may be hidden, or lie in a fold, so the last item can be older.
        if cursor != self._last_item[0]:
            self._last_item = cursor, self.source.step(cursor, forward=True) is None
        if self._last_item[1]:
            return 1
        return min(max((cursor.item.ref.at - first) / (last - first), 0), 0.99)

    def _load_lexers(self) -> None:
        lexers = self.viewport.options.lexers
        wanted, lexers.wanted = lexers.wanted, set()

        async def load() -> None:
            await asyncio.to_thread(lexers.load, wanted)
            self.relayout()

        self.call_after_refresh(lambda: self.run_worker(load()))
