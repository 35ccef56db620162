"""Sessions, the outline, edits, commands and the digest. The sessions are made up."""

import string
import threading
from datetime import UTC, datetime, timedelta

import pytest

from indexing.facade.sessions import SessionsApi
from lmem_tui.browser import bindings
from lmem_tui.browser.controllers.message_actions import MessageActions
from lmem_tui.browser.lists.model import PAGE_SIZE
from lmem_tui.browser.lists.sessions import _fuzzy_pattern
from tests.browser.driver import browsing
from tests.support import memory_with, message

HOSTILE = "[/nope] a\x1b[2Jb"


class Recorder:
    """Builds one session's records, a minute apart."""

    def __init__(self, session, start, project="/srv/shop", **fields):
        self.records = []
        self._start = datetime.fromisoformat(start).replace(tzinfo=UTC)
        self._fields = {"session": session, "project": project, **fields}

    def say(self, text, role="user", **fields):
        ts = f"{self._start + timedelta(minutes=len(self.records)):%Y-%m-%dT%H:%M:%SZ}"
        self.records.append(message(text, ts, role, **self._fields, **fields))
        return self

    def reply(self, text):
        return self.say(text, "assistant")

    def call(self, tool, text, result, **outcome):
        pair = {"type": "action", "tool": tool, "call_id": f"{self._start}-{len(self.records)}"}
        self.say(text, "assistant", kind="tool_call", **pair)
        return self.say(result, "assistant", kind="tool_result", **pair, **outcome)

    def edit(self, path, old, new):
        arguments = f"file_path: {self._fields['project']}/{path}\nold_string: {old}"
        return self.call("Edit", f"{arguments}\nnew_string: {new}", "updated")

    def run(self, command, output, **outcome):
        return self.call("Bash", f"command: {command}", output, **outcome)


def work():
    garden = Recorder("garden", "2026-11-24T09:00", "/srv/garden")
    garden.say("plan the beds").run("ls seeds", "beans").reply("Beans go by the fence.")
    login = Recorder("login", "2026-12-14T09:00", git_branch="fix-login")
    login.say("fix the login bug").edit("auth.py", "ttl = 5", "ttl = 500").reply("Tokens last.")
    login.say("and test it").run("pytest -k auth", "Exit code 1\nzebrafish failed", is_error=True)
    login.edit("my cart.py", "total", "round(total)").reply("One test still fails.")
    docs = Recorder("docs", "2026-12-15T09:00")
    docs.say("explain expiry").edit("auth.py", "ttl = 500", "ttl = 500  # seconds")
    docs.run("docker compose up", "started").reply("Explained.")
    return [*garden.records, *login.records, *docs.records]


async def back_in_timeline(app):
    await app.until(lambda: app.app.screen is app.browser)
    await app.pilot.pause()


async def test_a_session_is_understood_from_its_preview_at_80_by_24():
    async with browsing(work(), (80, 24)) as app:
        await app.press("p", "down")
        await app.until("One test still fails.")
        for fact in ("fix-login", "Claude Code", "9 min", "2 files changed", "auth.py", "+1 −1"):
            assert fact in app.text()


@pytest.mark.parametrize(
    ("typed", "arrives_at"),
    [
        ("login", "fix the login bug"),
        ("lgnbg", "fix the login bug"),
        ("branch:fix-login", "fix the login bug"),
        ("24 November", "plan the beds"),
        ("fence", "Beans go by the fence."),
    ],
)
async def test_a_session_is_found_by_keys_typed_ahead(typed, arrives_at):
    async with browsing(work()) as app:
        await app.burst("p", *typed, "enter")
        await app.until(lambda: app.browser.navigator.filter)
        await back_in_timeline(app)
        assert app.cursor() == arrives_at
        assert "Explained" not in app.text()


async def test_ctrl_o_restores_the_list_and_the_timeline_under_it():
    async with browsing(work()) as app:
        await app.burst(*"pclaude", "down", "enter")
        await app.until(lambda: app.browser.navigator.filter)
        assert app.cursor() == "fix the login bug"
        await app.press("ctrl+o")
        await app.until("2/3")
        assert app.app.screen.query_one("LineInput").value == "claude"
        await app.press("escape")
        await back_in_timeline(app)
        assert (app.browser.navigator.filter, app.cursor()) == (None, "Explained.")


