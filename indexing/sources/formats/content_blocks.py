"""Convert a message's content blocks to records, for formats that resemble Claude's API.

A reader renames its own fields to those of the API, and `content_events` does the rest.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from indexing.message import Role, TokenUsage, make_id
from indexing.sources.builder import COMMAND, CONTEXT, UNKNOWN, MessageBuilder, token_count
from indexing.sources.events import Blob, SourceEvent
from indexing.sources.formats.claude_blocks import block_blob, split_prompt
from indexing.sources.formats.speakers import split_refusal
from indexing.sources.readers.json_values import (
    as_list,
    as_object,
    as_string,
    blob_from_base64,
    blob_from_url,
    parse_embedded_json,
    render,
    without,
)
from indexing.sources.spec import SourceSpec

SplitPrompt = Callable[[str], list[tuple[str, str | None]]]
"""Splits a prompt into (piece, kind). Typed pieces have the kind None or COMMAND."""

_TEXT = ("text", "input_text", "output_text")
_THINKING = ("thinking", "think", "reasoning")
_ENCRYPTED = ("redacted_thinking", "redactedThinking")
_FOOTER_LENGTH = 500


class ExitFooter(NamedTuple):
    """How a source's shell tools state an exit code: a pattern for the end of their results."""

    spec: SourceSpec
    pattern: str


def content_events(
    builder: MessageBuilder,
    key: str,
    role: object,
    content: object,
    *,
    split: SplitPrompt = split_prompt,
    kind: str = CONTEXT,
    exit_footer: ExitFooter | None = None,
) -> Iterator[SourceEvent]:
    """Yield the records of one message, whose blocks get ids from `key` and their type.

    Text of a role other than user or assistant is metadata of this `kind`.
    """
    speaker: Role = "user" if role == "user" else "assistant" if role == "assistant" else "system"
    counts: Counter[str] = Counter()
    for item in as_list(content):
        block = {"type": "text", "text": item} if isinstance(item, str) else as_object(item)
        name = as_string(block.get("type")) or ("text" if "text" in block else UNKNOWN)
        id = make_id(key, name, counts[name])
        counts[name] += 1
        if name in _TEXT and isinstance(text := block.get("text"), str):
            if speaker == "user":
                yield from _prompt(builder, id, text, split)
            elif text.strip():
                spoken = speaker == "assistant"
                yield builder.reply(id, text) if spoken else builder.meta(id, text, kind)
        elif name in _THINKING:
            if thought := next(filter(None, map(block.get, (*_THINKING, "text"))), None):
                yield builder.thinking(id, render(thought))
        elif name == "tool_use":
            tool, given = as_string(block.get("name")), block.get("input", "")
            yield builder.call(id, given, tool, as_string(block.get("id")))
        elif name == "tool_result":
            yield from _result(builder, id, block, exit_footer)
        elif file := _file(block):
            yield from builder.attachment(id, speaker, file)
        elif name not in _ENCRYPTED and (text := render(without(block, "type") or item)):
            yield builder.meta(id, text, name)


def call_block(id: object, name: object, arguments: object) -> dict[str, Any]:
    """Return a `tool_use` block. The arguments may be JSON in a string."""
    given = parse_embedded_json("" if arguments is None else arguments)
    return {"type": "tool_use", "id": id, "name": name, "input": given}


def result_block(
    call_id: object, content: object, failed: object, name: object = None, exit_code: object = None
) -> dict[str, Any]:
    """Return a `tool_result` block."""
    return {
        "type": "tool_result",
        "tool_use_id": call_id,
        "content": content,
        "is_error": bool(failed),
        "name": name,
        "exit_code": exit_code,
    }


def counted_usage(fields: object, names: str, request: str | None = None) -> TokenUsage:
    """Return the counts under `names`: input, output, cache read and write, separated by spaces."""
    counts = [token_count(as_object(fields).get(name)) for name in names.split()]
    input, output, read, written = (*counts, 0, 0)[:4]
    return TokenUsage(input, output, read, written, request)


def _prompt(
    builder: MessageBuilder, id: str, text: str, split: SplitPrompt
) -> Iterator[SourceEvent]:
    counts: Counter[str | None] = Counter()
    for piece, kind in split(text):
        piece_id = make_id(id, kind, counts[kind])
        counts[kind] += 1
        if piece.strip() and kind in (None, COMMAND):
            yield from builder.prompt(piece_id, piece, kind)
        elif piece.strip():
            yield builder.meta(piece_id, piece, kind or CONTEXT)


def _result(
    builder: MessageBuilder, id: str, block: dict[str, Any], exit_footer: ExitFooter | None
) -> Iterator[SourceEvent]:
    texts, files = [], []
    for item in as_list(block.get("content")):
        part = as_object(item)
        if part.get("type") in _TEXT and isinstance(part.get("text"), str):
            texts.append(part["text"])
        elif file := _file(part):
            files.append(file)
        else:
            texts.append(render(item))
    call_id, failed = as_string(block.get("tool_use_id")), block.get("is_error") is True
    tool = builder.open_calls.get(call_id or "") or as_string(block.get("name"))
    text, code = "\n".join(texts), block.get("exit_code")
    if code is None and exit_footer and exit_footer.spec.tool_kind(tool) == "shell":
        stated = re.search(exit_footer.pattern, text[-_FOOTER_LENGTH:])
        code = int(stated[1]) if stated else None
    text, reason = split_refusal(text) if failed else (text, "")
    yield from files
    names = tuple(file.name for file in files)
    yield builder.result(id, text, call_id, failed, names, tool=tool, exit_code=code)
    yield from builder.answers(id, [reason])


def _file(block: dict[str, Any]) -> Blob | None:
    """Return the file in a block, in any of the usual spellings."""
    source, link = as_object(block.get("source")), block.get("image_url") or block.get("imageUrl")
    return (
        blob_from_base64(source.get("mediaType"), "mediaType" in source and source.get("data"))
        or block_blob(block)
        or blob_from_base64(block.get("mimeType"), "mimeType" in block and block.get("data"))
        or blob_from_url(as_object(link).get("url") or block.get("url"))
    )
