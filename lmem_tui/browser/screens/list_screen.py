"""The screen that shows a `ListModel`: a query bar, a list and a preview."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, ClassVar, cast

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.strip import Strip
from textual.widgets import Input

from indexing.errors import LmemError
from indexing.memory import Memory, Settings
from lmem_tui.browser import bindings
from lmem_tui.browser.key_buffer import KeyBufferingApp
from lmem_tui.browser.lists.model import PAGE_SIZE, AnyList, ListChoice, ListPage, RelatedList
from lmem_tui.browser.lists.preview import PreviewBuilder
from lmem_tui.browser.lists.related import related_list
from lmem_tui.browser.rendering.markdown import LexerCache
from lmem_tui.browser.screens.base import ControllerScreen
from lmem_tui.browser.widgets.line_input import LineInput
from lmem_tui.browser.widgets.row_list import ListLine, RowList, StripPane
from lmem_tui.browser.widgets.status_bar import StatusBar, hints
from lmem_tui.browser.workers import DatabaseWorker, TaskRunner
from lmem_tui.formatting import one_line

Copier = Callable[[str, str, Callable[[str], None]], Awaitable[None]]

_PAUSE_SECONDS = 0.2
_MAX_PREPARED = 60


class ListScreen(ControllerScreen):
    """Shows the last of a stack of lists. Opening a related list pushes, and Esc pops."""

    BINDINGS: ClassVar[list[BindingType]] = [*bindings.LIST_SCREEN]
    AUTO_FOCUS = ""

    def __init__(self, settings: Settings, stack: list[AnyList], copy: Copier) -> None:
        super().__init__()
        self.stack = stack
        self.choice: ListChoice | None = None
        self._copy = copy
        self._tasks = TaskRunner(self, settings)
        # A thorough load may start the embedding model, which must not hold up the previews.
        self._slow = DatabaseWorker(settings)
        self._header, self._status = StatusBar("header"), StatusBar("status")
        self._input = LineInput()
        self._banner = StripPane(self._banner_lines, "banner")
        self.rows = RowList(self._row, self._moved)
        self._preview = StripPane(self._preview_lines, "preview")
        self._lexers = LexerCache()
        self._detail: tuple[Any] | None = None
        self._fresh = False  # the page is for the query in the bar, and its first item is final
        self._loaded = asyncio.Event()
        self._outdated = self._touched = False
        self._waiting_steps = 0

    @property
    def model(self) -> AnyList:
        return self.stack[-1]

    @property
    def _typing(self) -> bool:
        return self.focused is self._input  # `has_focus` lags behind keys that are typed ahead

    @property
    def keys_must_wait(self) -> bool:
        """Keys typed after a query or Enter are meant for what that leads to."""
        return self._tasks.is_running("choose") or not (self._fresh or self._typing)

    def compose(self) -> ComposeResult:
        yield self._header
        yield self._input
        yield self._banner
        yield Container(self.rows, Container(self._preview, id="framed"), id="panes")
        yield self._status

    def on_mount(self) -> None:
        self._show_model()

    def on_unmount(self) -> None:
        self._tasks.close()
        self._slow.close()

    def on_resize(self) -> None:
        self._arrange()
        self._update_bars()
        self._load_detail()

    def on_descendant_focus(self) -> None:
        self._update_bars()

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.value == self._input.value != self.model.query:
            self.model.query, self.model.limit = event.value, PAGE_SIZE
            self._load(keep_cursor=False)

    def on_row_list_chosen(self) -> None:
        self.action_choose()

    def on_input_submitted(self) -> None:
        self.action_choose()

    def archive_changed(self) -> None:
        for model in self.stack:
            model.invalidate()
        if self._tasks.is_running("load"):
            self._outdated = True
        else:
            self._load(keep_cursor=True)

    # Actions

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # In the bar, these keys edit. Enter arrives as a message, after the letters before it.
        return not (self._typing and action in ("choose", "focus_bar", "period"))

    def action_move(self, rows: int) -> None:
        if self._fresh:
            self.rows.action_step(rows)
        else:  # the key is meant for the items that are being loaded
            self._waiting_steps += rows

    def action_scroll_preview(self, pages: float) -> None:
        self._preview.scroll_lines(round(pages * max(self._preview.size.height - 1, 4)))

    def action_focus_bar(self) -> None:
        """Go to the bar, ready to add a word to a filter that is there."""
        if ":" in self.model.query.rpartition(" ")[2]:
            self._input.value = self.model.query = f"{self.model.query} "
        self._input.cursor_position = len(self._input.value)
        self.set_focus(self._input)

    def action_switch(self) -> None:
        if self._typing:
            self.set_focus(self.rows)
        else:
            self.action_focus_bar()

    def action_period(self, forward: bool) -> None:
        if self.model.step(forward):
            self._load(keep_cursor=False)

    def action_choose(self, resume: bool = False) -> None:
        async def choose() -> None:
            await self._loaded.wait()
            model = self.model
            if (item := model.current) is not None:
                target = await self._tasks.database.run(lambda memory: model.target(memory, item))
                self._close(ListChoice(target, resume))

        self._tasks.run(choose, "choose")
        cast(KeyBufferingApp, self.app).hold_keys()

    def action_copy(self) -> None:
        item = self.model.current
        if item is not None and (copied := self.model.copied(item)):
            self._tasks.run(lambda: self._copy(*copied, self._show_message))

    def action_related(self, name: RelatedList) -> None:
        model, item = self.model, self.model.current
        related = None if item is None else related_list(name, model.settings, model.subject(item))
        if related and (type(related), related.query) != (type(model), model.query):
            self._save_position()
            self.stack.append(related)
            self._show_model()

    async def action_help(self) -> None:
        from lmem_tui.browser.dialogs.help import HelpDialog

        await self.app.push_screen(HelpDialog(first=(bindings.LIST_SECTION, "Queries")))

    def action_back_out(self) -> None:
        """Leave the bar if the list was not opened in it, or else go to the previous list."""
        if self._typing and not self.model.starts_typing:
            self.set_focus(self.rows)
        elif len(self.stack) > 1:
            self.stack.pop()
            self._show_model()
        else:
            self.action_close()

    def action_close(self) -> None:
        self._close(None)

    def _close(self, choice: ListChoice | None) -> None:
        if self.is_active:
            self._save_position()
            self.choice = choice
            self.dismiss()

    def _save_position(self) -> None:
        model = self.model
        model.top, model.preview_top = self.rows.top, self._preview.top
        model.typing = self._typing

    # Loading

    def _show_model(self) -> None:
        model = self.model
        self._tasks.cancel("detail")
        self._tasks.cancel("choose")
        self._input.value, self._input.placeholder = model.query, model.placeholder
        self._input.cursor_position = len(model.query)
        self.set_focus(self._input if model.typing else self.rows)
        self._detail, self._preview.top = None, model.preview_top
        self._preview.rebuild()
        self.rows.show(len(model.page.items) if model.page else 0, model.cursor, model.top)
        self._arrange()
        self._load(keep_cursor=model.page is not None)

    def _load(self, *, keep_cursor: bool) -> None:
        model, query = self.model, self.model.query.strip()
        if not keep_cursor:
            self._fresh = self._touched = False
            self._waiting_steps = 0
            self._loaded.clear()
            if not self._typing:
                cast(KeyBufferingApp, self.app).hold_keys()

        async def load(worker: DatabaseWorker, *, thorough: bool) -> ListPage[Any]:
            try:
                return await worker.run(lambda m: model.load(m, query, thorough=thorough))
            except LmemError as error:  # a query that is half typed deserves no notification
                return ListPage([], notes=[str(error)])

        async def run() -> None:
            self._outdated = False
            page = await load(self._tasks.database, thorough=False)
            if not (page.partial and keep_cursor):
                self._show_page(page, keep_cursor=keep_cursor)
            if page.partial:
                await asyncio.sleep(_PAUSE_SECONDS)
                page = await load(self._slow, thorough=True)
                self._show_page(page, keep_cursor=keep_cursor or self._touched)
            if self._outdated:
                self._load(keep_cursor=True)

        self._tasks.run(run, "load")
        self._update_bars()

    def _show_page(self, page: ListPage[Any], *, keep_cursor: bool) -> None:
        model, old = self.model, self.model.current
        cursor = None
        if keep_cursor and old is not None:
            key = model.key(old)
            cursor = next((n for n, item in enumerate(page.items) if model.key(item) == key), None)
        if cursor is None:
            cursor, self.rows.top, self._preview.top = model.first_cursor(page), 0, 0
        model.page = page
        self.rows.show(len(page.items), cursor)
        model.cursor, self._fresh = self.rows.cursor, not page.provisional
        if self._fresh:
            self._loaded.set()
            self.rows.action_step(self._waiting_steps)
            self._waiting_steps = 0
        self._arrange()
        self._update_bars()
        self._load_detail()

    def _moved(self) -> None:
        model = self.model
        if model.cursor != self.rows.cursor:
            model.cursor, self._preview.top, self._touched = self.rows.cursor, 0, True
            self._load_detail()
        near_end = model.page and model.page.more and model.cursor > len(model.page.items) - 20
        if near_end and not self._tasks.is_running("load"):
            model.limit *= 3
            self._load(keep_cursor=True)
        self._update_bars()

    def _load_detail(self) -> None:
        model, item = self.model, self.model.current
        reach = min(self.size.height, _MAX_PREPARED)
        near = (model.page.items if model.page else [])[max(model.cursor - reach, 0) :][: 2 * reach]

        def read(memory: Memory) -> tuple[Any] | None:
            try:
                return None if item is None else (model.detail(memory, item),)
            except LmemError:  # it has left the archive, and the list is about to be reloaded
                return None

        async def load() -> None:
            self._detail = await self._tasks.database.run(read)
            self._preview.rebuild()
            await self._tasks.database.run(lambda memory: model.prepare(memory, near))
            self.rows.refresh()

        self._tasks.run(load, "detail")

    # Drawing

    def _arrange(self) -> None:
        width, height = self.app.size
        self.set_class(width < self.model.beside_from, "-stacked")
        lines = len(self._banner_lines(width - 3, height))
        self._banner.display, self._banner.styles.height = bool(lines), lines
        self._banner.rebuild()

    def _row(self, number: int, width: int) -> list[ListLine]:
        model, short = self.model, self.has_class("-stacked")
        item = model.page.items[number] if model.page else None
        return model.row(item, self.rows.palette, width, short=short)

    def _banner_lines(self, width: int, height: int) -> list[Strip]:
        return self.model.banner(self.rows.palette, width, self.app.size.height // 3)

    def _preview_lines(self, width: int, height: int) -> list[Strip]:
        out = PreviewBuilder(self.rows.palette, width, height, self._lexers)
        if self._detail:
            self.model.preview(self._detail[0], out)
        elif self.model.page and self._fresh:
            for note in self.model.page.notes:
                out.text(note, 8, out.colours.muted)
        if self._lexers.wanted:
            self.call_after_refresh(self._tasks.run, self._load_lexers)
        return out.strips

    async def _load_lexers(self) -> None:
        wanted, self._lexers.wanted = self._lexers.wanted, set()
        await asyncio.to_thread(self._lexers.load, wanted)
        self._preview.rebuild()

    def _show_message(self, text: str) -> None:
        self._status.show([(one_line(text, 300), "success")], [])

    def _update_bars(self) -> None:
        model, page = self.model, self.model.page
        self.rows.placeholder = "Nothing found" if self._fresh else "Searching…"
        summary = one_line(page.summary) if page else ""
        notes = one_line(" ".join(page.notes), 300) if page and page.items else ""
        title = [(model.title, "strong"), (f"  {summary}", "accent"), (f"  {notes}", "muted")]
        self._header.show(title, [])
        if self._typing:
            keys = ["↑↓ move", "Enter open", "Tab more keys", "PgDn preview", "Esc back"]
        else:
            keys = ["Enter open", *model.hints, "/ search", "Esc back", "Space preview", "? help"]
        count = len(page.items) if page else 0
        position = f"{model.cursor + 1:,}/{count:,}{'+' * page.more}" if page and count else ""
        self._status.show([(position, "muted")], hints(*keys))
