"""Read a Kimi CLI session's `wire.jsonl`, joining the text and arguments that came in pieces."""

import re
from collections.abc import Iterator
from hashlib import md5
from typing import Any

import msgspec

from indexing.message import make_id
from indexing.sources.builder import COMMAND, NOTICE, UNKNOWN, MessageBuilder
from indexing.sources.events import SourceEvent
from indexing.sources.formats.claude_blocks import split_prompt
from indexing.sources.formats.content_blocks import (
    ExitFooter,
    call_block,
    content_events,
    counted_usage,
    result_block,
)
from indexing.sources.formats.editor_chats import index_entry, objects_in, side_json
from indexing.sources.formats.event_logs import EventLogState, side_object
from indexing.sources.formats.kimi_cli import SPEC
from indexing.sources.inputs import SourceInput, folder_of
from indexing.sources.readers.file_shape import first_time
from indexing.sources.readers.json_lines import JsonLinesReader
from indexing.sources.readers.json_values import as_list, as_object, as_string, render

_COUNTS = "input_other output input_cache_read input_cache_creation"
_EXIT_FOOTER = ExitFooter(SPEC, r"Command failed with exit code: (-?\d{1,9})\.?\s*\Z")
_PROGRESS = ("metadata", "StepBegin", "TurnEnd", "Compaction", "MCPLoading")
_NOTICES = ("StepInterrupted", "Approval", "Question", "Notification", "PlanDisplay", "Hook")


class _WireEvent(msgspec.Struct):
    """A line, with the pieces that continue it."""

    key: str
    ts: str
    agent: str | None
    kind: str
    payload: dict[str, Any]
    pieces: list[str] = []

    def continued_by(self, other: "_WireEvent") -> str | None:
        """Return the piece that another line adds to this one, if it does."""
        if (self.kind, other.kind) == ("ToolCall", "ToolCallPart"):
            return as_string(other.payload.get("arguments_part")) or ""
        name = self.payload.get("type")
        alike = self.kind == other.kind == "ContentPart" and name == other.payload.get("type")
        piece = other.payload.get(name) if alike and name in ("text", "think") else None
        return piece if isinstance(piece, str) else None


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of the lines after the cursor."""
    fresh, title = _described(source)
    held: dict[str | None, _WireEvent] = {}  # by agent, since subagents' lines are interleaved
    with source.open() as file:
        lines = JsonLinesReader(source, file)
        state = lines.resume(EventLogState(fresh))
        builder = state.builder
        for line in lines.objects():
            if not isinstance(line, dict):
                yield line
                continue
            yield from builder.set_time(line.get("timestamp"), source, lines.number)
            builder.ts = builder.ts or first_time(source, "timestamp")
            builder.session = builder.session or make_id(SPEC.name, builder.ts)
            event = _wire_event(state, line)
            if earlier := held.get(event.agent):
                if (piece := earlier.continued_by(event)) is not None:
                    earlier.pieces.append(piece)
                    continue
                yield from _records(builder, held.pop(event.agent))
            if event.kind in ("ContentPart", "ToolCall"):
                held[event.agent] = event
                continue
            while held and event.agent is None and event.kind in ("ToolResult", "TurnBegin"):
                yield from _records(builder, held.pop(next(iter(held))))
            yield from _records(builder, event)
        for event in held.values():
            yield from _records(builder, event)
        if title and builder.seq:
            yield msgspec.structs.replace(builder, seq=None).title(title)
        yield from lines.finish(state, resumable=not held)


def _described(source: SourceInput) -> tuple[MessageBuilder, str | None]:
    """Return a builder and a title from the folders around the log, if it lies in them."""
    session = folder_of(source.location)
    builder = MessageBuilder(SPEC.name, "Kimi")
    if source.location.name != "wire.jsonl":
        return builder, None
    builder.session, project = session.name, folder_of(session)
    if folder_of(project).name == "sessions":
        index = as_object(side_json(folder_of(folder_of(project)), "kimi.json", keep=False))
        listed = (x for x in objects_in(index.get("work_dirs")) if project.name.endswith(_md5(x)))
        builder.project = as_string(index_entry(source, next(listed, None), "path").get("path"))
    title = as_string(side_object(session, "state.json").get("custom_title"))
    title = title or as_string(side_object(session, "metadata.json").get("title"))
    return builder, None if title == "Untitled" else title


def _md5(folder: dict[str, Any]) -> str:
    path = as_string(folder.get("path")) or ""
    return md5(path.encode("utf-8", "replace"), usedforsecurity=False).hexdigest()


def _wire_event(state: EventLogState, line: dict[str, Any]) -> _WireEvent:
    message, agent = as_object(line.get("message")) or line, None
    while message.get("type") == "SubagentEvent":
        outer = as_object(message.get("payload"))
        names = map(outer.get, ("agent_id", "parent_tool_call_id", "task_tool_call_id"))
        agent = f"{state.builder.session}/{next(filter(None, names), 'subagent')}"
        message = as_object(outer.get("event"))
    kind = as_string(message.get("type")) or UNKNOWN
    # Without the session, so that the lines which a fork copies add nothing.
    key = state.key(line.get("timestamp") or state.builder.session, kind)
    payload = as_object(message.get("payload")) or message
    return _WireEvent(key, state.builder.ts, agent, kind, payload)


def _records(builder: MessageBuilder, event: _WireEvent) -> Iterator[SourceEvent]:
    key, kind, payload, now = event.key, event.kind, event.payload, builder.ts
    builder.ts, builder.agent = event.ts, event.agent
    if kind in ("TurnBegin", "SteerInput"):
        yield from content_events(builder, key, "user", payload.get("user_input"), split=_split)
    elif kind == "ContentPart":
        if event.pieces:
            name = payload["type"]
            payload = payload | {name: render(payload.get(name, "")) + "".join(event.pieces)}
        yield from content_events(builder, key, "assistant", payload)
    elif kind == "ToolCall":
        function = as_object(payload.get("function"))
        given = function.get("arguments") or ""
        given = given + "".join(event.pieces) if isinstance(given, str) else given
        call = call_block(payload.get("id"), function.get("name"), given)
        yield from content_events(builder, key, "assistant", call)
    elif kind == "ToolResult":
        value = as_object(payload.get("return_value")) or as_object(payload.get("result"))
        content = [*as_list(value.get("output") or None), *as_list(value.get("message") or None)]
        result = result_block(payload.get("tool_call_id"), content, value.get("is_error"))
        yield from content_events(builder, key, "tool", result, exit_footer=_EXIT_FOOTER)
    elif kind == "StatusUpdate":
        yield from builder.usage(key, counted_usage(payload.get("token_usage"), _COUNTS))
    elif not kind.startswith(_PROGRESS):
        yield builder.meta(key, render(payload), NOTICE if kind.startswith(_NOTICES) else kind)
        yield from builder.answers(key, [payload.get("feedback")])
    builder.ts, builder.agent = now, None


def _split(text: str) -> list[tuple[str, str | None]]:
    return [(text, COMMAND)] if re.match(r"/[a-z][\w:-]*(?:\s|$)", text) else split_prompt(text)
