"""The bars of text above and below the timeline."""

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from lmem_tui.browser.widgets.line_widget import LineWidget

StatusPart = tuple[str, str]
"""Escaped text, and the name of its style in the palette."""


class StatusBar(LineWidget):
    """Left- and right-aligned text. Unlike a Static, it updates without a layout pass."""

    def __init__(self, id: str, *, keep_last_hint: bool = False) -> None:
        """Hints on the right give way to the left side; `keep_last_hint` exempts the last."""
        super().__init__(id=id)
        self._keep_last_hint = keep_last_hint
        self.left: list[StatusPart] = []
        self.right: list[StatusPart] = []
        self.below: tuple[str, ...] = ()

    def show(
        self, left: list[StatusPart], right: list[StatusPart], below: tuple[str, ...] = ()
    ) -> None:
        if (left, right, below) != (self.left, self.right, self.below):
            if len(below) != len(self.below):
                self.styles.height = 1 + len(below)
            self.left, self.right, self.below = left, right, below
            self.refresh()

    def lines(self) -> list[Strip]:
        colours, width = self.palette, self.size.width
        background = colours.surface

        def strip(parts: list[StatusPart]) -> Strip:
            styles: list[Style] = [getattr(colours, name) for _, name in parts]
            return Strip(Segment(p[0], background + s) for p, s in zip(parts, styles, strict=True))

        left, shown = strip([(" ", "text"), *self.left]), [*self.right, (" ", "text")]
        # Each hint is two parts. They are listed by importance, except that the last stays longest.
        length = left.cell_length + sum(cell_len(text) for text, _ in shown)
        while len(shown) > 3 and length >= width:
            length -= sum(cell_len(text) for text, _ in shown[-5:-3])
            del shown[-5:-3]
        right = strip(shown)
        room = width - right.cell_length - 1
        if left.cell_length > room and not (self._keep_last_hint and room > width // 2):
            room, right = width, Strip([])
        if left.cell_length > room:
            left = left.crop(0, room - 1) + strip([("…", "muted")])
        below = (strip([(f" {line}", "muted")]) for line in self.below)
        return [
            left.adjust_cell_length(max(width - right.cell_length, 0), background) + right,
            *(line.adjust_cell_length(width, background) for line in below),
        ]


def hints(*pairs: str) -> list[StatusPart]:
    """Format key hints, each given as "key meaning"."""
    parts = []
    for pair in pairs:
        key, _, meaning = pair.partition(" ")
        parts += [(f"  {key}", "accent"), (f" {meaning}", "muted")]
    return parts
