"""Read the `store.db` of Cursor's CLI: JSON messages, ordered by a protobuf root."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import apsw

from indexing.records import dumps
from indexing.sources.events import SourceCursor, SourceEvent
from indexing.sources.formats.cursor.messages import (
    conversation,
    new_builder,
    prompt_time,
    user_text,
    without_keys,
)
from indexing.sources.formats.editor_chats import side_json
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.json_lines import parse_object
from indexing.sources.readers.json_values import as_object, as_string

_MESSAGE, _SUBTREE, _INLINE = 1, 2, 4
_HASH_BYTES = 32


def read(source: SourceInput, connection: apsw.Connection) -> Iterator[SourceEvent]:
    """Yield the events of the store's one chat."""
    meta = _meta(source.name, connection)
    messages = _messages(connection, meta)
    texts = list(map(user_text, messages))
    named = re.search(r"(?m)^Workspace Path: (.+)$", "\n".join(texts))
    project = as_string(meta.get("cwd")) or (named[1].strip() if named else None)
    parent = as_string(as_object(meta.get("subagentInfo")).get("parentAgentId"))
    builder = new_builder(meta["agentId"], parent, project)
    model = as_string(meta.get("lastUsedModel"))
    builder.model = None if model == "default" else model
    # What a later read adds was said since the last one.
    created = None if source.cursor else meta.get("createdAt")
    builder.start_at(source, *map(prompt_time, texts), created)
    if messages:
        yield from builder.add_title(None if meta.get("name") == "New Agent" else meta.get("name"))
    yield from conversation(builder, messages, {})
    yield SourceCursor(b"read")


def rows(path: str, connection: apsw.Connection) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the chat in order and as plain JSON, so that `forget` can reach all of it."""
    meta = _meta(path, connection)
    for n, message in enumerate(_messages(connection, meta)):
        yield "blobs", {"id": str(n), "data": dumps(message).decode()}
    meta.pop("latestRootBlobId", None)
    yield "meta", {"key": "0", "value": dumps(meta).decode()}


def _meta(path: str, connection: apsw.Connection) -> dict[str, Any]:
    folder = Path(path).absolute().parent
    beside = as_object(side_json(folder, "meta.json"))
    meta: dict[str, Any] = {}
    for (value,) in connection.execute("SELECT CAST(value AS BLOB) FROM meta WHERE key = '0'"):
        with suppress(ValueError, AttributeError):
            meta = parse_object(value if value.startswith(b"{") else bytes.fromhex(value.decode()))
    return dict(without_keys(meta)) | {
        "agentId": as_string(meta.get("agentId")) or folder.name,
        "name": beside.get("title") or meta.get("name"),
        "cwd": beside.get("cwd") or meta.get("cwd"),
        "createdAt": meta.get("createdAt") or beside.get("createdAtMs"),
    }


def _messages(connection: apsw.Connection, meta: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the messages that the root lists, or else all of them in the order of writing."""
    found = list(_tree(connection, as_string(meta.get("latestRootBlobId")) or "", set()))
    if not found:
        sql = "SELECT CAST(data AS BLOB) FROM blobs ORDER BY rowid"
        found = [message for (data,) in connection.execute(sql) for message in _parsed(data)]
    return found


def _tree(connection: apsw.Connection, id: str, above: set[str]) -> Iterator[dict[str, Any]]:
    sql = "SELECT CAST(data AS BLOB) FROM blobs WHERE id = ? LIMIT 1"
    data = connection.execute(sql, (id.encode(errors="replace").decode(),)).get or b""
    if data.startswith(b"{"):
        yield from _parsed(data)
    elif id not in above and len(above) < 10_000:
        above.add(id)
        for number, value in _protobuf_fields(data):
            if number in (_MESSAGE, _SUBTREE) and len(value) == _HASH_BYTES:
                yield from _tree(connection, value.hex(), above)
            elif number == _INLINE:
                yield from _parsed(value)


def _parsed(data: bytes | None) -> list[dict[str, Any]]:
    with suppress(ValueError):
        if data and data.startswith(b"{") and "role" in (message := parse_object(data)):
            return [without_keys(message)]
    return []


def _protobuf_fields(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the number and bytes of each length-delimited field, up to any damage."""
    position = 0
    while position < len(data):
        tag, position = _varint(data, position)
        if (wire_type := tag & 7) == 0:
            _, position = _varint(data, position)
        elif wire_type == 2:
            size, position = _varint(data, position)
            yield tag >> 3, data[position : position + size]
            position += size
        elif wire_type in (1, 5):
            position += 8 if wire_type == 1 else 4
        else:
            return


def _varint(data: bytes, position: int) -> tuple[int, int]:
    value = 0
    for n, byte in enumerate(data[position : position + 10]):
        value |= (byte & 0x7F) << 7 * n
        if byte < 0x80:
            return value, position + n + 1
    return value, len(data)
