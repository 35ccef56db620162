"""Usage, exit codes, folders and edits, from made-up logs."""

import json

from indexing.message import TokenUsage
from indexing.sources.tool_input import decode_input
from tests.sources.logs import (
    GEMINI,
    MS,
    THREAD,
    ReadResult,
    at,
    claude,
    codex,
    codex_turn,
    save,
    tool_result,
    tool_use,
)

HEADER = codex(0, "session_meta", id=THREAD, cwd="/srv/shop")


def read(tmp_path, content, name="log.jsonl"):
    return ReadResult(save(tmp_path / name, content))


def totals(*readings):
    """Sum the usage as the index does: once for each record, and last for each request."""
    used = {m.usage.request or m.id: m.usage for r in readings for m in r.messages if m.usage}
    fields = "input", "output", "cache_read", "cache_write"
    return [sum(getattr(usage, field) for usage in used.values()) for field in fields]


def statuses(reading):
    return [(m.exit_code, m.is_error) for m in reading.messages if m.kind == "tool_result"]


def codex_call(id, output, name="exec_command", between=(), **arguments):
    call = {"kind": "function_call", "name": name, "arguments": json.dumps(arguments)}
    return [
        codex(1, "response_item", call_id=id, **call),
        *between,
        codex(2, "response_item", kind="function_call_output", call_id=id, output=output),
    ]


def codex_tokens(total, last):
    def usage(n):
        return {"input_tokens": 10 * n, "cached_input_tokens": 4 * n, "output_tokens": n}

    info = {"total_token_usage": usage(total), "last_token_usage": usage(last)}
    return codex(0, "event_msg", kind="token_count", info=info)


def test_claude_usage_counts_once_from_the_last_line_even_an_empty_one(tmp_path):
    def reply(n, request, content, output):
        line = claude(n, "assistant", content)
        usage = {"input_tokens": 5, "output_tokens": output, "cache_read_input_tokens": 100}
        line["message"] |= {"id": request, "usage": usage | {"cache_creation_input_tokens": 7}}
        return line

    empty = [{"type": "thinking", "thinking": ""}]
    lines = [reply(0, "a", "One", 1), reply(1, "a", "Two", 1), reply(2, "a", empty, 40)]
    reading = read(tmp_path, [*lines, reply(3, "b", "Three", 2)])
    assert totals(reading) == [10, 42, 200, 14]
    assert reading["Two"].usage is None
    assert (reading[""].kind, reading[""].model) == ("usage", "opus")
    assert (reading["Three"].seq, reading["Three"].parent) == (3, reading["Two"].id)


def test_claude_calls_keep_their_input_folder_and_exit_code(tmp_path):
    given = {"command": "make\ntimeout: 9", "timeout": 5}
    lines = [
        claude(0, "assistant", tool_use("a", "Bash", command="cd web")),
        claude(1, "user", tool_result("a", "Exit code 3 is what the manual says")),
        claude(2, "assistant", tool_use("b", "Bash", **given), cwd="/srv/shop/web"),
        claude(3, "user", tool_result("b", "Exit code 2\nno rule", is_error=True)),
    ]
    reading = read(tmp_path, lines)
    first, second = reading.messages[::2]
    assert (first.cwd, second.cwd) == (None, "/srv/shop/web")
    assert decode_input(second.text, second.input_shape) == given
    assert statuses(reading) == [(None, False), (2, True)]


def test_codex_totals_are_cumulative_and_a_fork_replays_them(tmp_path):
    turn = [codex_turn(0, "019e03b1"), codex_tokens(1, 1), codex_tokens(1, 1), codex_tokens(3, 2)]
    parent = read(tmp_path, [HEADER, *turn])
    assert totals(parent) == [18, 3, 12, 0]
    header = codex(0, "session_meta", id="019e03b2" + THREAD[8:], forked_from_id=THREAD)
    own = codex_turn(0, "019e03b3")
    for lines in (
        [HEADER, *turn, own, codex_tokens(8, 5)],
        [HEADER, *turn, own, codex_tokens(5, 5)],  # its count starts again
        [own, codex_tokens(8, 5)],  # it inherits the count without a replay
    ):
        assert totals(parent, read(tmp_path, [header, *lines])) == [48, 8, 32, 0]


