"""Races: keys that arrive faster than frames, and an archive that changes while it is shown."""

import shutil
from pathlib import Path
from threading import Event

from msgspec.structs import replace
from textual import events

from indexing.archive.alerts import clear_alert, raise_alert
from indexing.chat import session
from indexing.errors import LmemError
from indexing.index.database import index_path
from indexing.indexed_archive import IndexedArchive
from lmem_tui.browser.controllers import live_search
from lmem_tui.query_labels import reading_label
from tests.browser.driver import browsing, three_days
from tests.browser.test_copying import drag
from tests.chat.fake_endpoint import FakeEndpoint, Reply
from tests.support import archive_of, message


def many(count):
    return [
        message(f"budget {n}", f"2026-12-15T10:{n // 60:02}:{n % 60:02}Z") for n in range(count)
    ]


async def test_keys_typed_after_enter_act_on_what_it_opens(copied):
    async with browsing(three_days()) as app:
        await app.burst(*"/beans", "enter", "y")
        await app.until(lambda: copied)
        await app.burst(*":yesterday", "enter", "y")
        await app.until(lambda: len(copied) == 2)
        assert app.browser.search.bar.value == "beans"
    assert "start with beans" in copied[0]
    assert "what is the budget" in copied[1]


async def test_editing_keys_apply_in_typing_order(home):
    async with browsing(three_days()) as app:
        await app.burst(*"/bux", "backspace", *"dget")
        await app.until(lambda: app.browser.search.bar.value == "budget")
        await app.burst("escape", "e", "m", "ctrl+u", *"~/a.md", "enter")
        await app.until("Saved 1 message")
    assert "shipped within budget" in (home / "a.md").read_text()


async def test_an_arrow_and_a_command_in_one_burst_act_on_the_same_fact():
    async with browsing(three_days()) as app:
        store = app.app.memory.facts.store()
        store.pin(store.add("I live in Lyon").id, True)
        store.add("My cat is called Miso")
        await app.press("m")
        await app.until("2 active facts")
        await app.burst("down", "d")
        await app.until("1 active fact")
        assert "Lyon" in app.text()


async def test_a_double_click_closes_a_dialog_once():
    async with browsing(three_days()) as app:
        await app.press("c")
        dialog = app.app.screen
        for _ in range(2):
            dialog.post_message(events.MouseDown(dialog, 0, 0, 0, 0, 1, False, False, False))
        await app.until(lambda: app.app.screen is app.browser)
        await app.press("escape", "g")
        assert app.cursor() == "plan the garden"


async def test_a_selection_never_passes_to_another_message(copied):
    async with browsing(three_days()) as app:
        await drag(app, "shipped", "within")
        await app.press("g", "y")
        await app.until(lambda: copied)
        assert "plan the garden" in copied[0]
        await app.until("Copied")
        await app.press("j")
        assert "Thu 10 Dec 2026 09:01" in app.text()


async def test_the_cursor_returns_after_the_index_is_rebuilt():
    async with browsing(three_days()) as app:
        await app.press("g", "j")
        shutil.rmtree(Path(index_path(archive_of(app.app.memory).layout)).parent)
        await app.until("being indexed")
        await app.press("j")
        with IndexedArchive() as other:
            other.reindex()
        await app.until("start with beans")
        assert app.cursor() == "start with beans"


async def test_it_follows_into_a_new_day():
    async with browsing(three_days()) as app:
        with IndexedArchive() as other:
            other.add([message("good morning", "2026-12-17T07:00:00Z")])
        await app.until(lambda: app.cursor() == "good morning")


async def test_the_header_shows_the_hit_count_once():
    async with browsing(many(70)) as app:
        await app.search("budget")
        assert app.text().split("\n")[1].strip() == "budget · 50 exact of 70"
        settings, answer = (
            app.app.memory.settings,
            replace(app.browser.search.state.result, more=True),
        )
        assert reading_label(answer, settings.zone, settings.now()).endswith("of at least 70")


async def test_notes_too_long_for_the_header_wrap_below_it():
    async with browsing(many(3), size=(80, 24)) as app:
        await app.search("budget walrus")
        notes = " ".join(app.browser.search.state.result.notes)
        assert len(notes) > 80
        assert notes.replace(" ", "") in "".join(app.text().split())
        await app.press("escape")
        assert app.browser.header.size.height == 1


async def test_a_message_that_arrives_as_a_search_ends_is_found(monkeypatch):
    find, searched, noticed = live_search._run_search, Event(), Event()

    def slow_search(memory, request, final, cancelled):
        found = find(memory, request, final, cancelled)
        if final:
            searched.set()
            noticed.wait(30)
        return found

    monkeypatch.setattr(live_search, "_run_search", slow_search)
    async with browsing(many(3), query="budget") as app:
        await app.until(searched.is_set)
        with IndexedArchive() as other:
            other.add([message("a late budget", "2026-12-16T09:00:00Z")])
        app.app.poll()
        noticed.set()
        await app.until("4 exact")


async def test_a_chat_turn_is_never_lost(monkeypatch):
    async def refuse(settings, work):
        raise LmemError("the disk is full")

    with FakeEndpoint() as endpoint:
        endpoint.configure()
        endpoint.chat.append(Reply(status=400))
        async with browsing([message("hello")], chat=True) as app:
            await app.until("Say something")
            line, view = app.app.screen.query_one("LineInput"), app.app.screen.view
            await app.burst(*"first", "enter", *"next")
            await app.until(lambda: app.app._notifications and view.viewport.cursor)
            assert view.viewport.layout(view.viewport.cursor).message.text == "first"
            assert line.value == "next"
            monkeypatch.setattr(session, "with_memory", refuse)
            await app.press("enter")
            await app.until("The disk is full")
            assert line.value == "next"


async def test_an_alert_stays_on_screen_until_it_is_cleared():
    async with browsing(three_days()) as app:
        paths = IndexedArchive().layout
        raise_alert(paths, "day:2026-12-01", "A [b]day[/b] is gone.", "Put it back.")
        await app.until("A [b]day[/b] is gone. Put it back.")
        clear_alert(paths, "day:2026-12-01")
        await app.until(lambda: "is gone" not in app.text())
