"""Rules for times relative to another time: the Sunday before 9 June."""

from indexing.text.languages.time_words import ONLY_ALONE, ONLY_AS_PART, TRAILING_FLAGS, TimeUnit
from indexing.timeparse import compose
from indexing.timeparse.chart_parser import add, rule
from indexing.timeparse.times import Duration, TimeValue, flag_ambiguity


def _anchored(time: TimeValue | None, anchor: TimeValue) -> TimeValue | None:
    if anchor.ambiguity & (ONLY_AS_PART | ONLY_ALONE):
        return None
    return flag_ambiguity(time, anchor.ambiguity & TRAILING_FLAGS)


@rule("time", "DURATION DIRECTION TIME")
def _offset(duration: Duration, direction: int, anchor: TimeValue) -> TimeValue | None:
    return _anchored(compose.offset(duration, direction, anchor), anchor)


@rule("time", "last? UNIT|RECURRING DIRECTION TIME", cost=1)
def _next_to(what: TimeUnit | TimeValue, direction: int, anchor: TimeValue) -> TimeValue | None:
    if not isinstance(what, TimeValue):
        return _anchored(compose.beside(what, direction, anchor), anchor)
    if what.absolute or anchor.grain < TimeUnit.DAY:
        return None
    return _anchored(compose.neighbour(what, direction, anchor), anchor)


add("time", "DURATION counting_from TIME", lambda duration, anchor: _offset(duration, 1, anchor))
add("time", "TIME s DURATION DIRECTION_LAST", lambda anchor, d, way: _offset(d, way, anchor))
add("time", "TIME s DIRECTION_LAST s? UNIT|RECURRING", lambda t, way, what: _next_to(what, way, t))


@rule("time", "not TIME comma? but one_before")
def _not_that_time(time: TimeValue) -> TimeValue | None:
    if time.grain not in (
        TimeUnit.DAY,
        TimeUnit.WEEKEND,
        TimeUnit.WEEK,
        TimeUnit.MONTH,
        TimeUnit.YEAR,
    ):
        return None
    # The one before last Tuesday is a week earlier.
    return compose.offset(Duration(1, 1, max(time.grain, TimeUnit.WEEK)), -1, time)


@rule("time", "DURATION ago SHIFTED")
def _anniversary(duration: Duration, day: TimeValue) -> TimeValue | None:
    """Build phrases like "a year ago today"."""
    return compose.offset(duration, -1, day) if day.grain is TimeUnit.DAY else None
