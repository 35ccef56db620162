"""Read Goose's sessions.

Ids come from the session and each message's time: the same in a file and in the database that it
was migrated to, and after compaction has replaced the rows.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from indexing.clock import stamp_ms
from indexing.message import Message, make_id
from indexing.sources.builder import CONTEXT, NOTICE, MessageBuilder, as_copy
from indexing.sources.events import SourceEvent
from indexing.sources.formats.claude_blocks import split_prompt
from indexing.sources.formats.content_blocks import (
    ExitFooter,
    call_block,
    content_events,
    counted_usage,
    result_block,
)
from indexing.sources.formats.event_logs import EventLogState, file_stem, read_event_log
from indexing.sources.formats.goose import SPEC
from indexing.sources.formats.session_tables import SessionTables, json_cell, read_changed_sessions
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.json_values import as_list, as_object, as_string, render, utc_stamp

_COUNTS = " ".join(
    f"accumulated_{name}_tokens" for name in ("input", "output", "cache_read", "cache_write")
)
_SESSION = (
    "id name description session_type working_dir created_at parent_session_id model_config_json "
    + _COUNTS
)
_MESSAGE = "id session_id role content_json created_timestamp metadata_json"
_UNTITLED = ("CLI Session", "New Chat", "New session")
_NOTICES = ("systemNotification", "actionRequired", "toolConfirmationRequest")
_EXIT_FOOTER = ExitFooter(SPEC, r"Command exited with code (-?\d{1,9})\s*\Z")


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of the database's changed sessions, or of a file's new lines."""
    if source.is_database():
        return read_changed_sessions(source, _summaries, session_events)
    builder = MessageBuilder(SPEC.name, "Goose", file_stem(source))
    return read_event_log(source, builder, ("created",), _line)


def session_events(tables: SessionTables, id: Any) -> Iterator[SourceEvent]:
    """Yield the events of one session in the database."""
    info = tables.row("sessions", _SESSION, "id", id)
    state = EventLogState(builder := MessageBuilder(SPEC.name, "Goose", str(id)))
    builder.by_program = info.get("session_type") == "scheduled"
    if info.get("session_type") == "sub_agent":
        builder.session, builder.agent = (
            as_string(info.get("parent_session_id")) or str(id),
            str(id),
        )
    builder.model = as_string(as_object(json_cell(info.get("model_config_json"))).get("model_name"))
    created = 0
    with suppress(ValueError):
        created = stamp_ms(utc_stamp(info.get("created_at")))
    rows = tables.rows("messages", _MESSAGE, "session_id", id, order="id")
    for n, row in enumerate(rows):
        yield from tables.set_time(builder, row.get("created_timestamp"))
        yield from () if n else _header(builder, info)
        message = {
            "role": row.get("role"),
            "created": row.get("created_timestamp"),
            "content": json_cell(row.get("content_json")),
            "metadata": json_cell(row.get("metadata_json")),
        }
        # A fork's inherited messages are older than it. So may a migrated session's be, which
        # keep the ids that they had in its file.
        inherited = stamp_ms(builder.ts) < created
        for event in _message(state, message):
            if inherited and isinstance(event, Message):
                event = replace(as_copy(event), id=event.id)
            yield event
    yield from _totals(builder, info) if rows else ()


def _summaries(tables: SessionTables) -> dict[Any, Any]:
    described = {row.get("id"): row for row in tables.rows("sessions", f"id name {_COUNTS}")}
    counted = tables.summaries("messages", "session_id")
    return {id: (summary, described.get(id)) for id, summary in counted.items()}


def _line(state: EventLogState, line: dict[str, Any]) -> Iterator[SourceEvent]:
    if "role" in line or "content" in line:
        yield from _message(state, line)
    else:
        state.builder.session = as_string(line.get("id")) or state.builder.session
        yield from _header(state.builder, line)
        yield from _totals(state.builder, line)


def _header(builder: MessageBuilder, info: dict[str, Any]) -> Iterator[SourceEvent]:
    builder.project = as_string(info.get("working_dir"))
    title = as_string(info.get("name")) or as_string(info.get("description"))
    if title and title not in _UNTITLED:
        yield builder.title(title)
    builder.seq = 1  # reserved for the title, which may be added later


def _totals(builder: MessageBuilder, info: dict[str, Any]) -> list[Message]:
    key = make_id(SPEC.name, builder.agent or builder.session, builder.project, "totals")
    usage = counted_usage(info, _COUNTS, key)
    uncached = usage.input - usage.cache_read - usage.cache_write
    return builder.usage(key, usage if uncached < 0 else replace(usage, input=uncached))


def _message(state: EventLogState, message: dict[str, Any]) -> Iterator[SourceEvent]:
    builder, role = state.builder, message.get("role")
    if as_object(message.get("metadata")).get("userVisible") is False:
        role = "system"
    blocks = list(_joined([*map(_block, as_list(message.get("content")))], role != "user"))
    calls = [block.get("tool_use_id") for block in map(as_object, blocks) if "tool_use_id" in block]
    key = state.key(builder.agent or builder.session, message.get("created"), role, calls)
    yield from content_events(builder, key, role, blocks, split=_split, exit_footer=_EXIT_FOOTER)


def _joined(blocks: list[object], is_streamed: bool) -> Iterator[object]:
    """Join neighbouring text or thinking, which may be stored one token to a block."""
    for kind, run in groupby(blocks, lambda block: as_object(block).get("type")):
        if is_streamed and kind in ("text", "thinking"):
            pieces = (as_object(block).get(kind) for block in run)
            yield {"type": kind, kind: "".join(render(piece) for piece in pieces if piece)}
        else:
            yield from run


def _block(item: object) -> object:
    block = as_object(item)
    kind = block.get("type")
    if kind is None and isinstance(block.get("Text"), dict):  # the earliest files
        return block["Text"] | {"type": "text"}
    if kind in ("toolRequest", "frontendToolRequest"):
        call = as_object(block.get("toolCall"))
        request = as_object(call.get("value"))
        given = request.get("arguments", {}) if request else call.get("error")
        return call_block(block.get("id"), request.get("name"), given)
    if kind == "toolResponse":
        outcome = as_object(block.get("toolResult"))
        value = outcome.get("value", outcome.get("error"))
        fields = as_object(value)
        content = as_list(fields.get("content", value))
        # A tool may give its output twice: once for the model and once for display.
        content = [part for part in content if _audience(part) != ["user"]] or content
        failed = outcome.get("status") == "error" or fields.get("isError")
        code = as_object(fields.get("structuredContent")).get("exit_code")
        return result_block(block.get("id"), content, failed, None, code)
    if kind == "text" and _audience(block) == ["assistant"]:
        return {"type": CONTEXT, "text": block.get("text")}
    return block | {"type": NOTICE} if kind in _NOTICES else item


def _audience(part: object) -> object:
    return as_object(as_object(part).get("annotations")).get("audience")


def _split(text: str) -> list[tuple[str, str | None]]:
    is_injected = text.startswith(("<info-msg>", "<turn-context>")) and text.rstrip().endswith(">")
    return [(text, CONTEXT)] if is_injected else split_prompt(text)
