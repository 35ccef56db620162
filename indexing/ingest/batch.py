"""Collecting source readers' events into batches for the archive."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator

from msgspec.structs import replace

from indexing.archive.paths import store_blob
from indexing.clock import from_ms, stamp, stamp_ms
from indexing.index.catalog import ArchiveScope
from indexing.index.cursors import CursorRow
from indexing.index.id_set import IdHashSet
from indexing.index.indexer import PendingRecord
from indexing.index.keys import MAX_LAG_MS, id_hash
from indexing.ingest.archive_writer import ArchiveWriter
from indexing.ingest.deduplicate import Deduplicator
from indexing.ingest.leave_out import LeaveOut
from indexing.message import Message
from indexing.sources.events import Blob, ReadNote, ReadProblem, SourceCursor, SourceEvent
from indexing.sources.filesystem import is_database_path
from indexing.sources.registry import source_rank, spec_for
from indexing.sources.spec import SourceSpec

# Times that can be shown in every zone: from 0001-01-03 to 9999-12-29.
_EARLIEST, _TOO_LATE = -62_135_424_000_000, 253_402_041_600_000
# What a record costs in time and memory besides its text, counted in bytes of text.
_RECORD_OVERHEAD = 1000


class ReaderError(Exception):
    """A source reader crashed on a file. The file stays unread, and the others are still read."""


class BatchImporter:
    """Buffers messages, then deduplicates and appends them a batch at a time."""

    def __init__(
        self,
        writer: ArchiveWriter,
        leave_out: LeaveOut,
        machine: str,
        before_append: Callable[[], None],
    ) -> None:
        self.projects: set[str | None] = set()
        """The folders of the messages that were read from this machine's sources."""
        self._writer = writer
        self._leave_out = leave_out
        self._machine = machine
        self._before_append = before_append
        self._corrects = False
        self.deduplicator = Deduplicator(writer)
        self._records: list[PendingRecord] = []
        self._cursors: list[CursorRow] = []
        self._size = 0
        self._ranks: set[int] = set()
        self._withheld_blobs: dict[str, bytes] = {}

    def add_events(
        self,
        path: str,
        events: Iterable[SourceEvent],
        file_stamp: tuple[int, int] | None = None,
        *,
        resumed: bool = False,
        as_is: bool = False,
        corrects: bool = False,
    ) -> int:
        """Add one file's events, and return the number of messages among them.

        With `file_stamp` (size and fingerprint) the file is recorded as read. `as_is` is for
        records from an archive, which already have their timeline positions. With it or
        with `corrects`, a record of a higher revision replaces the stored one.
        """
        if self._corrects != (as_is or corrects):
            self.flush()
            self._corrects = as_is or corrects
        is_local = not self._corrects
        events = self._without_left_out(events) if self._leave_out else events
        report, count, cursor, failed = self._writer.report, 0, None, False
        latest: dict[tuple[str | None, str | None], int] = {}
        paired = IdHashSet()
        source_names: set[str] = set()
        index = self._writer.index
        for event in events:
            if isinstance(event, Message):
                if event.source not in source_names:
                    source_names.add(event.source)
                    self._flush_other_ranks(source_rank(event.source))
                    self.deduplicator.expect(event.source)
                try:
                    ts = stamp_ms(event.ts)
                except ValueError:
                    ts = _TOO_LATE
                if not _EARLIEST <= ts < _TOO_LATE:
                    report.problem(ReadProblem(path, None, f"not a time: {event.ts[:40]!r}"))
                    continue
                # Keep the blocks of one source line, which share a time, in one batch:
                # duplicates are matched against the whole line.
                if self._size >= index.batch_size and (
                    ts != self._records[-1].ts or self._size >= 2 * index.batch_size
                ):
                    self.flush()
                    paired.pack()
                    if self._writer.out_of_time():
                        return count
                count += 1
                if is_local:
                    self.projects.add(event.project)
                if event.seq is not None and not as_is:
                    thread = (event.session, event.agent)
                    if ts >= latest.get(thread, _TOO_LATE):
                        latest[thread] = ts
                    else:
                        event = self._place_in_order(event, ts, latest, resumed)
                if self._withheld_blobs and event.blobs:
                    self._release_blobs(event)
                paired.add(hashed := id_hash(event.id))
                self._records.append(PendingRecord(event, ts, hashed, 0, 0, 0, paired))
                self._size += len(event.text) + _RECORD_OVERHEAD
            elif isinstance(event, SourceCursor):
                cursor = event.state
            elif isinstance(event, Blob):
                self.add_blob(event)
            elif isinstance(event, ReadNote):
                report.note(event.text)
            else:
                report.problem(event)
                failed |= event.line is None
        self._ranks.update(map(source_rank, source_names))
        # An unreadable file or locked database is not marked as read: chmod or unlocking
        # changes neither size nor mtime, so it would never be retried.
        if file_stamp and not (failed and (is_database_path(path) or not os.access(path, os.R_OK))):
            self._cursors.append(CursorRow(os.fsencode(path), *file_stamp, cursor))
        return count

    def add_blob(self, blob: Blob) -> None:
        """Store an attachment. A forgotten one waits for a message that may still have it."""
        if (name := blob.name) in self._writer.forget_log.blobs:
            self._withheld_blobs[name] = blob.data
        else:
            store_blob(self._writer.paths, name, blob.data)

    def labelled(self, message: Message, spec: SourceSpec) -> Message:
        """Add the machine and the reader's version, unless it is a record that lmem exported."""
        own = spec if message.source == spec.name else spec_for(message.source)
        if message.machine or message.revision or own.reader != spec.reader:
            return message
        return replace(message, machine=self._machine, revision=own.version)

    def remember_import(self, path: str) -> None:
        """Record an imported file's path, so that `forget` can report that it holds a text."""
        self._cursors.append(CursorRow.for_import(path))

    def flush(self) -> None:
        """Deduplicate and append the buffered records, and start indexing them."""
        records, cursors = self._records, self._cursors
        self._records, self._cursors, self._size = [], [], 0
        if records or cursors:
            self._before_append()
            new = self.deduplicator.filter_new(records, corrects=self._corrects)
            self._writer.append(new, cursors)

    def _without_left_out(self, events: Iterable[SourceEvent]) -> Iterator[SourceEvent]:
        """Drop left-out messages, and the attachments that precede only them."""
        blobs: list[Blob] = []
        left_out: set[str] = set()
        wanted: set[str] = set()
        for event in events:
            if isinstance(event, Blob):
                blobs.append(event)
            elif not isinstance(event, Message):
                yield event
            elif self._leave_out.message(event):
                left_out.update(event.blobs)
                blobs = [blob for blob in blobs if blob.name in wanted or blob.name not in left_out]
            else:
                wanted.update(event.blobs)
                yield from (blob for blob in blobs if blob.name in wanted)
                blobs = [blob for blob in blobs if blob.name not in wanted]
                yield event
        yield from (blob for blob in blobs if blob.name in wanted or blob.name not in left_out)

    def _flush_other_ranks(self, arriving: int) -> None:
        """Index buffered messages of other source ranks: duplicates are looked up in the index."""
        if self._ranks - {arriving}:
            self.flush()
            self._writer.index.wait()
            self._ranks.clear()

    def _release_blobs(self, message: Message) -> None:
        """Store a forgotten attachment again if a message that was not forgotten refers to it."""
        for name in self._writer.forget_log.apply(message).blobs:
            if name in self._withheld_blobs:
                store_blob(self._writer.paths, name, self._withheld_blobs.pop(name))

    def _place_in_order(
        self,
        message: Message,
        ts: int,
        latest: dict[tuple[str | None, str | None], int],
        resumed: bool,
    ) -> Message:
        """Place a message after the one before it, if the clock stepped back between them."""
        thread = (message.session, message.agent)
        before = latest.get(thread)
        if before is None and resumed:
            before = self._last_stored_position(message)
        if message.placed:
            latest[thread] = ts
        elif before is not None and 0 < before - ts < MAX_LAG_MS:
            latest[thread] = before + 1
            return replace(message, placed=stamp(from_ms(before + 1)))
        else:
            latest[thread] = ts
        return message

    def _last_stored_position(self, message: Message) -> int | None:
        """Return the timeline position of the stored message that precedes this one."""
        catalog = self._writer.index.catalog
        session = catalog.session_named(message.session or "")
        recent = (
            catalog.entries(ArchiveScope(sessions=(session.id,)), limit=8, newest=True)
            if session
            else []
        )
        for ref, stored in reversed(catalog.read(recent)):
            earlier = stored.seq is not None and stored.seq < (message.seq or 0)
            if stored.agent == message.agent and earlier:
                return ref.at
        return None


def catch_reader_errors(events: Iterable[SourceEvent]) -> Generator[SourceEvent, None, None]:
    """Pass events through, turning a reader's crash into a ReaderError."""
    try:
        yield from events
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        if os.environ.get("LMEM_DEBUG"):
            raise
        kind = type(error).__name__
        raise ReaderError(f"lmem failed on it ({kind}; LMEM_DEBUG=1 shows where)") from None
