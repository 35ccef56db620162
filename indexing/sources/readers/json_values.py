"""Getting text, times and files out of JSON whose shape nobody promised."""

import binascii
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from indexing.clock import EPOCH, parse_stamp, stamp
from indexing.records import dumps, loads
from indexing.sources.events import Blob

_SUFFIXES = {
    "application/pdf": ".pdf",
    "image/gif": ".gif",
    "image/jpeg": ".jpg",
    "image/png": ".png",
    "image/webp": ".webp",
    "text/plain": ".txt",
}


def string(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    """A list as it is, nothing as an empty one, and anything else as its only item."""
    return value if isinstance(value, list) else [] if value is None else [value]


def without(fields: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}


def lasting_key(own_id: str, session: str | None) -> str:
    """A uuid names one message, whichever session repeats it. A short id such as "1" does not."""
    return own_id if len(own_id) >= 32 else f"{session}/{own_id}"


def render(value: object) -> str:
    """Any JSON value as `path: value` lines. Strings stand unescaped, to be read and searched."""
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


def parsed(value: object) -> object:
    """What a string holds, if that is a JSON object; otherwise the value itself."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError):
            return loads(value.encode("utf-8", "backslashreplace"))
    return value


def blob(media_type: object, data: object) -> Blob | None:
    """A file from base64, or None when the data is no such thing."""
    if not isinstance(data, str) or not data:
        return None
    try:
        content = binascii.a2b_base64(data, strict_mode=True)
    except ValueError:
        return None
    return Blob(content, _SUFFIXES.get(string(media_type) or "", ""))


def blob_from_url(url: object) -> Blob | None:
    if not isinstance(url, str) or not url.startswith("data:"):
        return None
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return blob(media_type, data)


def utc_stamp(value: object) -> str:
    """The archive's spelling of an ISO time or of one counted from 1970. Raises ValueError."""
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
    raise ValueError(f"{shown(value)} is no time between 1970 and 9998")


def from_epoch(count: float) -> datetime:
    """Seconds, or milli-, micro- or nanoseconds, told apart by size."""
    for unit, limit in (("seconds", 1e11), ("milliseconds", 1e14), ("microseconds", 1e17)):
        if count < limit:
            return EPOCH + timedelta(**{unit: count})
    return EPOCH + timedelta(microseconds=count // 1000)


def checked_stamp(moment: datetime) -> str:
    text = stamp(moment)
    if not "1970" <= text < "9999":
        raise ValueError("out of range")
    return text


def shown(value: object) -> str:
    """A value, short and harmless enough for a message."""
    text = repr(value) if isinstance(value, str) else ascii(render(value)).strip("'")
    return text if len(text) <= 50 else text[:49] + "…"
