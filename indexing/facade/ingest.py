"""`memory.ingest`: getting messages into the archive."""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from math import inf
from typing import TYPE_CHECKING

from msgspec.structs import replace

from indexing.archive import files
from indexing.archive.lock import FOREVER, SPOOL, locked
from indexing.errors import BusyError, LmemError
from indexing.facade.base import MemoryArea
from indexing.message import Message
from indexing.report import Progress, SyncReport, no_progress

if TYPE_CHECKING:
    from threading import Event

    from indexing.ingest.original_export import OriginalExportReport
    from indexing.sources.spec import SourceSpec


class IngestApi(MemoryArea):
    """Syncs sources, imports files and follows changes."""

    def catch_up(
        self,
        *,
        sync: bool = True,
        progress: Progress = no_progress,
        during_scan: Callable[[], object] | None = None,
    ) -> SyncReport:
        """Update the index, and with `sync` read the sources, without waiting for a writer.

        `during_scan` may be called while a child process checks the sources for changes.
        """
        return self._archive.catch_up(sync=sync, progress=progress, during_scan=during_scan)

    def sync(self, *, wait: float = FOREVER, progress: Progress = no_progress) -> SyncReport:
        """Read what is new in every source, then repair. Raises BusyError after `wait` seconds."""
        report = self._archive.sync(wait=wait, progress=progress)
        repaired = self.repair(wait=wait, progress=progress)
        report.added += repaired.added
        for problem in repaired.problems:
            if problem not in report.problems:
                report.problem(problem)
        for note in repaired.notes:
            report.note(note)
        return report

    def repair(self, *, wait: float = FOREVER, progress: Progress = no_progress) -> SyncReport:
        """Correct the archive from its originals, if a reader or the settings have changed."""
        from indexing.ingest.repair_state import is_due

        if not is_due(self._archive.layout, self._archive.settings):
            return SyncReport()
        return self._archive.write(lambda writer: writer.repair(), wait=wait, progress=progress)

    def export_originals(
        self, folder: str, messages: Iterable[Message] | None = None
    ) -> "OriginalExportReport":
        """Write the source files of these messages' sessions, or all of them, under `folder`."""
        from indexing.ingest.original_export import export_originals
        from indexing.originals.store import OriginalStore

        root = os.path.join(os.path.realpath(self._archive.layout.root), "")
        if os.path.join(os.path.realpath(folder), "").startswith(root):
            raise LmemError(f"{folder} is inside the archive; choose another place")
        sessions = None if messages is None else {(m.source, m.session) for m in messages}
        return export_originals(OriginalStore(self._archive.layout), folder, sessions)

    def add(self, messages: Iterable[Message]) -> SyncReport:
        """Archive messages that no source file holds."""
        return self._archive.add(messages)

    def is_writer_busy(self) -> bool:
        """Return True if another process holds the write lock for a whole second."""
        try:
            with locked(self._archive.layout, wait=1):
                return False
        except BusyError:
            return True

    def import_paths(
        self,
        paths: Sequence[str],
        *,
        format: str | None = None,
        encoding: str | None = None,
        progress: Progress = no_progress,
        passphrase: Callable[[], str] | None = None,
        on_wait: Callable[[], object] | None = None,
    ) -> tuple[SyncReport, list[str]]:
        """Import files, folders, zips, backups and pipes; "-" is standard input.

        Returns the report and the paths that held nothing readable. `passphrase` is called if a
        backup is encrypted, and `on_wait` if another writer has to finish first.
        """
        with self._spooled(paths) as copies:
            if on_wait and self.is_writer_busy():
                on_wait()
            report, unreadable = self._archive.import_paths(
                [copies.get(path, path) for path in paths],
                format=format,
                encoding=encoding,
                progress=progress,
                passphrase=passphrase,
            )
        for pipe, copy in copies.items():
            report.problems = [replace(p, path=p.path.replace(copy, pipe)) for p in report.problems]
            report.notes = [note.replace(copy, pipe) for note in report.notes]
            unreadable = [pipe if path == copy else path for path in unreadable]
        return report, unreadable

    def archive_transcript(self, path: str, *, seconds: float, max_bytes: float = inf) -> bool:
        """Read one transcript for about `seconds` at most; the next writer reads the rest.

        Returns False, having read nothing, if more than `max_bytes` are waiting.
        """
        return self._archive.archive_transcript(path, seconds=seconds, max_bytes=max_bytes)

    def archived_size(self, path: str) -> int | None:
        """Return a source file's size when it was last read, or None if it never was."""
        return self._run(lambda archive: archive.catalog.archived_size(os.path.abspath(path)))

    def has_pending_transcripts(self) -> bool:
        """Return True if a hook left a transcript for the next writer."""
        from indexing.ingest.source_changes import pending

        return bool(pending(self._archive.layout))

    def follow(
        self,
        *,
        stop: "Event",
        on_report: Callable[[SyncReport], object],
        progress: Progress = no_progress,
    ) -> None:
        """Sync now and on every change until `stop` is set."""
        from indexing.watch import follow

        follow(self._archive.settings, stop=stop, on_report=on_report, progress=progress)

    @contextmanager
    def sole_watcher(self) -> Iterator[None]:
        """Keep a second `lmem watch` from starting. Raises LmemError if one is running."""
        from indexing.watch import WATCH_LOCK

        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self._archive.layout, WATCH_LOCK, wait=1))
            except BusyError:
                folder = self._archive.settings.data_dir
                raise LmemError(f"another `lmem watch` is following {folder}") from None
            yield

    @contextmanager
    def _spooled(self, paths: Sequence[str]) -> Iterator[dict[str, str]]:
        """Copy each pipe to a private file, since readers seek. Yields {pipe: copy}."""
        from shutil import copyfileobj

        spool = self._archive.layout.spool
        pipes = [path for path in dict.fromkeys(paths) if path == "-" or _is_fifo(path)]
        copies = {pipe: os.path.join(spool, f"{n}.pipe") for n, pipe in enumerate(pipes)}
        with ExitStack() as stack:
            if copies:
                stack.enter_context(locked(self._archive.layout, SPOOL, FOREVER))
                files.make_folder(spool)
            for pipe, copy in copies.items():
                stack.callback(files.remove, copy)
                files.touch(copy)
                stream = sys.stdin.buffer if pipe == "-" else stack.enter_context(open(pipe, "rb"))
                with files.writing(copy), open(copy, "wb") as file:
                    copyfileobj(stream, file)
            yield copies


def format_names() -> list[str]:
    """Return the names that `import_paths` accepts as `format`."""
    from indexing.sources import registry

    return registry.format_names()


def assistant_names(*, discovered: bool) -> list[str]:
    """Return the assistants that sync finds by itself, or those that need an import."""
    from indexing.sources import registry

    return registry.assistant_names(discovered=discovered)


def source_spec(name: str) -> "SourceSpec":
    """Return what lmem knows about a source, such as its resume command; defaults if unknown."""
    from indexing.sources import registry

    return registry.spec_for(name)


def _is_fifo(path: str) -> bool:
    """Return True for a pipe, such as `<(command)` or /dev/stdin."""
    try:
        return stat.S_ISFIFO(os.stat(path).st_mode)
    except OSError:
        return False
