"""Recovering a call's input, and reading what one call did."""

import json
from random import Random

import pytest
from msgspec.structs import replace

from indexing.sources import registry
from indexing.sources.spec import SourceSpec
from indexing.sources.tool_input import decode_input, encode_input
from indexing.tool_calls.interpret import interpret_call
from indexing.tool_calls.types import AskedQuestion, GitCommit, TodoItem
from tests.support import message

PATCH = """*** Begin Patch
*** Update File: src/a.py
*** Move to: src/b.py
@@ def f():
-    it's old
+    it's new
*** Add File: c.txt
+one
+two
*** Delete File: d.txt
*** End Patch"""


def call(tool, value, output=None, source="claude-code", **fields):
    text, shape = encode_input(value)
    common = {"type": "action", "tool": tool, "source": source, "project": "/shop"}
    made = message(text, role="assistant", kind="tool_call", input_shape=shape, **common)
    if output is None:
        return interpret_call(made)
    return interpret_call(made, message(output, kind="tool_result", **common, **fields))


def changes(found):
    return [(diff.path, diff.action, diff.added, diff.removed) for diff in found.diffs]


def test_any_input_is_recovered_exactly():
    chance = Random(12)
    pieces = ["a", "content", "new_string", ": ", ":\n", "\n", "1", "true", "[0]", ".", "{}", "\r"]

    def text():
        return "".join(chance.choices(pieces, k=chance.randrange(5)))

    def value(depth):
        kind = chance.randrange(7 if depth < 3 else 4)
        if kind < 4:
            return text() if kind else chance.choice([1, True, None, 1.0, 10**20, {}, []])
        if kind == 4:
            return [value(depth + 1) for _ in range(2)]
        return {text(): value(depth + 1) for _ in range(3)}

    for _ in range(3000):
        given = value(0)
        stored, shape = encode_input(given)
        assert repr(decode_input(stored, json.loads(json.dumps(shape)))) == repr(given)


def test_a_usual_input_needs_no_shape():
    edit = {"file_path": "a.yml", "old_string": "a: 1\nb: 2", "new_string": "a: 1\nb: 3\n"}
    assert encode_input(edit)[1] is None


def test_a_shape_holds_no_text_and_is_ignored_once_the_text_is_cut():
    given = {"file_path": "a.py", "old_string": "hunter2\nx\nnew_string: y", "new_string": "z"}
    text, shape = encode_input(given)
    assert {type(number) for leaf in shape for number in leaf} == {int}
    assert decode_input(text.replace("hunter2", "[forgotten]"), shape)["file_path"] == "a.py"
    assert decode_input("", shape) == ""


@pytest.mark.parametrize(
    ("source", "tool", "value"),
    [
        ("claude-code", "Edit", {"file_path": "a", "old_string": "k\n1", "new_string": "k\n2"}),
        ("gemini", "replace", {"old_string": "k\n1", "file_path": "a", "new_string": "k\n2"}),
        ("opencode", "edit", {"filePath": "/shop/a", "oldString": "k\n1", "newString": "k\n2"}),
        ("unknown", "Edit", {"path": "./a", "edits": [{"oldText": "k\n1", "newText": "k\n2"}]}),
        ("unknown", "patch", {"patch": "--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n k\n-1\n+2\n"}),
        (
            "unknown",
            "edit",
            {"path": "a", "diff": "------- SEARCH\nk\n1\n=======\nk\n2\n+++++++ REPLACE"},
        ),
    ],
)
def test_an_edit_reads_the_same_from_every_source(source, tool, value):
    found = call(tool, value, source=source)
    assert changes(found) == [("/shop/a", "edit", 1, 1)]
    assert found.diffs[0].diff.endswith(" k\n-1\n+2")


def test_several_edits_a_write_and_a_notebook():
    edits = [
        {"old_string": "a\nk\nb", "new_string": "c\nk\nd"},
        {"old_string": "1", "new_string": ""},
    ]
    multiple = call("MultiEdit", {"file_path": "a", "edits": edits})
    assert multiple.diffs[0].diff == "-a\n+c\n k\n-b\n+d\n@@\n-1"
    assert changes(call("Write", {"file_path": "a", "content": "x\ny\n"})) == [
        ("/shop/a", "write", 2, 0)
    ]
    cell = call("NotebookEdit", {"notebook_path": "n.ipynb", "new_source": "x = 1"})
    assert changes(cell) == [("/shop/n.ipynb", "edit", 1, 0)]


