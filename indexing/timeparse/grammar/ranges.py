"""Ranges, closed and open: Monday to Friday, since March."""

from indexing.text.languages.time_words import (
    ALONE,
    BREAK,
    CUE,
    NEVER,
    NOUN,
    SURE,
    TRAILING,
    WORD,
    TimeUnit,
)
from indexing.timeparse import compose, times
from indexing.timeparse.chart_parser import add, rule
from indexing.timeparse.grammar.clocks import clock_time, whole_hour
from indexing.timeparse.grammar.dates import numbered_day
from indexing.timeparse.grammar.nesting import is_only_digits
from indexing.timeparse.numerals import ParsedNumber
from indexing.timeparse.periods import Period
from indexing.timeparse.times import OpenTime, TimeValue, with_doubt


def _like(number: ParsedNumber, other: TimeValue) -> TimeValue | None:
    """A bare number at one end of a range is of the same kind as the other end."""
    if other.grain is TimeUnit.CLOCK:
        return clock_time(whole_hour(number), SURE)
    if other.grain is TimeUnit.DAY and (other.absolute or other.cycle is TimeUnit.MONTH):
        return numbered_day(number)
    return None


@rule("range", "TIME|NUM to TIME|NUM", cost=1)
@rule("pair", "TIME|NUM and TIME|NUM", cost=1)
def _range(first: TimeValue | ParsedNumber, last: TimeValue | ParsedNumber) -> TimeValue | None:
    if isinstance(first, ParsedNumber):
        if isinstance(last, ParsedNumber):
            start, end = clock_time(whole_hour(first), SURE), clock_time(whole_hour(last), SURE)
            return with_doubt(start and end and compose.between(start, end), NEVER | BREAK)
        start = _like(first, last)
        return with_doubt(start and compose.between(start, last), last.doubt)
    if isinstance(last, ParsedNumber):
        end = _like(last, first)
        doubt = first.doubt | (NOUN if first.absolute else BREAK)
        return with_doubt(end and compose.between(first, end), doubt)
    if {first.cycle, last.cycle} == {TimeUnit.WEEK, TimeUnit.YEAR} and last.grain is TimeUnit.MONTH:
        return None  # "de lunes a mar" ends on a Tuesday
    return with_doubt(compose.between(first, last), _range_doubt(first, last))


def _range_doubt(first: TimeValue, last: TimeValue) -> int:
    if is_only_digits(first) or is_only_digits(last):
        return NEVER | ALONE
    doubt = last.doubt & TRAILING
    if first.doubt & last.doubt & NEVER:
        return doubt | NEVER
    if first.doubt & (CUE | ALONE) and last.doubt & (CUE | ALONE):
        if first.grain is not last.grain:
            return doubt | ALONE | ((first.doubt | last.doubt) & WORD)
        return doubt if first.grain is TimeUnit.MONTH else doubt | CUE
    return doubt | (BREAK if last.doubt & WORD and last.cycle is TimeUnit.WEEK else SURE)


add("time", "RANGE", lambda time: time)


@rule("range", "NUM to NUM", cost=2)
@rule("pair", "NUM and NUM", cost=2)
def _days_of_a_month(first: ParsedNumber, last: ParsedNumber) -> TimeValue | None:
    start, end = numbered_day(first), numbered_day(last)
    days = start and end and first.value < last.value and compose.between(start, end)
    return days.doubted(NEVER | BREAK) if days else None


@rule("time", "TIME and|or TIME", cost=3)
def _both(first: TimeValue, last: TimeValue) -> TimeValue | None:
    if first.grain is not last.grain or first.absolute != last.absolute:
        return None
    doubt = (first.doubt | last.doubt) & ~WORD
    return with_doubt(compose.between(first, last), doubt) if not doubt & (NEVER | ALONE) else None


@rule("time", "from|since RANGE", "between RANGE|PAIR", "RANGE|PAIR s? range_end")
def _announced(time: TimeValue) -> TimeValue:
    return time.doubted(time.doubt & ~CUE)


@rule("time", "NUM from RANGE", "NUM between PAIR", cost=2)
def _day_and_hours(number: ParsedNumber, hours: TimeValue) -> TimeValue | None:
    day = numbered_day(number) if hours.cycle is TimeUnit.DAY else None
    return with_doubt(day and compose.inside(hours, day), ALONE)


def _open(time: TimeValue, side: str) -> OpenTime | None:
    if time.doubt & NEVER or (time.doubt & ALONE and time.grain is not TimeUnit.CLOCK):
        return None
    return OpenTime(time, side, time.doubt & TRAILING)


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
    """Yesterday after 3pm."""
    within = compose.inside(hours.time, day) if hours.time.cycle is TimeUnit.DAY else None
    if within is None or day.doubt & (NEVER | ALONE):
        return None
    edge = times.derived(within, TimeUnit.CLOCK, lambda p, _: _edge(p, hours.side))
    onward = hours.side in ("since", "after")
    both = compose.between(edge, day) if onward else compose.between(day, edge)
    return with_doubt(both, hours.doubt)


def _edge(period: Period, side: str) -> Period:
    return period._replace(point=period.opening if side in ("since", "before") else period.closing)
