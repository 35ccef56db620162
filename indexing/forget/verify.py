"""Proving that originals hold no forgotten message, by reading them as a repair would.

This also covers what no cut names: a message forgotten before its original was kept, and a copy
of it that arrives later in another shape. An original that cannot be cleared is dropped.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from indexing.archive import files
from indexing.archive.day_files import DayFiles
from indexing.forget import record_cuts, status
from indexing.forget.cut_search import MIN_REPEAT_LENGTH, KeptTexts, mark_of
from indexing.forget.log import ForgetEvent, ForgetLog, original_tag
from indexing.forget.originals import Leftovers, apply_log, journal_leftovers, kept_texts
from indexing.forget.redaction import FILLER, FORGOTTEN_TEXT, Redactor
from indexing.forget.unseen import journal_unseen
from indexing.message import Message
from indexing.originals.frames import DamagedOriginalError
from indexing.originals.rewrites import REPLACED_SUFFIX
from indexing.originals.store import Original, OriginalStore
from indexing.records import dumps
from indexing.report import Progress, SyncReport, no_progress
from indexing.settings import Settings
from indexing.sources.events import Blob, SourceEvent
from indexing.sources.replay import READABLE, replay, sides_of

_CONTEXT_LENGTH = 16
_ANY_FILLER = re.compile(rf"{FILLER.pattern}|A{{7,}}|^~+$")


def check_originals(
    settings: Settings, log: ForgetLog, store: OriginalStore, progress: Progress = no_progress
) -> list[Original]:
    """Clear the originals that are marked as unchecked, and return those that were dropped.

    It can make an erasure due, for records that a newer reader has added.
    """
    try:
        with open(status.unchecked_file(log.paths), "rb") as file:
            tags = set(file.read().split())
    except FileNotFoundError:
        return []
    checker = _Checker(settings, log, store)
    if status.ALL_SESSIONS in tags:
        tags |= {status.session_tag(name or "") for name in checker.sessions_with_forgotten()}
    suspects = [
        original
        for original in store.all()
        if original.kind in READABLE
        and (
            original.shared
            or not original.sessions
            or not tags.isdisjoint(map(status.session_tag, original.sessions))
        )
    ]
    leftovers, holding = Leftovers(), []
    for done, original in enumerate(suspects):
        progress("Checking originals", done, len(suspects))
        if checker.collect(original, leftovers):
            holding.append(original.name)
    # Entries of format 1 have no `times`. They were made before originals and today's readers.
    early = {text: event for text, event in log.revealed.items() if not event.times}
    journal_unseen(log, early)
    leftovers.words.update(early)
    leftovers.ts = max([leftovers.ts, *(event.ts for event in early.values())])
    failed = []
    if journal_leftovers(log, store, leftovers, progress) or holding:
        apply_log(log, store, Redactor(leftovers.words).scrub, progress)
    if holding:
        checker = _Checker(settings, log, store)
        failed = [o for o in filter(None, map(store.get, holding)) if not checker.is_clean(o)]
    dropped = drop_originals(log, store, failed, leftovers.ts)
    files.remove(status.unchecked_file(log.paths))
    return dropped


def check_gained(
    settings: Settings, log: ForgetLog, store: OriginalStore, report: SyncReport, progress: Progress
) -> None:
    """Run `check_originals` on what a write session stored, and report what was dropped."""
    for original in check_originals(settings, log, store, progress):
        report.note(dropped_notice(original))


def drop_originals(
    log: ForgetLog, store: OriginalStore, originals: Sequence[Original], ts: str
) -> list[Original]:
    """Drop originals for good, with their other generations and side files, and return them."""
    if not originals:
        return []
    paths = {(original.source, original.path) for original in originals}
    related = [
        o
        for o in store.all()
        if {(o.source, o.path.removesuffix(REPLACED_SUFFIX)), (o.source, o.owner)} & paths
    ]
    log.record(ForgetEvent(dropped=tuple(sorted(set(map(original_tag, related)))), ts=ts))
    for original in related:
        store.drop(original)
    return list(originals)


def message_ids(
    settings: Settings, log: ForgetLog, store: OriginalStore, original: Original
) -> set[str]:
    """Return the ids of the conversation's messages that reading an original gives."""
    events = _Checker(settings, log, store).events(original)
    return {event.id for event in events if isinstance(event, Message) and event.type != "meta"}


def dropped_notice(original: Original) -> str:
    """Return the sentence that tells the user about a dropped original."""
    name = f"session {original.sessions[0]}" if len(original.sessions) == 1 else original.path
    return (
        f"The original of {name} ({original.source}) was dropped, because lmem could not prove "
        "that cutting it would remove what was forgotten. Its messages stay, but it cannot be "
        "put back for resuming."
    )


