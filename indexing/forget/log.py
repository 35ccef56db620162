"""The forget log: the journal of what was forgotten, and how it applies to what arrives.

This is a stored format. It holds ids, positions and lengths, never the text. That is enough to
redact any copy of a message or of a source line, and to finish an interrupted `forget`.
"""

from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from indexing.archive.journal import Journal, JournalEvent
from indexing.archive.paths import ArchivePaths
from indexing.forget import record_cuts
from indexing.forget.record_cuts import VersionCuts
from indexing.forget.redaction import Redactor
from indexing.forget.source_cuts import SourceCut, SourceCuts
from indexing.forget.status import FORGET_JOURNAL, is_unfinished, mark_finished, mark_unchecked
from indexing.message import Message, make_id

if TYPE_CHECKING:
    from indexing.originals.store import Original

JOURNAL_TEXT_FIELDS = ("text", "project")
"""The fields of other journals' events that hold free text."""
# A cut that fits another version by chance reveals the wrong text, and a short one is everywhere.
_MIN_REVEALED_LENGTH = 6


class ForgetEvent(msgspec.Struct, frozen=True, omit_defaults=True):
    """One log entry. With an `id` and no `versions`, a whole message of this `length` went."""

    id: str | None = None
    length: int | None = None
    versions: tuple[VersionCuts, ...] = ()
    blobs: tuple[str, ...] = ()
    source_cuts: tuple[SourceCut, ...] = ()
    times: tuple[str, ...] = ()
    """The time of message `id`, or of the whole messages that `source_cuts` removes."""
    dropped: tuple[str, ...] = ()
    """The tag of each original that could not be cut, and is not kept."""
    ts: str = ""


