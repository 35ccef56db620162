"""One row as it appears: the cursor's mark, the time, the session's bar, then the text."""

from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from lmem_tui.browser.rendering.markdown import segments
from lmem_tui.browser.rendering.message_layout import GUTTER, LayoutRow, MessageLayout
from lmem_tui.browser.theme import Palette


class RowState(NamedTuple):
    cursor: bool
    spanned: bool
    dragged: tuple[int, int] | None


def paint_day(row: LayoutRow, width: int, colours: Palette) -> Strip:
    ground = colours.panel
    pieces = [
        Segment(" " + row.text[: row.end], ground + colours.strong),
        Segment(row.text[row.end :], ground + colours.muted),
    ]
    return Strip(pieces).adjust_cell_length(width, ground)


def with_rail(strip: Strip, thumb: bool, colours: Palette) -> Strip:
    """The last column shows where in time the cursor is."""
    rail = Segment(
        "█" if thumb else "│", colours.page + (colours.primary if thumb else colours.faint)
    )
    return Strip([*strip, rail], strip.cell_length + 1)


def paint(
    sheet: MessageLayout, row: LayoutRow, width: int, colours: Palette, state: RowState
) -> Strip:
    cursor, spanned, dragged = state
    page = colours.page
    if row.kind == "day":
        return paint_day(row, width, colours)
    if row.kind == "gap":
        if row.time:
            return Strip.blank(width, page)
        ground = page + colours.selection if spanned and not cursor else page
        pieces = [Segment(" " * (GUTTER - 2), page), Segment("│", ground + sheet.colour)]
        return Strip(pieces).adjust_cell_length(width, ground)
    if row.kind == "session":
        pieces = [Segment("╭ ".rjust(GUTTER), page + sheet.colour)]
        return _fit(pieces + segments(row.text, 0, row.end, row.spans, page), width, page)
    typed = sheet.attr_id.typed
    if spanned:
        ground = page + colours.selection
    elif cursor:
        ground = colours.cursor
    else:
        ground = colours.prompt if typed else colours.code if row.code else page
    spans = row.spans
    if dragged and row.offset >= 0:
        spans = [*spans, (dragged[0] - row.offset, dragged[1] - row.offset, colours.dragged)]
    pieces = [
        Segment("▌" if cursor else "▏" if spanned else " ", page + colours.accent),
        Segment(row.time.ljust(GUTTER - 3), page + (colours.accent if cursor else colours.muted)),
        Segment(("┃ " if typed else "│ ") + " " * sheet.indent, ground + sheet.colour),
        *segments(row.text, row.start, row.end, spans, ground),
    ]
    if row.kind == "label":
        return _fit(pieces, width, ground)
    shown = row.text[row.start : row.end]
    if shown.isascii() and "\t" not in shown:  # the usual case needs no measuring
        used = GUTTER + sheet.indent + len(shown)
        if used <= width:
            return Strip([*pieces, Segment(" " * (width - used), ground)], width)
    return Strip(pieces).adjust_cell_length(width, ground)


def _fit(pieces: list[Segment], width: int, ground: Style) -> Strip:
    """Labels do not wrap: one that is too long ends in an ellipsis."""
    strip = Strip(pieces)
    if strip.cell_length >= width:
        strip = Strip([*strip.crop(0, width - 2), Segment("…", pieces[-1].style)])
    return strip.adjust_cell_length(width, ground)
