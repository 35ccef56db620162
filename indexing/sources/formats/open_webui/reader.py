"""Read an Open WebUI export, with every branch, and the thinking and tools inside its replies."""

import html
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from indexing.message import make_id
from indexing.sources.builder import ATTACHMENT, CITATION, NOTICE, MessageBuilder
from indexing.sources.events import ReadProblem, SourceEvent
from indexing.sources.formats.content_blocks import (
    call_block,
    content_events,
    counted_usage,
    result_block,
)
from indexing.sources.formats.open_webui import SPEC
from indexing.sources.formats.session_tables import json_cell
from indexing.sources.inputs import SourceInput
from indexing.sources.readers import json_documents
from indexing.sources.readers.json_values import as_list, as_object, as_string, render, unique_key
from indexing.sources.trees import ConversationNode, node_time, open_conversation, walk

_DETAILS = r'<details type="(reasoning|tool_calls|code_interpreter)"((?:\s+[\w-]+="[^"]*")*)\s*>'
_CLOSING = "</details>"
# Providers' names for input and output tokens.
_COUNTS = (
    "prompt_tokens completion_tokens",
    "input_tokens output_tokens",
    "prompt_eval_count eval_count",
)


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of each chat in the export."""
    for piece in json_documents.objects(source):
        yield from [piece] if isinstance(piece, ReadProblem) else _chat(source, *piece)


def _chat(source: SourceInput, line: int, fields: dict[str, Any]) -> Iterator[SourceEvent]:
    chat = as_object(fields.get("chat")) or fields
    if "history" not in chat and "messages" not in chat:
        yield source.problem(line, 'not an Open WebUI chat: no "history"')
        return
    history = as_object(chat.get("history"))
    listed = as_object(history.get("messages")) or {
        as_string(as_object(item).get("id")) or str(n): item
        for n, item in enumerate(as_list(chat.get("messages")))
    }
    nodes: dict[str, ConversationNode] = {}
    problems: list[str] = []
    for key, item in listed.items():
        message = item if isinstance(item, dict) else {"content": item}
        parent = as_string(message.get("parentId", next(reversed(nodes), None)))
        ts = node_time(message.get("timestamp") or None, problems)
        nodes[key] = ConversationNode(parent, ts, as_string(message.get("role")) or "", message)
    started = node_time(fields.get("created_at") or chat.get("timestamp") or None, problems)
    yield from (source.problem(line, reason) for reason in problems)
    session = as_string(fields.get("id")) or make_id(SPEC.name, next(iter(nodes), None), started)
    builder = MessageBuilder(SPEC.name, "Assistant", session)
    title = fields.get("title") or chat.get("title")
    title = None if title == "New Chat" else title
    yield from open_conversation(builder, nodes, started, title, source, line)
    if builder.ts:
        current = as_string(history.get("currentId"))
        yield from walk(builder, nodes, current, partial(_message, builder))


def _message(builder: MessageBuilder, key: str, node: ConversationNode) -> Iterator[SourceEvent]:
    message, key = node.fields, make_id(SPEC.name, unique_key(key, builder.session))
    builder.model = as_string(message.get("model"))
    content = message.get("content")
    blocks = [block for item in as_list(message.get("output")) for block in _output_blocks(item)]
    if node.role != "assistant" or not isinstance(content, str):
        blocks = blocks or list(as_list(content))
    elif not blocks:
        blocks = list(_content_blocks(content))
    elif not any(as_object(block).get("type") == "text" for block in blocks):
        blocks += [block for block in _content_blocks(content) if block["type"] == "text"]
    for file in map(as_object, as_list(message.get("files"))):
        is_inline = render(file.get("url")).startswith("data:")
        name = file.get("name") or file.get("url")
        blocks.append(file if is_inline else {"type": ATTACHMENT, "name": name})
    for kind, name in ((CITATION, "sources"), (NOTICE, "error")):
        blocks += [{"type": kind, name: message[name]}] if message.get(name) else []
    yield from content_events(builder, key, node.role, blocks, split=lambda text: [(text, None)])
    counted = (counted_usage(message.get("usage") or message.get("info"), n) for n in _COUNTS)
    yield from builder.usage(key, max(counted, key=lambda usage: usage.input + usage.output))


def _content_blocks(text: str) -> Iterator[dict[str, Any]]:
    """Yield a reply's text, and the `<details>` elements in it as blocks of their own."""
    position = 0
    while (opening := re.compile(_DETAILS).search(text, position)) and (
        end := text.find(_CLOSING, opening.end())
    ) >= 0:
        yield {"type": "text", "text": text[position : opening.start()].strip("\n")}
        body = re.sub(r"\A\s*<summary>.*</summary>", "", text[opening.end() : end]).strip("\n")
        named = {k: html.unescape(v) for k, v in re.findall(r'([\w-]+)="([^"]*)"', opening[2])}
        if opening[1] == "reasoning":
            yield {"type": "thinking", "text": re.sub("(?m)^> ?", "", html.unescape(body))}
        else:
            given = json_cell(named.get("arguments", body))
            yield call_block(named.get("id"), named.get("name", opening[1]), given)
            if (
                output := named.get("result")
                or named.get("output")
                or ("arguments" in named and body)
            ):
                yield result_block(named.get("id"), json_cell(output), False)
        position = end + len(_CLOSING)
    yield {"type": "text", "text": text[position:].lstrip("\n") if position else text}


def _output_blocks(item: object) -> Iterator[object]:
    """Yield an item of OpenAI's Responses API as content blocks."""
    fields = as_object(item)
    kind = fields.get("type")
    if kind == "function_call":
        yield call_block(fields.get("call_id"), fields.get("name"), fields.get("arguments"))
    elif kind == "function_call_output":
        yield result_block(fields.get("call_id"), fields.get("output"), False)
    elif kind in ("message", "reasoning"):
        for part in as_list(fields.get("content") or fields.get("summary")):
            text = render(as_object(part).get("text", part))
            yield {"type": "text" if kind == "message" else "thinking", "text": text}
    else:
        yield item
