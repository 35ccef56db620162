"""Claude Code's history.jsonl: the prompts of sessions whose transcripts are gone."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from indexing.message import make_id
from indexing.records import written_id
from indexing.sources.builder import UNKNOWN, MessageBuilder
from indexing.sources.events import SourceEvent
from indexing.sources.formats.claude_code_history import PASTE_PLACEHOLDER, SPEC
from indexing.sources.inputs import SourceInput, SourcePath, children, folder_of, side_file
from indexing.sources.readers.json_lines import JsonLinesReader
from indexing.sources.readers.json_values import blob, mapping, render, string, utc_stamp

SOURCE = SPEC.name


class _Run(NamedTuple):
    """Identical lines share their millisecond, so they follow one another."""

    id: str
    repeats: int


def read(source: SourceInput) -> Iterator[SourceEvent]:
    home = folder_of(source.place)
    on_disk = {
        transcript.name.removesuffix(".jsonl")
        for project in children(home / "projects")
        for transcript in children(project)
        if transcript.name.endswith(".jsonl")
    }
    with source.open() as file:
        lines = JsonLinesReader(source, file)
        previous, identical = lines.resume(_Run("", 0))
        held = None
        for fields in lines.objects():
            if not isinstance(fields, dict):
                yield fields
                continue
            session = string(fields.get("sessionId"))
            if session in on_disk:
                # The transcript may be deleted unread, so every reading looks at this line again.
                held = held or _Run(previous, identical)
                lines.hold()
                continue
            try:
                builder = MessageBuilder(SOURCE, "Claude", session, string(fields.get("project")))
                builder.ts = utc_stamp(fields.get("timestamp"))
            except ValueError as error:
                yield lines.problem(error)
                continue
            display = fields.get("display")
            written = {
                "ts": fields["timestamp"],
                "role": "user",
                "text": display,
                "session": session,
            }
            first = written_id(written, 0)
            previous, identical = first, identical + 1 if first == previous else 0
            builder.seq = None
            if isinstance(display, str):
                pastes = mapping(fields.get("pastedContents"))
                yield from _prompt(builder, written_id(written, identical), display, pastes, home)
            else:
                yield builder.meta(make_id(SOURCE, render(fields)), render(fields), UNKNOWN)
        yield from lines.finish(held or _Run(previous, identical))


def _prompt(
    builder: MessageBuilder, id: str, display: str, pastes: dict[str, Any], home: SourcePath
) -> Iterator[SourceEvent]:
    def pasted(placeholder: re.Match[str]) -> str:
        paste = mapping(pastes.get(placeholder[1]))
        if isinstance(content := paste.get("content"), str):
            return content
        if data := side_file(home, "paste-cache", f"{string(paste.get('contentHash'))}.txt"):
            return data.decode("utf-8", "surrogateescape")
        builder.partial = True
        return placeholder[0]

    yield from builder.prompt(id, re.sub(PASTE_PLACEHOLDER, pasted, display))
    builder.partial = False
    for number, paste in pastes.items():
        image = mapping(paste)
        if image.get("type") == "image" and (
            file := blob(image.get("mediaType"), image.get("content"))
        ):
            yield from builder.attachment(make_id(id, "paste", number), "user", file)
