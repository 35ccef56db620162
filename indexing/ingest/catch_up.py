"""Indexing the lines that are in the day files but not yet in the index."""

from collections.abc import Callable, Iterator
from zlib import crc32

from indexing.archive.checksums import LineSum
from indexing.archive.day_files import DayFiles
from indexing.archive.paths import ArchivePaths
from indexing.clock import stamp_ms
from indexing.errors import LmemError
from indexing.forget.log import ForgetLog
from indexing.index.catalog import MessageCatalog
from indexing.index.day_states import DayState
from indexing.index.indexer import PendingRecord, in_key_order
from indexing.index.keys import MAX_LINES_PER_DAY, id_hash, make_key
from indexing.index.writer import IndexWriter, MemoryIndexWriter
from indexing.ingest.audit import record_sum
from indexing.message import Message
from indexing.report import Progress, SyncReport, no_progress
from indexing.sources.events import ReadProblem

# For this long, a last line without a newline may be one that another program is still writing.
UNFINISHED_SECONDS = 60


class DayIndexer:
    """Scans day files from where the index ends, and submits their records to it."""

    def __init__(
        self,
        days: DayFiles,
        index: IndexWriter | MemoryIndexWriter,
        forget_log: ForgetLog,
        report: SyncReport,
        progress: Progress,
        *,
        on_scanned: Callable[[int, set[LineSum]], object] | None,
        on_forgotten: Callable[[], None],
    ) -> None:
        """Call `on_scanned` with each day that was read to its end, and its lines' checksums.

        Without it, no file is changed. `on_forgotten` is called for a record that should have been
        erased; unless it raises, the record is left out of the index.
        """
        self._days = days
        self._index = index
        self._forget_log = forget_log
        self._report = report
        self._progress = progress
        self._on_scanned = on_scanned
        self._on_forgotten = on_forgotten

    def run(
        self, out_of_time: Callable[[], bool], stamps: dict[int, tuple[int, int]] | None = None
    ) -> bool:
        """Index all new lines, newest day first. Return False if time ran out.

        The index must hold no day whose file was changed other than by appending.
        `stamps` are the day files', if the caller has just taken them.
        """
        index, stamps = self._index, stamps or self._days.stamps()
        indexed = {day: state.stamp for day, state in index.day_states.items()}
        stale = [day for day in sorted(stamps, reverse=True) if indexed.get(day) != stamps[day]]
        total = sum(stamps[day][0] for day in stale)
        records: list[PendingRecord] = []
        finished_days: set[int] = set()
        done = size = 0
        for day in stale:
            for record in self._unindexed(day):
                records.append(record)
                size += record.length
                if size >= index.batch_size:
                    index.submit(in_key_order(records), {*finished_days, day}, may_repeat=True)
                    self._progress("Indexing", done + record.offset, total)
                    if out_of_time():
                        return False
                    records, finished_days, size = [], set(), 0
            finished_days.add(day)
            done += stamps[day][0]
        if finished_days:
            index.submit(in_key_order(records), finished_days, may_repeat=True)
            self._progress("Indexing", total, total)
        index.wait()
        return True

    def move_torn_line(self, day: int, offset: int) -> bool:
        """Move an unterminated line at `offset` to torn/ and report it. False if there is none."""
        if moved := self._days.move_torn(day, offset):
            self._report.note(f"{self._days.path(day)} ended in a torn line, now kept in torn/.")
        return moved

    def _unindexed(self, day: int) -> Iterator[PendingRecord]:
        """Yield the day's remaining records, updating its state so a batch can end at any."""
        days, states = self._days, self._index.day_states
        state = states.get(day, DayState())
        offset, number, crc = state.size, state.lines, state.crc
        path = days.path(day)
        _, mtime = days.stamp(day)
        present: set[LineSum] = set()
        skipped = 0
        for line, record in days.scan(day):
            hashed = id_hash(record.id) if isinstance(record, Message) else 0
            if isinstance(record, Message):
                present.add(record_sum(record, hashed, line))
            if skipped < state.size:
                skipped += len(line)
                continue
            if not line.endswith(b"\n") and self._on_scanned:
                if isinstance(record, Message):  # an editor dropped the final newline
                    line, mtime = line + b"\n", days.append(day, b"\n", durable=True)
                else:
                    if days.age(day) > UNFINISHED_SECONDS and self.move_torn_line(day, offset):
                        _, mtime = days.stamp(day)
                    break
            start, key = offset, make_key(day, number)
            offset, number, crc = offset + len(line), number + 1, crc32(line, crc)
            check_line_limit(path, number)
            try:
                if not isinstance(record, Message):
                    raise record
                ts = stamp_ms(record.ts)
            except ValueError as error:
                if line.strip():
                    self._report.problem(ReadProblem(path, number, f"not a record: {error}"))
                continue
            if self._forget_log.apply(record) is not record:
                self._on_forgotten()
                continue
            states[day] = DayState(offset, 0, number, crc)
            yield PendingRecord(record, ts, hashed, key, start, len(line))
        if self._on_scanned:
            self._on_scanned(day, present)
        states[day] = DayState(offset, mtime, number, crc)


def index_in_memory(paths: ArchivePaths) -> MessageCatalog:
    """Index the whole archive in memory, writing nothing anywhere."""
    days = DayFiles(paths)
    index = MemoryIndexWriter(days)
    DayIndexer(
        days,
        index,
        ForgetLog(paths),
        SyncReport(),
        no_progress,
        on_scanned=None,
        on_forgotten=lambda: None,
    ).run(lambda: False)
    return index.catalog


def line_sums(days: DayFiles, day: int) -> set[LineSum]:
    """Return the checksums of the records that a day file holds now."""
    return {
        record_sum(record, id_hash(record.id), line)
        for line, record in days.scan(day)
        if isinstance(record, Message)
    }


def check_line_limit(path: str, lines: int) -> None:
    """Raise LmemError if a day file of this many lines is more than message keys can number."""
    if lines > MAX_LINES_PER_DAY:
        raise LmemError(f"{path}: a day holds at most {MAX_LINES_PER_DAY:,} messages")
