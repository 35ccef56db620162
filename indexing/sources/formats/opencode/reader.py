"""Convert OpenCode sessions, from any of its stores, to records.

Ids number a message's parts by kind, because 2.x keeps message ids but not part ids.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from indexing.clock import stamp_ms
from indexing.message import USAGE, Message, Role, TokenUsage, make_id
from indexing.sources.builder import (
    ATTACHMENT,
    COMPACTION,
    CONTEXT,
    NOTICE,
    UNKNOWN,
    MessageBuilder,
    as_copy,
    token_count,
)
from indexing.sources.events import Blob, SourceEvent
from indexing.sources.formats.opencode import SPEC
from indexing.sources.formats.opencode.stores import OpenCodeSession, sessions
from indexing.sources.formats.speakers import split_refusal
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.json_values import (
    as_list,
    as_object,
    as_string,
    blob_from_base64,
    blob_from_url,
    render,
    without,
)
from indexing.sources.spec import SourceSpec

_BOOKKEEPING = {"step-start", "step-finish", "snapshot"}
_ENVELOPE = ("id", "sessionID", "messageID", "type", "time")
_CLEARED = "[Old tool result content cleared]"


def read(source: SourceInput, spec: SourceSpec = SPEC) -> Iterator[SourceEvent]:
    """Yield the events of each session in a database, session folder or export."""
    for session in sessions(source):
        if isinstance(session, OpenCodeSession):
            yield from _session(source, spec, session)
        else:
            yield session


def _session(
    source: SourceInput, spec: SourceSpec, session: OpenCodeSession
) -> Iterator[SourceEvent]:
    info = session.info
    own, parent = as_string(info.get("id")), as_string(info.get("parentID"))
    builder = MessageBuilder(
        spec.name, spec.assistant or spec.name, parent or own, as_string(info.get("directory"))
    )
    builder.agent = own if parent else None
    builder.set_time(as_object(info.get("time")).get("created"), source, None)
    title, created = as_string(info.get("title")), builder.ts
    for item in session.messages:
        if not isinstance(item, tuple):
            yield item
            continue
        message, parts = item
        yield from builder.set_time(as_object(message.get("time")).get("created"), source, None)
        if not builder.ts:
            yield source.problem(None, f"message {render(message.get('id'))} has no time")
            continue
        if title and not title.startswith(("New session - ", "Child session - ")):
            yield builder.title(title)
        title, first = None, None
        builder.seq = builder.seq or 1  # reserved for the title, which may be added later
        # A fork's inherited messages have new ids, but are older than their session.
        inherited = bool(created) and stamp_ms(builder.ts) < stamp_ms(created)
        for event in _message(source, builder, message, parts):
            if inherited and isinstance(event, Message):
                event = as_copy(event)
            if isinstance(event, Message) and event.kind != USAGE:
                first = first or event.id
            yield event
        builder.parent = first or builder.parent


def _message(
    source: SourceInput, builder: MessageBuilder, message: dict[str, Any], parts: list[Any]
) -> Iterator[SourceEvent]:
    key = as_string(message.get("id")) or make_id(builder.session, builder.ts)
    kind = as_string(message.get("role")) or as_string(message.get("type")) or UNKNOWN
    model = as_object(message.get("model"))
    builder.model = as_string(message.get("modelID")) or as_string(model.get("id")) or builder.model
    builder.cwd = as_string(as_object(message.get("path")).get("cwd"))
    builder.project = builder.project or builder.cwd
    if "role" not in message:
        parts = [*parts, *_parts_of_v2(kind, message)]
    role: Role = "user" if kind == "user" else "assistant" if kind == "assistant" else "system"
    counts: Counter[str] = Counter()
    for item in parts:
        part = item if isinstance(item, dict) else {"value": item}
        name = as_string(part.get("type")) or UNKNOWN
        if name == "text" and (part.get("synthetic") or part.get("ignored") or role == "system"):
            name = CONTEXT
        elif name == "text" and message.get("summary") is True:
            name = COMPACTION
        if name not in _BOOKKEEPING:
            times = as_object(part.get("time")) or as_object(
                as_object(part.get("state")).get("time")
            )
            yield from builder.set_time(times.get("start", times.get("created")), source, None)
            streaming = "start" in times and "end" not in times and name in ("text", "reasoning")
            builder.partial = streaming and "completed" not in as_object(message.get("time"))
            id = make_id(builder.source, key, name, counts[name])
            counts[name] += 1
            if name == "tool":
                yield from _tool(
                    source, builder, id, part, times.get("end", times.get("completed"))
                )
            else:
                yield from _part(builder, id, role, name, part)
            if name == "patch" and (patch := _unexplained_changes(part, parts)):
                yield builder.call(make_id(id, "call"), {"patchText": patch}, "patch", None)
    builder.partial = False
    if message.get("error"):
        yield builder.meta(make_id(builder.source, key, "error"), render(message["error"]), NOTICE)
    # A message's own counts are only those of its last step.
    steps = [part for part in map(as_object, parts) if part.get("type") == "step-finish"]
    for n, step in enumerate([step for step in steps if step.get("tokens")] or [message]):
        request = make_id(builder.source, key, "step", n)
        yield from builder.usage(request, _usage(as_object(step.get("tokens")), request))


def _usage(tokens: dict[str, Any], request: str) -> TokenUsage:
    """Convert a step's counts. Whether output includes reasoning varies, and shows in the total."""
    cache = as_object(tokens.get("cache"))
    input, output = token_count(tokens.get("input")), token_count(tokens.get("output"))
    read, written = token_count(cache.get("read")), token_count(cache.get("write"))
    if tokens.get("total") != input + output + read + written:
        output += token_count(tokens.get("reasoning"))
    return TokenUsage(input, output, read, written, request)


