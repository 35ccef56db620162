"""Convert the messages of Cursor's agent, which its transcripts and CLI stores both hold."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from indexing.message import Message, make_id
from indexing.sources.builder import COMPACTION, CONTEXT, NOTICE, UNKNOWN
from indexing.sources.events import SourceEvent
from indexing.sources.formats.claude_blocks import result_content
from indexing.sources.formats.cursor import SPEC
from indexing.sources.formats.editor_chats import ChatBuilder
from indexing.sources.readers.json_values import (
    as_list,
    as_object,
    as_string,
    blob_from_url,
    parse_embedded_json,
    render,
)

_OPEN, _CLOSE = "<user_query>", "</user_query>"
_CONTINUATIONS = ("The above subagent result", "Briefly inform the user")
_INJECTED = (
    r"\s*<(?:user_info|rules|git_status|project_layout|agent_transcripts|agent_skills|"
    r"system_reminder|system_notification|attached_files|open_and_recently_viewed_files|"
    r"mcp_instructions|available_subagent_types|uploaded_documents|timestamp)[>\s]"
)
_CALL_IDS = ("toolCallId", "tool_use_id", "id")
_SUMMARIES = ("[Previous conversation summary]", "Your conversation was summarized")
_TIMESTAMP = (
    r"<timestamp>\w+, (\w{3})\w* (\d+), (\d{4}),? (?:at )?(\d+):(\d+)(?::\d+)?\s*([AP]M)? "
    r"\((?:UTC|GMT)(?:([-+\u2212])(\d+)(?::(\d+))?)?\)</timestamp>"
)
_FILE_ARGUMENTS = ("path", "filepath", "targetfile", "relativeworkspacepath", "effectiveuri")
_SUBJECTS = {
    "shell": ("command",),
    "search": ("pattern", "globpattern", "query"),
    "web": ("url", "searchterm", "query"),
    "edit": _FILE_ARGUMENTS,
    "read": _FILE_ARGUMENTS,
}
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def new_builder(chat: str, parent: str | None, project: str | None) -> ChatBuilder:
    """Return a builder for a chat, which is a subagent if it has a parent."""
    return ChatBuilder(SPEC.name, "Cursor", parent or chat, project, chat if parent else None)


def without_keys(value: Any) -> Any:
    """Return a JSON value without encryption keys, or the encoded state that can repeat them."""
    if isinstance(value, dict):
        return {
            name: without_keys(item) if item and isinstance(item, dict | list) else item
            for name, item in value.items()
            if not name.endswith(("EncryptionKey", "encryptionKey")) and name != "conversationState"
        }
    return [without_keys(item) for item in value] if isinstance(value, list) else value


def next_call_id(builder: ChatBuilder, tool: str | None, given: object) -> str:
    """Identify a call by its kind and subject, since each store renames tools and arguments.

    The subject keeps the calls of a regenerated turn from replacing the earlier ones.
    """
    kind = SPEC.tool_kind(tool)
    kind = "edit" if kind == "write" else kind
    return builder.content_id("call", make_id(kind, _subject(kind, given)))


def _subject(kind: str, given: object) -> str:
    """Return a call's command, query or file name, in a form that all stores agree on."""
    named = {name.lower().replace("_", ""): value for name, value in as_object(given).items()}
    stated = next(filter(None, (as_string(named.get(n)) for n in _SUBJECTS.get(kind, ()))), "")
    if kind not in ("edit", "read"):
        return "".join(re.sub(r"^\s*cd [^&]*&&", "", stated).split())
    if not stated and (patched := re.search(r"(?m)\*\*\* \w+ File: (.+)", render(given))):
        stated = patched[1].strip()
    return re.split(r"[/\\]", stated)[-1]


def prompt_time(text: str) -> str | None:
    """Return the time that Cursor wrote before a prompt, as ISO-8601."""
    if found := re.search(_TIMESTAMP, text.partition(_OPEN)[0]):
        month, day, year, hour, minute, half, sign, hours, minutes = found.groups()
        with suppress(ValueError, OverflowError):
            hour = int(hour) % 12 + 12 * (half == "PM") if half else int(hour)
            local = datetime(int(year), _MONTHS.index(month) + 1, int(day), hour, int(minute))
            offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
            return (local - offset if sign == "+" else local + offset).isoformat() + "Z"
    return None


