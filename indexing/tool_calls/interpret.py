"""Build a `ToolCall` from its records, by the tool's kind and the usual argument names."""

import ntpath
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from indexing.message import TOOL_CALL, Message
from indexing.sources.formats.speakers import is_refusal
from indexing.sources.readers.json_values import as_list, as_object, parse_embedded_json, render
from indexing.sources.registry import spec_for
from indexing.sources.spec import ToolKind
from indexing.sources.tool_input import decode_input
from indexing.tool_calls import diffs, shell
from indexing.tool_calls.kinds import tool_kind
from indexing.tool_calls.types import AskedQuestion, FileDiff, TodoItem, ToolCall

# Argument names, the likeliest first, in lower case and without underscores.
_PATH = (
    "filepath", "notebookpath", "absolutepath", "targetfile", "path", "filename", "file",
    "relativeworkspacepath", "targetnotebook", "targetdirectory", "directorypath",
)  # fmt: skip
_PATH_LISTS = ("paths", "filepaths", "files", "include")
_OLD = ("oldstring", "oldstr", "oldtext", "old", "search", "before")
_NEW = (
    "newstring", "newstr", "newtext", "new", "replace", "newsource", "codeedit", "inserttext",
    "after", "changes",
)  # fmt: skip
_CONTENT = ("content", "contents", "filetext", "text", "code", "streamingcontent")
_PATCH = ("patch", "patchtext", "input", "diff")
_EDIT_LISTS = ("edits", "replacements", "edit")
_COMMAND = ("command", "cmd", "commandline", "script")
_FOLDER = ("workdir", "cwd", "workingdirectory", "dirpath", "directory")
_TODO_LISTS = ("todos", "plan", "todolist", "items")
_TODO_TEXT = ("content", "step", "subject", "title", "description", "text")
_TASK = ("prompt", "task", "message", "objective", "instructions", "question", "taskdescription")
_SUBJECT = (
    "description", "pattern", "query", "url", "regex", "skill", "prompt", "searchterm",
    "globpattern", "explanation",
)  # fmt: skip
_TODO_LINE = r"(?m)^\s*(?:\d+\.|[-*])?\s*\[([\w -]{1,20})\]\s*(\S.*)"
_TODO_MARKS = {" ": "pending", "x": "completed", "X": "completed", "-": "in_progress"}

_Arguments = dict[str, Any]


def interpret_call(message: Message, result: Message | None = None) -> ToolCall:
    """Return what a call did. The message may also be a reply that holds edits."""
    call = _from_input(message) if message.kind == TOOL_CALL else _from_reply(message)
    if result is None:
        return call
    code = shell.exit_code(result) if call.kind in ("shell", "edit") else result.exit_code
    failed = result_failed(result)
    commits = tuple(shell.commits_made(call.command or "", result.text, failed))
    if call.tool == "TaskCreate" and (created := re.match(r"Task #(\w+) created", result.text)):
        call = replace(call, todos=tuple(replace(todo, id=created[1]) for todo in call.todos))
    refused = is_refusal(result.text) and code != 0
    return replace(
        call, result=result, failed=failed, refused=refused, exit_code=code, commits=commits
    )


def result_failed(result: Message) -> bool:
    """Return True if a result is marked as an error, or gives an exit code other than 0."""
    if result.is_error or result.exit_code is not None:
        return result.is_error or result.exit_code != 0
    kind = tool_kind(result.source, result.tool)
    return kind in ("shell", "edit") and (
        bool(shell.exit_code(result)) or result.text.startswith("apply_patch verification failed")
    )


def is_plain_command(text: str) -> bool:
    """Return True if a shell call's text surely holds a command, but no patch and no commit."""
    starts_with_command = text.startswith(("command: ", "command:\n", "cmd: ", "cmd:\n"))
    return starts_with_command and "commit" not in text and diffs.PATCH_START not in text


def may_hold_edits(reply: Message) -> bool:
    """Return True for a reply whose SEARCH/REPLACE blocks its assistant applies."""
    return "<< SEARCH" in reply.text and spec_for(reply.source).edits_in_replies


def _from_reply(message: Message) -> ToolCall:
    found = diffs.search_replace_diffs(message.text) if may_hold_edits(message) else []
    return _changing(ToolCall(message, "edit", message.text), found, _folder(message, {}))


def _from_input(message: Message) -> ToolCall:
    kind = tool_kind(message.source, message.tool)
    given = decode_input(message.text, message.input_shape)
    value = parse_embedded_json(given)
    arguments = _arguments(value)
    if isinstance(arguments.get("action"), dict):
        arguments |= _arguments(arguments["action"])
    text = value if isinstance(value, str) else None
    call = ToolCall(message, kind, given, subject=_string(arguments, _SUBJECT))
    if kind == "shell":
        return _shell_call(call, arguments, text)
    if kind in ("edit", "write"):
        folder = _folder(message, arguments)
        if found := list(_changes(kind, arguments, text)):
            return _changing(call, found, folder)
        # An editor tool with several commands, or a record whose text was cut.
        kind = "read" if arguments.get("command") == "view" else kind
        return replace(call, kind=kind, paths=_paths(arguments, folder))
    if kind in ("read", "search"):
        return replace(call, paths=_paths(arguments, _folder(message, arguments)))
    if kind == "todo":
        return replace(call, todos=tuple(_todos(message.tool, arguments)))
    if kind == "plan":
        return replace(call, plan=_string(arguments, ("plan", "response", *_CONTENT)) or text)
    if kind == "question":
        return replace(call, questions=tuple(_questions(arguments)))
    if kind == "subagent":
        return replace(call, task=_string(arguments, _TASK) or text)
    return call


