"""Parse numbers, numeric dates and clock times, which all languages write alike."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from indexing.text.languages.time_words import (
    COMMON_WORD,
    NEEDS_BREAK,
    NEEDS_CUE,
    NO_NOUN_AFTER,
    ONLY_AS_PART,
    UNAMBIGUOUS,
    TimeUnit,
)
from indexing.timeparse import times
from indexing.timeparse.compose import inside
from indexing.timeparse.periods import Period, spanning
from indexing.timeparse.times import TimeValue
from indexing.timeparse.types import CalendarSettings

FIRST_YEAR, LAST_YEAR = 1900, 2099
_RATIOS = {(24, 7), (16, 9), (21, 9), (16, 10), (4, 3), (3, 2), (9, 11), (7, 11)}
_DENOMINATORS = {2, 3, 4, 5, 10}

# Left as text: most prompts hold no digit, and `re` compiles on first use.
_STAMP = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d([.,]\d{1,9})?)?(Z|[+-]\d\d:\d\d(?<=[034][05]))"
_DATE = r"(\d{1,4})([-/.])(\d{1,4})(?:\2(\d{1,4}))?(?!\d)"
_CLOCK = r"(\d\d?):(\d\d)(?::\d\d(?:\.\d+)?)?(?!\d)"


class ParsedNumber(NamedTuple):
    """A number and how many digits it was written with."""

    value: int
    digits: int = 0  # 0 when spelled out


class ClockTime(NamedTuple):
    """A time of day as written, before am or pm is resolved."""

    hour: int
    minute: int
    padded: bool  # 03:00 is never the afternoon


def full_year(number: int) -> int:
    """Expand a two-digit year to one from 1969 to 2068."""
    return number if number > 99 else number + (1900 if number >= 69 else 2000)


def read_digits(text: str, start: int, end: int) -> Iterator[tuple[int, str, Any]]:
    """Yield the end, category and value of each parse that begins with these digits."""
    digits = text[start:end]
    if len(digits) <= 6:
        yield end, "num", ParsedNumber(int(digits), len(digits))
    elif len(digits) == 8 and FIRST_YEAR <= int(digits[:4]) <= LAST_YEAR:
        yield (
            end,
            "time",
            _date(int(digits[:4]), int(digits[4:6]), int(digits[6:])).with_ambiguity(ONLY_AS_PART),
        )
    if text[end : end + 1] == ":":
        if (found := re.compile(_CLOCK).match(text, start)) and int(found[2]) < 60:
            yield found.end(), "clock", ClockTime(int(digits), int(found[2]), digits[0] == "0")
    elif text[end : end + 1] in ("-", "/", ".") and (found := re.compile(_DATE).match(text, start)):
        first, separator, second, third = found.groups()
        if separator == "/" and re.fullmatch(r"\d/", text[max(start - 2, 0) : start]):
            return  # the end of 2026/03/04 must not be parsed as a separate day-first date
        time = (
            _three_fields(first, second, third, separator)
            if third
            else _two_fields(first, second, separator)
        )
        if time:
            yield found.end(), "time", time
        stamp = re.compile(_STAMP).match(text, start)
        # With no T or seconds, "14:00-15:00" is a range and not an offset.
        if stamp and (stamp[1] or stamp[3][0] != "-" or "T" in stamp[0]):
            yield stamp.end(), "time", _moment(stamp[0])


def _moment(stamp: str) -> TimeValue:
    def locate(calendar: CalendarSettings) -> Period:
        moment = datetime.fromisoformat(stamp).astimezone(calendar.zone)
        return spanning(moment, 1, TimeUnit.HOUR)._replace(point=moment)

    return times.fixed(locate, TimeUnit.CLOCK)._replace(absolute=True)


def _date(year: int | None, month: int, day: int) -> TimeValue:
    def at(anchor: datetime, calendar: CalendarSettings) -> Period | None:
        try:
            start = datetime(year or anchor.year, month, day, tzinfo=calendar.zone)
        except ValueError:
            return None
        return spanning(start, 1, TimeUnit.DAY)

    return TimeValue(at, TimeUnit.DAY, None if year else TimeUnit.YEAR, absolute=True)


def _either_order(year: int | None, first: int, second: int, separator: str) -> TimeValue:
    month_first, day_first = _date(year, first, second), _date(year, second, first)
    if second > 12 or first == second:
        return month_first
    if first > 12 or separator == ".":  # dotted dates are day-first by convention
        return day_first
    return month_first._replace(
        at=lambda anchor, cal: (day_first if cal.day_first else month_first).at(anchor, cal),
        ambiguous_order=True,
    )


def _is_year(field: str) -> bool:
    return len(field) == 4 and FIRST_YEAR <= int(field) <= LAST_YEAR


def _three_fields(first: str, second: str, third: str, separator: str) -> TimeValue | None:
    if len(second) > 2:
        return None
    if _is_year(first) and len(third) <= 2:
        like_a_version = separator == "." and len(second + third) < 4
        date = _date(int(first), int(second), int(third))
        return date.with_ambiguity(NEEDS_CUE | COMMON_WORD if like_a_version else UNAMBIGUOUS)
    if len(first) > 2 or not (_is_year(third) or len(third) == 2):
        return None
    date = _either_order(full_year(int(third)), int(first), int(second), separator)
    if len(third) == 4:
        return date.with_ambiguity(
            NEEDS_CUE if separator == "." and len(first + second) < 3 else UNAMBIGUOUS
        )
    if min(int(first), int(second)) not in range(1, 13) or max(int(first), int(second)) > 31:
        return None
    return date.with_ambiguity({"/": NO_NOUN_AFTER, "-": NEEDS_CUE, ".": ONLY_AS_PART}[separator])


def _two_fields(first: str, second: str, separator: str) -> TimeValue | None:
    for year, month in ((first, second), (second, first)):
        if _is_year(year) and len(month) <= 2 and 1 <= int(month) <= 12:
            whole = inside(times.month(int(month)), times.year(int(year)))
            ambiguity = (
                ONLY_AS_PART
                if separator == "."
                else NO_NOUN_AFTER
                if len(month) == 2
                else NEEDS_CUE
            )
            return whole.with_ambiguity(ambiguity) if whole else None
    left, right = int(first), int(second)
    if not (1 <= min(left, right) <= 12 and max(left, right) <= 31) or len(first + second) > 4:
        return None
    date = _either_order(None, left, right, separator)
    if separator != "/":
        return date.with_ambiguity(ONLY_AS_PART) if len(first + second) == 4 else None
    fraction = left == right or (left < right and right in _DENOMINATORS)
    if first[0] != "0" and second[0] != "0" and (fraction or (left, right) in _RATIOS):
        return date.with_ambiguity(
            NEEDS_CUE | NEEDS_BREAK | (COMMON_WORD if right <= 7 or left > 12 else UNAMBIGUOUS)
        )
    return date.with_ambiguity(NO_NOUN_AFTER)
