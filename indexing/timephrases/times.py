"""What phrases mean: times that are fixed, and times that come round again.

"March" comes round each year, "the 18th" each month, "evening" each day. Setting one
inside another (see compose.py) gives "the evening of 18 March", which comes round each
year. What still recurs when a phrase is complete means its most recent occurrence.
"""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from indexing.timephrases.doubts import SURE
from indexing.timephrases.periods import (
    ONE_DAY,
    SECONDS_IN,
    Period,
    Unit,
    containing,
    midnight,
    shift,
    spanning,
)
from indexing.timephrases.reading import Calendar

Locate = Callable[[datetime, Calendar], Period | None]

# Enough cycles to reach any 29 February, or any Friday the 31st.
_CYCLES_SEARCHED = 40
NIGHT_ENDS = 5


class Time(NamedTuple):
    """`at` gives the occurrence in the cycle around a moment, if that cycle has one."""

    at: Locate
    grain: Unit
    cycle: Unit | None = None
    doubt: int = SURE
    absolute: bool = False  # names a month or a year
    ranged: bool = False
    twin: "Time | None" = None  # the other reading of an hour with no am or pm
    ambiguous: bool = False  # 7/8
    earlier: bool = False

    def doubted(self, doubt: int) -> "Time":
        return self._replace(doubt=doubt)


class OpenTime(NamedTuple):
    """All that lies on one side of a time."""

    time: Time
    side: str  # since, after, until or before
    doubt: int


class Sessions(NamedTuple):
    first: int
    last: int
    doubt: int


class Duration(NamedTuple):
    """From `least` to `most` units: "a few days" is no exact count."""

    least: int
    most: int
    unit: Unit


def occurrences(time: Time, moment: datetime, step: int, calendar: Calendar) -> Iterator[Period]:
    """Occurrences going back (-1) or on (1), from one cycle the other side of a moment."""
    if time.cycle is None:
        anchors = iter([moment])
    else:
        cycle = time.cycle
        anchors = (shift(moment, step * n, cycle) for n in range(-1, _CYCLES_SEARCHED))
    return filter(None, (time.at(anchor, calendar) for anchor in anchors))


def latest(time: Time, moment: datetime, calendar: Calendar) -> Period | None:
    """The last occurrence begun by a moment. A fixed time is itself."""
    found = occurrences(time, moment, -1, calendar)
    return next((p for p in found if time.cycle is None or p.opening <= moment), None)


def fixed(locate: Callable[[Calendar], Period | None], grain: Unit) -> Time:
    return Time(lambda _, calendar: locate(calendar), grain)


def derived(time: Time, grain: Unit, change: Callable[[Period, Calendar], Period | None]) -> Time:
    """A time worked out from each occurrence of another."""

    def at(anchor: datetime, calendar: Calendar) -> Period | None:
        period = time.at(anchor, calendar)
        return change(period, calendar) if period else None

    return time._replace(at=at, grain=grain, doubt=SURE, twin=None)


def settled(time: Time) -> Time:
    """The most recent occurrence, as a fixed time."""
    return time._replace(at=lambda _, cal: latest(time, cal.now, cal), cycle=None, twin=None)


def year(number: int) -> Time:
    def locate(calendar: Calendar) -> Period:
        return spanning(datetime(number, 1, 1, tzinfo=calendar.zone), 1, Unit.YEAR)

    return fixed(locate, Unit.YEAR)._replace(absolute=True)


def months(first: int, count: int, grain: Unit) -> Time:
    """Months of a year. Month 0 is the December before, where a year's winter begins."""

    def at(anchor: datetime, calendar: Calendar) -> Period | None:
        january = containing(anchor, Unit.YEAR, calendar).start
        return spanning(shift(january, first - 1, Unit.MONTH), count, Unit.MONTH)

    return Time(at, grain, Unit.YEAR, absolute=True)


def month(number: int) -> Time:
    return months(number, 1, Unit.MONTH)


def season(first_month: int) -> Time:
    return months(first_month, 3, Unit.SEASON)._replace(absolute=False)


