"""Less common shapes that the assistants write, in made-up sessions."""

import json

import pytest
import zstandard

from indexing.sources import inputs
from indexing.sources.builder import is_unknown
from tests.originals.helpers import given_back, open_memory
from tests.sources.logs import CODEX, MS, ReadResult, at, jsonl, save
from tests.sources.samples import Turn, cline, cursor, database, vscode_chat, zed
from tests.sources.samples.cline import say
from tests.sources.samples.copilot_cli import event
from tests.support import lmem

TURN = Turn(0, "why is the cart empty", "Done.")


def outline(reading):
    assert not [m for m in reading.messages if is_unknown(m.role, m.type, m.kind)]
    return [(m.kind or m.role, m.text) for m in reading.messages if m.kind != "usage"]


def write_cursor_calls(home, *calls, **fields):
    bubbles = [{"type": 1, "text": TURN.prompt}]
    for name, params, more in calls:
        call = {"name": name, "params": json.dumps(params)} | more
        bubbles.append({"type": 2, "toolFormerData": call})
    rows = cursor.chat_rows(bubbles, **fields)
    return database(home / cursor.EDITOR, cursor.SCHEMA, {"cursorDiskKV": rows})


def test_a_regenerated_cursor_turn_keeps_the_earlier_calls(home):
    with open_memory() as memory:
        for command in ("make clean", "pytest -x tests"):
            call = "run_terminal_cmd", {"command": command}, {"result": f"ran {command}"}
            write_cursor_calls(home, call, name=command)
            memory.ingest.catch_up()
        texts = {message.text for _, message in memory.search.export()}
    assert {"command: make clean", "ran make clean", "command: pytest -x tests"} <= texts


@pytest.mark.parametrize(
    ("in_editor", "in_transcript"),
    [
        (("read_file_v2", {"targetFile": "/srv/a.py"}), ("Read", {"path": "a.py"})),
        (("glob_file_search", {"globPattern": "*.py"}), ("Glob", {"glob_pattern": "*.py"})),
        (("run_terminal_cmd", {"command": "ls"}), ("Shell", {"command": "cd /srv && ls"})),
        (
            ("edit_file_v2", {"relativeWorkspacePath": "a.py"}),
            ("ApplyPatch", "*** Begin Patch\n*** Update File: /srv/a.py\n"),
        ),
    ],
)
def test_cursors_stores_agree_on_a_calls_id(home, in_editor, in_transcript):
    call = {"type": "tool_use", "name": in_transcript[0], "input": in_transcript[1]}
    said = [("user", [TURN.prompt]), ("assistant", [call])]
    lines = [{"role": role, "message": {"content": content}} for role, content in said]
    transcript = ReadResult(save(home / f"{cursor.CHAT}.jsonl", lines))
    assert ReadResult(write_cursor_calls(home, (*in_editor, {}))).ids == transcript.ids


def test_a_cursor_call_waits_for_its_arguments(home):
    call = "run_terminal_cmd", {}, {"status": "loading", "rawArgs": '{"command": "pyt'}
    assert ReadResult(write_cursor_calls(home, call, status="generating")).texts == [TURN.prompt]


