"""Read Cursor's agent transcripts, which have no ids, titles, models or tool results."""

import os
import re
from collections.abc import Iterator
from typing import Any

from indexing.sources.builder import NOTICE, UNKNOWN
from indexing.sources.events import SourceEvent
from indexing.sources.filesystem import list_folder
from indexing.sources.formats.cursor.messages import (
    conversation,
    new_builder,
    prompt_time,
    user_text,
)
from indexing.sources.formats.editor_chats import load_objects
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.json_values import as_object, render

_SPEAKER = r"(?m)^(user|assistant|A):[ \t]*\n"
_MARKER = r"(?m)^\[(Thinking|Tool call|Tool result)\][ \t]*"
_ABSOLUTE_PATH = r"(?m)(?:: |^)((?:/|[A-Za-z]:[\\/])[^\n]{1,400})"


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield a transcript's events. It is read whole, because Cursor prunes it."""
    if source.head_text().lstrip().startswith(("user:", "assistant:")):
        with source.open() as file:
            messages = list(_plain_messages(file.read().decode("utf-8", "surrogateescape")))
    else:
        lines, problems = load_objects(source)
        yield from problems
        messages = [as_object(line.get("message")) | line for line in lines]
    *folders, name = str(source.location).replace("\\", "/").split("/")
    parent = folders[-2] if folders[-1] == "subagents" else None
    slug = folders[folders.index("agent-transcripts") - 1] if "agent-transcripts" in folders else ""
    builder = new_builder(os.path.splitext(name)[0], parent, _project(slug, messages))
    builder.start_at(source, *(m.get("timestamp") or prompt_time(user_text(m)) for m in messages))
    calls: dict[str | None, str] = {}
    for message in messages:
        if "role" in message:
            yield from conversation(builder, [message], calls, partial_calls=True)
        elif message.get("type") != "turn_ended":
            yield from builder.add_meta(render(message), UNKNOWN)
        elif message.get("error"):
            yield from builder.add_meta(render(message["error"]), NOTICE)


def _plain_messages(text: str) -> Iterator[dict[str, Any]]:
    """Parse the older `.txt` form, in which a line that names the speaker starts a message."""
    _, *parts = re.split(_SPEAKER, text.replace("\r\n", "\n"))
    prompt = ""
    for speaker, body in zip(parts[::2], parts[1::2], strict=True):
        if prompt or speaker == "user":
            prompt += f"{speaker}:\n{body}" if prompt else body
            # Inside the tags, such a line was typed.
            if "<user_query>" not in prompt or "</user_query>" in prompt:
                yield {"role": "user", "content": prompt.strip()}
                prompt = ""
        else:
            yield {"role": "assistant", "content": list(_plain_blocks(body))}
    if prompt:
        yield {"role": "user", "content": prompt.strip()}


def _plain_blocks(body: str) -> Iterator[dict[str, Any]]:
    first, *parts = re.split(_MARKER, body)
    yield {"type": "text", "text": first.strip()}
    for marker, rest in zip(parts[::2], parts[1::2], strict=True):
        line, _, below = rest.partition("\n")
        if marker == "Thinking":
            # Nothing marks its end, so further paragraphs are kept as the reply.
            yield {"type": "reasoning", "text": line.strip()}
            yield {"type": "text", "text": below.strip()}
        elif marker == "Tool call":
            _, *fields = re.split(r"(?m)^  (\w+): ?", below)
            values = (value.rstrip("\n") for value in fields[1::2])
            given = dict(zip(fields[::2], values, strict=True))
            yield {"type": "tool_use", "name": line.strip(), "input": given}
        elif below.strip():
            yield {"type": "tool-result", "toolName": line.strip(), "result": below.strip()}


def _slug(path: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-")


def _project(slug: str, messages: list[dict[str, Any]]) -> str | None:
    """Return the folder that a slug stands for: one that the chat names, or else one on disk."""
    slug = _slug(slug)
    if not slug or slug.isdigit() or slug == "empty-window":
        return None
    for message in messages:
        for path in re.findall(_ABSOLUTE_PATH, render(message)):
            if _slug(path).startswith(slug):
                for end in re.finditer(r"[/\\]|$", path):
                    if _slug(path[: end.start()]) == slug:
                        return str(path[: end.start()])
    if os.name == "nt":
        return _folder_on_disk(f"{slug[0]}:\\", slug[2:])
    return _folder_on_disk("/", slug)


def _folder_on_disk(folder: str, slug: str) -> str | None:
    for entry in list_folder(folder):
        name = _slug(entry.name)
        if name and f"{slug}-".startswith(f"{name}-") and os.path.isdir(entry.path):
            found = (
                entry.path if name == slug else _folder_on_disk(entry.path, slug[len(name) + 1 :])
            )
            if found:
                return found
    return None
