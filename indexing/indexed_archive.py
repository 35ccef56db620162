"""An archive together with its index: what engine modules work on. Front ends use `Memory`."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, closing, suppress
from math import inf
from typing import TYPE_CHECKING, Self, TypeVar

from indexing.archive.alerts import clear_alert, read_alerts
from indexing.archive.day_files import DayFiles
from indexing.archive.files import WriteError
from indexing.archive.lock import FOREVER, locked
from indexing.archive.paths import ArchivePaths
from indexing.errors import BusyError, LmemError
from indexing.forget.status import has_unchecked_originals, is_unfinished
from indexing.index import database
from indexing.index.catalog import MessageCatalog
from indexing.index.day_states import indexed_stamps
from indexing.index.reader import IndexReader
from indexing.ingest import audit, source_changes, upkeep
from indexing.message import Message
from indexing.report import Progress, SyncReport, UnchangedReport, no_progress
from indexing.settings import Settings, load_settings

if TYPE_CHECKING:
    from indexing.ingest.write_session import WriteSession
    from indexing.sources.spec import SourceFile

T = TypeVar("T")
BUSY_NOTE = "Another lmem process is writing, so the newest messages may be missing."
READ_ONLY_NOTE = "The archive is read-only and has no usable index, so it was indexed in memory."
_NOTED_ALERTS = 3


class IndexedArchive:
    """Day files, their index, and the write operations on both. Each thread opens its own."""

    def __init__(
        self, settings: Settings | None = None, scan: source_changes.SourceScan | None = None
    ) -> None:
        """`scan` is a search of the sources that is under way, for the first `catch_up`."""
        self._scan = scan
        self.settings = settings or load_settings()
        self.layout = ArchivePaths(self.settings.data_dir)
        self.layout.prepare()
        self.days = DayFiles(self.layout)
        self._index = IndexReader(self.layout, self.days, self._index_in_memory)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._index.close()

    @property
    def catalog(self) -> MessageCatalog:
        """The index as it stands: empty, if it is yet to be built."""
        return self._index.catalog

    def refresh(self) -> tuple[int | None, int]:
        """A value that changes with the index. Long-lived readers call it before they read."""
        return self._index.refresh()

    def source_formats(self) -> dict[str, str | None]:
        """Return each source file that lmem follows or has read, with its format if known."""
        self.refresh()
        return self.with_index_recovery(
            lambda: source_changes.source_formats(self.settings, self.catalog)
        )

    def catch_up(
        self,
        *,
        sync: bool = True,
        progress: Progress = no_progress,
        during_scan: Callable[[], object] | None = None,
    ) -> SyncReport:
        """Update before a read. Takes the lock only if there is work, and never waits for it.

        `during_scan` is called before waiting for an early scan, if nothing else has changed.
        """
        self._index.unwritable = self.layout.read_only()
        if self._index.unwritable and self.refresh() and not self.catalog.path:
            return self.with_alerts(SyncReport(notes=[READ_ONLY_NOTE]))
        try:
            if not sync:
                return self.sync_files([], wait=0, progress=progress, requests=False)
            if isinstance(scanned := self._scanned_if_behind(during_scan), SyncReport):
                return self.with_alerts(scanned)
            found = list(source_changes.known_sources(self.settings, quick=True, scanned=scanned))
            source_changes.note_large_sources(self.layout, found)
            return self.sync_files(found, wait=0, progress=progress)
        except BusyError:
            return self.with_alerts(SyncReport(notes=[BUSY_NOTE]))
        except (WriteError, *database.UNWRITABLE) as error:
            self.close()
            self._index.unwritable = True
            return self.with_alerts(
                SyncReport(notes=[f"The newest messages may be missing: {error}."])
            )

    def _scanned_if_behind(
        self, during_scan: Callable[[], object] | None
    ) -> dict[str, list["SourceFile"]] | SyncReport:
        """Return the files that the early scan found, if any; a report if nothing changed."""
        scan, self._scan = self._scan, None
        if scan is None:
            return {}
        with closing(scan):
            if not self.settings.config.sources.discover:
                return {}
            audit.check_changed(self.layout)
            try:
                behind = self._is_behind(requests=True)
                version = self.refresh()
                if during_scan and not behind:
                    during_scan()
                if source_changes.is_all_read(self.settings, self.catalog, scan) and not behind:
                    return UnchangedReport() if self.refresh() == version else SyncReport()
            except database.SUSPECT:  # met again, and recovered from, by the ordinary check
                return {}
            return scan.files()

    def _is_behind(self, *, requests: bool) -> bool:
        """Return True if a writer has work to do, apart from reading changed sources."""
        if self.refresh()[0] is None or is_unfinished(self.layout):
            return True
        return (
            has_unchecked_originals(self.layout)
            or indexed_stamps(self.catalog) != self.days.stamps()
            or upkeep.is_due(self.layout)
            or (requests and bool(source_changes.pending(self.layout)))
        )

    def sync(self, *, wait: float = FOREVER, progress: Progress = no_progress) -> SyncReport:
        """Read what is new in every known and configured source."""
        from indexing.sources import discovery, registry

        found = list(source_changes.known_sources(self.settings))
        source_changes.note_large_sources(self.layout, found)
        report = self.sync_files(found, wait=wait, progress=progress)
        if report.added and self.settings.config.sources.discover:
            # What was just read may name new projects.
            paths = {file.path for file in found}
            in_projects = discovery.in_projects(discovery.known_projects(self.layout))
            if more := [file for file in in_projects if file.path not in paths]:
                report.include(self.sync_files(more, wait=wait, progress=progress))
        for name, reason in registry.specs().plugins.failures.items():
            report.note(f"The source plug-in {name} failed: {reason}")
        for path in source_changes.configured_paths(self.settings):
            if not os.path.exists(path):
                report.note(f"The configured source {path} does not exist.")
        return report

    def sync_files(
        self,
        found: Iterable["SourceFile"],
        *,
        wait: float = FOREVER,
        progress: Progress = no_progress,
        requests: bool = True,
    ) -> SyncReport:
        """Read what is new in these files and the day files, locking only if there is any.

        With `requests`, transcripts that hooks left pending also count as new.
        """
        files = list(found)
        audit.check_changed(self.layout)

        def is_behind() -> bool:
            self.refresh()
            changed = source_changes.changed_sources(self.catalog, files)
            return bool(changed) or self._is_behind(requests=requests)

        if not self.with_index_recovery(is_behind, wait=wait, rebuild=False):
            return self.with_alerts(SyncReport())
        return self.write(lambda writer: writer.sync(files), wait=wait, progress=progress)

    def import_paths(
        self,
        paths: Sequence[str],
        *,
        format: str | None = None,
        encoding: str | None = None,
        progress: Progress = no_progress,
        passphrase: Callable[[], str] | None = None,
    ) -> tuple[SyncReport, list[str]]:
        """Import files, folders, zips and backups; return the report and the unreadable paths.

        `passphrase` is called once, before the lock is taken, if a backup is encrypted.
        """
        from indexing.archive.backup import is_encrypted
        from indexing.ingest.importing import import_path

        key = passphrase() if passphrase and any(map(is_encrypted, paths)) else None
        unreadable: list[str] = []

        def work(writer: "WriteSession") -> None:
            unreadable[:] = [p for p in paths if not import_path(writer, p, format, key, encoding)]

        return self.write(work, progress=progress), unreadable

    def add(self, messages: Iterable[Message], *, wait: float = FOREVER) -> SyncReport:
        """Archive messages that no source file holds."""
        kept = list(messages)
        return self.write(lambda writer: writer.take("added messages", kept), wait=wait)

    def archive_transcript(self, path: str, *, seconds: float, max_bytes: float = inf) -> bool:
        """Read a transcript for about `seconds` at most; the next writer reads the rest.

        One huge line cannot be interrupted, so with more than `max_bytes` waiting nothing is read,
        and False is returned.
        """
        from indexing.sources.discovery import with_subagents

        def work() -> bool:
            self.refresh()
            if source_changes.changed_sources(self.catalog, with_subagents(path)):
                source_changes.leave_pending(self.layout, os.path.abspath(path))
                if self._backlog_bytes() > max_bytes:
                    return False
                import indexing.ingest.write_session  # noqa: F401 - before the clock starts

                with self.writing(wait=0, deadline=time.monotonic() + seconds) as writer:
                    pass
                # Nobody sees a hook's report. A problem without a line concerns the whole file.
                for problem in (failed := [p for p in writer.report.problems if p.line is None]):
                    audit.alert_unarchived(self.layout, problem.path, problem.reason)
                if not (failed or source_changes.pending(self.layout)):
                    clear_alert(self.layout, f"{audit.UNARCHIVED}:{os.path.abspath(path)}")
            return True

        try:
            return self.with_index_recovery(work, wait=0, rebuild=False)
        except BusyError:
            return True
        except Exception as error:
            # Any other error's message may quote what was being read.
            known = isinstance(error, (LmemError, OSError, *database.DISK_ERRORS))
            reason = str(error) if known else f"unexpected {type(error).__name__}"
            audit.alert_unarchived(self.layout, os.path.abspath(path), reason)
            raise

    def _backlog_bytes(self) -> int:
        """Return how much of the pending transcripts and of the day files a writer would read."""
        from indexing.sources.discovery import with_subagents

        catalog, indexed = self.catalog, indexed_stamps(self.catalog)
        paths = set(source_changes.pending(self.layout).values())
        changed = source_changes.changed_sources(
            catalog, (file for path in paths for file in with_subagents(path))
        )
        sizes = [(file.size, catalog.archived_size(file.path) or 0) for file in changed]
        sizes += [(s[0], indexed.get(day, (0, 0))[0]) for day, s in self.days.stamps().items()]
        return sum(size - done if size >= done else size for size, done in sizes)

    def reindex(self, *, rebuild: bool = False, progress: Progress = no_progress) -> SyncReport:
        """Bring the index up to date with the day files, or with `rebuild` build it anew."""
        return self.write(lambda w: w.store.rebuild() if rebuild else None, progress=progress)

    def write(
        self,
        work: Callable[["WriteSession"], object],
        *,
        wait: float = FOREVER,
        progress: Progress = no_progress,
    ) -> SyncReport:
        """Run `work` in a write session, retrying if the index is damaged or a day file changed."""
        from indexing.ingest.archive_writer import DayChangedError

        reports: list[SyncReport] = []

        def attempt() -> SyncReport:
            with self.writing(wait=wait, progress=progress) as writer:
                reports.append(writer.report)
                with upkeep.around(writer, self.settings):
                    work(writer)
            # A retry counts what a failed attempt added as already there, so correct the totals.
            earlier = sum(report.added for report in reports[:-1])
            writer.report.added += earlier
            writer.report.already_there = max(0, writer.report.already_there - earlier)
            return self.with_alerts(writer.report)

        with suppress(DayChangedError):
            return self.with_index_recovery(attempt, wait=wait, rebuild=False)
        return self.with_index_recovery(attempt, wait=wait, rebuild=False)

    def with_alerts(self, report: SyncReport) -> SyncReport:
        """Add the unresolved alerts to a report's notes, and return it."""
        alerts = read_alerts(self.layout)
        for alert in alerts[:_NOTED_ALERTS]:
            report.note(str(alert))
        if rest := alerts[_NOTED_ALERTS:]:
            report.note(f"And {len(rest):,} more like it: see `lmem doctor`.")
        return report

    def writing(
        self, *, wait: float, progress: Progress = no_progress, deadline: float | None = None
    ) -> AbstractContextManager["WriteSession"]:
        """Take the write lock and open a write session."""
        from indexing.ingest.write_session import writing

        self.close()
        upkeep.alert_vanished_requests(self.layout)
        return writing(
            self.settings, self._purge_vectors, wait=wait, progress=progress, deadline=deadline
        )

    def with_index_recovery(
        self, work: Callable[[], T], *, wait: float = 0, rebuild: bool = True
    ) -> T:
        """Run `work`; if the index proves damaged, replace it and run `work` again.

        Without `rebuild`, the new index stays empty until the next write.
        """
        used = self._index.file_in_use()
        try:
            return work()
        except database.SUSPECT as error:
            if not self._index.was_replaced(error, used):
                if not self._index.is_damage(error):
                    raise
                with locked(self.layout, wait=wait):
                    database.recreate(self.layout).close()
        if rebuild:
            with suppress(BusyError), self.writing(wait=wait):
                pass
        return work()

    def _index_in_memory(self) -> MessageCatalog:
        from indexing.ingest.catch_up import index_in_memory

        return index_in_memory(self.layout)

    def _purge_vectors(self, keys: list[int]) -> None:
        from indexing.embeddings.vector_store import purge

        self.close()
        purge(self.layout, keys)
