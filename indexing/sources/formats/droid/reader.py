"""Read a Factory Droid session, and the settings file that has its model and tokens."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from indexing.message import make_id
from indexing.sources.builder import COMPACTION, CONTEXT, NOTICE, UNKNOWN, MessageBuilder
from indexing.sources.events import SourceEvent
from indexing.sources.formats.claude_blocks import split_prompt
from indexing.sources.formats.content_blocks import ExitFooter, content_events, counted_usage
from indexing.sources.formats.droid import SPEC
from indexing.sources.formats.event_logs import (
    EventLogState,
    file_stem,
    read_event_log,
    side_object,
)
from indexing.sources.inputs import SourceInput, folder_of
from indexing.sources.readers.json_values import as_object, as_string, render, unique_key, without

_ATTACHED_FILE = r"Contents of (?:[/~]|[A-Za-z]:\\|\S+ \(lines )[^\n]*:\n"
_NOTICES = ("Request cancelled by user", "Request interrupted by user")
_EXIT_FOOTER = ExitFooter(SPEC, r"\[Process exited with code (-?\d{1,9})\]\s*\Z")
_COUNTS = "inputTokens outputTokens cacheReadTokens cacheCreationTokens"


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of the lines after the cursor."""
    settings = side_object(folder_of(source.location), f"{file_stem(source)}.settings.json")
    builder = MessageBuilder(SPEC.name, "Droid", file_stem(source))
    convert, closing = partial(_line, settings), partial(_totals, settings)
    return read_event_log(source, builder, ("timestamp",), convert, closing)


def _line(
    settings: dict[str, Any], state: EventLogState, line: dict[str, Any]
) -> Iterator[SourceEvent]:
    builder, kind = state.builder, as_string(line.get("type")) or UNKNOWN
    if kind == "session_start":
        own, caller = as_string(line.get("id")), as_string(line.get("callingSessionId"))
        builder.session, builder.agent = caller or own or builder.session, caller and own
        builder.project = as_string(line.get("cwd"))
        titles = (as_string(line.get(name)) for name in ("sessionTitle", "title"))
        if title := next((text for text in titles if text and text != "New Session"), None):
            yield builder.title(title)
        builder.seq = 1  # reserved for the title, which may be added later
        return
    own = as_string(line.get("id")) or render(line.get("timestamp"))
    key, message = state.key(unique_key(own, builder.session)), as_object(line.get("message"))
    if kind == "message" and "content" in message:
        builder.model = as_string(message.get("modelId")) or as_string(settings.get("model"))
        role = "system" if message.get("visibility") == "llm_only" else message.get("role")
        yield from content_events(
            builder, key, role, message["content"], split=_split, exit_footer=_EXIT_FOOTER
        )
    elif kind == "compaction_state":
        yield builder.meta(key, render(line.get("summaryText") or line), COMPACTION)
    elif kind != "todo_state":  # it repeats the TodoWrite call
        yield builder.meta(key, render(without(line, "type", "id", "timestamp")), kind)


def _split(text: str) -> list[tuple[str, str | None]]:
    if text.strip() in _NOTICES or text.lstrip().startswith("<system-notification>"):
        return [(text, NOTICE)]
    return [(text, CONTEXT)] if re.match(_ATTACHED_FILE, text) else split_prompt(text)


def _totals(settings: dict[str, Any], builder: MessageBuilder) -> Iterator[SourceEvent]:
    key = make_id(SPEC.name, builder.agent or builder.session, "totals")
    yield from builder.usage(key, counted_usage(settings.get("tokenUsage"), _COUNTS, key))
