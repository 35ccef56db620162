"""Adapters between each assistant's hook protocol and the one event that lmem handles."""

from typing import Any, Literal, NamedTuple

from indexing.errors import LmemError
from indexing.memory import dumps, loads

Moment = Literal["start", "prompt", "turn_end", "compaction", "end", "other"]


class HookEvent(NamedTuple):
    """An assistant's event. What it does not give is empty."""

    name: str
    """The assistant's own name for it."""
    moment: Moment
    session: str = ""
    cwd: str = ""
    transcript: str = ""
    prompt: str = ""
    cause: str = ""
    """Why a session starts: `compact` and `clear` mean that the model has lost its context."""
    awaited_reply: str = ""
    """A reply that a Claude Code transcript may not hold yet."""


class HookAdapter:
    """Claude Code's protocol. Another assistant's adapter overrides what differs."""

    moments: tuple[tuple[str, Moment], ...] = (
        ("SessionStart", "start"),
        ("UserPromptSubmit", "prompt"),
        ("Stop", "turn_end"),
        ("PreCompact", "compaction"),
        ("SessionEnd", "end"),
    )

    def accepts(self, fields: dict[str, Any]) -> bool:
        """Return True if the event is in this protocol."""
        return bool(text_field(fields, "hook_event_name"))

    def parse(self, fields: dict[str, Any]) -> HookEvent:
        """Return the event that the fields describe."""
        name = text_field(fields, "hook_event_name")[:40]
        return HookEvent(
            name,
            dict(self.moments).get(name, "other"),
            session=text_field(fields, "session_id"),
            cwd=text_field(fields, "cwd"),
            transcript=text_field(fields, "transcript_path"),
            prompt=text_field(fields, "prompt"),
            cause=text_field(fields, "source"),
            awaited_reply=text_field(fields, "last_assistant_message").strip(),
        )

    def takes_context(self, event: HookEvent) -> bool:
        """Return True if the assistant passes an answer to this event on to its model."""
        return event.moment in ("start", "prompt")

    def answer(self, event: HookEvent, context: str) -> bytes:
        """Return the output that gives the model this context."""
        output = {"hookEventName": event.name, "additionalContext": context}
        return dumps({"hookSpecificOutput": output}) + b"\n"


ADAPTERS = (HookAdapter(),)
"""The first that accepts an event handles it."""


def read_event(data: bytes) -> tuple[HookAdapter, HookEvent]:
    """Parse a hook's input. Raises LmemError, without quoting it, if it is no event."""
    try:
        fields = loads(data)
    except ValueError:
        raise LmemError("the event is not JSON") from None
    for adapter in ADAPTERS if isinstance(fields, dict) else ():
        if adapter.accepts(fields):
            return adapter, adapter.parse(fields)
    raise LmemError('the event has no "hook_event_name"')


def text_field(fields: dict[str, Any], name: str) -> str:
    """Return a field's text, or an empty string if it is missing or of another type."""
    value = fields.get(name)
    return value if isinstance(value, str) else ""
