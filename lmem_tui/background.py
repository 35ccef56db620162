"""The browser's two child processes: one follows the sources, the other embeds.

Separate processes keep the GIL free for the browser, and the model out of its memory.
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

from indexing.memory import Memory, Settings, SyncReport, describe_error

if TYPE_CHECKING:
    from subprocess import Popen

FOLLOW, CATCH_UP, EMBED = "follow", "catch-up", "embed"
_EMBED_EVERY_SECONDS = 15


class JobUpdate(msgspec.Struct, frozen=True):
    """Progress or an outcome, sent by a child process as one JSON line."""

    job: str
    work: str = ""
    done: int = 0
    total: int = 0
    time_left: str = ""
    note: str = ""
    synced: bool = False
    gave_up: bool = False
    welcome: str = ""


class BackgroundJobs:
    """Starts and stops the child processes, and collects their updates."""

    def __init__(self, settings: Settings, options: dict[str, str], *, sync: bool) -> None:
        """`options` are the LMEM_ variables that give a child the same settings."""
        self._environment = os.environ | options
        self._archive_job = FOLLOW if sync else CATCH_UP
        self._children: dict[str, Popen[bytes]] = {}
        self._updates: SimpleQueue[JobUpdate] = SimpleQueue()
        self._embedding = settings.config.embedding.enabled
        self._vectors_wanted = False
        self._reindex_wanted = False
        self._next_embedding = 0.0

    def start(self) -> None:
        """Start the job that keeps the archive up to date."""
        if self._archive_job not in self._children:
            self._spawn(self._archive_job)

    def reindex(self) -> None:
        """Index the day files, after any such job that is running: it may have missed the cause."""
        self._reindex_wanted = True
        self._start_reindex()

    def want_vectors(self) -> None:
        """Schedule an embedding run."""
        self._vectors_wanted = True

    def updates(self) -> Iterator[JobUpdate]:
        """Yield the updates received since the last call, and start embedding when it is due."""
        while not self._updates.empty():
            update = self._updates.get()
            self._vectors_wanted |= update.synced and EMBED not in self._children
            self._embedding &= not update.gave_up
            yield update
        self._start_reindex()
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
        # Both jobs are safe to kill at any point, and resume next time.
        for child in self._children.values():
            child.kill()
            child.wait()

    def _start_reindex(self) -> None:
        if self._reindex_wanted and not self._running(CATCH_UP):
            self._reindex_wanted = False
            self._spawn(CATCH_UP)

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
                    self._updates.put(msgspec.json.decode(line, type=JobUpdate))
            self._updates.put(JobUpdate(job))

        threading.Thread(target=listen, daemon=True).start()


def _send_update(update: JobUpdate) -> None:
    os.write(1, msgspec.json.encode(update) + b"\n")


def first_run_summary(memory: Memory) -> str:
    """Return what the first sync found, and which assistants would delete their transcripts."""
    from collections import Counter

    from indexing.facade.ingest import source_spec
    from lmem_tui.formatting import counted

    sources = Counter(session.source for session in memory.timeline.sessions())
    specs = [(source_spec(source), count) for source, count in sources.most_common()]
    found = ", ".join(f"{spec.assistant} {count:,}" for spec, count in specs)
    text = f"Archived {counted(sources.total(), 'session')} ({found})."
    deleting = [
        f"{spec.assistant} deletes transcripts after {retention.period}"
        for spec, _ in specs
        if spec.retention and (retention := spec.retention())
    ]
    risk = "; ".join(deleting) or "Assistants may delete old transcripts"
    return f"{text} {risk}. Run `lmem setup` once to archive new ones as you work."


def _run_job(job: str) -> None:
    """Run one job in the child process."""
    from lmem_tui.formatting import counted, one_line
    from lmem_tui.time_left import TimeLeft

    last_sent, first_run, time_left = 0.0, False, TimeLeft()

    def progress(work: str, done: int, total: int) -> None:
        nonlocal last_sent
        left = time_left.label(work, done, total, time.monotonic())
        if time.monotonic() > last_sent + 0.2 or done >= total:
            last_sent = time.monotonic()
            _send_update(JobUpdate(job, work, done, total, left))

    def report(outcome: "SyncReport") -> None:
        nonlocal first_run
        welcome = ""
        if first_run and outcome.added:
            first_run, welcome = False, first_run_summary(memory)
        sent_notes.update(memory.maintenance.alert_report().notes)  # the browser has its own bar
        notes = [note for note in outcome.notes if note not in sent_notes]
        sent_notes.update(notes)
        for problem in outcome.problems[:1]:
            place = f"{problem.path}:{problem.line}" if problem.line else problem.path
            notes.append(
                f"{counted(outcome.unreadable, 'unreadable line')}; {place}: {problem.reason}"
            )
        note = one_line(" ".join(notes), 600)
        _send_update(JobUpdate(job, note=note, synced=True, welcome=welcome))

    sent_notes: set[str] = set()
    try:
        memory = Memory()
        first_run = job == FOLLOW and not memory.maintenance.has_day_files()
        if job == FOLLOW:
            memory.ingest.follow(stop=threading.Event(), on_report=report, progress=progress)
        elif job == CATCH_UP:
            report(memory.maintenance.reindex(progress=progress))
        else:
            if sys.platform != "win32":
                os.nice(19)
            if memory.maintenance.unembedded_count():
                memory.maintenance.embed(progress=progress)
    except Exception as error:  # noqa: BLE001 - the browser shows it
        _send_update(
            JobUpdate(
                job,
                note=one_line(describe_error(error), 600),
                synced=job != EMBED,
                gave_up=job == EMBED,
            )
        )


def _exit_with_parent() -> None:
    """Exit when standard input closes."""
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _run_job(sys.argv[1])
