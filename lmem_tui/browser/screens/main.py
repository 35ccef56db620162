"""The main screen: its layout, its status line, and the dialogs and panels that open from it."""

from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from indexing.index.catalog import ArchiveScope
from indexing.indexed_archive import IndexedArchive
from lmem_tui.browser import bindings
from lmem_tui.browser.screens.search_screen import SearchScreen
from lmem_tui.browser.widgets.status_bar import Part, hints
from lmem_tui.formatting import one_line
from lmem_tui.transcript import session_label

if TYPE_CHECKING:
    from lmem_tui.browser.widgets.topics_panel import TopicsPanel

LOOKING = ["Looking for your conversations…"]
INDEXING = ["Your archive is being indexed…", "", "The newest days will appear first."]
EMPTY = [
    "Nothing is archived yet.",
    "",
    "lmem finds Claude Code, Codex, Gemini CLI and OpenCode by",
    "itself; what you say to them will appear here as you go.",
    "",
    "To add a ChatGPT or Claude.ai export, or a log of your own:",
    "  lmem import FILE",
    "To look around a made-up history:",
    "  lmem demo",
]


class MainScreen(SearchScreen):
    BINDINGS: ClassVar[list[BindingType]] = [*bindings.BROWSING]
    HORIZONTAL_BREAKPOINTS = [(0, "-tiny"), (70, "-narrow"), (110, "-wide")]  # noqa: RUF012
    AUTO_FOCUS = "Reader"

    def __init__(self, memory: IndexedArchive, query: str) -> None:
        super().__init__(memory)
        self.reader.placeholder = self.when_empty = LOOKING
        self.work_label = ""
        self._first_query = query
        self._now_panel: TopicsPanel | None = None

    def compose(self) -> ComposeResult:
        yield self.bar
        yield self.reading
        yield Horizontal(self.days, self.reader)
        yield self.status

    def on_mount(self) -> None:
        self.set_focus(self.reader)
        self.bar.put(self._first_query)

    def on_descendant_focus(self) -> None:
        self.show_status()

    def sources_read(self) -> None:
        unindexed = self.memory.catalog.first_or_last_time(ArchiveScope(), newest=True) is None
        stored = unindexed and any(size for size, _ in self.memory.days.stamps().values())
        self.when_empty = INDEXING if stored else EMPTY
        if self.in_timeline and self.reader.view.cursor is None:
            self.reader.placeholder = self.when_empty
            self.reader.moved()

    def archive_changed(self) -> None:
        had_messages = self.reader.view.cursor is not None
        super().archive_changed()
        if had_messages and self.reader.view.cursor is None:
            self.sources_read()
        if self._now_panel:
            self.run_task(self._now_panel.load, "now")

    def show_status(self) -> None:
        super().show_status()
        if not self.found:
            self.reading.show(self._whereabouts(), [])

    def resting_status(self) -> tuple[list[Part], list[Part]]:
        left, _ = super().resting_status()
        if self.work_label:
            return left, [(self.work_label, "primary"), *hints("? help")]
        if self.bar.has_focus:
            return left, hints("↑↓ move", "Enter open", "Tab list", "Esc cancel")
        if not self.in_timeline:
            return left, hints("Enter open", "/ edit", "Esc back", "? help")
        if self.found:
            return left, hints("n/N hits", "^O back", "Esc clear", "? help")
        more = hints("c calendar", "w now", "m memories") if self.size.width >= 110 else []
        return left, [*hints("/ search", ": date", "v span", "y copy"), *more, *hints("? help")]

    def _whereabouts(self) -> list[Part]:
        """The session that the cursor is in, whose heading may be far above."""
        if self.only:
            label = one_line(self.only.label, max(self.size.width - 15, 10))
            return [(f"Only {label}", "accent"), *hints("s all")]
        cursor = self.reader.view.cursor
        return (
            [(session_label(self.timeline.session(cursor.item.entry)), "muted")] if cursor else []
        )

    def action_back_out(self) -> None:
        if self.reader.span_start or self.reader.dragged:
            self.reader.clear_span()
        elif self._now_panel and self._now_panel.has_focus:
            self._close_now_panel()
        elif self.bar.value or self.bar.has_focus:
            self.drop_query()
            self.bar.put("")
            self.set_focus(self.reader)
        elif self._now_panel:
            self._close_now_panel()
        elif self.only:
            self.show_only(None)

    # Dialogs and panels are imported when first wanted, to keep them off the first screen.

    async def action_go_to(self) -> None:
        from lmem_tui.browser.controllers import navigation

        await navigation.ask_for_time(self)

    async def action_calendar(self) -> None:
        from lmem_tui.browser.controllers import navigation

        await navigation.open_calendar(self)

    async def action_pick(self) -> None:
        from lmem_tui.browser.controllers import navigation

        await navigation.pick_sessions(self)

    async def action_past_queries(self) -> None:
        from lmem_tui.browser.screens.dialogs import PickerDialog

        choices = [(query, "", query) for query in self.bar.past_queries()]
        await self.app.push_screen(
            PickerDialog("Past queries", choices), lambda q: self.bar.put(q) if q else None
        )

    async def action_help(self) -> None:
        from lmem_tui.browser.screens.help import HelpDialog

        await self.app.push_screen(HelpDialog())

    async def action_palette(self) -> None:
        from lmem_tui.browser.screens.help import open_palette

        if self.bar.has_focus:  # as in fzf
            self.bar.action_move(forward=False)
        else:
            await open_palette(self)

    async def action_memories(self) -> None:
        from lmem_tui.browser.screens.facts import FactsDialog

        await self.app.push_screen(
            FactsDialog(self), lambda id: self.open_message(id) if id else None
        )

    async def action_chat(self) -> None:
        from lmem_tui.browser.screens.chat import ChatScreen

        await self.app.push_screen(ChatScreen(self.memory), lambda _: self.archive_changed())

    async def action_now(self) -> None:
        from lmem_tui.browser.widgets.topics_panel import TopicsPanel

        if self._now_panel and self._now_panel.has_focus:
            self._close_now_panel()
            return
        if self._now_panel is None:
            self._now_panel = TopicsPanel(self)
            self.add_class("-panel")
            await self.query_one(Horizontal).mount(self._now_panel)
            self.run_task(self._now_panel.load, "now")
        self.set_focus(self._now_panel)

    def _close_now_panel(self) -> None:
        if self._now_panel:
            self.set_focus(self.reader)
            self._now_panel.remove()
            self._now_panel = None
            self.remove_class("-panel")

    async def action_topic(self) -> None:
        from lmem_tui.browser.widgets.topics_panel import ask_for_topic

        await ask_for_topic(self)

    def action_days(self) -> None:
        self.toggle_class("-no-days")

    async def action_copy_or_quit(self) -> None:
        if self.reader.span_start or self.reader.dragged:
            self.action_copy()
        elif self.bar.has_focus:
            self.action_back_out()
        else:
            await self.app.action_quit()
