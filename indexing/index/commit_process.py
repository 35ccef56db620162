"""Indexing a large backlog in a child process, so that it uses another core than parsing does.

The parent sends batches of lines that are already on disk, and the child answers each with None
or with the error that ended it. It exits at once when its input closes, as when the parent dies.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO
from operator import attrgetter
from queue import SimpleQueue
from typing import NoReturn

from indexing.archive.day_files import DayFiles
from indexing.archive.lock import INDEXER, locked
from indexing.archive.paths import ArchivePaths
from indexing.errors import LmemError
from indexing.index import database
from indexing.index.allocator import limit_fragmentation
from indexing.index.catalog import MessageCatalog
from indexing.index.cursors import CursorRow
from indexing.index.day_states import DayState
from indexing.index.indexer import IndexBatch, Indexer, PendingRecord
from indexing.records import decode_record

# The child takes our module path, so that it cannot import another version of lmem.
_START = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(sys.argv[1])"
_STOPPED = "the indexing process ended unexpectedly; nothing is lost, so run the command again"
_SIZE_BYTES = 8
_sent_fields = attrgetter("ts", "id_hash", "key", "offset", "length")


class CommitProcess:
    """A child process that commits batches.

    Its parent must hold the writer's lock, and commit nothing itself meanwhile.
    """

    def __init__(self, paths: ArchivePaths) -> None:
        """Start the child. Raises OSError."""
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, paths.root, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if os.environ.get("LMEM_DEBUG") else subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._sender = ThreadPoolExecutor(1)
        self._is_ready: bool | None = None
        self._has_failed = False
        self.has_begun = False
        """Whether it was given a batch."""

    def is_ready(self) -> bool:
        """Wait for the child to start, and return False if it could not."""
        if self._is_ready is None:
            try:
                self._receive()
                self._is_ready = True
            except LmemError:
                self._is_ready = False
        return self._is_ready

    def submit(
        self,
        records: Sequence[PendingRecord],
        lines: Sequence[bytes],
        days: dict[int, DayState],
        cursors: Sequence[CursorRow],
        *,
        may_repeat: bool,
        make_durable: Callable[[], None],
    ) -> Callable[[], None]:
        """Send a batch after `make_durable`, and return a function that waits for its commit.

        Those functions must be called in order.
        """
        self.has_begun = True
        header = pickle.dumps((list(map(_sent_fields, records)), days, cursors, may_repeat))
        sent = self._sender.submit(self._send, [header, *lines], make_durable)

        def wait() -> None:
            sent.result()
            self._receive()

        return wait

    def close(self) -> None:
        """End the child. What it has not committed is left for the next writer."""
        self._child.kill()
        self._sender.shutdown(cancel_futures=True)
        with suppress(OSError), self._child:
            pass

    def _send(self, parts: list[bytes], make_durable: Callable[[], None]) -> None:
        # The index holds a prefix of each day file, so no batch may follow one that failed.
        if self._has_failed:
            return
        self._has_failed = True
        make_durable()
        assert self._child.stdin
        with suppress(OSError):  # the child has ended, and its answer says why
            self._child.stdin.writelines((sum(map(len, parts)).to_bytes(_SIZE_BYTES), *parts))
            self._child.stdin.flush()
            self._has_failed = False

    def _receive(self) -> None:
        assert self._child.stdout
        try:
            failure = pickle.load(self._child.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise LmemError(_STOPPED) from None
        if failure:
            raise failure


def serve(root: str) -> NoReturn:
    """Commit the batches on standard input, preparing each while SQLite takes the one before."""
    import gc

    gc.set_threshold(100_000)
    limit_fragmentation()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    answers = os.dup(1)
    os.dup2(2, 1)  # a plug-in may print
    jobs: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_read_jobs, args=(jobs,), daemon=True).start()

    def answer(failure: BaseException | None) -> None:
        with open(answers, "wb", closefd=False) as pipe:
            pickle.dump(failure, pipe)

    def commit(batch: IndexBatch) -> None:
        try:
            indexer.commit(batch, before_commit=lambda: None)
        except Exception as failure:  # noqa: BLE001 - raised again by the parent
            answer(failure)
            os._exit(1)
        answer(None)

    database.skip_memory_statistics()
    paths = ArchivePaths(root)
    days, path = DayFiles(paths), database.index_path(paths)
    # If the parent is killed, the next writer waits for this lock until we have noticed.
    with locked(paths, INDEXER, wait=10), ThreadPoolExecutor(1) as committer:
        reader = MessageCatalog(database.connect(path, create=False), days)
        writer = MessageCatalog(database.tuned(database.connect(path, create=False)), days)
        answer(None)
        job = jobs.get()  # the parent may commit until it sends the first
        committing: Future[None] = committer.submit(lambda: None)
        try:
            indexer = Indexer(reader, writer)
            while True:
                batch, job = _prepare(indexer, job), b""
                committing.result()
                committing = committer.submit(commit, batch)
                del batch
                job = jobs.get()
        except Exception as failure:  # noqa: BLE001 - raised again by the parent
            committing.exception()
            answer(failure)
            os._exit(1)


def _read_jobs(jobs: SimpleQueue[bytes]) -> NoReturn:
    pipe = sys.stdin.buffer
    while size := int.from_bytes(pipe.read(_SIZE_BYTES)):
        if len(job := pipe.read(size)) < size:
            break
        jobs.put(job)
        del job
    os._exit(0)


def _prepare(indexer: Indexer, job: bytes) -> IndexBatch:
    stream = BytesIO(job)
    rows, days, cursors, may_repeat = pickle.load(stream)
    records = (
        PendingRecord(decode_record(stream.read(length)), ts, hashed, key, offset, length)
        for ts, hashed, key, offset, length in rows
    )
    return indexer.prepare(records, days, cursors, may_repeat=may_repeat)