class ForgetLog:
    """The parsed forget log. `message_id in log` tells whether it names a message."""

    def __init__(self, paths: ArchivePaths) -> None:
        self.paths = paths
        self._journal = Journal(paths, FORGET_JOURNAL)
        self.reload()

    def reload(self) -> None:
        """Read the journal again."""
        self.blobs: set[str] = set()
        self.removed: dict[str, str] = {}
        """The texts that `apply` has removed from records so far, and when each was forgotten."""
        self.revealed: dict[str, ForgetEvent] = {}
        """Those of them that were forgotten wherever they occur, each with an entry for it."""
        self.cuts = SourceCuts()
        """The cuts to apply to every byte of an original that is stored."""
        self.cut_events: dict[SourceCut, ForgetEvent] = {}
        self.times: set[str] = set()
        """The times of the forgotten messages."""
        self._dropped: set[str] = set()
        self._times_of_id_forgets: set[str] = set()
        self._events: dict[str | None, list[tuple[JournalEvent, ForgetEvent]]] = {}
        for event in self._journal.read():
            self._add_event(event)

    def __bool__(self) -> bool:
        return bool(self._events)

    def __contains__(self, message_id: str) -> bool:
        return message_id in self._events

    def events_of(self, message_id: str) -> list[ForgetEvent]:
        """Return the entries that name a message, oldest first."""
        return [parsed for _, parsed in self._events.get(message_id, ())]

    def is_fully_forgotten(self, message_id: str) -> bool:
        """Return True if the whole message was forgotten, rather than part of its text."""
        return any(not event.versions for event in self.events_of(message_id))

    def is_dropped(self, original: "Original") -> bool:
        """Return True if this original must not be stored."""
        return bool(self._dropped) and not self._dropped.isdisjoint(
            (original_tag(original), unreadable_tag(original.source, make_id(original.path)))
        )

    def has_dropped(self) -> bool:
        """Return True if any original must not be stored."""
        return bool(self._dropped)

    def length(self, message_id: str) -> int | None:
        """Return the stripped length that a fully forgotten message's text had."""
        lengths = (event.length for event in self.events_of(message_id))
        return next((length for length in lengths if length is not None), None)

    def record(self, *events: ForgetEvent, erase: bool = False) -> None:
        """Append entries that follow from others. Without `erase`, the caller applies them."""
        fields = [msgspec.to_builtins(event) for event in events]
        self._extend([{"event": make_id(f), **f} for f in fields], stay_finished=not erase)

    def inherit(self, message: Message, duplicate: Message, *, stored: bool) -> None:
        """Copy a duplicate's events to `message`. If that is `stored`, erasure becomes due."""
        if duplicate.id in self and message.id not in self:
            mark_unchecked(self.paths, message.session)
            events = [
                event | {"event": make_id(event["event"], message.id), "id": message.id}
                for event, _ in self._events[duplicate.id]
            ]
            self._extend(events, stay_finished=not stored)
            self.apply(message)  # fills `removed`, since a fact may repeat the text

    def apply(self, message: Message) -> Message:
        """Return the message redacted; the same object if there is nothing to remove."""
        for _, event in self._events.get(message.id, ()):
            message = self.apply_event(event, message) or self._blanked(message, event)
        return message

    def apply_event(self, event: ForgetEvent, message: Message) -> Message | None:
        """Return the message with one entry's cuts applied, or None if none of them fits it."""
        if any(version.tag in record_cuts.applied_tags(message) for version in event.versions):
            return message
        version = next((v for v in event.versions if record_cuts.fits(v, message)), None)
        if version is None:
            return None
        words = record_cuts.cut_words(message, version.cuts)
        self.removed.update(dict.fromkeys(words, event.ts))
        self.reveal(event, version, message)
        message = record_cuts.apply_cuts(message, version.cuts)
        # A newer reader may give the message fields that it lacked when the cuts were made.
        gained = [c for c in record_cuts.find_cuts(message, Redactor(words)) if c.field != "text"]
        return record_cuts.tagged(record_cuts.apply_cuts(message, gained), version)

    def reveal(self, event: ForgetEvent, version: VersionCuts, message: Message) -> None:
        """Add to `revealed` what an entry's fitting cuts remove from a message."""
        if event.ts in self._times_of_id_forgets:
            return  # a repeat of a forgotten message, which other messages may keep
        for cut in version.cuts:
            # Different words in one value may be single lines of a longer text.
            if len(words := record_cuts.cut_words(message, [cut])) == 1:
                self.revealed.update((w, event) for w in words if len(w) >= _MIN_REVEALED_LENGTH)

    def _blanked(self, message: Message, event: ForgetEvent) -> Message:
        """Remove all content, as the text's position in an unknown version is unknown."""
        if record_cuts.is_blank(message):
            return message
        return record_cuts.blanked(message, event.versions)

    def _extend(self, events: list[JournalEvent], *, stay_finished: bool) -> None:
        finished = not is_unfinished(self.paths)
        self._journal.extend(events)
        for event in events:
            self._add_event(event)
        if finished and stay_finished:
            mark_finished(self.paths)

    def _add_event(self, event: JournalEvent) -> None:
        with suppress(msgspec.ValidationError):  # `lmem doctor` reports it
            parsed = msgspec.convert(event, ForgetEvent)
            self._events.setdefault(parsed.id, []).append((event, parsed))
            self.blobs.update(parsed.blobs)
            self.cuts.add(parsed.source_cuts)
            self.cut_events.update(dict.fromkeys(parsed.source_cuts, parsed))
            self.times.update(parsed.times)
            self._dropped.update(parsed.dropped)
            if parsed.id and not parsed.versions:
                self._times_of_id_forgets.add(parsed.ts)


def original_tag(original: "Original") -> str:
    """Return what names every generation of an original, without its path."""
    return make_id(original.source, original.path)


def unreadable_tag(source: str, file_name: str) -> str:
    """Return the tag for a stored file with no metadata. Its name starts with its path's hash."""
    return make_id(source, "", file_name[:16])


def scrub_event(event: JournalEvent, redactor: Redactor, blank: bool) -> JournalEvent:
    """Return another journal's event redacted, or with its text emptied if `blank`."""
    changed = {
        name: redactor.scrub(value)
        for name, value in event.items()
        if name in JOURNAL_TEXT_FIELDS and isinstance(value, str)
    }
    return event | changed | ({"text": ""} if blank and event.get("text") else {})
