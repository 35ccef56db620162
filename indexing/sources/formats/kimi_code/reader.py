"""Read one agent's `wire.jsonl` of a Kimi Code session."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from indexing.message import make_id
from indexing.sources.builder import COMPACTION, NOTICE, UNKNOWN, MessageBuilder
from indexing.sources.events import SourceEvent
from indexing.sources.formats.content_blocks import (
    ExitFooter,
    call_block,
    content_events,
    counted_usage,
    result_block,
)
from indexing.sources.formats.event_logs import EventLogState, read_event_log, side_object
from indexing.sources.formats.kimi_code import SPEC
from indexing.sources.inputs import SourceInput, folder_of
from indexing.sources.readers.json_lines import checksum
from indexing.sources.readers.json_values import as_list, as_object, as_string, render, without

_COUNTS = "inputOther output inputCacheRead inputCacheCreation"
_MAX_AWAITED = 20
_EXIT_FOOTER = ExitFooter(SPEC, r"Command failed with exit code: (-?\d{1,9})\.?\s*\Z")
# Settings, the system prompt and progress. The original keeps them.
_BOOKKEEPING = (
    *("metadata", "config.", "tools.", "llm.", "step.", "full_compaction.", "turn.ended"),
    *("runtime.", "token_counting.", "plugin.session_start"),
)
_NOTICES = ("permission.", "plan_mode.", "turn.cancel", "context.undo", "context.clear")


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of the lines after the cursor."""
    agent = folder_of(source.location)
    builder, title = MessageBuilder(SPEC.name, "Kimi"), None
    if folder_of(agent).name == "agents":
        session = folder_of(folder_of(agent))
        described = side_object(session, "state.json")
        builder.session = session.name
        builder.project = as_string(described.get("workDir")) or as_string(described.get("cwd"))
        builder.agent = None if agent.name == "main" else f"{session.name}/{agent.name}"
        title = None if builder.agent else as_string(described.get("title"))
    return read_event_log(source, builder, ("time", "created_at"), _line, partial(_title, title))


def _title(title: str | None, builder: MessageBuilder) -> Iterator[SourceEvent]:
    if title and title != "New Session":
        yield builder.title(title)


def _line(state: EventLogState, line: dict[str, Any]) -> Iterator[SourceEvent]:
    builder = state.builder
    builder.session = builder.session or make_id(SPEC.name, builder.ts)
    if not builder.agent and as_string(line.get("agentId")) not in (None, "main"):
        builder.agent = f"{builder.session}/{line['agentId']}"  # a subagent's log, on its own
    event = as_object(line.get("event")) or line
    kind = as_string(event.get("type")) or UNKNOWN
    # Without the session, so that the lines which a fork copies add nothing.
    key = state.key(builder.agent, line.get("time") or builder.session, kind, event.get("uuid"))
    if kind in ("turn.prompt", "turn.steer"):
        state.awaited = [*state.awaited[-_MAX_AWAITED:], _content_check(line.get("input"))]
        yield from _said(builder, key, "user", line.get("input"), line.get("origin"))
    elif kind == "context.append_message":
        yield from _appended(state, key, as_object(line.get("message")))
    elif kind == "content.part":
        yield from content_events(builder, key, "assistant", event.get("part"))
    elif kind == "tool.call":
        call = call_block(event.get("toolCallId"), event.get("name"), event.get("args"))
        if not call["input"] and (plan := as_object(event.get("display")).get("plan")):
            call["input"] = {"plan": plan}
        yield from content_events(builder, key, "assistant", call)
    elif kind == "tool.result":
        outcome = as_object(event.get("result"))
        output = outcome.get("output", event.get("result"))
        result = result_block(event.get("toolCallId"), output, outcome.get("isError"))
        yield from content_events(builder, key, "tool", result, exit_footer=_EXIT_FOOTER)
    elif kind == "usage.record":
        yield from builder.usage(key, counted_usage(line.get("usage"), _COUNTS))
    elif kind == "context.apply_compaction":
        yield builder.meta(key, render(line.get("summary", line)), COMPACTION)
    elif kind in ("llm.request", "config.update", "profile.bind"):
        stated = as_string(as_object(line.get("environmentDisclosure")).get("cwd"))
        builder.project = builder.project or stated
        named = as_string(line.get("model")) or as_string(line.get("modelAlias"))
        builder.model = named or builder.model
    elif not kind.startswith(_BOOKKEEPING):
        text = render(without(event, "time"))
        yield builder.meta(key, text, NOTICE if kind.startswith(_NOTICES) else kind)
        yield from builder.answers(key, [as_object(line.get("result")).get("feedback")])


def _appended(state: EventLogState, key: str, message: dict[str, Any]) -> Iterator[SourceEvent]:
    """Yield a message that was added to the context, unless it repeats a prompt."""
    role, content = message.get("role"), message.get("content")
    if role == "user" and (check := _content_check(content)) in state.awaited:
        state.awaited.remove(check)
        return
    if role == "tool":
        content = result_block(message.get("toolCallId"), content, message.get("isError"))
    blocks = list(as_list(content))
    for call in map(as_object, as_list(message.get("toolCalls"))):
        function = as_object(call.get("function")) or call
        blocks.append(call_block(call.get("id"), function.get("name"), function.get("arguments")))
    yield from _said(state.builder, key, role, blocks, message.get("origin"))


def _said(
    builder: MessageBuilder, key: str, role: object, content: object, origin: object
) -> Iterator[SourceEvent]:
    kind = as_object(origin).get("kind")
    is_task = builder.agent and kind != "injection"
    is_injected = role == "user" and kind not in (None, "user") and not is_task
    return content_events(builder, key, "system" if is_injected else role, content)


def _content_check(content: object) -> int:
    """Return a few bits of a checksum of the text: too few to reveal it once it is forgotten."""
    texts = (
        part if isinstance(part, str) else as_object(part).get("text") for part in as_list(content)
    )
    return checksum("".join(filter(None, map(as_string, texts)))) & 0xFFFF
