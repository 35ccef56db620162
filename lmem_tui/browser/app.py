"""The app: its themes, its background work, and noticing that the archive changed."""

import gc
from typing import ClassVar

from textual.binding import BindingType
from textual.screen import Screen

from indexing.indexed_archive import IndexedArchive
from lmem_tui.background import BackgroundJobs, JobUpdate
from lmem_tui.browser.key_buffer import KeyBufferingApp
from lmem_tui.browser.rendering.viewport import ViewAnchor
from lmem_tui.browser.screens.main import MainScreen
from lmem_tui.browser.screens.reader_screen import ReaderScreen
from lmem_tui.browser.theme import DARK, LIGHT, preferred_theme

_POLL_SECONDS = 0.2


class LmemApp(KeyBufferingApp):
    TITLE = "lmem"
    CSS_PATH = "app.tcss"
    # Ctrl+P is shared with the query bar, and our palette is made from our keys: see help.py.
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = []

    def __init__(
        self,
        memory: IndexedArchive,
        background: BackgroundJobs | None = None,
        *,
        query: str = "",
        chat: bool = False,
        place: ViewAnchor | None = None,
    ) -> None:
        super().__init__()
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = preferred_theme(memory.settings.config.theme).name
        self.animation_level = "none"
        self.memory = memory
        self.failure: Exception | None = None
        self._background = background
        self._revision = memory.refresh()
        self._start = query, chat
        self._place = place
        self._work: dict[str, str] = {}
        self.browser: MainScreen

    def get_default_screen(self) -> Screen[None]:
        self.browser = MainScreen(self.memory, self._start[0])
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
        revision = self.memory.refresh()
        if revision != self._revision:
            if self._background and self._revision[0] not in (None, revision[0]):
                self._background.reindex()  # the index was deleted, or found damaged and replaced
            self._revision = revision
            for screen in self.screen_stack:
                if isinstance(screen, ReaderScreen):
                    screen.archive_changed()
            if self._background:
                self._background.want_vectors()

    def _hear(self, news: JobUpdate) -> None:
        if news.note:
            self.browser.show_error(news.note)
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
