import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from indexing.timeline import by_day as timeline_module
from indexing.timeline.by_day import DayTimeline
from lmem_tui.browser.rendering.wrapping import TAB, block_starts, wrap
from tests.browser.driver import browsing, three_days, tool
from tests.support import memory_with, message

HOSTILE = "a\x1b[2Jb [/nope] arr[i] List<int> __init__ \x07\x00\u202e\ud83d\u2028\x9b end"


def texts(timeline):
    items = timeline.between(timeline.edge(newest=False), timeline.edge(newest=True))
    return [item.fold or timeline.message(item.ref).text for item in items]


def test_a_prompt_stays_with_its_replies_when_sessions_overlap():
    memory = memory_with(
        message("ask a", "2026-12-16T10:00:00Z", session="a"),
        message("ask b", "2026-12-16T10:00:10Z", session="b"),
        tool("ls", "2026-12-16T10:00:15Z", session="a"),
        message("explore", "2026-12-16T10:00:16Z", "assistant", session="a", agent="x"),
        tool("pwd", "2026-12-16T10:00:17Z", session="a"),
        message("reply b", "2026-12-16T10:00:20Z", "assistant", session="b"),
        message("reply a", "2026-12-16T10:00:30Z", "assistant", session="a"),
    )
    assert texts(DayTimeline(memory)) == ["ask a", "tools", "agent", "reply a", "ask b", "reply b"]


def test_a_busy_day_is_paged_without_losing_a_message(monkeypatch):
    monkeypatch.setattr(timeline_module, "PAGE_SIZE", 4)
    messages = [message(str(n), f"2026-12-16T10:00:{n // 6:02}Z") for n in range(40)]
    assert texts(DayTimeline(memory_with(*messages))) == [m.text for m in messages]


@given(st.text("ab \n\t東é😀", max_size=200), st.integers(4, 30))
def test_wrapping_drops_nothing_but_line_feeds_and_fits(text, width):
    rows = [text[start:end] for start, end in wrap(text, width)]
    assert "".join(rows) == text.replace("\n", "")
    assert all(cell_len(row.removesuffix(" ").replace("\t", TAB)) <= width for row in rows)


def test_blocks_cover_a_text_without_spaces():
    assert block_starts("x" * 5000, 0, 5000) == [0, 2048, 4096, 5000]


async def test_it_opens_at_the_newest_and_moves_by_message_day_and_session():
    async with browsing(three_days()) as app:
        assert "Wednesday 16 December 2026  today" in app.text()
        steps = {
            "k": "ship it",
            "[": "what is the budget",
            "j": "tools",
            "{": "plan the garden",
            "}": "what is the budget",
            "]": "ship it",
            "g": "plan the garden",
            "ctrl+o": "ship it",
            "G": "shipped within budget",
        }
        for key, expected in steps.items():
            await app.press(key)
            assert app.cursor() == expected, key


async def test_days_are_cut_in_the_chosen_zone(monkeypatch):
    monkeypatch.setenv("LMEM_TZ", "Asia/Tokyo")
    async with browsing(three_days()) as app:
        assert "04:00" in app.text() and "Tuesday 15" not in app.text()


async def test_tools_are_folded_and_meta_hidden_until_asked_for():
    async with browsing(three_days(), size=(100, 50)) as app:
        assert "▸ $ cat costs.csv" in app.text() and "zebrafish" not in app.text()
        await app.press("[", "j", "enter")
        assert "zebrafish" in app.text()
        await app.press("enter")
        assert "zebrafish" not in app.text()
        await app.press("a")
        assert "zebrafish" in app.text() and "pondering" not in app.text()
        await app.press("a")
        assert "pondering" in app.text()


@pytest.mark.parametrize("key", ["j", "space", "ctrl+d"])
async def test_every_line_of_a_tall_message_comes_into_view(key):
    lines = [f"line-{n}-" + "x" * 30 for n in range(130)]
    messages = [message("\n".join(lines)), message("after", "2026-12-16T11:00:00Z")]
    async with browsing(messages, size=(80, 24)) as app:
        await app.press("g")
        seen = app.text()
        for _ in range(30):
            if app.cursor() != "after":
                await app.press(key)
                seen += app.text()
        assert app.cursor() == "after"
        assert all(line in seen for line in lines)


async def test_a_resize_keeps_the_same_words_on_screen():
    async with browsing([message(" ".join(f"w{n}" for n in range(3000)))]) as app:
        await app.press("g", "space", "space")
        first = app.text().split("\n")[3].split("┃")[1].split()[0]
        await app.pilot.resize_terminal(60, 20)
        await app.pilot.pause()
        top = app.browser.view.viewport.visible_rows()[0][2]
        assert abs(int(top.text[top.start :].split()[0][1:]) - int(first[1:])) < 30


