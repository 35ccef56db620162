"""What the readers of editors' chats share: such chats often lack times or ids."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import field
from msgspec.structs import replace

from indexing.message import Message, Role, TokenUsage, Type, make_id
from indexing.records import dumps, loads
from indexing.sources.builder import MessageBuilder, token_count
from indexing.sources.events import ReadNote, ReadProblem, SourceEvent
from indexing.sources.formats.editor_folders import path_of_uri
from indexing.sources.inputs import SourceInput, SourcePath, folder_of, keep_side_file, side_file
from indexing.sources.readers import json_documents
from indexing.sources.readers.file_shape import FileShape, shape_of
from indexing.sources.readers.json_lines import JsonLinesReader
from indexing.sources.readers.json_values import as_object, utc_stamp

TIME_ESTIMATED = "time_estimated"
"""The key in `extra` of a record whose source gives it no time of its own."""

IDENTIFYING_CHARACTERS = 48
"""How much of a reply identifies it, so that one that is still streaming keeps its id."""
# A shorter prompt, such as "yes", is likely to be typed again.
_DISTINCTIVE_PROMPT = 20
_INDEX_ENTRY_SUFFIX = ".index-entry"


class ChatBuilder(MessageBuilder):
    """Builds a chat that is read whole each time, with ids from content where it has none.

    A prompt is identified by its text, and all else by its turn and its own beginning. So ids
    survive the removal of earlier turns, and agree between two stores of one chat.
    """

    estimated: bool = False
    turn: str = ""
    epoch: str = ""
    """Changes when a summary replaces the history, after which any prompt is a new one."""
    last_prompt: str = ""
    counts: dict[str, int] = field(default_factory=dict)

    def at(self, *times: object, estimated: bool = False) -> bool:
        """Use the first valid time and return True, or else keep the last one as an estimate."""
        self.estimated = True
        for value in times:
            with suppress(ValueError):
                if value and (stamp := utc_stamp(value)) > "2000":  # not a duration
                    self.ts, self.estimated = stamp, estimated
                    return True
        return False

    def start_at(self, source: SourceInput, *times: object) -> None:
        """Estimate the chat's start by the first valid time, or else by its file's."""
        if not self.at(*times, estimated=True):
            self.ts = utc_stamp(source.modified_ns() // 1_000_000)

    def numbered_id(self, *parts: object) -> str:
        """Return an id from these parts and the number of times that they were given before."""
        key = make_id(self.source, *parts)
        self.counts[key] = self.counts.get(key, 0) + 1
        return make_id(key, self.counts[key])

    def content_id(self, kind: str, text: str = "") -> str:
        """Return the id of the current turn's next record of this kind and beginning."""
        beginning = "".join(text[:1000].split())[:IDENTIFYING_CHARACTERS]
        return self.numbered_id(self.agent or self.session, self.turn, kind, beginning)

    def begin_turn(self, text: str) -> list[Message]:
        """Build a prompt that has no id."""
        words = "".join(text.split())
        before = self.last_prompt if len(words) < _DISTINCTIVE_PROMPT else ""
        self.turn = self.numbered_id(self.agent or self.session, self.epoch, before, words)
        self.last_prompt = words
        return self.prompt(self.turn, text)

    def add_reply(self, text: object) -> list[Message]:
        """Build a reply that has no id, unless it is blank."""
        said = nonblank(text)
        return [self.reply(self.content_id("reply", said), said)] if said else []

    def add_thinking(self, text: object) -> list[Message]:
        """Build reasoning that has no id, unless it is blank."""
        said = nonblank(text)
        return [self.thinking(self.content_id("thinking", said), said)] if said else []

    def add_meta(self, text: object, kind: str) -> list[Message]:
        """Build a system record that has no id, unless it is blank."""
        said = nonblank(text)
        return [self.meta(self.content_id(kind, make_id(said)), said, kind)] if said else []

    def add_title(self, text: object) -> list[Message]:
        """Build the title if there is one, and keep its place in the sequence if not."""
        if title := nonblank(text):
            return [self.title(title)]
        self.seq = (self.seq or 0) + 1
        return []

    def record(
        self,
        id: str,
        role: Role,
        type: Type,
        text: str,
        kind: str | None = None,
        tool: str | None = None,
        call_id: str | None = None,
        is_error: bool = False,
        blobs: tuple[str, ...] = (),
    ) -> Message:
        """Build any message, and mark it if its time is estimated."""
        built = super().record(id, role, type, text, kind, tool, call_id, is_error, blobs)
        return replace(built, extra={TIME_ESTIMATED: True}) if self.estimated else built


