"""What goes into the time grammar, and what comes out."""

from datetime import datetime, tzinfo

from msgspec import Struct


class CalendarSettings(Struct, frozen=True):
    """The moment and the habits that a phrase is read against."""

    now: datetime
    zone: tzinfo
    week_start: int = 0  # Monday
    day_first: bool = False  # whether 7/8 is the 7th of August


class TimeRange(Struct, frozen=True):
    """UTC moments. The end is exclusive, and None is an open edge."""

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
