"""Opening the list screen from the timeline, going where it leads, and coming back to it."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from indexing.clock import local_day, to_ms
from indexing.memory import Memory
from lmem_tui.browser.controllers.message_actions import MessageActions
from lmem_tui.browser.controllers.navigation import Navigator
from lmem_tui.browser.widgets.timeline_view import TimelineView

if TYPE_CHECKING:
    from lmem_tui.browser.lists.model import AnyList, ListChoice, ListSubject, ListTarget

_MAX_PATHS = 8


class ListsController:
    """Opens the lists. They are imported on first use, for a fast start."""

    def __init__(
        self,
        memory: Memory,
        view: TimelineView,
        navigator: Navigator,
        messages: MessageActions,
        show: "Callable[[list[AnyList], Callable[[ListChoice], None]], Awaitable[None]]",
    ) -> None:
        """`show` opens the list screen, which later reports the user's choice, if there is one."""
        self._memory = memory
        self._settings = memory.settings
        self._show = show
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

        def chosen(choice: "ListChoice") -> None:
            go = partial(self._go, choice.target, to_end=choice.resume)
            self._navigator.jump_from(go, partial(self._reopen, stack))
            if choice.resume:
                self._messages.resume()

        await self._show(stack, chosen)

    async def _reopen(self, stack: "list[AnyList]") -> None:
        for model in stack:
            model.invalidate()
        await self.open(stack)

    def _go(self, target: "ListTarget", *, to_end: bool) -> None:
        """Go to a target. Only the end of a fork is sure to be its own, as resuming needs."""
        navigator, only = self._navigator, target.only
        if only:
            navigator.set_filter(only if only.session or only.project else None)
            self._view.jump(navigator.timeline.edge(newest=to_end or only.session is None))
        if not only or (target.message_id and not to_end):
            navigator.open_message(target.message_id)

    def _shown(self, paths: tuple[str, ...] = ()) -> "ListSubject":
        """Return some files, or else the session or project that the timeline is restricted to."""
        from lmem_tui.browser.lists.model import ListSubject

        only = self._navigator.filter
        session = only and only.session and self._memory.sessions.shown_id(only.session)
        return ListSubject(session or None, only.project if only else None, paths)
