"""Adapters between each assistant's hook protocol and the one event that lmem handles."""

import os
from typing import Any, Literal, NamedTuple

from indexing.errors import LmemError
from indexing.memory import dumps, loads

Moment = Literal["start", "prompt", "turn_end", "compaction", "end", "other"]
_BOM = b"\xef\xbb\xbf"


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

    def has_own_hook(self) -> bool:
        """Return True if a hook that was set up for this very assistant gets the event too."""
        return False

    def takes_context(self, event: HookEvent) -> bool:
        """Return True if the assistant passes an answer to this event on to its model."""
        return event.moment in ("start", "prompt")

    def answer(self, event: HookEvent, context: str) -> bytes:
        """Return the output that gives the model this context."""
        output = {"hookEventName": event.name, "additionalContext": context}
        return dumps({"hookSpecificOutput": output}) + b"\n"


class _CodexAdapter(HookAdapter):
    def accepts(self, fields: dict[str, Any]) -> bool:
        return "turn_id" in fields and super().accepts(fields)

    def parse(self, fields: dict[str, Any]) -> HookEvent:
        return super().parse(fields)._replace(awaited_reply="")


class _GeminiAdapter(HookAdapter):
    moments = (
        ("SessionStart", "start"),
        ("BeforeAgent", "prompt"),
        ("AfterAgent", "turn_end"),
        ("PreCompress", "compaction"),
        ("SessionEnd", "end"),
    )

    def accepts(self, fields: dict[str, Any]) -> bool:
        return fields.get("hook_event_name") in ("BeforeAgent", "AfterAgent", "PreCompress")


class _CursorAdapter(HookAdapter):
    """Cursor also runs the hooks in Claude Code's settings, with these fields."""

    moments = (
        *HookAdapter.moments,
        ("sessionStart", "start"),
        ("beforeSubmitPrompt", "prompt"),
        ("stop", "turn_end"),
        ("preCompact", "compaction"),
        ("sessionEnd", "end"),
    )

    def accepts(self, fields: dict[str, Any]) -> bool:
        return bool({"cursor_version", "conversation_id"} & fields.keys()) and super().accepts(
            fields
        )

    def parse(self, fields: dict[str, Any]) -> HookEvent:
        event, roots = super().parse(fields), fields.get("workspace_roots")
        root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
        return event._replace(
            session=text_field(fields, "conversation_id") or event.session,
            cwd=root or event.cwd or os.environ.get("CURSOR_PROJECT_DIR", ""),
            awaited_reply="",
        )

    def has_own_hook(self) -> bool:
        try:
            with open(os.path.expanduser("~/.cursor/hooks.json"), "rb") as file:
                return b"--for=cursor" in file.read()
        except OSError:
            return False

    def takes_context(self, event: HookEvent) -> bool:
        return event.moment == "start"

    def answer(self, event: HookEvent, context: str) -> bytes:
        return dumps({"additional_context": context}) + b"\n"


class _CopilotAdapter(HookAdapter):
    """Copilot CLI and VS Code, which share their hook files."""

    # A hook that is registered under a camelCase name gets no event name, only its fields.
    _NAMES_BY_FIELD = (
        ("source", "SessionStart"),
        ("prompt", "UserPromptSubmit"),
        ("stopReason", "Stop"),
        ("trigger", "PreCompact"),
        ("reason", "SessionEnd"),
    )

    def accepts(self, fields: dict[str, Any]) -> bool:
        return "sessionId" in fields

    def parse(self, fields: dict[str, Any]) -> HookEvent:
        implied = next((name for field, name in self._NAMES_BY_FIELD if field in fields), "")
        renamed = {
            "hook_event_name": fields.get("hookEventName", implied),
            "session_id": fields.get("sessionId"),
            "transcript_path": fields.get("transcriptPath"),
        }
        return super().parse(renamed | fields)._replace(awaited_reply="")

    def answer(self, event: HookEvent, context: str) -> bytes:
        # The CLI reads the flat field, and VS Code the nested one.
        nested = {"hookEventName": event.name, "additionalContext": context}
        return dumps({"additionalContext": context, "hookSpecificOutput": nested}) + b"\n"


ADAPTERS = {
    "cursor": _CursorAdapter(),
    "gemini": _GeminiAdapter(),
    "codex": _CodexAdapter(),
    "copilot": _CopilotAdapter(),
    "claude-code": HookAdapter(),
}
"""By assistant. For a hook that does not name one, the first that accepts an event handles it."""


def read_event(data: bytes, assistant: str | None = None) -> tuple[HookAdapter, HookEvent]:
    """Parse a hook's input. Raises LmemError, without quoting it, if it is no event."""
    try:
        # Cursor on Windows sends up to two byte-order marks.
        fields = loads(data.removeprefix(_BOM).removeprefix(_BOM))
    except ValueError:
        raise LmemError("the event is not JSON") from None
    if isinstance(fields, dict):
        accepting = (adapter for adapter in ADAPTERS.values() if adapter.accepts(fields))
        adapter = ADAPTERS.get(assistant or "") or next(accepting, None)
        if adapter and (event := adapter.parse(fields)).name:
            return adapter, event
    raise LmemError('the event has no "hook_event_name"')


def text_field(fields: dict[str, Any], name: str) -> str:
    """Return a field's text, or an empty string if it is missing or of another type."""
    value = fields.get(name)
    return value if isinstance(value, str) else ""
