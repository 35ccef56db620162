"""Estimating how long a job will still take, for the progress bar and the browser's status line."""

from math import ceil

# Before this, start-up dominates the rate.
_MIN_SECONDS, _MIN_SHARE = 1.5, 0.02


class TimeLeft:
    """Follows a job's progress reports. Each new kind of work is timed on its own."""

    def __init__(self) -> None:
        self._work = ""
        self._started = 0.0
        self._first_done = self._last_done = 0

    def label(self, work: str, done: int, total: int, now: float) -> str:
        """Return a text such as "about 40 s left", or "" while there is too little to go by."""
        if work != self._work or done < self._last_done:
            self._work, self._started, self._first_done = work, now, done
        self._last_done = done
        if done >= total:
            self._work = ""
            return ""
        elapsed, gained = now - self._started, done - self._first_done
        if elapsed < _MIN_SECONDS or not gained or (gained < _MIN_SHARE * total and elapsed < 10):
            return ""
        return f"about {_rounded(elapsed * (total - done) / gained)} left"


def _rounded(seconds: float) -> str:
    """Round up, coarsely enough that the text does not flicker."""
    if seconds <= 10:
        return f"{ceil(seconds)} s"
    if seconds <= 55:
        return f"{5 * ceil(seconds / 5)} s"
    if seconds <= 90 * 60:
        return f"{ceil(seconds / 60)} min"
    return f"{ceil(seconds / 1800) / 2:g} h"
