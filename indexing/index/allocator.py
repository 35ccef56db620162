"""Keeping the process's size steady while large batches come and go."""

import sys
from contextlib import suppress
from functools import cache

# Options of glibc's mallopt(3).
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


@cache
def limit_fragmentation() -> None:
    """Have glibc share one heap between threads, and keep very large buffers out of it.

    Left alone, it gives each thread a heap that stays as large as its largest batch was.
    """
    with suppress(ImportError, OSError, AttributeError):
        if sys.platform == "linux":
            import ctypes

            mallopt = ctypes.CDLL(None).mallopt
            mallopt(_ARENA_MAX, 1)
            mallopt(_MMAP_THRESHOLD, 4 << 20)
            # Giving back less than this only costs page faults in the next batch.
            mallopt(_TRIM_THRESHOLD, 64 << 20)
