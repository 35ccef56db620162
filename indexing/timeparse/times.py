"""Fixed and recurring time values.

"March" recurs each year, "the 18th" each month, "evening" each day. Nesting them (see compose.py)
gives "the evening of 18 March", which recurs each year. A complete phrase that still recurs means
its most recent occurrence.
"""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from indexing.text.languages.time_words import UNAMBIGUOUS, TimeUnit
from indexing.timeparse.periods import (
    ONE_DAY,
    SECONDS_IN,
    Period,
    containing,
    midnight,
    shift,
    spanning,
)
from indexing.timeparse.types import CalendarSettings

Locate = Callable[[datetime, CalendarSettings], Period | None]

# Enough cycles to reach any 29 February, or any Friday the 31st.
_CYCLES_SEARCHED = 40
NIGHT_ENDS = 5


class TimeValue(NamedTuple):
    """A fixed or recurring time.

    `at` returns the occurrence in the cycle that contains a moment, or None. `grain` is the length
    of an occurrence, and `cycle` how often it recurs.
    """

    at: Locate
    grain: TimeUnit
    cycle: TimeUnit | None = None
    ambiguity: int = UNAMBIGUOUS
    absolute: bool = False  # names a month or a year
    ranged: bool = False
    alternative: "TimeValue | None" = None  # the other reading of an hour with no am or pm
    ambiguous_order: bool = False  # 7/8 can be day-first or month-first
    earlier: bool = False

    def with_ambiguity(self, ambiguity: int) -> "TimeValue":
        """Return a copy with these ambiguity flags."""
        return self._replace(ambiguity=ambiguity)


class OpenTime(NamedTuple):
    """A range that is unbounded on one side: "since March"."""

    time: TimeValue
    side: str  # since, after, until or before
    ambiguity: int


class SessionOrdinals(NamedTuple):
    """A parsed `SessionSpan` with its ambiguity flags."""

    first: int
    last: int
    ambiguity: int


class Duration(NamedTuple):
    """A length from `least` to `most` units, since "a few days" is not an exact count."""

    least: int
    most: int
    unit: TimeUnit


def flag_ambiguity(time: TimeValue | None, ambiguity: int) -> TimeValue | None:
    """Return the time with these ambiguity flags, passing None through."""
    return time.with_ambiguity(ambiguity) if time else None


def occurrences(
    time: TimeValue, moment: datetime, step: int, calendar: CalendarSettings
) -> Iterator[Period]:
    """Yield occurrences backwards (-1) or forwards (1), starting one cycle the other way."""
    if time.cycle is None:
        anchors = iter([moment])
    else:
        cycle = time.cycle
        anchors = (shift(moment, step * n, cycle) for n in range(-1, _CYCLES_SEARCHED))
    return filter(None, (time.at(anchor, calendar) for anchor in anchors))


def latest(time: TimeValue, moment: datetime, calendar: CalendarSettings) -> Period | None:
    """Return the last occurrence that has begun by a moment, or a fixed time's only one."""
    found = occurrences(time, moment, -1, calendar)
    return next((p for p in found if time.cycle is None or p.opening <= moment), None)


def fixed(locate: Callable[[CalendarSettings], Period | None], grain: TimeUnit) -> TimeValue:
    """Return a time that does not recur."""
    return TimeValue(lambda _, calendar: locate(calendar), grain)


def derived(
    time: TimeValue, grain: TimeUnit, change: Callable[[Period, CalendarSettings], Period | None]
) -> TimeValue:
    """Return a time computed from each occurrence of another."""

    def at(anchor: datetime, calendar: CalendarSettings) -> Period | None:
        period = time.at(anchor, calendar)
        return change(period, calendar) if period else None

    return time._replace(at=at, grain=grain, ambiguity=UNAMBIGUOUS, alternative=None)


def pinned_to_latest(time: TimeValue) -> TimeValue:
    """Return the most recent occurrence as a fixed time."""
    return time._replace(at=lambda _, cal: latest(time, cal.now, cal), cycle=None, alternative=None)


def year(number: int) -> TimeValue:
    def locate(calendar: CalendarSettings) -> Period:
        return spanning(datetime(number, 1, 1, tzinfo=calendar.zone), 1, TimeUnit.YEAR)

    return fixed(locate, TimeUnit.YEAR)._replace(absolute=True)


def months(first: int, count: int, grain: TimeUnit) -> TimeValue:
    """Return a yearly run of months. Month 0 is the previous December, where winter begins."""

    def at(anchor: datetime, calendar: CalendarSettings) -> Period | None:
        january = containing(anchor, TimeUnit.YEAR, calendar).start
        return spanning(shift(january, first - 1, TimeUnit.MONTH), count, TimeUnit.MONTH)

    return TimeValue(at, grain, TimeUnit.YEAR, absolute=True)


def month(number: int) -> TimeValue:
    return months(number, 1, TimeUnit.MONTH)


def season(first_month: int) -> TimeValue:
    return months(first_month, 3, TimeUnit.SEASON)._replace(absolute=False)


