"""Keeping forgotten words out of the records that a reader yields.

Cuts in a record fit only the version that they were made for. A newer reader can change a record's
text, id or fields, so the words are learned from the source itself, where the log's cuts find them.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC

from msgspec.structs import replace

from indexing.archive.day_files import DayFiles, day_of
from indexing.forget import record_cuts
from indexing.forget.encodings import from_bytes, unescape
from indexing.forget.log import ForgetEvent, ForgetLog
from indexing.forget.redaction import FILLER, FORGOTTEN_TEXT, Redactor
from indexing.forget.source_cuts import Fill
from indexing.forget.status import mark_unchecked
from indexing.message import Message
from indexing.sources.events import SourceEvent
from indexing.sources.filesystem import is_database_path
from indexing.sources.inputs import SourceInput

# Shorter texts occur by chance.
_MIN_WORD_LENGTH, _MIN_PIECE_LENGTH = 4, 12
_CHUNK = 32 << 20


def screen_replay(log: ForgetLog, events: Iterable[SourceEvent]) -> Iterator[SourceEvent]:
    """Mark the records of a stored original as cut, since the original has been."""
    recognised: set[str] = set()
    stored = _ForgottenRecords(log)
    for event in stored.without_copies(events):
        if isinstance(event, Message) and event.id in log:
            recognised.add(event.ts)
            yield stored.with_stored_text(_apply(log, event, None))
        elif not (
            isinstance(event, Message) and event.ts in log.times and FILLER.search(event.text)
        ):
            yield event
        elif event.ts in recognised:  # a newer reader split it off
            yield record_cuts.without_padding(event)
        # Otherwise its id is a hash of its text, and it is stored under the id of the uncut text.


def screen_source(
    log: ForgetLog, events: Iterable[SourceEvent], path: str | None
) -> Iterator[SourceEvent]:
    """Redact the records of a source, which still holds everything that was forgotten."""
    revealed = [(event, Redactor(words)) for event, words in _revealed_words(log, path).items()]
    lengths = {len(word) for _, redactor in revealed for word in redactor.texts}
    reported: set[str | None] = set()
    stored = _ForgottenRecords(log)
    for event in stored.without_copies(events):
        if isinstance(event, Message):
            if event.id in log:
                if event.session not in reported:
                    reported.add(event.session)
                    mark_unchecked(log.paths, event.session)
                event = stored.with_stored_text(_apply(log, event, lengths))
            for entry, redactor in revealed:
                event = _scrubbed(event, entry, redactor)
        yield event


class _ForgottenRecords:
    """The stored records that the log names, to compare with what a cut original yields.

    A transcript that `resume` put back is a cut original too.
    """

    def __init__(self, log: ForgetLog) -> None:
        self._log = log
        self._days = DayFiles(log.paths)
        self._by_day: dict[int, list[Message]] = {}

    def without_copies(self, events: Iterable[SourceEvent]) -> Iterator[SourceEvent]:
        """Drop the records that have another id now, because theirs is a hash of their text."""
        return (e for e in events if not (isinstance(e, Message) and self._is_copy(e)))

    def with_stored_text(self, message: Message) -> Message:
        """Return a cut record with its stored text, if its original has lost more than that."""
        if (count := message.text.count(FORGOTTEN_TEXT)) and message.forgotten:
            for stored in reversed(self._at(message.ts)):
                if stored.id == message.id:
                    is_worse = count > stored.text.count(FORGOTTEN_TEXT) > 0
                    return replace(message, text=stored.text) if is_worse else message
        return message

    def _is_copy(self, message: Message) -> bool:
        if not self._log or message.id in self._log or not FILLER.search(message.text):
            return False
        plain = record_cuts.without_padding(message).text
        return any(
            plain == stored.text if stored.text else record_cuts.is_filler(plain)
            for stored in self._at(message.ts)
        )

    def _at(self, ts: str) -> list[Message]:
        if (day := day_of(f"{ts[:10]}.jsonl")) is None:
            return []
        if day not in self._by_day:
            records = (r for _, r in self._days.scan(day) if isinstance(r, Message))
            self._by_day[day] = [self._log.apply(r) for r in records if r.id in self._log]
        return [record for record in self._by_day[day] if record.ts == ts]


def _apply(log: ForgetLog, message: Message, known_lengths: set[int] | None) -> Message:
    """Apply the entries that fit, and accept those whose words are removed some other way.

    `known_lengths` are those of the words that the caller removes; None if all are gone already.
    What is left over is blanked when the record is stored.
    """
    for event in log.events_of(message.id):
        if cut := log.apply_event(event, message):
            message = cut
        elif event.versions and _is_covered(event, message, known_lengths):
            message = record_cuts.tagged(message, event.versions[0])
    return record_cuts.without_padding(message)


def _is_covered(event: ForgetEvent, message: Message, known_lengths: set[int] | None) -> bool:
    if known_lengths is None:
        return True
    cuts = [cut for version in event.versions for cut in version.cuts]
    needed = {end - start for cut in cuts for start, end in cut.spans}
    # A transcript that `resume` put back is a cut original.
    restored = len(FILLER.findall(message.text)) >= max((len(c.spans) for c in cuts), default=0)
    return bool(needed) and (needed <= known_lengths or restored)


def _scrubbed(message: Message, event: ForgetEvent, redactor: Redactor) -> Message:
    """Remove an entry's words from a record, unless the record is newer or another message."""
    if message.ts not in event.times if event.times else message.ts[:19] > event.ts[:19]:
        return message
    piece = message.text.strip()
    if event.times and len(piece) >= _MIN_PIECE_LENGTH and any(piece in t for t in redactor.texts):
        return record_cuts.blanked(message, ())
    if event.times:
        redactor = Redactor(text for text in redactor.texts if len(text) >= _MIN_PIECE_LENGTH)
    return record_cuts.apply_cuts(message, record_cuts.find_cuts(message, redactor))


def _revealed_words(log: ForgetLog, path: str | None) -> dict[ForgetEvent, set[str]]:
    """Return the words that each entry's cuts remove from a source file."""
    found: dict[tuple[str, tuple[str, ...]], set[str]] = {}
    if not (path and log.cuts and os.path.isfile(path)) or is_database_path(path):
        return {}
    offset = 0
    with suppress(OSError, UnicodeError), SourceInput(path, UTC).open() as file:
        while data := file.read(_CHUNK) + file.readline():
            for _, value, cuts, _ in log.cuts.matches(data, path, offset):
                for cut in cuts:
                    event = log.cut_events[cut]
                    for start, end, fill in cut.spans:
                        if fill in (Fill.TEXT, Fill.BASE64, Fill.WHOLE):
                            words = found.setdefault((event.ts, event.times), set())
                            words.update(_decodings(value.raw[start:end], value.is_json))
            offset += len(data)
    return {ForgetEvent(ts=ts, times=times): words for (ts, times), words in found.items()}


def _decodings(raw: bytes, is_json: bool) -> Iterator[str]:
    text = from_bytes(unescape(raw) if is_json else raw)
    if len(text) >= _MIN_WORD_LENGTH and not record_cuts.is_filler(text):
        yield text
