"""Tell JSON Lines, JSON documents and other text apart by a file's first bytes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from itertools import islice
from typing import Any

from indexing.sources.inputs import SourceInput
from indexing.sources.readers.json_lines import JsonLinesReader
from indexing.sources.readers.json_values import utc_stamp

_HEAD_BYTES = 1 << 16
_SAMPLES = 200
# Leading comments and Markdown fences are ignored here; the reader reports them as unreadable.
_PREAMBLE = rb"^(?:(?:#|//|```)[^\n]*\n\s*)+"


class FileShape(Enum):
    """A file's overall syntax."""

    EMPTY = auto()
    LINES = auto()
    DOCUMENT = auto()
    OTHER = auto()


def shape_of(source: SourceInput) -> FileShape:
    """Return a file's shape, judged from its first 64 KB."""
    with source.open() as file:
        head = file.read(_HEAD_BYTES)
    text = head.strip()
    if not text:
        return FileShape.EMPTY if len(head) < _HEAD_BYTES else FileShape.LINES
    text = re.sub(_PREAMBLE, b"", text)
    first, _, rest = text.partition(b"\n")
    first = first.rstrip()
    # A log's line may start with its time in brackets.
    if re.match(rb'\[\s*([{\[\]"]|[\d.]+\s*(,|\]\s*$|$)|null|$)', text):
        return FileShape.DOCUMENT
    if text.startswith(b"{"):
        spread_over_lines = first.endswith((b"{", b"[", b",")) and not rest.startswith(b'{"')
        oddly_separated = b"}\r{" in first or first.endswith(b"},")
        return FileShape.DOCUMENT if spread_over_lines or oddly_separated else FileShape.LINES
    # JSON Lines with a damaged first line, rather than a table with JSON in a cell.
    objects = text.count(b'\n{"')
    return FileShape.LINES if objects and objects * 2 >= text.count(b"\n") else FileShape.OTHER


def samples(source: SourceInput, shape: FileShape) -> Iterator[dict[str, Any]]:
    """Yield the first JSON objects that can be parsed."""
    if shape is FileShape.LINES:
        with source.open() as file:
            found = islice(JsonLinesReader(source, file).objects(), _SAMPLES)
            yield from (fields for fields in found if isinstance(fields, dict))
    elif shape is FileShape.DOCUMENT:
        from indexing.sources.readers import json_documents

        pieces = islice(json_documents.objects(source), _SAMPLES)
        yield from (piece[1] for piece in pieces if isinstance(piece, tuple))


def first_time(source: SourceInput, *names: str) -> str:
    """Return the first valid time under one of these keys, or else the file's modification time."""
    for fields in samples(source, shape_of(source)):
        for name in names:
            with suppress(ValueError):
                return utc_stamp(fields.get(name))
    return utc_stamp(int(source.modified()))
