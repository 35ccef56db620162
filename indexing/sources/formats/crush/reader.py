"""Read a project's Crush database."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

from indexing.message import make_id
from indexing.sources.builder import COMMAND, COMMAND_OUTPUT, COMPACTION, NOTICE, MessageBuilder
from indexing.sources.events import SourceEvent
from indexing.sources.formats.content_blocks import (
    ExitFooter,
    call_block,
    content_events,
    counted_usage,
    result_block,
)
from indexing.sources.formats.crush import SPEC, listed_projects
from indexing.sources.formats.session_tables import SessionTables, json_cell, read_changed_sessions
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.json_values import as_list, as_object, as_string, render, unique_key

_COUNTS = "prompt_tokens completion_tokens"
_SESSION = f"id parent_session_id title {_COUNTS}"
_MESSAGE = "id role parts model created_at is_summary_message"
_UNTITLED = ("New Session", "Untitled Session")
_EXIT_FOOTER = ExitFooter(SPEC, r"(?:\A|\n)Exit code (-?\d{1,9})\s*(?:<cwd>.*</cwd>\s*)?\Z")


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of each changed session."""
    folder = os.path.dirname(os.path.abspath(source.name))
    parent, name = os.path.split(folder)
    project = parent if name == ".crush" else listed_projects().get(folder)
    return read_changed_sessions(source, _summaries, partial(_session, project))


def _summaries(tables: SessionTables) -> dict[Any, Any]:
    described = {row.get("id"): row for row in tables.rows("sessions", _SESSION)}
    counted = tables.summaries("messages", "session_id", growing="parts")
    return {id: (summary, described.get(id)) for id, summary in counted.items()}


def _session(project: str | None, tables: SessionTables, id: Any) -> Iterator[SourceEvent]:
    info = tables.row("sessions", _SESSION, "id", id)
    parent = as_string(info.get("parent_session_id"))
    builder = MessageBuilder(SPEC.name, "Crush", parent or str(id), project, parent and str(id))
    title = as_string(info.get("title"))
    for n, row in enumerate(tables.rows("messages", _MESSAGE, "session_id", id, "created_at")):
        yield from tables.set_time(builder, row.get("created_at"))
        if not n and title and title not in _UNTITLED:
            yield builder.title(title)
        builder.seq = builder.seq or 1  # reserved for the title, which may be added later
        builder.model = as_string(row.get("model")) or builder.model
        key = make_id(SPEC.name, unique_key(render(row.get("id") or n), str(id)))
        yield from _message(builder, key, row)
    key = make_id(SPEC.name, id, "totals")
    yield from builder.usage(key, counted_usage(info, _COUNTS, key)) if builder.ts else ()


def _message(builder: MessageBuilder, key: str, row: dict[str, Any]) -> Iterator[SourceEvent]:
    blocks: list[object] = []
    for n, item in enumerate(as_list(json_cell(row.get("parts")))):
        kind, data = as_object(item).get("type"), as_object(as_object(item).get("data"))
        if kind == "shell_command":
            command = "!" + render(data.get("command", ""))
            yield from builder.prompt(make_id(key, COMMAND, n), command, COMMAND)
            if output := data.get("output"):
                yield builder.meta(make_id(key, COMMAND_OUTPUT, n), render(output), COMMAND_OUTPUT)
        elif kind == "tool_call":
            if data.get("finished") is not False or data.get("input"):
                blocks.append(call_block(data.get("id"), data.get("name"), data.get("input")))
        elif kind == "tool_result":
            call_id, failed = data.get("tool_call_id"), data.get("is_error")
            blocks.append(result_block(call_id, data.get("content"), failed, data.get("name")))
        elif kind == "finish":
            if error := [render(data[name]) for name in ("message", "details") if data.get(name)]:
                blocks.append({"type": NOTICE, "text": "\n".join(error)})
        elif kind == "binary":
            blocks.append(
                {"type": "image", "mimeType": data.get("MIMEType"), "data": data.get("Data")}
            )
        else:
            blocks.append(data | {"type": kind} if data else item)
    role = "system" if row.get("is_summary_message") else row.get("role")
    yield from content_events(builder, key, role, blocks, kind=COMPACTION, exit_footer=_EXIT_FOOTER)
