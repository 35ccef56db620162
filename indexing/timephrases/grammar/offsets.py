"""Times counted from another time: the Sunday before 9 June."""

from indexing.timephrases import compose
from indexing.timephrases.doubts import (
    ALONE,
    NEVER,
    TRAILING,
)
from indexing.timephrases.grammar.rules import add, rule, with_doubt
from indexing.timephrases.periods import Unit
from indexing.timephrases.times import Duration, Time


def _anchored(time: Time | None, anchor: Time) -> Time | None:
    if anchor.doubt & (NEVER | ALONE):
        return None
    return with_doubt(time, anchor.doubt & TRAILING)


@rule("time", "DURATION DIRECTION TIME")
def _offset(duration: Duration, direction: int, anchor: Time) -> Time | None:
    return _anchored(compose.offset(duration, direction, anchor), anchor)


@rule("time", "last? UNIT|RECURRING DIRECTION TIME", cost=1)
def _next_to(what: Unit | Time, direction: int, anchor: Time) -> Time | None:
    if not isinstance(what, Time):
        return _anchored(compose.beside(what, direction, anchor), anchor)
    if what.absolute or anchor.grain < Unit.DAY:
        return None
    return _anchored(compose.neighbour(what, direction, anchor), anchor)


add("time", "DURATION counting_from TIME", lambda duration, anchor: _offset(duration, 1, anchor))
add("time", "TIME s DURATION DIRECTION_LAST", lambda anchor, d, way: _offset(d, way, anchor))
add("time", "TIME s DIRECTION_LAST s? UNIT|RECURRING", lambda t, way, what: _next_to(what, way, t))


@rule("time", "not TIME comma? but one_before")
def _not_that_time(time: Time) -> Time | None:
    if time.grain not in (Unit.DAY, Unit.WEEKEND, Unit.WEEK, Unit.MONTH, Unit.YEAR):
        return None
    # The one before last Tuesday is a week earlier.
    return compose.offset(Duration(1, 1, max(time.grain, Unit.WEEK)), -1, time)


@rule("time", "DURATION ago SHIFTED")
def _anniversary(duration: Duration, day: Time) -> Time | None:
    """A year ago today."""
    return compose.offset(duration, -1, day) if day.grain is Unit.DAY else None
