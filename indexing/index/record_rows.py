"""What the index keeps about one record so that turns and tool calls can be derived by queries.

Each value depends on that record alone, so the order in which records arrive does not matter.
"""

import re
from typing import Any
from zlib import crc32

from indexing.index.catalog import escape_surrogates
from indexing.index.flags import (
    ANSWER,
    CALL,
    COMMAND,
    COMMIT,
    EDIT,
    FAILED,
    HIDDEN,
    PROGRAM_PROMPT,
    PROMPT,
    REPLY,
    RESULT,
    TITLED,
)
from indexing.index.keys import id_hash
from indexing.message import (
    PROGRAM,
    TITLE,
    TOOL_CALL,
    TOOL_RESULT,
    USAGE,
    WITHDRAWN,
    Message,
    TokenUsage,
)
from indexing.tool_calls.interpret import (
    interpret_call,
    is_plain_command,
    may_hold_edits,
    result_failed,
)
from indexing.tool_calls.kinds import tool_kind
from indexing.tool_calls.shell import runs_git_commit

Tables = dict[str, list[Any]]
"""Each table's new rows, as one flat list of values."""

_KINDS_WITH_ROWS = frozenset(("shell", "edit", "write", "read", "search"))
_MAX_PATH_LENGTH = 4096
_COUNT_BITS = 48
# Commands that operate the assistant itself and ask for no work.
_CONTROL_COMMAND = re.compile(
    r"/(?:add-dir|agents|approvals|auth|clear|color|compact|compress|config|context|copy|cost"
    r"|doctor|effort|exit|export|fast|feedback|help|hooks|ide|login|logout|mcp|memory|models?|new"
    r"|output-style|permissions|plugins?|quit|release-notes|reload-plugins|rename|reset|resume"
    r"|rewind|sandbox|settings|skills|stats|status|tasks|terminal-setup|theme|todos|tokens|upgrade"
    r"|usage|vim)(?:\s|$)|(?:clear|exit|quit)\s*$"
)


def add_record_rows(message: Message, key: int, tables: Tables) -> int:
    """Append a record's rows of `paths` and `call_paths`, and return its flags."""
    kind = message.kind
    if kind == TOOL_RESULT:
        return RESULT | FAILED if result_failed(message) else RESULT
    if kind == TOOL_CALL:
        action = tool_kind(message.source, message.tool)
        if action == "shell" and is_plain_command(message.text):
            return CALL | COMMAND
        return CALL | _add_call_rows(message, key, tables) if action in _KINDS_WITH_ROWS else CALL
    if kind in (USAGE, WITHDRAWN):
        return HIDDEN
    if message.agent:
        return 0
    if message.is_speech and message.role == "assistant":
        return REPLY | _add_call_rows(message, key, tables) if may_hold_edits(message) else REPLY
    if message.typed:
        return ANSWER if kind == "answer" else 0 if is_control_command(message) else PROMPT
    return PROGRAM_PROMPT if kind == PROGRAM else TITLED if kind == TITLE else 0


def is_control_command(message: Message) -> bool:
    """Return True for a command such as /model, which opens no turn and is never a title."""
    may_be = message.kind == "command" or message.text.startswith("/")
    return may_be and _CONTROL_COMMAND.match(message.text) is not None


def pair_number(message: Message, session: int) -> int:
    """Return the number that a call shares with its result. Without ids, a result comes next."""
    if not (name := message.call_id):
        name = "" if message.seq is None else f"\x1f{message.seq - (message.kind == TOOL_RESULT)}"
    return session << 32 | crc32(name.encode("utf-8", "surrogatepass"))


def usage_row(
    message: Message, usage: TokenUsage, key: int, session: int, at: int
) -> tuple[Any, ...]:
    """Return a record's row of `usage`."""
    request = id_hash(f"{message.source}\x1f{usage.request}" if usage.request else message.id)
    seq, new, output = message.seq or 0, usage.input, usage.output
    read, written = usage.cache_read, usage.cache_write
    if (seq | new | output | read | written) >> _COUNT_BITS:  # negative, or too large to sum
        seq = new = output = read = written = 0
    model = escape_surrogates(message.model or "")
    return key, session, at, seq, request, model, new, output, read, written


def _add_call_rows(message: Message, key: int, tables: Tables) -> int:
    call = interpret_call(message)
    counts: dict[str, tuple[int, int]] = {}
    for diff in call.diffs:
        added, removed = counts.get(diff.path, (0, 0))
        counts[diff.path] = added + diff.added, removed + diff.removed
    for path in call.paths:
        number = id_hash(path)
        tables["paths"] += (number, escape_surrogates(path[:_MAX_PATH_LENGTH]))
        tables["call_paths"] += (key, number, *counts.get(path, (None, None)))
    flags = EDIT if counts else 0
    if call.command:
        flags |= COMMAND * (call.kind == "shell") | COMMIT * runs_git_commit(call.command)
    return flags
