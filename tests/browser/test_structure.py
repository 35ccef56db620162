"""The browser's extension points: the bindings table and the renderer registry."""

from operator import attrgetter

from textual.actions import parse
from textual.binding import Binding

from lmem_tui.browser import bindings
from lmem_tui.browser.rendering import renderers
from lmem_tui.browser.rendering.renderers.message import MessageRenderer
from tests.browser.driver import browsing, three_days


def test_every_binding_has_its_own_id():
    tables = [table for table in vars(bindings).values() if isinstance(table, list)]
    declared = {entry for table in tables for entry in table if isinstance(entry, Binding)}
    ids = {binding.id for binding in declared}
    assert None not in ids
    assert len(ids) == len(declared) > 0


async def test_every_binding_of_the_main_screen_names_an_existing_method():
    async with browsing(three_days()) as app:
        screen = app.browser
        for owner, table in (
            (screen, bindings.MAIN_SCREEN),
            (screen.view, bindings.TIMELINE),
            (screen.search.bar, bindings.QUERY_BAR),
        ):
            for binding in table:
                namespace, name, arguments = parse(binding.action)
                target = {"app": app.app, "screen": screen, "": owner}[namespace]
                method = arguments[0] if name == "call" else f"action_{name}"
                assert callable(attrgetter(method)(target)), binding.id


async def test_a_registered_renderer_draws_the_calls_of_its_tool(monkeypatch):
    class ShellRenderer(MessageRenderer):
        @classmethod
        def accepts(cls, item, attrs):
            return not item.fold and (attrs.tool, attrs.kind) == ("Bash", "tool_call")

        @property
        def text(self):
            return f"ran {self.message.text}"

    monkeypatch.setattr(renderers, "RENDERERS", [ShellRenderer, *renderers.RENDERERS])
    async with browsing(three_days(), size=(100, 50)) as app:
        await app.press("a")
        assert "ran cat costs.csv" in app.text()
        assert "the budget is" in app.text() and "ran the budget" not in app.text()
