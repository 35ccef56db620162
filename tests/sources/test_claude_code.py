import pytest

from indexing.sources.events import Blob
from tests.sources.logs import (
    CLAUDE_CODE,
    FENCED,
    HISTORY,
    IMAGE,
    PNG,
    ReadResult,
    at,
    claude,
    jsonl,
    queue,
    save,
    tool_result,
    tool_use,
)


@pytest.fixture
def transcript(tmp_path):
    return lambda *lines: ReadResult(save(tmp_path / "s1.jsonl", lines), "claude-code")


def test_a_session_becomes_one_record_a_block(transcript):
    reading = transcript(*CLAUDE_CODE)
    assert reading.outline == [
        ("user", "text", None, "fix the cart"),
        ("system", "meta", "title", "Cart bug"),
        ("assistant", "action", "tool_call", 'command:\ncd "a b"\nmake\ntimeout: 5'),
        ("system", "action", "tool_result", "boom"),
        ("assistant", "text", None, "Fixed."),
        ("user", "text", None, "ok"),
        ("user", "text", None, "no, undo it"),
        ("system", "meta", "brand-new", "note: keep me"),
    ]
    prompt, _, call, result, reply, *_ = reading.messages
    assert (reply.ts, reply.actor, reply.model, reply.session) == (at(5), "Claude", "opus", "s1")
    assert (reply.project, reply.git_branch, reply.source) == ("/srv/shop", "main", "claude-code")
    assert (result.tool, result.call_id, result.is_error) == ("Bash", "t1", True)
    assert reading.events[reading.events.index(result) - 1] == Blob(PNG, ".png")
    assert result.blobs == (Blob(PNG, ".png").name,)
    assert (call.parent, result.parent) == (prompt.id, call.id), "skipped lines are bridged"
    assert [m.text for m in reading.messages if m.variant == "rewind"] == ["no, undo it"]
    assert [m.seq for m in reading.messages] == list(range(1, 9))


@pytest.mark.parametrize(
    ("content", "more", "typed"),
    [
        ("<command-message>x</command-message>\n<command-name>/x</command-name>", {}, ["/x"]),
        ("<command-name>/x</command-name> <command-args>a <b></command-args>", {}, ["/x a <b>"]),
        ("<bash-input>ls</bash-input>", {}, ["!ls"]),
        ("<ide_selection>line 3</ide_selection>\nwhy?", {}, ["why?"]),
        ("why?\n<system-reminder>hush</system-reminder>", {}, ["why?"]),
        ("is <system-reminder>x</system-reminder> real", {}, None),
        ("<div>my markup</div>", {}, None),
        ("what is <lmem-history for?", {}, None),
        (f"before {FENCED} after", {}, ["before ", "after"]),
        ([IMAGE, {"type": "text", "text": "this"}], {}, ["this"]),
        ("<local-command-stdout>hi</local-command-stdout>", {}, []),
        ("[Request interrupted by user]", {}, []),
        ("<task-notification>done</task-notification>", {}, []),
        ("skill text", {"isMeta": True}, []),
        ("so far…", {"isCompactSummary": True}, []),
        ("from a peer", {"origin": {"kind": "peer"}}, []),
        ("do the task", {"isSidechain": True, "agentId": "a1"}, []),
    ],
)
def test_only_what_was_typed_is_attributed_to_the_user(transcript, content, more, typed):
    reading = transcript(claude(0, "user", content, **more))
    assert reading.typed == ([content] if typed is None else typed)
    assert len(set(reading.ids)) == len(reading.ids) > 0
    if isinstance(content, str) and not content.startswith(("<command", "<bash")):
        assert "".join(reading.texts) == content


def test_lmems_own_output_is_marked(transcript):
    hook = {"type": "hook_additional_context", "content": [FENCED]}
    reading = transcript(
        claude(0, "assistant", tool_use("t1", "mcp__lmem__recall", query="x")),
        claude(1, "user", tool_result("t1", "no hits")),
        claude(2, "user", tool_result("t2", FENCED)),
        {"type": "attachment", "uuid": "u3", "attachment": hook},
    )
    assert [(m.type, m.kind) for m in reading.messages] == [("meta", "recalled")] * 4


def test_prompts_typed_during_a_turn_are_kept(transcript):
    def delivered(prompt, mode):
        attachment = {"type": "queued_command", "prompt": prompt, "commandMode": mode}
        return {"type": "attachment", "timestamp": at(3), "attachment": attachment}

    reading = transcript(
        claude(0, "user", "go"),
        queue("enqueue", 1, content="never delivered"),
        queue("remove", 2),
        delivered("faster", "prompt"),
        delivered("faster", "prompt"),
        delivered("job ended", "task-notification"),
    )
    assert reading.typed == ["go", "faster", "faster"]
    assert reading["never delivered"].kind == "queued"
    assert len(set(reading.ids)) == 5


