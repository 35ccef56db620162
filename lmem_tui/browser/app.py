"""The Textual app: themes, background jobs, and polling for changes to the archive."""

import gc
from typing import ClassVar

from textual.binding import BindingType
from textual.screen import Screen

from indexing.memory import Memory
from lmem_tui.background import BackgroundJobs, JobUpdate
from lmem_tui.browser.controllers.message_actions import ResumeRequested
from lmem_tui.browser.key_buffer import KeyBufferingApp
from lmem_tui.browser.rendering.viewport import ViewAnchor
from lmem_tui.browser.screens.base import ControllerScreen
from lmem_tui.browser.screens.main import MainScreen
from lmem_tui.browser.theme import DARK, LIGHT, preferred_theme

_POLL_SECONDS = 0.2


class LmemApp(KeyBufferingApp):
    """The browser. After it exits, `failure` or `resuming` says why, unless the user just quit."""

    TITLE = "lmem"
    CSS_PATH = "app.tcss"
    # Ctrl+P is shared with the query bar, so dialogs/help.py has its own palette.
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = []

    def __init__(
        self,
        memory: Memory,
        background: BackgroundJobs | None = None,
        *,
        query: str = "",
        chat: bool = False,
        anchor: ViewAnchor | None = None,
    ) -> None:
        super().__init__()
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = preferred_theme(memory.settings.config.theme).name
        self.animation_level = "none"
        self.memory = memory
        self.failure: Exception | None = None
        self.resuming: ResumeRequested | None = None
        self._background = background
        self._revision = memory.revision()
        self._index_id = memory.timeline.index_id()
        self._query, self._open_chat = query, chat
        self._anchor = anchor
        self._job_progress: dict[str, str] = {}
        self.browser: MainScreen

    def get_default_screen(self) -> Screen[None]:
        self.browser = MainScreen(self.memory, self._query)
        self.browser.view.pending_anchor = self._anchor
        return self.browser

    async def on_mount(self) -> None:
        self.call_after_refresh(self._finish_startup)
        if self._open_chat:
            await self.browser.action_chat()

    def _finish_startup(self) -> None:
        """Do the work that can wait until the first screen is drawn."""
        gc.freeze()  # collecting Textual's long-lived objects would cause slow frames
        gc.enable()
        self.set_interval(_POLL_SECONDS, self.poll)
        if self._background:
            self._background.start()
        else:
            self.browser.update_placeholder()

    def poll(self) -> None:
        """Handle updates from the background jobs, and reload the screens if the index changed."""
        for update in self._background.updates() if self._background else ():
            self._on_job_update(update)
        self.browser.alerts.show(self.memory.maintenance.alerts())
        revision = self.memory.revision()
        if revision != self._revision:
            index_id = self.memory.timeline.index_id()
            if self._background and self._index_id not in (None, index_id):
                self._background.reindex()  # the index was deleted, or found damaged and replaced
            self._revision, self._index_id = revision, index_id
            for screen in self.screen_stack:
                if isinstance(screen, ControllerScreen):
                    screen.archive_changed()
            if self._background:
                self._background.want_vectors()

    def _on_job_update(self, update: JobUpdate) -> None:
        if update.note:
            self.browser.tasks.show_error(update.note)
        if update.welcome:
            self.browser.alerts.welcome(update.welcome)
        if update.synced:
            self.browser.update_placeholder()
        left = update.time_left and f", {update.time_left}"
        running = update.work and update.done < update.total
        self._job_progress[update.job] = (
            f"{update.work} {update.done / update.total:.0%}{left}" if running else ""
        )
        self.browser.show_job_progress(" · ".join(filter(None, self._job_progress.values())))

    def on_resume_requested(self, event: ResumeRequested) -> None:
        self.resuming = event
        self.exit()

    def cursor_anchor(self) -> ViewAnchor | None:
        """Return the cursor's position, for an app that is started in place of this one."""
        viewport = self.browser.view.viewport
        return ViewAnchor.around(viewport.cursor, viewport.height // 3)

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
