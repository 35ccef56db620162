"""The rules that build phrases out of words. They are the same for every language.

Word order is a matter of category: "hace" is an `ago_first` and "ago" an `ago`.
languages/table.py lists the categories.
"""

from indexing.timephrases import compose, times
from indexing.timephrases.chart import Grammar
from indexing.timephrases.doubts import (
    ALONE,
    BREAK,
    CUE,
    CUE_OR_BREAK,
    NEVER,
    NOUN,
    SURE,
    TRAILING,
    WORD,
)
from indexing.timephrases.numerals import FIRST_YEAR, LAST_YEAR, Clock, Number, full_year
from indexing.timephrases.periods import MONTHS_IN, SECONDS_IN, Period, Unit, shift, spanning
from indexing.timephrases.times import Duration, OpenTime, Sessions, Time

GRAMMAR = Grammar()
add, rule = GRAMMAR.add, GRAMMAR.rule

Count = tuple[int, int]
_SMALLER = {
    (Unit.HOUR, Unit.MINUTE): 60,
    (Unit.DAY, Unit.HOUR): 24,
    (Unit.WEEK, Unit.DAY): 7,
    (Unit.YEAR, Unit.MONTH): 12,
}


def _with(time: Time | None, doubt: int) -> Time | None:
    return time.doubted(doubt) if time else None


# Numbers


def _sum(large: int, small: int) -> int | None:
    """Twenty and five, a hundred and twelve, dix and sept."""
    place = next((p for p in (1000, 100, 10) if large and large % p == 0), 0)
    return large + small if 0 < small < (20 if large in (60, 80) else place) else None


add("spelled", "SCALE", lambda scale: scale)
add("spelled", "SPELLED SCALE", lambda n, scale: n * scale if 1 < n < min(scale, 21) else None)
add("spelled", "SPELLED dash|plus? SPELLED", _sum)
add("spelled", "DIGIT", lambda digit: digit)
add("digits", "DIGIT|DIGITS DIGIT", lambda n, digit: n * 10 + digit if n < 1000 else None)
add("num", "SPELLED|DIGITS", Number)
add("nth", "NUM nth_mark", lambda number: number)
add("nth", "nth_first NUM", lambda number: number)
add("nth", "SPELLED dash|plus? NTH", lambda a, b: (n := _sum(a, b.value)) and Number(n))
add(
    "nth",
    "NTH NTH",
    lambda a, b: Number(n) if (n := _sum(a.value, b.value)) and not a.digits else None,
)
add("count", "NUM", lambda n: (n.value, n.value))
add("count", "NUM to|or NUM", lambda a, b: (a.value, b.value) if a.value < b.value else None)
add("duration", "COUNT dash? UNIT", lambda count, unit: Duration(*count, unit))


@rule("duration", "DURATION and|comma? DURATION")
def _longer(large: Duration, small: Duration) -> Duration | None:
    factor = _SMALLER.get((large.unit, small.unit))
    total = factor and large.most * factor + small.most
    return Duration(total, total, small.unit) if total else None


# Names of years, months, weeks and days


def _year(number: int, doubt: int = SURE) -> Time | None:
    return times.year(number).doubted(doubt) if FIRST_YEAR <= number <= LAST_YEAR else None


def _day(number: Number, doubt: int = SURE) -> Time | None:
    """A little past 31, so that "January 32" is reported rather than ignored."""
    if not 1 <= number.value <= (31 if doubt else 32) or number.digits > 2:
        return None
    return times.day_of_month(number.value).doubted(doubt)


def _division(number: int, unit: Unit, doubt: int) -> Time | None:
    """A numbered week, quarter or half of the year."""
    if unit is Unit.WEEK:
        return times.iso_week(number).doubted(doubt) if 1 <= number <= 53 else None
    size = MONTHS_IN.get(unit, 0)
    if size not in (3, 6) or not 1 <= number * size <= 12:
        return None
    return times.months((number - 1) * size + 1, size, unit).doubted(doubt)


