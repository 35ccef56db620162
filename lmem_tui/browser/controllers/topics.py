"""Opening, loading and closing the topics panel, and adding a topic."""

from typing import TYPE_CHECKING

from textual.widget import Widget

from indexing.memory import Settings
from lmem_tui.browser.controllers.status import StatusController
from lmem_tui.browser.widgets.timeline_view import TimelineView
from lmem_tui.browser.workers import TaskRunner

if TYPE_CHECKING:
    from lmem_tui.browser.widgets.topics_panel import TopicsPanel


class TopicsController:
    """Mounts the panel beside the timeline view. It is imported late, for a fast start."""

    def __init__(
        self,
        settings: Settings,
        container: Widget,
        view: TimelineView,
        tasks: TaskRunner,
        status: StatusController,
    ) -> None:
        self._settings = settings
        self._container = container
        self._view = view
        self._tasks = tasks
        self._status = status
        self._panel: TopicsPanel | None = None

    @property
    def is_open(self) -> bool:
        return self._panel is not None

    @property
    def has_focus(self) -> bool:
        return self._panel is not None and self._panel.has_focus

    async def toggle_panel(self) -> None:
        """Open and focus the panel, or close it if it has the focus."""
        from lmem_tui.browser.widgets.topics_panel import TopicsPanel

        if self.has_focus:
            self.close_panel()
            return
        if self._panel is None:
            self._panel = TopicsPanel(self._settings)
            self._container.add_class("-panel")
            await self._container.mount(self._panel)
            self.reload()
        self._container.screen.set_focus(self._panel)

    def close_panel(self) -> None:
        if self._panel:
            self._view.take_focus()
            self._panel.remove()
            self._panel = None
            self._container.remove_class("-panel")

    def reload(self) -> None:
        async def load() -> None:
            recent = await self._tasks.database.run(lambda memory: memory.topics.recent())
            if self._panel:
                self._panel.show(recent)

        if self._panel:
            self._tasks.run(load, "topics")

    async def add_topic(self) -> None:
        from lmem_tui.browser.dialogs.generic import InputDialog

        async def add(text: str) -> None:
            await self._tasks.database.run(lambda memory: memory.topics.add(text))
            self.reload()
            self._status.show_message("Topic added; w shows it")

        explanation = 'It will be listed under "Where we are now" in every project'
        dialog = InputDialog("Add a topic", lambda _: explanation)
        await self._tasks.open(dialog, lambda text: self._tasks.run(lambda: add(text)))
