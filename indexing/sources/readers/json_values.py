"""Helpers for reading text, times and files from untyped JSON."""

import binascii
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from indexing.clock import EPOCH, parse_stamp, stamp
from indexing.records import dumps, loads
from indexing.sources.events import Blob
from indexing.text.labels import truncate

_SUFFIXES = {
    "application/pdf": ".pdf",
    "image/gif": ".gif",
    "image/jpeg": ".jpg",
    "image/png": ".png",
    "image/webp": ".webp",
    "text/plain": ".txt",
}


def as_string(value: object) -> str | None:
    """Return the value if it is a non-empty string, otherwise None."""
    return value if isinstance(value, str) and value else None


def as_object(value: object) -> dict[str, Any]:
    """Return the value if it is an object, otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    """Return a list unchanged, None as an empty list, and anything else as a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def without(fields: dict[str, Any], *names: str) -> dict[str, Any]:
    """Return a copy of an object without these keys."""
    return {name: value for name, value in fields.items() if name not in names}


def unique_key(own_id: str, session: str | None) -> str:
    """Return a unique key: a UUID as it is, a short id such as "1" with its session."""
    return own_id if len(own_id) >= 32 else f"{session}/{own_id}"


def render(value: object) -> str:
    """Format a JSON value as `path: value` lines, with strings unescaped for searching."""
    if isinstance(value, str):
        return value
    lines = []
    stack: list[tuple[str, object]] = (
        list(reversed(value.items())) if value and isinstance(value, dict) else [("", value)]
    )
    while stack:
        path, item = stack.pop()
        if isinstance(item, str):
            lines.append(f"{path}:\n{item}" if "\n" in item else f"{path}: {item}")
        elif item and isinstance(item, dict):
            stack += [(f"{path}.{name}", inner) for name, inner in reversed(item.items())]
        elif item and isinstance(item, list):
            stack += [(f"{path}[{n}]", item[n]) for n in reversed(range(len(item)))]
        else:
            lines.append(f"{path}: {dumps(item).decode()}" if path else dumps(item).decode())
    return "\n".join(lines)


def parse_embedded_json(value: object) -> object:
    """Decode a string that holds a JSON object; return any other value unchanged."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError):
            return loads(value.encode("utf-8", "backslashreplace"))
    return value


def blob_from_base64(media_type: object, data: object) -> Blob | None:
    """Decode base64 data into a blob, or return None if it is not base64."""
    if not isinstance(data, str) or not data:
        return None
    try:
        content = binascii.a2b_base64(data, strict_mode=True)
    except ValueError:
        return None
    return Blob(content, _SUFFIXES.get(as_string(media_type) or "", ""))


def blob_from_url(url: object) -> Blob | None:
    """Decode a base64 `data:` URL into a blob, or return None."""
    if not isinstance(url, str) or not url.startswith("data:"):
        return None
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return blob_from_base64(media_type, data)


def utc_stamp(value: object) -> str:
    """Convert an ISO or Unix time to the archive's timestamp format. Raises ValueError."""
    try:
        if isinstance(value, str):
            if value[4::3].startswith("--T::") and value[-1] == "Z" and "1970" <= value < "9999":
                datetime.fromisoformat(value)
                return value
            is_count = len(value) > len("20260131") and value.replace(".", "", 1).isdigit()
            return checked_stamp(from_epoch(float(value)) if is_count else parse_stamp(value))
        if isinstance(value, int | float) and not isinstance(value, bool):
            return checked_stamp(from_epoch(value))
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{quote_value(value)} is no time between 1970 and 9998")


def from_epoch(count: float) -> datetime:
    """Convert a Unix time in seconds, or milli-, micro- or nanoseconds, told apart by size."""
    for unit, limit in (("seconds", 1e11), ("milliseconds", 1e14), ("microseconds", 1e17)):
        if count < limit:
            return EPOCH + timedelta(**{unit: count})
    return EPOCH + timedelta(microseconds=count // 1000)


def checked_stamp(moment: datetime) -> str:
    """Format a timestamp. Raises ValueError outside the years 1970 to 9998."""
    text = stamp(moment)
    if not "1970" <= text < "9999":
        raise ValueError("out of range")
    return text


def quote_value(value: object) -> str:
    """Return a value escaped and truncated for an error message."""
    text = repr(value) if isinstance(value, str) else ascii(render(value)).strip("'")
    return truncate(text, 50)