def iso_week(number: int) -> Time:
    def at(anchor: datetime, calendar: Calendar) -> Period | None:
        if not 1 <= number <= datetime(anchor.year, 12, 28).isocalendar().week:
            return None
        monday = datetime.fromisocalendar(anchor.year, number, 1)
        return spanning(monday.replace(tzinfo=calendar.zone), 1, Unit.WEEK)

    return Time(at, Unit.WEEK, Unit.YEAR, absolute=True)


def day_of_month(number: int) -> Time:
    def at(anchor: datetime, calendar: Calendar) -> Period | None:
        day = midnight(anchor).replace(day=1) + (number - 1) * ONE_DAY
        return spanning(day, 1, Unit.DAY) if day.month == anchor.month else None

    return Time(at, Unit.DAY, Unit.MONTH)


def weekday(number: int, days: int = 1) -> Time:
    """Monday is 0. Two days from Saturday are the weekend."""

    def at(anchor: datetime, calendar: Calendar) -> Period:
        start = containing(anchor, Unit.WEEK, calendar).start
        return spanning(start + (number - start.weekday()) % 7 * ONE_DAY, days, Unit.DAY)

    return Time(at, Unit.DAY if days == 1 else Unit.WEEKEND, Unit.WEEK)


def part_of_day(hours: tuple[int, int]) -> Time:
    def at(anchor: datetime, _: Calendar) -> Period:
        start, end = (midnight(anchor) + timedelta(hours=hour) for hour in hours)
        return Period(start, end)

    return Time(at, Unit.PART, Unit.DAY)


def clock(hour: int, minute: int = 0, *, either_half: bool = False) -> Time:
    """The hour from a time of day. With no am or pm, waking hours are the first guess."""
    if either_half and 1 <= hour <= 12:
        likely = hour + 12 if hour < 7 else hour
        return clock(likely, minute)._replace(twin=clock((likely + 12) % 24, minute))

    def at(anchor: datetime, _: Calendar) -> Period:
        start = midnight(anchor) + timedelta(hours=hour, minutes=minute)
        return Period(start, shift(start, 1, Unit.HOUR), start)

    return Time(at, Unit.CLOCK, Unit.DAY)


def shifted(unit: Unit, count: int) -> Time:
    """A whole calendar unit, counted from the present one: yesterday, this week."""
    return fixed(lambda cal: containing(shift(cal.now, count, unit), unit, cal), unit)


def ago(duration: Duration) -> Time:
    least, most, unit = duration

    def locate(calendar: Calendar) -> Period:
        first, last = shift(calendar.now, -most, unit), shift(calendar.now, -least, unit)
        if unit not in SECONDS_IN:
            return Period(
                containing(first, unit, calendar).start, containing(last, unit, calendar).end
            )
        # Nobody means "2 hours ago" to the second.
        slack = max(300, min(most * SECONDS_IN[unit] // 2, 1800))
        end = shift(last, min(slack, least * SECONDS_IN[unit]), Unit.SECOND)
        return Period(shift(first, -slack, Unit.SECOND), end, first)

    return fixed(locate, unit)._replace(ranged=least != most)


def past(duration: Duration) -> Time:
    """From that long ago until now. Quarters are business terms, and so are whole."""
    _, count, unit = duration
    if unit is Unit.QUARTER:
        return ago(Duration(1, count, unit))

    def locate(calendar: Calendar) -> Period:
        start = shift(calendar.now, -count, unit)
        return Period(start if unit in SECONDS_IN else midnight(start), calendar.now)

    return fixed(locate, unit)._replace(ranged=True)


def now() -> Time:
    return fixed(lambda cal: Period(cal.now, shift(cal.now, 1, Unit.MINUTE), cal.now), Unit.MINUTE)


def counted_from_now(time: Time, count: int) -> Time:
    """This (0), last (-1) or next (1) Tuesday, March, summer or evening."""

    def locate(calendar: Calendar) -> Period | None:
        moment = calendar.now
        if time.cycle is Unit.DAY:
            # In the small hours, "tonight" and "this evening" began yesterday.
            period = time.at(shift(moment, count, Unit.DAY), calendar)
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
        if recent and (moment < recent.end or time.grain is Unit.WEEKEND):
            return recent
        return time.at(moment, calendar)

    return fixed(locate, time.grain)
