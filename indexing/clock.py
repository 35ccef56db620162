"""Converting between datetimes, archive timestamps (ISO-8601) and epoch milliseconds."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo

DAY_MS = 86_400_000
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def to_ms(moment: datetime) -> int:
    return (moment - EPOCH) // _MILLISECOND


def from_ms(ms: int) -> datetime:
    return EPOCH + ms * _MILLISECOND


def stamp(moment: datetime) -> str:
    """Format an aware datetime as ISO-8601 in UTC, without trailing zero fractions."""
    micro = moment.microsecond
    precision = "microseconds" if micro % 1000 else "milliseconds" if micro else "seconds"
    return moment.astimezone(UTC).isoformat(timespec=precision).replace("+00:00", "Z")


def parse_stamp(text: str) -> datetime:
    """Parse an ISO-8601 timestamp, assuming UTC if it has no zone. Raises ValueError."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def stamp_ms(text: str) -> int:
    """Parse an ISO-8601 timestamp into epoch milliseconds."""
    moment = datetime.fromisoformat(text)  # parse_stamp is inlined: this runs for every message
    since = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - EPOCH
    return since.days * DAY_MS + since.seconds * 1000 + since.microseconds // 1000


def local_day(ms: int, zone: tzinfo) -> date:
    return from_ms(ms).astimezone(zone).date()


def day_bounds(day: date, zone: tzinfo) -> tuple[int, int]:
    """Return the start and exclusive end of a local day, which may not be 24 hours long."""
    start = datetime.combine(day, time(), zone)
    return to_ms(start), to_ms(start + timedelta(days=1))
