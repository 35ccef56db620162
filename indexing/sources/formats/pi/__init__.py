"""The sessions of the pi coding agent."""

import os

from indexing.sources.filesystem import env_folder, scan_tree
from indexing.sources.spec import Confidence, JsonObject, SourceSpec


def _sessions() -> str:
    return os.path.join(env_folder("PI_CODING_AGENT_DIR", "~/.pi/agent"), "sessions")


def sniff_entry(fields: JsonObject) -> Confidence:
    """Rate a line as the header or an entry of a session in pi's format."""
    kind, message = fields.get("type"), fields.get("message")
    if kind == "session" and "id" in fields and not fields.keys().isdisjoint(("cwd", "version")):
        return Confidence.CERTAIN if "timestamp" in fields else Confidence.LIKELY
    if kind == "message" and isinstance(message, dict) and "role" in message:
        # Factory Droid's lines look the same, but it has no such roles or fields.
        own = message["role"] in ("toolResult", "bashExecution") or "stopReason" in message
        return Confidence.CERTAIN if own else Confidence.POSSIBLE
    is_entry = kind in ("model_change", "thinking_level_change") and "parentId" in fields
    return Confidence.LIKELY if is_entry else Confidence.NONE


SPEC: SourceSpec = SourceSpec(
    name="pi",
    assistant="pi",
    reader=f"{__name__}.reader",
    roots=lambda: [_sessions()],
    discover=lambda: scan_tree(_sessions(), "pi", (".jsonl",)),
    home_name=".pi",
    sniff_json=sniff_entry,
    tools={
        "shell": ("bash",),
        "edit": ("edit",),
        "write": ("write",),
        "read": ("read",),
        "search": ("grep", "find", "ls"),
        "subagent": ("subagent",),
    },
    repeats="fork",
    resume_command="pi --session {}",
)
