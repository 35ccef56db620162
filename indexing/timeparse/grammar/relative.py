"""Rules for times relative to now: last week, 3 days ago, this Friday."""

from indexing.text.languages.time_words import (
    COMMON_WORD,
    NEEDS_BREAK,
    NEEDS_CUE,
    ONLY_ALONE,
    ONLY_AS_PART,
    UNAMBIGUOUS,
    TimeUnit,
)
from indexing.timeparse import times
from indexing.timeparse.chart_parser import add, rule
from indexing.timeparse.periods import SECONDS_IN
from indexing.timeparse.times import Duration, TimeValue

add("time", "about? DURATION ago", times.ago)
add("time", "ago_first about? DURATION", times.ago)
add(
    "time",
    "DURATION",
    lambda duration: times.ago(duration).with_ambiguity(ONLY_AS_PART | ONLY_ALONE),
    cost=3,
)
add("time", "past|last|these s? DURATION", lambda d: times.past(d) if d.most else None)
add("time", "DURATION past_after", lambda d: times.past(d) if d.most > 1 else None)
add(
    "time",
    "COUNT past|last UNIT",
    lambda count, unit: times.past(Duration(count[0], count[1], unit)),
)
add("time", "since DURATION", times.past)
add(
    "time",
    "NTH_BACK UNIT",
    lambda n, unit: times.shifted(unit, n) if unit >= TimeUnit.DAY else None,
)
add(
    "time",
    "UNIT before_last",
    lambda unit: times.shifted(unit, -2) if unit >= TimeUnit.DAY else None,
)
add("time", "UNIT to_date", lambda unit: _relative(unit, 0))
add("recurring", "MONTH|WEEKDAY|WEEKEND|SEASON|PART|DATE", lambda time: time)
add("time", "COUNT RECURRING ago", lambda count, time: _relative(time, -count[0]))
add("time", "ago_first COUNT RECURRING", lambda count, time: _relative(time, -count[0]))
add("time", "RECURRING before_last", lambda time: _relative(time, -2))
add("time", "this UNIT|RECURRING", lambda what: _relative(what, 0), cost=1)
add("time", "last s? UNIT|RECURRING", lambda what: _relative(what, -1))
add("time", "next UNIT|RECURRING", lambda what: _relative(what, 1))
add("time", "UNIT|RECURRING this_after", lambda what: _relative(what, 0))
add("time", "UNIT|RECURRING last_after", lambda what: _relative(what, -1))
add("time", "UNIT|RECURRING next_after", lambda what: _relative(what, 1))
add("time", "past RECURRING", lambda time: _relative(time, -1))


def _relative(what: TimeUnit | TimeValue, count: int) -> TimeValue | None:
    if isinstance(what, TimeValue):
        # "This may fail" and "the last sun rays" are words; "last May taxes" is not.
        may_be_words = what.ambiguity & (COMMON_WORD | ONLY_AS_PART) and (
            count == 0 or what.grain is TimeUnit.DAY
        )
        return times.counted_from_now(what, count).with_ambiguity(
            NEEDS_BREAK if may_be_words else UNAMBIGUOUS
        )
    if what in SECONDS_IN:
        return _past_unit(what) if count < 0 else None
    return times.shifted(what, count).with_ambiguity(
        NEEDS_CUE | NEEDS_BREAK if what is TimeUnit.DAY else UNAMBIGUOUS
    )


@rule("time", "past UNIT", cost=1)  # a unit has no number, so "recent days" is in the tables
def _past_unit(unit: TimeUnit) -> TimeValue:
    """Build "the past week". "The last minute" and "the last day" count only as a whole query."""
    return times.past(Duration(1, 1, unit)).with_ambiguity(
        UNAMBIGUOUS if unit > TimeUnit.DAY or unit is TimeUnit.HOUR else ONLY_ALONE
    )


@rule("time", "earlier in the? UNIT")
def _earlier_in(unit: TimeUnit) -> TimeValue | None:
    """Build "earlier in the day", which is "earlier today"; likewise the week, month or year."""
    if unit < TimeUnit.DAY:
        return None
    return times.shifted(unit, 0)._replace(earlier=unit is TimeUnit.DAY).with_ambiguity(NEEDS_BREAK)


@rule("time", "earlier in? TIME", "TIME s? earlier_last")
def _earlier(time: TimeValue) -> TimeValue | None:
    if time.grain is TimeUnit.PART and time.ambiguity == ONLY_ALONE:  # "earlier in the afternoon"
        return time.with_ambiguity(NEEDS_BREAK)
    return None if time.ambiguity else time._replace(earlier=time.grain <= TimeUnit.DAY)
