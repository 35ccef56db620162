"""Buffering of keys, so that they take effect in typing order.

Submitting an input goes through messages and workers. Keys that arrive meanwhile, as over a slow
link, would land in the input just left, or run as commands under a dialog that is about to open.
"""

import asyncio
import time
from collections import deque

from textual import events
from textual.app import App
from textual.containers import VerticalScroll
from textual.widgets import Input, OptionList

_TICK_SECONDS = 0.005
_MAX_WAIT_SECONDS = 1.5
_SUBMIT_KEYS = ("enter", "tab")
_CANCEL_KEYS = ("escape", "ctrl+c")
_COMMAND_KEYS = {"tab", "escape", "up", "down", *(f"ctrl+{letter}" for letter in "cgnoprst")}


class KeyBufferingApp(App[None]):
    """An app that can buffer keys until it is idle and the screen's `keys_must_wait` is false."""

    def __init__(self) -> None:
        super().__init__()
        self.held_keys: deque[events.Key | events.Paste] | None = None
        self._busy = False

    def hold_keys(self) -> None:
        """Buffer further keys until the last one has taken effect."""
        self._busy = True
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
            if isinstance(event, events.Key) and event.key in _SUBMIT_KEYS:
                self.hold_keys()
        elif isinstance(focused, OptionList | VerticalScroll):  # their keys queue; ours run at once
            self.hold_keys()

    def _would_overtake(self, event: events.Key | events.Paste) -> bool:
        """Return True if a command key would run before letters still queued in an input."""
        focused = self.focused
        if not (isinstance(focused, Input) and isinstance(event, events.Key)):
            return False
        return event.key in _COMMAND_KEYS and focused.message_queue_size > 0

    async def _release(self, held: deque[events.Key | events.Paste]) -> None:
        while self._busy or held:
            if self._busy or self._would_overtake(held[0]):
                await self._wait_until_idle()
            if held:
                await self._deliver(held.popleft())
        self.held_keys = None

    async def _wait_until_idle(self) -> None:
        deadline, idle_ticks = time.monotonic() + _MAX_WAIT_SECONDS, 0
        while idle_ticks < 2 and time.monotonic() < deadline:
            await asyncio.sleep(_TICK_SECONDS)
            nodes = (self.focused, *self.screen_stack)
            queued = any(node and node.message_queue_size for node in nodes)
            idle_ticks = 0 if queued or self._awaits_screen() else idle_ticks + 1
        self._busy = False

    def _awaits_screen(self) -> bool:
        """Return True if the screen is still busy, and the next key does not cancel its work."""
        following = self.held_keys[0] if self.held_keys else None
        cancels = isinstance(following, events.Key) and following.key in _CANCEL_KEYS
        return not cancels and getattr(self.screen, "keys_must_wait", False)
