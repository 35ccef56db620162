"""Convert Zed's threads to records. Each is one JSON document, whose messages have no times."""

import re
from collections.abc import Iterator
from typing import Any

import apsw
import zstandard

from indexing.message import Message, make_id
from indexing.sources.builder import ATTACHMENT, COMPACTION, CONTEXT, UNKNOWN
from indexing.sources.events import SourceCursor, SourceEvent
from indexing.sources.formats.claude_blocks import token_usage
from indexing.sources.formats.editor_chats import ChatBuilder, noting_estimates, objects_in
from indexing.sources.formats.zed import COLUMNS, SPEC
from indexing.sources.inputs import MAX_ITEM_BYTES, SourceInput, too_long
from indexing.sources.readers.json_lines import parse_object
from indexing.sources.readers.json_values import (
    as_list,
    as_object,
    as_string,
    blob_from_base64,
    render,
)
from indexing.sources.readers.sqlite import encode_rows, open_database, read_schema

Fields = dict[str, Any]

_LATER_COLUMNS = {"parent_id", "folder_paths", "created_at"}
_EXIT_CODE = r"(?s)Command .{0,2000}? failed with exit code (-?\d{1,9})\b"


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of the threads that changed since the cursor, which has a mark of each."""
    return noting_estimates(_read(source))


def _read(source: SourceInput) -> Iterator[SourceEvent]:
    if not source.is_database():
        if source.head_text().strip():
            yield source.problem(None, "not a database, which Zed's threads are")
        return
    with open_database(source.name) as connection:
        if not COLUMNS.issubset(read_schema(connection).get("threads", ())):
            yield source.problem(None, "unknown format: a database, but not Zed's")
            return
        known, marks = set((source.cursor or b"").decode("ascii", "replace").split()), []
        sql = "SELECT rowid, id, updated_at, octet_length(data) FROM threads"
        listed: list[Any] = connection.execute(sql).fetchall()
        for number, id, *state in listed:
            marks += [thread := make_id(id)[:12], version := make_id(id, state)[:12]]
            if version in known:
                continue
            try:
                row = _row(connection, id)
                document = parse_object(row["data"].encode("utf-8", "surrogateescape"))
            except ValueError as error:
                yield source.problem(number, f"thread {id}: {error}")
            else:
                yield from _thread(source, row, document, is_new=thread not in known)
        yield SourceCursor(" ".join(marks).encode())


def dump_thread(path: str, id: str) -> bytes:
    """Return a thread's row, unpacked so that `forget` can reach its text."""
    with open_database(path) as connection:
        try:
            return encode_rows([("threads", _row(connection, id))])
        except ValueError:
            return b""


def _row(connection: apsw.Connection, id: object) -> Fields:
    """Return a thread's row as text, with its data unpacked. Raises ValueError."""
    names = sorted((COLUMNS | _LATER_COLUMNS) & read_schema(connection)["threads"])
    columns = ", ".join(f"CAST({name} AS BLOB)" for name in names)
    sql = f"SELECT {columns} FROM threads WHERE id = ?"
    if not (values := connection.execute(sql, (str(id),)).fetchone()):
        raise ValueError("it has no id")
    row: Fields = dict(zip(names, values, strict=True))
    if row["data_type"] == b"zstd" and row["data"]:
        try:
            with zstandard.ZstdDecompressor().stream_reader(row["data"]) as stream:
                row["data"] = b""
                while len(row["data"]) <= MAX_ITEM_BYTES and (chunk := stream.read(4 << 20)):
                    row["data"] += chunk
        except zstandard.ZstdError as error:
            raise ValueError(f"damaged Zstandard data: {error}") from None
        if len(row["data"]) > MAX_ITEM_BYTES:
            raise ValueError(too_long("its data"))
    row["data_type"] = b"json"
    return {name: (value or b"").decode("utf-8", "surrogateescape") for name, value in row.items()}


def _thread(
    source: SourceInput, row: Fields, document: Fields, *, is_new: bool
) -> Iterator[SourceEvent]:
    if not (messages := [_current_form(m) for m in as_list(document.get("messages"))]):
        return
    snapshot = as_object(document.get("initial_project_snapshot"))
    worktree = next(iter(objects_in(snapshot.get("worktree_snapshots"))), {})
    project = row.get("folder_paths", "").partition("\n")[0] or worktree.get("worktree_path")
    parent = row.get("parent_id") or as_object(document.get("subagent_context")).get(
        "parent_thread_id"
    )
    builder = ChatBuilder(SPEC.name, "Zed", as_string(parent) or row["id"], as_string(project))
    builder.agent = row["id"] if as_string(parent) else None
    builder.model = as_string(as_object(document.get("model")).get("model"))
    builder.git_branch = as_string(as_object(worktree.get("git_state")).get("current_branch"))
    # Only the first turn's time and the last one's are known, or that new turns are recent.
    created = (row.get("created_at"), snapshot.get("timestamp")) if is_new else ()
    builder.start_at(source, *created, row["updated_at"])
    yield from builder.add_title(row["summary"] if row["summary"] != "New Thread" else None)
    last_prompt = max((n for n, message in enumerate(messages) if "User" in message), default=0)
    for n, message in enumerate(messages):
        if n and n == last_prompt:
            builder.at(row["updated_at"], estimated=True)
        for kind, body in message.items():
            if kind == "User":
                yield from _prompt(builder, as_object(body))
            elif kind == "Agent":
                yield from _answer(builder, as_object(body))
            elif kind == "Compaction":
                yield from builder.add_meta(
                    render(as_object(body).get("Summary", body)), COMPACTION
                )
            elif kind != "Resume":
                yield from builder.add_meta(render(body), CONTEXT if kind == CONTEXT else UNKNOWN)
    key = make_id(SPEC.name, row["id"])
    yield from builder.usage(key, token_usage(document.get("cumulative_token_usage"), key))


