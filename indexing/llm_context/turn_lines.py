"""Format turns for a model: what was asked, what was changed and how it ended."""

from collections.abc import Sequence

from indexing.clock import stamp_ms
from indexing.llm_context.quoting import ContextFormatter, size
from indexing.message import Message
from indexing.sessions.types import Turn

_SHORTEST_TEXT = 40
_MAX_ANSWERS = 3


def message_lines(
    message: Message | None, formatter: ContextFormatter, length: int, note: str = ""
) -> list[str]:
    """Return a message's heading and as much text as fits; nothing if too little would."""
    if message is None or message.forgotten:
        return []
    heading = formatter.heading(stamp_ms(message.ts), message, note)
    room = length - len(heading) - 2
    if room < min(_SHORTEST_TEXT, len(message.text)):
        return []
    # A reply ends with its result or its question, and a prompt often with a paste.
    lines = [heading, formatter.cut(message.text, room, keep_end=message.role == "assistant")]
    return lines if size(lines) <= length else []


def turn_lines(turn: Turn, formatter: ContextFormatter, length: int, note: str = "") -> list[str]:
    """Return a turn's prompt, the person's answers, its files and its final reply."""
    project = turn.prompt.project if turn.prompt else None
    paths = [file.path for file in turn.files]
    files = files_line("Changed", paths, project, formatter, length // 4)
    length -= size(files)
    lines = message_lines(turn.prompt, formatter, max(length // 3, min(length // 2, 170)), note)
    for answer in turn.answers[-_MAX_ANSWERS:]:
        lines += message_lines(answer, formatter, (length - size(lines)) // 2, "answer or refusal")
    reply = message_lines(turn.reply, formatter, length - size(lines), reply_note(turn))
    return lines + files + reply


def is_cut_short(turn: Turn) -> bool:
    """Return True if a turn has no reply, or tools still ran after its last one."""
    return turn.reply is None or turn.end > stamp_ms(turn.reply.placed or turn.reply.ts)


def reply_note(turn: Turn) -> str:
    """Return the label of a turn's reply, so that narration is not taken for a result."""
    return "last reply, before further tool calls" if is_cut_short(turn) else "final reply"


def files_line(
    label: str, paths: Sequence[str], project: str | None, formatter: ContextFormatter, length: int
) -> list[str]:
    """Return one line of the paths that fit, relative to the project, counting the rest."""
    line: list[str] = []
    names: list[str] = []
    for path in paths:
        names.append(formatter.path(path, project))
        more = f" and {len(paths) - len(names):,} more" * (len(names) < len(paths))
        longer = [f"{label}: {', '.join(names)}{more}"]
        if size(longer) > length:
            break
        line = longer
    return line
