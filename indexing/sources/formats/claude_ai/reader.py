"""Read a Claude.ai export, with every branch, the text of attachments, and projects."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from indexing.message import Role, make_id
from indexing.sources.builder import ATTACHMENT, CITATION, CONTEXT, UNKNOWN, MessageBuilder
from indexing.sources.events import ReadNote, ReadProblem, SourceEvent
from indexing.sources.formats.claude_ai import SPEC
from indexing.sources.formats.claude_blocks import block_blob, result_content
from indexing.sources.inputs import SourceInput
from indexing.sources.readers import json_documents
from indexing.sources.readers.json_values import (
    as_list,
    as_object,
    as_string,
    render,
    unique_key,
    without,
)
from indexing.sources.trees import ConversationNode, node_time, open_conversation, walk

SOURCE = SPEC.name


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of each conversation in the export."""
    for piece in json_documents.objects(source):
        if isinstance(piece, ReadProblem):
            yield piece
        elif "conversations_memory" in piece[1]:
            yield ReadNote(f"{source.name}: left out: Claude's own summaries, which have no time")
        elif "docs" in piece[1] and "chat_messages" not in piece[1]:
            yield from _project(source, *piece)
        else:
            yield from _conversation(source, *piece)


def _project(source: SourceInput, line: int, fields: dict[str, Any]) -> Iterator[SourceEvent]:
    """Yield a project's instructions and documents, as a session without prompts."""
    builder = MessageBuilder(SOURCE, "Claude", as_string(fields.get("uuid")), seq=None)
    yield from builder.set_time(fields.get("created_at", fields.get("updated_at")), source, line)
    if not builder.ts:
        yield source.problem(line, "the project has no time")
        return
    if name := as_string(fields.get("name")):
        yield builder.title(name)
    for field in ("description", "prompt_template"):
        if text := as_string(fields.get(field)):
            yield builder.meta(make_id(SOURCE, builder.session, field), text, CONTEXT)
    for item in as_list(fields["docs"]):
        document = as_object(item)
        yield from builder.set_time(document.get("created_at"), source, line)
        text = render(without(document, "uuid", "created_at") or item)
        id = make_id(SOURCE, builder.session, "document", document.get("uuid") or text)
        yield builder.meta(id, text, ATTACHMENT)


def _conversation(source: SourceInput, line: int, fields: dict[str, Any]) -> Iterator[SourceEvent]:
    if "chat_messages" not in fields:
        yield source.problem(line, 'not a Claude.ai conversation: no "chat_messages"')
        return
    builder = MessageBuilder(SOURCE, "Claude", as_string(fields.get("uuid")))
    builder.model = as_string(fields.get("model"))
    nodes: dict[str, ConversationNode] = {}
    problems: list[str] = []
    previous = None
    for n, item in enumerate(as_list(fields["chat_messages"])):
        message = item if isinstance(item, dict) else {"content": item}
        key = as_string(message.get("uuid"))
        if key is None or key in nodes:
            key = f"{builder.session}/{n}"
        # Older exports list one branch and name no parents.
        parent = as_string(message.get("parent_message_uuid")) or previous
        sender = as_string(message.get("sender")) or ""
        role = {"human": "user", "assistant": "assistant"}.get(sender, "system")
        nodes[key] = ConversationNode(
            parent, node_time(message.get("created_at"), problems), role, message
        )
        previous = key
    started = node_time(fields.get("created_at"), problems)
    yield from (source.problem(line, reason) for reason in problems)
    yield from open_conversation(builder, nodes, started, fields.get("name"), source, line)
    if builder.ts:
        current = as_string(fields.get("current_leaf_message_uuid"))
        yield from walk(builder, nodes, current, partial(_message, builder))


def _message(builder: MessageBuilder, key: str, node: ConversationNode) -> Iterator[SourceEvent]:
    message = node.fields
    key = unique_key(key, builder.session)
    # `text` repeats the blocks, with placeholders for tools, so it is only a fallback.
    blocks = as_list(message.get("content"))
    if all(as_object(block).get("type") == "text" and not block.get("text") for block in blocks):
        blocks = as_list(message.get("text"))
    for n, block in enumerate(blocks):
        yield from _block(builder, make_id(SOURCE, key, n), node.role, block)
    for n, item in enumerate(as_list(message.get("attachments"))):
        yield builder.meta(make_id(SOURCE, key, "attachment", n), render(item), ATTACHMENT)
    for n, item in enumerate(as_list(message.get("files") or message.get("files_v2"))):
        if name := render(as_object(item).get("file_name", item)):
            yield builder.meta(make_id(SOURCE, key, "file", n), name, ATTACHMENT)


def _block(builder: MessageBuilder, id: str, sender: str, item: object) -> Iterator[SourceEvent]:
    block = {"type": "text", "text": item} if isinstance(item, str) else as_object(item)
    kind, text = as_string(block.get("type")) or UNKNOWN, block.get("text")
    tool = as_string(block.get("name"))
    if kind in ("text", "voice_note") and isinstance(text, str) and sender != "system":
        if text:
            yield from builder.prompt(id, text) if sender == "user" else [builder.reply(id, text)]
        if block.get("citations"):
            yield builder.meta(make_id(id, "citations"), render(block["citations"]), CITATION)
    elif kind == "thinking":
        if block.get("thinking"):
            yield builder.thinking(id, render(block["thinking"]))
    elif kind == "tool_use":
        yield builder.call(id, block.get("input", ""), tool, as_string(block.get("id")))
    elif kind == "tool_result":
        text, files = result_content(block.get("content"))
        yield from files
        call_id, failed = as_string(block.get("tool_use_id")), block.get("is_error") is True
        yield builder.result(id, text, call_id, failed, tuple(f.name for f in files), tool=tool)
    elif file := block_blob(block):
        role: Role = "user" if sender == "user" else "assistant"
        yield from builder.attachment(id, role, file)
    elif kind != "token_budget":
        yield builder.meta(id, render(item), kind)
