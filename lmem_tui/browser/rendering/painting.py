"""Painting rows as strips: the cursor column, the time, the session's bar, then the text."""

from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from lmem_tui.browser.rendering.markdown import segments
from lmem_tui.browser.rendering.message_layout import MessageLayout
from lmem_tui.browser.rendering.rows import GUTTER, LayoutRow
from lmem_tui.browser.theme import Palette


class RowState(NamedTuple):
    """How the cursor and the selection affect a row."""

    cursor: bool
    in_span: bool
    dragged: tuple[int, int] | None


def paint_day(row: LayoutRow, width: int, colours: Palette) -> Strip:
    """Paint a day heading."""
    background = colours.panel
    if row.spans:
        text = segments(row.text, 0, row.end, row.spans, background)
        return _fit([Segment(" ", background), *text], width, background)
    pieces = [
        Segment(" " + row.text[: row.end], background + colours.strong),
        Segment(row.text[row.end :], background + colours.muted),
    ]
    return Strip(pieces).adjust_cell_length(width, background)


def with_rail(strip: Strip, thumb: bool, colours: Palette) -> Strip:
    """Append the scroll rail, whose thumb shows the cursor's position in time."""
    rail = Segment(
        "█" if thumb else "│", colours.page + (colours.primary if thumb else colours.faint)
    )
    return Strip([*strip, rail], strip.cell_length + 1)


def paint(
    layout: MessageLayout, row: LayoutRow, width: int, colours: Palette, state: RowState
) -> Strip:
    """Paint one row of a layout at full width."""
    cursor, in_span, dragged = state
    page = colours.page
    if row.kind == "day":
        return paint_day(row, width, colours)
    if row.kind == "gap":
        if row.time:
            return Strip.blank(width, page)
        background = page + colours.selection if in_span and not cursor else page
        pieces = [Segment(" " * (GUTTER - 2), page), Segment("│", background + layout.colour)]
        return Strip(pieces).adjust_cell_length(width, background)
    if row.kind == "session":
        pieces = [Segment("╭ ".rjust(GUTTER), page + layout.colour)]
        return _fit(pieces + segments(row.text, 0, row.end, row.spans, page), width, page)
    typed = layout.attrs.typed
    if in_span:
        background = page + colours.selection
    elif cursor:
        background = colours.cursor
    else:
        background = colours.prompt if typed else page
    margin = background
    # A diff keeps its colours under the cursor, but a plain code background gives way.
    if row.background and not in_span and (background is page or row.background != colours.code):
        background = row.background
    spans = row.spans
    if dragged and row.source_end:
        if dragged[0] < row.source_end and dragged[1] > row.offset:
            spans = [*spans, (0, row.end, colours.dragged)]
    elif dragged and row.offset >= 0:
        spans = [*spans, (dragged[0] - row.offset, dragged[1] - row.offset, colours.dragged)]
    pieces = [
        Segment("▌" if cursor else "▏" if in_span else " ", page + colours.accent),
        Segment(row.time.ljust(GUTTER - 3), page + (colours.accent if cursor else colours.muted)),
        Segment(("┃ " if typed else "│ ") + " " * layout.indent, margin + layout.colour),
    ]
    if row.prefix:
        pieces.append(Segment(row.prefix[0], background + row.prefix[1]))
    pieces += segments(row.text, row.start, row.end, spans, background)
    if row.kind == "label":
        return _fit(pieces, width, background)
    shown = row.text[row.start : row.end]
    if shown.isascii() and "\t" not in shown:  # the usual case needs no measuring
        used = GUTTER + layout.indent + len(row.prefix[0] if row.prefix else "") + len(shown)
        if used <= width:
            return Strip([*pieces, Segment(" " * (width - used), background)], width)
    return Strip(pieces).adjust_cell_length(width, background)


def _fit(pieces: list[Segment], width: int, background: Style) -> Strip:
    """Pad a label to the width, or truncate it with an ellipsis."""
    strip = Strip(pieces)
    if strip.cell_length >= width:
        strip = Strip([*strip.crop(0, width - 2), Segment("…", pieces[-1].style)])
    return strip.adjust_cell_length(width, background)
