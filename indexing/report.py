"""The progress callback and the result of a sync or import. Kept light for start-up."""

from collections.abc import Callable
from typing import ClassVar

import msgspec

from indexing.sources.events import ReadProblem

MAX_PROBLEMS = 1000

Progress = Callable[[str, int, int], None]
"""Called with the name of the task, the amount done and the total."""


def no_progress(work: str, done: int, total: int) -> None:
    """Ignore progress."""


class SyncReport(msgspec.Struct):
    """Counts, problems and notes from a sync or import."""

    added: int = 0
    already_there: int = 0
    unreadable: int = 0
    problems: list[ReadProblem] = []
    notes: list[str] = []
    index_unchanged: ClassVar[bool] = False  # not a field, since `--json` prints every field

    def problem(self, problem: ReadProblem) -> None:
        """Count an unreadable line, and list it unless the list is full."""
        self.unreadable += 1
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(problem)
        else:
            self.note(f"Only the first {MAX_PROBLEMS} problems are listed.")

    def include(self, other: "SyncReport") -> None:
        """Add another report's counts, problems and notes."""
        self.added += other.added
        self.already_there += other.already_there
        self.unreadable += other.unreadable
        self.problems += other.problems
        for note in other.notes:
            self.note(note)

    def note(self, text: str) -> None:
        """Add a note, once."""
        if text not in self.notes:
            self.notes.append(text)


class UnchangedReport(SyncReport):
    """A catch-up found nothing new, so what its `during_scan` callback read is still valid."""

    index_unchanged: ClassVar[bool] = True
