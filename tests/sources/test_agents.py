"""What is particular to each terminal agent's format. All conversations here are made up."""

from datetime import timedelta, timezone

import pytest

from indexing.sources.discovery import discover, find_source_files
from indexing.sources.formats.gemini_takeout.html_text import markdown_of
from indexing.tool_calls.interpret import interpret_call
from tests.originals.helpers import everything_written, given_back, open_memory
from tests.sources.logs import PNG64, ReadResult, at, claude, save, tool_result, tool_use
from tests.sources.samples import (
    Turn,
    crush,
    database,
    gemini_takeout,
    goose,
    kimi_cli,
    kimi_code,
    pi,
    qwen,
)

TURNS = [Turn(0, "first question", "First answer."), Turn(1, "second question", "Second answer.")]


def calls(reading):
    results = {m.call_id: m for m in reading.messages if m.kind == "tool_result"}
    made = (m for m in reading.messages if m.kind == "tool_call")
    return [interpret_call(m, results.get(m.call_id)) for m in made]


def replies(messages):
    return [m.text for m in messages if (m.role, m.type) == ("assistant", "text")]


def synced():
    with open_memory() as memory:
        assert memory.ingest.catch_up().problems == []
        return [message for _, message in memory.search.export()]


def test_qwen_tells_typed_words_from_expansions_and_notifications(tmp_path):
    def user(n, *texts, **fields):
        parts = [{"text": text} for text in texts]
        return qwen.line(f"u{n}", at(n), "user", message={"parts": parts}, **fields)

    call = {"functionCall": {"id": "c", "name": "run_shell_command", "args": {"command": "make"}}}
    output = {"output": "Command: make\nOutput: no rule\nExit Code: 2\nSignal: (none)"}
    result = {"functionResponse": {"id": "c", "response": output}}
    rows = [
        user(0, "see @a.py", "file body", systemPayload={"displayText": "see @a.py"}),
        user(1, "and @b.py", "\n--- Content from referenced files ---", "other body"),
        user(2, "wake up", subtype="cron"),
        qwen.line("u3", at(3), "assistant", message={"parts": [call]}),
        qwen.line("u4", at(4), "tool_result", message={"role": "user", "parts": [result]}),
        qwen.line("u5", at(5), "system", subtype="brand_new", systemPayload={"x": "y"}),
    ]
    reading = ReadResult(save(tmp_path / "chat.jsonl", rows))
    assert reading.typed == ["see @a.py", "and @b.py"]
    assert {"file body", "other body", "wake up", "x: y"} <= set(reading.texts)
    assert [(c.command, c.exit_code, c.failed) for c in calls(reading)] == [("make", 2, True)]


def test_a_pi_file_keeps_its_ids_when_it_is_upgraded(tmp_path):
    header, *entries = pi.entries(TURNS)
    old = [{k: v for k, v in e.items() if k not in ("id", "parentId")} for e in entries]
    before = ReadResult(save(tmp_path / "s.jsonl", [header, *old]))
    assert len(before.ids) == 4
    assert before.ids == ReadResult(save(tmp_path / "s.jsonl", [header, *entries])).ids


def test_a_pi_fork_adds_only_its_own_turns(home):
    original = pi.write(home, TURNS[:1])
    header, *entries = pi.entries(TURNS, id="p2")
    save(original.with_name("2027_p2.jsonl"), [header | {"parentSession": "p1"}, *entries])
    said = [(m.session, m.text) for m in synced() if m.typed]
    assert said == [("p1", "first question"), ("p2", "second question")]


def test_openclaw_sets_apart_channel_headers_schedules_and_copies(home):
    info = 'Conversation info (untrusted metadata):\n```json\n{"id": 1}\n```\n\n'
    prompts = [
        "[Telegram Ann id:1 2026-03-01 10:00 UTC] water the beans\n[message_id: 7]",
        f"{info}[Sun 2026-03-01 10:01 UTC] and the peas",
        "[cron:abc daily] check the weather",
        "[note] keep this bracket",
    ]
    rows = pi.entries([Turn(n, text, "Done.") for n, text in enumerate(prompts)])
    folder = home / ".openclaw/agents/main/sessions"
    archived = save(folder / "p1.jsonl", rows).rename(folder / "p1.jsonl.reset.2026-03-02")
    save(folder / "p1.checkpoint.1.jsonl", rows)
    save(folder / "p1.trajectory.jsonl", rows)
    assert [file.path for file in discover()] == [str(archived)]
    typed = ["water the beans", "and the peas", "[note] keep this bracket"]
    assert ReadResult(archived).typed == typed


def test_goose_reads_a_migrated_session_once_and_keeps_no_keys(home):
    goose.write_file(home, TURNS[:1])
    goose.write(home, TURNS)
    assert [m.text for m in synced() if m.typed] == [turn.prompt for turn in TURNS]
    kept = everything_written() + b"".join(given_back().values())
    assert goose.EXTENSION_KEY.encode() not in kept


