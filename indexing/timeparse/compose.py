"""Combine time values: nesting, ranges, portions and offsets.

A function returns None when its arguments do not fit together.
"""

from datetime import datetime, timedelta
from itertools import takewhile

from indexing.text.languages.time_words import TimeUnit
from indexing.timeparse.periods import (
    ONE_DAY,
    SECONDS_IN,
    Period,
    containing,
    midnight,
    shift,
    spanning,
)
from indexing.timeparse.times import (
    Duration,
    TimeValue,
    derived,
    latest,
    occurrences,
    pinned_to_latest,
)
from indexing.timeparse.types import CalendarSettings

_INSTANT = timedelta(microseconds=1)


def _readings(time: TimeValue) -> list[TimeValue]:
    return [time, time.alternative] if time.alternative else [time]


def _fits(inner: TimeValue, outer: TimeValue) -> bool:
    if outer.ranged:
        return False
    if outer.grain is TimeUnit.PART:
        return inner.grain is TimeUnit.CLOCK and inner.cycle is TimeUnit.DAY
    if outer.grain is TimeUnit.WEEKEND:
        return inner.grain is TimeUnit.DAY and inner.cycle is TimeUnit.WEEK
    return inner.cycle is outer.grain


def inside(inner: TimeValue, outer: TimeValue) -> TimeValue | None:
    """Nest one time in another: Monday in last week, 3 o'clock in the afternoon."""
    if not _fits(inner, outer):
        return None

    def narrow(frame: Period, calendar: CalendarSettings) -> Period | None:
        if outer.grain in (TimeUnit.PART, TimeUnit.WEEKEND):
            # These straddle cycles, and settle which half of the day an hour is in.
            for reading in _readings(inner):
                for anchor in (frame.start, frame.end - _INSTANT):
                    found = reading.at(anchor, calendar)
                    if found and found.start < frame.end and found.end > frame.start:
                        return found
        return inner.at(frame.start, calendar)

    return derived(outer, inner.grain, narrow)._replace(
        absolute=outer.absolute or (inner.absolute and outer.cycle is not None),
        ranged=inner.ranged,
        ambiguous_order=inner.ambiguous_order or outer.ambiguous_order,
    )


def same_day(name: TimeValue, date: TimeValue) -> TimeValue | None:
    """Combine weekday and date. "Friday 13th" must be a Friday; "Friday 12 May" need not."""
    if (
        not (name.grain is date.grain is TimeUnit.DAY)
        or name.ranged
        or date.ranged
        or name.absolute
    ):
        return None
    if date.absolute and name.cycle is not TimeUnit.MONTH:
        return date
    if name.cycle is not TimeUnit.WEEK or date.cycle is not TimeUnit.MONTH:
        return None
    return derived(
        date, TimeUnit.DAY, lambda day, cal: day if name.at(day.start, cal) == day else None
    )


def _vagueness(time: TimeValue) -> tuple[int, bool]:
    return (TimeUnit.YEAR + 1 - time.cycle if time.cycle else 0, time.alternative is not None)


def between(first: TimeValue, last: TimeValue) -> TimeValue | None:
    """Return the range from one time to another, resolving the vaguer end from the other."""
    if first.ranged or last.ranged:
        return None

    def forward(start: Period, calendar: CalendarSettings) -> Period | None:
        ends = [
            next((p.closing for p in found if p.closing > start.opening), None)
            for found in (occurrences(t, start.opening, 1, calendar) for t in _readings(last))
        ]
        if any(ends):
            return Period(start.opening, min(filter(None, ends)))
        end = None if last.cycle else last.at(start.start, calendar)
        return Period(end.opening, start.closing) if end else None  # given backwards

    def backward(end: Period, calendar: CalendarSettings) -> Period | None:
        starts = [latest(t, end.closing - _INSTANT, calendar) for t in _readings(first)]
        start = max((p.opening for p in starts if p), default=None)
        return Period(start, end.closing) if start else None

    lead, reach = (last, backward) if _vagueness(last) < _vagueness(first) else (first, forward)
    grain = min(first.grain, last.grain)
    return derived(lead, grain, reach)._replace(
        ranged=True,
        absolute=first.absolute or last.absolute,
        ambiguous_order=first.ambiguous_order or last.ambiguous_order,
        alternative=derived(lead.alternative, grain, reach) if lead.alternative else None,
    )


def enclosing(unit: TimeUnit, time: TimeValue) -> TimeValue:
    """Return the calendar unit that contains a time: the week of 10 April."""
    whole = derived(pinned_to_latest(time), unit, lambda p, cal: containing(p.start, unit, cal))
    return whole._replace(ranged=False)


