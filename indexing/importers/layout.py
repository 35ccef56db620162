"""How a file is laid out, going by its first bytes."""

from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from itertools import islice
from typing import Any

from indexing.importers.inputs import Input
from indexing.importers.json_lines import Lines
from indexing.importers.values import utc_stamp

_HEAD_BYTES = 1 << 16
_SAMPLES = 200


class Layout(Enum):
    EMPTY = auto()
    LINES = auto()
    DOCUMENT = auto()
    OTHER = auto()


def layout_of(source: Input) -> Layout:
    with source.open() as file:
        head = file.read(_HEAD_BYTES)
    text = head.strip()
    if not text:
        return Layout.EMPTY if len(head) < _HEAD_BYTES else Layout.LINES
    first, _, rest = text.partition(b"\n")
    first = first.rstrip()
    if text.startswith(b"[") and text[1:].lstrip()[:1] in b'{]"0123456789[n':
        return Layout.DOCUMENT
    if text.startswith(b"{"):
        # Spread over lines, or with bare carriage returns or commas between its objects.
        spread = first.endswith((b"{", b"[", b",")) and not rest.startswith(b'{"')
        return (
            Layout.DOCUMENT if spread or b"}\r{" in first or first.endswith(b"},") else Layout.LINES
        )
    return (
        Layout.LINES
        if b'\n{"' in text and text.count(b'\n{"') * 2 >= text.count(b"\n")
        else Layout.OTHER
    )


def samples(source: Input, layout: Layout) -> Iterator[dict[str, Any]]:
    """The first objects that can be read."""
    if layout is Layout.LINES:
        with source.open() as file:
            found = islice(Lines(source, file).objects(), _SAMPLES)
            yield from (fields for fields in found if isinstance(fields, dict))
    elif layout is Layout.DOCUMENT:
        from indexing.importers import json_documents

        pieces = islice(json_documents.objects(source), _SAMPLES)
        yield from (piece[1] for piece in pieces if isinstance(piece, tuple))


def first_time(source: Input, *names: str) -> str:
    """The first time that a file gives under one of these names, or else when it was saved."""
    for fields in samples(source, layout_of(source)):
        for name in names:
            with suppress(ValueError):
                return utc_stamp(fields.get(name))
    return utc_stamp(int(source.modified()))