def test_goose_joins_tokens_and_hides_what_was_injected(tmp_path):
    edit = {"name": "edit", "arguments": {"path": "/a.py", "before": "x", "after": "y"}}
    thinking = [{"type": "thinking", "thinking": word} for word in ("Let", " ", "me")]
    request = {"type": "toolRequest", "id": "c", "toolCall": {"value": edit}}
    outcome = {"status": "success", "value": [{"type": "text", "text": "edited"}]}
    response = {"type": "toolResponse", "id": "c", "toolResult": outcome}
    rows = [
        (None, "s", role, content, 1772359200, metadata)
        for role, content, metadata in [
            ("user", [{"type": "text", "text": "fix it"}], {"agentVisible": False}),
            ("user", [{"type": "text", "text": "a summary"}], {"userVisible": False}),
            ("assistant", [*thinking, request], None),
            ("user", [response], None),
        ]
    ]
    reading = ReadResult(database(tmp_path / "x.db", goose.SCHEMA, {"messages": rows}))
    assert (reading.typed, reading["Let me"].kind) == (["fix it"], "thinking")
    assert [(c.diffs[0].diff, c.result.text) for c in calls(reading)] == [("-x\n+y", "edited")]


AIDER = """
# aider chat started at 2026-03-01 10:00:00

> Main model: gpt-4o with diff edit format$
> a warning

of two parts$

#### first line$
#### second line$

Here:

```md
#### a heading
> a quote
```

a.py
```python
<<<<<<< SEARCH
x = 1
=======
x = 2
>>>>>>> REPLACE
```

> Tokens: 2.5k sent, 500 cache hit, 61 received. Cost: $0.01 message.$

#### /ask why?$

#### why?$

Because.

#### <blank>$

#### # Fix any errors below, if possible.$

#### /undo$
> Removed it$
"""


@pytest.mark.parametrize("ending", ["  \n", "  \r\n", "\n"])
def test_aider_tells_its_speakers_apart(tmp_path, ending):
    text = AIDER if " " in ending else AIDER.replace("\n\nof two", "\n> of two")
    path = save(tmp_path / ".aider.chat.history.md", text.replace("$\n", ending))
    reading = ReadResult(path, zone=timezone(timedelta(hours=2)))
    assert reading.typed == ["first line\nsecond line", "why?", "/undo"]
    edit, answer = replies(reading.messages)
    assert ("#### a heading\n> a quote" in edit, answer) == (True, "Because.")
    assert interpret_call(reading[edit]).paths == (str(tmp_path / "a.py"),)
    assert (reading[edit].model, reading[edit].ts[:19]) == ("gpt-4o", "2026-03-01T08:00:00")
    assert [(m.usage.input, m.usage.output) for m in reading.messages if m.usage] == [(2000, 61)]
    assert "estimated" in reading.notes[0]


def test_importing_a_project_finds_its_hidden_files(tmp_path):
    paths = crush.write(tmp_path, TURNS), save(tmp_path / "shop/.aider.chat.history.md", AIDER)
    save(tmp_path / "shop/notes.md", AIDER)
    found = {file.path for file in find_source_files(str(tmp_path / "shop"), None)}
    assert found == set(map(str, paths))


def test_a_crush_reply_that_is_streaming_is_completed(home):
    crush.write(home, [Turn(0, "count", "One, tw")])
    synced()
    crush.write(home, [Turn(0, "count", "One, two, three.")])
    assert replies(synced()) == ["One, two, three."]


def test_droid_separates_attached_files_and_reads_its_tools(tmp_path):
    attached = {"type": "text", "text": "Contents of /a.py (lines 1-1 of 1):\nx"}
    todos = "1. [completed] Read\n2. [in_progress] Test"
    contents = [
        (
            "user",
            [{"type": "text", "text": "<system-reminder>env</system-reminder>\ngo"}, attached],
        ),
        (
            "assistant",
            tool_use("a", "TodoWrite", todos=todos) + tool_use("b", "Execute", command="t"),
        ),
        ("user", tool_result("b", "no\n[Process exited with code 3]")),
    ]
    rows = [{"type": "session_start", "id": "d", "title": "go"}] + [
        {"type": "message", "id": str(n), "timestamp": at(n), "message": {"role": r, "content": c}}
        for n, (r, c) in enumerate(contents)
    ]
    reading = ReadResult(save(tmp_path / "d.jsonl", rows))
    todo, shell = calls(reading)
    assert (reading.typed, shell.exit_code) == (["go"], 3)
    assert [(t.text, t.status) for t in todo.todos] == [
        ("Read", "completed"),
        ("Test", "in_progress"),
    ]


