"""The one-line title of a tool call: what it did, to what, and how that went."""

from rich.cells import cell_len

from indexing.facade.timeline import FileDiff, ToolCall
from lmem_tui.browser.rendering.rows import LabelPart
from lmem_tui.browser.rendering.wrapping import offset_at
from lmem_tui.browser.theme import Palette
from lmem_tui.formatting import counted, one_line
from lmem_tui.session_labels import path_label, status_label

_ACTIONS = {"edit": "Edit", "write": "Write", "delete": "Delete"}
_NAMES = {"read": "Read", "subagent": "Subagent"}
_MIN_SUBJECT = 12


def call_title(call: ToolCall, colours: Palette, width: int = 200) -> list[LabelPart]:
    """Return a call's title. Its subject is shortened, so that counts and status stay in view."""
    status = [(f"  ✗ {status_label(call)}", colours.error)] if call.failed else []
    if len(call.diffs) == 1:
        room = width - _length(status)
        return diff_title(call.diffs[0], call.message.project, colours, room) + status
    name, subject = _name_and_subject(call)
    counts = _line_counts(call.diffs, colours)
    if call.kind == "shell" and call.result and not call.failed:
        status = [("  ✓", colours.success)] if call.command else []
    head = [(f"{name} ", colours.primary + colours.strong)]
    room = width - _length(head + counts + status)
    subject = _shortened(subject, room, keep_end=call.kind == "read")
    return [*head, (subject, colours.text), *counts, *status]


def diff_title(
    diff: FileDiff, project: str | None, colours: Palette, width: int
) -> list[LabelPart]:
    """Return the title of one file's change, as in "Edit app.css +3 −1"."""
    name, path = _ACTIONS[diff.action], path_label(diff.path, project)
    if diff.moved_from:
        name, path = "Move", f"{path_label(diff.moved_from, project)} → {path}"
    head, counts = [(f"{name} ", colours.primary + colours.strong)], _line_counts((diff,), colours)
    path = _shortened(path, width - _length(head + counts), keep_end=True)
    return [*head, (path, colours.text), *counts]


def _name_and_subject(call: ToolCall) -> tuple[str, str]:
    project = call.message.project
    name = _NAMES.get(call.kind) or one_line(call.tool or "Tool", 40)
    paths = ", ".join(path_label(path, project) for path in call.paths[:20])
    if call.diffs:
        names = (diff.path.replace("\\", "/").rpartition("/")[2] for diff in call.diffs[:20])
        return "Edit", one_line(f"{counted(len(call.diffs), 'file')}: {', '.join(names)}")
    if call.command:
        return "$", one_line(call.command)
    if len(call.todos) > 1:
        done = sum(todo.status == "completed" for todo in call.todos)
        now = (f" · {todo.text}" for todo in call.todos if todo.status == "in_progress")
        return "Todos", one_line(f"{done} of {len(call.todos)} done{next(now, '')}")
    if call.todos:
        return "Todo", one_line(call.todos[0].text)
    if call.questions:
        return "Question", one_line(call.questions[0].text)
    if call.plan:
        return "Plan", one_line(call.plan.lstrip("# \n"))
    if call.kind == "search" and call.subject:
        where = paths and call.paths != (project,)
        return name, one_line(call.subject) + (f" in {paths}" if where else "")
    if call.paths == (project,):
        return name, "."
    arguments = "" if call.message.text in ("{}", "null") else call.message.text
    return name, paths or one_line(call.subject or call.task or arguments)


def _line_counts(diffs: tuple[FileDiff, ...], colours: Palette) -> list[LabelPart]:
    added, removed = sum(diff.added for diff in diffs), sum(diff.removed for diff in diffs)
    parts = [(f" +{added:,}", colours.success)] if added else []
    return parts + ([(f" −{removed:,}", colours.error)] if removed else [])


def _length(parts: list[LabelPart]) -> int:
    return sum(cell_len(text) for text, _ in parts)


def _shortened(text: str, cells: int, *, keep_end: bool) -> str:
    cells = max(cells, _MIN_SUBJECT)
    if cell_len(text) <= cells:
        return text
    if keep_end:
        return "…" + text[len(text) - offset_at(text[::-1], cells - 1) :]
    return text[: offset_at(text, cells - 1)] + "…"
