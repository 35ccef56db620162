"""Which view is on screen, jumps within it, and the stack of views that Ctrl+O returns through."""

from collections import deque
from collections.abc import Awaitable, Callable
from datetime import date

import msgspec

from indexing.clock import day_bounds
from indexing.facade.search import ParsedQuery
from indexing.facade.timeline import ItemSource, MessageRef, SessionFilter, SessionRow
from indexing.memory import Memory
from lmem_tui.browser.controllers.status import StatusController
from lmem_tui.browser.rendering.viewport import ViewAnchor
from lmem_tui.browser.widgets.day_list import DayList
from lmem_tui.browser.widgets.timeline_view import TimelineView
from lmem_tui.transcript import session_label

TIMELINE = "timeline"
"""The name of the view that always exists."""

_MAX_STACK_DEPTH = 100


class SourceView(msgspec.Struct):
    """Something that the timeline widget can show: items, or a placeholder if there are none."""

    source: ItemSource
    placeholder: list[str] = []


class _Step(msgspec.Struct, frozen=True):
    """A place that Ctrl+O returns to. `reopen` shows the list that was over it."""

    view: str
    anchor: ViewAnchor | None
    filter: SessionFilter | None = None
    reopen: Callable[[], Awaitable[None]] | None = None


def session_filter(session: SessionRow) -> SessionFilter:
    return SessionFilter(session_label(session), session=session.name)


class Navigator:
    """Switches the timeline widget and the day list between named views."""

    def __init__(
        self,
        memory: Memory,
        widget: TimelineView,
        days: DayList,
        status: StatusController,
        on_filter_change: Callable[[], None],
    ) -> None:
        self._memory = memory
        self._widget = widget
        self._days = days
        self._status = status
        self._on_filter_change = on_filter_change
        self._views = {TIMELINE: SourceView(widget.source)}
        self._stack: deque[_Step] = deque(maxlen=_MAX_STACK_DEPTH)
        self.current = TIMELINE
        self.filter: SessionFilter | None = None
        self.highlighted: ParsedQuery | None = None

    @property
    def timeline(self) -> ItemSource:
        return self._views[TIMELINE].source

    @property
    def in_timeline(self) -> bool:
        return self.current == TIMELINE

    def set_view(self, name: str, view: SourceView) -> None:
        """Add or replace a view, without showing it."""
        self._views[name] = view

    def remove_view(self, name: str) -> None:
        """Remove a view and its entries on the stack. The caller shows another one."""
        del self._views[name]
        self._stack = deque((step for step in self._stack if step.view != name), _MAX_STACK_DEPTH)

    def show(self, name: str, anchor: ViewAnchor | None) -> None:
        """Show a view at an anchor, or at its newest item."""
        self.current, view = name, self._views[name]
        self._widget.placeholder = view.placeholder
        self._widget.show(view.source, anchor, self.highlighted)
        self._count_days()

    def set_timeline_placeholder(self, lines: list[str]) -> None:
        self._views[TIMELINE].placeholder = lines
        if self.in_timeline:
            self._widget.placeholder = lines

    def push(self, anchor: ViewAnchor | None) -> None:
        """Record a position in the current view for `back`."""
        self._stack.append(_Step(self.current, anchor))

    async def back(self) -> None:
        if not self._stack:
            self._status.show_message("Nowhere to go back to")
            return
        step = self._stack.pop()
        if step.reopen and step.filter != self.filter:
            earlier = self._stack.copy()
            self.set_filter(step.filter)
            self._stack = earlier
        self.show(step.view, step.anchor)
        self._widget.take_focus()
        if step.reopen:
            await step.reopen()

    def jump_from(self, jump: Callable[[], None], reopen: Callable[[], Awaitable[None]]) -> None:
        """Make a jump from a list, as one step that `back` undoes, with any change of filter."""
        earlier = self._stack.copy()
        earlier.append(_Step(self.current, self._widget.viewport.anchor(), self.filter, reopen))
        self.begin_jump()
        jump()
        self._stack = earlier

    def begin_jump(self) -> None:
        """Record the current position, and switch to the timeline."""
        here = self._widget.viewport.anchor()
        self.push(here)
        if not self.in_timeline:
            self.show(TIMELINE, here)
        self._widget.take_focus()

    def go_to_time(self, moment: int) -> None:
        self.begin_jump()
        self._widget.jump(self.timeline.at(moment))

    def go_to_day(self, day: date) -> None:
        self.go_to_time(day_bounds(day, self._memory.settings.zone)[0])

    def open_ref(self, ref: MessageRef, offset: int | None = None) -> None:
        """Jump to a message in the timeline, clearing a filter that would hide it."""
        if not self._memory.timeline.ref_by_key(ref.key, self.timeline.scope):
            self.set_filter(None)
        self.begin_jump()
        self._widget.open_at(ref, offset)

    def open_message(self, message_id: str | None) -> None:
        if message_id and (ref := self._memory.timeline.ref_by_id(message_id)):
            self.open_ref(ref)
        else:
            self._status.show_message("That has no source message in the archive")

    def set_filter(self, selected: SessionFilter | None) -> None:
        """Restrict the timeline to a session or a project; None shows everything."""
        api, folds = self._memory.timeline, self.timeline.folds
        self.filter = selected
        source = api.by_session(selected, folds) if selected else api.by_day(folds=folds)
        self._views[TIMELINE].source = source
        self._stack.clear()
        if self.in_timeline:
            self.show(TIMELINE, self._widget.viewport.anchor())
            self._widget.keep_cursor_in_view()
        self._on_filter_change()

    def toggle_session_filter(self) -> None:
        if self.filter:
            self.set_filter(None)
        elif item := self._widget.current_item:
            self.set_filter(session_filter(self._widget.source.session(item.ref)))

    def step_session(self, forward: bool) -> None:
        """Go to the next or previous session; if only one is shown, show that one instead."""
        shown = self.timeline.scope.sessions or ()
        if len(shown) != 1 or not self.in_timeline:
            self._widget.step_session(forward)
            return
        sessions = [s for s in self._memory.timeline.sessions() if s.first or s.id in shown]
        index = next((i for i, s in enumerate(sessions) if s.id in shown), 0)
        index += 1 if forward else -1
        if 0 <= index < len(sessions):
            self.set_filter(session_filter(sessions[index]))
            self._widget.jump(self.timeline.start())

    def cursor_moved(self) -> None:
        self._days.set_current(self._cursor_day())

    def archive_changed(self) -> None:
        if not self.in_timeline:
            self.timeline.reload()  # searches use its scope, whose session ids may have changed
        self._widget.reload(follow=self.in_timeline)
        self._count_days()

    def _count_days(self) -> None:
        self._days.show(self._widget.source.activity(), self._cursor_day())

    def _cursor_day(self) -> date | None:
        item = self._widget.current_item
        return self._widget.source.day(item.ref) if item else None
