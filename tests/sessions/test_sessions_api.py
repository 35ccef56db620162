"""Sessions, turns, edits, commands and digests, through a real index."""

from random import Random

import pytest
from msgspec.structs import replace

from indexing.errors import LmemError
from indexing.facade.sessions import SessionsApi
from indexing.message import TokenUsage
from indexing.records import dumps
from indexing.sources.tool_input import encode_input
from tests.support import facade, memory_with, message


def at(minute):
    """Return a time counted from 23:50 on 15 December, so that minute 10 is midnight."""
    day, rest = divmod(23 * 60 + 50 + minute, 1440)
    return f"2026-12-{15 + day}T{rest // 60:02}:{rest % 60:02}:00Z"


def said(minute, text, role="user", **fields):
    return message(text, at(minute), role, **({"project": "/shop"} | fields))


def used(minute, tool, value, output, *, failed=False, call_id=None, **fields):
    text, shape = encode_input(value)
    fields |= {"type": "action", "tool": tool, "call_id": call_id or f"c{minute}"}
    return [
        said(minute, text, "assistant", kind="tool_call", input_shape=shape, **fields),
        said(minute + 1, output, "system", kind="tool_result", is_error=failed, **fields),
    ]


def edit(path, new):
    return {"file_path": path, "old_string": "old", "new_string": new}


def tokens(output):
    return {"model": "m", "usage": TokenUsage(input=10, output=output, request="r1")}


WORK = [
    said(0, "/model", kind="command"),
    said(1, "Fix the cart total", git_branch="main"),
    said(2, "Looking.", "assistant", **tokens(1)),
    said(3, "", "assistant", type="meta", kind="usage", **tokens(7)),
    *used(4, "Edit", edit("cart.py", "rounded\nsum"), "done"),
    *used(9, "Edit", edit("tax.py", "no"), "refused", failed=True),
    said(11, "leave tax alone", kind="answer"),
    said(12, "Fixed.", "assistant"),
    said(13, "Commit it", git_branch="fix"),
    *used(14, "Bash", {"command": "pytest"}, "Exit code 1\nboom", call_id="same"),
    *used(16, "Bash", {"command": "git commit -am Fix"}, "[fix abc1234] Fix", call_id="same"),
    said(18, "Committed.", "assistant"),
]
PERIOD = "since:2026-12-14 until:2026-12-17"


def api_with(*messages):
    archive = memory_with(*messages)
    return archive, SessionsApi(archive, rebuild_index=True)


@pytest.mark.parametrize("seed", range(4))
def test_turns_are_the_same_in_any_order_of_arrival(seed):
    archive, api = api_with()
    for record in Random(seed).sample(WORK, len(WORK)):
        archive.add([record])
    (session,) = api.list().items
    assert (session.title, session.prompts, session.git_branch) == ("Fix the cart total", 2, "fix")
    assert (session.last_reply.text, session.active_ms) == ("Committed.", 18 * 60_000)
    first, second = api.turns(session)
    assert [(f.path, f.added, f.removed) for f in first.files] == [("/shop/cart.py", 2, 1)]
    assert (first.reply.text, first.next_prompt.text) == ("Fixed.", "Commit it")
    assert [answer.text for answer in first.answers] == ["leave tax alone"]
    assert (first.calls, first.failed, first.duration_ms) == (2, 1, 11 * 60_000)
    assert first.usage == {"m": TokenUsage(input=10, output=7)}
    assert ([c.hash for c in second.commits], second.failed) == (["abc1234"], 1)
    assert api.turns(session, tail=1) == [second]
    assert api.turn_of(WORK[7]) == first
    assert [call.exit_code for call in api.calls_in(second)] == [1, None]


def test_edits_and_commands():
    _, api = api_with(*WORK)
    edits = [(e["path"], e["failed"], e["prompt"]) for e in api.edits().as_json()]
    asked = "Fix the cart total"
    assert edits == [("/shop/tax.py", True, asked), ("/shop/cart.py", False, asked)]
    assert [e.change.diff for e in api.edits("rounded").items] == ["-old\n+rounded\n+sum"]
    commands = [(c["command"], c["failed"]) for c in api.commands().as_json()]
    assert commands == [("git commit -am Fix", False), ("pytest", True)]
    assert api.commands(limit=1).more
    assert len(api.commands("Bash").items) == 2


