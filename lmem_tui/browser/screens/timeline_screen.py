"""The timeline beside its days: jumping, coming back, and showing only some sessions."""

from collections.abc import Callable
from datetime import date

import msgspec

from indexing.clock import day_bounds
from indexing.index.catalog import ArchiveScope, MessageCatalog, MessageRef, SessionRow
from indexing.indexed_archive import IndexedArchive
from indexing.timeline.activity import DayActivity
from indexing.timeline.by_day import Timeline
from lmem_tui.browser.rendering.viewport import ViewAnchor
from lmem_tui.browser.screens.reader_screen import ReaderScreen
from lmem_tui.browser.widgets.day_list import DayList
from lmem_tui.browser.widgets.timeline_view import TimelineView
from lmem_tui.transcript import session_label

_TRAIL_LENGTH = 100


class SessionFilter(msgspec.Struct, frozen=True):
    """Some sessions. Their numbers are looked up anew, since a rebuild changes them."""

    label: str
    sessions: Callable[[MessageCatalog], tuple[int, ...]]


def only_session(session: SessionRow) -> SessionFilter:
    def number(catalog: MessageCatalog) -> tuple[int, ...]:
        found = catalog.session_named(session.name)
        return (found.id,) if found else ()

    return SessionFilter(session_label(session), number)


def only_project(path: str, label: str) -> SessionFilter:
    return SessionFilter(
        label, lambda catalog: tuple(s.id for s in catalog.sessions() if s.project == path)
    )


class TimelineScreen(ReaderScreen):
    def __init__(self, memory: IndexedArchive) -> None:
        self.timeline = Timeline(memory)
        super().__init__(memory, self.timeline)
        self.activity = DayActivity(memory, ArchiveScope())
        self.days = DayList(self.activity)
        self.only: SessionFilter | None = None
        # Where each jump began, and whether that was in the timeline itself.
        self.trail: list[tuple[ViewAnchor | None, bool]] = []

    @property
    def in_timeline(self) -> bool:
        return self.reader.timeline is self.timeline

    def show(self, mark: ViewAnchor | None, *, timeline: bool = True) -> None:
        self.reader.show(self.timeline, mark)
        self.count_days()

    def current_activity(self) -> DayActivity:
        return DayActivity(self.memory, self.reader.timeline.scope)

    def count_days(self) -> None:
        self.activity = self.current_activity()
        self.days.show(self.activity, self._cursor_day())

    def archive_changed(self) -> None:
        self._restrict()
        self.reader.reload(follow=self.in_timeline)
        self.count_days()

    def begin_jump(self) -> None:
        """Switch to the timeline, leaving a way back for Ctrl+O."""
        here = self.reader.view.bookmark()
        self._remember(here)
        if not self.in_timeline:
            self.show(here)
        self.set_focus(self.reader)

    def go_to_moment(self, moment: int) -> None:
        self.begin_jump()
        self.reader.jump(self.timeline.at(moment))

    def pick_day(self, day: date) -> None:
        self.go_to_moment(day_bounds(day, self.memory.settings.zone)[0])

    def open_entry(self, entry: MessageRef, offset: int | None = None) -> None:
        if not self.memory.catalog.by_keys([entry.key], self.timeline.scope):
            self.show_only(None)
        self.begin_jump()
        self.reader.open_at(entry, offset)

    def open_message(self, message_id: str | None) -> None:
        if message_id and (entry := self.memory.catalog.by_id(message_id)):
            self.open_entry(entry)
        else:
            self.show_status_message("That comes from no message in the archive")

    def show_only(self, only: SessionFilter | None) -> None:
        self.only = only
        self._restrict()
        self.trail.clear()
        if self.in_timeline:
            self.show(self.reader.view.bookmark())
            self.reader.keep_cursor_in_view()

    def reader_moved(self) -> None:
        super().reader_moved()
        self.days.set_current(self._cursor_day())

    def on_timeline_view_jumping(self, event: TimelineView.Jumping) -> None:
        self._remember(event.bookmark)

    def on_day_list_picked(self, event: DayList.Picked) -> None:
        self.pick_day(event.day)

    def action_back(self) -> None:
        if self.trail:
            mark, timeline = self.trail.pop()
            self.show(mark, timeline=timeline)
            self.set_focus(self.reader)
        else:
            self.show_status_message("Nowhere to go back to")

    def action_only_session(self) -> None:
        if self.only:
            self.show_only(None)
        elif cursor := self.reader.view.cursor:
            self.show_only(only_session(self.reader.timeline.session(cursor.item.entry)))

    def action_session(self, forward: bool) -> None:
        """While one session is shown alone, the next takes its place."""
        shown = self.timeline.scope.sessions or ()
        if len(shown) != 1 or not self.in_timeline:
            super().action_session(forward)
            return
        sessions = [s for s in self.memory.catalog.sessions() if s.first or s.id in shown]
        index = next((i for i, s in enumerate(sessions) if s.id in shown), 0)
        index += 1 if forward else -1
        if 0 <= index < len(sessions):
            self.show_only(only_session(sessions[index]))
            self.reader.jump(self.timeline.edge(newest=False))

    def _restrict(self) -> None:
        sessions = self.only.sessions(self.memory.catalog) if self.only else None
        self.timeline.scope = ArchiveScope(sessions=sessions, placed=True)

    def _remember(self, mark: ViewAnchor | None) -> None:
        self.trail = [*self.trail[-_TRAIL_LENGTH:], (mark, self.in_timeline)]

    def _cursor_day(self) -> date | None:
        cursor = self.reader.view.cursor
        return self.timeline.day(cursor.item.entry) if cursor else None
