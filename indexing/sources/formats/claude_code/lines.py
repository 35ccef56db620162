"""Decode the lines of a Claude Code transcript, including damaged ones."""

from typing import Any

import msgspec

from indexing.sources.builder import UNKNOWN
from indexing.sources.readers.json_lines import parse_object


class _Body(msgspec.Struct, gc=False):
    content: Any = None
    model: str | None = None
    id: Any = None
    usage: Any = None


class TranscriptLine(msgspec.Struct, rename="camel", gc=False):
    """The fields of a transcript line that most lines need, for fast typed decoding."""

    type: str = UNKNOWN
    uuid: str | None = None
    parent_uuid: str | None = None
    logical_parent_uuid: str | None = None
    session_id: str | None = None
    timestamp: Any = None
    cwd: str | None = None
    git_branch: str | None = None
    agent_id: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    entrypoint: str | None = None
    origin: Any = None
    message: _Body | None = None


_FIELDS = msgspec.structs.fields(TranscriptLine)
decode_line = msgspec.json.Decoder(TranscriptLine).decode


def decode_loosely(raw: bytes) -> TranscriptLine:
    """Decode a line with lone surrogates, invalid bytes or wrong types. Raises ValueError."""
    fields = parse_object(raw)
    line = TranscriptLine()
    for field in _FIELDS:
        if field.encode_name in fields:
            try:
                setattr(line, field.name, msgspec.convert(fields[field.encode_name], field.type))
            except (msgspec.ValidationError, UnicodeError):
                continue  # left at its default; a line without its message is kept whole
    return line


def after_torn_write(raw: bytes) -> bytes:
    """Return the complete line that follows a torn write on the same line, if any."""
    start = raw.rfind(b'{"parentUuid"')
    if start <= 0 or not raw.endswith(b"\n"):
        return b""
    try:
        parse_object(raw[start:])
    except ValueError:
        return b""
    return raw[start:]
