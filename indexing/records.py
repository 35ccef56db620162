"""The JSON codec for messages. It round-trips any Python string, lone surrogates included."""

from typing import Any

import msgspec

from indexing.clock import parse_stamp, stamp
from indexing.message import Message, make_id

_FIELDS = frozenset(Message.__struct_fields__)
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder().decode
_decode_message = msgspec.json.Decoder(Message).decode


def dumps(value: object) -> bytes:
    """Encode compact UTF-8 JSON. Lone surrogates, which msgspec rejects, become escapes."""
    try:
        return _encode(value)
    except UnicodeEncodeError:
        import json

        text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False, separators=(",", ":"))
        return text.encode("utf-8", "backslashreplace")


def loads(data: bytes) -> Any:
    """Parse JSON, keeping lone surrogates, and invalid bytes as U+DC80..DCFF. Raises ValueError."""
    try:
        try:
            return _decode(data)
        except (msgspec.DecodeError, UnicodeDecodeError):
            import json

            text = data.decode("utf-8", "surrogateescape").removeprefix("\ufeff")
            return json.loads(text, strict=False)
    except RecursionError:
        raise ValueError("nested too deeply") from None


class LineIdGenerator:
    """Generates ids for the lines of one file that have none; identical lines get distinct ids."""

    def __init__(self) -> None:
        self.forgotten: set[str] = set()
        """Ids to skip: a forgotten line keeps its id but no longer equals its duplicates."""
        self._counts: dict[str, int] = {}

    def next_id(self, fields: dict[str, Any]) -> str:
        first = written_id(fields, 0)
        count = self._counts.get(first, 0)
        while (found := written_id(fields, count) if count else first) in self.forgotten:
            count += 1
        self._counts[first] = count + 1
        return found


def decode_record(line: bytes, numbering: LineIdGenerator | None = None) -> Message:
    """Decode one line of a day file. Raises ValueError if it is not a record."""
    try:
        message = _decode_message(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        message = from_fields(loads(line), numbering)
    if message.forgotten and numbering:
        numbering.forgotten.add(message.id)
    return message


def from_fields(fields: Any, numbering: LineIdGenerator | None = None) -> Message:
    """Build a message from JSON fields, of which `ts`, `role` and `text` are required."""
    if not isinstance(fields, dict):
        raise ValueError("not a JSON object")
    for name in ("ts", "role", "text"):
        if not isinstance(fields.get(name), str):
            raise ValueError(f'no "{name}"')
    known = {name: value for name, value in fields.items() if name in _FIELDS and value is not None}
    role = "assistant" if fields["role"] == "ai" else fields["role"]
    defaults = {"actor": role.title(), "type": "text", "model": None, "session": None}
    known = defaults | {"source": "generic"} | known | {"role": role}
    if not (known.get("id") and isinstance(known["id"], str)):
        known["id"] = numbering.next_id(fields) if numbering else written_id(fields, 0)
    if unknown := {name: value for name, value in fields.items() if name not in _FIELDS}:
        known["extra"] = unknown | (known["extra"] if isinstance(known.get("extra"), dict) else {})
    try:
        if not known["ts"].endswith("Z"):
            known["ts"] = stamp(parse_stamp(known["ts"]))
        return msgspec.convert(known, Message)
    except (msgspec.ValidationError, OverflowError) as error:
        raise ValueError(str(error)) from None


def written_id(fields: dict[str, Any], identical_before: int) -> str:
    """Return the id for a message without one, from its fields and its duplicate count."""
    names = ("ts", "actor", "role", "type", "text", "session")
    return make_id("written", *(fields.get(name) or "" for name in names), identical_before)
