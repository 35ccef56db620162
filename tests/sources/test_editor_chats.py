"""Copilot, the Cline family, Continue and Zed, on made-up chats."""

import json
import random
import sys

import pytest

from indexing.sources import registry
from indexing.sources.discovery import discover
from indexing.tool_calls.interpret import interpret_call
from tests.sources.logs import MS, ReadResult, at, save
from tests.sources.samples import Turn, cline, copilot_cli, cursor, database, vscode_chat, zed
from tests.sources.samples.cline import say
from tests.sources.samples.copilot_cli import event

TURNS = [Turn(0, "why", "Because."), Turn(1, "and", "So."), Turn(2, "then", "Yes.")]
INVOCATION = {
    "kind": "toolInvocationSerialized",
    "toolId": "run_in_terminal",
    "toolSpecificData": {"commandLine": {"original": "ls"}},
}
TREE = {"node": {"children": [{"text": "a.py"}, {"children": [{"text": " b.py"}]}]}}
ROUNDS = {
    "toolCallRounds": [
        {"toolCalls": [{"id": "c", "name": "run_in_terminal", "arguments": '{"command": "ls -a"}'}]}
    ],
    "toolCallResults": {"c": {"content": [{"value": TREE}]}},
}
RESPONSE = [
    {"value": "Looking at "},
    {"kind": "inlineReference", "inlineReference": {"path": "/srv/shop/a.py"}},
    INVOCATION,
    {"kind": "toolInvocationSerialized", "toolId": "vscode_editFile_internal"},
    {"value": "\n```\n"},
    {"kind": "codeblockUri"},
    {"kind": "fromTheFuture"},
]
EXPORT = {
    "responderUsername": "Copilot",
    "requests": [
        vscode_chat.request(TURNS[0]) | {"response": RESPONSE, "result": {"metadata": ROUNDS}}
    ],
}
PATCH = "------- SEARCH\na\n=======\nb\n+++++++ REPLACE"
TASK = [
    say(MS, "task", "fix it"),
    say(MS, "text", "One."),
    say(MS, "text", "Two.", partial=True),
    say(
        MS + 1, "tool", json.dumps({"tool": "editedExistingFile", "path": "a.py", "content": PATCH})
    ),
    say(MS + 2, "command", "pytestREQ_APP"),
    say(MS + 3, "command_output", "1 failed"),
    say(MS + 4, "command_output", "in 2s"),
    {"ts": MS + 5, "type": "ask", "ask": "followup", "text": '{"question": "Go on?"}'},
    say(MS + 6, "user_feedback", "yes"),
    say(MS + 7, "command", "git comm", partial=True),
]
COPILOT_CALL = {"toolCallId": "c", "arguments": {"question": "Which?"}}
COPILOT = [
    event("1", at(0), "user.message", content="go", transformedContent="<padding>go"),
    event("2", at(1), "user.message", content="a skill", source="skill-pdf"),
    event("3", at(2), "assistant.message", toolRequests=[COPILOT_CALL | {"name": "ask_user"}]),
    event("4", at(3), "tool.execution_start", toolName="ask_user", **COPILOT_CALL),
    event("5", at(4), "tool.execution_complete", toolCallId="c", result="User selected: Red"),
    event("6", at(5), "assistant.message", content="Inner.", parentToolCallId="t", outputTokens=4),
    event("7", at(6), "session.shutdown", modelMetrics={"m": {"usage": {"outputTokens": 9}}}),
]
CONTINUE_CALL = {"id": "c", "function": {"name": "Bash", "arguments": '{"command": "ls"}'}}
CONTINUE = {
    "sessionId": "s",
    "workspaceDirectory": "/srv/shop",
    "history": [
        {"message": {"role": "user", "content": "go on"}},
        {
            "message": {"role": "assistant", "content": "Listing.", "toolCalls": [CONTINUE_CALL]},
            "toolCallStates": [{"toolCallId": "c", "output": [{"content": "a.py"}]}],
        },
        {"message": {"role": "tool", "toolCallId": "c", "content": "a.py"}},
    ],
}
CLINE_RESULT = [{"query": "ls", "result": "", "error": "exited with code 2", "success": False}]
CLINE = {
    "sessionId": "s",
    "agent": "lead",
    "messages": [
        {
            "role": "user",
            "content": '<mode_notice>act</mode_notice><user_input mode="act">go</user_input>',
        },
        {"role": "assistant", "ts": MS, "content": [{"type": "tool_use", "name": "run_commands"}]},
        {"role": "user", "content": [{"type": "tool_result", "content": CLINE_RESULT}]},
        {"role": "user", "content": "[TASK RESUMPTION] Go on."},
        {"role": "user", "content": "Earlier.", "metadata": {"displayRole": "system"}},
    ],
}