def iso_week(number: int) -> TimeValue:
    def at(anchor: datetime, calendar: CalendarSettings) -> Period | None:
        if not 1 <= number <= datetime(anchor.year, 12, 28).isocalendar().week:
            return None
        monday = datetime.fromisocalendar(anchor.year, number, 1)
        return spanning(monday.replace(tzinfo=calendar.zone), 1, TimeUnit.WEEK)

    return TimeValue(at, TimeUnit.WEEK, TimeUnit.YEAR, absolute=True)


def day_of_month(number: int) -> TimeValue:
    def at(anchor: datetime, calendar: CalendarSettings) -> Period | None:
        day = midnight(anchor).replace(day=1) + (number - 1) * ONE_DAY
        return spanning(day, 1, TimeUnit.DAY) if day.month == anchor.month else None

    return TimeValue(at, TimeUnit.DAY, TimeUnit.MONTH)


def weekday(number: int, days: int = 1) -> TimeValue:
    """Return a weekly time. Monday is 0, and two days from Saturday are the weekend."""

    def at(anchor: datetime, calendar: CalendarSettings) -> Period:
        start = containing(anchor, TimeUnit.WEEK, calendar).start
        return spanning(start + (number - start.weekday()) % 7 * ONE_DAY, days, TimeUnit.DAY)

    return TimeValue(at, TimeUnit.DAY if days == 1 else TimeUnit.WEEKEND, TimeUnit.WEEK)


def part_of_day(hours: tuple[int, int]) -> TimeValue:
    def at(anchor: datetime, _: CalendarSettings) -> Period:
        start, end = (midnight(anchor) + timedelta(hours=hour) for hour in hours)
        return Period(start, end)

    return TimeValue(at, TimeUnit.PART, TimeUnit.DAY)


def clock(hour: int, minute: int = 0, *, either_half: bool = False) -> TimeValue:
    """Return the hour that starts at a time of day. Without am or pm, prefer waking hours."""
    if either_half and 1 <= hour <= 12:
        likely = hour + 12 if hour < 7 else hour
        return clock(likely, minute)._replace(alternative=clock((likely + 12) % 24, minute))

    def at(anchor: datetime, _: CalendarSettings) -> Period:
        start = midnight(anchor) + timedelta(hours=hour, minutes=minute)
        return Period(start, shift(start, 1, TimeUnit.HOUR), start)

    return TimeValue(at, TimeUnit.CLOCK, TimeUnit.DAY)


def shifted(unit: TimeUnit, count: int) -> TimeValue:
    """Return the calendar unit `count` units from the current one: yesterday, this week."""
    return fixed(lambda cal: containing(shift(cal.now, count, unit), unit, cal), unit)


def ago(duration: Duration) -> TimeValue:
    """Return the period that long ago: whole calendar units, or a window for hours and less."""
    least, most, unit = duration

    def locate(calendar: CalendarSettings) -> Period:
        first, last = shift(calendar.now, -most, unit), shift(calendar.now, -least, unit)
        if unit not in SECONDS_IN:
            return Period(
                containing(first, unit, calendar).start, containing(last, unit, calendar).end
            )
        # "2 hours ago" is approximate, so allow some slack.
        slack = max(300, min(most * SECONDS_IN[unit] // 2, 1800))
        end = shift(last, min(slack, least * SECONDS_IN[unit]), TimeUnit.SECOND)
        return Period(shift(first, -slack, TimeUnit.SECOND), end, first)

    return fixed(locate, unit)._replace(ranged=least != most)


def past(duration: Duration) -> TimeValue:
    """Return the period from that long ago until now. Quarters are whole calendar quarters."""
    _, count, unit = duration
    if unit is TimeUnit.QUARTER:
        return ago(Duration(1, count, unit))

    def locate(calendar: CalendarSettings) -> Period:
        start = shift(calendar.now, -count, unit)
        return Period(start if unit in SECONDS_IN else midnight(start), calendar.now)

    return fixed(locate, unit)._replace(ranged=True)


def now() -> TimeValue:
    return fixed(
        lambda cal: Period(cal.now, shift(cal.now, 1, TimeUnit.MINUTE), cal.now), TimeUnit.MINUTE
    )


def counted_from_now(time: TimeValue, count: int) -> TimeValue:
    """Return this (0), last (-1) or next (1) Tuesday, March, summer or evening."""

    def locate(calendar: CalendarSettings) -> Period | None:
        moment = calendar.now
        if time.cycle is TimeUnit.DAY:
            # In the small hours, "tonight" and "this evening" began yesterday.
            period = time.at(shift(moment, count, TimeUnit.DAY), calendar)
            if period and count == 0 and moment.hour < NIGHT_ENDS and period.start.hour >= 12:
                return latest(time, moment, calendar)
            return period
        if count > 0:
            return next(
                (p for p in occurrences(time, moment, 1, calendar) if p.start > moment), None
            )
        if count < 0:
            ended = [p for p in occurrences(time, moment, -1, calendar) if p.end <= moment]
            return ended[-count - 1] if -count <= len(ended) else None
        recent = latest(time, moment, calendar)
        if recent and (moment < recent.end or time.grain is TimeUnit.WEEKEND):
            return recent
        return time.at(moment, calendar)

    return fixed(locate, time.grain)
