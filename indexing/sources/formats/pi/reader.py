"""Read a session in pi's format, with its abandoned branches.

Ids come from the session and each entry's time, because opening a version 1 file gives its entries
new ids. A fork's entries are marked as copies instead.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from indexing.message import USAGE, Message, make_id
from indexing.sources.builder import (
    COMMAND,
    COMMAND_OUTPUT,
    COMPACTION,
    CONTEXT,
    NOTICE,
    UNKNOWN,
    MessageBuilder,
    as_copy,
)
from indexing.sources.events import SourceEvent
from indexing.sources.formats.content_blocks import (
    ExitFooter,
    SplitPrompt,
    call_block,
    content_events,
    counted_usage,
    result_block,
)
from indexing.sources.formats.event_logs import EventLogState, file_stem, read_event_log
from indexing.sources.formats.pi import SPEC
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.json_values import as_list, as_object, as_string, render, without

_ENVELOPE = ("type", "id", "parentId", "timestamp")
_SKILL = r"(?s)<skill name=.*?</skill>\s*"
_EXIT_FOOTER = ExitFooter(SPEC, r"Command exited with code (-?\d{1,9})\)?\s*\Z")


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of the entries after the cursor."""
    builder = MessageBuilder(SPEC.name, "pi", file_stem(source))
    return read_event_log(source, builder, ("timestamp",), partial(entry_events, split_skill))


def split_skill(text: str) -> list[tuple[str, str | None]]:
    """Split a prompt into the text of a skill that precedes it, and the typed words."""
    end = skill.end() if (skill := re.match(_SKILL, text)) else 0
    return [(text[:end], CONTEXT), (text[end:], None)]


def entry_events(
    split: SplitPrompt, state: EventLogState, entry: dict[str, Any]
) -> Iterator[SourceEvent]:
    """Yield the events of the header or of one entry."""
    builder, kind = state.builder, as_string(entry.get("type")) or UNKNOWN
    if kind == "session":
        builder.session = as_string(entry.get("id")) or builder.session
        builder.project = as_string(entry.get("cwd"))
        builder.model = as_string(entry.get("modelId"))
        state.is_fork = bool(entry.get("parentSession") or entry.get("branchedFrom"))
        return
    if state.leaf and entry.get("parentId", state.leaf) != state.leaf:
        builder.variant = "rewind"
    state.leaf = as_string(entry.get("id"))
    key = state.key(builder.session, entry.get("timestamp"), kind)
    if kind == "session_info":
        if name := as_string(entry.get("name")):
            yield builder.title(name)
        return
    for event in _entry(split, builder, key, kind, entry):
        if isinstance(event, Message) and event.kind != USAGE:
            builder.variant = None
        yield as_copy(event) if state.is_fork and isinstance(event, Message) else event


def _entry(
    split: SplitPrompt, builder: MessageBuilder, key: str, kind: str, entry: dict[str, Any]
) -> Iterator[SourceEvent]:
    if kind == "message" and isinstance(entry.get("message"), dict):
        yield from _message(split, builder, key, entry["message"])
    elif kind in ("compaction", "branch_summary") and "summary" in entry:
        yield builder.meta(key, render(entry["summary"]), COMPACTION)
    elif kind == "custom_message":
        yield from content_events(builder, key, "system", entry.get("content"))
    elif kind == "model_change":
        builder.model = as_string(entry.get("modelId")) or builder.model
    elif kind != "thinking_level_change":
        known = kind in ("custom", "label")
        yield builder.meta(key, render(without(entry, *_ENVELOPE)), NOTICE if known else kind)


def _message(
    split: SplitPrompt, builder: MessageBuilder, key: str, message: dict[str, Any]
) -> Iterator[SourceEvent]:
    role, content = message.get("role"), message.get("content")
    if role == "toolResult":
        code = as_object(message.get("details")).get("exitCode")
        call_id, failed = message.get("toolCallId"), message.get("isError")
        content = [*map(_block, as_list(content))]
        result = result_block(call_id, content, failed, message.get("toolName"), code)
        yield from content_events(builder, key, role, result, exit_footer=_EXIT_FOOTER)
    elif role == "bashExecution":
        sigil = "!!" if message.get("excludeFromContext") else "!"
        yield from builder.prompt(key, sigil + render(message.get("command", "")), COMMAND)
        if output := message.get("output"):
            yield builder.meta(make_id(key, "output"), render(output), COMMAND_OUTPUT)
    elif "summary" in message and content is None:
        yield builder.meta(key, render(message["summary"]), COMPACTION)
    elif content is None and role != "assistant":
        yield builder.meta(key, render(message), UNKNOWN)
    else:
        builder.model = as_string(message.get("model")) or builder.model
        # OpenClaw marks what another session or its own scheduler sent.
        origin = as_object(message.get("provenance")).get("kind")
        builder.by_program = origin in ("inter_session", "internal_system")
        yield from content_events(builder, key, role, [*map(_block, as_list(content))], split=split)
        builder.by_program = False
        if error := message.get("errorMessage"):
            yield builder.meta(make_id(key, "error"), render(error), NOTICE)
        usage = counted_usage(message.get("usage"), "input output cacheRead cacheWrite")
        yield from builder.usage(key, usage)


def _block(item: object) -> object:
    block = as_object(item)
    if block.get("type") == "toolResult":  # OpenClaw wraps the results of other programs
        return as_string(block.get("text")) or as_string(block.get("content")) or item
    if block.get("type") != "toolCall":
        return item
    given = block.get("arguments", block.get("input"))
    return call_block(block.get("id"), block.get("name"), given)
