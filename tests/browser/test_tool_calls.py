"""How tool calls, tables and search results read in the timeline. The sessions are made up."""

from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from indexing.facade.timeline import command_output
from lmem_tui.browser.rendering import diff as diff_module
from lmem_tui.browser.rendering.cell_widths import use_terminal_widths
from lmem_tui.browser.rendering.diff import DiffSection, abridged, diff_strips
from lmem_tui.browser.rendering.markdown import LexerCache
from lmem_tui.browser.rendering.prose import ProseSection
from lmem_tui.browser.rendering.rows import RenderOptions
from lmem_tui.browser.rendering.wrapping import wrap
from lmem_tui.browser.theme import palette
from lmem_tui.session_labels import path_label
from tests.browser.driver import browsing
from tests.support import message

COLOURS = palette(True)
EDIT = "file_path: /srv/shop/public/app.css\nold_string: color: red;\nnew_string: color: teal;"
TODOS = (
    "todos[0].content: Style it\ntodos[0].status: completed\n"
    "todos[1].content: Test it\ntodos[1].status: in_progress\ntodos[1].activeForm: Verifying"
)
OUTPUT = "\n".join(f"case {n} passed" for n in range(40))
TABLE = (
    "| Plan | Price | Notes |\n|---|--:|---|\n| Basic | 5 | One seat |\n| Team | 120 | Ten seats |"
)


class Session:
    """Builds a session's records, one second apart."""

    def __init__(self):
        self.records, self._seconds = [], count()

    def say(self, text, role="user", **fields):
        second = next(self._seconds)
        ts = f"2026-12-16T10:{second // 60:02}:{second % 60:02}Z"
        self.records.append(message(text, ts, role, project="/srv/shop", **fields))
        return self

    def call(self, tool, text, id, kind="tool_call", **fields):
        return self.say(
            text, "assistant", type="action", kind=kind, tool=tool, call_id=id, **fields
        )

    def result(self, tool, text, id, **fields):
        return self.call(tool, text, id, "tool_result", **fields)


def coding_session():
    session = Session().say("make it teal")
    session.call("Edit", EDIT, "a").call("Bash", "command: pytest -q", "b")
    session.result("Bash", f"Exit code 1\n{OUTPUT}", "b", is_error=True)
    session.result("Edit", "The file was updated", "a")
    session.call("TodoWrite", TODOS, "c").result("TodoWrite", "Todos were modified", "c")
    return session.say("It is teal now", "assistant").records


def styled(app, style):
    """Return the text on screen that has a style's background."""
    strips = app.browser.view.lines()
    return [s.text for strip in strips for s in strip if s.style.bgcolor == style.bgcolor]


def laid_out(section, width):
    rows = section.rows(0, len(section.text), width, RenderOptions(width, COLOURS, LexerCache()))
    return [row.text[row.start : row.end].rstrip() for row in rows]


async def test_folded_rows_name_what_was_done():
    async with browsing(coding_session()) as app:
        for row in ("Edit public/app.css +1 −1", "$ pytest -q  ✗ exit 1", "1 of 2 done · Test it"):
            assert row in app.text()


async def test_a_long_run_sums_its_edits_by_file():
    session = Session().say("again and again")
    for n in range(7):
        session.call("Edit", EDIT, f"e{n}").result("Edit", "ok", f"e{n}", is_error=n == 3)
    async with browsing(session.call("Bash", "command: make", "m").records) as app:
        for row in ("8 tool calls · 1 failed", "Edit public/app.css +6 −6", "$ make"):
            assert row in app.text()


async def test_open_calls_are_a_diff_the_end_of_the_output_and_a_checklist():
    async with browsing(coding_session(), (100, 50)) as app:
        await app.press("a")
        text = app.text()
        assert "- color: red;" in text and "+ color: teal;" in text and "old_string" not in text
        assert styled(app, COLOURS.removed_word) == ["red"]
        assert styled(app, COLOURS.added_word) == ["teal"]
        assert "35 earlier lines" in text and "case 39" in text and "case 34" not in text
        assert "✓ Style it" in text and "● Test it" in text and "were modified" not in text


async def test_stored_text_is_one_key_away_and_is_what_is_copied(copied):
    async with browsing(coding_session(), (100, 50)) as app:
        await app.press("g", "j", "enter", "j", "y")
        await app.until(lambda: copied)
        assert EDIT in copied[0] and "The file was updated" in copied[0]
        assert [call.diffs[0].added for call in app.browser.view.current_calls()] == [1]
        await app.press("V")
        text = app.text()
        assert text.index("old_string: color") < text.index("was updated") < text.index("pytest -q")
        await app.press("V")
        assert "old_string" not in app.text() and app.cursor() == EDIT