@pytest.mark.parametrize(
    ("tool", "value"),
    [
        ("apply_patch", PATCH),
        ("apply_patch", {"input": PATCH}),
        ("shell", {"command": ["apply_patch", PATCH]}),
        ("shell", {"command": ["bash", "-lc", f"apply_patch <<'EOF'\n{PATCH}\nEOF"]}),
        ("exec_command", {"cmd": f"cd /shop && apply_patch <<EOF\n{PATCH}\nEOF", "workdir": "/x"}),
    ],
)
def test_a_patch_is_an_edit_however_it_is_run(tool, value):
    found = call(tool, value, source="codex")
    assert found.kind == "edit"
    assert changes(found) == [
        ("/shop/src/b.py", "edit", 1, 1),
        ("/shop/c.txt", "write", 2, 0),
        ("/shop/d.txt", "delete", 0, 0),
    ]
    assert found.diffs[0].diff == "@@ def f():\n-    it's old\n+    it's new"
    assert found.diffs[0].moved_from == "/shop/src/a.py"


def test_blocks_in_a_reply_are_edits_only_if_the_assistant_applies_them(monkeypatch):
    applying = SourceSpec("applying", assistant=None, reader="", edits_in_replies=True)
    known = {**registry.specs(), "applying": applying}
    monkeypatch.setattr(registry, "specs", lambda: known)
    block = "```python\n<<<<<<< SEARCH\n{}\n=======\nnew\n>>>>>>> REPLACE\n```\n"
    text = "Like so:\n\ncart.py\n" + block.format("a") + "And also this:\n" + block.format("b")
    reply = message(text, role="assistant", source="applying", project="/shop")
    assert changes(interpret_call(reply)) == [("/shop/cart.py", "edit", 2, 2)]
    assert interpret_call(replace(reply, source="chatgpt")).diffs == ()


@pytest.mark.parametrize(
    ("given", "command"),
    [
        (["/bin/zsh", "-lc", "ls | wc -l"], "ls | wc -l"),
        (["grep", "-c", "a b"], "grep -c 'a b'"),
        (["bash", "run.sh", "-c", "x"], "bash run.sh -c x"),
        ("false", "false"),
        ("cat <<E\nx\ndescription: y\nE", "cat <<E\nx\ndescription: y\nE"),
    ],
)
def test_a_command_is_ready_to_paste(given, command):
    assert call("shell", {"command": given}, source="codex").command == command


@pytest.mark.parametrize(
    ("output", "code"),
    [
        ("Exit code 2\nboom", 2),
        ("Exit code: 1\nWall time: 0 seconds\nOutput:\n", 1),
        (
            "Command: sh -c 'a\nb'\nChunk ID: 1\nProcess exited with code 101\n",
            101,
        ),
        ("Chunk ID: 1\nWall time: 1\nProcess exited with code 0\nOutput:\nExit Code: 3", 0),
        ("Output: no\nExit Code: 127\nProcess Group PGID: 9", 127),
        ('{"output":"no","metadata":{"exit_code":1,"duration_seconds":0.1}}', 1),
        ("the log says\nProcess exited with code 1\nand goes on", None),
    ],
)
def test_an_exit_code_is_read_from_the_assistants_wrapper_only(output, code):
    found = call("Bash", {"command": "make"}, output)
    assert (found.exit_code, found.failed) == (code, bool(code))


@pytest.mark.parametrize(
    ("command", "output", "commits"),
    [
        (
            "git add . && git commit -m x",
            "[main (root-commit) abc1234] x\n",
            [GitCommit("x", "abc1234", "main")],
        ),
        ("git -C shop commit -qm 'Fix it'", "", [GitCommit("Fix it")]),
        ("git commit -q -m \"$(cat <<'EOF'\nFix it\n\nWhy\nEOF\n)\"", "", [GitCommit("Fix it")]),
        ("git commit -m x", "Exit code 1\nhook failed", []),
        ("git commit -m x; true", "nothing to commit, working tree clean", []),
        ("grep 'git commit' log", "[main abc1234] x", []),
    ],
)
def test_commits(command, output, commits):
    assert list(call("Bash", {"command": command}, output).commits) == commits


def test_todos_plans_questions_and_tasks():
    steps = {"plan": [{"step": "Read", "status": "completed"}]}
    assert call("update_plan", steps, source="codex").todos == (TodoItem("Read", "completed"),)
    assert call("ExitPlanMode", {"plan": "1. a\n2. b"}).plan == "1. a\n2. b"
    asked = {"questions": [{"question": "Which?", "options": [{"label": "A"}, {"label": "B"}]}]}
    assert call("AskUserQuestion", asked).questions == (AskedQuestion("Which?", ("A", "B")),)
    task = call("Task", {"description": "Count", "prompt": "Count the words"})
    assert (task.subject, task.task) == ("Count", "Count the words")


@pytest.mark.parametrize("value", [None, 3, [], [[]], "", {"edits": 1, "command": {}, "path": []}])
@pytest.mark.parametrize("tool", ["Bash", "Edit", "Write", "Read", "TodoWrite", "AskUserQuestion"])
def test_an_odd_input_gives_an_empty_call(tool, value):
    assert call(tool, value, "").diffs == ()
