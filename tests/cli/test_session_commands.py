"""`sessions`, `show`, `edits`, `commands` and `digest`, on a made-up coding session."""

import json
import os
import subprocess

import pytest

import indexing
from tests.support import LMEM, lmem, transcript_line, write_transcript

SESSION = "aaaa1111-0000-4000-8000-000000000001"
EDIT = {"file_path": "/srv/shop/cart.py", "old_string": "sum(p)", "new_string": "round(sum(p), 2)"}
COMMAND = "cd tests &&\n\tpytest -q"


def call(name, arguments):
    return "assistant", [{"type": "tool_use", "id": name, "name": name, "input": arguments}]


def result(name, text, failed=False):
    return "user", [
        {"type": "tool_result", "tool_use_id": name, "content": text, "is_error": failed}
    ]


@pytest.fixture(autouse=True)
def history(home, monkeypatch):
    monkeypatch.setenv("LMEM_NOW", "2026-12-17T12:00:00Z")
    steps = [
        ("user", "Round the cart total.\nKeep \x1b[31m cents."),
        call("Edit", EDIT),
        result("Edit", "Updated."),
        call("Bash", {"command": COMMAND}),
        result("Bash", "Exit code 1\n1 failed", failed=True),
        ("assistant", "It is rounded; one test fails."),
        ("user", "Leave it for tomorrow."),
        ("assistant", "Stopped here."),
    ]
    lines = [
        transcript_line(f"{n:032}", content, f"2026-12-16T10:0{n}:00.000Z", role, SESSION)
        for n, (role, content) in enumerate(steps)
    ]
    write_transcript(home, SESSION, *lines)
    write_transcript(
        home, "bbbb", transcript_line("b" * 32, "Idle.", role="assistant", session="bbbb")
    )


def as_json(*args):
    return json.loads(lmem(*args, "--json").stdout)


def rows(*args):
    return [line.split("\t") for line in lmem(*args).stdout.splitlines()]


def test_sessions_leaves_out_those_without_a_prompt():
    [session] = as_json("sessions")
    assert (session["session"], session["prompts"]) == (SESSION, 2)
    assert (session["files"], session["last_reply"]) == (["/srv/shop/cart.py"], "Stopped here.")
    assert len(as_json("sessions", "--all")) == 2
    assert len(as_json("sessions", "--all", "-n", 1)) == 1


def test_a_pipe_gets_one_line_an_item_with_an_id_that_show_takes():
    for command, count in (("sessions", 1), ("edits", 1), ("commands", 1), ("digest", 2)):
        found = rows(command)
        assert len(found) == count
        assert as_json("show", found[0][0][:8])
    assert rows("commands")[0][2:] == ["exit 1", "cd tests && ⏎  pytest -q"]
    assert len(rows("show", SESSION)) == 8


def test_show_gives_an_outline_a_tail_and_context():
    first, second = as_json("show", "aaaa", "--outline")
    assert (first["reply"], first["failed"]) == ("It is rounded; one test fails.", 1)
    tail = as_json("show", "aaaa", "--tail", 1)
    assert [record["text"] for record in tail] == ["Leave it for tomorrow.", "Stopped here."]
    around = as_json("show", second["id"], "-C", 1)
    assert [record["text"] for record in around] == [
        first["reply"],
        second["prompt"],
        second["reply"],
    ]
    assert as_json("show", second["id"], "--outline") == [first, second]
    assert "zzzz" in lmem("show", "zzzz", code=1).stderr
    lmem("show", "aaaa", "--context", 1, code=2)


def test_the_long_layout_shows_diffs_and_failures():
    for command in (["edits"], ["show", "aaaa"]):
        text = lmem(*command, "--long").stdout
        assert "-sum(p)\n" in text
        assert "+round(sum(p), 2)\n" in text
        assert "Round the cart total." in text
        assert "/srv/shop/cart.py" not in text
    assert "exit 1" in text
    digest = lmem("digest", "--long").stdout
    assert "cart.py +1 −1" in digest
    assert "→ Stopped here." in digest


@pytest.mark.parametrize("command", ["sessions", "edits", "digest", f"show {SESSION}"])
def test_colour_is_on_request_and_never_from_stored_text(command):
    assert "\x1b" not in lmem(*command.split(), "--long").stdout
    for option in (["--color"], ["--color", "always"], ["--color=always"]):
        coloured = lmem(*command.split(), *option, "--long").stdout
        assert "\x1b[1m" in coloured
        assert "\x1b[31m cents" not in coloured


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("height", "paged"), [(6, True), (200, False)])
def test_only_what_does_not_fit_is_paged(tmp_path, height, paged):
    saved = tmp_path / "paged.txt"
    variables = {"PAGER": f"tee {saved}", "LINES": str(height), "COLUMNS": "80"}
    master, terminal = os.openpty()
    command = [*LMEM, "show", SESSION]
    subprocess.run(command, stdin=terminal, stdout=terminal, env=os.environ | variables, check=True)
    os.close(terminal)
    assert b"Stopped here." in os.read(master, 1 << 16)
    os.close(master)
    assert saved.exists() == paged


def test_the_python_api_gives_the_same_objects():
    lmem("sync")
    [session] = indexing.list_sessions("cart")
    assert isinstance(session, indexing.Session)
    turns = indexing.list_turns(session.id)
    assert [turn.reply.text for turn in turns] == [
        "It is rounded; one test fails.",
        "Stopped here.",
    ]
    assert isinstance(turns[0], indexing.Turn)
    edit, shell = indexing.list_tool_calls("aaaa")
    assert isinstance(edit, indexing.ToolCall)
    assert (edit.input, shell.command, shell.failed) == (EDIT, COMMAND, True)
    assert [one.as_json() for one in indexing.list_edits()] == as_json("edits")
    assert [one.as_json() for one in indexing.list_commands()] == as_json("commands")
    assert indexing.digest().as_json() == as_json("digest")


def test_mark_takes_the_start_of_an_id():
    [edit] = as_json("edits")
    lmem("mark", edit["id"][:8], "priority")
    topic = lmem("topic", "Renew the domain").stdout.strip()
    lmem("mark", topic[:8], "done")
    assert [hit["id"] for hit in as_json("recall", "is:marked")["hits"]] == [edit["id"]]
    assert {one["id"]: one["mark"] for one in as_json("now")["topics"]}[topic] == "done"
    assert "is a session" in lmem("mark", "aaaa1", "done", code=1).stderr