def kinds(reading):
    return [(m.kind or m.role, m.text) for m in reading.messages if m.kind != "usage"]


def test_an_exported_vscode_chat_has_each_call_once(tmp_path):
    reading = ReadResult(save(tmp_path / "chat.json", EXPORT))
    assert kinds(reading) == [
        ("user", "why"),
        ("assistant", "Looking at a.py"),
        ("tool_call", "command: ls -a"),
        ("tool_result", "a.py b.py"),
        ("unknown", "kind: fromTheFuture"),
    ]
    running = EXPORT | {"requests": [EXPORT["requests"][0] | {"result": None}]}
    early = ReadResult(save(tmp_path / "early.json", running))["command: ls"]
    assert (early.id, early.partial) == (reading["command: ls -a"].id, True)


def test_vscode_operations_cut_streamed_text_and_keep_edited_requests(tmp_path):
    first, second, third = map(vscode_chat.request, TURNS)
    log = [
        {"kind": 0, "v": vscode_chat.CHAT},
        {"kind": 2, "k": ["requests"], "v": [first | {"response": [{"value": "Bec"}]}, second]},
        {"kind": 2, "k": ["requests", 0, "response"], "i": 0, "v": first["response"]},
        {"kind": 1, "k": ["inputState", "inputText"], "v": "a draft"},
        {"kind": 2, "k": ["requests"], "i": 1, "v": [third | {"confirmation": "Try Again"}]},
    ]
    reading = ReadResult(save(tmp_path / "log.jsonl", log))
    assert [m.text for m in reading.messages if m.is_speech] == [
        "why",
        "Because.",
        "and",
        "So.",
        "Yes.",
    ]
    assert [m.text for m in reading.messages if m.variant == "abandoned"] == ["and", "So."]


def test_copilot_cli_tells_the_speakers_apart(tmp_path, home):
    reading = ReadResult(save(tmp_path / "s/events.jsonl", COPILOT))
    assert kinds(reading) == [
        ("user", "go"),
        ("context", "a skill"),
        ("tool_call", "question: Which?"),
        ("tool_result", "User selected: "),
        ("answer", "Red"),
        ("assistant", "Inner."),
    ]
    assert reading["Inner."].agent == "t"
    assert sum(m.usage.output for m in reading.messages if m.usage) == 9
    assert kinds(ReadResult(copilot_cli.write(home, TURNS)))[0] == ("title", "The cart: it's empty")


def test_a_task_keeps_items_of_one_time_and_joins_output(tmp_path):
    reading = ReadResult(save(tmp_path / "ui_messages.json", TASK))
    assert [text for _, text in kinds(reading)] == [
        *("fix it", "One.", "Two.", f"path: a.py\ndiff:\n{PATCH}", "command: pytest"),
        *("1 failed\nin 2s", "Go on?", "yes"),
    ]
    assert len(set(reading.ids)) == len(reading.ids)
    assert [(d.added, d.removed) for d in interpret_call(reading.messages[3]).diffs] == [(1, 1)]


def test_the_api_history_gives_a_task_its_results_and_project(tmp_path):
    details = "<environment_details>\n# Current Working Directory (/srv/shop) Files"
    history = [
        {
            "role": "assistant",
            "content": "<execute_command><command>pytest</command></execute_command>",
        },
        {"role": "user", "content": ["[execute_command for 'x'] Result:", "Exit code: 1", details]},
    ]
    save(tmp_path / "api_conversation_history.json", history)
    result = ReadResult(save(tmp_path / "ui_messages.json", TASK))["Exit code: 1"]
    assert (result.exit_code, result.project) == (1, "/srv/shop")


def test_a_cline_session_has_only_typed_prompts(tmp_path):
    reading = ReadResult(save(tmp_path / "s.messages.json", CLINE))
    assert [m.text for m in reading.messages if m.typed] == ["go"]
    assert reading["exited with code 2"].exit_code == 2
    assert reading["Earlier."].kind == "compaction"


