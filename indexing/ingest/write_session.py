"""One holding of the writer's lock: catch up, import messages, and serve pending hook requests."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from indexing.archive import files
from indexing.archive.lock import locked
from indexing.archive.paths import ArchivePaths
from indexing.errors import BusyError
from indexing.forget.status import is_unfinished
from indexing.index.cursors import cursor_state
from indexing.ingest import source_changes
from indexing.ingest.archive_writer import ArchiveWriter, Purge
from indexing.ingest.batch import BatchImporter
from indexing.report import Progress, SyncReport, no_progress
from indexing.settings import Settings
from indexing.sources import discovery
from indexing.sources.events import ReadProblem, SourceEvent
from indexing.sources.spec import SourceFile


class _ReaderError(Exception):
    """A source reader crashed on a file. The file stays unread, and the others are still read."""


class WriteSession:
    """The operations available under the writer's lock. Get one from `writing`."""

    def __init__(self, settings: Settings, store: ArchiveWriter) -> None:
        self._settings = settings
        self.store = store
        self.report = store.report
        self._importer: BatchImporter | None = None

    def take(self, name: str, events: Iterable[SourceEvent], *, as_is: bool = False) -> int:
        """Import events that come from no source file, and return the number of messages."""
        importer = self._ready_importer()
        return importer.add_events(name, events, as_is=as_is) if importer else 0

    def sync(self, found: Iterable[SourceFile]) -> None:
        """Read what is new in these files."""
        if self._ready_importer():
            self.store.index.wait()
            self.read(source_changes.changed_sources(self.store.index.catalog, found), resume=True)

    def read(self, found: Sequence[SourceFile], *, resume: bool = False) -> int:
        """Read files, whole or from their cursors, and return the number of messages."""
        importer = self._ready_importer()
        if not (importer and found):
            return 0
        from indexing.sources.detect import read

        order = self._settings.config.date_order
        total, done, count = sum(file.size for file in found), 0, 0
        for file in found:
            path, format, size, _ = file
            if self.store.out_of_time():
                break
            cursor = cursor_state(self.store.index.catalog, path) if resume else None
            events = read(
                path,
                format=format,
                zone=self._settings.zone,
                cursor=cursor,
                day_first=order == "day-first" if order else None,
            )
            self.store.progress("Reading", done, total)
            stamp = (size, source_changes.file_fingerprint(file)) if resume else None
            try:
                count += importer.add_events(
                    path, _catch_reader_errors(events), stamp, resumed=cursor is not None
                )
            except _ReaderError as error:
                self.report.problem(ReadProblem(path, None, str(error)))
            if not resume:
                importer.remember_import(path)
            done += size
        importer.flush()
        self.store.progress("Reading", total, total)
        return count

    def flush(self) -> None:
        """Write all buffered messages to the archive and the index."""
        if importer := self._ready_importer():
            importer.flush()
            self.store.index.wait()

    def erase(self, texts: Sequence[str]) -> None:
        """Apply the forget log, and remove `texts` from everything other than records."""
        self.store.erase(texts)

    def finish(self) -> None:
        """Flush, then read the transcripts that hooks have requested."""
        self.flush()
        requests = source_changes.pending(self.store.paths)
        self.sync(
            file for path in set(requests.values()) for file in discovery.with_subagents(path)
        )
        self.store.index.wait()
        if not self.store.out_of_time():
            for request in requests:
                files.remove(request)
            if is_unfinished(self.store.paths):  # a duplicate of a forgotten message arrived
                self.store.catch_up()

    def _ready_importer(self) -> BatchImporter | None:
        """Return the importer once the index has caught up, or None if time ran out."""
        if self._importer is None and self.store.catch_up():
            self._importer = BatchImporter(self.store)
        return self._importer


def _catch_reader_errors(events: Iterable[SourceEvent]) -> Iterator[SourceEvent]:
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
        raise _ReaderError(f"lmem failed on it ({kind}; LMEM_DEBUG=1 shows where)") from None


@contextmanager
def writing(
    settings: Settings,
    purge: Purge,
    *,
    wait: float,
    progress: Progress = no_progress,
    deadline: float | None = None,
    report: SyncReport | None = None,
) -> Iterator[WriteSession]:
    """Hold the writer's lock for the block, or raise BusyError after `wait` seconds."""
    paths = ArchivePaths(settings.data_dir)
    paths.prepare()
    with locked(paths, wait=wait):
        store = ArchiveWriter(paths, report or SyncReport(), progress, purge, deadline)
        try:
            writer = WriteSession(settings, store)
            yield writer
            writer.finish()
        finally:
            store.index.close()
    # A hook that found the lock taken a moment ago has left its request too late for finish().
    if source_changes.pending(paths) and not store.out_of_time():
        again = writing(settings, purge, wait=0, deadline=deadline, report=store.report)
        with suppress(BusyError), again:
            pass