def test_codex_failures_are_marked(tmp_path):
    declined = codex(1, "event_msg", kind="patch_apply_end", call_id="e", success=False)
    lines = [
        *codex_call("a", "Chunk ID: 1\nProcess exited with code 2\nOutput:\nno", workdir="web"),
        *codex_call("b", "Exit code: 0\nWall time: 1 seconds\nOutput:\nExit code: 1"),
        *codex_call("c", "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n"),
        *codex_call("d", "apply_patch verification failed: no such file", "apply_patch"),
        *codex_call("e", "not done", "apply_patch", [declined]),
    ]
    reading = read(tmp_path, [HEADER, *lines])
    assert statuses(reading) == [(2, True), (0, False), (None, False), (None, True), (None, True)]
    assert reading.messages[0].cwd == "/srv/shop/web"


def test_codex_calls_that_only_events_record_are_kept_and_others_are_not_doubled(tmp_path):
    def ended(id):
        command = ["bash", "-lc", "make"]
        fields = {"command": command, "exit_code": 1, "aggregated_output": "no"}
        return codex(3, "event_msg", kind="exec_command_end", call_id=id, **fields)

    changes = {
        "a.py": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-x\n+y\n"},
        "b.py": {"type": "add", "content": "z\n"},
    }
    item = {"type": "FileChange", "id": "nested", "changes": changes, "status": "completed"}
    lines = [
        *codex_call("a", "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n", cmd="serve"),
        ended("a"),
        ended("alone"),
        codex(4, "event_msg", kind="item_completed", item=item),
    ]
    reading = read(tmp_path, [HEADER, *lines])
    assert [m.text for m in reading.messages if m.kind == "tool_call"] == [
        "cmd: serve",
        "cmd: make",
        "*** Begin Patch\n*** Update File: a.py\n@@ -1 +1 @@\n-x\n+y\n"
        "*** Add File: b.py\n+z\n*** End Patch",
    ]
    assert statuses(reading) == [(None, False), (1, True), (None, False)]


def test_gemini_usage_arrives_with_a_later_copy_of_the_reply(tmp_path):
    reply = {"id": "g", "timestamp": at(1), "type": "gemini", "content": "Hm.", "model": "pro"}
    tokens = {"input": 100, "cached": 60, "output": 5, "thoughts": 20}
    output = "Output: Exit Code: 9\nx\nExit Code: 2\nProcess Group PGID: 4"
    result = [{"functionResponse": {"response": {"output": output}}}]
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "x"}, "result": result}
    counted = reply | {"tokens": tokens}
    reading = read(tmp_path, [GEMINI[0], reply, counted, counted | {"toolCalls": [call]}])
    assert [m.kind for m in reading.messages] == [None, "usage", "tool_call", "tool_result"]
    assert totals(reading) == [40, 25, 60, 0]
    assert statuses(reading) == [(2, True)]


def test_opencode_steps_exit_codes_and_snapshots(tmp_path):
    tokens = {"input": 10, "output": 2, "reasoning": 3, "cache": {"read": 5, "write": 1}}
    ran = {"status": "completed", "input": {"command": "sed"}, "output": "no"}
    wrote = {"status": "completed", "input": {"filePath": "a.py"}, "output": "ok"}
    parts = [
        {"type": "tool", "tool": "bash", "state": ran | {"metadata": {"exit": 1}}},
        {"type": "step-finish", "tokens": tokens},
        {"type": "tool", "tool": "write", "state": wrote},
        {"type": "step-finish", "tokens": tokens},
        {"type": "patch", "files": ["/srv/a.py", "/srv/b.py"]},
    ]
    info = {"id": "m", "role": "assistant", "time": {"created": MS}, "tokens": tokens}
    export = {"info": {"id": "s"}, "messages": [{"info": info, "parts": parts}]}
    reading = read(tmp_path, export, "export.json")
    assert totals(reading) == [20, 10, 10, 2]
    assert statuses(reading) == [(1, True), (None, False)]
    (patch,) = [m.text for m in reading.messages if m.tool == "patch"]
    assert "Update File: /srv/b.py" in patch
    assert "a.py" not in patch


def test_counts_of_the_wrong_type_are_ignored(tmp_path):
    line = claude(0, "assistant", "Hi")
    line["message"]["usage"] = {"input_tokens": 3, "output_tokens": "many", "x": 1 << 70}
    (message,) = read(tmp_path, [line]).messages
    assert message.usage == TokenUsage(input=3, request=message.usage.request)
