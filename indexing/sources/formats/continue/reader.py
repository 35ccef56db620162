"""Convert Continue's sessions to records. Its messages have no times, and may have no ids."""

from collections.abc import Iterator
from typing import Any

from indexing.message import Message, make_id
from indexing.sources.builder import ATTACHMENT, COMPACTION, CONTEXT, UNKNOWN
from indexing.sources.events import SourceCursor, SourceEvent
from indexing.sources.formats.editor_chats import (
    ChatBuilder,
    index_entry,
    load_objects,
    nonblank,
    noting_estimates,
    objects_in,
    side_json,
    usage_with_cache,
)
from indexing.sources.formats.editor_folders import path_of_uri
from indexing.sources.inputs import SourceInput, folder_of
from indexing.sources.readers.json_values import (
    as_list,
    as_object,
    as_string,
    blob_from_url,
    parse_embedded_json,
    render,
)

from . import INDEX, SPEC  # the package's name is a keyword

Fields = dict[str, Any]


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield a session's events. What a later read adds gets the file's time."""
    sessions, problems = load_objects(source)
    yield from problems
    for session in sessions:
        yield from noting_estimates(_session(source, session))
    yield SourceCursor(b"read")


def _session(source: SourceInput, session: Fields) -> Iterator[SourceEvent]:
    if not (history := objects_in(session.get("history"))):
        return
    own = as_string(session.get("sessionId")) or source.location.stem
    builder = ChatBuilder(
        SPEC.name, "Continue", own, path_of_uri(session.get("workspaceDirectory"))
    )
    builder.model = as_string(session.get("chatModelTitle"))
    builder.start_at(source, None if source.cursor else _created(source, own))
    title = session.get("title")
    yield from builder.add_title(None if title in ("New Session", "Untitled Session") else title)
    # Each call's record id, and whether its result was seen.
    calls: dict[str, tuple[str, bool]] = {}
    for item in history:
        yield from _item(builder, item, calls)
    count = as_object(session.get("usage")).get
    details = as_object(count("promptTokensDetails"))
    cached, key = (
        (details.get("cachedTokens"), details.get("cacheWriteTokens")),
        make_id(SPEC.name, own),
    )
    usage = usage_with_cache(count("promptTokens"), count("completionTokens"), *cached, key)
    yield from builder.usage(key, usage)


def _created(source: SourceInput, session: str) -> object:
    index = objects_in(side_json(folder_of(source.location), INDEX, keep=False))
    listed = (entry for entry in index if entry.get("sessionId") == session)
    return index_entry(source, next(listed, None), "dateCreated").get("dateCreated")


def _item(
    builder: ChatBuilder, item: Fields, calls: dict[str, tuple[str, bool]]
) -> Iterator[SourceEvent]:
    message = as_object(item.get("message"))
    role, parts = message.get("role"), as_list(message.get("content"))
    texts = (part if isinstance(part, str) else as_object(part).get("text") for part in parts)
    text = "\n".join(filter(None, map(as_string, texts)))
    summary = nonblank(item.get("conversationSummary"))
    if summary and not builder.turn:  # it has replaced the history
        builder.epoch = builder.turn = make_id(summary)
    builder.model = as_string(as_object(message.get("usage")).get("model")) or builder.model
    for log in objects_in(item.get("promptLogs")):
        builder.model = as_string(log.get("modelTitle")) or builder.model
    if summary and text.strip() == summary.strip():
        pass
    elif role == "user":
        yield from _prompt(builder, item, text, parts)
    elif role == "assistant":
        yield from builder.add_thinking(as_object(item.get("reasoning")).get("text"))
        yield from builder.add_reply(text)
        yield from _calls(builder, item, calls)
    elif role == "thinking":
        yield from builder.add_thinking(text)
    elif role == "tool":
        id, answered = calls.get(str(message.get("toolCallId")), (None, False))
        if not answered:
            result_id = make_id(id, "result") if id else builder.content_id("result", text)
            yield builder.result(result_id, text, id)
    elif role == "system":
        yield from builder.add_meta(text, CONTEXT)
    else:
        yield from builder.add_meta(render(item), UNKNOWN)
    yield from builder.add_meta(summary, COMPACTION)


def _prompt(
    builder: ChatBuilder, item: Fields, text: str, parts: list[Any]
) -> Iterator[SourceEvent]:
    # The CLI appends attached files to what was typed.
    typed = nonblank(item.get("editorState"))
    typed = typed if typed and text.startswith(typed) else text
    yield from builder.begin_turn(typed) if typed.strip() else ()
    yield from builder.add_meta(text[len(typed) :], ATTACHMENT)
    for part in objects_in(parts):
        if image := blob_from_url(as_object(part.get("imageUrl")).get("url")):
            yield from builder.attachment(builder.content_id("image", image.name), "user", image)
    for attached in objects_in(item.get("contextItems")):
        text = f"{attached.get('name', '')}\n{attached.get('content', '')}"
        yield from builder.add_meta(text, ATTACHMENT)


def _calls(
    builder: ChatBuilder, item: Fields, calls: dict[str, tuple[str, bool]]
) -> Iterator[Message]:
    states = objects_in(item.get("toolCallStates") or [item.get("toolCallState")])
    made = objects_in(as_object(item.get("message")).get("toolCalls"))
    for call in made or [as_object(state.get("toolCall")) for state in states]:
        own_id, function = call.get("id"), as_object(call.get("function"))
        state = next((state for state in states if state.get("toolCallId") == own_id), {})
        id = builder.content_id("call", str(own_id))
        given = state.get("parsedArgs") or parse_embedded_json(function.get("arguments", ""))
        tool = (as_string(function.get("name")) or "").removeprefix("builtin_") or None
        yield builder.call(id, given, tool, id)
        output = objects_in(state.get("output"))
        calls[str(own_id)] = id, bool(output)
        if output:
            text = "\n".join(render(part.get("content", "")) for part in output)
            failed = state.get("status") in ("errored", "canceled")
            yield builder.result(make_id(id, "result"), text, id, failed)
