"""Keeping keys in the order of typing, when one of them takes a moment to have its effect.

A line of text is submitted by messages and workers. Keys that came meanwhile, as they do over a
slow link, would land in the line just left, or run as commands under a dialog about to open.
"""

import asyncio
import time
from collections import deque

from textual import events
from textual.app import App
from textual.widgets import Input, OptionList

_TICK_SECONDS = 0.005
_LONGEST_WAIT_SECONDS = 1.5
_LEAVING = ("enter", "tab")
_COMMANDS = {"tab", "escape", "up", "down", *(f"ctrl+{letter}" for letter in "cgnoprst")}


class KeyBufferingApp(App[None]):
    """A screen whose `keys_must_wait` is true keeps held keys waiting."""

    def __init__(self) -> None:
        super().__init__()
        self.held_keys: deque[events.Key | events.Paste] | None = None
        self._unsettled = False

    def hold_keys(self) -> None:
        """Later keys wait until what the last one set going has happened."""
        self._unsettled = True
        if self.held_keys is None:
            self.held_keys = deque()
            self.run_worker(self._release(self.held_keys))

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        if self._would_overtake(event):
            self.hold_keys()
        if self.held_keys is None:
            await self._deliver(event)
        else:
            self.held_keys.append(event)

    async def _deliver(self, event: events.Key | events.Paste) -> None:
        focused = self.focused
        await super().on_event(event)
        if isinstance(focused, Input):
            if isinstance(event, events.Key) and event.key in _LEAVING:
                self.hold_keys()
        elif isinstance(focused, OptionList):  # its own keys act late, and ours at once
            self.hold_keys()

    def _would_overtake(self, event: events.Key | events.Paste) -> bool:
        """Commands run at once, but letters queue up in the line that they are typed into."""
        line = self.focused
        if not (isinstance(line, Input) and isinstance(event, events.Key)):
            return False
        return event.key in _COMMANDS and line.message_queue_size > 0

    async def _release(self, held: deque[events.Key | events.Paste]) -> None:
        while self._unsettled or held:
            if self._unsettled or self._would_overtake(held[0]):
                await self._settle_down()
            if held:
                await self._deliver(held.popleft())
        self.held_keys = None

    async def _settle_down(self) -> None:
        deadline, calm = time.monotonic() + _LONGEST_WAIT_SECONDS, 0
        while calm < 2 and time.monotonic() < deadline:
            await asyncio.sleep(_TICK_SECONDS)
            nodes = (self.focused, *self.screen_stack)
            queued = any(node and node.message_queue_size for node in nodes)
            calm = 0 if queued or getattr(self.screen, "keys_must_wait", False) else calm + 1
        self._unsettled = False
