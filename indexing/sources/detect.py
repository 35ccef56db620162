"""Reading any file: tell its format, and hand it to that format's importer."""

import os
from collections.abc import Iterator
from datetime import UTC, tzinfo
from importlib import import_module
from typing import Any

from indexing.sources.events import ReadNote, ReadProblem, SourceEvent
from indexing.sources.inputs import SQLITE, SourceInput
from indexing.sources.readers.file_shape import FileShape, samples, shape_of
from indexing.sources.readers.json_lines import JsonLinesReader
from indexing.sources.readers.json_values import shown

# A format's module, which has `read(source)`, and sets of keys that mark an object as its own.
_IMPORTERS: dict[str, tuple[str, tuple[str, ...]]] = {
    "claude-code": (
        "claude_code",
        (
            *("type uuid message", "type parentUuid", "type leafUuid", "type messageId snapshot"),
            *("type sessionId operation", "type sessionId message", "type agentId key"),
            *("type aiTitle", "type customTitle", "type permissionMode"),
        ),
    ),
    "claude-code-history": ("claude_code_history", ("display timestamp",)),
    "codex": ("codex", ("type payload", "id instructions", "record_type", "id thread_name")),
    "gemini": ("gemini", ("sessionId projectHash", "sessionId startTime", "$set")),
    "opencode": ("opencode", ("info messages",)),
    "chatgpt": ("chatgpt", ("mapping",)),
    "claude-ai": ("claude_ai", ("chat_messages",)),
    "generic": ("generic", ()),
    "lossless-memory": ("generic", ()),
}
FORMATS: tuple[str, ...] = tuple(_IMPORTERS)

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")


def read(
    path: str,
    *,
    format: str | None,
    zone: tzinfo,
    cursor: bytes | None = None,
    day_first: bool | None = None,
) -> Iterator[SourceEvent]:
    """What a file holds beyond `cursor`. Bad input gives a Problem, and the rest is taken."""
    source = SourceInput(path, zone, cursor, day_first)
    try:
        if format is not None and format not in _IMPORTERS:
            yield ReadProblem(path, None, f"no format {format!r}; there are {', '.join(FORMATS)}")
        elif os.path.isdir(path):
            os.scandir(path).close()  # to report one that may not be read
            yield from _import("opencode", source)
        elif (head := _head(path)).startswith(_ZIP):
            from indexing.sources.readers import zips

            yield from zips.read(source, lambda member: _read_member(member, format))
        elif head == SQLITE:
            yield from _import("opencode", source)
        elif head:
            format = format or _detect(source)
            yield from _import(format, source) if format else _explain(source)
    except (OSError, UnicodeError) as error:
        yield ReadProblem(path, None, getattr(error, "strerror", None) or str(error))


def is_other_json(path: str) -> bool:
    """Whether a file is sound JSON that holds no conversation, such as settings."""
    source = SourceInput(path, UTC)
    try:
        return not _detect(source) and not _first_fault(source)
    except (OSError, UnicodeError):
        return False


def _head(path: str) -> bytes:
    with open(path, "rb", 0) as file:
        return file.read(len(SQLITE))


def _import(format: str, source: SourceInput) -> Iterator[SourceEvent]:
    events: Iterator[SourceEvent] = import_module(
        f"{__package__}.formats.{_IMPORTERS[format][0]}"
    ).read(source)
    return events


def _read_member(member: SourceInput, format: str | None) -> Iterator[SourceEvent]:
    """An export holds more than conversations: what is sound but something else is passed over."""
    if detected := _detect(member):
        yield from _import(format or detected, member)
    elif fault := _first_fault(member):
        yield fault


def _detect(source: SourceInput) -> str | None:
    layout = shape_of(source)
    for fields in samples(source, layout):
        if format := _format_of(fields):
            return format
    if layout is FileShape.OTHER:
        from indexing.sources.formats import generic

        return "generic" if generic.is_table(source) else None
    return None


def _format_of(fields: dict[str, Any]) -> str | None:
    if {"ts", "role", "text"} <= fields.keys():
        return "generic"  # whatever else it holds
    for format, (_, marks) in _IMPORTERS.items():
        if any(fields.keys() >= set(mark.split()) for mark in marks):
            return format
    from indexing.sources.formats import generic

    return "generic" if generic.recognises(fields) else None


def _first_fault(source: SourceInput) -> ReadProblem | ReadNote | None:
    """Why a file that begins like JSON gave no object at all."""
    layout = shape_of(source)
    if next(samples(source, layout), None) is not None:
        return None
    if layout is FileShape.DOCUMENT:
        from indexing.sources.readers import json_documents

        found = (
            piece for piece in json_documents.objects(source) if isinstance(piece, ReadProblem)
        )
        return next(found, None)
    if layout is FileShape.LINES:
        with source.open() as file:
            lines = JsonLinesReader(source, file)
            for event in lines.objects():
                if isinstance(event, ReadNote) and source.name.lower().endswith(".json"):
                    return lines.problem("not valid JSON: damaged or cut short")
                if not isinstance(event, dict):
                    return event
            return next((e for e in lines.finish(None) if isinstance(e, ReadProblem)), None)
    return None


def _explain(source: SourceInput) -> Iterator[SourceEvent]:
    layout = shape_of(source)
    first = next(samples(source, layout), None)
    if fault := _first_fault(source):
        yield fault
    elif first is not None and "data_files" in first:
        yield source.problem(None, "a list of links: download the conversations zip that it names")
    elif first is not None or layout is FileShape.OTHER:
        needs = "an assistant's log or export, nor JSON or CSV with ts, role and text"
        has = f" (its fields: {shown(', '.join(first))})" if first else ""
        yield source.problem(None, f"unknown format: not {needs}{has}")
