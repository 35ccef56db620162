"""Read a ChatGPT export, with every branch and the attached files."""

import re
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

from indexing.message import Role, make_id
from indexing.sources.builder import ATTACHMENT, CITATION, CONTEXT, UNKNOWN, MessageBuilder
from indexing.sources.events import Blob, ReadProblem, SourceEvent
from indexing.sources.formats.chatgpt import SPEC, markers
from indexing.sources.inputs import SourceInput, SourcePath, children, folder_of, side_file
from indexing.sources.readers import json_documents
from indexing.sources.readers.json_values import (
    as_list,
    as_object,
    as_string,
    parse_embedded_json,
    render,
    unique_key,
    without,
)
from indexing.sources.trees import ConversationNode, node_time, open_conversation, walk

SOURCE = SPEC.name

# The field that holds the text, for content without `parts`. Other content is kept whole.
_TEXT_FIELDS = {
    "code": "text",
    "execution_output": "text",
    "tether_browsing_display": "result",
    "reasoning_recap": "content",
}
_FILE_ID = r"file[-_][A-Za-z0-9]+"


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of each conversation in the export."""
    media = _Media(source)
    for piece in json_documents.objects(source):
        yield from (
            [piece] if isinstance(piece, ReadProblem) else _conversation(source, media, *piece)
        )


class _Media:
    """Finds an export's media files, whose names start with their ids."""

    def __init__(self, source: SourceInput) -> None:
        self._folder = folder_of(source.location)

    def find(self, pointer: object) -> Blob | None:
        match = re.search(_FILE_ID, (as_string(pointer) or "").rpartition("://")[2])
        location = self._by_id.get(match[0]) if match else None
        if location is None or (data := side_file(folder_of(location), location.name)) is None:
            return None
        suffix = re.search(r"\.[a-z0-9]{1,5}$", location.name.lower())
        return Blob(data, suffix[0] if suffix else "")

    @cached_property
    def _by_id(self) -> dict[str, SourcePath]:
        top = children(self._folder)
        generated = [p for p in top if p.name == "dalle-generations" or p.name.startswith("user-")]
        audio = [p / "audio" for p in top if re.fullmatch(r"[0-9a-f-]{36}", p.name)]
        locations = top + [inner for folder in generated + audio for inner in children(folder)]
        return {
            match[0]: location
            for location in locations
            if (match := re.match(_FILE_ID, location.name))
        }


def _conversation(
    source: SourceInput, media: _Media, line: int, fields: dict[str, Any]
) -> Iterator[SourceEvent]:
    if not isinstance(fields.get("mapping"), dict):
        yield source.problem(line, 'not a ChatGPT conversation: no "mapping"')
        return
    session = as_string(fields.get("conversation_id")) or as_string(fields.get("id"))
    builder = MessageBuilder(SOURCE, "ChatGPT", session)
    nodes, problems = {}, list[str]()
    for key, item in fields["mapping"].items():
        node = item if isinstance(item, dict) else {"message": item}
        message = node.get("message")
        if not isinstance(message, dict):
            message = {} if message is None else {"content": message}
        role = as_string(as_object(message.get("author")).get("role")) or "system"
        ts = node_time(message.get("create_time") or None, problems)
        nodes[key] = ConversationNode(as_string(node.get("parent")), ts, role, message)
    started = node_time(fields.get("create_time") or fields.get("update_time"), problems)
    yield from (source.problem(line, reason) for reason in problems)
    yield from open_conversation(builder, nodes, started, fields.get("title"), source, line)
    if builder.ts:
        records = partial(_message, builder, media, as_string(fields.get("default_model_slug")))
        yield from walk(builder, nodes, as_string(fields.get("current_node")), records)


def _message(
    builder: MessageBuilder,
    media: _Media,
    default_model: str | None,
    key: str,
    node: ConversationNode,
) -> Iterator[SourceEvent]:
    message, metadata = node.fields, as_object(node.fields.get("metadata"))
    if message.get("content") is not None:
        yield from _content(builder, media, default_model, key, node)
    # Deep research puts its report only in the state of a widget.
    widget = parse_embedded_json(as_object(metadata.get("chatgpt_sdk")).get("widget_state"))
    if (report := as_object(as_object(widget).get("report_message"))).get("content"):
        builder.ts = node_time(report.get("create_time"), []) or builder.ts
        reply = ConversationNode(key, builder.ts, "assistant", without(report, "recipient"))
        yield from _content(builder, media, default_model, f"{key}/report", reply)