def _current_form(message: object) -> Fields:
    """Return a message of any version as one of version 0.3.0."""
    if not isinstance(message, dict):
        return {render(message): message}
    if "role" not in message:
        return message
    content: list[Fields] = [
        {"Thinking": part} if part.get("type") == "thinking" else {"Text": part.get("text")}
        for part in objects_in(message.get("segments") or [message])
    ]
    role = str(message["role"]).lower()
    if role == "assistant":
        content += [{"ToolUse": use} for use in objects_in(message.get("tool_uses"))]
        results = {r.get("tool_use_id"): r for r in objects_in(message.get("tool_results"))}
        return {"Agent": {"content": content, "tool_results": results}}
    if role == "user" and not message.get("is_hidden"):
        return {"User": {"content": content}, CONTEXT: message.get("context") or ""}
    return {CONTEXT: content}


def _prompt(builder: ChatBuilder, message: Fields) -> Iterator[SourceEvent]:
    parts = objects_in(message.get("content"))
    text = "".join(as_string(part.get("Text")) or _mention(part.get("Mention")) for part in parts)
    yield from builder.begin_turn(text) if text.strip() else ()
    for part in parts:
        if image := blob_from_base64("image/png", as_object(part.get("Image")).get("source")):
            yield from builder.attachment(builder.content_id("image", image.name), "user", image)
        elif "Text" not in part:
            yield from builder.add_meta(render(part), ATTACHMENT if "Mention" in part else UNKNOWN)


def _mention(mention: object) -> str:
    """Return how a mentioned file, symbol or page was shown in the prompt."""
    uri = as_object(mention).get("uri")
    target = as_object(next(iter(as_object(uri).values()), None))
    name = target.get("name") or target.get("abs_path") or target.get("url") or uri
    return "@" + re.split(r"[/\\]", name.rstrip("/"))[-1] if isinstance(name, str) else ""


def _answer(builder: ChatBuilder, message: Fields) -> Iterator[Message]:
    results = as_object(message.get("tool_results"))
    for part in objects_in(message.get("content")):
        if "Text" in part:
            yield from builder.add_reply(part["Text"])
        elif "Thinking" in part:
            yield from builder.add_thinking(as_object(part["Thinking"]).get("text"))
        elif use := as_object(part.get("ToolUse")):
            yield from _tool(builder, use, as_object(results.get(as_string(use.get("id")) or "")))
        elif "RedactedThinking" not in part:
            yield from builder.add_meta(render(part), UNKNOWN)


def _tool(builder: ChatBuilder, use: Fields, result: Fields) -> Iterator[Message]:
    id, tool = builder.content_id("call", str(use.get("id"))), as_string(use.get("name"))
    given, output = use.get("input", {}), as_object(result.get("output"))
    if as_object(given).keys() == {"type", "value"} and given["type"] in ("json", "text"):
        given = given["value"]  # later versions wrap the arguments
    if isinstance(given, dict) and SPEC.tool_kind(tool) in ("edit", "write", "read"):
        given = _with_path_in_project(given, builder.project)
        # The model only describes some edits, and the result has what was changed.
        if given.keys().isdisjoint(("edits", "content")) and as_string(output.get("diff")):
            given |= {"diff": output["diff"]}
    yield builder.call(id, given, tool, id)
    if result:
        parts = as_list(result.get("content"))
        text = "\n".join(render(as_object(part).get("Text", part)) for part in parts)
        code, failed = re.match(_EXIT_CODE, text), result.get("is_error") is True
        yield builder.result(
            make_id(id, "result"), text, id, failed, exit_code=code and int(code[1])
        )


def _with_path_in_project(given: Fields, project: str | None) -> Fields:
    """Return arguments whose path no longer starts with the project folder's name, as Zed's do."""
    name, _, rest = (as_string(given.get("path")) or "").replace("\\", "/").partition("/")
    is_inside = name and rest and name == re.split(r"[/\\]", project or "")[-1]
    return given | {"path": rest} if is_inside else given
