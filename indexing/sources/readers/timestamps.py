"""Parse timestamps as people and spreadsheets write them, noting every assumption made."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from indexing.sources.readers.json_values import checked_stamp, from_epoch, quote_value, utc_stamp

_MONTHS = "january february march april may june july august september october november december"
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

    def stamp(self, value: object) -> str:
        """Convert a value to the archive's timestamp format. Raises ValueError with the cause."""
        if isinstance(value, str) and value.endswith("Z"):
            try:
                return utc_stamp(value)
            except ValueError:
                pass  # not ISO, or out of range: reported below
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise ValueError(f"{quote_value(value)} is not a time")
        try:
            moment = self._parse(" ".join(str(value).lower().split()).removeprefix("'"))
            if moment.tzinfo is None:
                moment = moment.replace(tzinfo=self._zone)
                self.notes[f"times without a zone were read as {self._zone}"] = None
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
        if match := re.fullmatch(r"(\d{4})[./年-] ?(\d{1,2})[./月-] ?(\d{1,2})[.日]?", text):
            return datetime(*map(int, match.groups()))  # type: ignore[arg-type]
        if match := re.fullmatch(_YEAR_LAST, text):
            first, second = int(match[1]), int(match[3])
            day_first = self._is_day_first(first, second, match[2])
            day, month = (first, second) if day_first else (second, first)
            return datetime(_year(match[4]), month, day)
        words = re.findall(r"[^\W\d]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b( of\b)?", "", text))
        numbers = re.findall(r"\d+", text)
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
    return next((n for n, name in names if len(word) >= 3 and name.startswith(word)), 0)
