"""Match a generic file's field names to lmem's, for both detection and reading."""

import re
import unicodedata
from functools import lru_cache
from typing import Any, NamedTuple

from indexing.message import make_id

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
        *("dateandtime", "datesent", "sent", "when", "fecha", "datum", "zeit", "日時", "时间"),
    ),
    "role": ("role", "sender", "speaker", "author", "from", "who", "rolle", "rôle", "rol", "name"),
    "text": ("text", "content", "message", "body", "messagetext", "msg", "utterance", "value"),
    "session": ("session", "sessionid", "conversationid", "conversation", "threadid", "chatid"),
    **{name: (name,) for name in ("actor", "type", "model", "project")},
    "prompt": ("prompt", "question", "query", "input", "request", "user", "human", "usermessage"),
    "response": ("response", "answer", "reply", "output", "completion", "assistant", "ai", "bot"),
}
_QUALIFIER = re.compile(r"[(\[](.*)[)\]]\s*$|[ _-]((?:utc|gmt)(?:[+-][\d:]+)?)\s*$", re.IGNORECASE)
_BLANK = (None, "")
_UNIQUE_ID_LENGTH = 12


class Conversation(NamedTuple):
    """What a file says about the conversation that holds some messages."""

    id: str
    title: str | None


class Utterance(dict[str, Any]):
    """The fields of a message that belongs to a conversation."""

    def __init__(self, fields: dict[str, Any], conversation: Conversation) -> None:
        super().__init__(fields)
        self.conversation = conversation


def is_message(fields: dict[str, Any]) -> bool:
    """Return True if an object, or the first message that it wraps, has a role and a text."""
    fields = (unwrap_messages(fields) or [fields])[0]
    names = match_columns(tuple(fields))
    if not {"role", "text"} <= names.keys():
        return False
    # Settings and other data have these keys too.
    return names["role"].lower() != "name" and (
        names["text"].lower() != "value" or "from" in fields
    )


@lru_cache(maxsize=64)
def match_columns(written: tuple[str, ...]) -> dict[str, str]:
    """Map lmem's field names to the names written in the file."""
    plain = {normalize_name(name): name for name in reversed(written)}
    plain |= {name: name for name in written if name in _FIELD_ALIASES}
    for name in written:
        if (bare := normalize_name(_QUALIFIER.sub("", name))) in _FIELD_ALIASES["ts"]:
            plain.setdefault(f"{bare} qualified", name)
    if not plain.keys() & set(_FIELD_ALIASES["ts"]) - {"date", "time"}:
        plain = {name.removesuffix(" qualified"): plain[name] for name in plain} | plain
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
    if found.get("text", "").strip().lower() == "value":
        return False
    return ("text" in found and ("role" in found or "ts" in found)) or bool(_pair_columns(found))


def zone_in_name(name: str) -> str:
    """Return what follows the name of a time column, such as the UTC of "Timestamp (UTC)"."""
    match = _QUALIFIER.search(name)
    return (match[1] or match[2]).strip() if match else ""


def unwrap_messages(fields: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the messages of `{"messages": [...]}`, or of a row with a prompt and a response."""
    if isinstance(fields, Utterance):
        return []
    names = match_columns(tuple(fields))
    if pair := _pair_columns(names):
        rest = {name: value for name, value in fields.items() if name not in pair.values()}
        said = ((role, fields[name]) for role, name in pair.items())
        return [rest | {"role": role, "text": text} for role, text in said if text not in _BLANK]
    inner = fields.get("messages", fields.get("conversations"))
    if not isinstance(inner, list) or not all(isinstance(item, dict) for item in inner):
        return []
    if "text" in names:
        return []
    shared = {name: fields[names[name]] for name in ("session", "ts", "project") if name in names}
    title = next((t for key in ("title", "name") if isinstance(t := fields.get(key), str)), None)
    id = next((str(i) for key in ("id", "uuid") if (i := fields.get(key)) not in _BLANK), "")
    conversation = None
    if inner and (id or title):
        # Row numbers and titles repeat between files.
        unique = id if len(id) >= _UNIQUE_ID_LENGTH else make_id(id, title or "", repr(inner[0]))
        conversation = Conversation(unique, title)
    messages = [
        {name: value for name, value in shared.items() if name not in match_columns(tuple(item))}
        | item
        for item in inner
    ]
    return [Utterance(message, conversation) for message in messages] if conversation else messages


def _pair_columns(names: dict[str, str]) -> dict[str, str]:
    """Return each role's column, if a row holds a time, a prompt and its response."""
    if {"ts", "prompt", "response"} <= names.keys() and not {"role", "text"} <= names.keys():
        return {"user": names["prompt"], "assistant": names["response"]}
    return {}
