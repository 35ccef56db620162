"""The sidebar of days, with how much was said on each, or how many hits."""

from datetime import date

from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from indexing.activity import Activity
from lmem_tui.browser.colours import palette

_MARGIN = 2


class Days(Widget):
    """Oldest at the top, like the timeline. Only the days on screen are counted."""

    ALLOW_SELECT = False

    class Picked(Message):
        def __init__(self, day: date) -> None:
            super().__init__()
            self.day = day

    def __init__(self, activity: Activity) -> None:
        super().__init__()
        self._activity = activity
        self._current: date | None = None
        self._rows: list[tuple[date, bool]] = []  # a day, or with True its month's heading
        self._busiest = 1

    def show(self, activity: Activity, current: date | None) -> None:
        self._activity, self._current = activity, current
        self._fill(current)

    def set_current(self, day: date | None) -> None:
        before, self._current = self._current, day
        if day == before:
            return
        if self._is_well_inside(day):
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

    def _is_well_inside(self, day: date | None) -> bool:
        if day is None or (day, False) not in self._rows:
            return False
        y, neighbour = self._rows.index((day, False)), self._activity.neighbour
        room_above = y > _MARGIN or not neighbour(self._rows[0][0], later=False)
        room_below = y < len(self._rows) - _MARGIN or not neighbour(self._rows[-1][0], later=True)
        return room_above and room_below

    def _fill(self, middle: date | None) -> None:
        """As many days around this one as fit."""
        days = [middle] if middle else []
        growing = [True, False] if middle else []
        while growing:
            later = growing.pop(0)
            if day := self._activity.neighbour(days[-1 if later else 0], later=later):
                more = [*days, day] if later else [day, *days]
                if len(more) + len({(d.year, d.month) for d in more}) <= self.size.height:
                    days = more
                    growing.append(later)
        self._rows = []
        for day in days:
            if not self._rows or self._rows[-1][0].replace(day=1) != day.replace(day=1):
                self._rows.append((day, True))
            self._rows.append((day, False))
        self._busiest = max([1, *map(self._activity.count, days)])
        self.refresh()

    def render_line(self, y: int) -> Strip:
        colours, width = palette(self.app.current_theme.dark), self.size.width
        ground = colours.surface
        if y >= len(self._rows):
            return Strip.blank(width, ground)
        day, heading = self._rows[y]
        if heading:
            pieces = [Segment(f" {day:%B %Y}", ground + colours.muted + colours.strong)]
            return Strip(pieces).adjust_cell_length(width, ground)
        current, count = day == self._current, self._activity.count(day)
        if current:
            ground = ground + colours.selection + colours.strong
        cells = width - 13
        halves = max(round(count / self._busiest * cells * 2), 1) if count else 0
        bar = ("━" * (halves // 2) + "╸" * (halves % 2)).ljust(cells)
        number = f"{count // 1000}k" if count > 9999 else str(count)
        colour = colours.accent if self._activity.counts_hits else colours.primary
        pieces = [
            Segment(f"{'▸' if current else ' '}{day:%a} {day.day:2} ", ground),
            Segment(bar, ground + colour),
            Segment(f"{number:>4} ", ground + colours.muted),
        ]
        return Strip(pieces).adjust_cell_length(width, ground)
