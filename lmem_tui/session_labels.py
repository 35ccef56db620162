"""Terminal-safe labels for sessions, turns and tool calls, shared by all front ends."""

from collections.abc import Sequence

from indexing.facade.timeline import ChangedFile, ToolCall
from indexing.message import TokenUsage
from lmem_tui.formatting import one_line


def duration_label(ms: int) -> str:
    """Return "<1 min", "25 min" or "2 h 05"."""
    hours, minutes = divmod(round(ms / 60_000), 60)
    return f"{hours} h {minutes:02}" if hours else f"{minutes or '<1'} min"


def path_label(path: str, project: str | None) -> str:
    """Return a path relative to the project, if it lies inside it."""
    folder = (project or "").rstrip("/\\")
    # On macOS, /var and /tmp are links into /private, and tools report either spelling.
    folder, inner = (name.removeprefix("/private") for name in (folder, path))
    if folder and inner.startswith((folder + "/", folder + "\\")):
        path = inner[len(folder) + 1 :]
    return one_line(path, 1000)


def lines_label(added: int, removed: int) -> str:
    """Return "+3 −1", leaving out a count of zero."""
    parts = (f"+{added:,}" if added else "", f"−{removed:,}" if removed else "")
    return " ".join(filter(None, parts))


def files_label(files: Sequence[ChangedFile], project: str | None, limit: int = 4) -> str:
    """Return the most changed files with their line counts, after the number of all."""
    largest = sorted(files, key=lambda file: -file.added - file.removed)[:limit]
    names = [
        f"{path_label(file.path, project)} {lines_label(file.added, file.removed)}".rstrip()
        for file in largest
    ]
    total = f"{len(files):,} files: " if len(files) > 2 else ""
    return total + ", ".join(names + ["…"] * (len(files) > limit))


def tokens_label(usage: TokenUsage) -> str:
    """Return "1.2k in, 340 out, 2.1M cache read", leaving out counts of zero."""
    counts = {
        "in": usage.input,
        "out": usage.output,
        "cache read": usage.cache_read,
        "cache write": usage.cache_write,
    }
    return ", ".join(f"{_short_number(count)} {name}" for name, count in counts.items() if count)


def call_label(call: ToolCall, limit: int = 200) -> str:
    """Return one line for a call, such as "Edit app.css +3 −1" or "$ pytest -q"."""
    project = call.message.project
    if call.diffs:
        what = ", ".join(
            f"{path_label(diff.path, project)} {lines_label(diff.added, diff.removed)}".rstrip()
            for diff in call.diffs
        )
    elif call.command:
        return one_line(f"$ {call.command}", limit)
    elif call.todos:
        done = sum(todo.status == "completed" for todo in call.todos)
        what = f"{done} of {len(call.todos)} done"
    elif call.questions:
        what = call.questions[0].text
    elif call.kind == "read" and call.paths:
        what = ", ".join(path_label(path, project) for path in call.paths)
    else:
        what = call.subject or call.task or call.plan or call.message.text
    return one_line(f"{call.tool or 'Tool'} {what}", limit)


def status_label(call: ToolCall) -> str:
    """Return "exit 1" or "failed" for a failed call, and otherwise nothing."""
    if not call.failed:
        return ""
    return f"exit {call.exit_code}" if call.exit_code else "failed"


def _short_number(count: int) -> str:
    if count < 1000:
        return str(count)
    return f"{count / 1e3:.1f}k" if count < 999_950 else f"{count / 1e6:.1f}M"
