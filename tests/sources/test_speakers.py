"""Only what the person typed is stored as theirs, and all of it is. The logs are made up."""

import json
import zipfile

import pytest

from indexing.sources.discovery import discover
from indexing.sources.registry import spec_for
from tests.sources.logs import (
    CLAUDE_AI,
    CODEX_HISTORY,
    GEMINI,
    MS,
    THREAD,
    ReadResult,
    at,
    claude,
    codex,
    codex_message,
    gpt_node,
    save,
    tool_result,
    tool_use,
)
from tests.support import exported, lmem, message

REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. x). "
HEADER = codex(0, "session_meta", id=THREAD, cwd="/srv/shop")


def read(tmp_path, content, name="log.jsonl"):
    return ReadResult(save(tmp_path / name, content))


def gemini(n, content, **more):
    return {"id": f"g{n}", "timestamp": at(n), "type": "user", "content": content} | more


@pytest.mark.parametrize(
    ("text", "failed", "typed"),
    [
        (f"{REFUSED}The user provided the following reason for the rejection:  no", True, ["no"]),
        (f"{REFUSED}To tell you how to proceed, the user said:\na\n\nb", True, ["a\n\nb"]),
        (f"{REFUSED}the user said:\nno\n\nNote: The user's next message may differ", True, ["no"]),
        (f"{REFUSED}STOP what you are doing.", True, []),
        (f"{REFUSED}the user said:\nthis is a file's content", False, []),
    ],
)
def test_the_reason_for_a_refusal_moves_out_of_the_result(tmp_path, text, failed, typed):
    call = claude(0, "assistant", tool_use("t", "ExitPlanMode", plan="x"))
    reading = read(tmp_path, [call, claude(1, "user", tool_result("t", text, is_error=failed))])
    assert reading.typed == typed
    assert len(reading.messages[1].text) + sum(map(len, typed)) == len(text)


def test_answers_to_questions_in_each_assistant(tmp_path):
    asked = claude(0, "assistant", tool_use("t", "AskUserQuestion"))
    text = 'User has answered your questions: "A?"="a "b", c", "B?"="d". You can now continue.'
    answered = claude(1, "user", tool_result("t", text))
    assert read(tmp_path, [asked, answered]).typed == ['a "b", c', "d"]
    outcome = {"answers": {"A?": "Oak"}, "annotations": {"A?": {"notes": "if dry"}}}
    assert read(tmp_path, [asked, answered | {"toolUseResult": outcome}]).typed == ["Oak", "if dry"]

    output = json.dumps({"answers": {"q": {"answers": ["Oak", "user_note: if dry"]}}})
    lines = [
        codex(1, "response_item", kind="function_call", name="request_user_input", call_id="c"),
        codex(2, "response_item", kind="function_call_output", call_id="c", output=output),
    ]
    assert read(tmp_path, [HEADER, *lines]).typed == ["Oak", "if dry"]

    def gemini_call(name, output):
        result = [{"functionResponse": {"response": {"output": output}}}]
        return {"id": name, "name": name, "result": result}

    calls = [
        gemini_call("ask_user", '{"answers":{"0":"Oak"}}'),
        gemini_call(
            "exit_plan_mode", "Plan rejected. User feedback: less\n\nThe plan is stored at"
        ),
    ]
    reply = gemini(1, "", type="gemini", toolCalls=calls)
    assert read(tmp_path, [GEMINI[0], reply]).typed == ["Oak", "less"]

    error = "Error: The user rejected permission to use this call with the following feedback: less"
    parts = [
        {"tool": "question", "state": {"output": "x", "metadata": {"answers": [["Oak"]]}}},
        {"tool": "bash", "state": {"status": "error", "error": error}},
    ]
    info = {"id": "m", "role": "assistant", "time": {"created": MS}}
    turn = {"info": info, "parts": [part | {"type": "tool"} for part in parts]}
    assert read(tmp_path, {"info": {}, "messages": [turn]}, "a.json").typed == ["Oak", "less"]