def test_a_resumed_task_is_not_said_twice(home):
    prompt = [{"type": "text", "text": "<task>\nwhy\n</task>"}, "<environment_details>"]
    messages = [("user", prompt), ("assistant", "Because."), ("user", "and")]
    session = CLINE | {"sessionId": str(MS), "metadata": {"legacyTask": True}}
    session["messages"] = [{"role": role, "content": content} for role, content in messages]
    path = save(home / "s.messages.json", session)
    assert [m.text for m in ReadResult(path).messages if m.is_speech] == ["why", "Because.", "and"]
    cline.write_task(home, TURNS[:1])
    assert [m.text for m in ReadResult(path).messages if m.is_speech] == ["and"]


def test_roo_tasks_are_found_where_its_setting_moved_them(home):
    user = home / ".config/Code/User"
    (user / "globalStorage/rooveterinaryinc.roo-cline").mkdir(parents=True)
    save(user / "settings.json", f'// mine\n{{"roo-cline.customStoragePath": "{home}/moved",}}')
    path = cline.save_task(home / "moved/tasks/t", TURNS, "text")
    assert [(file.path, file.format) for file in discover()] == [(str(path), "roo")]


def test_continue_has_each_result_once_and_new_ids_after_a_compaction(tmp_path):
    before = ReadResult(save(tmp_path / "s.json", CONTINUE))
    assert [kind for kind, _ in kinds(before)] == ["user", "assistant", "tool_call", "tool_result"]
    assert "estimated" in before.notes[0]
    summary = {
        "message": {"role": "assistant", "content": "So far."},
        "conversationSummary": "So far.",
    }
    compacted = CONTINUE | {"history": [summary, *CONTINUE["history"]]}
    after = ReadResult(save(tmp_path / "s.json", compacted))
    assert kinds(after) == [("compaction", "So far."), *kinds(before)]
    assert set(before.ids).isdisjoint(after.ids)


def test_upgrading_a_zed_thread_keeps_its_ids(home):
    use = {"id": "c", "name": "edit_file", "input": {"path": "shop/a.py"}}
    old = [
        {"role": "user", "segments": [{"type": "text", "text": "go"}]},
        {"role": "assistant", "segments": [{"type": "text", "text": "Done."}], "tool_uses": [use]},
    ]
    new = [
        {"User": {"id": "new", "content": [{"Text": "go"}]}},
        {"Agent": {"content": [{"Text": "Done."}, {"ToolUse": use}]}},
        "Resume",
    ]
    before = ReadResult(zed.save_thread(home, old, at(0)))
    assert ReadResult(zed.save_thread(home, new, at(0))).messages == before.messages
    assert interpret_call(before.messages[-1]).paths == ("/srv/shop/a.py",)


@pytest.mark.parametrize(
    ("platform", "base"), [("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")]
)
def test_editors_are_found_on_other_platforms(home, monkeypatch, platform, base):
    for write in (cursor.write_editor, vscode_chat.write_log, cline.write_task):
        write(home, TURNS)
    (home / base).parent.mkdir()
    (home / ".config").rename(home / base)
    monkeypatch.delenv("APPDATA", raising=False)
    monkeypatch.setattr(sys, "platform", platform)
    for name in ("cursor", "vscode-chat", "cline"):
        assert len(list(registry.spec_for(name).discover())) == 1


def damaged(value, chance):
    """Return a JSON value in which some parts have another type."""
    if isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else enumerate(value)
        odd = (None, 7, -1.5, True, "x", [], ["x", {}], {}, {"a": []})
        parts = {
            k: chance.choice(odd) if chance.random() < 0.08 else damaged(v, chance)
            for k, v in pairs
        }
        return parts if isinstance(value, dict) else list(parts.values())
    return value


@pytest.mark.parametrize(
    ("source", "content"),
    [
        ("vscode-chat", EXPORT),
        ("cline", TASK),
        ("cline", CLINE),
        ("continue", CONTINUE),
        ("copilot-cli", COPILOT),
    ],
)
def test_fields_of_the_wrong_type_give_well_typed_records(tmp_path, source, content):
    chance, count = random.Random(1), 0
    name = "log.jsonl" if content is COPILOT else "log.json"
    for _ in range(60):
        for message in ReadResult(save(tmp_path / name, damaged(content, chance)), source).messages:
            assert isinstance(message.text, str)
            assert message.ts
            count += 1
    assert count


def test_the_database_of_vscode_is_not_taken_for_cursors(tmp_path):
    path = database(tmp_path / "state.vscdb", "CREATE TABLE ItemTable (key, value)", {})
    assert "unknown format" in str(ReadResult(path).problems)
