"""Changing the archive and its index together, under the writer's lock.

Lines are fsynced before the index commits them, and a source's cursor is committed with the
index. So after a crash at any point, the next writer indexes what is left and reads the source
again.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from zlib import crc32

from indexing.archive import files
from indexing.archive.day_files import DayFiles
from indexing.archive.paths import ArchivePaths
from indexing.clock import DAY_MS
from indexing.errors import LmemError
from indexing.forget.log import ForgetLog
from indexing.forget.status import is_unfinished, mark_unfinished
from indexing.index import database
from indexing.index.cursors import CursorRow
from indexing.index.day_states import DayState
from indexing.index.indexer import PendingRecord
from indexing.index.keys import make_key
from indexing.index.writer import IndexWriter
from indexing.ingest.catch_up import DayIndexer, ForgottenRecordError, check_line_limit
from indexing.records import dumps
from indexing.report import Progress, SyncReport

Purge = Callable[[list[int]], None]
"""Removes the messages with these keys from other indexes, such as the vector store."""


class DayChangedError(LmemError):
    """Another program wrote to a day file since it was indexed."""


class ArchiveWriter:
    """Appends records, and runs catch-up, rebuilds and erasure. Needs the writer's lock."""

    def __init__(
        self,
        paths: ArchivePaths,
        report: SyncReport,
        progress: Progress,
        purge: Purge,
        deadline: float | None = None,
    ) -> None:
        """With a `deadline` on the monotonic clock, work is left for later once it has passed."""
        self.paths = paths
        self.report = report
        self.progress = progress
        self.forget_log = ForgetLog(paths)
        self._purge = purge
        self._deadline = deadline
        self._days = DayFiles(paths)
        self.index = IndexWriter(paths, self._days, small_batches=deadline is not None)
        self._day_indexer = DayIndexer(self._days, self.index, self.forget_log, report, progress)
        if deadline is None:
            for folder in (paths.days, paths.blobs):
                files.remove_temporaries(folder)
            # Other processes write in these without the writer's lock.
            for folder in (paths.journals, paths.index, paths.state, paths.pending):
                files.remove_temporaries(folder, older_than=86_400)

    def out_of_time(self) -> bool:
        """Return True once the deadline has passed."""
        return self._deadline is not None and time.monotonic() > self._deadline

    def append(self, records: Sequence[PendingRecord], cursors: Sequence[CursorRow]) -> None:
        """Append records to their day files, and start indexing them with their cursors."""
        by_day: dict[int, list[PendingRecord]] = {}
        for record in records:
            by_day.setdefault(record.ts // DAY_MS, []).append(record)
        for day, group in by_day.items():
            self._append_day(day, group)
        may_repeat = any(record.message.supersedes for record in records)
        self.index.submit(records, by_day, cursors, may_repeat=may_repeat)

    def catch_up(self) -> bool:
        """Finish any interrupted forget and index new lines. Return False if time ran out."""
        if not is_unfinished(self.paths):
            try:
                return self._day_indexer.run(self.out_of_time)
            except ForgottenRecordError:
                mark_unfinished(self.paths)
                self.report.note("A day file held forgotten messages; they were removed again.")
        if self._deadline is not None:  # erasing takes too long for a hook
            self._deadline = 0
            return False
        self.erase()
        return True

    def rebuild(self) -> None:
        """Index everything again, in a new file, since the old one may be damaged anywhere."""
        self.index.wait()
        cursors = []
        with suppress(*database.SUSPECT):
            cursors = self.index.valid_cursors()
        self.index.reset(cursors)
        self.catch_up()

    def erase(self, texts: Sequence[str] | None = None) -> None:
        """Apply the forget log, and remove `texts` from everything other than records."""
        from indexing.forget.erase import erase

        erase(
            self.paths,
            self.forget_log,
            self.index,
            texts,
            reindex=lambda: self._day_indexer.run(self.out_of_time),
            purge=self._purge,
            progress=self.progress,
        )

    def _append_day(self, day: int, records: list[PendingRecord]) -> None:
        """Write records without fsync, and set their keys and positions."""
        states = self.index.day_states
        state, path = states.get(day, DayState()), self._days.path(day)
        check_line_limit(path, state.lines + len(records))
        size, mtime = self._days.stamp(day)
        if mtime != state.mtime or (
            size != state.size and not self._day_indexer.move_torn_line(day, state.size)
        ):
            raise DayChangedError(f"{path} keeps changing while lmem writes to it")
        encoded = [dumps(record.message) for record in records]
        offset, key = state.size, make_key(day, state.lines)
        for record, length in zip(records, map(len, encoded), strict=True):
            record.key, record.offset, record.length = key, offset, length + 1
            key += 1
            offset += length + 1
        data = b"\n".join([*encoded, b""])
        mtime = self._days.append(day, data, durable=False)
        states[day] = DayState(offset, mtime, state.lines + len(records), crc32(data, state.crc))
