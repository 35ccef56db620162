"""Make Rich measure spacing marks as terminals do.

Rich gives no width to the vowel signs of Devanagari, Tamil, Bengali and related scripts (Unicode
category Mc), but `wcwidth`, and so tmux and most terminals, give each a cell. Rows would run past
the edge. Every widget measures through Rich, so its table is corrected once, for the process.
"""

from collections.abc import Iterator
from functools import cache
from unicodedata import category, east_asian_width

from rich import cells

_FIRST_SPACING_MARK = 0x0903
_LAST_SPACING_MARK = 0x1FFFF
_HANGUL_FILLERS = "\u3164\uffa0"


@cache
def use_terminal_widths() -> None:
    """Correct Rich's width table. It is still loaded only when some text needs it."""
    load = getattr(cells, "load_cell_table", None)
    if load is None:  # before Rich 14.3, whose table is not loaded by version
        return

    @cache
    def corrected(unicode_version: str = "auto") -> "cells.CellTable":
        table: cells.CellTable = load(unicode_version)
        return table._replace(widths=[part for run in table.widths for part in _split(*run)])

    vars(cells)["load_cell_table"] = corrected
    cells.get_character_cell_size.cache_clear()
    cells.cached_cell_len.cache_clear()


def _split(first: int, last: int, width: int) -> Iterator[tuple[int, int, int]]:
    """Yield a run of code points of one width, cut where one of them takes space after all."""
    if width == 0 and last >= _FIRST_SPACING_MARK and first <= _LAST_SPACING_MARK:
        for code in range(first, last + 1):
            character = chr(code)
            if category(character) == "Mc" or character in _HANGUL_FILLERS:
                if first < code:
                    yield first, code - 1, 0
                yield code, code, 2 if east_asian_width(character) == "W" else 1
                first = code + 1
    if first <= last:
        yield first, last, width
