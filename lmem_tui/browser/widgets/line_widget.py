"""The base of the widgets that draw their own lines."""

from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from lmem_tui.browser.theme import DARK, Palette, palette


class LineWidget(Widget):
    """A widget without border or padding whose subclass returns finished strips."""

    ALLOW_SELECT = False  # Textual would copy what is painted; we copy what is stored

    @property
    def palette(self) -> Palette:
        return palette(self.app.theme == DARK.name)

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual's own pass restyles a copy of each line, which is a third of a frame's cost.
        strips = self.lines()[crop.y : crop.bottom]
        width = self.size.width
        strips += [Strip.blank(width, self.blank_style)] * (crop.height - len(strips))
        if crop.column_span != (0, width):
            strips = [strip.crop(crop.x, crop.right) for strip in strips]
        if self.app.no_color:
            for line_filter in self.get_line_filters():
                strips = [
                    strip.apply_filter(line_filter, self.background_colors[1]) for strip in strips
                ]
        return strips

    @property
    def blank_style(self) -> Style:
        """The style of the rows below those that `lines` returns."""
        return self.palette.surface

    def lines(self) -> list[Strip]:
        """Return the rows, styled and at full width."""
        raise NotImplementedError