def user_text(message: dict[str, Any]) -> str:
    """Return all the text of a user message, or nothing for another role's."""
    blocks = as_list(message.get("content")) if message.get("role") == "user" else []
    texts = (block if isinstance(block, str) else as_object(block).get("text") for block in blocks)
    return "\n".join(text for text in texts if isinstance(text, str))


def user_turn(builder: ChatBuilder, text: str) -> list[Message]:
    """Build a user message: what was typed, and the context around it."""
    start, end = text.find(_OPEN), text.rfind(_CLOSE)
    if text.startswith(_SUMMARIES):
        return builder.add_meta(text, COMPACTION)
    if 0 <= start < end:
        query, around = text[start + len(_OPEN) : end], text[:start] + text[end + len(_CLOSE) :]
    elif re.match(_INJECTED, text):
        query, around = "", text
    else:
        query, around = text, ""
    if query.startswith(_CONTINUATIONS):  # a typed prompt would start with a line break
        records = builder.add_meta(query, NOTICE)
    else:
        query = query if query is text else query.removeprefix("\n").removesuffix("\n")
        records = builder.begin_turn(query) if query.strip() else []
    return records + builder.add_meta(re.sub(_TIMESTAMP, "", around).strip(), CONTEXT)


def conversation(
    builder: ChatBuilder,
    messages: list[dict[str, Any]],
    calls: dict[str | None, str],
    *,
    partial_calls: bool = False,
) -> Iterator[SourceEvent]:
    """Yield the events of `{role, content}` messages, noting each call's record id in `calls`.

    With `partial_calls`, a call never replaces the version that another store gave.
    """
    for message in messages:
        role, text = message.get("role"), user_text(message)
        options = as_object(as_object(message.get("providerOptions")).get("cursor"))
        builder.model = as_string(options.get("modelName") or message.get("model")) or builder.model
        builder.at(message.get("timestamp"), prompt_time(text))
        if options.get("isSummary"):
            yield from builder.add_meta(text or render(message.get("content")), COMPACTION)
            continue
        yield from user_turn(builder, text)
        for item in as_list(message.get("content")):
            block = {"type": "text", "text": item} if isinstance(item, str) else as_object(item)
            kind = as_string(block.get("type")) or ("text" if "text" in block else UNKNOWN)
            own_id = next(filter(None, (as_string(block.get(name)) for name in _CALL_IDS)), None)
            if kind in ("tool_use", "tool-call", "tool_call"):
                tool = as_string(block.get("name")) or as_string(block.get("toolName"))
                given = parse_embedded_json(block.get("input", block.get("args", {})))
                id = calls[own_id] = next_call_id(builder, tool, given)
                builder.partial = partial_calls
                yield builder.call(id, given, tool, id, as_object(given).get("working_directory"))
                builder.partial = False
            elif kind in ("tool-result", "tool_result"):
                yield _result(builder, calls.get(own_id) if own_id else None, block)
            elif kind != "text" or role != "user":
                yield from _other_block(builder, role, kind, block)


def _result(builder: ChatBuilder, call: str | None, block: dict[str, Any]) -> Message:
    stated = block.get("result", block.get("output"))
    text = result_content(block.get("content"))[0] if stated is None else render(stated)
    id = make_id(call, "result") if call else builder.content_id("result", text)
    code = re.match(r"Exit code: (-?\d{1,9})\b", text)
    failed, tool = block.get("isError") is True, as_string(block.get("toolName"))
    return builder.result(id, text, call, failed, tool=tool, exit_code=code and int(code[1]))


def _other_block(
    builder: ChatBuilder, role: object, kind: str, block: dict[str, Any]
) -> Iterator[SourceEvent]:
    text = block.get("text")
    if kind == "text" and role == "assistant" and isinstance(text, str):
        if text.rstrip().endswith("[REDACTED]"):  # stands for removed reasoning
            text = text.rstrip().removesuffix("[REDACTED]").rstrip()
        yield from builder.add_reply(text)
    elif kind == "text":
        yield from builder.add_meta(text, CONTEXT)
    elif kind in ("reasoning", "thinking"):
        yield from builder.add_thinking(text or block.get("thinking"))
    elif image := blob_from_url(block.get("image")):
        yield from builder.attachment(builder.content_id("image", image.name), "user", image)
    elif kind != "redacted-reasoning":
        yield from builder.add_meta(render(block), UNKNOWN)
