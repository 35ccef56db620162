"""Rules for one time inside another: Tuesday evening, the first week of May, late 2025."""

from indexing.text.languages.time_words import (
    COMMON_WORD,
    NEEDS_BREAK,
    NEEDS_CUE,
    NEEDS_CUE_OR_BREAK,
    NO_NOUN_AFTER,
    ONLY_ALONE,
    ONLY_AS_PART,
    TRAILING_FLAGS,
    UNAMBIGUOUS,
    TimeUnit,
)
from indexing.timeparse import compose, times
from indexing.timeparse.chart_parser import add, rule
from indexing.timeparse.periods import shift, spanning
from indexing.timeparse.times import Duration, TimeValue, flag_ambiguity


def is_only_digits(time: TimeValue) -> bool:
    """Return whether this is a time only if nothing else is typed: "3 days", "12-25"."""
    bare_date = time.absolute and time.grain in (TimeUnit.DAY, TimeUnit.MONTH)
    return bool(time.ambiguity & ONLY_AS_PART and (time.ambiguity & ONLY_ALONE or bare_date))


def _joined(first: TimeValue, second: TimeValue) -> TimeValue | None:
    """Nest two adjacent times, in whichever order fits."""
    if is_only_digits(first) or is_only_digits(second):
        return None
    for inner, outer in ((first, second), (second, first)):
        if outer.ambiguity & ONLY_AS_PART and outer.grain is not TimeUnit.YEAR:
            continue
        if inner.cycle is TimeUnit.MONTH and outer.ambiguity and not inner.ranged:
            continue  # "second may": left to the rules in dates.py
        if time := compose.inside(inner, outer) or compose.same_day(inner, outer):
            return time.with_ambiguity(_joint_ambiguity(first, second, time))
    return None


def _joint_ambiguity(first: TimeValue, second: TimeValue, whole: TimeValue) -> int:
    ambiguity = second.ambiguity & TRAILING_FLAGS
    if second.grain is TimeUnit.YEAR or (second.grain is TimeUnit.PART and not first.ambiguity):
        ambiguity = ambiguity and NO_NOUN_AFTER
    if (
        second.ambiguity & COMMON_WORD
        and second.grain >= TimeUnit.DAY
        and second.grain is not TimeUnit.YEAR
    ):
        ambiguity |= NEEDS_BREAK  # "error 2024 may occur"
    if first.ranged and first.ambiguity & ONLY_AS_PART:
        ambiguity |= ONLY_ALONE  # "scaled from 2 to 4 yesterday"
    elif whole.cycle is TimeUnit.DAY:  # still no day named
        ambiguity |= ONLY_ALONE if first.ambiguity and second.ambiguity else UNAMBIGUOUS
    elif (
        whole.cycle is TimeUnit.MONTH
        and first.ambiguity
        and second.ambiguity & (ONLY_AS_PART | ONLY_ALONE)
    ):
        ambiguity |= first.ambiguity & (NEEDS_CUE | ONLY_AS_PART)  # "the second night"
    return ambiguity


@rule("time", "TIME comma|dash|slash|dot|t|s? TIME", "TIME comma? in|of TIME")
def _narrowed(first: TimeValue, second: TimeValue) -> TimeValue | None:
    # In "November to February 2017" the year is February's, so ranges stay outermost.
    if any(
        time.ranged and time.cycle is TimeUnit.YEAR and time.grain >= TimeUnit.DAY
        for time in (first, second)
    ):
        return None
    return _joined(first, second)


add(
    "frame",
    "TIME",
    lambda time: (
        None if time.ambiguity & ONLY_AS_PART and time.grain is not TimeUnit.SEASON else time
    ),
)
add(
    "frame",
    "the? UNIT",
    lambda u: times.shifted(u, 0).with_ambiguity(ONLY_ALONE) if u > TimeUnit.DAY else None,
)
add("piece", "UNIT", lambda unit: compose.each(unit) if unit >= TimeUnit.DAY else None)
add("piece", "WEEKDAY|WEEKEND", lambda time: time)
add("place", "NTH", lambda number: number.value)
add("place", "final", lambda: -1)


