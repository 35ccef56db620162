"""A calendar of activity to pick a day from."""

from datetime import date, timedelta
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.widget import Widget

from indexing.facade.timeline import DayActivity
from lmem_tui.browser import bindings
from lmem_tui.browser.dialogs.generic import Dialog
from lmem_tui.browser.theme import palette
from lmem_tui.formatting import counted

_CELL, _GAP = 4, 3
_MONTH_WIDTH, _MONTH_HEIGHT = 7 * _CELL + _GAP, 9
_YEARS = range(1900, 9000)


def shifted_month(day: date, months: int) -> date:
    """Return the first day of the month that is `months` after a day's month."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, 1)


class MonthGrid(Widget):
    """As many months as fit, with each day shaded by its activity."""

    ALLOW_SELECT = False

    def __init__(self, activity: DayActivity, day: date, week_start: int) -> None:
        super().__init__()
        self.day = day
        self._activity = activity
        self._week_start = week_start
        self._last = shifted_month(day, 0)
        self._columns, self._count = 1, 1
        self._cells: dict[tuple[int, int], date] = {}

    def fit(self, width: int, height: int) -> None:
        self._columns = min(max((width - 6) // _MONTH_WIDTH, 1), 4)
        rows = min(max((height - 5) // _MONTH_HEIGHT, 1), 3)
        self._count = self._columns * rows
        self.styles.width = self._columns * _MONTH_WIDTH - _GAP
        self.styles.height = rows * _MONTH_HEIGHT + 1
        self.move_to(self.day)

    def move_to(self, day: date | None) -> None:
        if day and day.year in _YEARS:
            self.day = day
            month = shifted_month(day, 0)
            self._last = min(max(self._last, month), shifted_month(month, self._count - 1))
            self.refresh()

    def day_at(self, x: int, y: int) -> date | None:
        return self._cells.get((x, y))

    def render(self) -> Text:
        colours = palette(self.app.current_theme.dark)
        first = shifted_month(self._last, 1 - self._count)
        span = (shifted_month(self._last, 1) - first).days
        busiest = max(self._activity.count(first + timedelta(n)) for n in range(span)) or 1
        lines = [Text() for _ in range(self._count // self._columns * _MONTH_HEIGHT)]
        self._cells = {}
        for number in range(self._count):
            month, top = shifted_month(first, number), number // self._columns * _MONTH_HEIGHT
            day = month - timedelta((month.weekday() - self._week_start) % 7)
            names = "".join(f"{day + timedelta(n):%a}"[:2].center(_CELL) for n in range(7))
            lines[top].append(f" {month:%B %Y}".ljust(_MONTH_WIDTH), colours.strong)
            lines[top + 1].append(names.ljust(_MONTH_WIDTH), colours.muted)
            for y in range(top + 2, top + 8):
                for _ in range(7):
                    if day.month == month.month:
                        self._cells |= {(len(lines[y]) + x, y): day for x in range(_CELL)}
                        count = self._activity.count(day)
                        style = colours.heat(count / busiest) if count else colours.muted
                        if day == self.day:
                            lines[y].append(f"[{day.day:2}]", colours.hit)
                        else:
                            lines[y].append(f" {day.day:2} ", style)
                    else:
                        lines[y].append(" " * _CELL)
                    day += timedelta(1)
                lines[y].append(" " * _GAP)
        amount = counted(
            self._activity.count(self.day), "hit" if self._activity.counts_hits else "message"
        )
        lines.append(Text(f" {self.day:%A} {self.day.day} {self.day:%B %Y} · {amount}"))
        for line in lines:
            line.truncate(self._columns * _MONTH_WIDTH - _GAP)
        return Text("\n").join(lines)


class CalendarDialog(Dialog[date]):
    """Returns the day that was picked."""

    BINDINGS: ClassVar[list[BindingType]] = [*bindings.CALENDAR]

    def __init__(self, activity: DayActivity, day: date, week_start: int) -> None:
        super().__init__("Calendar", "arrows · PgUp PgDn month · [ ] active day · Enter")
        self._activity = activity
        self._months = MonthGrid(activity, day, week_start)

    def content(self) -> ComposeResult:
        yield self._months

    def on_resize(self, event: events.Resize) -> None:
        self._months.fit(*event.size)

    def on_click(self, event: events.Click) -> None:
        if day := self._months.day_at(*(event.screen_offset - self._months.region.offset)):
            self.finish(day)

    def on_mouse_scroll_up(self) -> None:
        self.action_months(-1)

    def on_mouse_scroll_down(self) -> None:
        self.action_months(1)

    def action_days(self, days: int) -> None:
        self._months.move_to(self._months.day + timedelta(days))

    def action_months(self, months: int) -> None:
        day = self._months.day
        last = shifted_month(day, months + 1) - timedelta(1)
        self._months.move_to(last.replace(day=min(day.day, last.day)))

    def action_active(self, later: bool) -> None:
        self._months.move_to(self._activity.neighbour(self._months.day, later=later))

    def action_pick(self) -> None:
        self.finish(self._months.day)
