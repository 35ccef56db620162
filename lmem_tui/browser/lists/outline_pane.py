"""The side pane that lists the turns of the session under the timeline's cursor."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.binding import BindingType
from textual.strip import Strip

from indexing.facade.timeline import MessageRef, Turn
from lmem_tui.browser import bindings
from lmem_tui.browser.lists.outline import OutlineList, turn_number
from lmem_tui.browser.lists.preview import line_counts
from lmem_tui.browser.widgets.row_list import ListLine, RowList, paint_line
from lmem_tui.formatting import counted
from lmem_tui.session_labels import duration_label


class OutlinePane(RowList):
    """The rows of an `OutlineList`, above a line with the session's totals."""

    BINDINGS: ClassVar[list[BindingType]] = [*bindings.OUTLINE_PANE]

    def __init__(self, on_select: Callable[[Turn], None]) -> None:
        super().__init__(self._turn_lines, self._selected)
        self._on_select = on_select
        self._model: OutlineList | None = None
        self._turns: Sequence[Turn] = ()
        self._session: int | None = None

    @property
    def current(self) -> Turn | None:
        return self._turns[self.cursor] if self._turns else None

    def show_outline(self, model: OutlineList, session: int) -> None:
        """Show a loaded outline, which was asked for by a message of this session."""
        self._model, self._session = model, session
        self._turns = model.page.items if model.page else ()
        self.placeholder = "No turns"
        self.show(len(self._turns), self.cursor)

    def follow(self, ref: MessageRef) -> bool:
        """Select a message's turn, or return False if it is not in this session."""
        number = turn_number(self._turns, ref)
        session = self._model and self._model.session
        if ref.session not in (self._session, session and session.number):
            turn = self._turns[number] if self._turns else None  # a fork shares its first turns
            if not (turn and turn.first.session == ref.session and ref.order <= turn.last.order):
                return False
        if number != self.cursor:
            self.show(self.count, number)
        return True

    def rows_area(self) -> tuple[int, int]:
        return self.size.width, max(self.size.height - 1, 1)

    def lines(self) -> list[Strip]:
        colours, (width, height) = self.palette, self.rows_area()
        strips = super().lines()
        strips += [Strip.blank(width, self.blank_style)] * (height - len(strips))
        if self._model and (session := self._model.session):
            facts = [counted(self.count, "turn"), duration_label(session.active_ms)]
            facts += [counted(len(session.files), "file")] if session.files else []
            counts = [*line_counts(session.files, colours), (" ", colours.text)]
            totals = ListLine([(f" {' · '.join(facts)}", colours.muted)], counts)
            strips.append(paint_line(totals, width, colours.panel))
        return strips

    def _turn_lines(self, number: int, width: int) -> list[ListLine]:
        assert self._model
        return self._model.row(self._turns[number], self.palette, width, short=False)

    def _selected(self) -> None:
        if turn := self.current:
            self._on_select(turn)
