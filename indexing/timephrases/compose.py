"""Ways to make one time out of others."""

from datetime import datetime, timedelta
from itertools import takewhile

from indexing.timephrases.periods import (
    ONE_DAY,
    SECONDS_IN,
    Period,
    Unit,
    containing,
    midnight,
    shift,
    spanning,
)
from indexing.timephrases.reading import Calendar
from indexing.timephrases.times import (
    Duration,
    Time,
    derived,
    latest,
    occurrences,
    settled,
)

_INSTANT = timedelta(microseconds=1)


def _readings(time: Time) -> list[Time]:
    return [time, time.twin] if time.twin else [time]


def _fits(inner: Time, outer: Time) -> bool:
    if outer.ranged:
        return False
    if outer.grain is Unit.PART:
        return inner.grain is Unit.CLOCK and inner.cycle is Unit.DAY
    if outer.grain is Unit.WEEKEND:
        return inner.grain is Unit.DAY and inner.cycle is Unit.WEEK
    return inner.cycle is outer.grain


def inside(inner: Time, outer: Time) -> Time | None:
    """Monday inside last week, 3 o'clock inside the afternoon, March inside 2024."""
    if not _fits(inner, outer):
        return None

    def narrow(frame: Period, calendar: Calendar) -> Period | None:
        if outer.grain in (Unit.PART, Unit.WEEKEND):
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
        ambiguous=inner.ambiguous or outer.ambiguous,
    )


def same_day(name: Time, date: Time) -> Time | None:
    """A "Friday 13th" must be a Friday; in "Friday 12 May" the date has the last word."""
    if not (name.grain is date.grain is Unit.DAY) or name.ranged or date.ranged or name.absolute:
        return None
    if date.absolute and name.cycle is not Unit.MONTH:
        return date
    if name.cycle is not Unit.WEEK or date.cycle is not Unit.MONTH:
        return None
    return derived(date, Unit.DAY, lambda day, cal: day if name.at(day.start, cal) == day else None)


def _vagueness(time: Time) -> tuple[int, bool]:
    return (Unit.YEAR + 1 - time.cycle if time.cycle else 0, time.twin is not None)


def between(first: Time, last: Time) -> Time | None:
    """From the start of one to the end of the other. The vaguer end leans on the other."""
    if first.ranged or last.ranged:
        return None

    def forward(start: Period, calendar: Calendar) -> Period | None:
        ends = [
            next((p.closing for p in found if p.closing > start.opening), None)
            for found in (occurrences(t, start.opening, 1, calendar) for t in _readings(last))
        ]
        if any(ends):
            return Period(start.opening, min(filter(None, ends)))
        end = None if last.cycle else last.at(start.start, calendar)
        return Period(end.opening, start.closing) if end else None  # given backwards

    def backward(end: Period, calendar: Calendar) -> Period | None:
        starts = [latest(t, end.closing - _INSTANT, calendar) for t in _readings(first)]
        start = max((p.opening for p in starts if p), default=None)
        return Period(start, end.closing) if start else None

    lead, reach = (last, backward) if _vagueness(last) < _vagueness(first) else (first, forward)
    grain = min(first.grain, last.grain)
    return derived(lead, grain, reach)._replace(
        ranged=True,
        absolute=first.absolute or last.absolute,
        ambiguous=first.ambiguous or last.ambiguous,
        twin=derived(lead.twin, grain, reach) if lead.twin else None,
    )


def enclosing(unit: Unit, time: Time) -> Time:
    """The week of 10 April."""
    whole = derived(settled(time), unit, lambda p, cal: containing(p.start, unit, cal))
    return whole._replace(ranged=False)


def nth(number: int, piece: Time, frame: Time) -> Time | None:
    """The 2nd Tuesday, or last (-1) week, of a frame that holds most of it."""
    if piece.grain >= frame.grain or piece.cycle is None:
        return None
    cycle = piece.cycle

    def pick(whole: Period, calendar: Calendar) -> Period | None:
        steps = (shift(whole.start, n, cycle) for n in range(-1, 370))
        found = filter(None, (piece.at(anchor, calendar) for anchor in steps))
        middles = ((p, p.start + (p.end - p.start - _INSTANT) / 2) for p in found)
        begun = takewhile(lambda pair: pair[1] < whole.end, middles)
        held = [p for p, middle in begun if middle >= whole.start]
        if not 1 <= abs(number) <= len(held):
            return None
        return held[number - 1 if number > 0 else number]

    return derived(frame, piece.grain, pick)


