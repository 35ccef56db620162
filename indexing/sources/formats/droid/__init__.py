"""Factory Droid's sessions."""

import os

from indexing.sources.filesystem import scan_tree
from indexing.sources.spec import Confidence, JsonObject, SourceSpec


def _sessions() -> str:
    return os.path.expanduser(os.path.join("~", ".factory", "sessions"))


def _sniff(fields: JsonObject) -> Confidence:
    kind, message = fields.get("type"), fields.get("message")
    if kind in ("todo_state", "compaction_state"):
        return Confidence.CERTAIN
    if kind == "session_start" and "id" in fields:
        own = not fields.keys().isdisjoint(("title", "sessionTitle", "owner"))
        return Confidence.CERTAIN if own else Confidence.POSSIBLE
    if kind != "message" or not isinstance(message, dict) or "id" not in fields:
        return Confidence.NONE
    # pi's lines look the same, but its ids are short.
    is_uuid = isinstance(fields["id"], str) and len(fields["id"]) == 36
    return Confidence.LIKELY if is_uuid else Confidence.POSSIBLE


SPEC: SourceSpec = SourceSpec(
    name="droid",
    assistant="Factory Droid",
    reader=f"{__name__}.reader",
    roots=lambda: [_sessions()],
    discover=lambda: scan_tree(_sessions(), "droid", (".jsonl",)),
    home_name=".factory",
    sniff_json=_sniff,
    tools={
        "shell": ("Execute",),
        "edit": ("Edit", "MultiEdit", "ApplyPatch"),
        "write": ("Create",),
        "read": ("Read",),
        "search": ("Grep", "Glob", "LS"),
        "web": ("FetchUrl", "WebSearch"),
        "todo": ("TodoWrite",),
        "plan": ("ExitSpecMode",),
        "question": ("AskUser",),
        "subagent": ("Task",),
    },
    resume_command="droid --resume {}",
    has_utc_timestamps=True,
)
