"""Effective settings, resolved from options, environment variables and the config file."""

import os
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from typing import TYPE_CHECKING, get_args

import msgspec

from indexing.config import Config, Weekday, load_config
from indexing.errors import ConfigError
from indexing.locations import config_file, data_folder

if TYPE_CHECKING:
    from indexing.timeparse import CalendarSettings


class Settings(msgspec.Struct, frozen=True):
    """The data folder, config, time zone and clock that one run uses."""

    data_dir: str
    config_path: str
    config: Config
    zone: tzinfo
    fixed_now: datetime | None = None

    def now(self) -> datetime:
        return self.fixed_now or datetime.now(UTC)

    def calendar(self, now: datetime | None = None) -> "CalendarSettings":
        """Return the settings that the time parser needs."""
        from indexing.timeparse import CalendarSettings

        week_start = get_args(Weekday).index(self.config.week_starts)
        day_first = self.config.date_order == "day-first"
        return CalendarSettings(now or self.now(), self.zone, week_start, day_first)


def load_settings(
    data_dir: str | None = None,
    config: str | None = None,
    tz: str | None = None,
    now: str | None = None,
) -> Settings:
    """Resolve settings. Each argument falls back to its LMEM_ variable, then to the default."""
    named_config = config or os.environ.get("LMEM_CONFIG")
    config_path = config_file(named_config)
    loaded = load_config(config_path, required=bool(named_config))
    if tz := tz or os.environ.get("LMEM_TZ"):
        zone = parse_zone(tz)
    elif loaded.timezone:
        zone = parse_zone(loaded.timezone, f"{config_path}: ")
    else:
        zone = _machine_zone()
    now = now or os.environ.get("LMEM_NOW")
    return Settings(
        data_folder(data_dir),
        config_path,
        loaded,
        zone,
        parse_now(now, zone) if now else None,
    )


def parse_zone(name: str, place: str = "") -> tzinfo:
    """Parse a zone name or UTC offset. `place` prefixes the error message."""
    plain = name.strip().lower()
    if plain in ("utc", "z", "gmt"):
        return UTC
    from zoneinfo import ZoneInfo, available_timezones

    # Not the database's reading of "GMT+2", in which the sign is reversed.
    offset = plain.removeprefix("utc").removeprefix("gmt").replace(" ", "").replace("\u2212", "-")
    with suppress(KeyError, ValueError, OSError):
        if not offset.startswith(("+", "-")):
            return ZoneInfo(name.strip())
        hours, _, minutes = offset[1:].partition(":")
        clock = f"{hours:0>2}:{minutes or '00'}" if 0 < len(hours) <= 2 else offset[1:]
        return datetime.strptime(offset[0] + clock, "%z").tzinfo or UTC
    for known in available_timezones():
        if known.lower() == plain.replace(" ", "_"):
            return ZoneInfo(known)
    raise ConfigError(f'{place}unknown time zone "{name}"; write it as Europe/Paris or UTC+2')


def parse_now(text: str, zone: tzinfo) -> datetime:
    """Parse a `--now` value into UTC, reading it in `zone` if it has no offset."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = None
    if moment is None or not 1900 <= moment.year <= 9000:
        raise ConfigError(f'"{text}" is not a date and time; write it as 2026-12-17T15:30:00Z')
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def _machine_zone() -> tzinfo:
    from zoneinfo import ZoneInfo

    if "TZ" not in os.environ and os.path.exists("/etc/localtime"):
        # Same result as tzlocal, which imports the slow logging package.
        with open("/etc/localtime", "rb") as file:
            return ZoneInfo.from_file(file)
    import tzlocal

    try:
        return tzlocal.get_localzone()
    except (KeyError, ValueError):  # TZ holds a POSIX rule, such as EST5
        return datetime.now().astimezone().tzinfo or UTC
