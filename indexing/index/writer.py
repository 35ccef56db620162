"""The write side of the index: commits batches on a background thread, or in a child process.

A batch is committed only after its day files are fsynced, so the index never refers to a line
that a power cut could lose.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import apsw

from indexing.archive.day_files import DayFiles
from indexing.archive.lock import INDEXER, locked
from indexing.archive.paths import ArchivePaths
from indexing.index import database
from indexing.index.allocator import limit_fragmentation
from indexing.index.catalog import MessageCatalog
from indexing.index.cursors import CursorRow, insert_cursors, read_cursors
from indexing.index.day_removal import remove_days
from indexing.index.day_states import DayState, read_day_states
from indexing.index.indexer import IndexBatch, Indexer, PendingRecord
from indexing.index.keys import id_hash, key_day
from indexing.message import Message
from indexing.records import decode_record

if TYPE_CHECKING:
    from indexing.index.commit_process import CommitProcess

# In bytes. A small first batch puts the newest days on screen; large ones make few FTS segments.
_FIRST_BATCH, _FULL_BATCH = 1 << 18, 18 << 20
_BATCH_GROWTH = 16
_LOW_MEMORY_BATCH = 6 << 20
# Below this many bytes of input, starting a process costs more than it saves.
_LARGE_BACKLOG = 48 << 20
# One is committed, one is prepared, and one waits, since parsing and indexing vary in speed.
_BATCHES_IN_PROCESS = 3

# By id hash, a record's key, offset and length; None if it replaces another or is replaced.
_Positions = dict[int, tuple[int, int, int] | None]


class IndexWriter:
    """Holds the index open for writing. Needs the writer's lock.

    `catalog` is a second connection, for reading while a batch commits. `day_states` includes
    lines that are submitted but not yet committed.
    """

    def __init__(self, paths: ArchivePaths, days: DayFiles, *, small_batches: bool) -> None:
        self.batch_size, self._largest_batch = _FIRST_BATCH, _FULL_BATCH
        self._paths = paths
        self._days = days
        self._small_batches = small_batches
        self._process: CommitProcess | None = None
        self._failure: BaseException | None = None
        # For each batch, oldest first: its records, and a function that waits for it.
        self._in_flight: deque[tuple[_Positions, Callable[[], None]]] = deque()
        if os.path.exists(paths.lock_file(INDEXER)):
            with locked(paths, INDEXER, wait=10):
                pass
        self._writable = MessageCatalog(database.open_for_writing(paths), days)
        self.catalog = MessageCatalog(database.connect(self._writable.path), days)
        self._load()

    def close(self) -> None:
        """Wait for the last batch and close both connections."""
        try:
            self.wait()
        finally:
            self._disconnect()

    def submit(
        self,
        records: Sequence[PendingRecord],
        days: Iterable[int],
        cursors: Sequence[CursorRow] = (),
        *,
        may_repeat: bool,
        once_durable: Callable[[], None] | None = None,
        lines: Sequence[bytes] = (),
    ) -> None:
        """Start committing records, in key order, with their days' states and sources' cursors.

        `may_repeat` says that some of the records may have ids that are already indexed.
        `once_durable` runs after the day files are fsynced, and before the commit.
        `lines` are the records as they were written, in runs; the child process needs them.
        """
        states = {day: self.day_states[day] for day in days}
        hashes: _Positions = {
            r.id_hash: (r.key, r.offset, r.length) if lines else None for r in records
        }
        for record in records if may_repeat else ():
            if replaced := record.message.supersedes:
                hashes[record.id_hash] = hashes[id_hash(replaced)] = None

        def make_durable() -> None:
            self._days.fsync(states)
            if once_durable:
                once_durable()

        # The first batch does not wait for the child to start.
        if self._process and self.batch_size > _FIRST_BATCH and self._process.is_ready():
            self._wait_until_at_most(_BATCHES_IN_PROCESS - 1 if self._process.has_begun else 0)
            wait = self._process.submit(
                records, lines, states, cursors, may_repeat=may_repeat, make_durable=make_durable
            )
        else:
            batch = self._indexer.prepare(records, states, cursors, may_repeat=may_repeat)
            self.wait()
            wait = self._start(partial(self._commit, batch, make_durable)).join
        self._in_flight.append((hashes, wait))
        if not self._small_batches:
            self.batch_size = min(self.batch_size * _BATCH_GROWTH, self._largest_batch)
        if self.batch_size == self._largest_batch:
            limit_fragmentation()

    def save_memory(self) -> None:
        """Keep the batches from now on small, at some cost in time."""
        self._largest_batch = min(_LOW_MEMORY_BATCH, self._largest_batch)
        self.batch_size = min(self.batch_size, self._largest_batch)

    def wait(self, hashes: Iterable[int] | None = None) -> None:
        """Wait for the batches in flight; given id `hashes`, only for those that hold one."""
        remaining = 0
        if hashes is not None and self._in_flight:
            wanted = set(hashes)
            for held, _ in reversed(self._in_flight):
                if not wanted.isdisjoint(held):
                    break
                remaining += 1
        self._wait_until_at_most(remaining)

    def uncommitted(self, hashes: set[int]) -> dict[int, Message]:
        """Return the messages in flight that have these id hashes, from their day files.

        It waits instead for those that have several versions, which the catalog then has.
        """
        found = [(x, held[x]) for held, _ in self._in_flight for x in hashes.intersection(held)]
        if versioned := {hashed for hashed, position in found if position is None}:
            self.wait(versioned)
        messages: dict[int, Message] = {}
        plain = sorted((at, hashed) for hashed, at in found if at and hashed not in versioned)
        for day, group in groupby(plain, lambda item: key_day(item[0][0])):
            wanted = list(group)
            lines = self._days.pieces(day, [at[1:] for at, _ in wanted])
            for (_, hashed), line in zip(wanted, lines, strict=True):
                with suppress(ValueError):
                    if id_hash((message := decode_record(line)).id) == hashed:
                        messages[hashed] = message
        if len(messages) < len(plain):  # another program changed a day file
            self.wait()
        return messages

    @contextmanager
    def using_child_process(self, input_bytes: int) -> Iterator[None]:
        """Let a child process index the block's batches, if that pays for this much input.

        The block may only submit and wait.
        """
        if input_bytes >= _LARGE_BACKLOG and not self._small_batches and _usable_cores() > 1:
            from indexing.index.commit_process import CommitProcess

            with suppress(OSError):
                self._process = CommitProcess(self._paths)
        if not (process := self._process):
            yield
            return
        try:
            yield
            self.wait()
            self._indexer = Indexer(self.catalog, self._writable)
        except BaseException as failure:
            if process.has_begun:
                self._failure = failure
                self._in_flight.clear()
            raise
        finally:
            self._process = None
            process.close()

    def reset(self, cursors: Iterable[CursorRow] = ()) -> None:
        """Replace the index with a new file that holds only these cursors."""
        self.wait()
        self._disconnect()
        database.recreate(self._paths).close()
        self._connect(database.open_for_writing(self._paths), cursors)

    @contextmanager
    def replacing(self, cursors: Iterable[CursorRow]) -> Iterator[None]:
        """Let the block fill a new index, which readers see only once the block has ended well."""
        self.wait()
        self._disconnect()
        try:
            self._connect(database.open_staged(self._paths), cursors)
            yield
            self.close()
            database.promote_staged(self._paths)
        finally:
            while self._in_flight:
                self._in_flight.popleft()[1]()
            self._failure = None
            self._disconnect()
            self._connect(database.open_for_writing(self._paths))

    def changed_days(self, stamps: dict[int, tuple[int, int]]) -> list[int]:
        """Return the days whose files no longer begin with the bytes that were indexed."""
        return [
            day
            for day, state in self.day_states.items()
            if stamps.get(day) != state.stamp
            and not (day in stamps and self._days.has_prefix(day, state.size, state.crc))
        ]

    def remove_days(self, days: Sequence[int]) -> bool:
        """Remove days, to be indexed again. Return False if a new index is needed, or quicker."""
        self.wait()
        sizes = {day: state.size for day, state in self.day_states.items()}
        removed = sum(sizes[day] for day in days)
        if removed > max(sum(sizes.values()) // 3, _FIRST_BATCH):
            return False
        if not remove_days(self._writable, self._days, days):
            return False
        self._load()
        return True

    def valid_cursors(self) -> list[CursorRow]:
        """Return the cursors, or none if a day file lost a line: sources must then be reread."""
        return [] if self.changed_days(self._days.stamps()) else read_cursors(self._writable)

    def _connect(self, db: apsw.Connection, cursors: Iterable[CursorRow] = ()) -> None:
        self._writable.db = db
        self.catalog.db = database.connect(db.filename)
        insert_cursors(self._writable, cursors)
        self._load()

    def _load(self) -> None:
        self.day_states: dict[int, DayState] = read_day_states(self._writable)
        self._indexer = Indexer(self.catalog, self._writable)

    def _disconnect(self) -> None:
        self.catalog.db.close()
        self._writable.db.close()

    def _wait_until_at_most(self, remaining: int) -> None:
        """Wait for the oldest batches, until only so many are in flight."""
        while len(self._in_flight) > remaining:
            self._in_flight[0][1]()
            self._in_flight.popleft()
        if self._failure:
            raise self._failure

    def _commit(self, batch: IndexBatch, make_durable: Callable[[], None]) -> None:
        """Fsync the day files in parallel with the transaction, and commit once both are done."""
        fsync = self._start(make_durable)

        def wait_for_fsync() -> None:
            fsync.join()
            if self._failure:
                raise self._failure

        try:
            self._indexer.commit(batch, before_commit=wait_for_fsync)
        finally:
            fsync.join()

    def _start(self, work: Callable[[], None]) -> threading.Thread:
        def run() -> None:
            try:
                work()
            except BaseException as failure:  # noqa: BLE001 - raised again by wait()
                self._failure = failure

        thread = threading.Thread(target=run)
        thread.start()
        return thread


class MemoryIndexWriter:
    """Fills an index that exists only in memory, for an archive that cannot be written."""

    batch_size = _FULL_BATCH

    def __init__(self, days: DayFiles) -> None:
        self.catalog = MessageCatalog(database.open_empty(), days)
        self.day_states: dict[int, DayState] = {}
        self._indexer = Indexer(self.catalog, self.catalog)

    def submit(
        self, records: Sequence[PendingRecord], days: Iterable[int], *, may_repeat: bool
    ) -> None:
        """Index records, with their days' states."""
        states = {day: self.day_states[day] for day in days}
        batch = self._indexer.prepare(records, states, may_repeat=may_repeat)
        self._indexer.commit(batch, before_commit=lambda: None)

    def wait(self) -> None:
        """Return at once, since nothing is in flight."""


def _usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1