def test_a_real_uuid_is_all_that_an_id_depends_on(transcript):
    first, second = (f"0000000{n}-0000-4000-8000-000000000000" for n in range(2))
    reading = transcript(
        claude(0, "user", "hi", uuid=first), claude(1, "assistant", "yes", first, uuid=second)
    )
    assert reading.ids[0] == reading["yes"].parent == "1b2268bdc2d64e134cfe"


def test_a_fork_has_the_ids_of_what_it_copied(transcript):
    fork = [line | {"sessionId": "s2"} for line in CLAUDE_CODE if "uuid" in line]
    assert set(transcript(*fork).ids) < set(transcript(*CLAUDE_CODE).ids)


def test_a_summary_is_a_title_only_of_the_session_that_it_ends(transcript):
    reading = transcript(
        {"type": "summary", "summary": "Other", "leafUuid": "elsewhere"},
        {"type": "summary", "summary": "Mine", "leafUuid": "u0"},
        claude(0, "user", "hi"),
    )
    assert (reading["Other"].kind, reading["Other"].session) == ("summary", None)
    mine = reading["Mine"]
    assert (mine.kind, mine.session, mine.ts) == ("title", "s1", at(0))


def test_a_subagent_reads_its_side_files(tmp_path):
    preview = "<persisted-output>\nsaved to: C:\\x\\s1\\tool-results\\b1.txt\n\nPreview: a"
    line = claude(0, "user", tool_result("t", preview), isSidechain=True, agentId="a1")
    path = save(tmp_path / "s1/subagents/agent-a1.jsonl", [line])
    save(tmp_path / "s1/subagents/agent-a1.meta.json", {"description": "Explore"})
    expired = ReadResult(path)[preview]
    save(tmp_path / "s1/tool-results/b1.txt", "all of it")
    reading = ReadResult(path)
    whole = reading["all of it"]
    assert (expired.partial, whole.partial, expired.id) == (True, False, whole.id)
    assert (whole.agent, whole.session) == ("a1", "s1")
    assert reading["description: Explore"].kind == "subagent"


def test_a_preview_cannot_name_a_file_elsewhere(tmp_path, transcript):
    save(tmp_path / "private.txt", "private")
    (tmp_path / "s1/tool-results").mkdir(parents=True)
    preview = "<persisted-output> s1/tool-results/../../private.txt"
    assert transcript(claude(0, "user", tool_result("t", preview))).texts == [preview]


def test_only_the_damaged_line_is_skipped(tmp_path):
    first, second, third = (jsonl([claude(n, "user", f"m{n}")]) for n in range(3))
    late = jsonl([claude(3, "user", "m3", timestamp="0001-01-01T00:00:00Z")])
    reading = ReadResult(save(tmp_path / "s.jsonl", first + b"[]\n" + second[:40] + third + late))
    assert reading.texts == ["m0", "m2", "m3"]
    assert [problem.line for problem in reading.problems] == [2, 3, 4]
    assert reading["m3"].ts == at(2)


def test_history_restores_pastes(tmp_path):
    cached = {
        "display": "[Pasted text #1]!",
        "pastedContents": {"1": {"contentHash": "ab"}},
        "timestamp": 1772359270000,
    }
    path = save(tmp_path / "history.jsonl", [*HISTORY, cached])
    expired = ReadResult(path).messages[-1]
    save(tmp_path / "paste-cache/ab.txt", "long")
    reading = ReadResult(path)
    assert reading.typed == ["ok", "ok", "see a\nb", "long!"]
    assert len(set(reading.ids)) == 4
    assert (expired.partial, expired.id) == (True, reading["long!"].id)
    assert (reading.messages[0].session, reading.messages[0].ts) == ("gone", "2026-03-01T10:00:00Z")


def test_history_yields_a_prompt_once_its_transcript_is_gone(tmp_path):
    alive = {"display": "later", "timestamp": 1772359230000, "sessionId": "s1"}
    path = save(tmp_path / "history.jsonl", [HISTORY[0], alive, HISTORY[2]])
    transcript = save(tmp_path / "projects/shop/s1.jsonl", CLAUDE_CODE)
    first = ReadResult(path)
    assert first.texts == ["ok", "see a\nb"]
    transcript.unlink()
    assert ReadResult(path, cursor=first.cursor).texts == ["later", "see a\nb"]
