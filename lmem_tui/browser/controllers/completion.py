"""Completion of filter names and values in the query bar, listed in the status bar."""

from contextlib import suppress

from indexing.errors import LmemError
from indexing.memory import Settings
from lmem_tui.browser.controllers.status import StatusController
from lmem_tui.browser.widgets.query_bar import QueryBar
from lmem_tui.browser.widgets.status_bar import StatusPart, hints
from lmem_tui.browser.workers import DatabaseWorker, TaskRunner
from lmem_tui.formatting import one_line

_MIN_NAME_LENGTH = 2  # one letter starts too many ordinary words
_LABEL_LENGTH = 28


class QueryCompleter:
    """Looks up completions as the user types, and steps through them like a shell."""

    def __init__(
        self, settings: Settings, bar: QueryBar, tasks: TaskRunner, status: StatusController
    ) -> None:
        self._bar = bar
        self._tasks = tasks
        self._status = status
        self._worker = DatabaseWorker(settings)
        self._text = ""  # the query for which `_choices` hold
        self._choices: list[tuple[str, str]] = []  # the completed query, and its label
        self._index = -1

    def close(self) -> None:
        self._worker.close()

    def text_changed(self) -> None:
        if self._bar.value != self._text:
            self._tasks.run(self._look_up, "completion")

    async def complete(self) -> bool:
        """Put the next completion in the bar, and return False if there is none."""
        if self._bar.value != self._text:
            await self._look_up()
        if not (self._choices and self._bar.cursor_at_end):
            return False
        self._index = (self._index + 1) % len(self._choices)
        text = self._choices[self._index][0]
        if len(self._choices) > 1:  # keep the list; after a sole choice, look up what follows
            self._text = text
        self._bar.set_text(text)
        self._show()
        return True

    async def _look_up(self) -> None:
        text, choices = self._bar.value, []
        with suppress(LmemError):  # the search itself reports it
            found = await self._worker.run(lambda memory: memory.search.complete(text))
            choices = [
                (completed, _label(one.text, one.detail))
                for one in found
                if len(text) - one.start >= _MIN_NAME_LENGTH
                and (completed := text[: one.start] + one.text).isprintable()
            ]
        if [completed for completed, _ in choices] == [text]:
            choices = []
        self._text, self._choices, self._index = text, choices, -1
        self._show()

    def _show(self) -> None:
        first = max(self._index - 1, 0)
        parts: list[StatusPart] = [
            (f"{label}  ", "accent" if number == self._index else "text")
            for number, (_, label) in enumerate(self._choices[first:], first)
        ]
        self._status.offer(self._bar, (parts, hints("Tab complete")) if parts else None)


def _label(completion: str, detail: str) -> str:
    """Return a filter's name, a session's title, or the end of any other value."""
    name, _, value = completion.partition(":")
    if name == "session" and detail:
        return one_line(detail, _LABEL_LENGTH)
    if name == "file":
        value = "/".join(value.split("/")[-2:])
    label = one_line(value.strip('"') or completion, 1000)
    return label if len(label) <= _LABEL_LENGTH else f"…{label[1 - _LABEL_LENGTH :]}"
