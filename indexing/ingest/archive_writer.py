"""Changing the archive and its index together, under the writer's lock.

Lines are fsynced before the index commits them, and a source's cursor is committed with the
index. So after a crash at any point, the next writer indexes what is left and reads the source
again.
"""

import os
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from zlib import crc32

from indexing.archive import files
from indexing.archive.checksums import LineSum, checksums_folder
from indexing.archive.day_files import DayFiles
from indexing.archive.inventory import REMOVED, FileInventory
from indexing.archive.paths import ArchivePaths
from indexing.clock import DAY_MS
from indexing.errors import LmemError
from indexing.forget.log import ForgetLog
from indexing.forget.status import is_unfinished, mark_unfinished
from indexing.index import database
from indexing.index.cursors import CursorRow, read_cursors
from indexing.index.day_removal import day_sessions
from indexing.index.day_states import DayState
from indexing.index.indexer import PendingRecord
from indexing.index.keys import id_hash, make_key
from indexing.index.writer import IndexWriter
from indexing.ingest import audit
from indexing.ingest.catch_up import DayIndexer, check_line_limit, line_sums
from indexing.records import dumps
from indexing.report import Progress, SyncReport

Purge = Callable[[list[int]], None]
"""Removes the messages with these keys from other indexes, such as the vector store."""


class DayChangedError(LmemError):
    """Another program wrote to a day file since it was indexed."""