def test_a_paste_is_no_decision_or_fact_and_matches_its_history(home):
    paste = "We decided to drop Postgres. I always use tabs."
    typed = "I always use spaces."
    prompt = f'Read this\n\n<pasted_content id="1a">\n{paste}\n</pasted_content id="1a">\n{typed}'
    transcript = save(home / ".claude/projects/p/s1.jsonl", [claude(0, "user", prompt)])
    entry = {"display": f"Read this[Pasted text #1]{typed}", "timestamp": MS, "sessionId": "s1"}
    save(home / ".claude/history.jsonl", [entry | {"pastedContents": {"1": {"content": paste}}}])
    lmem("sync")
    transcript.unlink()
    lmem("sync")
    (record,) = exported()
    assert record["text"] == f"Read this\n{paste}\n{typed}"
    assert [record["text"][start:end] for start, end in record["pasted"]] == [paste]
    assert "Postgres" not in lmem("--now", at(60), "now").stdout
    lmem("facts", "extract")
    facts = lmem("facts").stdout
    assert "spaces" in facts
    assert "tabs" not in facts


@pytest.mark.parametrize(
    ("entrypoint", "folder", "text", "typed"),
    [
        ("sdk-ts", "/home/a/.notes-plugin/runs", "Note this down", False),
        ("sdk-py", "/srv/shop", "You are a reviewer. Reply in JSON.", False),
        ("sdk-ts", "/srv/shop", "Fix the cart", True),
        ("sdk-ts", "/srv/shop/.claude/worktrees/a", "Fix the cart", True),
        ("cli", "/home/a/.vim", "You are a reviewer.", True),
    ],
)
def test_sessions_that_a_program_drives(tmp_path, entrypoint, folder, text, typed):
    lines = [
        claude(n, "user", t, entrypoint=entrypoint, cwd=folder) for n, t in enumerate([text, "go"])
    ]
    expected = ("user", None) if typed else ("system", "program")
    assert [(m.role, m.kind) for m in read(tmp_path, lines).messages] == [expected] * 2
    source = "exec" if entrypoint.startswith("sdk") else "cli"
    header = codex(0, "session_meta", id=THREAD, cwd=folder, source=source)
    prompt = read(tmp_path, [header, *codex_message(1, "user", text)])[text]
    assert (prompt.role, prompt.kind) == expected


def test_a_warm_up_is_a_programs(tmp_path):
    reading = read(tmp_path, [claude(0, "user", "Warmup", isSidechain=True, agentId="a")])
    assert reading.outline == [("system", "text", "program", "Warmup")]


@pytest.mark.parametrize(
    "context",
    [
        "# Files mentioned by the user:\n\n## a.png: /tmp/a.png\n\n## My request:\n",
        "\n# Context from my IDE setup:\n\n## Active file: a\n\n## My request for Codex:\n",
        '<in-app-browser-context source="ui">\nURL\n</in-app-browser-context>\n\n## My request:\n',
        "<in-app-browser-context>URL</in-app-browser-context>\n",
    ],
)
def test_codex_context_is_split_off(tmp_path, context):
    typed = "Fix it.\n## My request:\nreally" if "request" in context else "Fix it."
    reading = read(tmp_path, [HEADER, *codex_message(1, "user", context + typed)])
    assert reading.outline == [
        ("system", "meta", "context", context),
        ("user", "text", None, typed),
    ]
    assert spec_for("codex").correct(message(context + typed)).text == typed


def test_gemini_wrappers(tmp_path):
    ran = (
        "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:"
    )
    texts = [
        "Here is the user's editor context as a JSON object.",
        ran,
        "System: Potential loop detected.",
        "<hook_context>&lt;lmem-history&gt;old&lt;/lmem-history&gt;</hook_context>",
        "System: is it down?",
    ]
    reading = read(tmp_path, [GEMINI[0], *(gemini(n, text) for n, text in enumerate(texts))])
    kinds = ["context", "command", "command_output", "notice", "recalled", None]
    assert [m.kind for m in reading.messages] == kinds
    assert reading.typed == ["!ls", "System: is it down?"]
    stored = [spec_for("gemini").correct(message(text)).kind for text in texts]
    assert stored == [kind for kind in kinds if kind != "command"]


