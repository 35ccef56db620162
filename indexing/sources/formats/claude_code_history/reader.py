"""Read Claude Code's history.jsonl, for the prompts of sessions whose transcripts are gone."""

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
from indexing.sources.readers.json_values import (
    as_object,
    as_string,
    blob_from_base64,
    render,
    utc_stamp,
)

SOURCE = SPEC.name


class _Run(NamedTuple):
    """A run of identical lines. They share their millisecond, so they are consecutive."""

    id: str
    repeats: int


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the prompts that have no transcript on disk."""
    home = folder_of(source.location)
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
            session = as_string(fields.get("sessionId"))
            if session in on_disk:
                # The transcript may be deleted unread, so every reading looks at this line again.
                held = held or _Run(previous, identical)
                lines.hold()
                continue
            try:
                builder = MessageBuilder(
                    SOURCE, "Claude", session, as_string(fields.get("project"))
                )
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
                pastes = as_object(fields.get("pastedContents"))
                yield from _prompt(builder, written_id(written, identical), display, pastes, home)
            else:
                yield builder.meta(make_id(SOURCE, render(fields)), render(fields), UNKNOWN)
        yield from lines.finish(held or _Run(previous, identical))


def _prompt(
    builder: MessageBuilder, id: str, display: str, pastes: dict[str, Any], home: SourcePath
) -> Iterator[SourceEvent]:
    """Yield a prompt with its pastes restored, and its pasted images."""

    def pasted(placeholder: re.Match[str]) -> str:
        paste = as_object(pastes.get(placeholder[1]))
        if isinstance(content := paste.get("content"), str):
            return content
        if data := side_file(home, "paste-cache", f"{as_string(paste.get('contentHash'))}.txt"):
            return data.decode("utf-8", "surrogateescape")
        builder.partial = True
        return placeholder[0]

    text, spans, position = "", [], 0
    for placeholder in re.finditer(PASTE_PLACEHOLDER, display):
        text += display[position : placeholder.start()]
        paste = pasted(placeholder)
        spans.append((len(text), len(text) + len(paste)))
        text, position = text + paste, placeholder.end()
    yield from builder.prompt(id, text + display[position:], pasted=spans)
    builder.partial = False
    for number, paste in pastes.items():
        image = as_object(paste)
        if image.get("type") == "image" and (
            file := blob_from_base64(image.get("mediaType"), image.get("content"))
        ):
            yield from builder.attachment(make_id(id, "paste", number), "user", file)
