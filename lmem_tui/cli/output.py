"""Results to stdout; progress, warnings and failures to stderr."""

import io
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lmem_tui.formatting import one_line, visible
from lmem_tui.time_left import TimeLeft

if TYPE_CHECKING:
    from indexing.memory import Progress, SyncReport

_QUIET_SECONDS = 0.4
_LISTED_PROBLEMS = 20


def say(text: str = "") -> None:
    """Print terminal-safe text to stdout."""
    print(visible(text))


def warn(text: str) -> None:
    """Print a terminal-safe message to stderr."""
    print(visible(f"lmem: {text}"), file=sys.stderr)


def print_json(value: object) -> None:
    from indexing.memory import dumps

    sys.stdout.flush()
    sys.stdout.buffer.write(dumps(value) + b"\n")
    sys.stdout.buffer.flush()


def styled(text: str, code: str) -> str:
    """Wrap text in an ANSI style if stdout is a terminal that allows colour."""
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return f"\x1b[{code}m{text}\x1b[0m" if sys.stdout.isatty() and not plain else text


def warn_about(report: "SyncReport") -> None:
    """Print a sync report's problems and notes."""
    for problem in report.problems[:_LISTED_PROBLEMS]:
        place = problem.path if problem.line is None else f"{problem.path}:{problem.line}"
        warn(f"{place}: {one_line(problem.reason, 400)}")
    if report.unreadable > _LISTED_PROBLEMS:
        warn(f"and {report.unreadable - _LISTED_PROBLEMS:,} more problems")
    for note in report.notes:
        warn(note)


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """Yield a progress callback that draws on stderr once the work proves slow."""
    next_draw, drawn = time.monotonic() + _QUIET_SECONDS, False
    time_left = TimeLeft()

    def show(work: str, done: int, total: int) -> None:
        nonlocal next_draw, drawn
        left = time_left.label(work, done, total, time.monotonic())
        if time.monotonic() >= next_draw and total and sys.stderr.isatty():
            share = min(done / total, 1)
            bar = ("█" * round(30 * share)).ljust(30, "░")
            print(f"\r{work} {bar} {share:4.0%}  {left}\x1b[K", end="", file=sys.stderr, flush=True)
            next_draw, drawn = time.monotonic() + 0.1, True

    try:
        yield show
    finally:
        if drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def run_guarded(command: Callable[[], object]) -> None:
    """Run a command, turning errors into a message and exit code unless LMEM_DEBUG is set."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            command()
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        silence_closed_pipe()
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        if os.environ.get("LMEM_DEBUG"):
            raise
        from indexing.memory import describe_error

        warn(describe_error(error))
        sys.exit(1)


def silence_closed_pipe() -> None:
    """Redirect stdout after the reader closed it, or Python would report an error at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
