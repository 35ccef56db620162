"""Read `llm`'s log: `responses` before version 0.32, and `turns` from then on.

Each row of either is one model call. Messages are shared between threads, so ids use the call's.
"""

from collections.abc import Iterator
from typing import Any

from indexing.clock import stamp_ms
from indexing.message import make_id
from indexing.sources.builder import ATTACHMENT, MessageBuilder, token_count
from indexing.sources.events import SourceEvent
from indexing.sources.formats.content_blocks import (
    call_block,
    content_events,
    counted_usage,
    result_block,
)
from indexing.sources.formats.llm import SPEC
from indexing.sources.formats.session_tables import SessionTables, json_cell, read_changed_sessions
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.json_values import as_list, as_object, as_string, render

_CALL = "id model resolved_model datetime_utc duration_ms input_tokens output_tokens"
_RESPONSE = f"{_CALL} conversation_id prompt system response reasoning"
_TURN = f"{_CALL} thread_id parent_message_hash tip_message_hash"
_OWNERS = {"responses": "conversation_id", "turns": "thread_id"}

_Messages = list[tuple[object, list[Any]]]
"""Each message's role and content blocks."""


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of each changed conversation."""
    return read_changed_sessions(source, _summaries, session_events)


def session_events(tables: SessionTables, id: Any) -> Iterator[SourceEvent]:
    """Yield the events of one conversation, which may have calls of both generations."""
    builder = MessageBuilder(SPEC.name, "llm", str(id))
    named = tables.row("conversations", "id name", "id", id) | tables.row(
        "threads", "id name", "id", id
    )
    calls: dict[Any, dict[str, Any]] = {}
    for table, columns in (("responses", _RESPONSE), ("turns", _TURN)):
        rows = tables.rows(table, columns, _OWNERS[table], id, "datetime_utc")
        # A call that belongs to no conversation is a session of its own.
        alone = (
            row for row in tables.rows(table, columns, "id", id) if not row.get(_OWNERS[table])
        )
        calls |= {row.get("id"): row for row in (*rows, *alone)}
    system = None
    for n, call in enumerate(calls.values()):
        yield from tables.set_time(builder, call.get("datetime_utc"))
        if not n and (title := as_string(named.get("name"))):
            yield builder.title(title)
        builder.seq = builder.seq or 1  # reserved for the title
        builder.model = as_string(call.get("resolved_model")) or as_string(call.get("model"))
        given, answer = (_turn if "tip_message_hash" in call else _response)(tables, call)
        if call.get("system") not in (None, system):
            given.insert(0, ("system", [system := call["system"]]))
        key = make_id(SPEC.name, call.get("id"))
        yield from _events(builder, make_id(key, "input"), given)
        if duration := token_count(call.get("duration_ms")):
            yield from tables.set_time(builder, stamp_ms(builder.ts) + duration)
        yield from _events(builder, make_id(key, "output"), answer)
        yield from builder.usage(key, counted_usage(call, "input_tokens output_tokens"))


def _summaries(tables: SessionTables) -> dict[Any, Any]:
    found: dict[Any, Any] = {}
    for table, owner in _OWNERS.items():
        for row in tables.rows(table, f"id {owner}"):
            found.setdefault(row.get(owner) or row.get("id"), []).append(row.get("id"))
    return found


def _events(builder: MessageBuilder, key: str, messages: _Messages) -> Iterator[SourceEvent]:
    roles = [role for role, _ in messages]
    for n, (role, blocks) in enumerate(messages):
        own = make_id(key, role, roles[:n].count(role))
        yield from content_events(builder, own, role, blocks, split=lambda text: [(text, None)])


def _response(tables: SessionTables, call: dict[str, Any]) -> tuple[_Messages, _Messages]:
    """Return the input and the answer of a row of `responses`."""

    def linked(table: str, columns: str) -> list[dict[str, Any]]:
        return tables.rows(table, f"response_id {columns}", "response_id", call.get("id"), "order")

    results = [
        result_block(
            row.get("tool_call_id"), row.get("output"), row.get("exception"), row.get("name")
        )
        for row in linked("tool_results", "name output tool_call_id exception")
    ]
    attached = [
        {"type": ATTACHMENT, "text": _fragment(tables, row.get("fragment_id"))}
        for row in linked("prompt_fragments", "fragment_id order")
    ] + [
        {"type": ATTACHMENT, "file": file.get("path") or file.get("url") or file.get("type")}
        for row in linked("prompt_attachments", "attachment_id order")
        for file in tables.rows("attachments", "id type path url", "id", row.get("attachment_id"))
    ]
    calls = [
        call_block(row.get("tool_call_id"), row.get("name"), row.get("arguments"))
        for row in linked("tool_calls", "name arguments tool_call_id")
    ]
    thinking = {"type": "thinking", "thinking": call.get("reasoning")}
    given: _Messages = [("tool", results), ("user", [*attached, *as_list(call.get("prompt"))])]
    return given, [("assistant", [thinking, *as_list(call.get("response")), *calls])]


def _turn(tables: SessionTables, call: dict[str, Any]) -> tuple[_Messages, _Messages]:
    """Return the input and the answer of a row of `turns`, from its chain of messages."""
    given: _Messages = []
    answer: _Messages = []
    side, hash, seen = (
        answer,
        call.get("tip_message_hash") or call.get("parent_message_hash"),
        set(),
    )
    while hash and hash not in seen:
        seen.add(hash)
        message = tables.row("messages", "hash parent_hash role", "hash", hash)
        side = given if hash == call.get("parent_message_hash") else side
        if side is given and message.get("role") == "assistant":
            break  # the previous call's answer
        columns = "message_hash position type tool_name text payload"
        parts = tables.rows("parts", columns, "message_hash", hash, "position")
        side.append((message.get("role"), [_block(tables, part) for part in parts]))
        hash = message.get("parent_hash")
    return given[::-1], answer[::-1]


def _block(tables: SessionTables, part: dict[str, Any]) -> dict[str, Any]:
    kind, payload = part.get("type"), as_object(json_cell(part.get("payload")))
    name, call_id = payload.get("name") or part.get("tool_name"), payload.get("tool_call_id")
    if kind == "tool_call":
        return call_block(call_id, name, payload.get("arguments"))
    if kind == "tool_result":
        output = payload.get("output", part.get("text"))
        return result_block(call_id, output, payload.get("exception"), name)
    if kind not in ("text", "reasoning"):
        return payload | {"type": kind}
    pieces = (
        _fragment(tables, piece["fragment"])
        if "fragment" in piece
        else render(piece.get("literal", ""))
        for piece in map(as_object, as_list(payload.get("text_ref")))
    )
    return {"type": kind, "text": part.get("text") or "".join(pieces)}


def _fragment(tables: SessionTables, id: object) -> str:
    found = tables.row("fragments", "id content", "id", id) if isinstance(id, int | str) else {}
    return as_string(found.get("content")) or ""
