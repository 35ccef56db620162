"""A turn at the writer's lock: catch the index up, take messages in, serve waiting hooks."""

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
from indexing.sources.discovery import SourceFile
from indexing.sources.events import ReadProblem, SourceEvent


class _ImporterFault(Exception):
    """One odd file must not keep the others out. It is not marked as read."""


class WriteSession:
    def __init__(self, settings: Settings, store: ArchiveWriter) -> None:
        self._settings = settings
        self.store = store
        self.report = store.report
        self._intake: BatchImporter | None = None

    def take(self, name: str, events: Iterable[SourceEvent], *, as_is: bool = False) -> int:
        """Take messages that come from no source file, and count them."""
        intake = self._ready()
        return intake.take(name, events, as_is=as_is) if intake else 0

    def sync(self, found: Iterable[SourceFile]) -> None:
        """Read what is new in these files."""
        if self._ready():
            self.store.index.wait()
            self.read(source_changes.changed_sources(self.store.index.catalog, found), resume=True)

    def read(self, found: Sequence[SourceFile], *, resume: bool = False) -> int:
        """Read files, whole or from their cursors, and count their messages."""
        intake = self._ready()
        if not (intake and found):
            return 0
        from indexing.sources.detect import read

        order = self._settings.config.date_order
        total, done, count = sum(file[2] for file in found), 0, 0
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
                count += intake.take(path, _guarded(events), stamp, resumed=cursor is not None)
            except _ImporterFault as fault:
                self.report.problem(ReadProblem(path, None, str(fault)))
            if not resume:
                intake.remember_import(path)
            done += size
        intake.flush()
        self.store.progress("Reading", total, total)
        return count

    def flush(self) -> None:
        """Put all that was taken in the archive and the index."""
        if intake := self._ready():
            intake.flush()
            self.store.index.wait()

    def erase(self, texts: Sequence[str]) -> None:
        """Apply the forget log, and remove `texts` from everything other than records."""
        self.store.erase(texts)

    def finish(self) -> None:
        self.flush()
        requests = source_changes.pending(self.store.layout)
        self.sync(
            file for path in set(requests.values()) for file in discovery.with_subagents(path)
        )
        self.store.index.wait()
        if not self.store.out_of_time():
            for request in requests:
                files.remove(request)
            if is_unfinished(self.store.layout):  # a forgotten message has met its twin
                self.store.catch_up()

    def _ready(self) -> BatchImporter | None:
        """Nothing is added until the index is whole, since it tells what is already there."""
        if self._intake is None and self.store.catch_up():
            self._intake = BatchImporter(self.store)
        return self._intake


def _guarded(events: Iterable[SourceEvent]) -> Iterator[SourceEvent]:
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
        raise _ImporterFault(f"lmem failed on it ({kind}; LMEM_DEBUG=1 shows where)") from None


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
    """Hold the lock for the block, or raise BusyError after `wait` seconds."""
    layout = ArchivePaths(settings.data_dir)
    layout.prepare()
    with locked(layout, wait=wait):
        store = ArchiveWriter(layout, report or SyncReport(), progress, purge, deadline)
        try:
            writer = WriteSession(settings, store)
            yield writer
            writer.finish()
        finally:
            store.index.close()
    # A hook that found the lock taken a moment ago has left its request too late for finish().
    if source_changes.pending(layout) and not store.out_of_time():
        again = writing(settings, purge, wait=0, deadline=deadline, report=store.report)
        with suppress(BusyError), again:
            pass