def test_amp_reads_finished_runs_only(tmp_path):
    def run(id, **fields):
        return {"type": "tool_result", "toolUseID": id, "run": fields}

    done = run("a", status="done", result={"output": "no", "exitCode": 1})
    messages = [
        {"role": "assistant", "content": tool_use("a", "Bash", cmd="t") + tool_use("b", "Read")},
        {"role": "user", "content": [done, run("b", status="in-progress")]},
    ]
    env = {"initial": {"trees": [{"uri": "file:///c%3A/my%20shop"}]}}
    thread = {"id": "T-1", "created": 1772359200000, "env": env, "messages": messages}
    shell, waiting = calls(ReadResult(save(tmp_path / "t.json", thread)))
    assert (shell.result.text, shell.exit_code, waiting.result) == ("no", 1, None)
    assert shell.message.project == "c:/my shop"


def test_a_kimi_code_subagent_belongs_to_its_session(home):
    main = kimi_code.write(home, TURNS[:1])
    save(main.parent.parent / "agent-0/wire.jsonl", main.read_bytes())
    said = [(m.session, m.role, bool(m.agent)) for m in synced() if m.text == TURNS[0].prompt]
    assert sorted(said) == [("session_1", "system", True), ("session_1", "user", False)]


def test_kimi_cli_completes_a_call_whose_arguments_came_later(home):
    function = {"name": "Shell", "arguments": '{"command": "l'}
    rows = [
        kimi_cli.line(1772359200, "TurnBegin", user_input="list"),
        kimi_cli.line(1772359201, "ToolCall", id="c", function=function),
        kimi_cli.line(1772359202, "ToolCallPart", arguments_part='s"}'),
    ]
    for count in (1, 2, 3):
        save(home / ".kimi/sessions/x/k/wire.jsonl", rows[:count])
        stored = synced()
    assert [interpret_call(m).command for m in stored if m.kind == "tool_call"] == ["ls"]


def test_open_webui_takes_thinking_and_tools_out_of_a_reply(tmp_path):
    content = (
        '<details type="reasoning" done="true">\n<summary>Thought</summary>\n> Hmm.\n</details>\n'
        '<details type="tool_calls" id="c" name="add" arguments="{&quot;a&quot;: 1}" '
        'result="&quot;two&quot;">\n<summary>Tool Executed</summary>\n</details>\nIt is 2.'
    )
    image = {"type": "image", "url": f"data:image/png;base64,{PNG64}"}
    messages = {
        "u": {"parentId": None, "role": "user", "content": "1+1", "files": [image]},
        "a": {"parentId": "u", "role": "assistant", "content": content},
    }
    chat = {"id": "", "timestamp": 1772359200000, "history": {"messages": messages}}
    reading = ReadResult(save(tmp_path / "chats.json", [chat]))
    assert (replies(reading.messages), reading["Hmm."].kind) == (["It is 2."], "thinking")
    assert [(c.input, c.result.text) for c in calls(reading)] == [({"a": 1}, "two")]
    assert sum(len(m.blobs) for m in reading.messages) == 1


def test_takeout_learns_a_translated_verb_and_splits_at_gaps(tmp_path):
    turns = [*TURNS, Turn(90, "much later", "Yes.")]
    reading = ReadResult(gemini_takeout.write(tmp_path, turns, verb="Eingegebener Prompt: "))
    assert reading.typed == [turn.prompt for turn in turns]
    first, second, third = (m.session for m in reading.messages if m.typed)
    assert first == second != third


def test_takeouts_html_form_is_refused_with_advice(tmp_path):
    page = '<html><head><title>My Activity History</title></head><div class="mdl-grid">'
    reading = ReadResult(save(tmp_path / "MyActivity.html", page))
    assert (reading.messages, "as JSON" in reading.problems[0].reason) == ([], True)


def test_a_replys_html_becomes_markdown():
    html = (
        "<p>Use <b>a</b> &amp; b.</p>\n<ol><li><p>One</p></li><li>Two</li></ol>"
        "<pre><code>if a &lt; b:\n\n  go()\n</code></pre>"
    )
    assert markdown_of(html) == "Use **a** & b.\n\n1. One\n2. Two\n\n```\nif a < b:\n\n  go()\n```"


def test_single_task_changes_and_refusals_are_marked(tmp_path):
    refusal = "The user doesn't want to proceed with this tool use."
    rows = [
        claude(0, "assistant", tool_use("a", "TaskCreate", subject="Test")),
        claude(1, "user", tool_result("a", "Task #3 created successfully: Test")),
        claude(2, "assistant", tool_use("b", "TaskUpdate", taskId="3", status="completed")),
        claude(
            3, "assistant", tool_use("c", "Bash", commands=["a", {"command": "b", "args": ["c d"]}])
        ),
        claude(4, "user", tool_result("c", refusal, is_error=True)),
    ]
    created, updated, shell = calls(ReadResult(save(tmp_path / "s.jsonl", rows)))
    todos = [(todo.id, todo.text, todo.status) for todo in created.todos + updated.todos]
    assert todos == [("3", "Test", "pending"), ("3", "", "completed")]
    assert (shell.command, shell.refused, created.refused) == ("a\nb 'c d'", True, False)
