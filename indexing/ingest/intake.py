"""Taking importers' events into the archive, in batches."""

import os
from collections.abc import Iterable

from msgspec.structs import replace

from indexing.archive.blobs import store_blob
from indexing.clock import from_ms, stamp, stamp_ms
from indexing.importers.events import Blob, Cursor, Event, Note, Problem
from indexing.index.catalog import Scope
from indexing.index.indexer import Line, SourceState
from indexing.index.keys import MAX_LAG_MS, id_hash
from indexing.ingest.admission import Admission
from indexing.ingest.store import RECORD_OVERHEAD, Store
from indexing.ingest.twins import COPY_SLACK_MS
from indexing.message import Message


class Intake:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._admission = Admission(store.catalog, store.report)
        self._lines: list[Line] = []
        self._sources: list[SourceState] = []
        self._size = 0
        self._copies = False

    def take(
        self,
        path: str,
        events: Iterable[Event],
        source: tuple[int, int] | None = None,
        *,
        resumed: bool = False,
    ) -> int:
        """Take one file's events, and count its messages.

        With `source`, the file's size and modification time, it is remembered as read.
        """
        report, count, cursor, failed = self._store.report, 0, None, False
        latest: dict[tuple[str | None, str | None], int] = {}
        for event in events:
            if isinstance(event, Message):
                if not count:
                    self._begin_file(event)
                try:
                    ts = stamp_ms(event.ts)
                except ValueError:
                    report.problem(Problem(path, None, f"not a time: {event.ts[:40]!r}"))
                    continue
                count += 1
                if event.seq is not None:
                    event = self._in_sequence(event, ts, latest, resumed)
                self._lines.append(Line(event, ts, id_hash(event.id)))
                self._size += len(event.text) + RECORD_OVERHEAD
                if self._size >= self._store.batch_size:
                    self.flush()
                    if self._store.out_of_time():
                        return count
            elif isinstance(event, Cursor):
                cursor = event.state
            elif isinstance(event, Blob):
                store_blob(self._store.layout, event.name, event.data)
            elif isinstance(event, Note):
                report.note(event.text)
            else:
                report.problem(event)
                failed |= event.line is None
        # A file that could not be opened is tried again: mending its mode changes no stamp.
        if source and not (failed and not os.access(path, os.R_OK)):
            self._sources.append(SourceState(os.fsencode(path), *source, cursor))
        return count

    def flush(self) -> None:
        lines, sources = self._lines, self._sources
        self._lines, self._sources, self._size = [], [], 0
        if lines or sources:
            self._store.settle(line.id_hash for line in lines)
            self._store.append(self._admission.admit(lines), sources)

    def _begin_file(self, first: Message) -> None:
        """Twins are looked for in the index, so what came before must be in it."""
        copies = first.source in COPY_SLACK_MS
        if copies or self._copies:
            self.flush()
            self._store.settle()
            self._admission.twins.next_file()
        self._copies = copies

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
        catalog = self._store.catalog
        session = catalog.session_named(message.session or "")
        recent = (
            catalog.entries(Scope(sessions=(session.id,)), limit=8, newest=True) if session else []
        )
        for entry, stored in reversed(catalog.read(recent)):
            earlier = stored.seq is not None and stored.seq < (message.seq or 0)
            if stored.agent == message.agent and earlier:
                return entry.at
        return None
