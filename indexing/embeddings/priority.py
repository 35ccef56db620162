"""Run the model on a thread of low priority, so that embedding yields to the user's own work."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

_NICENESS = 10
_DARWIN_THREAD, _DARWIN_BACKGROUND = 3, 0x1000
_WINDOWS_LOWEST = -2


def low_priority_worker() -> ThreadPoolExecutor:
    """Return an executor with one such thread. A priority cannot be raised again once lowered."""
    return ThreadPoolExecutor(1, "embedding", _lower_own_priority)


def _lower_own_priority() -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            from ctypes import c_void_p, windll

            current_thread = c_void_p(-2)
            windll.kernel32.SetThreadPriority(current_thread, _WINDOWS_LOWEST)
        elif sys.platform == "darwin":
            os.setpriority(_DARWIN_THREAD, 0, _DARWIN_BACKGROUND)
        elif sys.platform == "linux":  # where a thread's id stands for a process's
            thread = threading.get_native_id()
            niceness = max(os.getpriority(os.PRIO_PROCESS, thread), _NICENESS)
            os.setpriority(os.PRIO_PROCESS, thread, niceness)
