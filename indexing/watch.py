"""`lmem watch`: syncing whenever a source or a day file changes."""

import os
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress

from indexing.errors import BusyError, LmemError
from indexing.index import database
from indexing.indexed_archive import IndexedArchive
from indexing.ingest import repair_state, source_changes
from indexing.report import Progress, SyncReport, no_progress
from indexing.settings import Settings
from indexing.sources import discovery
from indexing.sources.filesystem import stat_database
from indexing.sources.spec import SourceFile

WATCH_LOCK = "watch"
FULL_CHECK_SECONDS = 60.0
RETRY_SECONDS = 5.0
POLL_SECONDS = 2.0
EXCHANGE_SECONDS = 8.0
_STOP_SECONDS = 3.0
_TICK_MS = 500
# Readers of a database touch its `-shm` file, so following that would never end.
_IGNORED_SUFFIXES = ("-shm", "-journal", ".lock", ".log", ".tmp", ".swp", ".pid", ".sock")

Changes = set[str] | None
"""The paths that changed, or None when any may have."""


class _Stopped(Exception):
    pass


def follow(
    settings: Settings,
    *,
    stop: threading.Event,
    on_report: Callable[[SyncReport], object],
    progress: Progress = no_progress,
) -> None:
    """Sync, and again whenever a source or a day file changes, until `stop` is set.

    `on_report` is called for the first round, and for each later one with anything to report.
    A round that fails is reported as a note, and tried again.
    """

    def stoppable(work: str, done: int, total: int) -> None:
        if stop.is_set():
            raise _Stopped
        progress(work, done, total)

    changed = threading.Event()

    def reported(report: SyncReport) -> None:
        changed.set()
        on_report(report)

    with IndexedArchive(settings) as archive, suppress(_Stopped), ExitStack() as stack:
        loop = _SyncLoop(archive, reported, stoppable)
        loop.run_once(None)
        if settings.config.exchange.folder:
            # In a thread that can be abandoned, since a call on a dead mount does not return.
            arguments = (settings, stop, changed, on_report)
            thread = threading.Thread(target=_keep_exchanging, args=arguments, daemon=True)
            thread.start()
            stack.callback(thread.join, _STOP_SECONDS)
            stack.callback(changed.set)
        while not stop.is_set():
            for changes in _watch_changes(archive, stop, loop.formats):
                loop.run_once(changes)


def _keep_exchanging(
    settings: Settings,
    stop: threading.Event,
    changed: threading.Event,
    on_report: Callable[[SyncReport], object],
) -> None:
    """Exchange with the configured folder after each local change, and at intervals."""
    from indexing.exchange.folder import configured_folder
    from indexing.exchange.rounds import exchange

    def announce(notice: str) -> None:
        on_report(SyncReport(notes=[notice]))

    def check_stop(_work: str, _done: int, _total: int) -> None:
        if stop.is_set():
            raise _Stopped

    folder, last_notes = configured_folder(settings), None
    with IndexedArchive(settings) as archive, suppress(_Stopped):
        while folder and not stop.is_set():
            changed.clear()
            report = SyncReport()
            try:
                report = archive.with_index_recovery(
                    lambda: exchange(
                        archive, folder, wait=0, announce=announce, progress=check_stop
                    )
                )
            except BusyError:
                changed.set()
            except (LmemError, OSError, *database.SUSPECT) as error:
                archive.close()
                report.note(f"Exchanging failed, and will be tried again: {error}")
            if report.added or report.problems or report.notes not in ([], last_notes):
                on_report(report)
            last_notes = report.notes
            if not stop.wait(POLL_SECONDS):
                changed.wait(EXCHANGE_SECONDS)


