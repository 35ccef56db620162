"""Times of day."""

from indexing.timephrases import compose, times
from indexing.timephrases.doubts import (
    ALONE,
    BREAK,
    NEVER,
    NOUN,
    SURE,
    WORD,
)
from indexing.timephrases.grammar.rules import add, rule, with_doubt
from indexing.timephrases.numerals import Clock, Number
from indexing.timephrases.periods import Period, Unit, shift
from indexing.timephrases.times import Time


def whole_hour(number: Number, minute: int = 0) -> Clock | None:
    padded = number.digits == 2 and number.value < 10
    return Clock(number.value, minute, padded) if number.digits <= 2 and minute < 60 else None


def clock_time(clock: Clock | None, doubt: int) -> Time | None:
    if clock is None or clock.hour > 24:
        return None
    return times.clock(clock.hour, clock.minute, either_half=not clock.padded).doubted(doubt)


@rule("time", "CLOCK|NUM MERIDIEM")
def _twelve_hour_clock(clock: Clock | Number, noon: int) -> Time | None:
    hour, minute = (clock.value, 0) if isinstance(clock, Number) else clock[:2]
    return times.clock(hour % 12 + noon, minute).doubted(ALONE) if hour <= 23 else None


add("clock", "NUM hour_mark", whole_hour)
add("clock", "NUM hour_mark NUM minute_mark?", lambda hour, minute: whole_hour(hour, minute.value))
add("clock", "NUM hour_mark? MINUTES", whole_hour)
add("clock", "MINUTES_FIRST NUM", lambda minutes, hour: whole_hour(hour, minutes))
add(
    "time",
    "NUM dot NUM MERIDIEM",
    lambda h, m, noon: (
        _twelve_hour_clock(Clock(h.value, m.value, False), noon)
        if m.digits == 2 and m.value < 60
        else None
    ),
)
add("time", "CLOCK", lambda clock: clock_time(clock, ALONE | WORD))
add(
    "time",
    "at|around|hour_first NUM",
    lambda number: clock_time(whole_hour(number), NEVER | BREAK),
    cost=1,
)
add(
    "time",
    "NUM in|of the? PART",
    lambda n, part: with_doubt(
        (t := clock_time(whole_hour(n), SURE)) and compose.inside(t, part), ALONE
    ),
)


@rule("time", "at TIME", "TIME at_last")
def _at(time: Time) -> Time | None:
    return time.doubted(NOUN) if time.grain is Unit.CLOCK and not time.doubt & NEVER else None


@rule("time", "at? around TIME", "TIME around_last")
def _around(time: Time) -> Time | None:
    if time.grain is not Unit.CLOCK or time.ranged or time.doubt & NEVER:
        return None

    def widened(reading: Time) -> Time:
        return times.derived(
            reading, Unit.CLOCK, lambda p, _: Period(shift(p.start, -1, Unit.HOUR), p.end, p.point)
        )

    return widened(time)._replace(twin=time.twin and widened(time.twin), doubt=NOUN)