add("time", "MONTH|WEEKDAY|WEEKEND|SEASON|PART|NOON|NOW|YEAR|DATE", lambda time: time)
add("time", "SHIFTED|NTH_PART|NTH_WEEKEND|RECENT", lambda time: time)
add("year", "NUM", lambda n: _year(n.value, CUE | WORD | (NOUN if n.value % 100 else BREAK)))
add("year", "SPELLED SPELLED", lambda a, b: _year(a * 100 + b, CUE | NOUN) if 9 < b < 100 else None)
add("year", "apostrophe NUM", lambda n: _year(full_year(n.value), NEVER) if n.digits == 2 else None)
add("year", "NUM year_mark", lambda n: _year(n.value, NOUN))
add("year", "NUM year_mark", lambda n: _year(full_year(n.value), NEVER) if n.digits == 2 else None)
add("year", "ERA NUM year_mark", lambda era, n: _year(era + n.value - 1))
add("month", "NUM month_mark", lambda n: times.month(n.value) if 1 <= n.value <= 12 else None)
add("time", "NUM day_mark", lambda n: _day(n, CUE))
add("time", "the NUM", lambda n: _day(n, CUE | BREAK if n.digits else NEVER | BREAK), cost=1)
add("time", "NTH", lambda n: _day(n, BREAK | (CUE if n.digits or n.value > 10 else NEVER)), cost=1)
add("time", "DIVISION dash? NUM", lambda unit, n: _division(n.value, unit, CUE | NOUN))
add("time", "NUM DIVISION", lambda n, u: _division(n.value, u, NEVER) if u > Unit.WEEK else None)
add(
    "time",
    "NTH UNIT",
    lambda n, u: _division(n.value, u, BREAK | (CUE if u > Unit.WEEK else NEVER)),
)


@rule("time", "UNIT number? NUM")
def _numbered(unit: Unit, number: Number) -> Time | None:
    if unit is Unit.YEAR:
        return _year(number.value, NOUN)
    if unit is Unit.DAY:
        return _day(number, ALONE | BREAK)
    return _division(number.value, unit, CUE | NOUN)


@rule("time", "the TIME", cost=1)
def _with_article(time: Time) -> Time | None:
    """ "The sun" and "the march" are no more dates for their article."""
    named = (time.cycle is Unit.WEEK and time.grain is Unit.DAY) or time.grain >= Unit.MONTH
    if time.doubt & CUE and named and time.grain not in (Unit.SEASON, Unit.QUARTER):
        return None
    return time


def _date(month: Time, number: Number, doubt: int) -> Time | None:
    day = _day(number)
    return _with(day and compose.inside(day, month), doubt)


@rule("date", "MONTH dash|slash|the? NUM|NTH", "MONTH comma the? NTH")
def _month_then_day(month: Time, number: Number) -> Time | None:
    if number.digits:
        return _date(month, number, SURE)
    return _date(month, number, CUE_OR_BREAK if month.doubt & WORD else SURE)


@rule("date", "NUM|NTH dash|slash|dot|of? MONTH")
def _day_then_month(number: Number, month: Time) -> Time | None:
    return _date(month, number, CUE_OR_BREAK if month.doubt & WORD else SURE)


add("date", "NTH of MONTH", lambda number, month: _date(month, number, SURE))


@rule("time", "NUM dash|slash MONTH dash|slash NUM")
def _date_with_short_year(day: Number, month: Time, year: Number) -> Time | None:
    date = _date(month, day, SURE) if year.digits == 2 else None
    return date and compose.inside(date, times.year(full_year(year.value)))


@rule("time", "DATE comma|of? NUM")
def _date_of_last_century(date: Time, year: Number) -> Time | None:
    if not 69 <= year.value <= 99:
        return None
    return _with(compose.inside(date, times.year(full_year(year.value))), BREAK)


@rule("time", "WEEKDAY comma? NUM", cost=1)
def _weekday_and_number(weekday: Time, number: Number) -> Time | None:
    day = _day(number, BREAK)
    return _with(day and compose.same_day(weekday, day), BREAK | (CUE if weekday.doubt else SURE))


# Clock times


def _hour(number: Number, minute: int = 0) -> Clock | None:
    padded = number.digits == 2 and number.value < 10
    return Clock(number.value, minute, padded) if number.digits <= 2 and minute < 60 else None


def _clock(clock: Clock | None, doubt: int) -> Time | None:
    if clock is None or clock.hour > 24:
        return None
    return times.clock(clock.hour, clock.minute, either_half=not clock.padded).doubted(doubt)


