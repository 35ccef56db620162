"""A turn at the writer's lock: catch the index up, take messages in, serve waiting hooks."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from indexing.archive import files
from indexing.archive.forget_state import is_unfinished
from indexing.archive.layout import Layout
from indexing.archive.lock import locked
from indexing.errors import BusyError
from indexing.importers import homes
from indexing.importers.events import Event, Problem
from indexing.importers.homes import Found
from indexing.ingest import sources
from indexing.ingest.intake import Intake
from indexing.ingest.report import Progress, Report, no_progress
from indexing.ingest.store import Purge, Store
from indexing.settings import Settings


class _ImporterFault(Exception):
    """One odd file must not keep the others out. It is not marked as read."""


class Writer:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self.store = store
        self.report = store.report
        self._intake: Intake | None = None

    def take(self, name: str, events: Iterable[Event], *, as_is: bool = False) -> int:
        """Take messages that come from no source file, and count them."""
        intake = self._ready()
        return intake.take(name, events, as_is=as_is) if intake else 0

    def sync(self, found: Iterable[Found]) -> None:
        """Read what is new in these files."""
        if self._ready():
            self.store.settle()
            self.read(sources.changed(self.store.catalog.db, found), resume=True)

    def read(self, found: Sequence[Found], *, resume: bool = False) -> int:
        """Read files, whole or from their cursors, and count their messages."""
        intake = self._ready()
        if not (intake and found):
            return 0
        from indexing.importers.reading import read

        order = self._settings.config.date_order
        total, done, count = sum(file[2] for file in found), 0, 0
        for file in found:
            path, format, size, _ = file
            if self.store.out_of_time():
                break
            cursor = sources.stored_cursor(self.store.catalog.db, path) if resume else None
            events = read(
                path,
                format=format,
                zone=self._settings.zone,
                cursor=cursor,
                day_first=order == "day-first" if order else None,
            )
            self.store.progress("Reading", done, total)
            stamp = (size, sources.file_mark(file)) if resume else None
            try:
                count += intake.take(path, _guarded(events), stamp, resumed=cursor is not None)
            except _ImporterFault as fault:
                self.report.problem(Problem(path, None, str(fault)))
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
            self.store.settle()

    def finish(self) -> None:
        self.flush()
        requests = sources.pending(self.store.layout)
        self.sync(file for path in set(requests.values()) for file in homes.with_subagents(path))
        self.store.settle()
        if not self.store.out_of_time():
            for request in requests:
                files.remove(request)
            if is_unfinished(self.store.layout):  # a forgotten message has met its twin
                self.store.catch_up()

    def _ready(self) -> Intake | None:
        """Nothing is added until the index is whole, since it tells what is already there."""
        if self._intake is None and self.store.catch_up():
            self._intake = Intake(self.store)
        return self._intake


def _guarded(events: Iterable[Event]) -> Iterator[Event]:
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
    report: Report | None = None,
) -> Iterator[Writer]:
    """Hold the lock for the block, or raise BusyError after `wait` seconds."""
    layout = Layout(settings.data_dir)
    layout.prepare()
    with locked(layout, wait=wait):
        store = Store(layout, report or Report(), progress, purge, deadline)
        try:
            writer = Writer(settings, store)
            yield writer
            writer.finish()
        finally:
            store.close()
    # A hook that found the lock taken a moment ago has left its request too late for finish().
    if sources.pending(layout) and not store.out_of_time():
        again = writing(settings, purge, wait=0, deadline=deadline, report=store.report)
        with suppress(BusyError), again:
            pass
