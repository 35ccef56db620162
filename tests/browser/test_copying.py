import pytest

from indexing.errors import LmemError
from indexing.index.catalog import SessionRow
from indexing.resume.command import command_to_resume
from lmem_tui.resume import shell_text
from tests.browser.driver import browsing, three_days
from tests.support import message


async def test_a_span_across_days_has_times_speakers_and_names_its_folds(copied):
    async with browsing(three_days()) as app:
        await app.press("g", "j", "v", "j", "j", "j", "y")
        await app.until("Copied 3 messages (2 left folded)")
    assert copied == [
        "=== Thu 10 Dec 2026 (UTC) ===\n\n--- garden · plan the garden ---\n\n"
        "[2026-12-10 09:01:00] Claude:\nstart with beans\n\n"
        "=== Tue 15 Dec 2026 (UTC) ===\n\n--- shop · what is the budget ---\n\n"
        "[2026-12-15 19:00:00] User:\nwhat is the budget\n\n"
        "[2026-12-15 19:00:10] (folded: 1 tool call · Bash)\n\n"
        "[2026-12-15 19:01:00] Claude:\nthe budget is 2,400\n"
    ]


async def test_the_stored_text_is_copied_not_the_painted_one(copied):
    text = "tab\there \x1b[1m " + "long " * 2000
    async with browsing([message(text)]) as app:
        await app.press("enter", "y")
        await app.until(lambda: copied)
    assert text in copied[0]


async def test_the_day_is_copied_whole(copied):
    async with browsing(three_days()) as app:
        await app.press("Y")
        await app.until("Copied 2 messages")
    assert "ship it" in copied[0] and "2,400" not in copied[0]


async def drag(app, first, last):
    def place(word):
        rows = app.text().split("\n")
        y = max(y for y, row in enumerate(rows) if word in row)
        return rows[y].index(word), y

    x, y = place(last)
    await app.pilot.mouse_down(offset=place(first))
    await app.pilot.hover(offset=(x + len(last) - 1, y))
    await app.pilot.mouse_up(offset=(x + len(last) - 1, y))


async def test_dragging_selects_characters_or_messages(copied):
    async with browsing(three_days()) as app:
        await drag(app, "shipped", "within")
        await app.press("ctrl+c")
        await app.until(lambda: copied == ["shipped within"])
        await drag(app, "2,400", "shipped")
        await app.press("y")
        await app.until("Copied 3 messages")


async def test_with_no_clipboard_a_file_is_offered(monkeypatch, home):
    monkeypatch.setenv("TERM", "linux")
    monkeypatch.setenv("SSH_TTY", "/dev/pts/9")
    async with browsing(three_days()) as app:
        await app.press("y")
        await app.until("Not copied")
        await app.answer("~/span.txt")
        await app.until("Saved 1 message")
    assert "shipped within budget" in (home / "span.txt").read_text()


async def test_export_writes_markdown_and_never_overwrites(home):
    (home / "taken.md").write_text("mine")
    async with browsing(three_days()) as app:
        await app.press("v", "k", "e")
        await app.until("Export to a file")
        app.app.screen.query_one("LineInput").value = "~/taken.md"
        await app.press("enter")
        await app.until("exists already")
        await app.answer("~/span.md")
        await app.until("Saved 2 messages")
    assert "**User** · 2026-12-16 08:00:00\n\nship it" in (home / "span.md").read_text()
    assert (home / "taken.md").read_text() == "mine"


async def test_a_key_copies_the_command_that_resumes_the_session(copied):
    async with browsing(three_days()) as app:
        await app.press("r")
        await app.until(lambda: copied == ["cd /srv/shop && claude --resume s2"])


def test_names_from_files_never_become_shell():
    quoted = shell_text(
        command_to_resume(SessionRow(1, "abc", "codex", "/a b/$(x)", None, None, ""))
    )
    assert quoted == "cd '/a b/$(x)' && codex resume abc"
    for name in ("a; rm x", "--yolo"):
        with pytest.raises(LmemError):
            command_to_resume(SessionRow(1, name, "codex", None, None, None, ""))