def _content(
    builder: MessageBuilder,
    media: _Media,
    default_model: str | None,
    key: str,
    node: ConversationNode,
) -> Iterator[SourceEvent]:
    message, metadata = node.fields, as_object(node.fields.get("metadata"))
    builder.model = as_string(metadata.get("model_slug")) or default_model
    own = unique_key(as_string(message.get("id")) or key, builder.session)
    content = as_object(message["content"]) or {"parts": message["content"]}
    kind = as_string(content.get("content_type")) or UNKNOWN
    role: Role = "user" if node.role == "user" else "assistant"
    pointers = []
    for n, part in enumerate(_parts(kind, content)):
        id = make_id(SOURCE, own, n)
        block = as_object(part)
        if block.get("content_type") == "audio_transcription":
            part = block.get("text", part)
        if not isinstance(part, str):
            pointer = as_object(block.get("audio_asset_pointer")) or block
            pointers.append(render(pointer.get("asset_pointer")))
            if file := media.find(pointer.get("asset_pointer")):
                yield from builder.attachment(id, role, file, render(part))
            else:
                yield builder.meta(
                    id, render(part), ATTACHMENT if "asset_pointer" in pointer else UNKNOWN
                )
        elif part:
            yield from _text(builder, id, node, kind, part)
    for n, item in enumerate(as_list(metadata.get("attachments"))):
        id, file_id = make_id(SOURCE, own, "attachment", n), render(as_object(item).get("id"))
        if not any(pointer.endswith(file_id) for pointer in pointers):
            file = media.find(file_id)
            yield from (
                builder.attachment(id, role, file, render(item))
                if file
                else [builder.meta(id, render(item), ATTACHMENT)]
            )
        elif name := as_string(as_object(item).get("name")):  # which the image's part lacks
            yield builder.meta(id, name, ATTACHMENT)
    if cited := markers.citations(metadata):
        yield builder.meta(make_id(SOURCE, own, "citations"), cited, CITATION)


def _parts(kind: str, content: dict[str, Any]) -> list[Any]:
    if "parts" in content:
        return as_list(content["parts"])
    if kind == "thoughts":
        return [_thought(thought) for thought in as_list(content.get("thoughts"))]
    if isinstance(text := content.get(_TEXT_FIELDS.get(kind, "")), str) and not content.get(
        "summary"
    ):
        return [text]
    rest = {name: value for name, value in without(content, "content_type").items() if value}
    return [render(rest)] if rest else []


def _thought(thought: object) -> str:
    halves = (as_object(thought).get(name) for name in ("summary", "content"))
    return "\n".join(map(render, filter(None, halves))) or render(thought)


def _text(
    builder: MessageBuilder, id: str, node: ConversationNode, kind: str, text: str
) -> Iterator[SourceEvent]:
    message = node.fields
    hidden = as_object(message.get("metadata")).get("is_visually_hidden_from_conversation")
    is_speech = kind in ("text", "multimodal_text") and not hidden
    recipient = as_string(message.get("recipient")) or "all"
    if node.role == "tool":
        tool = as_string(as_object(message.get("author")).get("name"))
        yield builder.result(id, text, None, kind == "system_error", tool=tool)
    elif kind in ("thoughts", "reasoning_recap"):
        yield builder.thinking(id, text)
    elif node.role == "assistant" and recipient != "all":
        yield builder.call(id, parse_embedded_json(text), recipient, None)
    elif node.role == "assistant" and (is_speech or (kind == "code" and not hidden)):
        references = as_object(message.get("metadata")).get("content_references")
        yield builder.reply(id, markers.readable(text, references))
    elif node.role == "user" and is_speech:
        yield from builder.prompt(id, text)
    else:
        yield builder.meta(
            id, text, CONTEXT if kind == "text" or kind.endswith("_context") else kind
        )
