"""Read a JSON Lines log in which each line is one event of one session."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from indexing.message import make_id
from indexing.sources.builder import MessageBuilder
from indexing.sources.events import SourceEvent
from indexing.sources.inputs import SourceInput, SourcePath, side_file
from indexing.sources.readers.file_shape import first_time
from indexing.sources.readers.json_lines import JsonLinesReader, parse_object

_REMEMBERED_KEYS = 200


class EventLogState(msgspec.Struct, omit_defaults=True):
    """What a reader remembers between lines. It is stored in cursors."""

    builder: MessageBuilder
    occurrences: dict[str, int] = {}
    leaf: str | None = None
    """The previous line's own id."""
    is_fork: bool = False
    awaited: list[int] = []
    """Checksums of the prompts that a later line will repeat."""

    def key(self, *parts: object) -> str:
        """Return a key for a line, which differs from those of recent lines with the same parts."""
        key = make_id(self.builder.source, *parts)
        count = self.occurrences[key[:10]] = self.occurrences.pop(key[:10], 0) + 1
        if len(self.occurrences) > _REMEMBERED_KEYS:
            del self.occurrences[next(iter(self.occurrences))]
        return make_id(key, count)


ConvertLine = Callable[[EventLogState, dict[str, Any]], Iterator[SourceEvent]]


def read_event_log(
    source: SourceInput,
    builder: MessageBuilder,
    times: tuple[str, ...],
    convert: ConvertLine,
    closing: Callable[[MessageBuilder], Iterator[SourceEvent]] | None = None,
) -> Iterator[SourceEvent]:
    """Yield the events of each new line, timed by the first of the keys `times` that it has.

    `closing` adds what the files beside the log say about the session, such as its title.
    """
    with source.open() as file:
        lines = JsonLinesReader(source, file)
        state = lines.resume(EventLogState(builder))
        builder = state.builder
        for fields in lines.objects():
            if not isinstance(fields, dict):
                yield fields
                continue
            time = next((fields[name] for name in times if name in fields), None)
            yield from builder.set_time(time, source, lines.number)
            builder.ts = builder.ts or first_time(source, *times)
            yield from convert(state, fields)
        if closing and builder.seq:
            yield from closing(msgspec.structs.replace(builder, seq=None))
        yield from lines.finish(state)


def side_object(folder: SourcePath, name: str) -> dict[str, Any]:
    """Return the JSON object in a file beside a log, or an empty one if it cannot be read."""
    with suppress(ValueError):
        return parse_object((side_file(folder, name) or b"").removeprefix(b"\xef\xbb\xbf"))
    return {}


def file_stem(source: SourceInput) -> str:
    """Return a log's name without its suffixes."""
    return source.location.name.partition(".json")[0]