def test_a_cursor_transcript_may_have_results_times_and_models(tmp_path):
    call = {"type": "tool_call", "id": "c", "name": "Read", "input": {"path": "a.py"}}
    result = {"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "x"}]}
    lines = [
        {"role": "assistant", "timestamp": at(7), "message": {"content": [call], "model": "m"}},
        {"role": "user", "message": {"content": [result]}},
    ]
    first, second = ReadResult(save(tmp_path / "c.jsonl", lines)).messages
    assert (first.kind, first.model, first.ts[:19]) == ("tool_call", "m", at(7)[:19])
    assert (second.text, second.call_id) == ("x", first.call_id)


def test_a_vscode_reply_is_split_where_a_tool_ran(tmp_path):
    call = {"kind": "toolInvocationSerialized", "toolId": "t", "invocationMessage": "Reading"}
    notice = {"kind": "systemNotification", "content": {"value": "Finished"}}
    response = [{"value": "I will "}, {"value": "look."}, call, notice, {"value": "Found it."}]
    chat = {
        "responderUsername": "Copilot",
        "workingDirectory": "file:///srv/shop",
        "requests": [vscode_chat.request(TURN) | {"response": response}],
    }
    reading = ReadResult(save(tmp_path / "chat.json", chat))
    assert outline(reading)[1:] == [
        ("assistant", "I will look."),
        ("tool_call", "description: Reading"),
        ("notice", "Finished"),
        ("assistant", "Found it."),
    ]
    assert reading["Found it."].project == "/srv/shop"


def test_vscodes_transcript_for_hooks_is_read_only_if_its_chat_is_gone(tmp_path):
    events = [event("1", at(0), "user.message", content="go")]
    path = save(tmp_path / "GitHub.copilot-chat/transcripts/s.jsonl", events)
    assert ReadResult(path).typed == ["go"]
    save(tmp_path / "chatSessions/s.jsonl", [])
    reading = ReadResult(path)
    assert (reading.messages, "repeats a chat" in reading.notes[0]) == ([], True)


def test_copilots_oldest_sessions_are_read_until_it_converts_them(home):
    call = {"callId": "c", "name": "bash", "arguments": {"command": "ls"}}
    timeline = [
        {"type": "user", "text": "go"},
        call | {"type": "tool_call_requested"},
        call | {"type": "tool_call_completed", "result": {"type": "error", "log": "No."}},
        {"type": "copilot", "text": "Failed."},
    ]
    session = {"sessionId": "s", "startTime": at(0), "chatMessages": [], "timeline": timeline}
    path = save(home / ".copilot/history-session-state/session_s_1.json", session)
    reading = ReadResult(path)
    assert outline(reading) == [
        ("user", "go"),
        ("tool_call", "command: ls"),
        ("tool_result", "No."),
        ("assistant", "Failed."),
    ]
    assert reading["No."].is_error
    save(home / ".copilot/session-state/s.jsonl", [])
    assert ReadResult(path).messages == []


def test_zed_may_wrap_a_calls_arguments(home):
    use = {"id": "c", "name": "terminal", "input": {"type": "json", "value": {"command": "ls"}}}
    path = zed.save_thread(home, [{"Agent": {"content": [{"ToolUse": use}]}}], at(0))
    assert ReadResult(path)["command: ls"].kind == "tool_call"


def cline_session(tmp_path, *messages):
    session = {"sessionId": "s", "agent": "lead", "messages": messages}
    return outline(ReadResult(save(tmp_path / "s.messages.json", session)))


def test_an_error_in_a_cline_session_is_no_reply(tmp_path):
    error = {"role": "assistant", "content": "No model.", "metadata": {"displayRole": "error"}}
    assert cline_session(tmp_path, error) == [("notice", "No model.")]


@pytest.mark.parametrize(
    ("result", "kept", "said"),
    [
        ("<quiz><answer>4</answer></quiz>", "<quiz><answer>4</answer></quiz>", []),
        (
            "The user denied it: <feedback>e</feedback> here",
            "The user denied it: <feedback></feedback> here",
            [("answer", "e")],
        ),
    ],
)
def test_only_the_persons_words_leave_a_cline_result(tmp_path, result, kept, said):
    message = {"role": "user", "content": [{"type": "tool_result", "content": result}]}
    assert cline_session(tmp_path, message) == [("tool_result", kept), *said]


def test_a_task_on_its_own_has_its_plan_subagents_and_project(tmp_path):
    request = "<environment_details>\n# Current Workspace Directory (/srv/shop) Files"
    items = [
        say(MS, "task", "plan it"),
        say(MS + 1, "api_req_started", json.dumps({"request": request})),
        say(MS + 2, "reasoning", "", reasoning="Hm."),
        say(MS + 3, "use_subagents", '{"prompts": ["look"]}'),
        say(MS + 4, "compaction", '{"status": "completed"}'),
        say(MS + 5, "plan_completion_result", "The plan."),
    ]
    reading = ReadResult(save(tmp_path / "ui_messages.json", items))
    kinds = [kind for kind, _ in outline(reading)]
    assert kinds == ["user", "thinking", "tool_call", "notice", "assistant"]
    assert reading["The plan."].project == "/srv/shop"


def test_an_index_of_all_sessions_is_not_kept_but_the_sessions_entry_is(home, tmp_path):
    other = {"id": "o", "sessionId": "o", "title": "private", "task": "private"}
    cline.save_task(home / ".cline/data/tasks/t", [TURN], "task")
    entry = {"id": "t", "cwdOnTaskInitialization": "/srv/listed"}
    save(home / ".cline/data/state/taskHistory.json", [other, entry])
    history = [{"message": {"role": "user", "content": "go"}, "contextItems": []}]
    save(home / ".continue/sessions/s.json", {"sessionId": "s", "history": history})
    save(home / ".continue/sessions/sessions.json", [other, {"sessionId": "s", "dateCreated": MS}])
    lmem("sync")
    assert b"private" not in b"".join(given_back().values())
    lmem("export", "--format", "original", "-o", tmp_path / "out")
    task = ReadResult(tmp_path / "out/cline/tasks/t/ui_messages.json")
    assert task[TURN.prompt].project == "/srv/listed"
    assert ReadResult(tmp_path / "out/continue/s.json")["go"].ts[:19] == at(0)[:19]


def test_continues_cli_names_the_model_in_its_usage(tmp_path):
    reply = {"role": "assistant", "content": "Done.", "usage": {"model": "m"}}
    session = {"sessionId": "s", "history": [{"message": reply, "contextItems": []}]}
    assert ReadResult(save(tmp_path / "s.json", session))["Done."].model == "m"


def test_aiders_reasoning_is_no_part_of_the_reply(tmp_path):
    tag = "thinking-content-" + "0a" * 16
    text = "# aider chat started at 2026-03-01 10:00:00\n\n#### why  \n\n"
    text += f"<{tag}>\n\nHm.\n\n</{tag}>"
    reading = ReadResult(save(tmp_path / "history.md", f"{text}\n\nBecause.\n"))
    assert outline(reading) == [("user", "why"), ("thinking", "Hm."), ("assistant", "Because.")]


@pytest.mark.parametrize(("agent", "kind"), [("main", "user"), ("agent-0", "task")])
def test_a_kimi_log_on_its_own_has_its_project_and_speaker(tmp_path, agent, kind):
    lines = [
        {"type": "profile.bind", "environmentDisclosure": {"cwd": "/srv/shop"}},
        {"type": "turn.prompt", "input": "go"},
        {"type": "token_counting.measured", "tokens": 5},
    ]
    path = save(tmp_path / "wire.jsonl", [x | {"time": MS, "agentId": agent} for x in lines])
    reading = ReadResult(path)
    assert (outline(reading), reading["go"].project) == ([(kind, "go")], "/srv/shop")


def test_a_qwen_line_is_detected_without_its_uuid(tmp_path):
    line = {"type": "user", "sessionId": "s", "timestamp": at(0), "message": {"parts": ["go"]}}
    assert ReadResult(save(tmp_path / "s.jsonl", [line]))["go"].source == "qwen"


def test_amps_nested_summary_is_a_compaction(tmp_path):
    block = {"type": "summary", "summary": {"type": "message", "summary": "So far."}}
    thread = {"id": "T-1", "created": MS, "messages": [{"role": "info", "content": [block]}]}
    assert outline(ReadResult(save(tmp_path / "t.json", thread))) == [("compaction", "So far.")]


def test_a_result_that_openclaw_wraps_is_its_text(tmp_path):
    block = {"type": "toolResult", "id": "c", "content": "a.py", "text": "a.py"}
    message = {"role": "toolResult", "content": [block]}
    path = save(tmp_path / "s.jsonl", [{"type": "message", "timestamp": at(0), "message": message}])
    assert outline(ReadResult(path)) == [("tool_result", "a.py")]


def test_takeout_may_give_the_prompt_as_a_subtitle(tmp_path):
    activity = {"header": "Gemini Apps", "title": "Used Gemini Apps", "time": at(0)}
    activity |= {"subtitles": [{"name": "User", "value": "why"}], "safeHtmlItem": [{"html": "So."}]}
    reading = ReadResult(save(tmp_path / "MyActivity.json", [activity]))
    assert outline(reading) == [("user", "why"), ("assistant", "So.")]


def test_a_zst_file_has_the_ratio_limit_of_a_zip(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "MAX_ITEM_BYTES", 1 << 20)
    packed = zstandard.compress(jsonl(CODEX) + b"\n" * (4 << 20))
    assert "150 times" in str(ReadResult(save(tmp_path / "r.jsonl.zst", packed)).problems)


def test_forget_reaches_the_original_of_a_windows_1252_file(home):
    text = "time,role,text\n2026-03-01T10:00Z,user,the café key\n"
    assert "Windows-1252" in lmem("import", save(home / "a.csv", text.encode("cp1252"))).stderr
    assert list(given_back().values()) == [text.encode()]
    lmem("forget", "--text", "café", "--yes")
    assert b"caf" not in b"".join(given_back().values())