@rule("time", "CLOCK|NUM MERIDIEM")
def _twelve_hour_clock(clock: Clock | Number, noon: int) -> Time | None:
    hour, minute = (clock.value, 0) if isinstance(clock, Number) else clock[:2]
    return times.clock(hour % 12 + noon, minute).doubted(ALONE) if hour <= 23 else None


add("clock", "NUM hour_mark", _hour)
add("clock", "NUM hour_mark NUM minute_mark?", lambda hour, minute: _hour(hour, minute.value))
add("clock", "NUM hour_mark? MINUTES", _hour)
add("clock", "MINUTES_FIRST NUM", lambda minutes, hour: _hour(hour, minutes))
add(
    "time",
    "NUM dot NUM MERIDIEM",
    lambda h, m, noon: (
        _twelve_hour_clock(Clock(h.value, m.value, False), noon)
        if m.digits == 2 and m.value < 60
        else None
    ),
)
add("time", "CLOCK", lambda clock: _clock(clock, ALONE | WORD))
add("time", "at|around NUM", lambda number: _clock(_hour(number), NEVER | BREAK), cost=1)
add(
    "time",
    "NUM in|of the? PART",
    lambda n, part: _with((t := _clock(_hour(n), SURE)) and compose.inside(t, part), ALONE),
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


# Counting from now

add("time", "about? DURATION ago", times.ago)
add("time", "ago_first about? DURATION", times.ago)
add("time", "DURATION", lambda duration: times.ago(duration).doubted(NEVER | ALONE), cost=3)
add("time", "past|last s? DURATION", lambda d: times.past(d) if d.most else None)
add("time", "DURATION past_after|last_after", lambda d: times.past(d) if d.most > 1 else None)
add("time", "COUNT past|last UNIT", lambda count, unit: times.past(Duration(*count, unit)))
add("time", "since DURATION", times.past)
add("time", "NTH_BACK UNIT", lambda n, unit: times.shifted(unit, n) if unit >= Unit.DAY else None)
add("time", "UNIT before_last", lambda unit: times.shifted(unit, -2) if unit >= Unit.DAY else None)
add("time", "UNIT to_date", lambda unit: _relative(unit, 0))
add("recurring", "MONTH|WEEKDAY|WEEKEND|SEASON|PART|DATE", lambda time: time)
add("time", "COUNT RECURRING ago", lambda count, time: _relative(time, -count[0]))
add("time", "ago_first COUNT RECURRING", lambda count, time: _relative(time, -count[0]))
add("time", "RECURRING before_last", lambda time: _relative(time, -2))
add("time", "this UNIT|RECURRING", lambda what: _relative(what, 0))
add("time", "last s? UNIT|RECURRING", lambda what: _relative(what, -1))
add("time", "next UNIT|RECURRING", lambda what: _relative(what, 1))
add("time", "UNIT|RECURRING this_after", lambda what: _relative(what, 0))
add("time", "UNIT|RECURRING last_after", lambda what: _relative(what, -1))
add("time", "UNIT|RECURRING next_after", lambda what: _relative(what, 1))
add("time", "past RECURRING", lambda time: _relative(time, -1))


def _relative(what: Unit | Time, count: int) -> Time | None:
    if isinstance(what, Time):
        # "This may fail" and "the last sun rays" are words; "last May taxes" is not.
        wary = what.doubt & (WORD | NEVER) and (count == 0 or what.grain is Unit.DAY)
        return times.counted_from_now(what, count).doubted(BREAK if wary else SURE)
    if what in SECONDS_IN:
        return _past_unit(what) if count < 0 else None
    return times.shifted(what, count).doubted(CUE | BREAK if what is Unit.DAY else SURE)


@rule("time", "past UNIT")
def _past_unit(unit: Unit) -> Time:
    """ "At the last minute" and "on the last day" are seldom about now."""
    return times.past(Duration(1, 1, unit)).doubted(
        SURE if unit > Unit.DAY or unit is Unit.HOUR else ALONE
    )


@rule("time", "earlier in? TIME", "TIME s? earlier_last")
def _earlier(time: Time) -> Time | None:
    return None if time.doubt else time._replace(earlier=time.grain <= Unit.DAY)


# One time inside another


def _joined(first: Time, second: Time) -> Time | None:
    """Two times side by side, in whichever order makes sense."""
    if (first.doubt | second.doubt) & (NEVER | ALONE) == NEVER | ALONE and Unit.DAY not in (
        first.cycle,
        second.cycle,
    ):
        return None
    for inner, outer in ((first, second), (second, first)):
        if outer.doubt & NEVER and outer.grain is not Unit.YEAR:
            continue
        if inner.cycle is Unit.MONTH and outer.doubt:
            continue  # "second may": the rules for dates know better
        if time := compose.inside(inner, outer) or compose.same_day(inner, outer):
            return time.doubted(_joint_doubt(first, second, time))
    return None


def _joint_doubt(first: Time, second: Time, whole: Time) -> int:
    doubt = second.doubt & TRAILING
    if second.grain is Unit.YEAR or (second.grain is Unit.PART and not first.doubt):
        doubt = doubt and NOUN
    if second.doubt & WORD and second.grain >= Unit.DAY and second.grain is not Unit.YEAR:
        doubt |= BREAK  # "error 2024 may occur"
    if whole.cycle is Unit.DAY:  # still no day named
        doubt |= ALONE if first.doubt and second.doubt else SURE
    elif whole.cycle is Unit.MONTH and first.doubt and second.doubt & (NEVER | ALONE):
        doubt |= first.doubt & (CUE | NEVER)  # "the second night"
    return doubt


@rule("time", "TIME comma|dash|slash|dot|t|s? TIME", "TIME comma? in|of TIME")
def _narrowed(first: Time, second: Time) -> Time | None:
    # In "November to February 2017" the year is February's, so ranges stay outermost.
    if any(
        time.ranged and time.cycle is Unit.YEAR and time.grain >= Unit.DAY
        for time in (first, second)
    ):
        return None
    return _joined(first, second)


add(
    "frame",
    "TIME",
    lambda time: None if time.doubt & NEVER and time.grain is not Unit.SEASON else time,
)
add("frame", "the? UNIT", lambda u: times.shifted(u, 0).doubted(ALONE) if u > Unit.DAY else None)
add("piece", "UNIT", lambda unit: compose.each(unit) if unit >= Unit.DAY else None)
add("piece", "WEEKDAY|WEEKEND", lambda time: time)
add("place", "NTH", lambda number: number.value)
add("place", "final", lambda: -1)


def _framed(time: Time | None, frame: Time) -> Time | None:
    doubt = frame.doubt & TRAILING
    if frame.doubt & ALONE and frame.grain is not Unit.YEAR:
        doubt |= ALONE  # "the first Monday of the month" is a schedule
    elif frame.doubt & WORD and frame.grain is not Unit.YEAR:
        doubt |= CUE_OR_BREAK
    return _with(time, doubt)


@rule("time", "PLACE PIECE of|in FRAME", "PLACE PIECE YEAR")
def _nth_of(place: int, piece: Time, frame: Time) -> Time | None:
    return _framed(compose.nth(place, piece, frame), frame)


@rule("time", "PLACE DURATION of|in FRAME")
def _stretch_of(place: int, duration: Duration, frame: Time) -> Time | None:
    stretch = compose.outer_stretch(duration, frame, at_end=place < 0)
    return _framed(stretch, frame) if abs(place) == 1 else None


@rule("time", "PLACE half of? FRAME")
def _half_of(place: int, frame: Time) -> Time | None:
    return _framed(compose.portion(1 if place < 0 else place - 1, 2, frame), frame)


@rule("time", "PORTION dash|of|in? FRAME")
def _portion_of(portion: tuple[int, int], frame: Time) -> Time | None:
    time = _framed(compose.portion(*portion, frame), frame)
    return _with(time, ALONE) if frame.doubt & ALONE else time


add("time", "TIME s? PLACE s? PIECE", lambda frame, place, piece: _nth_of(place, piece, frame))
add("time", "TIME s? PLACE s? DURATION", lambda frame, place, d: _stretch_of(place, d, frame))
add("time", "TIME s? PORTION_LAST", lambda frame, portion: _portion_of(portion, frame))


@rule("time", "UNIT|WEEKEND of TIME")
def _whole(unit: Unit | Time, time: Time) -> Time | None:
    """The week of the 18th, the weekend of 4 July, the month of May."""
    if time.doubt & NEVER or time.ranged:
        return None
    if isinstance(unit, Time):
        weekend = compose.inside(unit, compose.enclosing(Unit.WEEK, time))
        return _with(weekend, time.doubt & TRAILING) if time.grain is Unit.DAY else None
    if unit is time.grain and time.absolute:
        return time.doubted(time.doubt & TRAILING)
    if unit is Unit.WEEK and time.grain is Unit.DAY:
        return compose.enclosing(unit, time).doubted(time.doubt & TRAILING)
    return None


add("time", "TIME s UNIT|WEEKEND", lambda time, unit: _whole(unit, time))


@rule("time", "UNIT BOUNDED in? TIME")
def _bounded(unit: Unit, direction: int, time: Time) -> Time | None:
    """The week beginning, or ending, on a day."""
    if time.grain is not Unit.DAY or unit <= Unit.DAY or time.doubt & NEVER:
        return None
    return times.derived(
        times.settled(time),
        unit,
        lambda day, _: spanning(day.start if direction > 0 else shift(day.end, -1, unit), 1, unit),
    )


# Counting from another time


def _anchored(time: Time | None, anchor: Time) -> Time | None:
    if anchor.doubt & (NEVER | ALONE):
        return None
    return _with(time, anchor.doubt & TRAILING)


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


add("time", "TIME s DURATION DIRECTION_LAST", lambda anchor, d, way: _offset(d, way, anchor))
add("time", "TIME s DIRECTION_LAST s? UNIT|RECURRING", lambda t, way, what: _next_to(what, way, t))


@rule("time", "not TIME comma? but one_before")
def _not_that_time(time: Time) -> Time | None:
    if time.grain not in (Unit.DAY, Unit.WEEKEND, Unit.WEEK, Unit.MONTH, Unit.YEAR):
        return None
    # The one before last Tuesday is a week earlier.
    return compose.offset(Duration(1, 1, max(time.grain, Unit.WEEK)), -1, time)


# Ranges


def _like(number: Number, other: Time) -> Time | None:
    """A bare number at one end of a range is of the same kind as the other end."""
    if other.grain is Unit.CLOCK:
        return _clock(_hour(number), SURE)
    if other.grain is Unit.DAY and (other.absolute or other.cycle is Unit.MONTH):
        return _day(number)
    return None


@rule("range", "TIME|NUM to TIME|NUM", cost=1)
@rule("pair", "TIME|NUM and TIME|NUM", cost=1)
def _range(first: Time | Number, last: Time | Number) -> Time | None:
    if isinstance(first, Number):
        if isinstance(last, Number):
            start, end = _clock(_hour(first), SURE), _clock(_hour(last), SURE)
            return _with(start and end and compose.between(start, end), NEVER | BREAK)
        start = _like(first, last)
        return _with(start and compose.between(start, last), last.doubt)
    if isinstance(last, Number):
        end = _like(last, first)
        doubt = first.doubt | (NOUN if first.absolute else BREAK)
        return _with(end and compose.between(first, end), doubt)
    if {first.cycle, last.cycle} == {Unit.WEEK, Unit.YEAR} and last.grain is Unit.MONTH:
        return None  # "de lunes a mar" ends on a Tuesday
    return _with(compose.between(first, last), _range_doubt(first, last))


def _range_doubt(first: Time, last: Time) -> int:
    loose = [time for time in (first, last) if time.doubt & NEVER]
    if any(time.doubt & ALONE or (time.absolute and time.grain is Unit.DAY) for time in loose):
        return NEVER | ALONE
    if len(loose) == 2:
        return NEVER
    doubt = last.doubt & TRAILING
    if first.doubt & (CUE | ALONE) and last.doubt & (CUE | ALONE):
        if first.grain is not last.grain:
            return doubt | ALONE | ((first.doubt | last.doubt) & WORD)
        return doubt if first.grain is Unit.MONTH else doubt | CUE
    return doubt | (BREAK if last.doubt & WORD and last.cycle is Unit.WEEK else SURE)


add("time", "RANGE", lambda time: time)


@rule("time", "from|since RANGE", "between RANGE|PAIR", "RANGE|PAIR s? range_end")
def _announced(time: Time) -> Time:
    return time.doubted(time.doubt & ~CUE)


@rule("time", "NUM from RANGE", "NUM between PAIR", cost=2)
def _day_and_hours(number: Number, hours: Time) -> Time | None:
    day = _day(number) if hours.cycle is Unit.DAY else None
    return _with(day and compose.inside(hours, day), ALONE)


def _open(time: Time, side: str) -> OpenTime | None:
    if time.doubt & NEVER or (time.doubt & ALONE and time.grain is not Unit.CLOCK):
        return None
    return OpenTime(time, side, time.doubt & TRAILING)


add("open", "since TIME", lambda time: _open(time, "since"))
add("open", "until TIME", lambda time: _open(time, "until"))
add("open", "DIRECTION TIME", lambda way, time: _open(time, "before" if way < 0 else "after"))
add("open", "from? TIME SIDE_LAST", _open, cost=2)


@rule("time", "TIME comma|s? OPEN")
def _rest_of_day(day: Time, hours: OpenTime) -> Time | None:
    """Yesterday after 3pm."""
    within = compose.inside(hours.time, day) if hours.time.cycle is Unit.DAY else None
    if within is None or day.doubt & (NEVER | ALONE):
        return None
    edge = times.derived(within, Unit.CLOCK, lambda p, _: _edge(p, hours.side))
    onward = hours.side in ("since", "after")
    both = compose.between(edge, day) if onward else compose.between(day, edge)
    return _with(both, hours.doubt)


def _edge(period: Period, side: str) -> Period:
    return period._replace(point=period.opening if side in ("since", "before") else period.closing)


# Sessions


def _sessions(first: int, last: int) -> Sessions:
    return Sessions(min(first, last), max(first, last), NOUN)


def _numbered_sessions(first: Number, last: Number | None = None) -> Sessions | None:
    numbers = (first.value, (last or first).value)
    return _sessions(*numbers) if min(numbers) >= 1 and max(numbers) < FIRST_YEAR else None


@rule("sessions", "from|between? SESSIONS to SESSIONS", "between SESSIONS and SESSIONS")
def _session_range(first: Sessions, last: Sessions) -> Sessions | None:
    if (first.first > 0) != (last.last > 0):
        return Sessions(first.first, last.last, NOUN) if first.first > 0 else None
    return _sessions(min(first.first, last.first), max(first.last, last.last))


@rule("sessions", "not SESSIONS comma? but one_before", "session before_that SESSIONS")
def _session_before(sessions: Sessions) -> Sessions | None:
    return None if sessions.first == 1 else _sessions(sessions.first - 1, sessions.first - 1)


def _latest_sessions(count: Count) -> Sessions | None:
    return _sessions(-count[1], -1) if count[1] else None


add("sessions", "the|our SESSIONS", lambda sessions: sessions)
add("sessions", "SESSIONS range_end", lambda sessions: sessions)
add("sessions", "SESSIONS s session", lambda sessions: sessions)
add("sessions", "NTH s? session", _numbered_sessions)
add("sessions", "session number? NUM", _numbered_sessions)
add("sessions", "session number? NUM to|and NUM", _numbered_sessions)
add("sessions", "session from|between NUM to|and NUM", _numbered_sessions)
add("sessions", "NTH to|and the|our? NTH s? session", _numbered_sessions)
add("sessions", "NTH session to the? NTH", _numbered_sessions)
add("sessions", "between SESSIONS", lambda sessions: sessions)
add(
    "sessions",
    "NTH COUNT session",
    lambda n, c: _sessions(1, c[1]) if n.value == 1 <= c[1] else None,
)
add(
    "sessions",
    "COUNT NTH session",
    lambda c, n: _sessions(1, c[1]) if n.value == 1 <= c[1] else None,
)
add("sessions", "this session", lambda: _sessions(0, 0))
add("sessions", "session this_after", lambda: _sessions(0, 0))
add("sessions", "last|past|latest s? session", lambda: _sessions(-1, -1))
add("sessions", "session last_after", lambda: _sessions(-1, -1))
add("sessions", "session before_last", lambda: _sessions(-2, -2))
add("sessions", "NTH_BACK session", lambda back: _sessions(back, back))
add("sessions", "NTH dash? to? dash? final session", lambda n: _sessions(-n.value, -n.value))
add("sessions", "last|past|latest s? COUNT s? session", _latest_sessions)
add("sessions", "COUNT last|past session", _latest_sessions)
add("sessions", "COUNT session ago", lambda count: _sessions(-count[1], -count[0]))
add("sessions", "ago_first COUNT session", lambda count: _sessions(-count[1], -count[0]))
