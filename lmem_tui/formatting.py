"""Making stored text safe for a terminal, and the wording that every front end shares."""

import re
from datetime import date, tzinfo
from functools import cache

from indexing.clock import from_ms


@cache
def _unsafe() -> re.Pattern[str]:
    # Controls, line separators, bidi overrides and lone surrogates; not tab or line feed.
    return re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    if code == 0x0D and match.string.startswith("\n", match.end()):
        return " "
    return chr(0x2400 + code) if code < 0x20 else "\u2421" if code == 0x7F else "\ufffd"


def visible(text: str) -> str:
    """Swap what a terminal would obey for something it shows, one for one, so offsets hold."""
    return text if text.isprintable() else _unsafe().sub(_picture, text)


def one_line(text: str, limit: int = 200) -> str:
    line = visible(" ".join(text[: 8 * limit].split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def size_label(size: int) -> str:
    if size < 1000:
        return counted(size, "byte")
    return f"{size / 1e3:.1f} kB" if size < 1e6 else f"{size / 1e6:.1f} MB"


def day_label(day: date, *, year: bool = True) -> str:
    return f"{day:%a} {day.day} {day:%b}" + (f" {day.year}" if year else "")


def clock_label(ms: int, zone: tzinfo) -> str:
    return f"{from_ms(ms).astimezone(zone):%H:%M}"


def project_label(project: str | None) -> str:
    return one_line((project or "").replace("\\", "/").rstrip("/").rpartition("/")[2], 40)
