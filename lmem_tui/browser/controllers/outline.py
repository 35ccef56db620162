"""The outline pane, which follows the timeline's cursor. A narrow terminal gets a full view."""

from typing import TYPE_CHECKING, cast

from textual.widget import Widget

from indexing.errors import LmemError
from indexing.facade.timeline import MessageRef, Turn
from indexing.memory import Settings
from lmem_tui.browser.controllers.lists import ListsController
from lmem_tui.browser.controllers.navigation import Navigator
from lmem_tui.browser.key_buffer import KeyBufferingApp
from lmem_tui.browser.widgets.timeline_view import TimelineView
from lmem_tui.browser.workers import TaskRunner

if TYPE_CHECKING:
    from lmem_tui.browser.lists.outline import OutlineList
    from lmem_tui.browser.lists.outline_pane import OutlinePane

_PANE_FROM = 110


class OutlineController:
    """Mounts the pane in place of the day list. It is imported late, for a fast start."""

    def __init__(
        self,
        settings: Settings,
        container: Widget,
        view: TimelineView,
        navigator: Navigator,
        lists: ListsController,
        tasks: TaskRunner,
    ) -> None:
        self._settings = settings
        self._container = container
        self._view = view
        self._navigator = navigator
        self._lists = lists
        self._tasks = tasks
        self._pane: OutlinePane | None = None
        self._wanted: int | None = None  # the session that is being loaded
        self._left_origin = False

    @property
    def is_open(self) -> bool:
        return self._pane is not None

    @property
    def has_focus(self) -> bool:
        return self._pane is not None and self._container.screen.focused is self._pane

    @property
    def is_loading(self) -> bool:
        return self.has_focus and self._wanted is not None

    async def toggle(self) -> None:
        """Open and focus the outline, or close it if it has the focus."""
        if self.has_focus:
            self.close()
        else:
            await self._open()

    def close(self) -> None:
        if self._pane:
            self._tasks.cancel("outline")
            if self.has_focus:
                self._view.take_focus()
            self._pane.remove()
            self._pane = self._wanted = None
            self._container.remove_class("-outline")

    def resized(self) -> None:
        if self._container.app.size.width < _PANE_FROM:
            self.close()

    def cursor_moved(self) -> None:
        """Select the cursor's turn, loading its session if that is another."""
        pane, item = self._pane, self._view.current_item
        if pane and item and not pane.follow(item.ref) and self._wanted != item.ref.session:
            self._load(self._model_at_cursor(), item.ref)

    def archive_changed(self) -> None:
        pane, item = self._pane, self._view.current_item
        if pane and item and not self._tasks.is_running("outline"):
            self._load(self._model_at_cursor(), item.ref)

    def choose(self) -> None:
        """Go to the selected turn, and leave the pane open."""
        if self._pane and (turn := self._pane.current):
            self._show_turn(turn)
            self._navigator.jump_from(lambda: None, self._open)

    async def _open(self) -> None:
        from lmem_tui.browser.lists.outline_pane import OutlinePane

        if not (model := self._model_at_cursor()):
            return
        if self._container.app.size.width < _PANE_FROM:
            await self._lists.open([model])
            return
        if self._pane is None:
            self._pane = OutlinePane(self._show_turn)
            self._container.add_class("-outline")
            await self._container.mount(self._pane, before=self._view)
            self.cursor_moved()
        self._left_origin = False
        self._container.screen.set_focus(self._pane)
        cast(KeyBufferingApp, self._container.app).hold_keys()

    def _model_at_cursor(self) -> "OutlineList | None":
        from lmem_tui.browser.lists.outline import OutlineList

        item, only = self._view.current_item, self._navigator.filter
        if not (item and (message := self._view.source.message(item.ref))):
            return None
        # In a fork, the first messages belong to the session that it was forked from.
        return OutlineList(self._settings, (only and only.session) or message.id, item.ref)

    def _load(self, model: "OutlineList | None", ref: MessageRef) -> None:
        async def load(model: "OutlineList") -> None:
            try:
                model.page = await self._tasks.database.run(
                    lambda memory: model.load(memory, "", thorough=True)
                )
            except LmemError:  # the message has left the archive; the timeline reloads next
                return
            finally:
                self._wanted = None if self._wanted == ref.session else self._wanted
            if self._pane:
                self._pane.show_outline(model, ref.session)
                self.cursor_moved()

        if model:
            self._wanted = ref.session
            self._tasks.run(lambda: load(model), "outline")

    def _show_turn(self, turn: Turn) -> None:
        """Scroll the timeline to a turn. Only the first of a run of moves is kept for Ctrl+O."""
        navigator = self._navigator
        if not (self._left_origin and navigator.in_timeline):
            self._left_origin, focused = True, self._container.screen.focused
            navigator.begin_jump()
            self._container.screen.set_focus(focused)
        self._view.jump(navigator.timeline.find(turn.first), above=1)