def noting_estimates(events: Iterator[SourceEvent]) -> Iterator[SourceEvent]:
    """Yield the events, and then a note if the time of any prompt was estimated."""
    source = None
    for event in events:
        if isinstance(event, Message) and event.typed and TIME_ESTIMATED in (event.extra or ()):
            source = event.source
        yield event
    if source:
        yield ReadNote(f"{source}: some messages have no time of their own, so it is estimated")


def nonblank(value: object) -> str | None:
    """Return the value if it is a string with more than white space."""
    return value if isinstance(value, str) and value.strip() else None


def objects_in(value: object) -> list[dict[str, Any]]:
    """Return the objects in a JSON array, or none for any other value."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def load_objects(source: SourceInput) -> tuple[list[dict[str, Any]], list[SourceEvent]]:
    """Return the top-level objects of a JSON or JSON Lines file, and what could not be read."""
    pieces: list[dict[str, Any] | SourceEvent]
    if shape_of(source) is FileShape.DOCUMENT or source.name.lower().endswith(".json"):
        found = json_documents.objects(source)
        pieces = [piece if isinstance(piece, ReadProblem) else piece[1] for piece in found]
    else:
        with source.open() as file:
            lines = JsonLinesReader(source, file)
            pieces = [*lines.objects(), *lines.finish(None, resumable=False)]
    return objects_in(pieces), [piece for piece in pieces if not isinstance(piece, dict)]


def side_json(folder: SourcePath, *names: str, keep: bool = True) -> Any:
    """Return the value of a JSON side file, or None if it is missing or damaged."""
    with suppress(ValueError):
        return loads((side_file(folder, *names, keep=keep) or b"").removeprefix(b"\xef\xbb\xbf"))
    return None


def index_entry(source: SourceInput, entry: dict[str, Any] | None, *names: str) -> dict[str, Any]:
    """Return these fields of a session's entry in an index of all sessions, and keep only them.

    The index has the titles of sessions that are left out or forgotten, so it is never stored.
    Without an entry, return the fields that were stored with the session's original.
    """
    folder, name = folder_of(source.location), source.location.name + _INDEX_ENTRY_SUFFIX
    if entry is None:
        return as_object(side_json(folder, name))
    fields = {name: entry[name] for name in names if name in entry}
    keep_side_file(folder / name, dumps(fields))
    return fields


def workspace_project(folder: SourcePath) -> str | None:
    """Return the project of a folder in an editor's `workspaceStorage`."""
    fields = as_object(side_json(folder, "workspace.json"))
    if project := path_of_uri(fields.get("folder")):
        return project
    # A workspace of several folders is named by its file.
    file = path_of_uri(fields.get("workspace")) or ""
    return file[: max(file.rfind("/"), file.rfind("\\"), 0)] or None


def usage_with_cache(
    input: object, output: object, read: object, written: object, request: str
) -> TokenUsage:
    """Convert counts whose `input` includes the cached tokens, if it is large enough to."""
    total, cached = token_count(input), token_count(read) + token_count(written)
    fresh = total - cached if total >= cached else total
    return TokenUsage(fresh, token_count(output), token_count(read), token_count(written), request)
