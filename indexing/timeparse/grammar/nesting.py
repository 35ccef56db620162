"""One time inside another: Tuesday evening, the first week of May, late 2025."""

from indexing.text.languages.time_words import (
    ALONE,
    BREAK,
    CUE,
    CUE_OR_BREAK,
    NEVER,
    NOUN,
    SURE,
    TRAILING,
    WORD,
    TimeUnit,
)
from indexing.timeparse import compose, times
from indexing.timeparse.chart_parser import add, rule
from indexing.timeparse.periods import shift, spanning
from indexing.timeparse.times import Duration, TimeValue, with_doubt


def is_only_digits(time: TimeValue) -> bool:
    """Whether this is a time only when nothing else is typed: "3 days", "12-25", "10.11"."""
    bare_date = time.absolute and time.grain in (TimeUnit.DAY, TimeUnit.MONTH)
    return bool(time.doubt & NEVER and (time.doubt & ALONE or bare_date))


def _joined(first: TimeValue, second: TimeValue) -> TimeValue | None:
    """Two times side by side, in whichever order makes sense."""
    if is_only_digits(first) or is_only_digits(second):
        return None
    for inner, outer in ((first, second), (second, first)):
        if outer.doubt & NEVER and outer.grain is not TimeUnit.YEAR:
            continue
        if inner.cycle is TimeUnit.MONTH and outer.doubt and not inner.ranged:
            continue  # "second may": the rules for dates know better
        if time := compose.inside(inner, outer) or compose.same_day(inner, outer):
            return time.doubted(_joint_doubt(first, second, time))
    return None


def _joint_doubt(first: TimeValue, second: TimeValue, whole: TimeValue) -> int:
    doubt = second.doubt & TRAILING
    if second.grain is TimeUnit.YEAR or (second.grain is TimeUnit.PART and not first.doubt):
        doubt = doubt and NOUN
    if second.doubt & WORD and second.grain >= TimeUnit.DAY and second.grain is not TimeUnit.YEAR:
        doubt |= BREAK  # "error 2024 may occur"
    if first.ranged and first.doubt & NEVER:
        doubt |= ALONE  # "scaled from 2 to 4 yesterday"
    elif whole.cycle is TimeUnit.DAY:  # still no day named
        doubt |= ALONE if first.doubt and second.doubt else SURE
    elif whole.cycle is TimeUnit.MONTH and first.doubt and second.doubt & (NEVER | ALONE):
        doubt |= first.doubt & (CUE | NEVER)  # "the second night"
    return doubt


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
    lambda time: None if time.doubt & NEVER and time.grain is not TimeUnit.SEASON else time,
)
add(
    "frame", "the? UNIT", lambda u: times.shifted(u, 0).doubted(ALONE) if u > TimeUnit.DAY else None
)
add("piece", "UNIT", lambda unit: compose.each(unit) if unit >= TimeUnit.DAY else None)
add("piece", "WEEKDAY|WEEKEND", lambda time: time)
add("place", "NTH", lambda number: number.value)
add("place", "final", lambda: -1)


def _framed(time: TimeValue | None, frame: TimeValue) -> TimeValue | None:
    doubt = frame.doubt & TRAILING
    if frame.doubt & ALONE and frame.grain is not TimeUnit.YEAR:
        doubt |= ALONE  # "the first Monday of the month" is a schedule
    elif frame.doubt & WORD and frame.grain is not TimeUnit.YEAR:
        doubt |= CUE_OR_BREAK
    return with_doubt(time, doubt)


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
    return with_doubt(time, ALONE) if frame.doubt & ALONE else time


add("time", "TIME s? PLACE s? PIECE", lambda frame, place, piece: _nth_of(place, piece, frame))
add("time", "TIME s? PLACE s? DURATION", lambda frame, place, d: _stretch_of(place, d, frame))
add("time", "TIME s? PORTION_LAST", lambda frame, portion: _portion_of(portion, frame))


@rule("time", "UNIT|WEEKEND of TIME")
def _whole(unit: TimeUnit | TimeValue, time: TimeValue) -> TimeValue | None:
    """The week of the 18th, the weekend of 4 July, the month of May."""
    if time.doubt & NEVER or time.ranged:
        return None
    if isinstance(unit, TimeValue):
        weekend = compose.inside(unit, compose.enclosing(TimeUnit.WEEK, time))
        return with_doubt(weekend, time.doubt & TRAILING) if time.grain is TimeUnit.DAY else None
    if unit is time.grain and time.absolute:
        return time.doubted(time.doubt & TRAILING)
    if unit in (TimeUnit.WEEK, TimeUnit.MONTH) and time.grain is TimeUnit.DAY:
        return compose.enclosing(unit, time).doubted(time.doubt & TRAILING)
    return None


add("time", "TIME s UNIT|WEEKEND", lambda time, unit: _whole(unit, time))


@rule("time", "UNIT BOUNDED in? TIME")
def _bounded(unit: TimeUnit, direction: int, time: TimeValue) -> TimeValue | None:
    """The week beginning, or ending, on a day."""
    if time.grain is not TimeUnit.DAY or unit <= TimeUnit.DAY or time.doubt & NEVER:
        return None
    return times.derived(
        times.settled(time),
        unit,
        lambda day, _: spanning(day.start if direction > 0 else shift(day.end, -1, unit), 1, unit),
    )
