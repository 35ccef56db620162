"""One holding of the writer's lock: catch up, import messages, and serve pending hook requests."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial

from indexing.archive import files
from indexing.archive.lock import locked
from indexing.archive.paths import ArchivePaths
from indexing.errors import BusyError
from indexing.forget.status import has_unchecked_originals, is_unfinished
from indexing.index.cursors import cursor_paths, cursor_state, mark_all_unread
from indexing.ingest import repair_state, source_changes
from indexing.ingest.archive_writer import ArchiveWriter, Purge
from indexing.ingest.batch import BatchImporter, ReaderError, catch_reader_errors
from indexing.ingest.original_capture import OriginalCapture
from indexing.ingest.original_intake import OriginalIntake
from indexing.ingest.reading_plan import ReadProgress, reading_stages
from indexing.message import Message
from indexing.projects import record_projects
from indexing.report import Progress, SyncReport, no_progress
from indexing.settings import Settings
from indexing.sources import discovery
from indexing.sources.events import ReadProblem, SourceEvent
from indexing.sources.filesystem import stat_database
from indexing.sources.inputs import SourceInput
from indexing.sources.replay import remove_unpacked
from indexing.sources.spec import SourceFile, SourceSpec

# A hook that is out of time still reads this much, for its originals.
_MAX_DEFERRED_BYTES = 32 << 20
# Smaller files count as wholly unread, which saves a query for each.
_LONG_FILE_BYTES = 1 << 20


class WriteSession:
    """The operations available under the writer's lock. Get one from `writing`."""

    def __init__(self, settings: Settings, store: ArchiveWriter) -> None:
        self._settings = settings
        self.store = store
        self.report = store.report
        self.originals = OriginalIntake(settings, store.paths, store.forget_log)
        self._capture = OriginalCapture(self.originals, store.paths.spool)
        self._importer: BatchImporter | None = None

    def take(self, name: str, events: Iterable[SourceEvent], *, as_is: bool = False) -> int:
        """Import events that come from no source file, and return the number of messages."""
        importer = self._ready_importer()
        return importer.add_events(name, events, as_is=as_is) if importer else 0

    def sync(self, found: Iterable[SourceFile]) -> None:
        """Read what is new in these files."""
        if self._ready_importer():
            self.store.index.wait()
            changed = source_changes.changed_sources(self.store.index.catalog, found)
            self._read(reading_stages(changed), resume=True)

    def read(self, found: Sequence[SourceFile], *, encoding: str | None = None) -> int:
        """Read whole files, and return the number of messages."""
        return self._read([found], resume=False, encoding=encoding)

    def repair(self) -> None:
        """Gain missing originals, and correct the records of sources whose reader has changed."""
        from indexing.ingest.repair import Repairer

        if not (importer := self._ready_importer()):
            return
        self.flush()
        self._note_stale_records(importer)
        known = list(source_changes.known_sources(self._settings))
        self.sync(known)
        if self.store.forget_log and repair_state.load(self.store.paths).earlier_files:
            # A hook may have cut the only original that shows what format 1 forgot.
            self.read(sorted(known, key=discovery.read_order))
        self._reread_earlier_files({file.path for file in known})
        self._check_originals()
        Repairer(self._settings, self.store, importer, self.originals).repair_stale_sources()
        importer.deduplicator.stale_sources.clear()

    def reread_originals(self) -> None:
        """Append the records that the originals hold and the day files lack."""
        from indexing.ingest.repair import Repairer

        if importer := self._ready_importer():
            self.flush()
            self._check_originals()
            Repairer(self._settings, self.store, importer, self.originals).restore_records()

    def flush(self) -> None:
        """Write all buffered messages to the archive and the index."""
        if importer := self._ready_importer():
            importer.flush()
            self.originals.store.flush()
            self.store.index.wait()

    def erase(self, texts: Sequence[str]) -> None:
        """Apply the forget log, and remove `texts` from everything other than records."""
        self.store.erase(texts)

    def finish(self) -> None:
        """Flush, then read the transcripts that hooks have requested."""
        self.flush()
        requests = source_changes.pending(self.store.paths)
        if self._importer is None:
            self._keep_originals_only(requests)
            return
        self.sync(
            file for path in set(requests.values()) for file in discovery.with_subagents(path)
        )
        self.originals.store.flush()
        self.store.index.wait()
        importer = self._importer
        if not self.store.out_of_time() and repair_state.load(self.store.paths).deferred:
            from indexing.ingest.repair import Repairer

            self._check_originals()
            Repairer(self._settings, self.store, importer, self.originals).restore_deferred()
        self._note_stale_records(importer)
        record_projects(self.store.paths, filter(None, importer.projects), self._settings.now())
        if count := importer.deduplicator.corrected:
            self.report.note(f"Records corrected by a newer reader: {count:,}.")
        if not self.store.out_of_time():
            for request in requests:
                files.remove(request)
            if is_unfinished(self.store.paths):  # a duplicate of a forgotten message arrived
                self.store.catch_up()
            self._check_originals()

    def _read(
        self, stages: Sequence[Sequence[SourceFile]], *, resume: bool, encoding: str | None = None
    ) -> int:
        """Read files, whole or from their cursors. Each stage's end starts a commit."""
        importer = self._ready_importer()
        if not (importer and any(stages)):
            return 0
        total = sum(file.size for stage in stages for file in stage)
        progress, count = ReadProgress(self.store.progress, total), 0
        with self.store.index.using_child_process(
            self._unread_bytes(stages, total) if resume else total
        ):
            for stage in stages:
                for file in stage:
                    if self.store.out_of_time():
                        break
                    count += self._read_file(importer, file, resume, encoding, progress)
                importer.flush()
        progress.finish()
        return count

    def _unread_bytes(self, stages: Sequence[Sequence[SourceFile]], total: int) -> int:
        """Return about how much of the files is new: a long one has usually only grown."""
        long = (file for stage in stages for file in stage if file.size > _LONG_FILE_BYTES)
        catalog = self.store.index.catalog
        return total - sum(min(file.size, catalog.archived_size(file.path) or 0) for file in long)

    def _read_file(
        self,
        importer: BatchImporter,
        file: SourceFile,
        resume: bool,
        encoding: str | None,
        progress: ReadProgress,
    ) -> int:
        path, count = file.path, 0
        cursor = cursor_state(self.store.index.catalog, path) if resume else None
        progress.start_file(file.size)
        stamp = (file.size, source_changes.file_fingerprint(file)) if resume else None
        events = self._events(importer, file, cursor, encoding, progress)
        try:
            with closing(events):  # ends the capture of a file that is left half read
                count = importer.add_events(path, events, stamp, resumed=cursor is not None)
        except ReaderError as error:
            self.report.problem(ReadProblem(path, None, str(error)))
        if not resume:
            importer.remember_import(path)
        return count

    def _keep_originals_only(self, requests: dict[str, str]) -> None:
        """Keep the requested transcripts' originals, when the index is too far behind for more."""
        self.store.index.wait()
        found = [f for path in set(requests.values()) for f in discovery.with_subagents(path)]
        if not self.originals.enabled or sum(file.size for file in found) > _MAX_DEFERRED_BYTES:
            return
        sessions, is_kept = set(), not self.store.forget_log.has_dropped()
        for file in found:
            try:
                for event in self._events(None, file, None, None, ReadProgress(no_progress, 0)):
                    if isinstance(event, ReadProblem):
                        is_kept &= event.line is not None
                    elif isinstance(event, Message) and not self.originals.leave_out.message(event):
                        is_kept &= event.session is not None
                        sessions.add((event.source, event.session or ""))
            except ReaderError:
                is_kept = False
        self.originals.store.flush()
        repair_state.defer(self.store.paths, sessions)
        for request, path in requests.items():
            if is_kept and any(file.path == path for file in found):
                files.remove(request)

    def _check_originals(self) -> None:
        """Remove forgotten messages from originals that were gained without cuts for them."""
        if has_unchecked_originals(self.store.paths):
            from indexing.forget.verify import check_gained

            log, originals = self.store.forget_log, self.originals.store
            check_gained(self._settings, log, originals, self.report, self.store.progress)
            if is_unfinished(self.store.paths):  # it found the text in records of a newer reader
                self.store.catch_up()

    def _ready_importer(self) -> BatchImporter | None:
        """Return the importer once the index has caught up, or None if time ran out."""
        if self._importer is None and self.store.catch_up():
            machine = self._settings.config.exchange.machine_name
            leave_out = self.originals.leave_out
            self._importer = BatchImporter(self.store, leave_out, machine, self._capture.flush)
            self._apply_changed_settings()
        return self._importer

    def _apply_changed_settings(self) -> None:
        """Have every source read again if the settings that decide what is kept changed."""
        state, selection = (
            repair_state.load(self.store.paths),
            repair_state.selection(self._settings),
        )
        if state.selection != selection:
            self.store.index.wait()
            catalog = self.store.index.catalog
            mark_all_unread(catalog)
            state.earlier_files = list(dict.fromkeys(state.earlier_files + cursor_paths(catalog)))
            state.selection = selection
            repair_state.save(self.store.paths, state)

    def _reread_earlier_files(self, followed: set[str]) -> None:
        """Read again the files that were once imported, for their originals."""
        from indexing.ingest.repair import was_imported
        from indexing.sources.detect import read

        self.flush()
        state = repair_state.load(self.store.paths)
        reported = len(self.report.problems), self.report.unreadable
        for path in state.earlier_files if self.originals.enabled else ():
            zone = self._settings.zone
            if path not in followed and was_imported(
                self.store, path, read(path, format=None, zone=zone, day_first=self._day_first)
            ):
                self.read([next(stat_database(path, None), SourceFile(path, None, 0, 0))])
                self.flush()
        # Their bad lines were reported when they were imported.
        self.report.problems[reported[0] :], self.report.unreadable = [], reported[1]
        if state.earlier_files:
            state.earlier_files = []
            repair_state.save(self.store.paths, state)

    def _note_stale_records(self, importer: BatchImporter) -> None:
        if stale := importer.deduplicator.stale_sources:
            repair_state.mark_due(self.store.paths, stale)
            stale.clear()

    @property
    def _day_first(self) -> bool | None:
        order = self._settings.config.date_order
        return order == "day-first" if order else None

    def _events(
        self,
        importer: BatchImporter | None,
        file: SourceFile,
        cursor: bytes | None,
        encoding: str | None,
        progress: ReadProgress,
    ) -> Generator[SourceEvent, None, None]:
        """Return a file's events without what was forgotten, keeping its original on the way."""
        from indexing.sources.detect import read, run_reader

        path, format = file.path, file.format

        def run(spec: SourceSpec, source: SourceInput) -> Iterator[SourceEvent]:
            if self.originals.leave_out.source(spec.name):
                if cursor is None and format is None:
                    self.report.note(f'{spec.name} is left out by the setting "sources.exclude".')
                return
            reader = partial(progress.following, partial(run_reader, spec))
            for event in self._capture.read(spec, source, reader):
                yield (
                    importer.labelled(event, spec) if importer and type(event) is Message else event
                )

        zone, day_first = self._settings.zone, self._day_first
        events = read(
            path,
            format=format,
            zone=zone,
            cursor=cursor,
            day_first=day_first,
            encoding=encoding,
            run=run,
        )
        if self.store.forget_log:
            from indexing.forget.screening import screen_source

            events = screen_source(self.store.forget_log, events, None if cursor else path)
        return catch_reader_errors(events)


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
        repair_state.prepare(paths, settings)
        remove_unpacked(paths)
        store = ArchiveWriter(paths, report or SyncReport(), progress, purge, deadline)
        with (
            closing(store.index),
            closing((writer := WriteSession(settings, store)).originals.store),
        ):
            if deadline is None:
                writer.originals.store.remove_temporaries()
            yield writer
            writer.finish()
    # A hook that found the lock taken a moment ago has left its request too late for finish().
    if source_changes.pending(paths) and not store.out_of_time():
        again = writing(settings, purge, wait=0, deadline=deadline, report=store.report)
        with suppress(BusyError), again:
            pass
