"""The forget log: the journal of what was forgotten, and how it applies to a record.

This is a stored format. It holds ids, positions and lengths, never the text. That is enough to
redact any copy of a message that arrives later, and to finish an interrupted `forget`.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from indexing.archive.journal import Journal, JournalEvent
from indexing.archive.paths import ArchivePaths
from indexing.forget.redaction import (
    FORGOTTEN_TEXT,
    Redactor,
    Span,
    json_strings,
    map_strings,
    replace_spans,
)
from indexing.forget.status import FORGET_JOURNAL, is_unfinished, mark_finished
from indexing.message import Message, make_id

APPLIED_CUTS = "lmem_cuts"
"""In a record's `extra`: tags of the cuts applied to it, so that none is applied twice."""
# The other fields are times, numbers, hashes and fixed words.
TEXT_FIELDS = (
    *("text", "extra", "actor", "model", "session", "source", "project", "kind", "agent"),
    *("tool", "call_id", "git_branch", "variant"),
)


class TextCut(msgspec.Struct, frozen=True):
    """Spans to remove from the `string`-th string of a field, which had this `length`."""

    field: str
    string: int
    length: int
    spans: tuple[Span, ...]


class VersionCuts(msgspec.Struct, frozen=True, omit_defaults=True):
    """The cuts and attachment renames for the version of a message whose text had this length."""

    length: int
    cuts: tuple[TextCut, ...] = ()
    blobs: dict[str, str] = {}

    @property
    def tag(self) -> str:
        """A short hash that identifies these cuts."""
        return make_id(msgspec.json.encode(self).decode())[:8]


class ForgetEvent(msgspec.Struct, frozen=True, omit_defaults=True):
    """One log entry. Without `versions`, the whole message of this text `length` was forgotten."""

    id: str | None = None
    length: int | None = None
    versions: tuple[VersionCuts, ...] = ()
    blobs: tuple[str, ...] = ()


class ForgetLog:
    """The parsed forget log. `message_id in log` tells whether it names a message."""

    def __init__(self, paths: ArchivePaths) -> None:
        self._paths = paths
        self._journal = Journal(paths, FORGET_JOURNAL)
        self.reload()

    def reload(self) -> None:
        """Read the journal again."""
        self.blobs: set[str] = set()
        self.removed: set[str] = set()
        """The texts that `apply` has removed from records so far."""
        self._events: dict[str | None, list[tuple[JournalEvent, ForgetEvent]]] = {}
        for event in self._journal.read():
            self._add_event(event)

    def __bool__(self) -> bool:
        return bool(self._events)

    def __contains__(self, message_id: str) -> bool:
        return message_id in self._events

    def is_fully_forgotten(self, message_id: str) -> bool:
        """Return True if the whole message was forgotten, rather than part of its text."""
        return any(not parsed.versions for _, parsed in self._events.get(message_id, ()))

    def length(self, message_id: str) -> int | None:
        """Return the stripped length that a fully forgotten message's text had."""
        lengths = (parsed.length for _, parsed in self._events.get(message_id, ()))
        return next((length for length in lengths if length is not None), None)

    def inherit(self, message: Message, duplicate: Message, *, stored: bool) -> None:
        """Copy a duplicate's events to `message`. If that is `stored`, erasure becomes due."""
        if duplicate.id in self and message.id not in self:
            finished = not is_unfinished(self._paths)
            events = [
                event | {"event": make_id(event["event"], message.id), "id": message.id}
                for event, _ in self._events[duplicate.id]
            ]
            self._journal.extend(events)
            for event in events:
                self._add_event(event)
            self.apply(message)  # fills `removed`, since a fact may repeat the text
            if finished and not stored:
                mark_finished(self._paths)

    def apply(self, message: Message) -> Message:
        """Return the message redacted; the same object if there is nothing to remove."""
        for _, parsed in self._events.get(message.id, ()):
            if any(version.tag in _applied_tags(message) for version in parsed.versions):
                continue
            if fitting := next((v for v in parsed.versions if _fits(v, message)), None):
                message = self._cut(message, fitting)
            elif not _is_blank(message):
                # The text's position in an unknown version is unknown, so remove it all.
                named = {c.field for version in parsed.versions for c in version.cuts}
                marked = named.intersection(TEXT_FIELDS) - {"text", "extra"}
                blank: dict[str, Any] = {"text": "", "extra": None, "blobs": (), "forgotten": True}
                message = replace(message, **blank, **dict.fromkeys(marked, FORGOTTEN_TEXT))
        return message

    def _cut(self, message: Message, version: VersionCuts) -> Message:
        changes = {}
        for field in {c.field for c in version.cuts}:
            texts = json_strings(_field_value(message, field))
            for c in version.cuts:
                if c.field == field:
                    self.removed.update(texts[c.string][start:end] for start, end in c.spans)
                    texts[c.string] = replace_spans(texts[c.string], c.spans)
            changes[field] = _with_strings(_field_value(message, field), texts)
        extra = changes.pop("extra", _field_value(message, "extra"))
        extra[APPLIED_CUTS] = [*_applied_tags(message), version.tag]
        blobs = tuple(version.blobs.get(name, name) for name in message.blobs)
        return replace(message, **changes, extra=extra, blobs=blobs, forgotten=True)

    def _add_event(self, event: JournalEvent) -> None:
        with suppress(msgspec.ValidationError):  # `lmem doctor` reports it
            parsed = msgspec.convert(event, ForgetEvent)
            self._events.setdefault(parsed.id, []).append((event, parsed))
            self.blobs.update(parsed.blobs)


def find_cuts(message: Message, redactor: Redactor) -> tuple[TextCut, ...]:
    """Return the cuts that remove the redactor's texts from every field of a message."""
    return tuple(
        TextCut(field, number, len(text), tuple(spans))
        for field in TEXT_FIELDS
        for number, text in enumerate(json_strings(_field_value(message, field)))
        if (spans := redactor.spans(text))
    )


def scrub_event(event: JournalEvent, redactor: Redactor, blank: bool) -> JournalEvent:
    """Return another journal's event redacted, or with its text emptied if `blank`."""
    changed = {
        name: redactor.scrub(value)
        for name, value in event.items()
        if name in ("text", "project") and isinstance(value, str)
    }
    return event | changed | ({"text": ""} if blank and event.get("text") else {})


def _field_value(message: Message, field: str) -> Any:
    if field == "extra":
        return {key: value for key, value in (message.extra or {}).items() if key != APPLIED_CUTS}
    return getattr(message, field)


def _with_strings(value: Any, texts: Iterable[str]) -> Any:
    following = iter(texts)
    return map_strings(value, lambda _: next(following))


def _applied_tags(message: Message) -> list[str]:
    return json_strings((message.extra or {}).get(APPLIED_CUTS))


def _is_blank(message: Message) -> bool:
    return message.forgotten and not (
        message.text or message.blobs or _field_value(message, "extra")
    )


def _fits(version: VersionCuts, message: Message) -> bool:
    """Return True if the message has the string lengths that the cuts were made for."""

    def holds(c: TextCut) -> bool:
        texts = json_strings(_field_value(message, c.field)) if c.field in TEXT_FIELDS else []
        return 0 <= c.string < len(texts) and len(texts[c.string]) == c.length

    return len(message.text) == version.length and all(map(holds, version.cuts))
