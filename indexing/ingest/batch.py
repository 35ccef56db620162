"""Taking importers' events into the archive, in batches."""

import os
from collections.abc import Iterable

from msgspec.structs import replace

from indexing.archive.paths import store_blob
from indexing.clock import from_ms, stamp, stamp_ms
from indexing.index.catalog import ArchiveScope
from indexing.index.cursors import CursorRow
from indexing.index.indexer import PendingRecord
from indexing.index.keys import MAX_LAG_MS, id_hash
from indexing.ingest.archive_writer import ArchiveWriter
from indexing.ingest.cross_source import source_rank
from indexing.ingest.deduplicate import Deduplicator
from indexing.message import Message
from indexing.sources.events import Blob, ReadNote, ReadProblem, SourceCursor, SourceEvent

# Times that can be shown in every zone: from 0001-01-03 to 9999-12-29.
_EARLIEST, _TOO_LATE = -62_135_424_000_000, 253_402_041_600_000
# Estimated bytes of a line besides its text.
_RECORD_OVERHEAD = 350


class BatchImporter:
    def __init__(self, store: ArchiveWriter) -> None:
        self._store = store
        self._admission = Deduplicator(store)
        self._lines: list[PendingRecord] = []
        self._sources: list[CursorRow] = []
        self._size = 0
        self._ranks: set[int] = set()
        self._held: dict[str, bytes] = {}

    def take(
        self,
        path: str,
        events: Iterable[SourceEvent],
        source: tuple[int, int] | None = None,
        *,
        resumed: bool = False,
        as_is: bool = False,
    ) -> int:
        """Take one file's events, and count its messages.

        With `source`, the file's size and mark, it is remembered as read.
        `as_is` is for an archive's own records, which have their places already.
        """
        report, count, cursor, failed = self._store.report, 0, None, False
        latest: dict[tuple[str | None, str | None], int] = {}
        paired: set[int] = set()
        kinds: set[str] = set()
        for event in events:
            if isinstance(event, Message):
                if event.source not in kinds:
                    kinds.add(event.source)
                    self._await_twins(source_rank(event.source))
                try:
                    ts = stamp_ms(event.ts)
                except ValueError:
                    ts = _TOO_LATE
                if not _EARLIEST <= ts < _TOO_LATE:
                    report.problem(ReadProblem(path, None, f"not a time: {event.ts[:40]!r}"))
                    continue
                # Twins are told by a whole line of the source, whose blocks have one time.
                if self._size >= self._store.index.batch_size and (
                    ts != self._lines[-1].ts or self._size >= 2 * self._store.index.batch_size
                ):
                    self.flush()
                    if self._store.out_of_time():
                        return count
                count += 1
                if event.seq is not None and not as_is:
                    thread = (event.session, event.agent)
                    if ts >= latest.get(thread, _TOO_LATE):
                        latest[thread] = ts
                    else:
                        event = self._in_sequence(event, ts, latest, resumed)
                if self._held and event.blobs:
                    self._release_blobs(event)
                paired.add(hashed := id_hash(event.id))
                self._lines.append(PendingRecord(event, ts, hashed, 0, 0, 0, paired))
                self._size += len(event.text) + _RECORD_OVERHEAD
            elif isinstance(event, SourceCursor):
                cursor = event.state
            elif isinstance(event, Blob):
                if (name := event.name) in self._store.forget_log.blobs:
                    self._held[name] = event.data
                else:
                    store_blob(self._store.layout, name, event.data)
            elif isinstance(event, ReadNote):
                report.note(event.text)
            else:
                report.problem(event)
                failed |= event.line is None
        self._ranks.update(map(source_rank, kinds))
        # Tried again next time, since neither mending a mode nor unlocking a database shows.
        if source and not (failed and (path.endswith(".db") or not os.access(path, os.R_OK))):
            self._sources.append(CursorRow(os.fsencode(path), *source, cursor))
        return count

    def remember_import(self, path: str) -> None:
        """So that `forget` can say that the file still holds something."""
        self._sources.append(CursorRow.for_import(path))

    def flush(self) -> None:
        lines, sources = self._lines, self._sources
        self._lines, self._sources, self._size = [], [], 0
        if lines or sources:
            self._store.index.wait([line.id_hash for line in lines])
            self._store.append(self._admission.admit(lines), sources)

    def _await_twins(self, arriving: int) -> None:
        """Twins are looked for in the index, so what earlier files gave must be in it."""
        if self._ranks - {arriving}:
            self.flush()
            self._store.index.wait()
            self._ranks.clear()

    def _release_blobs(self, message: Message) -> None:
        """An attachment that was forgotten is stored only when another message brings it."""
        for name in self._store.forget_log.apply(message).blobs:
            if name in self._held:
                store_blob(self._store.layout, name, self._held.pop(name))

    def _in_sequence(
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
            before = self._last_stored(message)
        if message.placed:
            latest[thread] = ts
        elif before is not None and 0 < before - ts < MAX_LAG_MS:
            latest[thread] = before + 1
            return replace(message, placed=stamp(from_ms(before + 1)))
        else:
            latest[thread] = ts
        return message

    def _last_stored(self, message: Message) -> int | None:
        catalog = self._store.index.catalog
        session = catalog.session_named(message.session or "")
        recent = (
            catalog.entries(ArchiveScope(sessions=(session.id,)), limit=8, newest=True)
            if session
            else []
        )
        for entry, stored in reversed(catalog.read(recent)):
            earlier = stored.seq is not None and stored.seq < (message.seq or 0)
            if stored.agent == message.agent and earlier:
                return entry.at
        return None
