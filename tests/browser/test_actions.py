"""Getting things out of the browser: bare copies, exports, secrets, pictures and resuming."""

import json
from hashlib import sha256
from pathlib import Path

import pytest

from indexing.archive.paths import ArchivePaths
from indexing.settings import load_settings
from tests.browser.driver import browsing, three_days, tool
from tests.support import message

SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
PNG = b"\x89PNG\r\n\x1a\n made up"


@pytest.fixture
def programs(home, monkeypatch):
    """Return a function that installs a stand-in program, which copies its argument."""
    folder = home / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def install(name):
        (folder / name).write_text(f'#!/bin/sh\n/bin/cp "$1" "{home}/opened.${{1##*.}}"\n')
        (folder / name).chmod(0o755)

    return install


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        (message("Run:\n\n```sh\nmake test\n```\nand `this`", role="assistant"), "make test"),
        (message("It is in `src/app.py` now.", role="assistant"), "src/app.py"),
        (tool("command: ls -l 'a b'\ndescription: List", "2026-12-16T10:00:00Z"), "ls -l 'a b'"),
    ],
)
async def test_the_only_block_or_command_is_copied_bare_without_asking(copied, last, expected):
    async with browsing([last]) as app:
        await app.press("B")
        await app.until("Copied the")
    assert copied == [expected]


async def test_of_several_blocks_one_is_picked(copied):
    async with browsing([message("```\nfirst\n```\n\n```py\n  second\nline\n```")]) as app:
        await app.burst("B", "down", "enter")
        await app.until(lambda: copied == ["  second\nline"])


@pytest.mark.parametrize(("key", "count"), [("m", 1), ("t", 2), ("s", 4), ("d", 3)])
async def test_export_offers_the_message_turn_session_and_day(home, key, count):
    messages = [
        message("one", "2026-12-15T09:00:00Z"),
        message("two", "2026-12-15T09:01:00Z", "assistant"),
        message("elsewhere", "2026-12-16T08:00:00Z", session="other"),
        message("three", "2026-12-16T09:00:00Z"),
        message("four", "2026-12-16T09:01:00Z", "assistant"),
    ]
    async with browsing(messages) as app:
        await app.burst("e", key)
        await app.answer("~/out.jsonl")
        await app.until("Saved")
    texts = [json.loads(line)["text"] for line in (home / "out.jsonl").read_text().splitlines()]
    assert len(texts) == count and texts[-1] == "four"
    assert ("elsewhere" in texts) == (key == "d")


async def test_a_hand_off_is_copied(copied):
    async with browsing(three_days()) as app:
        await app.burst("e", "h")
        await app.until("Copied a hand-off")
    assert "ship it" in copied[0] and "garden" not in copied[0]


@pytest.mark.parametrize("keys", ["y", "Y", "B", "eh"])
async def test_no_copy_holds_a_secret_unless_the_user_says_so(copied, keys):
    async with browsing([message(f"use `{SECRET}`")]) as app:
        for answer, count in (("escape", 0), ("m", 1), ("u", 2)):
            await app.burst(*keys)
            await app.until("This holds 1 likely secret")
            await app.press(answer)
            await app.until(lambda count=count: len(copied) == count)
    assert [SECRET in text for text in copied] == [False, True]
    assert "[masked" in copied[0]


async def test_a_page_is_exported_masked(home):
    async with browsing([message(f"use <b>{SECRET}")]) as app:
        await app.burst("e", "s")
        await app.answer("~/out.html")
        await app.until("This holds 1 likely secret")
        await app.press("m")
        await app.until("Saved 1 message with 1 likely secret masked")
    page = (home / "out.html").read_text()
    assert "&lt;b&gt;[masked" in page and SECRET[4:12] not in page


def attached(data, suffix):
    folder = Path(ArchivePaths(load_settings().data_dir).blobs)
    folder.mkdir(parents=True)
    (folder / (name := sha256(data).hexdigest() + suffix)).write_bytes(data)
    return [message("look", blobs=(name,))]


@pytest.mark.parametrize("suffix", [".png", ".html"])
async def test_a_picture_opens_under_the_suffix_of_its_content(home, programs, monkeypatch, suffix):
    monkeypatch.setenv("DISPLAY", ":99")
    programs("xdg-open")
    programs("open")
    opened = home / "opened.png"
    async with browsing(attached(PNG, suffix)) as app:
        await app.press("P")
        await app.until(lambda: opened.exists() and opened.read_bytes() == PNG)


async def test_what_is_not_a_raster_image_is_never_opened(home, programs, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":99")
    programs("xdg-open")
    async with browsing(attached(b"<svg/>", ".png")) as app:
        await app.press("P")
        await app.until("Only PNG, JPEG")
    assert not list(home.glob("opened.*"))


async def test_a_session_that_cannot_be_resumed_leaves_the_browser_open(programs):
    async with browsing(three_days()) as app:
        await app.press("R")
        await app.until("Cannot resume")
        assert app.app.is_running and app.app.resuming is None