async def test_hostile_text_is_shown_as_text_everywhere():
    messages = message(HOSTILE, project="/srv/[/x]\x1b", actor="[/y]\x1b[31m", session="[b]\x1b")
    async with browsing(
        [messages, message("y " * 500_000, "2026-12-16T09:00:00Z")], (120, 30)
    ) as app:
        assert "a␛[2Jb [/nope] arr[i] List<int> __init__" in app.text()
        for opening in ("w", "p", "f"):
            await app.press(opening)
            await app.until(lambda: app.text().count("[/nope]") > 1)
            assert app.text().replace("\n", "").isprintable()
            await app.press("escape")
        await app.search("[/nope]")
        assert "1 exact" in app.text()


async def test_go_to_the_calendar_and_the_sidebar_jump_to_a_day():
    async with browsing(three_days()) as app:
        await app.press(":")
        await app.answer("yesterday evening")
        assert app.cursor() == "what is the budget"
        await app.press("c", "[")
        assert "Thursday 10 December 2026 · 2 messages" in app.text()
        await app.press("enter")
        assert app.cursor() == "plan the garden"
        await app.pilot.click("DayList", offset=(3, 3))
        await app.until(lambda: app.cursor() == "ship it")


async def test_go_to_refuses_what_is_no_date():
    async with browsing(three_days()) as app:
        await app.press(":")
        app.app.screen.query_one("LineInput").value = "February 30"
        await app.press("enter")
        await app.until(lambda: app.app.screen.query(".refused"))
        assert app.app.screen is not app.browser


async def test_one_session_or_project_can_be_shown_alone_even_through_a_rebuild():
    async with browsing(three_days()) as app:
        await app.press("s")
        assert "ship it" in app.text() and "2,400" not in app.text()
        await app.press("{")
        assert app.cursor() == "what is the budget" and "ship it" not in app.text()
        await app.press("p")
        await app.answer("srv/garden")
        memory_with().reindex(rebuild=True)
        app.app.poll()
        await app.pilot.pause()
        assert "beans" in app.text() and "budget" not in app.text().split("\n", 1)[1]
        await app.press("escape", "G")
        assert app.cursor() == "shipped within budget"


async def test_new_messages_are_followed_only_from_the_newest():
    async with browsing(three_days()) as app:
        memory_with(message("fresh", "2026-12-16T09:00:00Z"))
        await app.until(lambda: app.cursor() == "fresh")
        await app.press("k")
        memory_with(message("fresher", "2026-12-16T09:05:00Z"))
        await app.until(
            lambda: (
                "Wed 16" in app.text()
                and app.browser.days.activity.count(
                    app.browser.navigator.timeline.day(app.browser.view.viewport.cursor.item.ref)
                )
                == 4
            )
        )
        assert app.cursor() == "shipped within budget"


async def test_an_empty_archive_explains_itself_and_survives_every_key():
    async with browsing([]) as app:
        await app.until("lmem import FILE")
        await app.press(*"jk][}{gGnNsavyYer!xfDb", "enter", "space", "ctrl+o", "c", "enter")
        assert "lmem demo" in app.text()


async def test_help_and_the_palette_come_from_the_keys():
    async with browsing(three_days(), size=(120, 50)) as app:
        await app.press("?")
        assert "Ctrl+O" in app.text() and "Copy the day" in app.text()
        await app.press("escape", "ctrl+p")
        await app.answer("oldest")
        await app.until(lambda: app.cursor() == "plan the garden")


@pytest.mark.parametrize("size", [(80, 24), (200, 60), (12, 5)])
async def test_random_keys_never_crash_it(size, copied):
    keys = [*"jkjk][}{gGnNsavyYbdTw/eu", "enter", "escape", "space", "ctrl+o", "ctrl+t", "tab"]
    async with browsing([*three_days(), message(HOSTILE * 200)], size) as app:
        await app.press(*random.Random(size[0]).choices([k for k in keys if k != "e"], k=60))
        assert app.app.is_running and app.app.failure is None


def test_a_session_is_named_by_its_first_prompt_not_by_a_command():
    memory = memory_with(message("/clear", kind="command"))
    assert memory.catalog.session_named("s1").title == ""
    memory.add([message("fix the till", "2026-12-16T10:01:00Z")])
    assert memory.catalog.session_named("s1").title == "fix the till"