def _framed(time: TimeValue | None, frame: TimeValue) -> TimeValue | None:
    ambiguity = frame.ambiguity & TRAILING_FLAGS
    if frame.ambiguity & ONLY_ALONE and frame.grain is not TimeUnit.YEAR:
        ambiguity |= ONLY_ALONE  # "the first Monday of the month" is a schedule
    elif frame.ambiguity & COMMON_WORD and frame.grain is not TimeUnit.YEAR:
        ambiguity |= NEEDS_CUE_OR_BREAK
    return flag_ambiguity(time, ambiguity)


@rule("time", "PLACE PIECE of|in FRAME", "PLACE PIECE YEAR")
def _nth_of(place: int, piece: TimeValue, frame: TimeValue) -> TimeValue | None:
    return _framed(compose.nth(place, piece, frame), frame)


@rule("time", "PLACE DURATION of|in FRAME")
def _stretch_of(place: int, duration: Duration, frame: TimeValue) -> TimeValue | None:
    stretch = compose.outer_stretch(duration, frame, at_end=place < 0)
    return _framed(stretch, frame) if abs(place) == 1 else None


@rule("time", "PLACE half of? FRAME")
def _half_of(place: int, frame: TimeValue) -> TimeValue | None:
    return _framed(compose.portion(1 if place < 0 else place - 1, 2, frame), frame)


@rule("time", "PORTION dash|of|in? FRAME")
def _portion_of(portion: tuple[int, int], frame: TimeValue) -> TimeValue | None:
    time = _framed(compose.portion(*portion, frame), frame)
    return flag_ambiguity(time, ONLY_ALONE) if frame.ambiguity & ONLY_ALONE else time


add("time", "TIME s? PLACE s? PIECE", lambda frame, place, piece: _nth_of(place, piece, frame))
add("time", "TIME s? PLACE s? DURATION", lambda frame, place, d: _stretch_of(place, d, frame))
add("time", "TIME s? PORTION_LAST", lambda frame, portion: _portion_of(portion, frame))


@rule("time", "UNIT|WEEKEND of TIME")
def _whole(unit: TimeUnit | TimeValue, time: TimeValue) -> TimeValue | None:
    """Build "the week of the 18th", "the weekend of 4 July" or "the month of May"."""
    if time.ambiguity & ONLY_AS_PART or time.ranged:
        return None
    if isinstance(unit, TimeValue):
        weekend = compose.inside(unit, compose.enclosing(TimeUnit.WEEK, time))
        return (
            flag_ambiguity(weekend, time.ambiguity & TRAILING_FLAGS)
            if time.grain is TimeUnit.DAY
            else None
        )
    if unit is time.grain and time.absolute:
        return time.with_ambiguity(time.ambiguity & TRAILING_FLAGS)
    if unit in (TimeUnit.WEEK, TimeUnit.MONTH) and time.grain is TimeUnit.DAY:
        return compose.enclosing(unit, time).with_ambiguity(time.ambiguity & TRAILING_FLAGS)
    return None


add("time", "TIME s UNIT|WEEKEND", lambda time, unit: _whole(unit, time))


@rule("time", "UNIT BOUNDED in? TIME")
def _bounded(unit: TimeUnit, direction: int, time: TimeValue) -> TimeValue | None:
    """Build "the week beginning" or "the week ending" on a day."""
    if time.grain is not TimeUnit.DAY or unit <= TimeUnit.DAY or time.ambiguity & ONLY_AS_PART:
        return None
    return times.derived(
        times.pinned_to_latest(time),
        unit,
        lambda day, _: spanning(day.start if direction > 0 else shift(day.end, -1, unit), 1, unit),
    )