def _shell_call(call: ToolCall, arguments: _Arguments, text: str | None) -> ToolCall:
    given = next((arguments[name] for name in _COMMAND if name in arguments), text)
    if isinstance(given, bool | int):  # `true` and `false`, in a record that has no shape
        given = str(given).lower()
    command = shell.command_line(given) or _command_list(arguments)
    if command and diffs.PATCH_START in command and re.search("apply_?patch", command):
        # The last argument, since joining the list has quoted the patch.
        patch = str(given[-1]) if isinstance(given, list) else command
        if found := list(diffs.patch_diffs(patch)):
            folder = _folder(call.message, arguments)
            before = command.partition(" && ")[0]
            if before.startswith("cd ") and "\n" not in before:
                folder = _absolute(before[3:].strip("'\" "), folder)
            return _changing(replace(call, kind="edit", command=command), found, folder)
    return replace(call, command=command)


def _command_list(arguments: _Arguments) -> str | None:
    """Return separate commands, each a string or a program with arguments, one to a line."""
    lines = []
    for item in _items(arguments, ("commands",)):
        fields = as_object(item)
        words = [fields.get("command"), *as_list(fields.get("args"))]
        lines.append(shell.command_line(words if words[1:] else words[0] or item))
    return "\n".join(filter(None, lines)) or None


def _changes(kind: ToolKind, arguments: _Arguments, text: str | None) -> Iterator[FileDiff]:
    path = _string(arguments, _PATH)
    if patch := text or _string(arguments, _PATCH):
        if not path and diffs.PATCH_START in patch:
            yield from diffs.patch_diffs(patch)
        else:
            yield from diffs.search_replace_diffs(patch, path) or diffs.unified_diffs(patch, path)
        return
    pairs: dict[str, list[tuple[str, str]]] = {}
    for edit in map(_arguments, _items(arguments, _EDIT_LISTS) or [arguments]):
        old, new = _text(edit, _OLD), _text(edit, _NEW)
        if (name := _string(edit, _PATH) or path) and (old, new) != (None, None):
            pairs.setdefault(name, []).append((old or "", new or ""))
    if pairs:
        yield from (diffs.replacement_diff(name, found) for name, found in pairs.items())
    elif path and (content := _text(arguments, _CONTENT)) is not None:
        yield diffs.written_diff(path, content)
    elif path and (kind == "write" or "command" not in arguments):
        yield diffs.replacement_diff(path, [])


def _changing(call: ToolCall, found: list[FileDiff], folder: str | None) -> ToolCall:
    changes = tuple(
        replace(
            diff,
            path=_absolute(diff.path, folder),
            moved_from=diff.moved_from and _absolute(diff.moved_from, folder),
        )
        for diff in found
    )
    paths = (path for diff in changes for path in (diff.path, diff.moved_from) if path)
    return replace(call, diffs=changes, paths=tuple(dict.fromkeys(paths)))


def _paths(arguments: _Arguments, folder: str | None) -> tuple[str, ...]:
    named = [_string(arguments, _PATH)]
    for item in _items(arguments, _PATH_LISTS[:-1] if "pattern" in arguments else _PATH_LISTS):
        named.append(item if isinstance(item, str) else _string(_arguments(item), _PATH))
    return tuple(dict.fromkeys(_absolute(path, folder) for path in named if path))


def _todos(tool: str | None, arguments: _Arguments) -> Iterator[TodoItem]:
    if tool == "TaskUpdate":
        text, status, id = (_text(arguments, (n,)) or "" for n in ("subject", "status", "taskid"))
        yield TodoItem(text, status, id)
    elif lines := re.findall(_TODO_LINE, _string(arguments, ("todos", "content")) or ""):
        yield from (TodoItem(text.strip(), _TODO_MARKS.get(mark, mark)) for mark, text in lines)
    else:
        for item in map(_arguments, _items(arguments, _TODO_LISTS) or [arguments]):
            if text := _text(item, _TODO_TEXT) or "":
                status = _string(item, ("status",)) or "pending"
                yield TodoItem(text, status, "" if tool == "TaskCreate" else None)


def _questions(arguments: _Arguments) -> Iterator[AskedQuestion]:
    for item in map(_arguments, _items(arguments, ("questions",)) or [arguments]):
        labels = (
            option
            if isinstance(option, str)
            else _text(_arguments(option), ("label", "text", "answer"))
            for option in _items(item, ("options", "choices"))
        )
        if text := _string(item, ("question", "prompt", "text")):
            yield AskedQuestion(text, tuple(filter(None, labels)))


def _folder(message: Message, arguments: _Arguments) -> str | None:
    base = message.cwd or message.project
    named = _string(arguments, _FOLDER)
    return _absolute(named, base) if named else base


def _absolute(path: str, folder: str | None) -> str:
    """Resolve a path by the rules of the machine that it came from, without touching the disk."""
    if not folder or path.startswith(("/", "\\", "~")) or path[1:2] == ":" or "://" in path:
        return path
    rules = ntpath if folder[1:2] == ":" or folder.startswith("\\") else posixpath
    return str(rules.normpath(rules.join(folder, path)))


def _arguments(value: object) -> _Arguments:
    return {name.lower().replace("_", ""): item for name, item in as_object(value).items()}


def _items(arguments: _Arguments, names: tuple[str, ...]) -> list[Any]:
    return next((as_list(arguments[name]) for name in names if arguments.get(name)), [])


def _string(arguments: _Arguments, names: tuple[str, ...]) -> str | None:
    for name in names:
        if (value := arguments.get(name)) and isinstance(value, str):
            return value
    return None


def _text(arguments: _Arguments, names: tuple[str, ...]) -> str | None:
    """Return an argument that must be text, which a record without a shape may read as JSON."""
    for name in names:
        if (value := arguments.get(name)) is not None:
            return render(value)
    return None