async def test_a_project_includes_its_worktree_and_restricts_searches(tmp_path):
    main, tree = tmp_path / "kiosk", tmp_path / "elsewhere"
    (main / ".git" / "worktrees" / "w").mkdir(parents=True)
    (main / ".git" / "worktrees" / "w" / "commondir").write_text("../..")
    tree.mkdir()
    (tree / ".git").write_text(f"gitdir: {main}/.git/worktrees/w")
    first = Recorder("a", "2026-12-01T09:00", str(main)).say("login on the till")
    second = Recorder("b", "2026-12-02T09:00", str(tree)).say("login by badge")
    async with browsing(work() + first.records + second.records) as app:
        await app.burst(*"pkiosk", "enter")
        await app.until(lambda: app.browser.navigator.filter)
        await back_in_timeline(app)
        await app.search("login")
        assert "2 exact" in app.text() and "login bug" not in app.text()
        await app.press("escape", "p")
        await app.until("Everything")
        await app.press("enter")
        await app.until(lambda: app.browser.navigator.filter is None)


async def test_the_outline_pane_follows_the_cursor_and_moves_the_timeline():
    async with browsing(work(), (140, 40)) as app:
        await app.press("o")
        await app.until("1 turn ·")
        await app.press("enter", "(")
        await app.until("2 turns ·")
        pane = app.browser.query_one("OutlinePane")
        assert pane.current.prompt.text == app.cursor() == "and test it"
        await app.press("o", "k")
        assert app.cursor() == "fix the login bug"
        await app.press("ctrl+o")
        assert app.cursor() == "and test it"
        await app.pilot.resize_terminal(80, 24)
        await app.until(lambda: not app.browser.query("OutlinePane"))
        assert app.browser.view.has_focus


async def test_a_narrow_outline_starts_at_the_cursors_turn():
    async with browsing(work(), (80, 24)) as app:
        await app.press("(", "(", "o")
        await app.until("2/2")
        for words in ("fix the login bug", "Tokens last.", "auth.py +1 −1", "✗1"):
            assert words in app.text()
        await app.press("k", "enter")
        await back_in_timeline(app)
        assert app.cursor() == "fix the login bug"


async def test_keys_typed_ahead_reach_a_list_that_is_opened_from_another():
    async with browsing(work()) as app:
        await app.burst(*"plogin", "tab", "o", "j", "enter")
        await app.until(lambda: app.cursor() == "and test it")


async def test_edits_narrow_to_a_file_and_lead_to_the_call():
    async with browsing(work(), (140, 40)) as app:
        await app.press("E")
        await app.until("1/3")
        await app.press("E", "j")
        await app.until("- ttl = 5 ")
        assert "2/2" in app.text() and "fix the login bug" in app.text()
        await app.press("enter")
        await back_in_timeline(app)
        assert app.cursor().endswith("new_string: ttl = 500")
        await app.press("ctrl+o")
        await app.until("2/2")
        await app.press("escape")
        await app.until("1/3")
        await app.press("j", "enter")
        await back_in_timeline(app)
        await app.press("E")  # of the file under the cursor, whose name has a space
        await app.until("+ round(total)")
        assert "1/1" in app.text()


async def test_edits_of_a_fold_cover_each_of_its_files():
    both = Recorder("both", "2026-12-16T09:00").say("go").edit("auth.py", "a", "b")
    both.edit("[id].tsx", "c", "d").reply("Done.")
    async with browsing(work() + both.records) as app:
        await app.press("k", "E")
        await app.until("1/4")
        assert "[id].tsx" in app.text() and "cart" not in app.text()


async def test_commands_are_searched_while_half_typed_and_copied_bare(copied):
    async with browsing(work()) as app:
        await app.burst(*"$/pyte", "tab", "y")
        await app.until("Copied the command")
        assert copied == ["pytest -k auth"]
        await app.until("zebrafish failed")
        assert "exit 1" in app.text() and "docker" not in app.text()


async def test_commands_start_with_the_timelines_filter_even_without_a_session_id():
    log = Recorder(None, "2026-12-16T09:00").say("tidy up").run("make clean", "ok")
    async with browsing(work() + log.records) as app:
        await app.press("s", "$")
        await app.until("1/1")
        assert "make clean" in app.text()


async def test_a_long_list_loads_more_at_its_end():
    many = Recorder("many", "2026-12-15T00:00").say("loop")
    for number in range(PAGE_SIZE + 30):
        many.run(f"echo {number}", "ok")
    async with browsing(many.records) as app:
        await app.press("$")
        await app.until(f"1/{PAGE_SIZE}+")
        await app.press("G")
        await app.until(f"{PAGE_SIZE}/{PAGE_SIZE + 30}")