def _unexplained_changes(snapshot: dict[str, Any], parts: list[Any]) -> str | None:
    """Return a patch, without hunks, of the changed files that no edit in the message names."""
    named = "\n".join(
        render(as_object(part.get("state")).get("input"))
        for part in map(as_object, parts)
        if SPEC.tool_kind(as_string(part.get("tool"))) in ("edit", "write")
    )
    paths = map(render, as_list(snapshot.get("files")))
    sections = "".join(
        f"*** Update File: {path}\n" for path in paths if path.rpartition("/")[2] not in named
    )
    return f"*** Begin Patch\n{sections}*** End Patch" if sections else None


def _parts_of_v2(kind: str, message: dict[str, Any]) -> Iterator[Any]:
    """Yield the content of a 2.x message, which is inline, as 1.x parts."""
    if kind == "assistant":
        yield from as_list(message.get("content"))
    elif kind in ("user", "synthetic", "system", "skill") and "text" in message:
        yield {"type": "text", "text": message["text"]}
        yield from (as_object(file) | {"type": "file"} for file in as_list(message.get("files")))
    elif kind == COMPACTION and "summary" in message:
        yield {"type": COMPACTION, "text": message["summary"]}
    else:
        yield without(message, *_ENVELOPE) | {"type": kind}


def _part(
    builder: MessageBuilder, id: str, role: Role, name: str, part: dict[str, Any]
) -> Iterator[SourceEvent]:
    text = part.get("text")
    if name == "file" and (file := _file(part)):
        yield from builder.attachment(
            id, role, file, as_string(part.get("filename", part.get("name"))) or ""
        )
    elif not isinstance(text, str) or name not in ("text", "reasoning", CONTEXT, COMPACTION):
        yield builder.meta(
            id, render(without(part, *_ENVELOPE)), ATTACHMENT if name == "file" else name
        )
    elif not text:
        return
    elif name == "reasoning":
        yield builder.thinking(id, text)
    elif name != "text":
        yield builder.meta(id, text, name)
    else:
        yield from builder.prompt(id, text) if role == "user" else [builder.reply(id, text)]


def _tool(
    source: SourceInput, builder: MessageBuilder, id: str, part: dict[str, Any], ended: object
) -> Iterator[SourceEvent]:
    state = part["state"] if isinstance(part.get("state"), dict) else {"input": part}
    if state.get("status") in ("pending", "streaming"):
        return
    tool = as_string(part.get("tool")) or as_string(part.get("name"))
    call_id = as_string(part.get("callID")) or as_string(part.get("id"))
    given, metadata = state.get("input", ""), as_object(state.get("metadata"))
    yield builder.call(id, given, tool, call_id, as_object(given).get("workdir"))
    texts, files = [], []
    for name in ("output", "content", "attachments", "error"):
        for item in as_list(state.get(name)):
            block = as_object(item)
            if file := _file(block):
                files.append(file)
            else:
                texts.append(render(block["text"] if block.keys() == {"type", "text"} else item))
    if texts or files:
        yield from builder.set_time(ended, source, None)
        yield from files
        text, names = "\n".join(texts), tuple(file.name for file in files)
        builder.partial = text == _CLEARED
        id, failed = make_id(id, "result"), state.get("status") == "error"
        text, reason = split_refusal(text) if failed else (text, "")
        yield builder.result(id, text, call_id, failed, names, exit_code=metadata.get("exit"))
        builder.partial = False
        answers = as_list(metadata.get("answers")) if tool == "question" else [reason]
        yield from builder.answers(id, (said for answer in answers for said in as_list(answer)))


def _file(part: dict[str, Any]) -> Blob | None:
    return blob_from_url(part.get("url", part.get("uri"))) or blob_from_base64(
        part.get("mime"), part.get("data")
    )
