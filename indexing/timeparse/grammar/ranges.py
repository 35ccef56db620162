"""Rules for closed and open ranges: Monday to Friday, since March."""

from indexing.text.languages.time_words import (
    COMMON_WORD,
    NEEDS_BREAK,
    NEEDS_CUE,
    NO_NOUN_AFTER,
    ONLY_ALONE,
    ONLY_AS_PART,
    TRAILING_FLAGS,
    UNAMBIGUOUS,
    TimeUnit,
)
from indexing.timeparse import compose, times
from indexing.timeparse.chart_parser import add, rule
from indexing.timeparse.grammar.clocks import clock_time, whole_hour
from indexing.timeparse.grammar.dates import numbered_day
from indexing.timeparse.grammar.nesting import is_only_digits
from indexing.timeparse.numerals import ParsedNumber
from indexing.timeparse.periods import Period
from indexing.timeparse.times import OpenTime, TimeValue, flag_ambiguity


def _like(number: ParsedNumber, other: TimeValue) -> TimeValue | None:
    """Interpret a bare number at one end of a range as the same kind of time as the other end."""
    if other.grain is TimeUnit.CLOCK:
        return clock_time(whole_hour(number), UNAMBIGUOUS)
    if other.grain is TimeUnit.DAY and (other.absolute or other.cycle is TimeUnit.MONTH):
        return numbered_day(number)
    return None


@rule("range", "TIME|NUM to TIME|NUM", cost=1)
@rule("pair", "TIME|NUM and TIME|NUM", cost=1)
def _range(first: TimeValue | ParsedNumber, last: TimeValue | ParsedNumber) -> TimeValue | None:
    if isinstance(first, ParsedNumber):
        if isinstance(last, ParsedNumber):
            start, end = (
                clock_time(whole_hour(first), UNAMBIGUOUS),
                clock_time(whole_hour(last), UNAMBIGUOUS),
            )
            return flag_ambiguity(
                start and end and compose.between(start, end), ONLY_AS_PART | NEEDS_BREAK
            )
        start = _like(first, last)
        return flag_ambiguity(start and compose.between(start, last), last.ambiguity)
    if isinstance(last, ParsedNumber):
        end = _like(last, first)
        ambiguity = first.ambiguity | (NO_NOUN_AFTER if first.absolute else NEEDS_BREAK)
        return flag_ambiguity(end and compose.between(first, end), ambiguity)
    if {first.cycle, last.cycle} == {TimeUnit.WEEK, TimeUnit.YEAR} and last.grain is TimeUnit.MONTH:
        return None  # "de lunes a mar" ends on a Tuesday
    return flag_ambiguity(compose.between(first, last), _range_ambiguity(first, last))


def _range_ambiguity(first: TimeValue, last: TimeValue) -> int:
    if is_only_digits(first) or is_only_digits(last):
        return ONLY_AS_PART | ONLY_ALONE
    ambiguity = last.ambiguity & TRAILING_FLAGS
    if first.ambiguity & last.ambiguity & ONLY_AS_PART:
        return ambiguity | ONLY_AS_PART
    if first.ambiguity & (NEEDS_CUE | ONLY_ALONE) and last.ambiguity & (NEEDS_CUE | ONLY_ALONE):
        if first.grain is not last.grain:
            return ambiguity | ONLY_ALONE | ((first.ambiguity | last.ambiguity) & COMMON_WORD)
        return ambiguity if first.grain is TimeUnit.MONTH else ambiguity | NEEDS_CUE
    return ambiguity | (
        NEEDS_BREAK if last.ambiguity & COMMON_WORD and last.cycle is TimeUnit.WEEK else UNAMBIGUOUS
    )


add("time", "RANGE", lambda time: time)


@rule("range", "NUM to NUM", cost=2)
@rule("pair", "NUM and NUM", cost=2)
def _days_of_a_month(first: ParsedNumber, last: ParsedNumber) -> TimeValue | None:
    start, end = numbered_day(first), numbered_day(last)
    days = start and end and first.value < last.value and compose.between(start, end)
    return days.with_ambiguity(ONLY_AS_PART | NEEDS_BREAK) if days else None


@rule("time", "TIME and|or TIME", cost=3)
def _both(first: TimeValue, last: TimeValue) -> TimeValue | None:
    if first.grain is not last.grain or first.absolute != last.absolute:
        return None
    ambiguity = (first.ambiguity | last.ambiguity) & ~COMMON_WORD
    return (
        flag_ambiguity(compose.between(first, last), ambiguity)
        if not ambiguity & (ONLY_AS_PART | ONLY_ALONE)
        else None
    )


@rule("time", "from|since RANGE", "between RANGE|PAIR", "RANGE|PAIR s? range_end")
def _announced(time: TimeValue) -> TimeValue:
    return time.with_ambiguity(time.ambiguity & ~NEEDS_CUE)


@rule("time", "NUM from RANGE", "NUM between PAIR", cost=2)
def _day_and_hours(number: ParsedNumber, hours: TimeValue) -> TimeValue | None:
    day = numbered_day(number) if hours.cycle is TimeUnit.DAY else None
    return flag_ambiguity(day and compose.inside(hours, day), ONLY_ALONE)


def _open(time: TimeValue, side: str) -> OpenTime | None:
    if time.ambiguity & ONLY_AS_PART or (
        time.ambiguity & ONLY_ALONE and time.grain is not TimeUnit.CLOCK
    ):
        return None
    return OpenTime(time, side, time.ambiguity & TRAILING_FLAGS)


add("open", "since TIME", lambda time: _open(time, "since"), cost=1)
add("open", "until TIME", lambda time: _open(time, "until"))
add(
    "open",
    "DIRECTION TIME",
    lambda way, time: _open(time, "before" if way < 0 else "after"),
    cost=1,
)
add("open", "from? TIME SIDE_LAST", _open, cost=2)


@rule("time", "TIME comma|s? OPEN")
def _rest_of_day(day: TimeValue, hours: OpenTime) -> TimeValue | None:
    """Build phrases like "yesterday after 3pm"."""
    within = compose.inside(hours.time, day) if hours.time.cycle is TimeUnit.DAY else None
    if within is None or day.ambiguity & (ONLY_AS_PART | ONLY_ALONE):
        return None
    edge = times.derived(within, TimeUnit.CLOCK, lambda p, _: _edge(p, hours.side))
    onward = hours.side in ("since", "after")
    both = compose.between(edge, day) if onward else compose.between(day, edge)
    return flag_ambiguity(both, hours.ambiguity)


def _edge(period: Period, side: str) -> Period:
    return period._replace(point=period.opening if side in ("since", "before") else period.closing)
