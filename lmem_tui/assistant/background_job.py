"""Work that a hook has no time for, in a process that outlives it.

Run as a program, this module archives the transcript that it is given.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from indexing.errors import BusyError
from indexing.memory import Memory, Settings

_GIVE_UP_SECONDS = 1800


def start_job(
    module: str, settings: Settings, options: dict[str, str], *arguments: str, wait: float = 0
) -> None:
    """Run a module in a detached process with the hook's settings, and wait up to `wait` s."""
    variables = {"LMEM_DATA_DIR": settings.data_dir}
    if os.path.exists(settings.config_path):  # only the default file may be missing
        variables["LMEM_CONFIG"] = settings.config_path
    variables |= {
        f"LMEM_{name.upper()}": options[name] for name in ("tz", "now") if name in options
    }
    child = subprocess.Popen(
        [sys.executable, "-m", module, *arguments],
        # With the hook's pipes, the assistant would wait for it too.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=settings.data_dir,  # not the project, whose modules could shadow lmem's
        env=os.environ | variables,
        start_new_session=True,
        # On Windows: no console window, and no Ctrl+C from the assistant's.
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0)
        | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    with suppress(subprocess.TimeoutExpired):
        child.wait(max(wait, 0))


def run_job(name: str, work: Callable[[Memory], object]) -> None:
    """Do a job's work under a time limit. Errors go to the hook's log, under `name`."""
    watchdog = threading.Timer(_GIVE_UP_SECONDS, os._exit, [1])
    watchdog.daemon = True
    watchdog.start()
    try:
        with suppress(BusyError), Memory() as memory:
            work(memory)
    except Exception as error:  # noqa: BLE001 - there is no terminal, so any error is logged
        from lmem_tui.assistant.hook_log import log_error

        log_error(None, name, error)


def _archive(memory: Memory) -> None:
    memory.ingest.archive_transcript(sys.argv[1], seconds=_GIVE_UP_SECONDS)


if __name__ == "__main__":
    run_job("archiving", _archive)
