"""Helpers that drive the app with keys and read its screen."""

import time
from contextlib import asynccontextmanager

from textual import events
from textual.keys import _character_to_key

from indexing.indexed_archive import IndexedArchive
from lmem_tui.browser.app import LmemApp
from tests.support import facade, memory_with, message


def tool(text, ts, kind="tool_call", **fields):
    return message(text, ts, "assistant", type="action", kind=kind, tool="Bash", **fields)


def three_days():
    return [
        message("plan the garden", "2026-12-10T09:00:00Z", project="/srv/garden", session="g"),
        message("start with beans", "2026-12-10T09:01:00Z", "assistant", session="g"),
        message("what is the budget", "2026-12-15T19:00:00Z", project="/srv/shop"),
        message("pondering", "2026-12-15T19:00:05Z", "assistant", type="meta", kind="thinking"),
        tool("cat costs.csv", "2026-12-15T19:00:10Z"),
        tool("hosting,142 zebrafish", "2026-12-15T19:00:11Z", "tool_result"),
        message("the budget is 2,400", "2026-12-15T19:01:00Z", "assistant"),
        message("ship it", "2026-12-16T08:00:00Z", session="s2", project="/srv/shop"),
        message("shipped within budget", "2026-12-16T08:01:00Z", "assistant", session="s2"),
    ]


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.browser = app, pilot, app.browser

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.until(lambda: self.app.held_keys is None)
        await self.pilot.pause()

    async def burst(self, *keys):
        """Send keys all at once, as over a slow link."""
        for key in keys:
            name, letter = (_character_to_key(key), key) if len(key) == 1 else (key, None)
            self.app.post_message(events.Key(name, letter))
        await self.pilot.pause()
        await self.until(lambda: self.app.held_keys is None)

    async def until(self, condition):
        deadline = time.monotonic() + 30
        while not (condition() if callable(condition) else condition in self.text()):
            assert time.monotonic() < deadline, self.text()
            await self.pilot.pause(0.02)

    async def search(self, text):
        await self.press("/")
        self.browser.search.bar.set_text(text)
        await self.until(
            lambda: (f := self.browser.search.state) and f.final and f.request.text == text
        )
        await self.pilot.pause()

    async def answer(self, text):
        """Type into the open dialog and press Enter."""
        await self.until(
            lambda: self.app.screen.query("LineInput") and self.app.screen is not self.browser
        )
        dialog = self.app.screen
        dialog.query_one("LineInput").value = text
        await self.press("enter")
        await self.until(lambda: self.app.screen is not dialog)
        await self.pilot.pause()

    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    def cursor(self):
        item = self.browser.view.viewport.cursor.item
        return item.fold or self.browser.view.source.message(item.ref).text


@asynccontextmanager
async def browsing(messages, size=(100, 30), **options):
    with memory_with(*messages) if messages else IndexedArchive() as memory:
        app = LmemApp(facade(memory, rebuild_index=False), **options)
        async with app.run_test(size=size, notifications=True) as pilot:
            await pilot.pause()
            yield Driver(app, pilot)
