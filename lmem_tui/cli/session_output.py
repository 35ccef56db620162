"""The printed form of sessions, turns, messages, edits, commands and digests."""

from collections.abc import Iterable, Iterator, Mapping

from indexing.clock import stamp_ms
from indexing.facade.timeline import (
    CommandRun,
    Digest,
    FileEdit,
    ProjectDigest,
    Session,
    ToolCall,
    Turn,
)
from indexing.message import Message
from indexing.text.labels import truncate
from lmem_tui.cli.printer import BOLD, CYAN, DIM, RED, YELLOW, Printer, flattened
from lmem_tui.formatting import counted, day_label, one_line, project_label
from lmem_tui.session_labels import (
    call_label,
    duration_label,
    files_label,
    lines_label,
    path_label,
    status_label,
    tokens_label,
)
from lmem_tui.transcript import FORGOTTEN, speaker

_OUTPUT_TAIL_LINES = 8
_NO_PROMPT = "(no prompt)"


def session_lines(out: Printer, session: Session) -> Iterator[str]:
    project, title = project_label(session.project), one_line(session.title) or _NO_PROMPT
    if not out.long:
        columns = (out.style(flattened(session.id), DIM), out.time(session.start))
        yield "\t".join((*columns, out.style(project, CYAN), flattened(session.source), title))
        return
    start = out.time(session.start, "%a %Y-%m-%d %H:%M")
    title = one_line(title, max(20, out.width - len(project) - 25))
    yield "  ".join(filter(None, (start, out.style(project, CYAN), out.style(title, BOLD))))
    yield "  " + out.details(
        session.assistant,
        session.git_branch,
        duration_label(session.active_ms),
        counted(session.prompts, "prompt"),
        session.id,
    )
    yield from out.preview("  ± ", files_label(session.files, session.project), YELLOW)
    if session.last_reply:
        yield from out.preview("  → ", session.last_reply.text, rows=2)
    yield ""


def turn_lines(out: Printer, turn: Turn, project: str | None) -> Iterator[str]:
    """Yield a turn's prompt, changed files and ending."""
    prompt = turn.prompt.text if turn.prompt else _NO_PROMPT
    reply, files = turn.reply.text if turn.reply else "", files_label(turn.files, project)
    if not out.long:
        columns = (out.style(flattened(turn.id), DIM), out.time(turn.start))
        yield "\t".join((*columns, one_line(prompt, 300), one_line(reply, 300), files))
        return
    yield f"{out.time(turn.start, '%a %Y-%m-%d %H:%M')}  " + out.details(
        duration_label(turn.duration_ms),
        counted(turn.calls, "call") if turn.calls else "",
        f"{turn.failed} failed" if turn.failed else "",
        turn.id,
    )
    yield from out.preview("  ", prompt, BOLD, rows=3)
    for answer in turn.answers:
        yield from out.preview("  › ", answer.text, BOLD, rows=2)
    yield from out.preview("  ± ", files, YELLOW, rows=2)
    for commit in turn.commits:
        yield from out.preview("  commit ", f"{commit.hash or ''} {commit.subject}", CYAN)
    yield from out.preview("  → ", reply, rows=3)
    yield ""


def message_lines(
    out: Printer, messages: Iterable[Message], calls: Mapping[str, ToolCall], whole: str = ""
) -> Iterator[str]:
    """Yield messages, with each of `calls` summarized beside its result.

    The message whose id is `whole` is always printed as it is stored.
    """
    results: set[str] = set()
    for message in messages:
        at, who = stamp_ms(message.ts), speaker(message)
        text = message.text or (FORGOTTEN if message.forgotten else "")
        if not out.long:
            columns = (out.style(flattened(message.id), DIM), out.time(at, "%Y-%m-%d %H:%M:%S"))
            yield "\t".join((*columns, out.style(who, BOLD), flattened(text)))
        elif message.id != whole and (call := calls.get(message.id)):
            results.update([call.result.id] if call.result else [])
            yield from _call_lines(out, call)
        elif message.id == whole or message.id not in results:
            name = out.style(who, f"{BOLD};{CYAN}" if message.typed else BOLD)
            yield ""
            yield f"{out.time(at, '%a %Y-%m-%d %H:%M:%S')} {name}  {out.details(message.id)}"
            yield from out.block(text, "" if message.is_speech or message.id == whole else DIM)
            yield from (f"  {out.details(f'[attached: blobs/{name}]')}" for name in message.blobs)


