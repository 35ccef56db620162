"""Read a Qwen Code transcript: Claude Code's envelope around the parts of Gemini's API."""

from collections.abc import Iterator
from typing import Any

from indexing.message import TokenUsage, make_id
from indexing.sources.builder import (
    COMMAND,
    COMMAND_OUTPUT,
    COMPACTION,
    CONTEXT,
    NOTICE,
    UNKNOWN,
    MessageBuilder,
    token_count,
)
from indexing.sources.events import SourceEvent
from indexing.sources.formats.content_blocks import (
    ExitFooter,
    call_block,
    content_events,
    result_block,
)
from indexing.sources.formats.event_logs import EventLogState, read_event_log
from indexing.sources.formats.gemini import reader as gemini
from indexing.sources.formats.qwen import SPEC
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.file_shape import samples, shape_of
from indexing.sources.readers.json_values import (
    as_list,
    as_object,
    as_string,
    render,
    unique_key,
    without,
)

_ENVELOPE = ("uuid", "parentUuid", "sessionId", "timestamp", "type", "cwd", "version", "gitBranch")
# These repeat the conversation or track files. The original keeps them.
_BOOKKEEPING = ("ui_telemetry", "attribution_snapshot", "file_history_snapshot")
_EXPANSION = "--- Content from referenced files ---"
_EXIT_FOOTER = ExitFooter(
    SPEC, r"\nExit Code: (-?\d{1,9})(?:\n(?:Signal|Background PIDs|Process Group).*)*\s*\Z"
)


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of the lines after the cursor."""
    builder = MessageBuilder(SPEC.name, "Qwen")
    if "messages" in next(samples(source, shape_of(source)), ()):  # versions of 2025
        return gemini.read(source, builder)
    return read_event_log(source, builder, ("timestamp",), _line)


def _line(state: EventLogState, line: dict[str, Any]) -> Iterator[SourceEvent]:
    builder = state.builder
    builder.session = as_string(line.get("sessionId")) or builder.session
    builder.cwd = as_string(line.get("cwd"))
    builder.project = builder.project or builder.cwd
    builder.git_branch = as_string(line.get("gitBranch"))
    builder.model = as_string(line.get("model")) or builder.model
    builder.agent = as_string(line.get("agentId"))
    if line.get("isSidechain") is True:
        builder.agent = builder.agent or f"{builder.session}/sidechain"
    # A branch copies lines under the same uuid, and so adds nothing.
    own = as_string(line.get("uuid")) or render(line.get("timestamp"))
    key, kind = state.key(unique_key(own, builder.session)), line.get("type")
    parts = as_list(as_object(line.get("message")).get("parts"))
    blocks = [_block(part, as_object(line.get("toolCallResult"))) for part in parts]
    if kind == "user":
        yield from _user(builder, key, line, blocks)
    elif kind in ("assistant", "tool_result"):
        yield from content_events(builder, key, kind, blocks, exit_footer=_EXIT_FOOTER)
        yield from builder.usage(key, _usage(as_object(line.get("usageMetadata"))))
    else:
        yield from _system(builder, key, line)


def _user(
    builder: MessageBuilder, key: str, line: dict[str, Any], blocks: list[Any]
) -> Iterator[SourceEvent]:
    subtype = line.get("subtype")
    is_typed = line.get("provenance") in (None, "real_user") or builder.agent
    if not is_typed or subtype not in (None, "mid_turn_user_message"):
        yield from content_events(builder, key, "system", blocks, kind=NOTICE)
        return
    texts = [block for block in blocks if as_object(block).get("type") == "text"]
    if shown := as_string(as_object(line.get("systemPayload")).get("displayText")):
        typed, added = [shown], [block for block in texts if block["text"] != shown]
    else:
        marks = (n for n, block in enumerate(texts) if block["text"].strip().startswith(_EXPANSION))
        end = next(marks, len(texts))
        typed, added = [block["text"] for block in texts[:end]], texts[end:]
    others = [block for block in blocks if as_object(block).get("type") != "text"]
    yield from content_events(builder, key, "user", typed + others)
    yield from content_events(builder, make_id(key, CONTEXT), "system", added)


def _system(builder: MessageBuilder, key: str, line: dict[str, Any]) -> Iterator[SourceEvent]:
    subtype, payload = as_string(line.get("subtype")), as_object(line.get("systemPayload"))
    if subtype == "custom_title":
        if title := as_string(payload.get("customTitle")):
            yield builder.title(title)
    elif subtype == "slash_command" and payload.get("phase") == "invocation":
        if command := as_string(payload.get("rawCommand")):
            yield from builder.prompt(key, command, COMMAND)
    elif subtype == "slash_command":
        if output := payload.get("outputHistoryItems"):
            yield builder.meta(key, render(output), COMMAND_OUTPUT)
    elif subtype == "chat_compression":
        # The summary comes first; the rest repeats turns that are already stored.
        summary = as_list(payload.get("compressedHistory"))[:1]
        parts = [_block(part, {}) for m in summary for part in as_list(as_object(m).get("parts"))]
        yield from content_events(builder, key, "system", parts, kind=COMPACTION)
    elif subtype not in _BOOKKEEPING:
        kind = subtype or as_string(line.get("type")) or UNKNOWN
        yield builder.meta(key, render(payload or without(line, *_ENVELOPE)), kind)


def _block(item: object, outcome: dict[str, Any]) -> object:
    """Return one of Gemini's parts as a content block."""
    part = {"text": item} if isinstance(item, str) else as_object(item)
    if isinstance(text := part.get("text"), str):
        return {"type": "thinking" if part.get("thought") else "text", "text": text}
    if call := as_object(part.get("functionCall")):
        return call_block(call.get("id"), call.get("name"), call.get("args"))
    if result := as_object(part.get("functionResponse")):
        response = as_object(result.get("response"))
        texts = [response[name] for name in ("output", "error") if response.get(name) is not None]
        content = texts or as_list(result.get("response"))
        content += [_block(inner, {}) for inner in as_list(result.get("parts"))]
        failed = response.get("error") or outcome.get("status") == "error"
        call_id = result.get("id") or outcome.get("callId")
        return result_block(call_id, content, failed, result.get("name"))
    if file := as_object(part.get("inlineData")):
        return file | {"type": "image"}
    return item


def _usage(counts: dict[str, Any]) -> TokenUsage:
    """Convert a request's counts. Whether output includes thinking varies; the total shows it."""
    prompt, cached, output, thoughts, total = (
        token_count(counts.get(f"{name}TokenCount"))
        for name in ("prompt", "cachedContent", "candidates", "thoughts", "total")
    )
    output += thoughts if total == prompt + output + thoughts else 0
    return TokenUsage(max(prompt - cached, 0), output, cached)