class _SyncLoop:
    """Runs sync rounds, and schedules the periodic full check and retries."""

    def __init__(
        self, archive: IndexedArchive, on_report: Callable[[SyncReport], object], progress: Progress
    ) -> None:
        self._archive = archive
        self._on_report = on_report
        self._progress = progress
        self.formats: dict[str, str | None] = {}
        """The source files at the last full check, each with its format."""
        self._next_full_check = 0.0
        self._failing = False
        self._last_report: SyncReport | None = None

    def run_once(self, changes: Changes) -> None:
        if time.monotonic() >= self._next_full_check:
            changes = None
        elif self._failing or changes == set():
            return
        try:
            found = self._files_to_sync(changes)
            archive, progress = self._archive, self._progress
            if changes is None and repair_state.is_due(archive.layout, archive.settings):
                # It reads every source first.
                report = archive.write(lambda writer: writer.repair(), wait=0, progress=progress)
            else:
                report = archive.sync_files(found, wait=0, progress=progress)
        except BusyError:
            self._next_full_check = 0
            if self._last_report is None:
                self._report(SyncReport())
            return
        except (LmemError, *database.SUSPECT) as error:
            self._archive.close()
            self._next_full_check, self._failing = time.monotonic() + RETRY_SECONDS, True
            self._report(SyncReport(notes=[f"Syncing failed, and will be tried again: {error}"]))
            return
        if changes is None:
            self._next_full_check, self._failing = time.monotonic() + FULL_CHECK_SECONDS, False
        if self._last_report is None or report != SyncReport():
            self._report(report)

    def _report(self, report: SyncReport) -> None:
        if report.added or report != self._last_report:
            self._on_report(report)
        self._last_report = report

    def _files_to_sync(self, changes: Changes) -> list[SourceFile]:
        """Return the source files to check, skipping discovery if only known files changed."""
        days = self._archive.layout.days
        paths = {p.removesuffix("-wal") for p in changes or () if os.path.dirname(p) != days}
        if changes is not None and all(p in self.formats and os.path.isfile(p) for p in paths):
            return [
                file
                for path in paths
                for file in discovery.find_source_files(path, self.formats[path])
            ]
        found = list(source_changes.known_sources(self._archive.settings))
        self.formats.clear()
        self.formats.update((file.path, file.format) for file in found)
        return found


def may_be_source(path: str) -> bool:
    """Return True if a change to this path, in a watched folder, calls for a sync."""
    return not path.lower().endswith(_IGNORED_SUFFIXES)


def _watch_changes(
    archive: IndexedArchive, stop: threading.Event, known: Collection[str]
) -> Iterator[Changes]:
    """Yield the changes at least once per tick, until the set of folders to watch changes."""
    from watchfiles import watch

    def is_relevant(_: object, path: str) -> bool:
        if path.startswith(archive.layout.root + os.sep):
            return os.path.dirname(path) == archive.layout.days
        return may_be_source(path)

    folders = _watched_folders(archive)
    prefixes = tuple(os.path.join(folder, "") for folder in folders)

    def poll() -> set[SourceFile]:
        """Stat the files that are in projects or configured singly, which no watch covers."""
        single = filter(os.path.isfile, source_changes.configured_paths(archive.settings))
        paths = {*single, *(path for path in known if not path.startswith(prefixes))}
        return {file for path in paths for file in stat_database(path, None)}

    polled = poll()
    events = watch(
        *folders,
        watch_filter=is_relevant,
        debounce=_TICK_MS,
        rust_timeout=_TICK_MS,
        yield_on_timeout=True,
        stop_event=stop,
        ignore_permission_denied=True,
    )
    first = True
    while True:
        try:
            changed = {path for _, path in next(events)}
        except StopIteration:
            return
        except (OSError, RuntimeError):  # too many folders to watch, or one has just gone
            for _ in range(int(FULL_CHECK_SECONDS / POLL_SECONDS)):
                yield None
                if stop.wait(POLL_SECONDS):
                    break
            return
        before, polled = polled, poll()
        # Whatever was written before the watch began raised no event.
        yield None if first else changed | {file.path for file in polled - before}
        first = False
        if _watched_folders(archive) != folders:
            events.close()
            return


def _watched_folders(archive: IndexedArchive) -> dict[str, int]:
    """Return each folder to watch with its inode, since a replaced folder needs a new watch."""
    settings = archive.settings
    roots = discovery.source_roots() if settings.config.sources.discover else []
    found = {}
    for path in (*roots, *source_changes.configured_paths(settings), archive.layout.days):
        with suppress(OSError):
            if os.path.isdir(path):
                found[path] = os.stat(path).st_ino
    return found
