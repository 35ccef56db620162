"""Years, quarters, months, weeks and days by name or number."""

from indexing.text.languages.time_words import (
    BREAK,
    CUE,
    CUE_OR_BREAK,
    NEVER,
    NOUN,
    SURE,
    WORD,
    TimeUnit,
)
from indexing.timeparse import compose, times
from indexing.timeparse.chart_parser import add, rule
from indexing.timeparse.numerals import FIRST_YEAR, LAST_YEAR, ParsedNumber, full_year
from indexing.timeparse.periods import MONTHS_IN
from indexing.timeparse.times import TimeValue, with_doubt


def _year(number: int, doubt: int = SURE) -> TimeValue | None:
    return times.year(number).doubted(doubt) if FIRST_YEAR <= number <= LAST_YEAR else None


def numbered_day(number: ParsedNumber, doubt: int = SURE) -> TimeValue | None:
    """A little past 31, so that "January 32" is reported rather than ignored."""
    if not 1 <= number.value <= (31 if doubt else 32) or number.digits > 2:
        return None
    return times.day_of_month(number.value).doubted(doubt)


def _division(number: int, unit: TimeUnit, doubt: int) -> TimeValue | None:
    """A numbered week, quarter or half of the year."""
    if unit is TimeUnit.WEEK:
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
add("time", "NUM day_mark", lambda n: numbered_day(n, CUE))
add(
    "time", "the NUM", lambda n: numbered_day(n, CUE | BREAK if n.digits else NEVER | BREAK), cost=1
)
add(
    "time",
    "NTH",
    lambda n: numbered_day(n, BREAK | (CUE if n.digits or n.value > 10 else NEVER)),
    cost=1,
)
add(
    "time",
    "DIVISION dash? NUM",
    lambda u, n: _division(n.value, u, NEVER if u is TimeUnit.HALF_YEAR else CUE | NOUN),
)
add(
    "time", "NUM DIVISION", lambda n, u: _division(n.value, u, NEVER) if u > TimeUnit.WEEK else None
)
add(
    "time",
    "NTH UNIT",
    lambda n, u: _division(n.value, u, BREAK | (CUE if u > TimeUnit.WEEK else NEVER)),
)


@rule("time", "UNIT number? NUM")
def _numbered(unit: TimeUnit, number: ParsedNumber) -> TimeValue | None:
    if unit is TimeUnit.YEAR:
        return _year(number.value, NOUN)
    return _division(number.value, unit, CUE | NOUN)


@rule("time", "the TIME", cost=1)
def _with_article(time: TimeValue) -> TimeValue | None:
    """An article does not make a date of "the sun" or "the march"."""
    weekday = time.cycle is TimeUnit.WEEK and time.grain is TimeUnit.DAY
    named = weekday or time.grain in (TimeUnit.MONTH, TimeUnit.YEAR)
    return None if named and time.doubt & CUE else time


def _date(month: TimeValue, number: ParsedNumber, doubt: int) -> TimeValue | None:
    day = numbered_day(number)
    return with_doubt(day and compose.inside(day, month), doubt)


@rule("date", "MONTH dash|slash|the? NUM|NTH", "MONTH comma the? NTH")
def _month_then_day(month: TimeValue, number: ParsedNumber) -> TimeValue | None:
    if number.digits:
        return _date(month, number, SURE)
    return _date(month, number, CUE_OR_BREAK if month.doubt & WORD else SURE)


@rule("date", "NUM|NTH dash|slash|dot|of? MONTH")
def _day_then_month(number: ParsedNumber, month: TimeValue) -> TimeValue | None:
    return _date(month, number, CUE_OR_BREAK if month.doubt & WORD else SURE)


add("date", "NTH of MONTH", lambda number, month: _date(month, number, SURE))


@rule("time", "NUM dash|slash MONTH dash|slash NUM")
def _date_with_short_year(
    day: ParsedNumber, month: TimeValue, year: ParsedNumber
) -> TimeValue | None:
    date = _date(month, day, SURE) if year.digits == 2 else None
    return date and compose.inside(date, times.year(full_year(year.value)))


@rule("time", "DATE comma|of? NUM")
def _date_of_last_century(date: TimeValue, year: ParsedNumber) -> TimeValue | None:
    if not 69 <= year.value <= 99:
        return None
    return with_doubt(compose.inside(date, times.year(full_year(year.value))), BREAK)


@rule("time", "WEEKDAY comma? NUM", cost=1)
def _weekday_and_number(weekday: TimeValue, number: ParsedNumber) -> TimeValue | None:
    day = numbered_day(number, BREAK)
    return with_doubt(
        day and compose.same_day(weekday, day),
        BREAK | (CUE | weekday.doubt & WORD if weekday.doubt else SURE),
    )
