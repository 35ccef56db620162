"""The query bar."""

from collections.abc import Callable
from typing import ClassVar

from textual.binding import BindingType
from textual.message import Message

from lmem_tui.browser import bindings
from lmem_tui.browser.widgets.line_input import LineInput
from lmem_tui.formatting import visible


class QueryBar(LineInput):
    """The search input. Its arrow keys move through the results or the query history."""

    BINDINGS: ClassVar[list[BindingType]] = [*bindings.QUERY_BAR]
    _recalled = ""

    class Stepped(Message):
        """The user asked for the next or the previous result."""

        def __init__(self, forward: bool) -> None:
            super().__init__()
            self.forward = forward

    def __init__(self, history: Callable[[], list[str]]) -> None:
        super().__init__(placeholder="Search: last Tuesday evening, the budget")
        self._history = history

    def past_queries(self) -> list[str]:
        """Return the history, newest first, escaped for display."""
        return [visible(query) for query in self._history()]

    def set_text(self, text: str) -> None:
        self.value = text
        self.cursor_position = len(text)

    def action_move(self, forward: bool) -> None:
        """Move through the history if the bar is empty or shows a past query, else the results."""
        past = ["", *self.past_queries()]
        if self.value == self._recalled and (self.value or not forward) and self.value in past:
            index = past.index(self.value) + (-1 if forward else 1)
            self._recalled = past[min(index, len(past) - 1)]
            self.set_text(self._recalled)
        else:
            self.post_message(self.Stepped(forward))

    def watch_value(self, value: str) -> None:
        if value != self._recalled:
            self._recalled = ""