def each(unit: Unit) -> Time:
    return Time(lambda anchor, calendar: containing(anchor, unit, calendar), unit, unit)


def outer_stretch(duration: Duration, frame: Time, *, at_end: bool) -> Time | None:
    """The first or last three days of a frame."""
    _, count, unit = duration
    if unit >= frame.grain:
        return None

    def cut(whole: Period, _: Calendar) -> Period:
        if at_end:
            return Period(max(whole.start, shift(whole.end, -count, unit)), whole.end)
        return Period(whole.start, min(whole.end, shift(whole.start, count, unit)))

    return derived(frame, unit, cut)._replace(ranged=True)


def portion(index: int, pieces: int, frame: Time) -> Time | None:
    """One of a frame's halves or thirds, cut at whole months, days or hours."""
    if frame.grain < Unit.PART or frame.ranged or not 0 <= index < pieces:
        return None

    def cut(whole: Period, _: Calendar) -> Period:
        length = whole.end - whole.start
        if frame.grain > Unit.MONTH and round(length.days / 30) % pieces == 0:
            size, unit = round(length.days / 30), Unit.MONTH
        elif frame.grain is Unit.MONTH:
            size, unit = 30, Unit.DAY
        elif frame.grain >= Unit.WEEK:
            size, unit = length.days, Unit.DAY
        else:
            size, unit = length // timedelta(hours=1), Unit.HOUR
        start, end = (
            shift(whole.start, round(size * n / pieces), unit) for n in (index, index + 1)
        )
        if frame.grain is Unit.PART:  # late evening is still evening: the pieces overlap
            start, end = start - timedelta(hours=1), end + timedelta(hours=1)
        return Period(max(start, whole.start), whole.end if index == pieces - 1 else end)

    return derived(frame, frame.grain, cut)._replace(ranged=True)


def offset(duration: Duration, direction: int, time: Time) -> Time | None:
    """Two weeks before (-1) or after (1) a time."""
    least, most, unit = duration
    if time.ranged or (unit in SECONDS_IN and time.grain > Unit.HOUR):
        return None
    near, far = sorted((direction * least, direction * most))

    def move(period: Period, _: Calendar) -> Period:
        if unit < time.grain and unit not in SECONDS_IN:  # two days before March
            edge = period.start if direction < 0 else shift(period.end, -1, unit)
            period = spanning(edge, 1, unit)
        start = shift(period.start, near, unit)
        end = shift(period.end, far, unit)
        if time.grain is Unit.DAY:
            end = shift(period.start, far, unit) + ONE_DAY
        return Period(start, end, period.point and shift(period.point, near, unit))

    return derived(settled(time), min(time.grain, unit), move)


def beside(unit: Unit, direction: int, time: Time) -> Time:
    """The week that ends where a time starts (-1), or starts where it ends (1)."""

    def reach(period: Period, _: Calendar) -> Period:
        edge = period.opening if direction < 0 else period.closing
        if unit not in SECONDS_IN and time.grain < Unit.DAY:
            edge = midnight(period.start) + (direction > 0) * ONE_DAY
        start, end = sorted((edge, shift(edge, direction, unit)))
        return Period(start, end)

    return derived(settled(time), unit, reach)


def neighbour(recurring: Time, direction: int, time: Time) -> Time:
    """The Sunday before (-1) or after (1) a time."""

    def find(period: Period, calendar: Calendar) -> Period | None:
        edge: datetime = period.start if direction < 0 else period.end
        found = occurrences(recurring, edge, direction, calendar)
        return next((p for p in found if (p.start < edge) == (direction < 0)), None)

    return derived(settled(time), recurring.grain, find)._replace(ranged=False)
