"""Correct Claude Code records that an earlier reader stored, from their text alone."""

from msgspec.structs import replace

from indexing.message import PROGRAM, TOOL_RESULT, WITHDRAWN, Message
from indexing.sources.builder import MessageBuilder
from indexing.sources.formats.claude_blocks import (
    WARM_UP,
    exit_code,
    question_answers,
    unwrap_pastes,
)
from indexing.sources.formats.claude_code import REQUEST_LOG_KINDS
from indexing.sources.formats.speakers import is_program_prompt, split_refusal


def correct(record: Message) -> Message:
    """Return a stored record as the reader would now give it, as far as its text tells."""
    if record.kind in REQUEST_LOG_KINDS:
        return replace(record, kind=WITHDRAWN)
    if record.kind == "task" and record.text == WARM_UP:
        return replace(record, kind=PROGRAM)
    if record.kind == TOOL_RESULT and record.is_error and record.exit_code is None:
        code = exit_code(record.text)
        return record if code is None else replace(record, exit_code=code)
    if not record.typed:
        return record
    # How the session was started is not stored, so both its text and its folder must tell.
    if is_program_prompt(record.text, None) and is_program_prompt("", record.project):
        return replace(record, actor="System", role="system", kind=PROGRAM)
    text, pasted = unwrap_pastes(record.text)
    return replace(record, text=text, pasted=tuple(pasted)) if pasted else record


def split(record: Message) -> list[Message]:
    """Return the person's words that a stored tool result holds, as records of their own."""
    if record.kind != TOOL_RESULT:
        return []
    said: list[object] = []
    if record.is_error:
        said = [split_refusal(record.text)[1]]
    elif record.tool == "AskUserQuestion":
        said = question_answers(None, record.text)
    builder = MessageBuilder(
        record.source, "Claude", record.session, record.project, record.agent, record.git_branch
    )
    builder.ts, builder.parent, builder.seq = record.ts, record.parent, record.seq
    return [replace(m, placed=record.placed) for m in builder.answers(record.id, said)]
