"""Kimi CLI's sessions."""

import os
from collections.abc import Iterator, Set

from indexing.sources.filesystem import env_folder, list_folder, stat_file
from indexing.sources.spec import Confidence, JsonObject, SourceFile, SourceSpec


def _home() -> str:
    return env_folder("KIMI_SHARE_DIR", "~/.kimi")


def _discover() -> Iterator[SourceFile]:
    for project in list_folder(os.path.join(_home(), "sessions")):
        for session in list_folder(project.path):
            yield from stat_file(os.path.join(session.path, "wire.jsonl"), SPEC.name)


def _redundant_files(names: Set[str], _is_home: bool) -> list[str]:
    """Return the model's context, and a subagent's log, both of which the session's repeats."""
    copies = ("context", "wire.jsonl") if "prompt.txt" in names else ("context",)
    return [name for name in names if name.startswith(copies)] if "wire.jsonl" in names else []


def _sniff(fields: JsonObject) -> Confidence:
    if fields.get("type") == "metadata" and "protocol_version" in fields:  # as in Kimi Code
        return Confidence.POSSIBLE if "created_at" in fields else Confidence.LIKELY
    message = fields.get("message")
    matches = isinstance(message, dict) and message.keys() >= {"type", "payload"}
    return Confidence.CERTAIN if matches and "timestamp" in fields else Confidence.NONE


SPEC: SourceSpec = SourceSpec(
    name="kimi-cli",
    assistant="Kimi CLI",
    reader=f"{__name__}.reader",
    roots=lambda: [_home()],
    discover=_discover,
    home_name=".kimi",
    redundant_files=_redundant_files,
    sniff_json=_sniff,
    tools={
        "shell": ("Shell", "Bash"),
        "edit": ("StrReplaceFile", "PatchFile"),
        "write": ("WriteFile",),
        "read": ("ReadFile", "ReadMediaFile"),
        "search": ("Grep", "Glob"),
        "web": ("FetchURL", "SearchWeb"),
        "todo": ("SetTodoList",),
        "plan": ("EnterPlanMode", "ExitPlanMode"),
        "question": ("AskUserQuestion",),
        "subagent": ("Task", "Agent"),
    },
    resume_command="kimi --session {}",
)
