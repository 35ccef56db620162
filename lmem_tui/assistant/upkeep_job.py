"""The process that follows a session: it finds facts, runs a due repair, embeds and exits.

It uses the fact rules only, and never the chat endpoint. One runs at a time: a session that ends
meanwhile leaves a request, which the running process takes up before it exits.
"""

import os
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from indexing.archive import files
from indexing.errors import BusyError, LmemError
from indexing.memory import Memory, Settings
from lmem_tui.assistant.background_job import run_job, start_job

if TYPE_CHECKING:
    from filelock import BaseFileLock

SWITCH = "LMEM_UPKEEP"
# These may never report the end of a session, or name its transcript: their sources are read.
_WITHOUT_SESSION_END = ("opencode", "cursor", "copilot")
_EMBEDDING_SECONDS = 300
_WRITER_SECONDS = 60
_SYNC = "sync"


def start_upkeep(settings: Settings, options: dict[str, str], *, ended: bool) -> None:
    """Ask for upkeep after a session or, if `ended` is false, a turn. Never waits for it."""
    if os.environ.get(SWITCH, "").lower() in ("0", "off"):
        return
    assistant = options.get("for")
    if not ended and assistant not in _WITHOUT_SESSION_END:
        return
    files.make_folder(os.path.dirname(due := _path(settings, "due")))
    with open(due, "wb"):
        pass
    if lock := _try_lock(settings):
        lock.release()
        arguments = [_SYNC] if assistant in _WITHOUT_SESSION_END else []
        start_job(__name__, settings, options, *arguments)


def run_upkeep(memory: Memory, *, sync: bool = False) -> None:
    """Serve requests until there are none, unless another process already does."""
    due = _path(memory.settings, "due")
    deadline = time.monotonic() + _EMBEDDING_SECONDS
    # The request is looked for after the lock is released, so that none falls between the two.
    while os.path.exists(due) and (lock := _try_lock(memory.settings)):
        try:
            with suppress(FileNotFoundError):
                os.unlink(due)
            _learn_and_repair(memory, sync)
            with suppress(LmemError):  # no model or no network, which `lmem doctor` reports
                if memory.maintenance.unembedded_count():
                    memory.maintenance.embed(
                        stop=lambda: time.monotonic() > deadline or os.path.exists(due)
                    )
        finally:
            lock.release()


def _learn_and_repair(memory: Memory, sync: bool) -> None:
    # Another job may still be archiving the end of the session.
    give_up = time.monotonic() + _WRITER_SECONDS
    while memory.ingest.is_writer_busy() and time.monotonic() < give_up:
        pass
    memory.ingest.catch_up(sync=sync)
    memory.facts.extract_by_rules()
    with suppress(BusyError):
        memory.ingest.repair(wait=0)


def _path(settings: Settings, suffix: str) -> str:
    return os.path.join(settings.data_dir, "state", f"upkeep.{suffix}")


def _try_lock(settings: Settings) -> "BaseFileLock | None":
    from filelock import FileLock, Timeout

    lock = FileLock(_path(settings, "lock"), mode=0o600)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        return None
    return lock


def _lower_priority() -> None:
    if sys.platform == "win32":
        import ctypes

        idle_priority_class, kernel = 0x40, ctypes.windll.kernel32
        kernel.SetPriorityClass(ctypes.c_void_p(-1), idle_priority_class)
    else:
        with suppress(OSError):
            os.nice(19)


if __name__ == "__main__":
    _lower_priority()
    run_job("upkeep", lambda memory: run_upkeep(memory, sync=_SYNC in sys.argv))
