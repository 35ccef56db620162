"""Match a generic file's field names to lmem's, for both detection and reading."""

import unicodedata
from functools import lru_cache
from typing import Any

# Other names for our fields, the best first, without case, spaces or punctuation.
_FIELD_ALIASES = {
    "ts": (
        "ts",
        "timestamp",
        "datetime",
        "createdat",
        "createtime",
        "created",
        "sentat",
        "time",
        "date",
    ),
    "role": ("role", "sender", "speaker", "author", "from"),
    "text": ("text", "content", "message", "body"),
    "session": ("session", "sessionid", "conversationid", "conversation", "threadid", "chatid"),
    **{name: (name,) for name in ("actor", "type", "model", "project")},
}


def is_message(fields: dict[str, Any]) -> bool:
    """Return True if an object, or the first message that it wraps, has a role and a text."""
    fields = (unwrap_messages(fields) or [fields])[0]
    return {"role", "text"} <= match_columns(tuple(fields)).keys()


@lru_cache(maxsize=64)
def match_columns(written: tuple[str, ...]) -> dict[str, str]:
    """Map lmem's field names to the names written in the file."""
    plain = {normalize_name(name): name for name in reversed(written)}
    plain |= {name: name for name in written if name in _FIELD_ALIASES}
    found = {}
    for name, spellings in _FIELD_ALIASES.items():
        if spelling := next((spelling for spelling in spellings if spelling in plain), None):
            found[name] = plain[spelling]
    if "date" in plain and "time" in plain and found["ts"] == plain["time"]:
        found["date"] = plain["date"]
    return found


def normalize_name(name: str) -> str:
    """Return a name in lower case, without spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).lower()))


def is_header(names: list[str]) -> bool:
    """Return True if a CSV row names a text column, and a role or time column."""
    found = match_columns(tuple(names))
    return "text" in found and ("role" in found or "ts" in found)


def unwrap_messages(fields: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the messages of `{"messages": [...]}`, with the wrapper's shared fields."""
    inner = fields.get("messages")
    if not isinstance(inner, list) or not all(isinstance(item, dict) for item in inner):
        return []
    names = match_columns(tuple(fields))
    if "text" in names:
        return []
    shared = {name: fields[names[name]] for name in ("session", "ts", "project") if name in names}
    return [
        {name: value for name, value in shared.items() if name not in match_columns(tuple(item))}
        | item
        for item in inner
    ]
