"""The app: its themes, its background work, and noticing that the archive changed."""

import gc
from typing import ClassVar

from textual.binding import BindingType
from textual.screen import Screen

from indexing.memory import Memory
from lmem_tui.background import Background, News
from lmem_tui.browser.browse_screen import BrowseScreen
from lmem_tui.browser.colours import DARK, LIGHT, preferred_theme
from lmem_tui.browser.reader_screen import ReaderScreen
from lmem_tui.browser.typeahead import OrderlyApp
from lmem_tui.browser.viewport import Bookmark

_POLL_SECONDS = 0.2


class LmemApp(OrderlyApp):
    TITLE = "lmem"
    CSS_PATH = "app.tcss"
    # Ctrl+P is shared with the query bar, and our palette is made from our keys: see help.py.
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = []

    def __init__(
        self,
        memory: Memory,
        background: Background | None = None,
        *,
        query: str = "",
        chat: bool = False,
        place: Bookmark | None = None,
    ) -> None:
        super().__init__()
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = preferred_theme(memory.settings.config.theme).name
        self.animation_level = "none"
        self.memory = memory
        self.failure: Exception | None = None
        self._background = background
        self._revision = memory.revision()
        self._start = query, chat
        self._place = place
        self._work: dict[str, str] = {}
        self.browser: BrowseScreen

    def get_default_screen(self) -> Screen[None]:
        self.browser = BrowseScreen(self.memory, self._start[0])
        self.browser.reader.awaited = self._place
        return self.browser

    async def on_mount(self) -> None:
        self.call_after_refresh(self._settle)
        if self._start[1]:
            await self.browser.action_chat()

    def _settle(self) -> None:
        """What can wait until the first screen is up."""
        gc.freeze()  # collections that walk Textual's own objects would show as slow frames
        gc.enable()
        self.set_interval(_POLL_SECONDS, self.poll)
        if self._background:
            self._background.start()
        else:
            self.browser.sources_read()

    def poll(self) -> None:
        for news in self._background.news() if self._background else ():
            self._hear(news)
        revision = self.memory.revision()
        if revision != self._revision:
            if self._background and self._revision[0] not in (None, revision[0]):
                self._background.reindex()  # the index was deleted, or found damaged and replaced
            self._revision = revision
            for screen in self.screen_stack:
                if isinstance(screen, ReaderScreen):
                    screen.archive_changed()
            if self._background:
                self._background.want_vectors()

    def _hear(self, news: News) -> None:
        if news.note:
            self.browser.complain(news.note)
        if news.synced:
            self.browser.sources_read()
        going = news.work and news.done < news.total
        self._work[news.job] = f"{news.work} {news.done / news.total:.0%}" if going else ""
        self.browser.work_label = " · ".join(filter(None, self._work.values()))
        self.browser.show_status()

    def action_toggle_dark(self) -> None:
        self.theme = (LIGHT if self.current_theme.dark else DARK).name

    def _handle_exception(self, error: Exception) -> None:
        # Textual would print a traceback with its locals, which here are people's messages.
        cause = getattr(error, "error", error)
        self.failure = self.failure or cause
        if self.is_headless:
            super()._handle_exception(error)
        else:
            self.exit()