@pytest.mark.parametrize("word", ["red", "Verifying", "modified"])
async def test_a_hit_in_a_diff_an_unrendered_argument_or_a_result_is_shown(word):
    async with browsing(coding_session(), (80, 24)) as app:
        await app.search(f'"{word}"')
        assert word in styled(app, COLOURS.hit)
        await app.press("ctrl+l")
        assert word in styled(app, COLOURS.hit)
        await app.press("enter")
        assert word in app.cursor() and word in styled(app, COLOURS.hit)


async def test_n_goes_through_a_call_and_its_result_and_on():
    session = Session().say("find the walrus")
    session.call("Bash", "command: grep walrus", "a").result("Bash", f"a walrus\n{OUTPUT}", "a")
    async with browsing(session.say("one walrus", "assistant").records) as app:
        await app.search("walrus")
        await app.press("enter")
        seen = set()
        for _ in range(4):
            await app.press("n")
            seen.add(app.cursor())
        assert seen == {record.text for record in session.records}


async def test_plans_and_questions_are_not_folded_and_an_answer_is_no_prompt():
    session = Session().say("first").call("ExitPlanMode", "plan: Paint the shed", "p")
    session.result("ExitPlanMode", "Approved", "p")
    asked = "questions[0].question: Which colour?\nquestions[0].options[0].label: Teal"
    session.call("AskUserQuestion", asked, "q").say("plum", kind="answer")
    session.result("AskUserQuestion", "They chose plum", "q").say("second")
    async with browsing(session.records) as app:
        for words in ("Paint the shed", "Approved", "Which colour?", "○ Teal", "answered"):
            assert words in app.text()
        assert "▸ " not in app.text() and "They chose" not in app.text()
        await app.press("(")
        assert app.cursor() == "first"
        await app.press(")")
        assert app.cursor() == "second"


async def test_an_answer_that_is_only_in_the_result_is_shown():
    session = Session().say("go").call("AskUserQuestion", "question: Which colour?", "q")
    async with browsing(session.result("AskUserQuestion", "They chose plum", "q").records) as app:
        assert "They chose plum" in app.text()


async def test_pasted_text_is_dimmed_and_counted():
    records = Session().say("fix this:\nTraceback\nKeyError", pasted=((10, 28),)).records
    async with browsing(records) as app:
        inks = {s.text: s.style.color for strip in app.browser.view.lines() for s in strip}
        assert inks["KeyError"] == COLOURS.muted.color != inks["fix this:"]
        assert "2 lines pasted" in app.text()


async def test_dragging_selects_stored_text_only(copied):
    async with browsing(Session().say("go").call("Edit", EDIT, "a").say(TABLE).records) as app:
        await app.press("a")
        view = app.browser.view
        for words, expected in (("color: teal", EDIT), ("One seat", "| Basic | 5 | One seat |")):
            y = next(y for y, strip in enumerate(view.lines()) if words in strip.text)
            await app.pilot.mouse_down(view, (10, y))
            await app.pilot.hover(view, (40, y))
            await app.pilot.mouse_up(view, (40, y))
            await app.press("y")
            await app.until(lambda: copied)
            assert expected in copied.pop()


async def test_one_key_closes_a_subagent_from_deep_inside():
    session = Session().say("explore").say("Count the files", "system", kind="task", agent="x")
    for n in range(30):
        session.say(f"step {n}", "assistant", agent="x")
    async with browsing(session.records, (80, 24)) as app:
        assert "Count the files" in app.text()
        await app.press("enter", "G")
        assert app.cursor() == "step 29"
        await app.press("z")
        assert app.cursor() == "agent" and "step" not in app.text() and "▸ Subagent" in app.text()


async def test_the_last_item_is_at_100_percent_although_hidden_records_follow():
    later = message("bookkeeping", "2026-12-16T11:00:00Z", "system", type="meta")
    async with browsing([*coding_session(), later]) as app:
        assert "100%" in app.text()
        await app.press("k")
        assert "100%" not in app.text()