async def test_the_digest_charts_the_week_on_screen_and_skips_empty_weeks():
    async with browsing(work(), (140, 40)) as app:
        await app.press("W")
        await app.until("Mon 14 Dec to Sun 20 Dec 2026 · 14 min active · 2 sessions")
        await app.until("█")
        days, bars = app.text().split("\n")[2:4]
        monday, tuesday, rest = (bars[days.index(day) :] for day in ("Mon", "Tue", "Wed"))
        assert monday.split()[1:3] == ["9", "min"] and tuesday.split()[1:3] == ["5", "min"]
        assert len(monday.split()[0]) > len(tuesday.split()[0]) and "█" not in rest
        await app.burst("[", "j", "enter")
        await back_in_timeline(app)
        assert app.cursor() == "plan the beds"
        await app.press("ctrl+o")
        await app.until("Mon 23 Nov to Sun 29 Nov")


async def test_new_messages_appear_without_moving_the_cursor():
    async with browsing(work()) as app:
        await app.press("p", "down")
        await app.until("One test still fails.")
        memory_with(*Recorder("new", "2026-12-16T09:00").say("a fresh start").records)
        await app.until("a fresh start")
        assert app.app.screen.model.current.name == "login"


async def test_resuming_from_the_list_resumes_the_selected_session(monkeypatch):
    resumed = []
    monkeypatch.setattr(
        MessageActions, "resume", lambda self: resumed.append(self._current_message().session)
    )
    async with browsing(work()) as app:
        await app.burst(*"pbeds", "tab", "R")
        await app.until(lambda: resumed)
    assert resumed == ["garden"]


@pytest.mark.parametrize("size", [(140, 40), (80, 24), (12, 5)])
async def test_stored_text_stays_text_and_is_read_off_the_ui_thread(size, monkeypatch):
    threads, run = set(), SessionsApi._run

    def recording(self, job):
        threads.add(threading.current_thread())
        return run(self, job)

    odd = Recorder(HOSTILE, "2026-12-16T09:00", f"/srv/{HOSTILE}", git_branch=HOSTILE)
    odd.say(HOSTILE).edit(HOSTILE, HOSTILE, "b").run(HOSTILE, HOSTILE).reply(HOSTILE)
    async with browsing(odd.records, size) as app:
        monkeypatch.setattr(SessionsApi, "_run", recording)
        for key in "pE$Wo":
            await app.press(key)
            await app.until(lambda: all(worker.is_finished for worker in app.app.workers))
            await app.pilot.pause()
            assert size[0] < 80 or "[/nope] a␛[2Jb" in app.text()
            assert app.text().replace("\n", "").isprintable()
            await app.press("escape")
    assert threads and threading.main_thread() not in threads


async def test_every_list_opens_on_an_empty_archive():
    async with browsing([]) as app:
        for key in "pE$W":
            await app.press(key)
            await app.until("Nothing found")
            await app.press("enter", "down", "escape")
            await back_in_timeline(app)


async def test_every_character_can_be_typed_into_the_bars():
    async with browsing(work()) as app:
        for key in "p/":
            await app.burst(key, *f"a{string.punctuation} oqyE")
            bar = app.app.screen.query_one("LineInput")
            await app.until(lambda bar=bar: bar.value.endswith("E"))
            assert bar.value == f"a{string.punctuation} oqyE"
            await app.press("escape")


async def test_the_end_of_a_long_output_is_on_the_first_screen():
    output = "\n".join(f"{'wide ' * 30}line-{number}" for number in range(50))
    long = Recorder("long", "2026-12-16T09:00").say("build").run("make", output)
    async with browsing(long.records, (80, 24)) as app:
        await app.press("$")
        await app.until("line-49")


async def test_every_key_of_a_list_names_an_existing_action():
    async with browsing(work()) as app:
        await app.press("$")
        screen = app.app.screen
        for owner, table in ((screen, bindings.LIST_SCREEN), (screen.rows, bindings.ROW_LIST)):
            for binding in table:
                assert hasattr(owner, f"action_{binding.action.partition('(')[0]}"), binding.id


@pytest.mark.parametrize(
    ("word", "matches"),
    [("fle", True), ("lnt", True), ("fxerr", False), ("int", False), ("elf", False)],
)
def test_an_abbreviation_follows_the_words_in_order(word, matches):
    assert bool(_fuzzy_pattern(word).search("fix lint errors")) is matches