class _Checker:
    def __init__(self, settings: Settings, log: ForgetLog, store: OriginalStore) -> None:
        self._settings = settings
        self._log = log
        self._store = store
        self._originals = store.all()
        self._stored: dict[str, Message] | None = None
        self._sessions: set[str | None] = set()

    def sessions_with_forgotten(self) -> set[str | None]:
        """Return the sessions that hold a forgotten message, or share one as a fork."""
        self._stored_records()
        return self._sessions

    def events(self, original: Original) -> Iterator[SourceEvent]:
        """Yield what a reader makes of an original. A damaged one is left to `doctor`."""
        if original.kind in READABLE:
            sides = sides_of(
                [original], (o for o in self._originals if o.source == original.source)
            )
            with suppress(DamagedOriginalError):
                yield from replay(self._store, self._log.paths, original, sides, self._settings)

    def collect(self, original: Original, leftovers: Leftovers) -> bool:
        """Add an original's forgotten content to `leftovers`. Return True if it surely has some."""
        by_time: dict[str, list[Message]] = {}
        blobs: dict[str, bytes] = {}
        for event in self.events(original):
            if isinstance(event, Blob) and (name := event.name) in self._log.blobs:
                blobs[name] = event.data
            elif isinstance(event, Message):
                by_time.setdefault(event.ts, []).append(event)
        found = [
            self._collect_message(message, siblings, blobs, leftovers)
            for siblings in by_time.values()
            for message in siblings
            if message.id in self._log
        ]
        return any(found)

    def is_clean(self, original: Original) -> bool:
        """Return True if an original that has been cut holds nothing forgotten.

        A tool call or title that other messages repeat word for word cannot be told from them.
        """
        left = Leftovers()
        if not self.collect(original, left):
            return True
        uncut = [message for message in left.messages if not _is_emptied(message)]
        if left.words or left.attachments or any(message.is_speech for message in uncut):
            return False
        kept = kept_texts(self._log, original.sessions, Redactor(()), ())
        return all(_is_repeated(message, kept) for message in uncut)

    def _collect_message(
        self,
        message: Message,
        siblings: list[Message],
        blobs: dict[str, bytes],
        leftovers: Leftovers,
    ) -> bool:
        events = self._log.events_of(message.id)
        leftovers.ts = max(leftovers.ts, *(event.ts for event in events))
        attached = {name: blobs[name] for name in message.blobs if name in blobs}
        leftovers.attachments |= attached
        words = (
            None
            if self._log.is_fully_forgotten(message.id)
            else self._words(message, events, siblings)
        )
        if words is None:
            leftovers.messages.append(message)
            return bool(attached) or not _is_emptied(message)
        leftovers.words |= words
        if words or attached:
            leftovers.marks.add(mark_of(message))
        return bool(words or attached)

    def _words(
        self, message: Message, events: Iterable[ForgetEvent], siblings: list[Message]
    ) -> set[str] | None:
        """Return the forgotten words that a message still holds, or None if that is unknown."""
        words: set[str] = set()
        for event in events:
            if version := next((v for v in event.versions if record_cuts.fits(v, message)), None):
                words |= record_cuts.cut_words(message, version.cuts)
                self._log.reveal(event, version, message)
                message = record_cuts.apply_cuts(message, version.cuts)
                continue
            cuts = [cut for version in event.versions for cut in version.cuts]
            needed = min((len(cut.spans) for cut in cuts), default=0)
            if len(_ANY_FILLER.findall(dumps(siblings).decode())) >= needed:
                continue
            stored = self._stored_records().get(message.id)
            lengths = {end - start for cut in cuts for start, end in cut.spans}
            found = _words_by_context(stored.text if stored else "", siblings, lengths)
            if len(found) < needed:
                return None
            words.update(found)
        return words

    def _stored_records(self) -> dict[str, Message]:
        if self._stored is None:
            self._stored, days = {}, DayFiles(self._log.paths)
            for record in (record for day in days.stamps() for _, record in days.scan(day)):
                if isinstance(record, Message):
                    if record.id in self._log:
                        self._stored[record.id] = record
                    if any(name in self._log for name in (record.id, *record.shares)):
                        self._sessions.add(record.session)
        return self._stored


def _words_by_context(stored: str, messages: list[Message], lengths: Collection[int]) -> list[str]:
    """Return what stands in the messages where a stored version of their text has placeholders."""
    pieces, found = stored.split(FORGOTTEN_TEXT), []
    text = "".join(message.text for message in messages)
    word = "|".join(f".{{{length}}}" for length in sorted(lengths))
    for before, after in pairwise(pieces):
        left = re.escape(before[-_CONTEXT_LENGTH:]) or "^"
        right = re.escape(after[:_CONTEXT_LENGTH]) or "$"
        found += re.findall(f"(?s){left}({word})(?={right})", text)
    return found


def _is_repeated(message: Message, kept: KeptTexts) -> bool:
    """Return True if kept messages hold each of its lines that is long enough to say something."""
    values = [(line.partition(": ")[2] or line).strip() for line in message.text.split("\n")]
    telling = [value for value in values if len(value) >= MIN_REPEAT_LENGTH] or values
    return all(map(kept.holds, filter(None, telling)))


def _is_emptied(message: Message) -> bool:
    """Return True if a message's text was cut. A tool call or a command keeps its names."""
    rest, count = _ANY_FILLER.subn("", text := message.text.strip())
    if message.is_speech and not text.startswith("/"):
        return not re.search(r"\w", rest)
    return bool(count) or not re.search(r"\w", text)
