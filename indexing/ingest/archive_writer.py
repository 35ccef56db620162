"""The archive and its index, as the holder of the writer's lock changes them.

Lines are fsynced before the index commits them, and a source's cursor is committed with the
index, so after a crash at any point the next writer indexes what is left and reads the source
again.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any
from zlib import crc32

import apsw

from indexing.archive import files
from indexing.archive.day_files import DayFiles
from indexing.archive.paths import ArchivePaths
from indexing.clock import DAY_MS, stamp_ms
from indexing.errors import LmemError
from indexing.forget.log import ForgetLog
from indexing.forget.status import is_unfinished, mark_finished, mark_unfinished
from indexing.index import database
from indexing.index.catalog import MessageCatalog
from indexing.index.indexer import DayState, IndexBatch, Indexer, PendingRecord, SourceState
from indexing.index.keys import MAX_LINES_PER_DAY, id_hash, make_key
from indexing.message import Message
from indexing.records import dumps
from indexing.report import Progress, SyncReport
from indexing.sources.events import ReadProblem

# A small first batch puts the newest days on screen; large ones make few FTS segments.
_FIRST_BATCH, _FULL_BATCH = 1 << 18, 18 << 20
RECORD_OVERHEAD = 350
# For this long, a last line without an end may be one that another program is still writing.
UNFINISHED_SECONDS = 60

Purge = Callable[[list[int]], None]
"""Removes what other indexes hold about the messages with these keys."""


class DayChangedError(LmemError):
    """Another program wrote to a day file since it was indexed."""


class _Resurfaced(Exception):
    """A day file holds something that was forgotten."""


class ArchiveWriter:
    def __init__(
        self,
        layout: ArchivePaths,
        report: SyncReport,
        progress: Progress,
        purge: Purge,
        deadline: float | None = None,
    ) -> None:
        """With a `deadline` on the monotonic clock, work is left for later once it has passed."""
        self.layout = layout
        self.report = report
        self.progress = progress
        self.batch_size = _FIRST_BATCH
        self.forgotten = ForgetLog(layout)
        self._purge = purge
        self._deadline = deadline
        self._files = DayFiles(layout)
        self._thread: threading.Thread | None = None
        self._failure: BaseException | None = None
        self._in_flight: set[int] = set()
        self._db = database.open_for_writing(layout)
        self.catalog = MessageCatalog(database.connect(database.index_path(layout)), self._files)
        self._load()
        if deadline is None:
            for folder in (layout.days, layout.blobs):
                files.remove_temporaries(folder)
            # Other processes write in these without the writer's lock.
            for folder in (layout.journals, layout.index, layout.state, layout.pending):
                files.remove_temporaries(folder, older_than=86_400)

    def close(self) -> None:
        try:
            self.wait_for_index()
        finally:
            self.catalog.db.close()
            self._db.close()

    def out_of_time(self) -> bool:
        return self._deadline is not None and time.monotonic() > self._deadline

    def rebuild(self) -> None:
        """Index everything again, in a new file: the old one may be damaged anywhere."""
        self.wait_for_index()
        cursors = []
        with suppress(*database.SUSPECT):
            cursors = self._cursors_still_true()
        self._start_over(cursors)
        self.catch_up()

    def catch_up(self) -> bool:
        """Bring the index level with the archive, newest day first. False if time ran out."""
        if not is_unfinished(self.layout):
            try:
                return self._index_days()
            except _Resurfaced:
                mark_unfinished(self.layout)
                self.report.note("A day file held messages that were forgotten; they went again.")
        if self._deadline is not None:
            self._deadline = 0
            return False
        self.erase()
        return True

    def erase(self, texts: Sequence[str] | None = None) -> None:
        """Carry out the journal of what was forgotten, and remove `texts` from all but records.

        Deleted rows linger in SQLite's free pages and FTS5's segments, so the index starts over.
        """
        from indexing.forget import erase
        from indexing.forget.redaction import Redactor

        self.wait_for_index()
        self.forgotten.reload()
        cursors = []
        # A cursor can hold a project's name, so it is kept only if it can be checked.
        if texts is not None:
            needle, rows = Redactor(texts), self._cursors_still_true()
            cursors = [row for row in rows if not needle.in_bytes(row[0] + (row[3] or b""))]
        places = erase.erase(self.layout, self.forgotten, texts or (), self.progress)
        self._start_over(cursors)
        erase.clear_state(self.layout)
        self._index_days()
        self._purge([make_key(day, line) for day, line in places])
        mark_finished(self.layout)

    def _cursors_still_true(self) -> list[Any]:
        """Sources need no new reading if no day file lost a line."""
        if not self._only_grew(self._files.stamps()):
            return []
        return self._db.execute("SELECT * FROM cursors").fetchall()

    def _start_over(self, cursors: list[Any]) -> None:
        self.catalog.db.close()
        self._db.close()
        database.recreate(self.layout).close()
        self._db = database.open_for_writing(self.layout)
        self.catalog.db = database.connect(database.index_path(self.layout))
        with database.transaction(self._db):
            self._db.executemany("INSERT INTO cursors VALUES (?, ?, ?, ?)", cursors)
        self._load()

    def _index_days(self) -> bool:
        stamps = self._files.stamps()
        if not self._only_grew(stamps):
            self.report.note("A day file was changed or removed, so the index was built again.")
            self.wait_for_index()
            self._start_over([])
        stale = [day for day in sorted(stamps, reverse=True) if self._stamp(day) != stamps[day]]
        total = sum(stamps[day][0] for day in stale)
        lines: list[PendingRecord] = []
        touched: set[int] = set()
        done = size = 0
        for day in stale:
            for line in self._unindexed(day):
                lines.append(line)
                size += line.length
                if size >= self.batch_size:
                    self._index(lines, {*touched, day}, may_repeat=True)
                    self.progress("Indexing", done + line.offset, total)
                    if self.out_of_time():
                        return False
                    lines, touched, size = [], set(), 0
            touched.add(day)
            done += stamps[day][0]
        if touched:
            self._index(lines, touched, may_repeat=True)
            self.progress("Indexing", total, total)
        self.wait_for_index()
        return True

    def append(self, lines: Sequence[PendingRecord], sources: Sequence[SourceState]) -> None:
        by_day: dict[int, list[PendingRecord]] = {}
        for line in lines:
            by_day.setdefault(line.ts // DAY_MS, []).append(line)
        for day, group in by_day.items():
            self._append_day(day, group)
        may_repeat = any(line.message.supersedes for line in lines)
        self._index(lines, by_day, sources, may_repeat=may_repeat)

    def wait_for_index(self, hashes: Iterable[int] | None = None) -> None:
        """Wait for the batch being indexed; given `hashes`, only if it holds one of them."""
        if self._thread and (hashes is None or not self._in_flight.isdisjoint(hashes)):
            self._thread.join()
            self._thread = None
        if self._failure:
            raise self._failure

    def _load(self) -> None:
        rows: list[Any] = self._db.execute("SELECT * FROM days").fetchall()
        if not all(isinstance(value, int) for row in rows for value in row):
            raise apsw.CorruptError("the index's list of days is garbled")
        self._days: dict[int, DayState] = {row[0]: DayState(*row[1:]) for row in rows}
        self._indexer = Indexer(self.catalog, MessageCatalog(self._db, self._files))

    def _stamp(self, day: int) -> tuple[int, int] | None:
        state = self._days.get(day)
        return (state.size, state.mtime) if state else None

    def _only_grew(self, stamps: dict[int, tuple[int, int]]) -> bool:
        for day, state in self._days.items():
            if stamps.get(day) != (state.size, state.mtime):
                crc = size = 0
                for line in self._files.lines(day):
                    if size >= state.size:
                        break
                    crc, size = crc32(line, crc), size + len(line)
                if day not in stamps or (crc, size) != (state.crc, state.size):
                    return False
        return True

    def _unindexed(self, day: int) -> Iterable[PendingRecord]:
        """The day's remaining records. Its state is kept true at each one."""
        state = self._days.get(day, DayState())
        offset, number, crc = state.size, state.lines, state.crc
        path = self._files.path(day)
        _, mtime = _stamp_of(path)
        for data, record in self._files.scan(day, offset):
            if not data.endswith(b"\n"):
                if isinstance(record, Message):  # as an editor saves it
                    data, mtime = data + b"\n", files.append(path, b"\n").st_mtime_ns
                else:
                    if files.age(path) > UNFINISHED_SECONDS and self._move_torn(day, offset):
                        _, mtime = _stamp_of(path)
                    break
            start, key = offset, make_key(day, number)
            offset, number, crc = offset + len(data), number + 1, crc32(data, crc)
            _check_room(path, number)
            try:
                if not isinstance(record, Message):
                    raise record
                ts = stamp_ms(record.ts)
            except ValueError as error:
                if data.strip():
                    self.report.problem(ReadProblem(path, number, f"not a record: {error}"))
                continue
            if self.forgotten.apply(record) is not record:
                raise _Resurfaced
            self._days[day] = DayState(offset, 0, number, crc)
            yield PendingRecord(record, ts, id_hash(record.id), key, start, len(data))
        self._days[day] = DayState(offset, mtime, number, crc)

    def _move_torn(self, day: int, offset: int) -> bool:
        if moved := self._files.move_torn(day, offset):
            self.report.note(f"{self._files.path(day)} ended in a torn line, now kept in torn/.")
        return moved

    def _append_day(self, day: int, lines: list[PendingRecord]) -> None:
        state, path = self._days.get(day, DayState()), self._files.path(day)
        _check_room(path, state.lines + len(lines))
        size, mtime = _stamp_of(path)
        if mtime != state.mtime or (size != state.size and not self._move_torn(day, state.size)):
            raise DayChangedError(f"{path} keeps changing while lmem writes to it")
        encoded = [dumps(line.message) for line in lines]
        offset, key = state.size, make_key(day, state.lines)
        for line, length in zip(lines, map(len, encoded), strict=True):
            line.key, line.offset, line.length = key, offset, length + 1
            key += 1
            offset += length + 1
        data = b"\n".join([*encoded, b""])
        mtime = files.append(path, data, durable=False).st_mtime_ns
        self._days[day] = DayState(offset, mtime, state.lines + len(lines), crc32(data, state.crc))

    def _index(
        self,
        lines: Sequence[PendingRecord],
        days: Iterable[int],
        sources: Sequence[SourceState] = (),
        *,
        may_repeat: bool,
    ) -> None:
        states = {day: self._days[day] for day in days}
        rows = self._indexer.prepare(lines, states, sources, may_repeat=may_repeat)
        self.wait_for_index()
        self._in_flight = {line.id_hash for line in lines}
        if may_repeat:
            self._in_flight.update(id_hash(i) for x in lines if (i := x.message.supersedes))
        self._thread = self._start(self._commit, rows, list(states))
        if self._deadline is None:
            self.batch_size = _FULL_BATCH

    def _commit(self, rows: IndexBatch, days: list[int]) -> None:
        """The disk takes the day files while SQLite works."""
        syncing = self._start(self._make_durable, days)

        def when_durable() -> None:
            syncing.join()
            if self._failure:
                raise self._failure

        try:
            self._indexer.commit(rows, when_durable)
        finally:
            syncing.join()

    def _make_durable(self, days: list[int]) -> None:
        for day in days:
            files.sync_file(self._files.path(day))
        files.sync_folder(self.layout.days)

    def _start(self, work: Callable[..., None], *arguments: object) -> threading.Thread:
        def run() -> None:
            try:
                work(*arguments)
            except BaseException as failure:  # noqa: BLE001 - raised again by wait_for_index()
                self._failure = failure

        thread = threading.Thread(target=run)
        thread.start()
        return thread


def _check_room(path: str, lines: int) -> None:
    if lines > MAX_LINES_PER_DAY:
        raise LmemError(f"{path}: a day holds at most {MAX_LINES_PER_DAY:,} messages")


def _stamp_of(path: str) -> tuple[int, int]:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return 0, 0
    return status.st_size, status.st_mtime_ns
