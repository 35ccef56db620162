"""The journal of what was forgotten, and what it makes of a record. A stored format.

It holds ids, places and lengths, never the words. That is enough to take the same words out of
any copy of a message that turns up later, and to finish a `forget` that was interrupted.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from indexing.archive.journal import Journal, JournalEvent
from indexing.archive.paths import ArchivePaths
from indexing.forget.redaction import FORGOTTEN_TEXT, Redactor, Span, cut, map_strings, strings
from indexing.forget.status import FORGET_JOURNAL, is_unfinished, mark_finished
from indexing.message import Message, make_id

APPLIED = "lmem_cuts"
"""In a record's `extra`: the cuts that were made in it, so that none is made twice."""
# The other fields are times, numbers, hashes and fixed words.
TEXT_FIELDS = (
    *("text", "extra", "actor", "model", "session", "source", "project", "kind", "agent"),
    *("tool", "call_id", "git_branch", "variant"),
)


class TextCut(msgspec.Struct, frozen=True):
    """Spans of the `string`-th string of a field, which was `length` characters long."""

    field: str
    string: int
    length: int
    spans: tuple[Span, ...]


class VersionCuts(msgspec.Struct, frozen=True, omit_defaults=True):
    """What was taken out of the version of a message whose text had this length."""

    length: int
    cuts: tuple[TextCut, ...] = ()
    blobs: dict[str, str] = {}

    @property
    def tag(self) -> str:
        return make_id(msgspec.json.encode(self).decode())[:8]


class ForgetEvent(msgspec.Struct, frozen=True, omit_defaults=True):
    """One event. Without `versions` the whole message went, and `length` was its text's."""

    id: str | None = None
    length: int | None = None
    versions: tuple[VersionCuts, ...] = ()
    blobs: tuple[str, ...] = ()


class ForgetLog:
    def __init__(self, layout: ArchivePaths) -> None:
        self._layout = layout
        self._journal = Journal(layout, FORGET_JOURNAL)
        self.reload()

    def reload(self) -> None:
        self.blobs: set[str] = set()
        self.removed: set[str] = set()
        """The words that `apply` has cut out of records so far."""
        self._events: dict[str | None, list[tuple[JournalEvent, ForgetEvent]]] = {}
        for event in self._journal.read():
            self._learn(event)

    def __bool__(self) -> bool:
        return bool(self._events)

    def __contains__(self, message_id: str) -> bool:
        return message_id in self._events

    def wholly(self, message_id: str) -> bool:
        return any(not what.versions for _, what in self._events.get(message_id, ()))

    def length(self, message_id: str) -> int | None:
        """How long the text was, without white space around it, when all of it went."""
        lengths = (what.length for _, what in self._events.get(message_id, ()))
        return next((length for length in lengths if length is not None), None)

    def inherit(self, heir: Message, twin: Message, *, stored: bool) -> None:
        """Forget in a message what was forgotten in its twin. A stored one needs erasing."""
        if twin.id in self and heir.id not in self:
            finished = not is_unfinished(self._layout)
            events = [
                event | {"event": make_id(event["event"], heir.id), "id": heir.id}
                for event, _ in self._events[twin.id]
            ]
            self._journal.extend(events)
            for event in events:
                self._learn(event)
            self.apply(heir)  # to learn the words, which a fact may repeat
            if finished and not stored:
                mark_finished(self._layout)

    def apply(self, message: Message) -> Message:
        """The message without what was forgotten: the very same object if nothing is left to do."""
        for _, what in self._events.get(message.id, ()):
            if any(version.tag in _applied(message) for version in what.versions):
                continue
            if fitting := next((v for v in what.versions if _fits(v, message)), None):
                message = self._cut(message, fitting)
            elif not _is_blank(message):
                # In a version that was never seen, there is no telling where the words stand.
                named = {c.field for version in what.versions for c in version.cuts}
                marked = named.intersection(TEXT_FIELDS) - {"text", "extra"}
                blank: dict[str, Any] = {"text": "", "extra": None, "blobs": (), "forgotten": True}
                message = replace(message, **blank, **dict.fromkeys(marked, FORGOTTEN_TEXT))
        return message

    def _cut(self, message: Message, version: VersionCuts) -> Message:
        changes = {}
        for field in {c.field for c in version.cuts}:
            texts = strings(_value(message, field))
            for c in version.cuts:
                if c.field == field:
                    self.removed.update(texts[c.string][start:end] for start, end in c.spans)
                    texts[c.string] = cut(texts[c.string], c.spans)
            changes[field] = _with_strings(_value(message, field), texts)
        extra = changes.pop("extra", _value(message, "extra"))
        extra[APPLIED] = [*_applied(message), version.tag]
        blobs = tuple(version.blobs.get(name, name) for name in message.blobs)
        return replace(message, **changes, extra=extra, blobs=blobs, forgotten=True)

    def _learn(self, event: JournalEvent) -> None:
        with suppress(msgspec.ValidationError):  # `lmem doctor` reports it
            what = msgspec.convert(event, ForgetEvent)
            self._events.setdefault(what.id, []).append((event, what))
            self.blobs.update(what.blobs)


def find_cuts(message: Message, needle: Redactor) -> tuple[TextCut, ...]:
    return tuple(
        TextCut(field, number, len(text), tuple(spans))
        for field in TEXT_FIELDS
        for number, text in enumerate(strings(_value(message, field)))
        if (spans := needle.spans(text))
    )


def scrub_event(event: JournalEvent, needle: Redactor, blank: bool) -> JournalEvent:
    """An event of another journal without the needle, and with no words at all if `blank`."""
    changed = {
        name: needle.scrub(value)
        for name, value in event.items()
        if name in ("text", "project") and isinstance(value, str)
    }
    return event | changed | ({"text": ""} if blank and event.get("text") else {})


def _value(message: Message, field: str) -> Any:
    if field == "extra":
        return {key: value for key, value in (message.extra or {}).items() if key != APPLIED}
    return getattr(message, field)


def _with_strings(value: Any, texts: Iterable[str]) -> Any:
    following = iter(texts)
    return map_strings(value, lambda _: next(following))


def _applied(message: Message) -> list[str]:
    return strings((message.extra or {}).get(APPLIED))


def _is_blank(message: Message) -> bool:
    return message.forgotten and not (message.text or message.blobs or _value(message, "extra"))


def _fits(version: VersionCuts, message: Message) -> bool:
    def holds(c: TextCut) -> bool:
        texts = strings(_value(message, c.field)) if c.field in TEXT_FIELDS else []
        return 0 <= c.string < len(texts) and len(texts[c.string]) == c.length

    return len(message.text) == version.length and all(map(holds, version.cuts))
