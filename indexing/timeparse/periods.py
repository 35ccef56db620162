"""Calendar arithmetic in the user's zone."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from indexing.text.languages.time_words import TimeUnit
from indexing.timeparse.types import CalendarSettings, TimeRange

SECONDS_IN = {TimeUnit.SECOND: 1, TimeUnit.MINUTE: 60, TimeUnit.HOUR: 3600}
DAYS_IN = {TimeUnit.DAY: 1, TimeUnit.WEEK: 7}
MONTHS_IN = {TimeUnit.MONTH: 1, TimeUnit.QUARTER: 3, TimeUnit.HALF_YEAR: 6, TimeUnit.YEAR: 12}
ONE_DAY = timedelta(days=1)


class Period(NamedTuple):
    """A range in local time. The end is exclusive."""

    start: datetime
    end: datetime
    # "3pm" searches an hour, but as the edge of a range it is this very moment.
    point: datetime | None = None

    @property
    def opening(self) -> datetime:
        """The moment at which a range that starts with this period begins."""
        return self.point or self.start

    @property
    def closing(self) -> datetime:
        """The moment at which a range that ends with this period stops."""
        return self.point or self.end


def shift(moment: datetime, count: int, unit: TimeUnit) -> datetime:
    """Move a moment: by elapsed time for hours and less, by wall clock for days and more."""
    if unit in SECONDS_IN:
        elapsed = timedelta(seconds=count * SECONDS_IN[unit])
        return (moment.astimezone(UTC) + elapsed).astimezone(moment.tzinfo)
    if unit in DAYS_IN:
        return moment + count * DAYS_IN[unit] * ONE_DAY
    year, month = divmod(moment.year * 12 + moment.month - 1 + count * MONTHS_IN[unit], 12)
    first = moment.replace(year=year, month=month + 1, day=1)
    if moment.day <= 28:
        return first.replace(day=moment.day)
    return first.replace(day=min(moment.day, (shift(first, 1, TimeUnit.MONTH) - ONE_DAY).day))


def midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)


def spanning(start: datetime, count: int, unit: TimeUnit) -> Period:
    """Return the period of `count` units from `start`."""
    return Period(start, shift(start, count, unit))


def containing(moment: datetime, unit: TimeUnit, calendar: CalendarSettings) -> Period:
    """Return the calendar day, week, month, quarter, half or year that contains a moment."""
    start = midnight(moment)
    if unit is TimeUnit.WEEK:
        start -= (start.weekday() - calendar.week_start) % 7 * ONE_DAY
    elif unit in MONTHS_IN:
        start = start.replace(month=start.month - (start.month - 1) % MONTHS_IN[unit], day=1)
    return spanning(start, 1, unit)


def in_utc(start: datetime | None, end: datetime | None) -> TimeRange:
    """Convert local bounds to a UTC range."""
    start, end = (edge and edge.astimezone(UTC) for edge in (start, end))
    # An hour that the clocks skipped can put the end before the start.
    return TimeRange(start, max(start, end) if start and end else end)
