"""Terminal-safe text, and the labels that all front ends share."""

import re
from datetime import date, tzinfo
from functools import cache

from indexing.clock import from_ms
from indexing.text import labels


@cache
def _unsafe_characters() -> re.Pattern[str]:
    # Controls, line separators, bidi overrides and lone surrogates; not tab or line feed.
    return re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def _control_picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    if code == 0x0D and match.string.startswith("\n", match.end()):
        return " "
    return chr(0x2400 + code) if code < 0x20 else "\u2421" if code == 0x7F else "\ufffd"


def visible(text: str) -> str:
    """Replace control characters with printable ones, one for one, so offsets stay valid."""
    return text if text.isprintable() else _unsafe_characters().sub(_control_picture, text)


def one_line(text: str, limit: int = 200) -> str:
    """Return text as one terminal-safe line of at most `limit` characters."""
    return labels.truncate(visible(" ".join(text[: 8 * limit].split())), limit)


def counted(number: int, noun: str, plural: str = "") -> str:
    """Return a number with its noun: "1 message", "1,200 messages"."""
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
    """Return a project folder's name as a short, terminal-safe label."""
    return one_line(labels.project_label(project), 40)