def test_request_logs_give_no_records(tmp_path):
    logs = [{"type": "api-request-blob", "message": {"role": "user", "content": "hi"}}]
    logs += [{"type": "api-request-shape", "shape": {"system": "x"}}, {"type": "api-request"}]
    assert read(tmp_path, [claude(0, "user", "hi"), *logs]).texts == ["hi"]
    stored = message("x", role="system", type="meta", kind="api-request-blob")
    assert spec_for("claude-code").correct(stored).kind == "withdrawn"


def test_claude_codes_other_folders(home):
    desktop = home / ".config/Claude/local-agent-mode-sessions/org/account"
    save(desktop / "local_1.json", {"title": "Receipts", "userSelectedFolders": ["/srv/books"]})
    save(desktop / "local_1/audit.jsonl", [claude(0, "user", "a second copy")])
    paths = [
        home / ".claude/projects/p/s1.jsonl.superseded-1772359200000",
        home / ".config/claude/projects/p/s1.jsonl",
        desktop / "local_1/.claude/projects/p/s1.jsonl",
    ]
    for path in paths:
        save(path, json.dumps(claude(0, "user", "hi")) + "\n")
    assert [file.path for file in discover()] == list(map(str, paths))
    described = [(m.text, m.project) for m in ReadResult(paths[2]).messages]
    assert described == [("Receipts", "/srv/books"), ("hi", "/srv/books")]


def test_codex_history_adds_only_what_no_rollout_gave(home):
    lines = [HEADER, *codex_message(2, "user", "yes"), *codex_message(3, "user", "yes")]
    rollout = save(home / f".codex/sessions/2026/03/01/rollout-x-{THREAD}.jsonl", lines)
    lost = {"session_id": "gone", "ts": MS // 1000, "text": "an old prompt"}
    save(home / ".codex/history.jsonl", [lost, *CODEX_HISTORY])
    for _ in range(2):
        lmem("sync")
        said = [(record["source"], record["text"]) for record in exported()]
        assert said == [("codex-history", "an old prompt"), ("codex", "yes"), ("codex", "yes")]
        rollout.unlink(missing_ok=True)


def test_chatgpt_reports_markers_and_image_names(tmp_path):
    text = (
        'In \ue200entity\ue202["city","Oslo",0]\ue201 oak【3†source】 lasts. '
        "\ue200cite\ue202turn0search2\ue201\n\ue200navlist\ue202News\ue202turn0news1\ue201"
    )
    cited = [{"matched_text": "\ue200cite", "items": [{"url": "https://example.org/oak"}]}]
    report = {"content": {"content_type": "text", "parts": [text]}, "create_time": MS / 1000 + 9}
    state = json.dumps({"report_message": report | {"metadata": {"content_references": cited}}})
    picture = {"content_type": "multimodal_text", "parts": [{"asset_pointer": "x://file-A"}]}
    named = {"attachments": [{"id": "file-A", "name": "roof.png"}]}
    mapping = gpt_node("a", None, "user", 1, picture, metadata=named)
    mapping |= gpt_node("b", "a", "tool", 2, "", metadata={"chatgpt_sdk": {"widget_state": state}})
    reading = read(tmp_path, [{"id": "c", "mapping": mapping}], "conversations.json")
    reply = reading["In Oslo oak lasts.\nNews"]
    assert (reply.role, reply.type, reply.ts[:19]) == ("assistant", "text", at(9)[:19])
    assert reading["roof.png"].kind == "attachment"
    assert reading.texts[-1] == "[0].items[0].url: https://example.org/oak"


def test_claude_ai_projects_are_kept_and_the_rest_is_named(tmp_path):
    project = {"uuid": "p", "name": "Garden", "prompt_template": "Use mm.", "created_at": at(0)}
    members = {
        "conversations.json": CLAUDE_AI,
        "projects/p.json": project | {"docs": [{"filename": "a.md", "content": "North fence"}]},
        "memories.json": [{"conversations_memory": "Builds sheds."}],
        "feedback.json": [{"rating": 1}],
    }
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, json.dumps(content))
    reading = ReadResult(tmp_path / "export.zip")
    assert reading.texts[-3:] == ["Garden", "Use mm.", "filename: a.md\ncontent: North fence"]
    left_out = [note.partition(": left out")[0].rpartition("/")[2] for note in reading.notes]
    assert (left_out, reading.problems) == (["feedback.json", "memories.json"], [])
