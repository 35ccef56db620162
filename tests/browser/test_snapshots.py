"""The main screens, compared with the SVG files in snapshots/. The conversations are made up.

After an intended change, run `UPDATE_SNAPSHOTS=1 pytest tests/browser/test_snapshots.py` and look
at the new files in a web browser.
"""

import os
import re
from pathlib import Path

import pytest

from tests.browser.driver import browsing, three_days
from tests.browser.test_tool_calls import coding_session
from tests.support import message

SNAPSHOTS = Path(__file__).with_name("snapshots")
MARKDOWN = "## Costs\n\n- **Hosting** is `142` a month\n\n```\ntotal = 2400\n```"


def conversations():
    return [*three_days(), message(MARKDOWN, "2026-12-16T08:02:00Z", "assistant", session="s2")]


def screenshot(app):
    """Return the screen as SVG, without the web fonts and the ids that vary with the content."""
    svg = re.sub(r"\s*@font-face \{.*?\}", "", app.app.export_screenshot(title="lmem"), flags=re.S)
    svg = re.sub(r"terminal-\d+", "terminal", svg)
    return "".join(f"{line.strip()}\n" for line in svg.splitlines() if line.strip())


@pytest.mark.parametrize(
    ("name", "size", "query", "keys"),
    [
        ("timeline", (112, 36), "", ["[", "j", "enter"]),
        ("results", (80, 24), '"budget"', []),
        ("span_light", (80, 24), "", ["T", "v", "k"]),
        ("tool_calls", (112, 36), "", ["a"]),
        ("sessions", (80, 24), "", ["p"]),
        ("edits", (112, 24), "", ["E"]),
        ("help", (112, 40), "", ["?"]),
    ],
)
async def test_screen_matches_its_snapshot(name, size, query, keys, monkeypatch, tmp_path):
    for variable in ("NO_COLOR", "COLORFGBG"):
        monkeypatch.delenv(variable, raising=False)
    records = coding_session() if name in ("tool_calls", "sessions", "edits") else conversations()
    async with browsing(records, size) as app:
        if query:
            await app.search(query)
        app.browser.view.viewport.options.lexers.load(["css"])  # or it would race the screenshot
        await app.press(*keys)
        for _ in range(2):  # a preview is loaded after its list, and its lexer after that
            await app.until(lambda: all(worker.is_finished for worker in app.app.workers))
            await app.pilot.pause()
        actual = screenshot(app)
    expected = SNAPSHOTS / f"{name}.svg"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        expected.write_text(actual, encoding="utf-8")
    received = tmp_path / expected.name
    received.write_text(actual, encoding="utf-8")
    matches = actual == expected.read_text(encoding="utf-8")
    assert matches, f"{received} differs from {expected}"