class _ForgottenRecordError(Exception):
    """A day file holds something that was forgotten."""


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
        self._day_indexer = DayIndexer(
            self._days,
            self.index,
            self.forget_log,
            report,
            progress,
            on_scanned=self._on_scanned,
            on_forgotten=self._on_forgotten,
        )
        self.inventory = FileInventory(paths)
        self.changed_sessions: set[str] = set()
        """The sessions that the index had in changed days, where recovery looks first."""
        self._damaged_days = audit.damaged_days(paths)
        self._appended: dict[int, set[int]] = {}
        if deadline is None:
            for folder in (paths.days, paths.blobs):
                files.remove_temporaries(folder)
            # Other processes write in these without the writer's lock.
            for folder in (
                paths.journals,
                paths.index,
                paths.state,
                paths.pending,
                checksums_folder(paths),
            ):
                files.remove_temporaries(folder, older_than=86_400)

    def out_of_time(self) -> bool:
        """Return True once the deadline has passed."""
        return self._deadline is not None and time.monotonic() > self._deadline

    def append(self, records: Sequence[PendingRecord], cursors: Sequence[CursorRow]) -> None:
        """Append records to their day files, and start indexing them with their cursors."""
        by_day: dict[int, list[PendingRecord]] = {}
        blobs: set[str] = set()
        may_repeat = False
        for record in records:
            by_day.setdefault(record.ts // DAY_MS, []).append(record)
            if (message := record.message).blobs or message.supersedes:
                blobs.update(f"blobs/{name}" for name in message.blobs)
                may_repeat |= bool(message.supersedes)
        written = {day: self._append_day(day, by_day[day]) for day in sorted(by_day)}
        sums = {day: entries for day, (_, entries) in written.items()}

        def record_written() -> None:
            for day, entries in sums.items():
                audit.day_checksums(self.paths, day).add(entries)
            stored = (name for name in blobs if os.path.exists(audit.located(self.paths, name)))
            self.inventory.record(dict.fromkeys(stored, 0))

        self.index.submit(
            [record for day in written for record in by_day[day]],
            written,
            cursors,
            may_repeat=may_repeat,
            once_durable=record_written,
            lines=[data for data, _ in written.values()],
        )

    def catch_up(self) -> bool:
        """Finish any interrupted forget and index new lines. Return False if time ran out.

        Erasing takes too long for a hook, which leaves it to the next writer. What it archives
        meanwhile is redacted on arrival, as always.
        """
        if self._deadline is not None or not is_unfinished(self.paths):
            with self._erasing_if_due():
                return self._update_index()
        self.erase()
        return True

    def rebuild(self) -> None:
        """Index everything again, in a new file, since the old one may be damaged anywhere."""
        self.index.wait()
        cursors = []
        with suppress(*database.SUSPECT):
            cursors = self.index.valid_cursors()
        if not is_unfinished(self.paths):
            with self._erasing_if_due():
                self._replace_index(cursors)
        self.catch_up()

    def check_day(self, day: int, settled: Collection[int] = ()) -> set[LineSum]:
        """Check a day file against its checksums, and return the lost lines."""
        self.index.wait()
        return self._on_scanned(day, line_sums(self._days, day), settled)

    def appended(self, day: int) -> set[int]:
        """Return the id hashes that were appended to a damaged day, or superseded in it."""
        return self._appended.get(day, set())

    def settle(self) -> None:
        """Check again the damaged days that were appended to: a lost message may be back."""
        for day in self._damaged_days & self._appended.keys():
            self.check_day(day, self._appended.pop(day))

    def erase(self, texts: Sequence[str] | None = None) -> None:
        """Apply the forget log, and remove `texts` from everything other than records."""
        from indexing.forget.erase import erase

        self.index.wait()
        blobs = files.listed(self.paths.blobs)
        remove_altered_copies(self.paths)
        erase(
            self.paths,
            self.forget_log,
            self.index,
            texts,
            reindex=self._update_index,
            purge=self._purge,
            progress=self.progress,
        )
        removed = (f"blobs/{os.path.basename(p)}" for p in blobs if not os.path.exists(p))
        self.inventory.record(dict.fromkeys(removed, REMOVED), durable=True)

    @contextmanager
    def _erasing_if_due(self) -> Iterator[None]:
        try:
            yield
        except _ForgottenRecordError:
            self.report.note("A day file held forgotten messages; they were removed again.")

    def _on_forgotten(self) -> None:
        mark_unfinished(self.paths)
        if self._deadline is None:
            raise _ForgottenRecordError

    def _on_scanned(
        self, day: int, present: set[LineSum], settled: Collection[int] = ()
    ) -> set[LineSum]:
        if lost := audit.check_day(self.paths, day, present, settled):
            self._damaged_days.add(day)
        else:
            self._damaged_days.discard(day)
        return lost

    def _update_index(self) -> bool:
        """Index what changed in the day files, and check those. Return False if time ran out."""
        self.index.wait()
        stamps, checksummed = self._days.stamps(), audit.checksummed_days(self.paths)
        for day in checksummed - stamps.keys():
            self._on_scanned(day, set())
        if changed := self.index.changed_days(stamps):
            self.changed_sessions |= day_sessions(self.index.catalog, changed)
            # Without checksums, only reading every source again can bring lost lines back.
            if not checksummed.issuperset(changed):
                self._replace_index([])
            elif not self.index.remove_days(changed):
                self._replace_index(read_cursors(self.index.catalog))
        if not self._day_indexer.run(self.out_of_time, None if changed else stamps):
            return False
        if self._deadline is None and stamps.keys() - checksummed:
            for day in stamps.keys() - audit.checksummed_days(self.paths):
                self.check_day(day)
        return True

    def _replace_index(self, cursors: list[CursorRow]) -> None:
        """Build a new index, leaving the one in use to readers meanwhile."""
        if self._deadline is not None:  # a hook has no time to finish one
            self.index.reset(cursors)
            return
        with self.index.replacing(cursors):
            self._day_indexer.run(self.out_of_time)

    def _append_day(self, day: int, records: list[PendingRecord]) -> tuple[bytes, list[LineSum]]:
        """Write records without fsync, set their positions, and return the bytes and checksums."""
        states = self.index.day_states
        state, path = states.get(day, DayState()), self._days.path(day)
        check_line_limit(path, state.lines + len(records))
        size, mtime = self._days.stamp(day)
        if mtime != state.mtime or (
            size != state.size and not self._day_indexer.move_torn_line(day, state.size)
        ):
            raise DayChangedError(f"{path} keeps changing while lmem writes to it")
        encoded = []
        offset, key = state.size, make_key(day, state.lines)
        sums = []
        for record in records:  # one pass, while the record is in the processor's cache
            line = dumps(record.message)
            record.key, record.offset, record.length = key, offset, len(line) + 1
            key += 1
            offset += record.length
            encoded.append(line)
            sums.append(audit.record_sum(record.message, record.id_hash, line))
        data = b"\n".join([*encoded, b""])
        mtime = self._days.append(day, data, durable=False)
        states[day] = DayState(offset, mtime, state.lines + len(records), crc32(data, state.crc))
        if day in self._damaged_days:
            appended = self._appended.setdefault(day, set())
            appended.update(entry[0] for entry in sums)
            appended.update(id_hash(i) for record in records if (i := record.message.supersedes))
        return data, sums


def altered_folder(paths: ArchivePaths) -> str:
    """Return the folder for damaged attachments and originals that were stored anew."""
    return os.path.join(paths.root, "altered")


def remove_altered_copies(paths: ArchivePaths) -> None:
    """Delete the damaged files that were set aside: `forget` cannot tell what they hold."""
    for path in files.listed(altered_folder(paths)):
        files.remove(path)
