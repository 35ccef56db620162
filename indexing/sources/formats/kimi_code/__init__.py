"""Kimi Code's sessions."""

import os
from collections.abc import Iterator

from indexing.sources.filesystem import env_folder, list_folder, stat_file
from indexing.sources.spec import Confidence, JsonObject, SourceFile, SourceSpec

_OWN_LINES = ("turn.prompt", "context.append_message", "context.append_loop_event")


def _sessions() -> str:
    return os.path.join(env_folder("KIMI_CODE_HOME", "~/.kimi-code"), "sessions")


def _discover() -> Iterator[SourceFile]:
    for project in list_folder(_sessions()):
        for session in list_folder(project.path):
            for agent in list_folder(os.path.join(session.path, "agents")):
                yield from stat_file(os.path.join(agent.path, "wire.jsonl"), SPEC.name)


def _sniff(fields: JsonObject) -> Confidence:
    if fields.get("type") == "metadata" and "protocol_version" in fields:  # as in Kimi CLI
        return Confidence.LIKELY if "created_at" in fields else Confidence.POSSIBLE
    return Confidence.CERTAIN if fields.get("type") in _OWN_LINES else Confidence.NONE


SPEC: SourceSpec = SourceSpec(
    name="kimi-code",
    assistant="Kimi Code",
    reader=f"{__name__}.reader",
    roots=lambda: [_sessions()],
    discover=_discover,
    home_name=".kimi-code",
    sniff_json=_sniff,
    tools={
        "shell": ("Bash",),
        "edit": ("Edit",),
        "write": ("Write",),
        "read": ("Read", "ReadMediaFile"),
        "search": ("Grep", "Glob"),
        "web": ("FetchURL", "WebSearch"),
        "todo": ("TodoList",),
        "plan": ("EnterPlanMode", "ExitPlanMode"),
        "question": ("AskUserQuestion",),
        "subagent": ("Agent",),
    },
    resume_command="kimi --session {}",
)
