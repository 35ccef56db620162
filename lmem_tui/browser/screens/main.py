"""The main screen. It composes the widgets, and routes keys and messages to the controllers."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Input

from indexing.memory import Memory
from lmem_tui.browser import bindings
from lmem_tui.browser.controllers.lists import ListsController
from lmem_tui.browser.controllers.message_actions import MessageActions
from lmem_tui.browser.controllers.navigation import Navigator
from lmem_tui.browser.controllers.outline import OutlineController
from lmem_tui.browser.controllers.search import SearchController
from lmem_tui.browser.controllers.status import StatusContent, StatusController
from lmem_tui.browser.controllers.topics import TopicsController
from lmem_tui.browser.screens.base import ControllerScreen
from lmem_tui.browser.widgets.alert_bar import AlertBar
from lmem_tui.browser.widgets.day_list import DayList
from lmem_tui.browser.widgets.query_bar import QueryBar
from lmem_tui.browser.widgets.status_bar import StatusBar, StatusPart, hints
from lmem_tui.browser.widgets.timeline_view import TimelineView
from lmem_tui.browser.workers import TaskRunner
from lmem_tui.formatting import clock_label, day_label, one_line
from lmem_tui.transcript import session_label

if TYPE_CHECKING:
    from lmem_tui.browser.lists.model import AnyList, ListChoice
    from lmem_tui.browser.widgets.topics_panel import TopicsPanel

_WIDE = 110
# The most useful come first, because the bar drops hints from the end, except for the last.
_TIMELINE_HINTS = (
    "/ search", "p sessions", "o outline", ") prompt", ": date", "y copy", "E edits",
    "$ commands", "W week", "R resume", "? help",
)  # fmt: skip
_SYNCING = ["Looking for your conversations…"]
_INDEXING = ["Your archive is being indexed…", "", "The newest days will appear first."]


class MainScreen(ControllerScreen):
    """The query bar, the day list, the timeline and the status bar."""

    BINDINGS: ClassVar[list[BindingType]] = [*bindings.MAIN_SCREEN]
    HORIZONTAL_BREAKPOINTS = [(0, "-tiny"), (70, "-narrow"), (_WIDE, "-wide")]  # noqa: RUF012
    AUTO_FOCUS = "TimelineView"

    def __init__(self, memory: Memory, query: str) -> None:
        super().__init__()
        self.memory = memory
        self._initial_query = query
        self._job_progress = ""

        self.view = view = TimelineView(memory.timeline.by_day(), self._cursor_moved)
        self.days = DayList(view.source.activity())
        self.header = StatusBar("header")
        self.alerts = AlertBar()
        self._body = Horizontal(self.days, view)

        self.tasks = tasks = TaskRunner(self, memory.settings)
        self.status = status = StatusController(view, self._default_status)
        self.messages = MessageActions(memory, view, tasks, status, self.archive_changed)
        self.navigator = Navigator(memory, view, self.days, status, self._filter_changed)
        self.search = SearchController(memory, view, self.header, self.navigator, tasks, status)
        self.topics = TopicsController(memory.settings, self._body, view, tasks, status)
        self.lists = ListsController(memory, view, self.navigator, self.messages, self._show_lists)
        self.outline = OutlineController(
            memory.settings, self._body, view, self.navigator, self.lists, tasks
        )
        self.navigator.set_timeline_placeholder(_SYNCING)

    def compose(self) -> ComposeResult:
        yield self.search.bar
        yield self.header
        yield self._body
        yield self.alerts
        yield self.status.bar

    def on_mount(self) -> None:
        self.view.take_focus()
        self.search.bar.set_text(self._initial_query)

    def on_unmount(self) -> None:
        self.tasks.close()
        self.search.close()

    # Calls from the app

    @property
    def keys_must_wait(self) -> bool:
        """Keys typed after a query are meant for its results; see `KeyBufferingApp`."""
        return self.search.awaits_results or self.outline.is_loading

    def archive_changed(self) -> None:
        had_messages = self.view.current_item is not None
        self.navigator.archive_changed()
        self.search.archive_changed()
        self.topics.reload()
        self.outline.archive_changed()
        if had_messages and self.view.current_item is None:
            self.update_placeholder()

    def update_placeholder(self) -> None:
        """Choose the text for an empty timeline, once the first sync is over."""
        indexing = self.memory.timeline.is_empty() and self.memory.maintenance.has_day_files()
        self.navigator.set_timeline_placeholder(_INDEXING if indexing else _empty_archive_text())
        if self.view.current_item is None:
            self.view.moved()

    def show_job_progress(self, label: str) -> None:
        self._job_progress = label
        self.status.update()

    # Messages and callbacks from widgets and controllers

    def on_resize(self) -> None:
        self.outline.resized()

    def on_descendant_focus(self) -> None:
        self.status.update()

    def on_input_changed(self, event: Input.Changed) -> None:
        self.search.text_changed(event.value)
        self._update_header()

    def on_input_submitted(self) -> None:
        self.search.submit()

    def on_query_bar_stepped(self, event: QueryBar.Stepped) -> None:
        self.view.action_step(event.forward)

    def on_timeline_view_jumping(self, event: TimelineView.Jumping) -> None:
        self.navigator.push(event.origin)

    def on_timeline_view_chosen(self) -> None:
        self.search.choose()

    def on_row_list_chosen(self) -> None:
        self.outline.choose()

    def on_day_list_picked(self, event: DayList.Picked) -> None:
        self.search.go_to_day(event.day)

    def on_topics_panel_opened(self, event: "TopicsPanel.Opened") -> None:
        self.navigator.open_message(event.message_id)

    def on_topics_panel_marked(self, event: "TopicsPanel.Marked") -> None:
        self.messages.toggle_mark(event.target_id, event.mark)

    def _cursor_moved(self) -> None:
        self.status.cursor_moved()
        self.navigator.cursor_moved()
        self.outline.cursor_moved()
        self._update_header()

    def _filter_changed(self) -> None:
        self.search.filter_changed()

    async def _show_lists(
        self, stack: "list[AnyList]", on_choice: "Callable[[ListChoice], None]"
    ) -> None:
        from lmem_tui.browser.screens.list_screen import ListScreen

        screen = ListScreen(self.memory.settings, stack, self.messages.copy_text)

        def closed(_: None) -> None:
            if screen.choice:
                on_choice(screen.choice)

        await self.app.push_screen(screen, closed)

    # Actions. Dialogs are imported on first use, for a fast start.

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Textual does not know that the key "slash" is a character, and would take it from the bar.
        return not (parameters == ("search.focus_bar",) and self.focused is self.search.bar)

    def action_choose(self) -> None:
        self.search.choose()

    def action_session(self, forward: bool) -> None:
        self.navigator.step_session(forward)

    def action_toggle_days(self) -> None:
        self.toggle_class("-no-days")

    def action_back_out(self) -> None:
        """Undo the innermost state: selection, focused panel, query, open panel, filter."""
        bar = self.search.bar
        if self.view.selecting:
            self.view.clear_span()
        elif self.topics.has_focus:
            self.topics.close_panel()
        elif self.outline.has_focus:
            self.outline.close()
        elif bar.value or bar.has_focus:
            self.search.clear()
            bar.set_text("")
            self.view.take_focus()
        elif self.topics.is_open:
            self.topics.close_panel()
        elif self.outline.is_open:
            self.outline.close()
        elif self.navigator.filter:
            self.navigator.set_filter(None)

    async def action_copy_or_quit(self) -> None:
        if self.view.selecting:
            self.messages.copy()
        elif self.search.bar.has_focus:
            self.action_back_out()
        else:
            await self.app.action_quit()

    async def action_go_to(self) -> None:
        from lmem_tui.browser.controllers.jump_dialogs import ask_for_time

        item = self.view.current_item
        day = self.view.source.day(item.ref) if item else None
        await ask_for_time(self.memory, self.tasks, self.navigator, day)

    async def action_calendar(self) -> None:
        from lmem_tui.browser.controllers.jump_dialogs import open_calendar

        settings, activity = self.memory.settings, self.days.activity
        await open_calendar(settings, self.tasks, self.view, activity, self.search.go_to_day)

    async def action_facts(self) -> None:
        from lmem_tui.browser.dialogs.facts import FactsDialog

        await self.tasks.open(FactsDialog(self.tasks), self.navigator.open_message)

    async def action_chat(self) -> None:
        from lmem_tui.browser.screens.chat import ChatScreen

        await self.app.push_screen(ChatScreen(self.memory), lambda _: self.archive_changed())

    async def action_help(self) -> None:
        from lmem_tui.browser.dialogs.help import HelpDialog

        await self.app.push_screen(HelpDialog())

    async def action_palette(self) -> None:
        from lmem_tui.browser.dialogs.help import command_palette

        async def run(binding: Binding | None) -> None:
            if binding:
                target = self.view if binding in bindings.TIMELINE else self
                await target.run_action(binding.action)

        if self.search.bar.has_focus:  # there Ctrl+P moves up, as in fzf
            self.search.bar.action_move(forward=False)
        else:
            await self.app.push_screen(command_palette(), run)

    # The text of the two bars

    def _update_header(self) -> None:
        """Name the filter or the cursor's session, unless a search is using the header."""
        if self.search.state:
            return
        parts: list[StatusPart] = []
        if self.navigator.filter:
            label = one_line(self.navigator.filter.label, max(self.size.width - 15, 10))
            parts = [(f"Only {label}", "accent"), *hints("s all")]
        elif item := self.view.current_item:
            parts = [(session_label(self.view.source.session(item.ref)), "muted")]
        self.header.show(parts, [])

    def _default_status(self) -> StatusContent:
        item, view = self.view.current_item, self.view
        if item is None:
            return [(self._job_progress, "primary")], self._key_hints()
        time = clock_label(item.ref.ts, self.memory.settings.zone)
        when = f"{day_label(view.source.day(item.ref))} {time}"
        left = [(when, "text"), (f" · {view.progress():.0%}", "muted")]
        left += [(f" · {self._job_progress}", "primary")] if self._job_progress else []
        return left, self._key_hints()

    def _key_hints(self) -> list[StatusPart]:
        if self.outline.has_focus:
            return hints("j/k turn", "Enter read", "o close", "? help")
        if self.search.bar.has_focus:
            return hints("↑↓ move", "Enter open", "Tab list", "Esc cancel")
        if not self.navigator.in_timeline:
            return hints("Enter open", "^L more", "/ edit", "Esc back", "? help")
        if self.search.state:
            return hints("n/N hits", "^O back", "Esc clear", "? help")
        return hints(*_TIMELINE_HINTS)


def _empty_archive_text() -> list[str]:
    from textwrap import wrap

    from indexing.facade.ingest import assistant_names

    *names, last = assistant_names(discovered=True)
    found = f"lmem finds {', '.join(names)} and {last} by itself"
    return [
        "Nothing is archived yet.",
        "",
        *wrap(f"{found}; what you say to them will appear here as you go.", 60),
        "",
        "To add a ChatGPT or Claude.ai export, or a log of your own:",
        "  lmem import FILE",
        "To look around a made-up history:",
        "  lmem demo",
    ]
