"""The exchange that a hook starts, in a process of its own.

A call on a dead mount cannot be interrupted, so the hook never touches the folder. It waits for
this process while it has time, and then leaves it to finish.
"""

from indexing.memory import Settings
from lmem_tui.assistant.background_job import run_job, start_job

_LOCK_WAIT_SECONDS = 20


def start_exchange(settings: Settings, options: dict[str, str], seconds: float) -> None:
    """Start an exchange with the configured folder, and wait up to `seconds` for it."""
    start_job(__name__, settings, options, wait=seconds)


if __name__ == "__main__":
    run_job("exchange", lambda memory: memory.exchange.sync(wait=_LOCK_WAIT_SECONDS))
