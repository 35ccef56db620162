"""The time parser's inputs and results. Kept apart from the grammar for start-up time."""

from datetime import date, datetime, tzinfo

from msgspec import Struct


class CalendarSettings(Struct, frozen=True):
    """The current time, zone and calendar conventions that a phrase is resolved against."""

    now: datetime
    zone: tzinfo
    week_start: int = 0  # Monday
    day_first: bool = False  # whether 7/8 is the 7th of August
    near: date | None = None  # the day that supplies a missing year, month or day, if not today


class TimeRange(Struct, frozen=True):
    """A range in UTC. The end is exclusive, and None is unbounded."""

    start: datetime | None
    end: datetime | None


class SessionSpan(Struct, frozen=True):
    """Sessions by order, inclusive: 1 is the first ever, 0 the current, -1 the last finished."""

    first: int
    last: int


class ParsedTime(Struct, frozen=True):
    """The time that a text names, the words that name it, and the words left over."""

    when: TimeRange | SessionSpan | None
    phrase: str
    rest: str
    notes: tuple[str, ...] = ()
    # "Earlier today": the range should stop where the latest session begins.
    earlier: bool = False
