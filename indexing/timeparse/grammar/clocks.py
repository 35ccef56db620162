"""Rules for times of day."""

from indexing.text.languages.time_words import (
    COMMON_WORD,
    NEEDS_BREAK,
    NO_NOUN_AFTER,
    ONLY_ALONE,
    ONLY_AS_PART,
    UNAMBIGUOUS,
    TimeUnit,
)
from indexing.timeparse import compose, times
from indexing.timeparse.chart_parser import add, rule
from indexing.timeparse.numerals import ClockTime, ParsedNumber
from indexing.timeparse.periods import Period, shift
from indexing.timeparse.times import TimeValue, flag_ambiguity


def whole_hour(number: ParsedNumber, minute: int = 0) -> ClockTime | None:
    """Interpret a number of one or two digits as an hour."""
    padded = number.digits == 2 and number.value < 10
    return ClockTime(number.value, minute, padded) if number.digits <= 2 and minute < 60 else None


def clock_time(clock: ClockTime | None, ambiguity: int) -> TimeValue | None:
    """Convert a written time of day to a daily `TimeValue`."""
    if clock is None or clock.hour > 24:
        return None
    return times.clock(clock.hour, clock.minute, either_half=not clock.padded).with_ambiguity(
        ambiguity
    )


@rule("time", "CLOCK|NUM MERIDIEM")
def _twelve_hour_clock(clock: ClockTime | ParsedNumber, noon: int) -> TimeValue | None:
    hour, minute = (clock.value, 0) if isinstance(clock, ParsedNumber) else clock[:2]
    return times.clock(hour % 12 + noon, minute).with_ambiguity(ONLY_ALONE) if hour <= 23 else None


add("clock", "NUM hour_mark", whole_hour)
add("clock", "NUM hour_mark NUM minute_mark?", lambda hour, minute: whole_hour(hour, minute.value))
add("clock", "NUM hour_mark? MINUTES", whole_hour)
add("clock", "MINUTES_FIRST NUM", lambda minutes, hour: whole_hour(hour, minutes))
add(
    "time",
    "NUM dot NUM MERIDIEM",
    lambda h, m, noon: (
        _twelve_hour_clock(ClockTime(h.value, m.value, False), noon)
        if m.digits == 2 and m.value < 60
        else None
    ),
)
add("time", "CLOCK", lambda clock: clock_time(clock, ONLY_ALONE | COMMON_WORD))
add(
    "time",
    "at|around|hour_first NUM",
    lambda number: clock_time(whole_hour(number), ONLY_AS_PART | NEEDS_BREAK),
    cost=1,
)
add(
    "time",
    "NUM in|of the? PART",
    lambda n, part: flag_ambiguity(
        (t := clock_time(whole_hour(n), UNAMBIGUOUS)) and compose.inside(t, part), ONLY_ALONE
    ),
)


@rule("time", "at TIME", "TIME at_last")
def _at(time: TimeValue) -> TimeValue | None:
    return (
        time.with_ambiguity(NO_NOUN_AFTER)
        if time.grain is TimeUnit.CLOCK and not time.ambiguity & ONLY_AS_PART
        else None
    )


@rule("time", "at? around TIME", "TIME around_last")
def _around(time: TimeValue) -> TimeValue | None:
    if time.grain is not TimeUnit.CLOCK or time.ranged or time.ambiguity & ONLY_AS_PART:
        return None

    def widened(reading: TimeValue) -> TimeValue:
        return times.derived(
            reading,
            TimeUnit.CLOCK,
            lambda p, _: Period(shift(p.start, -1, TimeUnit.HOUR), p.end, p.point),
        )

    return widened(time)._replace(
        alternative=time.alternative and widened(time.alternative), ambiguity=NO_NOUN_AFTER
    )