def nth(number: int, piece: TimeValue, frame: TimeValue) -> TimeValue | None:
    """Return the nth (or last, -1) Tuesday or week of a frame, among those mostly inside it."""
    if piece.grain >= frame.grain or piece.cycle is None:
        return None
    cycle = piece.cycle

    def pick(whole: Period, calendar: CalendarSettings) -> Period | None:
        steps = (shift(whole.start, n, cycle) for n in range(-1, 370))
        found = filter(None, (piece.at(anchor, calendar) for anchor in steps))
        middles = ((p, p.start + (p.end - p.start - _INSTANT) / 2) for p in found)
        begun = takewhile(lambda pair: pair[1] < whole.end, middles)
        held = [p for p, middle in begun if middle >= whole.start]
        if not 1 <= abs(number) <= len(held):
            return None
        return held[number - 1 if number > 0 else number]

    return derived(frame, piece.grain, pick)


def each(unit: TimeUnit) -> TimeValue:
    """Return a calendar unit as a recurring time."""
    return TimeValue(lambda anchor, calendar: containing(anchor, unit, calendar), unit, unit)


def outer_stretch(duration: Duration, frame: TimeValue, *, at_end: bool) -> TimeValue | None:
    """Return the first or last part of a frame: the last three days of May."""
    _, count, unit = duration
    if unit >= frame.grain:
        return None

    def cut(whole: Period, _: CalendarSettings) -> Period:
        if at_end:
            return Period(max(whole.start, shift(whole.end, -count, unit)), whole.end)
        return Period(whole.start, min(whole.end, shift(whole.start, count, unit)))

    return derived(frame, unit, cut)._replace(ranged=True)


def portion(index: int, pieces: int, frame: TimeValue) -> TimeValue | None:
    """Return one of a frame's halves or thirds, cut at whole months, days or hours."""
    if frame.grain < TimeUnit.PART or frame.ranged or not 0 <= index < pieces:
        return None

    def cut(whole: Period, _: CalendarSettings) -> Period:
        length = whole.end - whole.start
        if frame.grain > TimeUnit.MONTH and round(length.days / 30) % pieces == 0:
            size, unit = round(length.days / 30), TimeUnit.MONTH
        elif frame.grain is TimeUnit.MONTH:
            size, unit = 30, TimeUnit.DAY
        elif frame.grain >= TimeUnit.WEEK:
            size, unit = length.days, TimeUnit.DAY
        else:
            size, unit = length // timedelta(hours=1), TimeUnit.HOUR
        start, end = (
            shift(whole.start, round(size * n / pieces), unit) for n in (index, index + 1)
        )
        if frame.grain is TimeUnit.PART:  # late evening is still evening: the pieces overlap
            start, end = start - timedelta(hours=1), end + timedelta(hours=1)
        return Period(max(start, whole.start), whole.end if index == pieces - 1 else end)

    return derived(frame, frame.grain, cut)._replace(ranged=True)


def offset(duration: Duration, direction: int, time: TimeValue) -> TimeValue | None:
    """Move a time back (-1) or forward (1) by a duration: two weeks before 9 June."""
    least, most, unit = duration
    if time.ranged or (unit in SECONDS_IN and time.grain > TimeUnit.HOUR):
        return None
    near, far = sorted((direction * least, direction * most))

    def move(period: Period, _: CalendarSettings) -> Period:
        if unit < time.grain and unit not in SECONDS_IN:  # two days before March
            edge = period.start if direction < 0 else shift(period.end, -1, unit)
            period = spanning(edge, 1, unit)
        start = shift(period.start, near, unit)
        end = shift(period.end, far, unit)
        if time.grain is TimeUnit.DAY:
            end = shift(period.start, far, unit) + ONE_DAY
        return Period(start, end, period.point and shift(period.point, near, unit))

    return derived(pinned_to_latest(time), min(time.grain, unit), move)


def beside(unit: TimeUnit, direction: int, time: TimeValue) -> TimeValue:
    """Return the unit that ends where a time starts (-1), or starts where it ends (1)."""

    def reach(period: Period, _: CalendarSettings) -> Period:
        edge = period.opening if direction < 0 else period.closing
        if unit not in SECONDS_IN and time.grain < TimeUnit.DAY:
            edge = midnight(period.start) + (direction > 0) * ONE_DAY
        start, end = sorted((edge, shift(edge, direction, unit)))
        return Period(start, end)

    return derived(pinned_to_latest(time), unit, reach)


def neighbour(recurring: TimeValue, direction: int, time: TimeValue) -> TimeValue:
    """Return the occurrence just before (-1) or after (1) a time: the Sunday before 9 June."""

    def find(period: Period, calendar: CalendarSettings) -> Period | None:
        edge: datetime = period.start if direction < 0 else period.end
        found = occurrences(recurring, edge, direction, calendar)
        return next((p for p in found if (p.start < edge) == (direction < 0)), None)

    return derived(pinned_to_latest(time), recurring.grain, find)._replace(ranged=False)
