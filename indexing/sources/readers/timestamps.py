"""Parse timestamps as people and spreadsheets write them, noting every assumption made."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from importlib import import_module

from indexing.errors import ConfigError
from indexing.settings import parse_zone
from indexing.sources.readers.json_values import checked_stamp, from_epoch, quote_value, utc_stamp

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_JOINING_WORDS = r"\b(?:de|del|le|à|às|a las?|alle|um|uhr|om|kl|den|г|года|в)\b\.?"
_HOUR_ONLY = r"(?<![\d:.+])(\d{1,2})(?= ?[ap]\.?m\b| uhr\b)|(?<= )(\d{1,2}) ?h$"
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+"
_CLOCK = (
    r"(?:t|\bat |(?<![\d:+]))(\d{1,2})[:h](\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?: ?([ap])\.?m\b\.?)?"
    r"(?: ?(z|utc|gmt)\b)?(?: ?([+-])(\d\d?)(?::?(\d\d))?\b)?(?: \([a-z ]+\))?"
)
_YEAR_LAST = r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d)"
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
# As spreadsheet days these are 1970 to 2119; as Unix seconds they would all be 1 January 1970.
_SPREADSHEET_DAYS = (25_569, 80_000)
_YEAR_1973 = 100_000_000


class TimestampParser:
    """Parses one file's timestamps. `all_times` yields them all, to resolve day/month order."""

    def __init__(
        self, zone: tzinfo, day_first: bool | None, all_times: Callable[[], Iterable[object]]
    ) -> None:
        self.notes: dict[str, None] = {}
        self._zone = zone
        self._day_first = day_first
        self._all_times = all_times
        self._orders_proven: set[bool] | None = None

    def stamp(self, value: object, column_zone: str = "") -> str:
        """Convert a value to the archive's timestamp format. Raises ValueError with the cause.

        `column_zone` is what the column's name adds in brackets, which may be a zone.
        """
        if isinstance(value, str) and value.endswith("Z"):
            try:
                return utc_stamp(value)
            except ValueError:
                pass  # not ISO, or out of range: reported below
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise ValueError(f"{quote_value(value)} is not a time")
        try:
            moment = self._parse(" ".join(str(value).lower().split()).removeprefix("'"))
            if moment.tzinfo is None and column_zone:
                moment = moment.replace(tzinfo=_named_zone(column_zone))
            if moment.tzinfo is None:
                moment = moment.replace(tzinfo=self._zone)
                name = getattr(self._zone, "key", self._zone) or "local time"
                self.notes[f"times without a zone were read as {name}"] = None
            return checked_stamp(moment)
        except _AmbiguousTimeError as error:
            raise ValueError(f"the time {quote_value(value)} {error}") from None
        except (ValueError, OverflowError):
            hint = "write it like 2026-01-31T14:05:00Z"
            raise ValueError(
                f"{quote_value(value)} is no time between 1970 and 9998: {hint}"
            ) from None

    def _parse(self, text: str) -> datetime:
        if re.fullmatch(r"(19|20)\d{6}(\d{6})?", text):
            return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
        if re.fullmatch(r"\d+([.,]\d+)?", text):
            return self._from_number(
                float(text.replace(",", ".")) if not text.isdigit() else int(text)
            )
        if re.fullmatch(r"\d([.,]\d+)?e\+?\d+", text):
            raise _AmbiguousTimeError("was rounded by a spreadsheet: save the column as text")
        if re.match(r"\d{4}-\d\d-\d\d([t ]\d\d:|$)|\d{8}t", text):
            try:
                return datetime.fromisoformat(text.upper())
            except ValueError:
                pass  # AM or PM, or a zone by name
        text = re.sub(_WEEKDAY, "", text)
        text = re.sub(_HOUR_ONLY, r"\1\2:00", text)
        text = re.sub(r"(?<= )(\d{1,2})\.(\d\d)(?= ?[ap]\.?m\b| uhr\b|$)", r"\1:\2", text)
        text = re.sub(r"(\d{1,2})[時时点] ?(\d{1,2})分", lambda m: f" {m[1]}:{m[2]:0>2}", text)
        text = " ".join(re.sub(_JOINING_WORDS, " ", text).split())
        clock = re.search(_CLOCK, text)
        if not clock:
            return self._date(text)
        day = self._date(f"{text[: clock.start()]} {text[clock.end() :]}".strip(" ,-"))
        hour, minute, second, fraction, half, utc, sign, zone_hours, zone_minutes = clock.groups()
        if half and not 0 < int(hour) <= 12:
            raise ValueError(text)
        zone: tzinfo | None = UTC if utc else None
        if sign:
            offset = timedelta(hours=int(zone_hours), minutes=int(zone_minutes or 0))
            zone = timezone(offset if sign == "+" else -offset)
        return day.replace(
            hour=int(hour) % 12 + 12 * (half == "p") if half else int(hour),
            minute=int(minute),
            second=int(second or 0),
            microsecond=int((fraction or "").ljust(6, "0")[:6]),
            tzinfo=zone,
        )

    def _from_number(self, count: float) -> datetime:
        if _SPREADSHEET_DAYS[0] <= count < _SPREADSHEET_DAYS[1]:
            self.notes["numbers such as 46000.5 were read as a spreadsheet's dates"] = None
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(count * 86_400))
        if 0 < count < _YEAR_1973:
            raise _AmbiguousTimeError("is too small to count seconds since 1970")
        return from_epoch(count)

    def _date(self, text: str) -> datetime:
        if match := re.fullmatch(r"(\d{4})[./年년-] ?(\d{1,2})[./月월-] ?(\d{1,2})[.日일]?", text):
            return datetime(*map(int, match.groups()))  # type: ignore[arg-type]
        if match := re.fullmatch(_YEAR_LAST, text):
            first, second = int(match[1]), int(match[3])
            day_first = self._is_day_first(first, second, match[2])
            day, month = (first, second) if day_first else (second, first)
            return datetime(_year(match[4]), month, day)
        words = re.findall(r"[^\W\d]+", re.sub(r"(?<=\d)(st|nd|rd|th|er)\b( of\b)?", "", text))
        numbers = re.findall(r"\d+", text)
        if len(words) == 2 and _month(words[1]) and words[0] in _foreign_names(_WEEKDAYS):
            del words[0]
        months = [_month(word) for word in words]
        if words and not months[-1] and re.fullmatch(r"[a-z]{1,3}t", words[-1]):
            raise _AmbiguousTimeError(
                "names its zone by an abbreviation: write an offset such as -05:00"
            )
        if len(months) != 1 or len(numbers) != 2:
            raise ValueError(text)
        day_text, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        return datetime(_year(year), months[0], int(day_text))

    def _is_day_first(self, first: int, second: int, separator: str) -> bool:
        if first > 12 or second > 12 or first == second:
            return first > 12
        if self._orders_proven is None:
            dates = (re.search(rf"(?<![\d./-]){_YEAR_LAST}", str(t)) for t in self._all_times())
            pairs = ((int(date[1]), int(date[3])) for date in dates if date)
            self._orders_proven = {a > 12 for a, b in pairs if (a > 12) != (b > 12)}
        if len(self._orders_proven) == 1:
            return True in self._orders_proven
        if separator == "." and not self._orders_proven:
            return True  # nobody writes month.day.year
        if self._day_first is None:
            raise _AmbiguousTimeError(
                "could be day/month or month/day: set date_order in the config, or write year first"
            )
        order = "day/month" if self._day_first else "month/day"
        self.notes[f"dates that could be read both ways were read as {order}"] = None
        return self._day_first