def test_filters_select_calls_and_one_file_of_a_patch():
    patch = "*** Begin Patch\n*** Add File: a.js\n+a\n*** Add File: b.js\n+b\n*** End Patch"
    _, api = api_with(*WORK, *used(30, "apply_patch", patch, "ok", session="s2", source="codex"))
    assert [e.change.path for e in api.edits("file:b.js").items] == ["/shop/b.js"]
    assert [c.command for c in api.commands("is:error").items] == ["pytest"]
    assert [s.id for s in api.list("file:cart.py").items] == ["s1"]
    assert [s.id for s in api.list("branch:fix").items] == ["s1"]


def test_a_session_matches_words_that_are_spread_over_it():
    _, api = api_with(*WORK, said(30, "cart colours", session="s2"))
    assert [s.id for s in api.list("cart").items] in (["s1", "s2"], ["s2", "s1"])
    assert [s.id for s in api.list("total pytest").items] == ["s1"]
    assert api.list("zeppelin").items == []
    assert [s.id for s in api.list("on:2026-12-15").items] == ["s1"]


def test_a_correction_reaches_the_session_and_a_withdrawn_record_is_gone():
    archive, api = api_with(*WORK)
    prompt, call = WORK[1], WORK[4]
    with open(f"{archive.layout.days}/2026-12-15.jsonl", "ab") as day:
        for old in (prompt, call):
            day.write(dumps(replace(old, kind="withdrawn", supersedes=old.id, revision=1)) + b"\n")
    archive.catch_up(sync=False)
    (session,) = api.list().items
    assert (session.title, session.prompts, session.files) == ("Commit it", 1, ())
    shown = {m.id for m in api.messages(session)}
    assert shown == {m.id for m in WORK} - {prompt.id, call.id, WORK[3].id}
    assert facade(archive).search.recall('"rounded"', meaning="never").hits == []
    with pytest.raises(LmemError, match="no session or message"):
        api.find(call.id)


def test_a_programs_session_is_listed_only_on_request_but_its_work_counts():
    program = [
        said(40, "Summarize", "system", kind="program", session="p"),
        *used(41, "Write", {"file_path": "notes.md", "content": "x"}, "ok", session="p"),
    ]
    _, api = api_with(*WORK, *program, said(50, "/clear", kind="command", session="c"))
    assert [s.id for s in api.list().items] == ["s1"]
    assert [(s.id, s.title) for s in api.list(all=True).items[:2]] == [
        ("c", ""),
        ("p", "Summarize"),
    ]
    assert api.edits().items[0].prompt.text == "Summarize"
    assert [s.id for s in api.list("last session").items] == ["s1"]


def test_a_digest_counts_parallel_time_and_each_request_once():
    parallel = [said(10, "Also this", session="s2"), said(20, "Done", "assistant", session="s2")]
    _, api = api_with(*WORK, *parallel)
    (project,) = api.digest(PERIOD).as_json()["projects"]
    assert (project["active_minutes"], project["files"]) == (20, ["/shop/cart.py"])
    assert project["tokens"] == {"input": 10, "output": 7, "cache_read": 0, "cache_write": 0}
    assert [commit["subject"] for commit in project["commits"]] == ["Fix"]
    assert [(d["active_minutes"], len(d["turns"])) for d in project["days"]] == [(10, 1), (10, 2)]
    (later,) = api.digest("on:2026-12-16").projects
    cut = later.days[0].turns[0]
    assert (cut.prompt.text, later.files, later.usage) == ("Fix the cart total", (), {})


def test_a_fork_shows_the_history_it_shares_and_a_digest_counts_that_once():
    archive, api = api_with(*WORK)
    archive.add([*(replace(m, session="fork") for m in WORK), said(25, "Again", session="fork")])
    prompts = [turn.prompt.text for turn in api.turns(api.find("fork"))]
    assert prompts == ["Fix the cart total", "Commit it", "Again"]
    (project,) = api.digest(PERIOD).projects
    assert (len(project.commits), project.files[0].added) == (1, 2)


def test_ids_are_found_by_a_unique_start():
    loose = said(60, "no session", session=None)
    _, api = api_with(
        *WORK, said(30, "a", session="talk-1"), said(31, "b", session="talk-22"), loose
    )
    assert api.find("talk-2").id == "talk-22"
    assert api.find(WORK[1].id[:6]).text == "Fix the cart total"
    assert api.find(api.session_of(loose).id).title == "no session"
    assert [m.text for m in api.around(WORK[1], 1)] == ["/model", WORK[1].text, "Looking."]
    with pytest.raises(LmemError, match="talk-1, talk-22"):
        api.find("talk")
    with pytest.raises(LmemError, match="no session or message"):
        api.find("'\ud800%")
