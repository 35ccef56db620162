"""Convert the events of GitHub Copilot's CLI to records."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from indexing.message import Message, TokenUsage, make_id
from indexing.records import loads
from indexing.sources.builder import (
    ATTACHMENT,
    COMMAND,
    COMPACTION,
    CONTEXT,
    NOTICE,
    UNKNOWN,
    MessageBuilder,
    token_count,
)
from indexing.sources.events import ReadNote, SourceEvent
from indexing.sources.formats.copilot_cli import SPEC
from indexing.sources.formats.copilot_cli.timeline import timeline_events
from indexing.sources.formats.editor_chats import (
    load_objects,
    nonblank,
    objects_in,
    usage_with_cache,
)
from indexing.sources.formats.speakers import split_refusal
from indexing.sources.inputs import SourceInput, SourcePath, children, folder_of, side_file
from indexing.sources.readers.file_shape import first_time, samples, shape_of
from indexing.sources.readers.json_lines import JsonLinesReader
from indexing.sources.readers.json_values import (
    as_object,
    as_string,
    parse_embedded_json,
    render,
    unique_key,
)

Fields = dict[str, Any]

_BOOKKEEPING = (
    *("assistant.turn_", "assistant.message_", "assistant.reasoning_delta", "assistant.usage"),
    *("assistant.streaming_", "tool.execution_p", "hook.", "permission.", "external_tool."),
    *("subagent.completed", "subagent.selected", "subagent.deselected", "session.start"),
    *("session.resume", "session.model_change", "session.context_changed", "session.idle"),
    *("session.usage_", "session.compaction_start", "session.truncation", "session.mode_changed"),
    *("session.plan_changed", "session.workspace_file_changed", "session.permissions_changed"),
)
# The kind of an event that is only text, and the field that holds it.
_TEXTS = {
    "system.message": (CONTEXT, "content"),
    "skill.invoked": (CONTEXT, "content"),
    "session.compaction_complete": (COMPACTION, "summaryContent"),
    "system.notification": (NOTICE, "content"),
    "session.info": (NOTICE, "message"),
    "session.warning": (NOTICE, "message"),
    "session.error": (NOTICE, "message"),
    "assistant.intent": (NOTICE, "intent"),
    "subagent.failed": (NOTICE, "error"),
    "session.schedule_created": (NOTICE, "prompt"),
    "session.schedule_cancelled": (NOTICE, "reason"),
    "abort": (NOTICE, "reason"),
}
_EXIT_CODE = r"<(?:exited|shellId: \S+ completed) with exit code (-?\d{1,9})>\s*$"
_ANSWER = r"User (?:selected|responded|answered): "


class _State(msgspec.Struct):
    builder: MessageBuilder
    output_tokens: int = 0
    """Counted on messages since the CLI last started."""


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events that were appended since the cursor."""
    location, folder = source.location, folder_of(source.location)
    if _repeats_editor_chat(location):
        yield ReadNote(f"{source.name}: left out: it repeats a chat in VS Code's chatSessions")
        return
    if location.name.endswith(".json") and "timeline" in next(
        samples(source, shape_of(source)), ()
    ):
        yield from _oldest_sessions(source)
        return
    in_folder = location.name == "events.jsonl"
    workspace = _workspace(side_file(folder, "workspace.yaml") if in_folder else None)
    session = workspace.get("id") or (folder.name if in_folder else location.stem)
    fresh = MessageBuilder(SPEC.name, "Copilot", session, workspace.get("cwd"), seq=1)
    title = workspace.get("name") or workspace.get("summary")
    with source.open() as file:
        lines = JsonLinesReader(source, file)
        state = lines.resume(_State(fresh))
        builder = state.builder
        for fields in lines.objects():
            if not isinstance(fields, dict):
                yield fields
                continue
            builder.ts = builder.ts or first_time(source, "timestamp")
            yield from builder.set_time(fields.get("timestamp"), source, lines.number)
            records = list(_event(state, fields, lines.number))
            if title and records:
                yield msgspec.structs.replace(builder, agent=None, seq=0).title(title)
                title = None
            yield from records
        yield from lines.finish(state)


