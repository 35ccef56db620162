"""The sidebar that lists days with their number of messages or hits."""

from datetime import date
from functools import lru_cache

from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from indexing.facade.timeline import DayActivity
from lmem_tui.browser.theme import Palette
from lmem_tui.browser.widgets.line_widget import LineWidget

_MARGIN = 2


class DayList(LineWidget):
    """Lists days oldest first, like the timeline. Only the days on screen are counted."""

    class Picked(Message):
        """A day was clicked."""

        def __init__(self, day: date) -> None:
            super().__init__()
            self.day = day

    def __init__(self, activity: DayActivity) -> None:
        super().__init__()
        self.activity = activity
        self._current: date | None = None
        self._rows: list[tuple[date, bool]] = []  # (day, is a month heading)
        self._busiest = 1

    def show(self, activity: DayActivity, current: date | None) -> None:
        self.activity, self._current = activity, current
        self._fill(current)

    def set_current(self, day: date | None) -> None:
        before, self._current = self._current, day
        if day == before:
            return
        if self._is_within_margins(day):
            for y, (listed, _) in enumerate(self._rows):
                if listed in (before, day):
                    self.refresh(Region(0, y, self.size.width, 1))
        else:
            self._fill(day)

    def on_resize(self) -> None:
        self._fill(self._current)

    def on_click(self, event: events.Click) -> None:
        if event.y < len(self._rows):
            self.post_message(self.Picked(self._rows[event.y][0]))

    def on_mouse_scroll_up(self) -> None:
        self._scroll(-3)

    def on_mouse_scroll_down(self) -> None:
        self._scroll(3)

    def _scroll(self, steps: int) -> None:
        if days := [day for day, heading in self._rows if not heading]:
            self._fill(days[min(max(len(days) // 2 + steps, 0), len(days) - 1)])

    def _is_within_margins(self, day: date | None) -> bool:
        if day is None or (day, False) not in self._rows:
            return False
        y, neighbour = self._rows.index((day, False)), self.activity.neighbour
        room_above = y > _MARGIN or not neighbour(self._rows[0][0], later=False)
        room_below = y < len(self._rows) - _MARGIN or not neighbour(self._rows[-1][0], later=True)
        return room_above and room_below

    def _fill(self, middle: date | None) -> None:
        """List as many active days around `middle` as fit."""
        days = [middle] if middle else []
        growing = [True, False] if middle else []
        while growing:
            later = growing.pop(0)
            if day := self.activity.neighbour(days[-1 if later else 0], later=later):
                more = [*days, day] if later else [day, *days]
                if len(more) + len({(d.year, d.month) for d in more}) <= self.size.height:
                    days = more
                    growing.append(later)
        self._rows = []
        for day in days:
            if not self._rows or self._rows[-1][0].replace(day=1) != day.replace(day=1):
                self._rows.append((day, True))
            self._rows.append((day, False))
        self._busiest = max([1, *map(self.activity.count, days)])
        self.refresh()

    def lines(self) -> list[Strip]:
        colours, width, activity = self.palette, self.size.width, self.activity
        strips = []
        for day, heading in self._rows:
            count = None if heading else activity.count(day)
            options = (day == self._current, activity.counts_hits, width, colours)
            strips.append(_paint_row(day, count, self._busiest, *options))
        return strips


@lru_cache(maxsize=256)
def _paint_row(
    day: date,
    count: int | None,
    busiest: int,
    current: bool,
    hits: bool,
    width: int,
    colours: Palette,
) -> Strip:
    """Paint a day's row, or its month heading if `count` is None."""
    background = colours.surface
    if count is None:
        pieces = [Segment(f" {day:%B %Y}", background + colours.muted + colours.strong)]
        return Strip(pieces).adjust_cell_length(width, background)
    if current:
        background = background + colours.selection + colours.strong
    cells = width - 13
    halves = max(round(count / busiest * cells * 2), 1) if count else 0
    bar = ("━" * (halves // 2) + "╸" * (halves % 2)).ljust(cells)
    number = f"{count // 1000}k" if count > 9999 else str(count)
    pieces = [
        Segment(f"{'▸' if current else ' '}{day:%a} {day.day:2} ", background),
        Segment(bar, background + (colours.accent if hits else colours.primary)),
        Segment(f"{number:>4} ", background + colours.muted),
    ]
    return Strip(pieces).adjust_cell_length(width, background)
