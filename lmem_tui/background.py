"""The browser's two child processes: one follows the sources, the other embeds.

They are processes so that neither the interpreter lock nor the model's memory is the browser's.
Each ends when its standard input closes, so neither outlives the browser, however that ends.
"""

import os
import sys
import threading
import time
from collections.abc import Iterator
from queue import SimpleQueue
from typing import TYPE_CHECKING

import msgspec

from indexing.settings import Settings

if TYPE_CHECKING:
    from subprocess import Popen

    from indexing.report import SyncReport

FOLLOW, CATCH_UP, EMBED = "follow", "catch-up", "embed"
_EMBED_EVERY_SECONDS = 15


class JobUpdate(msgspec.Struct, frozen=True):
    job: str
    work: str = ""
    done: int = 0
    total: int = 0
    note: str = ""
    synced: bool = False
    gave_up: bool = False


class BackgroundJobs:
    def __init__(self, settings: Settings, options: dict[str, str], *, sync: bool) -> None:
        """`options` are the LMEM_ variables that give a child the same settings."""
        self._environment = os.environ | options
        self._archive_job = FOLLOW if sync else CATCH_UP
        self._children: dict[str, Popen[bytes]] = {}
        self._news: SimpleQueue[JobUpdate] = SimpleQueue()
        self._embedding = settings.config.embedding.enabled
        self._vectors_wanted = False
        self._next_embedding = 0.0

    def start(self) -> None:
        if self._archive_job not in self._children:
            self._spawn(self._archive_job)

    def reindex(self) -> None:
        if not self._running(CATCH_UP):
            self._spawn(CATCH_UP)

    def want_vectors(self) -> None:
        self._vectors_wanted = True

    def news(self) -> Iterator[JobUpdate]:
        """What the children have said since the last call. Also starts embedding when it is due."""
        while not self._news.empty():
            news = self._news.get()
            self._vectors_wanted |= news.synced and EMBED not in self._children
            self._embedding &= not news.gave_up
            yield news
        if (
            self._embedding
            and self._vectors_wanted
            and not self._running(EMBED)
            and time.monotonic() > self._next_embedding
        ):
            self._vectors_wanted = False
            self._next_embedding = time.monotonic() + _EMBED_EVERY_SECONDS
            self._spawn(EMBED)

    def stop(self) -> None:
        # Both jobs are safe to cut off at any point, and go on from there next time.
        for child in self._children.values():
            child.kill()
            child.wait()

    def _running(self, job: str) -> bool:
        return job in self._children and self._children[job].poll() is None

    def _spawn(self, job: str) -> None:
        from subprocess import DEVNULL, PIPE, Popen

        # -P keeps the working folder, which may be anyone's repository, off the import path.
        command = [sys.executable, "-P", "-m", __name__, job]
        child = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=self._environment)
        self._children[job] = child

        def listen() -> None:
            for line in child.stdout or ():
                if line.startswith(b'{"job"') and line.endswith(b"\n"):
                    self._news.put(msgspec.json.decode(line, type=JobUpdate))
            self._news.put(JobUpdate(job))

        threading.Thread(target=listen, daemon=True).start()


def _tell(news: JobUpdate) -> None:
    os.write(1, msgspec.json.encode(news) + b"\n")


def _work(job: str) -> None:
    from indexing.indexed_archive import IndexedArchive
    from lmem_tui.cli.output import describe
    from lmem_tui.formatting import counted, one_line

    last_told = 0.0

    def progress(work: str, done: int, total: int) -> None:
        nonlocal last_told
        if time.monotonic() > last_told + 0.2 or done >= total:
            last_told = time.monotonic()
            _tell(JobUpdate(job, work, done, total))

    def report(outcome: "SyncReport") -> None:
        notes = [note for note in outcome.notes if note not in told]
        told.update(notes)
        for problem in outcome.problems[:1]:
            place = f"{problem.path}:{problem.line}" if problem.line else problem.path
            notes.append(
                f"{counted(outcome.unreadable, 'unreadable line')}; {place}: {problem.reason}"
            )
        _tell(JobUpdate(job, note=one_line(" ".join(notes), 600), synced=True))

    told: set[str] = set()
    try:
        memory = IndexedArchive()
        if job == FOLLOW:
            from indexing.watch import follow

            follow(memory.settings, stop=threading.Event(), on_report=report, progress=progress)
        elif job == CATCH_UP:
            report(memory.reindex(progress=progress))
        else:
            from indexing.embeddings.backfill import embed_pending, pending_count

            if sys.platform != "win32":
                os.nice(19)
            if pending_count(memory):
                embed_pending(memory, progress=progress)
    except Exception as error:  # noqa: BLE001 - the browser shows it
        _tell(
            JobUpdate(
                job, note=one_line(describe(error), 600), synced=job != EMBED, gave_up=job == EMBED
            )
        )


def _leave_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    _work(sys.argv[1])
