"""The one object that front ends open."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING, Self, TypeVar

from indexing.archive.days import DayFiles
from indexing.archive.layout import Layout
from indexing.archive.lock import FOREVER, locked
from indexing.errors import BusyError
from indexing.index import database
from indexing.index.catalog import Catalog
from indexing.ingest import sources
from indexing.ingest.report import Progress, Report, no_progress
from indexing.message import Message
from indexing.settings import Settings, load_settings

if TYPE_CHECKING:
    from indexing.ingest.writer import Writer

T = TypeVar("T")
BUSY_NOTE = "Another lmem process is writing, so the newest messages may be missing."


class Memory:
    """An archive with its index. Each thread opens its own."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or load_settings()
        self.layout = Layout(self.settings.data_dir)
        self.layout.prepare()
        self.days = DayFiles(self.layout)
        self._catalog: Catalog | None = None
        self._opened: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._catalog:
            self._catalog.db.close()
            self._catalog = None

    @property
    def catalog(self) -> Catalog:
        """The index as it stands: empty, if it is yet to be built."""
        if self._catalog is None:
            identity = self._index_identity()
            db = database.open_current(self.layout)
            self._opened = identity if db else None
            self._catalog = Catalog(db or database.open_empty(), self.days)
        return self._catalog

    def revision(self) -> tuple[int | None, int]:
        """A value that changes with the index. Long-lived readers call it before they read."""
        if self._opened != self._index_identity():
            self.close()
        version = self.catalog.db.pragma("data_version")
        return self._opened, version

    def catch_up(self, *, sync: bool = True, progress: Progress = no_progress) -> Report:
        """What a reader does first. It takes the lock only for work, and never waits for it."""

        def work() -> Report:
            self.revision()
            db = self.catalog.db
            found = list(sources.known_sources(self.settings)) if sync else []
            indexed = {
                day: (size, mtime) for day, size, mtime, *_ in db.execute("SELECT * FROM days")
            }
            stale = self._opened is None or indexed != self.days.stamps()
            if not (stale or sources.changed(db, found) or (sync and sources.pending(self.layout))):
                return Report()
            with self.writing(wait=0, progress=progress) as writer:
                writer.sync(found)
            return writer.report

        try:
            return self.mending(work, wait=0)
        except BusyError:
            return Report(notes=[BUSY_NOTE])

    def sync(self, *, wait: float = FOREVER, progress: Progress = no_progress) -> Report:
        """Read what is new in every known and configured source."""

        def work(writer: "Writer") -> None:
            for path in sources.configured_paths(self.settings):
                if not os.path.exists(path):
                    writer.report.note(f"The configured source {path} does not exist.")
            writer.sync(sources.known_sources(self.settings))

        return self.write(work, wait=wait, progress=progress)

    def import_paths(
        self, paths: Sequence[str], *, format: str | None = None, progress: Progress = no_progress
    ) -> tuple[Report, list[str]]:
        """Import files, folders and zips. Also lists the paths that gave nothing readable."""
        from indexing.ingest.importing import import_path

        barren: list[str] = []

        def work(writer: "Writer") -> None:
            barren[:] = [path for path in paths if not import_path(writer, path, format)]

        return self.write(work, progress=progress), barren

    def add(self, messages: Iterable[Message], *, wait: float = FOREVER) -> Report:
        """Archive messages that no source file holds."""
        kept = list(messages)
        return self.write(lambda writer: writer.take("added messages", kept), wait=wait)

    def archive_transcript(self, path: str, *, seconds: float) -> None:
        """For hooks: read a transcript for at most about this long, or leave it to the writer."""
        from indexing.importers.homes import with_subagents

        def work() -> None:
            self.revision()
            if sources.changed(self.catalog.db, with_subagents(path)):
                sources.leave_pending(self.layout, os.path.abspath(path))
                with self.writing(wait=0, deadline=time.monotonic() + seconds):
                    pass

        with suppress(BusyError):
            self.mending(work, wait=0, rebuild=False)

    def reindex(self, *, rebuild: bool = False, progress: Progress = no_progress) -> Report:
        return self.write(lambda w: w.store.rebuild() if rebuild else None, progress=progress)

    def write(
        self,
        work: Callable[["Writer"], object],
        *,
        wait: float = FOREVER,
        progress: Progress = no_progress,
    ) -> Report:
        def attempt() -> Report:
            with self.writing(wait=wait, progress=progress) as writer:
                work(writer)
            return writer.report

        return self.mending(attempt, wait=wait)

    def writing(
        self, *, wait: float, progress: Progress = no_progress, deadline: float | None = None
    ) -> AbstractContextManager["Writer"]:
        from indexing.ingest.writer import writing

        self.close()
        return writing(self.settings, wait=wait, progress=progress, deadline=deadline)

    def mending(self, work: Callable[[], T], *, wait: float = 0, rebuild: bool = True) -> T:
        """Do some work; if the index turns out to be corrupt, replace it and do the work again."""
        try:
            return work()
        except database.DAMAGED:
            self.close()
            with locked(self.layout, wait=wait):
                database.start_over(self.layout).close()
            if rebuild:
                with self.writing(wait=wait):
                    pass
            return work()

    def _index_identity(self) -> int | None:
        try:
            return os.stat(database.index_path(self.layout)).st_ino
        except FileNotFoundError:
            return None
