"""The query bar, and the queries that it remembers."""

from contextlib import suppress
from typing import ClassVar

from textual.binding import BindingType
from textual.message import Message

from indexing.archive import files
from indexing.archive.paths import ArchivePaths
from indexing.errors import LmemError
from indexing.records import dumps, loads
from lmem_tui.browser import bindings
from lmem_tui.browser.widgets.line_input import LineInput
from lmem_tui.formatting import visible

_REMEMBERED = 200


class QueryBar(LineInput):
    BINDINGS: ClassVar[list[BindingType]] = [*bindings.QUERY_BAR]
    _recalled = ""

    class Stepped(Message):
        def __init__(self, forward: bool) -> None:
            super().__init__()
            self.forward = forward

    def __init__(self, layout: ArchivePaths) -> None:
        super().__init__(placeholder="Search: last Tuesday evening, the budget")
        self._path = layout.query_history

    def past_queries(self) -> list[str]:
        """Newest first. Read each time, so that a forgotten query is never written back."""
        queries = []
        with suppress(OSError), open(self._path, "rb") as file:
            for line in file:
                with suppress(ValueError, KeyError, TypeError):
                    queries.append(visible(str(loads(line)["text"])))
        return queries[::-1]

    def remember(self) -> None:
        if text := self.value.strip():
            kept = list(dict.fromkeys([text, *self.past_queries()]))[:_REMEMBERED]
            with suppress(LmemError):  # searching still works on a full or read-only disk
                files.replace(self._path, (dumps({"text": query}) + b"\n" for query in kept[::-1]))

    def put(self, text: str) -> None:
        self.value = text
        self.cursor_position = len(text)

    def action_move(self, forward: bool) -> None:
        """Through the results; from an empty bar or a query just recalled, through the past."""
        past = ["", *self.past_queries()]
        if self.value == self._recalled and (self.value or not forward) and self.value in past:
            index = past.index(self.value) + (-1 if forward else 1)
            self._recalled = past[min(index, len(past) - 1)]
            self.put(self._recalled)
        else:
            self.post_message(self.Stepped(forward))

    def watch_value(self, value: str) -> None:
        if value != self._recalled:
            self._recalled = ""
