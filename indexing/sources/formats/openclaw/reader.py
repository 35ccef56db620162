"""Read OpenClaw's sessions with pi's reader, and set apart what its channels add to prompts."""

import re
from collections.abc import Iterator
from typing import Any

import zstandard

from indexing.message import PROGRAM
from indexing.sources.builder import CONTEXT, MessageBuilder
from indexing.sources.events import SourceEvent
from indexing.sources.formats.event_logs import EventLogState, file_stem, read_event_log
from indexing.sources.formats.openclaw import SPEC
from indexing.sources.formats.pi.reader import entry_events, split_skill
from indexing.sources.formats.session_tables import SessionTables, read_changed_sessions
from indexing.sources.inputs import MAX_ITEM_BYTES, SourceInput
from indexing.sources.readers.json_lines import parse_object
from indexing.sources.readers.json_values import as_object

_CHANNELS = "Telegram|WhatsApp|Discord|Slack|Signal|iMessage|WebChat|Matrix|Teams|Google Chat"
_HEADER = (
    r"(?:[^\n]{1,60} \(untrusted[^\n)]*\):\n```json\n(?s:.*?)\n```\s*"
    r"|System(?: \(untrusted\))?: \[[^\n]*\n\s*"
    rf"|\[(?:{_CHANNELS}) [^\]\n]*\]\s*"
    r"|\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]*\]\s*)*+"
)
_FOOTER = r"\n\[message_id: [^\]\n]*\]\s*\Z"
_SCHEDULED = (
    "[cron:",
    "[Subagent Context]",
    "[OpenClaw heartbeat",
    "Read HEARTBEAT.md",
    "A new session was started via /new",
    "Pre-compaction memory flush",
)


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of a session file, or of the changed sessions in a database."""
    if source.is_database():
        return read_changed_sessions(source, _summaries, session_events)
    builder = MessageBuilder(SPEC.name, "OpenClaw", file_stem(source))
    return read_event_log(source, builder, ("timestamp",), _entry)


def _entry(state: EventLogState, entry: dict[str, Any]) -> Iterator[SourceEvent]:
    message = as_object(entry.get("message"))
    if message.get("model") == "delivery-mirror":  # a note of what was sent to a channel
        entry = entry | {"message": message | {"role": "custom", "model": None}}
    return entry_events(_split, state, entry)


def _split(text: str) -> list[tuple[str, str | None]]:
    start = header.end() if (header := re.match(_HEADER, text)) else 0
    end = footer.start() if (footer := re.compile(_FOOTER).search(text, start)) else len(text)
    if text.startswith(_SCHEDULED, start):
        return [(text, PROGRAM)]
    return [(text[:start], CONTEXT), *split_skill(text[start:end]), (text[end:], CONTEXT)]


def _summaries(tables: SessionTables) -> dict[Any, Any]:
    return tables.summaries("transcript_events", "session_id")


def session_events(tables: SessionTables, session: Any) -> Iterator[SourceEvent]:
    """Yield the events of one session in the database."""
    state = EventLogState(MessageBuilder(SPEC.name, "OpenClaw", str(session)))
    columns = "session_id seq event_json event_zstd"
    for row in tables.rows("transcript_events", columns, "session_id", session, order="seq"):
        try:
            entry = parse_object(data := _event_bytes(row))
            # The original keeps it unpacked, where `forget` can reach it.
            row.update(event_json=data.decode("utf-8", "surrogateescape"), event_zstd=None)
        except (ValueError, zstandard.ZstdError) as error:
            yield tables.source.problem(None, f"event {row.get('seq')} of {session}: {error}")
            continue
        yield from tables.set_time(state.builder, entry.get("timestamp"))
        yield from _entry(state, entry)


def _event_bytes(row: dict[str, Any]) -> bytes:
    if not row.get("event_json") and isinstance(packed := row.get("event_zstd"), bytes):
        return zstandard.ZstdDecompressor().stream_reader(packed).read(MAX_ITEM_BYTES)
    event = row.get("event_json")
    return event if isinstance(event, bytes) else str(event).encode("utf-8", "surrogateescape")
