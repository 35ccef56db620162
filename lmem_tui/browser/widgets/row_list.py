"""A list that draws only the rows on screen, and a pane that scrolls through finished lines."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import BindingType
from textual.message import Message
from textual.strip import Strip

from lmem_tui.browser import bindings
from lmem_tui.browser.rendering.rows import LabelPart
from lmem_tui.browser.widgets.line_widget import LineWidget

_WHEEL_ROWS = 3


class ListLine(NamedTuple):
    """Escaped text at the left, which is truncated, and at the right, which is kept."""

    left: Sequence[LabelPart]
    right: Sequence[LabelPart] = ()


def paint_line(line: ListLine, width: int, background: Style) -> Strip:
    """Paint a line at exactly this width."""
    left, right = (Strip(Segment(text, background + style) for text, style in p) for p in line)
    if right.cell_length > width * 2 // 3:
        right = Strip([])
    room = max(width - right.cell_length - bool(right.cell_length), 0)
    if left.cell_length > room:
        left = Strip([*left.crop(0, max(room - 1, 0)), Segment("…", background + line.left[-1][1])])
    return left.adjust_cell_length(max(width - right.cell_length, 0), background) + right


class RowList(LineWidget, can_focus=True):
    """A cursor over numbered rows of any height. Only the rows on screen are asked for."""

    BINDINGS: ClassVar[list[BindingType]] = [*bindings.ROW_LIST]

    class Chosen(Message):
        """The row under the cursor was double-clicked."""

    def __init__(
        self, row: Callable[[int, int], list[ListLine]], on_move: Callable[[], None]
    ) -> None:
        """`row` takes a row's number and the width. `on_move` is called when the user moves."""
        super().__init__()
        self._row = row
        self._on_move = on_move
        self.count = self.cursor = self.top = 0
        self.placeholder = ""
        self._numbers: list[int] = []  # the row on each line

    @property
    def blank_style(self) -> Style:
        return self.palette.surface

    def show(self, count: int, cursor: int, top: int | None = None) -> None:
        self.count, self.cursor = count, max(min(cursor, count - 1), 0)
        self.top = self.top if top is None else top
        self.refresh()

    def action_step(self, rows: int) -> None:
        self._move_to(self.cursor + rows)

    def action_page(self, pages: float) -> None:
        self.action_step(round(pages * max(len(set(self._numbers)), 2)))

    def action_edge(self, last: bool) -> None:
        self._move_to(self.count if last else 0)

    def on_mouse_scroll_down(self) -> None:
        self.action_step(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_step(-1)

    def on_click(self, event: events.Click) -> None:
        if 0 <= event.y < len(self._numbers):
            if event.chain == 1:
                self._move_to(self._numbers[event.y])
            elif event.chain == 2:
                self.post_message(self.Chosen())

    def _move_to(self, cursor: int) -> None:
        self.show(self.count, cursor)
        self._on_move()

    def rows_area(self) -> tuple[int, int]:
        """Return the width and the height that the rows may take."""
        return self.size.width, self.size.height

    def lines(self) -> list[Strip]:
        colours, (width, height) = self.palette, self.rows_area()
        self._numbers = []
        if not self.count:
            line = ListLine([(f" {self.placeholder}", colours.muted)])
            return [paint_line(line, width, colours.surface)]
        inner = max(width - 2, 1)
        self.top = min(self.top, self.cursor, self._top_for(self.count - 1, inner, height))
        self.top = max(self.top, self._top_for(self.cursor, inner, height))
        strips: list[Strip] = []
        for number in range(self.top, min(self.top + height, self.count)):
            chosen = number == self.cursor
            background = colours.cursor if chosen else colours.surface
            if chosen and self.has_focus:
                background += colours.selection
            mark = Segment("▌" if chosen else " ", background + colours.accent)
            for line in self._row(number, inner):
                painted = paint_line(line, inner, background)
                strips.append(Strip([mark, *painted]).adjust_cell_length(width, background))
                self._numbers.append(number)
            if len(strips) >= height:
                break
        return strips[:height]

    def _top_for(self, last: int, width: int, height: int) -> int:
        """Return the first row of the screenful that ends with a row."""
        for number in range(last, -1, -1):
            height -= len(self._row(number, width))
            if height < 0:
                return min(number + 1, last)
        return 0


class StripPane(LineWidget):
    """Shows the lines that a callback builds for its size, and builds them again on demand."""

    def __init__(self, build: Callable[[int, int], list[Strip]], id: str) -> None:
        super().__init__(id=id)
        self._build = build
        self._strips: list[Strip] = []
        self._built_for: object = None
        self.top = 0

    @property
    def blank_style(self) -> Style:
        return self.palette.page

    def rebuild(self) -> None:
        self._built_for = None
        self.refresh()

    def scroll_lines(self, lines: int) -> None:
        self.top = max(min(self.top + lines, len(self._built()) - self.size.height), 0)
        self.refresh()

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(_WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-_WHEEL_ROWS)

    def _built(self) -> list[Strip]:
        if self._built_for != (wanted := (self.size, self.palette)):
            self._built_for = wanted
            self._strips = self._build(max(self.size.width - 3, 1), self.size.height)
        return self._strips

    def lines(self) -> list[Strip]:
        colours, (width, height), strips = self.palette, self.size, self._built()
        hidden = max(len(strips) - height, 0)
        top = min(self.top, hidden)
        thumb = round(top / hidden * (height - 1)) if hidden else None
        margin, shown = Segment(" ", colours.page), []
        for y, strip in enumerate(strips[top : top + height]):
            ink = colours.primary if y == thumb else colours.faint
            rail = Segment("█" if y == thumb else "│" if hidden else " ", colours.page + ink)
            padded = Strip([margin, *strip]).adjust_cell_length(max(width - 1, 0), colours.page)
            shown.append(Strip([*padded, rail]))
        return shown