async def test_results_take_a_row_each_under_their_session():
    hits = [
        message(f"walrus {n}", f"2026-12-16T10:{n:02}:00Z", session="ab"[n % 2]) for n in range(14)
    ]
    async with browsing(hits, (80, 24)) as app:
        await app.search("walrus")
        rows = [line.split("You  walrus")[1:] for line in app.text().split("\n")]
        assert [int(row[0].split()[0]) for row in rows if row] == [
            *range(0, 14, 2),
            *range(1, 14, 2),
        ]
        await app.press("ctrl+l")
        assert app.text().count("You") < 8


async def test_a_failed_hit_says_how_its_turn_ended():
    async with browsing(coding_session()) as app:
        await app.search("passed")
        assert "↳ It is teal now" in app.text()


async def test_repeated_output_is_one_row_with_its_count():
    session = Session().say("try")
    for id in "abc":
        session.call("Bash", "command: make", id).result("Bash", "no rule for walrus", id)
    async with browsing(session.records) as app:
        await app.search("walrus")
        assert "×3" in app.text() and app.text().count("no rule") == 1


async def test_a_long_diff_is_compared_only_where_it_is_shown(monkeypatch):
    compared, compare = [], diff_module.compare_lines
    monkeypatch.setattr(diff_module, "compare_lines", lambda *a: compared.append(a) or compare(*a))
    old, new = ("\n".join(f"total_{n} = {sign}{n}" for n in range(2500)) for sign in "-+")
    edit = f"file_path: /srv/shop/big.py\nold_string:\n{old}\nnew_string:\n{new}"
    async with browsing(Session().say("flip").call("Edit", edit, "a").records) as app:
        await app.press("enter", "j", "enter", "G")
        assert "+ total_2499 = +2499" in app.text()
        assert 0 < len(compared) < 600


@given(st.lists(st.tuples(st.sampled_from("+- "), st.text("ab 東\t", max_size=40)), min_size=1))
def test_a_diff_loses_no_character(lines):
    section = DiffSection("\n".join(map("".join, lines)))
    assert "".join("".join(laid_out(section, 12)).split()) == "".join(
        "".join(text for _, text in lines).split()
    )
    assert {strip.cell_length for strip in diff_strips(section.text, 12, COLOURS)} == {12}


def test_a_path_is_relative_to_its_project_in_either_macos_spelling():
    assert path_label("/private/tmp/shop/a.py", "/tmp/shop") == "a.py"
    assert path_label("/private/etc/hosts", "/tmp/shop") == "/private/etc/hosts"


def test_a_preview_reaches_a_change_below_long_context():
    diff = "\n".join([*(f" {n}" for n in range(50)), "-old", "+new"])
    assert abridged(diff, 8) == (" 48\n 49\n-old\n+new", 48)


def test_a_table_is_aligned_or_else_stacked():
    assert laid_out(ProseSection(f"Costs:\n{TABLE}\nDone"), 40) == [
        "Costs:",
        "Plan  │ Price │ Notes",
        "──────┼───────┼──────────",
        "Basic │     5 │ One seat",
        "Team  │   120 │ Ten seats",
        "Done",
    ]
    assert laid_out(ProseSection(TABLE), 20)[:3] == [
        "• Plan: Basic",
        "  Price: 5",
        "  Notes: One seat",
    ]
    assert laid_out(ProseSection(f"```\n{TABLE}\n```"), 40)[1:-1] == TABLE.split("\n")


@given(st.lists(st.text("xy |東", max_size=40), max_size=6), st.integers(8, 60))
def test_a_table_loses_no_word_and_fits(lines, width):
    text = "\n".join(["| a | b |", "|---|---|", *lines])
    rows = laid_out(ProseSection(text), width)
    assert all(sum(row.count(letter) for row in rows) == text.count(letter) for letter in "xy東")
    assert max(map(cell_len, rows)) <= width


@pytest.mark.parametrize(
    "text",
    [
        "Command: sh -lc 'a\nb'\nChunk ID: 1f\nWall time: 0.1 seconds\nOutput:\n  done\n",
        "Exit code 2\n  \x1b[32mdone\x1b[0m",
        "Output:   done\nExit Code: 1\nProcess Group PGID: 7",
        "  done\n",
    ],
)
def test_output_comes_without_status_lines(text):
    assert command_output(message(text)) == "  done"


@pytest.mark.parametrize(("word", "cells"), [("किताबों", 6), ("தமிழ்", 4), ("বাংলা", 5), ("é", 1)])
def test_vowel_signs_take_the_cells_that_terminals_give_them(word, cells):
    use_terminal_widths()
    assert cell_len(word) == cells
    assert len(wrap(f"{word} " * 10, 2 * cells + 1)) == 5
