"""Read Codex's history.jsonl, for the prompts of sessions whose rollouts are gone."""

import re
from collections.abc import Iterator

from indexing.message import make_id
from indexing.sources.builder import MessageBuilder
from indexing.sources.events import SourceEvent
from indexing.sources.formats.codex_history import SPEC
from indexing.sources.inputs import SourceInput, SourcePath, children, folder_of
from indexing.sources.readers.json_lines import JsonLinesReader
from indexing.sources.readers.json_values import as_string, render, utc_stamp

SOURCE = SPEC.name

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the prompts that have no rollout on disk."""
    home = folder_of(source.location)
    on_disk = {*_threads(home / "sessions", 3), *_threads(home / "archived_sessions", 0)}
    with source.open() as file:
        lines = JsonLinesReader(source, file)
        # Identical lines share their second, so they are consecutive.
        previous, identical = lines.resume(("", 0))
        held = None
        for fields in lines.objects():
            if not isinstance(fields, dict):
                yield fields
                continue
            session = as_string(fields.get("session_id"))
            if session in on_disk:
                # The rollout may be deleted unread, so every reading looks at this line again.
                held = held or (previous, identical)
                lines.hold()
                continue
            try:
                ts = utc_stamp(fields.get("ts"))
            except ValueError as error:
                yield lines.problem(error)
                continue
            text = render(fields.get("text", fields))
            key = make_id(SOURCE, session, ts, text)
            previous, identical = key, identical + 1 if key == previous else 0
            builder = MessageBuilder(SOURCE, "Codex", session, ts=ts, seq=None)
            yield from builder.prompt(make_id(key, identical), text)
        yield from lines.finish(held or (previous, identical))


def _threads(folder: SourcePath, depth: int) -> Iterator[str]:
    """Yield the thread ids in the names of the rollouts up to `depth` folders down."""
    for entry in children(folder):
        if ".jsonl" in entry.name:
            yield from re.findall(_UUID, entry.name)
        elif depth:
            yield from _threads(entry, depth - 1)
