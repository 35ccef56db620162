"""The exchange that a hook starts, in a process of its own.

A call on a dead mount cannot be interrupted, so the hook never touches the folder. It waits for
this process while it has time, and then leaves it to finish.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress

from indexing.errors import BusyError
from indexing.memory import Memory, Settings

_LOCK_WAIT_SECONDS = 20
_GIVE_UP_SECONDS = 1800


def start_exchange(settings: Settings, options: dict[str, str], seconds: float) -> None:
    """Start an exchange with the configured folder, and wait up to `seconds` for it."""
    variables = {"LMEM_DATA_DIR": settings.data_dir, "LMEM_CONFIG": settings.config_path}
    variables |= {
        f"LMEM_{name.upper()}": options[name] for name in ("tz", "now") if name in options
    }
    child = subprocess.Popen(
        [sys.executable, "-m", __name__],
        # With the hook's pipes, the assistant would wait for it too.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=settings.data_dir,  # not the project, whose modules could shadow lmem's
        env=os.environ | variables,
        start_new_session=True,
    )
    with suppress(subprocess.TimeoutExpired):
        child.wait(max(seconds, 0))


def _main() -> None:
    watchdog = threading.Timer(_GIVE_UP_SECONDS, os._exit, [1])
    watchdog.daemon = True
    watchdog.start()
    try:
        with suppress(BusyError), Memory() as memory:
            memory.exchange.sync(wait=_LOCK_WAIT_SECONDS)
    except Exception as error:  # noqa: BLE001 - there is no terminal, so any error is logged
        from lmem_tui.assistant.hook_log import log_error

        log_error(None, "exchange", error)


if __name__ == "__main__":
    _main()