def edit_lines(out: Printer, edits: Iterable[FileEdit]) -> Iterator[str]:
    """Yield diffs, each run of them under the prompt that asked for it."""
    previous = None
    for edit in edits:
        message, change = edit.call.message, edit.change
        size = "deleted" if change.action == "delete" else lines_label(change.added, change.removed)
        status = out.style(status_label(edit.call), RED)
        prompt = edit.prompt.text if edit.prompt else ""
        if not out.long:
            columns = (out.style(flattened(message.id), DIM), out.time(edit.ref.ts))
            what = (flattened(change.path), f"{size} {status}".strip(), one_line(prompt, 300))
            yield "\t".join((*columns, *what))
            continue
        if previous != (asked := (message.session, edit.prompt and edit.prompt.id)):
            previous = asked
            yield from out.preview(f"{project_label(message.project)} › ", prompt, CYAN, rows=2)
        path = out.style(path_label(change.path, message.project), BOLD)
        parts = (out.time(edit.ref.ts), path, size, status, out.details(message.id))
        yield "  ".join(filter(None, parts))
        yield from out.diff(change.diff)
        yield ""


def command_lines(out: Printer, runs: Iterable[CommandRun]) -> Iterator[str]:
    for run in runs:
        message, status = run.call.message, out.style(status_label(run.call), RED)
        if out.long:
            about = out.details(project_label(message.project), message.id)
            yield "  ".join(filter(None, (out.time(run.ref.ts), about, status)))
            yield from out.block(run.command, BOLD)
        else:
            columns = (out.style(flattened(message.id), DIM), out.time(run.ref.ts))
            outcome = status or ("ok" if run.call.result else "unknown")
            yield "\t".join((*columns, outcome, flattened(run.command)))


def digest_lines(out: Printer, digest: Digest, period: str) -> Iterator[str]:
    """Yield a stand-up note: each project's totals, and its prompts and endings by day."""
    if not out.long:
        for project in digest.projects:
            name = out.style(project_label(project.project), CYAN)
            for turn in (turn for day in project.days for turn in day.turns):
                yield from (f"{line}\t{name}" for line in turn_lines(out, turn, project.project))
        return
    total = (counted(len(digest.projects), "project"), f"{duration_label(digest.active_ms)} active")
    yield f"{out.style(period, BOLD)}  {out.details(*total)}"
    for project in digest.projects:
        yield from _project_lines(out, project)


def _project_lines(out: Printer, project: ProjectDigest) -> Iterator[str]:
    name = out.style(project_label(project.project) or "No project", f"{BOLD};{CYAN}")
    yield ""
    yield f"{name}  " + out.details(
        f"{duration_label(project.active_ms)} active",
        counted(len(project.sessions), "session"),
        counted(len(project.files), "file") if project.files else "",
        counted(len(project.commits), "commit") if project.commits else "",
    )
    yield from out.preview("  ± ", files_label(project.files, project.project, 8), YELLOW, rows=3)
    for commit in project.commits:
        yield from out.preview("  commit ", f"{commit.hash or ''} {commit.subject}", CYAN)
    for model, usage in project.usage.items():
        yield "  " + out.details(f"{model or 'Tokens'}: {tokens_label(usage)}")
    for day in project.days:
        yield ""
        active = out.details(duration_label(day.active_ms))
        yield f"  {out.style(day_label(day.day), BOLD)}  {active}"
        for turn in day.turns:
            lead = f"  {out.plain_time(turn.start, '%H:%M')} "
            yield from out.preview(lead, turn.prompt.text if turn.prompt else _NO_PROMPT, BOLD)
            yield from out.preview("        → ", turn.reply.text if turn.reply else "", rows=2)


def _call_lines(out: Printer, call: ToolCall) -> Iterator[str]:
    indent = "    " if call.message.agent else "  "
    label = out.style(call_label(call, max(40, out.width - 40)), YELLOW)
    status = out.style(status_label(call), RED)
    yield indent + "  ".join(filter(None, (label, status, out.details(call.message.id))))
    indent += "  "
    for change in call.diffs:
        if len(call.diffs) > 1:
            yield indent + out.style(path_label(change.path, call.message.project), BOLD)
        yield from out.diff(change.diff, indent)
    for todo in call.todos:
        box = {"completed": "[x]", "in_progress": "[>]"}.get(todo.status, "[ ]")
        yield f"{indent}{box} {one_line(todo.text)}"
    if call.plan:
        yield from out.block(call.plan, "", indent)
    if call.result and call.result.text.strip() and (call.failed or call.command or call.questions):
        lines = call.result.text.rstrip().split("\n")
        if (hidden := len(lines) - _OUTPUT_TAIL_LINES) > 0:
            yield indent + out.details(f"… {counted(hidden, 'line')} more", call.result.id)
        for line in lines[-_OUTPUT_TAIL_LINES:]:
            yield indent + out.style(truncate(line, 2 * out.width), DIM)
