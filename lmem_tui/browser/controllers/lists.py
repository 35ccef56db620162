"""Opening the list screen from the timeline, going where it leads, and coming back to it."""

from functools import partial
from typing import TYPE_CHECKING

from indexing.clock import local_day, to_ms
from indexing.memory import Settings
from lmem_tui.browser.controllers.message_actions import MessageActions
from lmem_tui.browser.controllers.navigation import Navigator
from lmem_tui.browser.widgets.timeline_view import TimelineView

if TYPE_CHECKING:
    from lmem_tui.browser.lists.model import ListSubject, ListTarget
    from lmem_tui.browser.screens.list_screen import AnyList

_MAX_PATHS = 8


class ListsController:
    """Opens the lists. They are imported on first use, for a fast start."""

    def __init__(
        self,
        settings: Settings,
        view: TimelineView,
        navigator: Navigator,
        messages: MessageActions,
    ) -> None:
        self._settings = settings
        self._view = view
        self._navigator = navigator
        self._messages = messages

    async def sessions(self) -> None:
        from lmem_tui.browser.lists.sessions import SessionList

        await self.open([SessionList(self._settings, filtered=bool(self._navigator.filter))])

    async def edits(self) -> None:
        """List the edits of the files under the cursor, or else all that the timeline shows."""
        from lmem_tui.browser.lists.calls import EditList

        calls = self._view.current_calls()
        paths = [diff.path for call in calls for diff in call.diffs]
        paths = paths or [path for call in calls if call.kind == "read" for path in call.paths]
        subject = self._shown(tuple(dict.fromkeys(paths))[:_MAX_PATHS])
        await self.open([EditList(self._settings, subject.query())])

    async def commands(self) -> None:
        from lmem_tui.browser.lists.calls import CommandList

        await self.open([CommandList(self._settings, self._shown().query())])

    async def digest(self) -> None:
        from lmem_tui.browser.lists.digest import DigestList

        item, settings = self._view.current_item, self._settings
        day = local_day(item.ref.at if item else to_ms(settings.now()), settings.zone)
        await self.open([DigestList(settings, day)])

    async def open(self, stack: "list[AnyList]") -> None:
        """Show the last of some lists, as they were left."""
        from lmem_tui.browser.screens.list_screen import ListScreen

        screen = ListScreen(self._settings, stack, self._messages.copy_text)

        def closed(_: None) -> None:
            if choice := screen.choice:
                go = partial(self._go, choice.target)
                self._navigator.jump_from(go, partial(self._reopen, stack))
                if choice.resume:
                    self._messages.resume()

        app = self._view.app
        await app.push_screen(screen, closed)
        app.hold_keys()  # type: ignore[attr-defined]

    async def _reopen(self, stack: "list[AnyList]") -> None:
        for model in stack:
            model.invalidate()
        await self.open(stack)

    def _go(self, target: "ListTarget") -> None:
        navigator, only = self._navigator, target.only
        if only:
            navigator.set_filter(only if only.session or only.project else None)
            self._view.jump(navigator.timeline.edge(newest=only.session is None))
        if target.message_id or not only:
            navigator.open_message(target.message_id)

    def _shown(self, paths: tuple[str, ...] = ()) -> "ListSubject":
        """Return some files, or else the session or project that the timeline is restricted to."""
        from lmem_tui.browser.lists.model import ListSubject

        only = self._navigator.filter
        return ListSubject(only.session, only.project, paths) if only else ListSubject(paths=paths)