def _oldest_sessions(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of a file in `history-session-state`, unless the CLI has converted it."""
    sessions, problems = load_objects(source)
    yield from problems
    converted = folder_of(folder_of(source.location)) / "session-state"
    for session in sessions:
        own = as_string(session.get("sessionId")) or source.location.stem
        if any(entry.name in (own, f"{own}.jsonl") for entry in children(converted)):
            continue
        builder = MessageBuilder(SPEC.name, "Copilot", own, ts=first_time(source, "startTime"))
        state = _State(builder)
        for number, fields in enumerate(timeline_events(session)):
            yield from builder.set_time(fields.get("timestamp"), source, None)
            yield from _event(state, fields, number)


def _repeats_editor_chat(location: SourcePath) -> bool:
    """Return True for the transcript that VS Code writes for hooks, if its chat is there too."""
    extension = folder_of(folder_of(location))
    chats = folder_of(extension) / "chatSessions"
    return extension.name.lower() == "github.copilot-chat" and any(
        (chats / (location.stem + suffix)).is_file() for suffix in (".jsonl", ".json")
    )


def _workspace(data: bytes | None) -> dict[str, str]:
    """Parse the top-level scalars of `workspace.yaml`, which is all that it holds."""
    text = (data or b"").decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")
    fields = {}
    for name, first, rest in re.findall(r"(?m)^(\w+): *(.*)((?:\n+ +.*)*)", text):
        value = " ".join((rest if first.startswith(("|", ">")) else first + rest).split())
        if value.startswith('"'):
            with suppress(ValueError):
                value = str(loads(value.encode("utf-8", "backslashreplace")))
        elif value.startswith("'"):
            value = value[1:-1].replace("''", "'")
        if value not in ("", "null", "~"):
            fields[name] = value
    return fields


def _event(state: _State, fields: Fields, line: int) -> Iterator[Message]:
    builder, kind = state.builder, as_string(fields.get("type")) or UNKNOWN
    data = as_object(fields.get("data"))
    builder.agent = as_string(fields.get("agentId")) or as_string(data.get("parentToolCallId"))
    if kind in ("session.start", "session.resume", "session.context_changed"):
        context = as_object(data.get("context")) or data
        builder.session = as_string(data.get("sessionId")) or builder.session
        builder.cwd = as_string(context.get("cwd")) or builder.cwd
        builder.project = builder.project or builder.cwd
        builder.git_branch = as_string(context.get("branch")) or builder.git_branch
    for name in ("model", "newModel", "selectedModel"):
        builder.model = as_string(data.get(name)) or builder.model
    own_id = as_string(fields.get("id")) or f"line {line}"
    id = make_id(SPEC.name, unique_key(own_id, builder.session))
    if kind == "user.message":
        yield from _user_message(builder, id, data)
    elif kind == "assistant.message":
        yield from _assistant_message(state, id, data)
    elif kind in ("tool.execution_start", "tool.user_requested"):
        if as_string(data.get("toolCallId")) not in builder.open_calls:
            yield from _call(builder, id, data, typed=kind == "tool.user_requested")
    elif kind == "tool.execution_complete":
        yield from _result(builder, id, data)
    elif kind == "session.shutdown":
        yield from _totals(state, id, data)
    elif kind == "session.task_complete":
        yield from [builder.reply(id, text)] if (text := nonblank(data.get("summary"))) else ()
    elif kind == "assistant.reasoning":
        yield from [builder.thinking(id, text)] if (text := nonblank(data.get("content"))) else ()
    elif kind == "subagent.started":
        if builder.agent and (agent_name := nonblank(data.get("agentDisplayName"))):
            yield builder.title(agent_name)
    elif kind in _TEXTS:
        record_kind, name = _TEXTS[kind]
        yield builder.meta(id, render(data.get(name) or data), record_kind)
    elif not kind.startswith(_BOOKKEEPING):
        yield builder.meta(id, render(fields), UNKNOWN)


def _user_message(builder: MessageBuilder, id: str, data: Fields) -> Iterator[Message]:
    injected = data.get("isAutopilotContinuation") or data.get("source") not in (None, "", "user")
    if (text := nonblank(data.get("content"))) and injected and not builder.agent:
        yield builder.meta(id, text, CONTEXT)
    elif text:
        yield from builder.prompt(id, text)
    files = objects_in(data.get("attachments"))
    names = (as_string(file.get("path") or file.get("displayName")) for file in files)
    if listed := "\n".join(filter(None, names)):
        yield builder.meta(make_id(id, ATTACHMENT), listed, ATTACHMENT)


def _assistant_message(state: _State, id: str, data: Fields) -> Iterator[Message]:
    builder = state.builder
    if thought := nonblank(data.get("reasoningText")):
        yield builder.thinking(make_id(id, "thinking"), thought)
    if text := nonblank(data.get("content")):
        yield builder.reply(id, text)
    for n, request in enumerate(objects_in(data.get("toolRequests"))):
        yield from _call(builder, make_id(id, "call", n), request)
    output = token_count(data.get("outputTokens"))
    state.output_tokens += output
    yield from builder.usage(id, TokenUsage(output=output))


def _call(
    builder: MessageBuilder, id: str, data: Fields, *, typed: bool = False
) -> Iterator[Message]:
    tool = as_string(data.get("name")) or as_string(data.get("toolName"))
    given = parse_embedded_json(data.get("arguments", {}))
    if typed and (command := as_string(as_object(given).get("command"))):
        yield from builder.prompt(make_id(id, COMMAND), f"!{command}", COMMAND)
    yield builder.call(id, given, tool, as_string(data.get("toolCallId")))


def _result(builder: MessageBuilder, id: str, data: Fields) -> Iterator[Message]:
    call_id, failed = as_string(data.get("toolCallId")), data.get("success") is False
    outcome = data.get("error") or data.get("result") or ""
    text = render(as_object(outcome).get("content", as_object(outcome).get("message", outcome)))
    kind = SPEC.tool_kind(builder.open_calls.get(call_id or ""))
    code = re.search(_EXIT_CODE, text[-200:]) if kind == "shell" else None
    text, said = split_refusal(text) if failed else (text, "")
    if kind == "question" and (answered := re.match(_ANSWER, text)):
        text, said = answered[0], text[answered.end() :]
    yield builder.result(id, text, call_id, failed, exit_code=code and int(code[1]))
    yield from builder.answers(id, [said])


def _totals(state: _State, id: str, data: Fields) -> Iterator[Message]:
    """Yield the tokens of a run that its messages have not counted."""
    for model, metrics in as_object(data.get("modelMetrics")).items():
        count = as_object(as_object(metrics).get("usage")).get
        output = token_count(count("outputTokens"))
        counted = min(output, state.output_tokens)
        state.output_tokens -= counted
        state.builder.model, key = model, make_id(id, model)
        cached = count("cacheReadTokens"), count("cacheWriteTokens")
        usage = usage_with_cache(count("inputTokens"), output - counted, *cached, key)
        yield from state.builder.usage(key, usage)
    state.output_tokens = 0
