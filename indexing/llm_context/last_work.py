"""Say how a project's last work ended: request, reply, files, todos and a failing command."""

from indexing.index.catalog import SessionRow
from indexing.index.session_queries import last_active_sessions
from indexing.index.turn_queries import time_position
from indexing.llm_context.error_lines import error_lines
from indexing.llm_context.quoting import ContextFormatter, size
from indexing.llm_context.session_state import CurrentSession
from indexing.llm_context.turn_lines import files_line, message_lines, reply_note, turn_lines
from indexing.sessions.endings import SessionEnding, read_ending
from indexing.sessions.summaries import public_name
from indexing.sessions.types import Turn
from indexing.tool_calls.types import ToolCall
from indexing.topics.cues import has_cue, plain, subject_words
from indexing.topics.segmentation import PAUSE_MS

_SESSIONS_TRIED = 8
_TURNS = 6
_BRIEF_REPLY = 700
_EARLIER_TURN = 450
_SHORT_PROMPT = 200


def find_last_work(
    current: CurrentSession,
    *,
    among: tuple[int, ...] | None = None,
    end: int | None = None,
    prefer_others: bool = False,
) -> SessionEnding | None:
    """Return the ending of the project's last session in which something was asked or done.

    With `prefer_others` the current session, which the model has, counts only after a pause.
    """
    catalog, end = current.catalog, min(end or current.end, current.end)
    sessions = current.project_sessions() if among is None else among
    ids = last_active_sessions(catalog, sessions, end, _SESSIONS_TRIED)
    rows = {row.id: row for row in catalog.sessions(ids)}
    own = None
    for number in ids:
        ending = read_ending(catalog, rows[number], time_position(end), _TURNS)
        if not any(map(is_work, ending.turns)):
            continue
        is_live = rows[number].name == current.name and current.now - ending.end < PAUSE_MS
        if not (prefer_others and is_live and current.last_compaction() is None):
            return ending
        own = ending
    return own


def last_work_lines(
    ending: SessionEnding, title: str, formatter: ContextFormatter, length: int, *, detailed: bool
) -> list[str]:
    """Return the lines that fit. With `detailed`, a longer reply and the turns that led to it."""
    turns = list(ending.turns)
    while len(turns) > 1 and not is_work(turns[-1]):  # "thanks"
        turns.pop()
    opening = [f"{title} ({session_label(ending.session, formatter)}):"]
    if (length := length - size(opening)) < 0:
        return []
    state = state_lines(ending, formatter, length // 2)
    length -= size(state)

    # "Yes please" says nothing without the request before it.
    first = next((n for n in reversed(range(len(turns))) if _names_subject(turns[n])), -1)
    last = turns[-1]
    request = message_lines(last.prompt, formatter, max(length // 4, 150), "last request")
    if turns[first] is not last:
        request = message_lines(turns[first].prompt, formatter, length // 4) + request
    for answer in last.answers[-2:]:
        request += message_lines(answer, formatter, length // 6, "answer or refusal")
    request = request if size(request) <= length else []
    length -= size(request)

    earlier = [turn for turn in turns[:first] if is_work(turn)] if detailed else []
    room = length if detailed else min(length, _BRIEF_REPLY)
    room = max(room - _EARLIER_TURN * len(earlier), room * 3 // 5)
    if last.reply:
        reply = message_lines(last.reply, formatter, room, reply_note(last))
    else:
        reply = ["No reply followed."] * (room > 20)
    length -= size(reply)
    before: list[str] = []
    for turn in reversed(earlier):
        lines = turn_lines(turn, formatter, min(length, _EARLIER_TURN))
        before, length = lines + before, length - size(lines)
    return opening + before + request + reply + state


def session_label(row: SessionRow, formatter: ContextFormatter) -> str:
    """Return a session's assistant and id."""
    return f"{formatter.label(row.source, 30)} session {formatter.label(public_name(row.name))}"


def state_lines(ending: SessionEnding, formatter: ContextFormatter, length: int) -> list[str]:
    """Return what a session left behind: files, a commit, unfinished todos, a failing command."""
    failure = _failure_lines(ending.failing, formatter, length * 2 // 5) if ending.failing else []
    length -= size(failure)
    todos = _todo_lines(ending, formatter, length * 3 // 5)
    length -= size(todos)
    commits = [commit for turn in ending.turns for commit in turn.commits][-1:]
    commit = [f"Last commit: {formatter.label(one.subject)}" for one in commits]
    commit = commit if size(commit) <= length // 2 else []
    room = min(length - size(commit), 400)
    files = files_line("Files changed", ending.paths, ending.session.project, formatter, room)
    return files + commit + todos + failure


def _todo_lines(ending: SessionEnding, formatter: ContextFormatter, length: int) -> list[str]:
    lines: list[str] = []
    items: list[str] = []
    for todo in ending.todos:
        items.append(f"- {formatter.label(todo.text, 160)} ({formatter.label(todo.status, 20)})")
        left_out = len(ending.todos) - len(items)
        longer = ["Unfinished todos:", *items, *[f"and {left_out:,} more"] * (left_out > 0)]
        if size(longer) > length:
            break
        lines = longer
    return lines


def _failure_lines(call: ToolCall, formatter: ContextFormatter, length: int) -> list[str]:
    output = formatter.mask_start(call.result.text, 50_000) if call.result else ""
    cause = next(iter(error_lines(output)), output.strip().rpartition("\n")[2])
    room = max(length - 30, 2)
    lines = [f"Failed when last run: {formatter.cut(call.command or '', min(room // 2, 200))}"]
    if cause:
        lines.append(f"  {formatter.label(cause, min(room // 2, 200))}")
    return lines if size(lines) <= length and room > 40 else []


def _names_subject(turn: Turn) -> bool:
    if turn.prompt is None or len(turn.prompt.text) > _SHORT_PROMPT:
        return turn.prompt is not None
    text = turn.prompt.text
    return bool(subject_words(text)) and not has_cue(plain(text), "catching_up")


def is_work(turn: Turn) -> bool:
    """Return False for a greeting, thanks, "where were we?" or a command that the person ran."""
    if turn.files or turn.commits:
        return True
    if turn.prompt and turn.prompt.kind == "command" and not (turn.reply or turn.calls):
        return False
    if _names_subject(turn):
        return True
    return bool(turn.calls) and not (
        turn.prompt and has_cue(plain(turn.prompt.text), "catching_up")
    )
