"""Rules for years, quarters, months, weeks and days, by name or number."""

from indexing.text.languages.time_words import (
    COMMON_WORD,
    NEEDS_BREAK,
    NEEDS_CUE,
    NEEDS_CUE_OR_BREAK,
    NO_NOUN_AFTER,
    ONLY_AS_PART,
    UNAMBIGUOUS,
    TimeUnit,
)
from indexing.timeparse import compose, times
from indexing.timeparse.chart_parser import add, rule
from indexing.timeparse.numerals import FIRST_YEAR, LAST_YEAR, ParsedNumber, full_year
from indexing.timeparse.periods import MONTHS_IN
from indexing.timeparse.times import TimeValue, flag_ambiguity


def _year(number: int, ambiguity: int = UNAMBIGUOUS) -> TimeValue | None:
    return (
        times.year(number).with_ambiguity(ambiguity) if FIRST_YEAR <= number <= LAST_YEAR else None
    )


def numbered_day(number: ParsedNumber, ambiguity: int = UNAMBIGUOUS) -> TimeValue | None:
    """Return a day of the month. 32 is accepted so that "January 32" is reported, not ignored."""
    if not 1 <= number.value <= (31 if ambiguity else 32) or number.digits > 2:
        return None
    return times.day_of_month(number.value).with_ambiguity(ambiguity)


def _division(number: int, unit: TimeUnit, ambiguity: int) -> TimeValue | None:
    """Return a numbered week, quarter or half of the year."""
    if unit is TimeUnit.WEEK:
        return times.iso_week(number).with_ambiguity(ambiguity) if 1 <= number <= 53 else None
    size = MONTHS_IN.get(unit, 0)
    if size not in (3, 6) or not 1 <= number * size <= 12:
        return None
    return times.months((number - 1) * size + 1, size, unit).with_ambiguity(ambiguity)


add("time", "MONTH|WEEKDAY|WEEKEND|SEASON|PART|NOON|NOW|YEAR|DATE", lambda time: time)
add("time", "SHIFTED|NTH_PART|NTH_WEEKEND|RECENT", lambda time: time)
add(
    "year",
    "NUM",
    lambda n: _year(
        n.value, NEEDS_CUE | COMMON_WORD | (NO_NOUN_AFTER if n.value % 100 else NEEDS_BREAK)
    ),
)
add(
    "year",
    "SPELLED SPELLED",
    lambda a, b: _year(a * 100 + b, NEEDS_CUE | NO_NOUN_AFTER) if 9 < b < 100 else None,
)
add(
    "year",
    "apostrophe NUM",
    lambda n: _year(full_year(n.value), ONLY_AS_PART) if n.digits == 2 else None,
)
add("year", "NUM year_mark", lambda n: _year(n.value, NO_NOUN_AFTER))
add(
    "year",
    "NUM year_mark",
    lambda n: _year(full_year(n.value), ONLY_AS_PART) if n.digits == 2 else None,
)
add("year", "ERA NUM year_mark", lambda era, n: _year(era + n.value - 1))
add("month", "NUM month_mark", lambda n: times.month(n.value) if 1 <= n.value <= 12 else None)
add("time", "NUM day_mark", lambda n: numbered_day(n, NEEDS_CUE))
add(
    "time",
    "the NUM",
    lambda n: numbered_day(n, NEEDS_CUE | NEEDS_BREAK if n.digits else ONLY_AS_PART | NEEDS_BREAK),
    cost=1,
)
add(
    "time",
    "NTH",
    lambda n: numbered_day(
        n, NEEDS_BREAK | (NEEDS_CUE if n.digits or n.value > 10 else ONLY_AS_PART)
    ),
    cost=1,
)
add(
    "time",
    "DIVISION dash? NUM",
    lambda u, n: _division(
        n.value, u, ONLY_AS_PART if u is TimeUnit.HALF_YEAR else NEEDS_CUE | NO_NOUN_AFTER
    ),
)
add(
    "time",
    "NUM DIVISION",
    lambda n, u: _division(n.value, u, ONLY_AS_PART) if u > TimeUnit.WEEK else None,
)
add(
    "time",
    "NTH UNIT",
    lambda n, u: _division(
        n.value, u, NEEDS_BREAK | (NEEDS_CUE if u > TimeUnit.WEEK else ONLY_AS_PART)
    ),
)


@rule("time", "UNIT number? NUM")
def _numbered(unit: TimeUnit, number: ParsedNumber) -> TimeValue | None:
    if unit is TimeUnit.YEAR:
        return _year(number.value, NO_NOUN_AFTER)
    return _division(number.value, unit, NEEDS_CUE | NO_NOUN_AFTER)


@rule("time", "the TIME", cost=1)
def _with_article(time: TimeValue) -> TimeValue | None:
    """Accept "the" before a time, except in cases like "the sun" and "the march"."""
    weekday = time.cycle is TimeUnit.WEEK and time.grain is TimeUnit.DAY
    named = weekday or time.grain in (TimeUnit.MONTH, TimeUnit.YEAR)
    return None if named and time.ambiguity & NEEDS_CUE else time


def _date(month: TimeValue, number: ParsedNumber, ambiguity: int) -> TimeValue | None:
    day = numbered_day(number)
    return flag_ambiguity(day and compose.inside(day, month), ambiguity)


@rule("date", "MONTH dash|slash|the? NUM|NTH", "MONTH comma the? NTH")
def _month_then_day(month: TimeValue, number: ParsedNumber) -> TimeValue | None:
    if number.digits:
        return _date(month, number, UNAMBIGUOUS)
    return _date(
        month, number, NEEDS_CUE_OR_BREAK if month.ambiguity & COMMON_WORD else UNAMBIGUOUS
    )


@rule("date", "NUM|NTH dash|slash|dot|of? MONTH")
def _day_then_month(number: ParsedNumber, month: TimeValue) -> TimeValue | None:
    return _date(
        month, number, NEEDS_CUE_OR_BREAK if month.ambiguity & COMMON_WORD else UNAMBIGUOUS
    )


add("date", "NTH of MONTH", lambda number, month: _date(month, number, UNAMBIGUOUS))


@rule("time", "NUM dash|slash MONTH dash|slash NUM")
def _date_with_short_year(
    day: ParsedNumber, month: TimeValue, year: ParsedNumber
) -> TimeValue | None:
    date = _date(month, day, UNAMBIGUOUS) if year.digits == 2 else None
    return date and compose.inside(date, times.year(full_year(year.value)))


@rule("time", "DATE comma|of? NUM")
def _date_of_last_century(date: TimeValue, year: ParsedNumber) -> TimeValue | None:
    if not 69 <= year.value <= 99:
        return None
    return flag_ambiguity(compose.inside(date, times.year(full_year(year.value))), NEEDS_BREAK)


@rule("time", "WEEKDAY comma? NUM", cost=1)
def _weekday_and_number(weekday: TimeValue, number: ParsedNumber) -> TimeValue | None:
    day = numbered_day(number, NEEDS_BREAK)
    return flag_ambiguity(
        day and compose.same_day(weekday, day),
        NEEDS_BREAK
        | (NEEDS_CUE | weekday.ambiguity & COMMON_WORD if weekday.ambiguity else UNAMBIGUOUS),
    )
