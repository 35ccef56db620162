"""What a sync or an import tells its caller, during and after."""

from collections.abc import Callable

import msgspec

from indexing.sources.events import ReadProblem

MAX_PROBLEMS = 1000

Progress = Callable[[str, int, int], None]
"""Called with the name of the work, how much is done and how much there is."""


def no_progress(work: str, done: int, total: int) -> None:
    pass


class SyncReport(msgspec.Struct):
    added: int = 0
    already_there: int = 0
    unreadable: int = 0
    problems: list[ReadProblem] = []
    notes: list[str] = []

    def problem(self, problem: ReadProblem) -> None:
        self.unreadable += 1
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(problem)
        else:
            self.note(f"Only the first {MAX_PROBLEMS} problems are listed.")

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