class _AmbiguousTimeError(ValueError):
    """A time that could only be parsed by guessing."""


def _year(text: str) -> int:
    if len(text) == 2:
        return int(text) + (1900 if int(text) >= 70 else 2000)
    return int(text)


def _month(word: str) -> int:
    names = enumerate(_MONTHS.split(), 1)
    english = next((n for n, name in names if len(word) >= 3 and name.startswith(word)), 0)
    return english or _foreign_names(_MONTHS).get(word, 0)


@cache
def _foreign_names(english: str) -> dict[str, int]:
    """Return the number of each month's or weekday's name in lmem's languages; 0 if they differ."""
    from indexing.text.languages import all_languages

    numbers: dict[str, int] = {}
    for language in all_languages():
        with suppress(ImportError):
            info = import_module(f"dateparser.data.date_translation_data.{language.code}").info
            for number, name in enumerate(english.split(), 1):
                for word in (word.rstrip(".") for word in info[name] if len(word) >= 2):
                    numbers[word] = number if numbers.get(word, number) == number else 0
    return numbers


@lru_cache(maxsize=16)
def _named_zone(name: str) -> tzinfo | None:
    """Return the zone in a column's name, or None for a remark such as "local" or "ms"."""
    is_abbreviation = re.fullmatch(r"[A-Z]{1,3}T", name) and name != "GMT"
    if not is_abbreviation:
        with suppress(ConfigError):
            return parse_zone(name)
    if is_abbreviation or re.search(r"(?i)utc|gmt|pacific|eastern|central|mountain", name):
        raise _AmbiguousTimeError(f"is under the zone {name}: write an offset such as (UTC-05:00)")
    return None


def is_time(text: str) -> bool:
    """Return True if a text is a date, with or without a time of day, however ambiguous."""
    if len(re.findall(r"\d+", text)) < 2 or re.fullmatch(r"\d+[.,]\d+", text):
        return False
    try:
        TimestampParser(UTC, True, tuple).stamp(text)
    except ValueError as error:
        return "abbreviation" in str(error)
    return True
