"""The event logs of GitHub Copilot's CLI."""

import os
from collections.abc import Iterator

from indexing.sources.filesystem import env_folder, list_folder, scan_tree, stat_file
from indexing.sources.spec import Confidence, JsonObject, SourceFile, SourceSpec

_FAMILIES = ("session.", "user.", "assistant.", "tool.", "subagent.", "system.")


def _sessions() -> str:
    return os.path.join(env_folder("COPILOT_HOME", "~/.copilot"), "session-state")


def _oldest_sessions() -> str:
    return os.path.join(os.path.dirname(_sessions()), "history-session-state")


def _discover() -> Iterator[SourceFile]:
    yield from scan_tree(_oldest_sessions(), SPEC.name, (".json",))
    for entry in list_folder(_sessions()):
        if entry.name.endswith(".jsonl"):
            yield from stat_file(entry.path, SPEC.name)
        else:
            yield from stat_file(f"{entry.path}{os.sep}events.jsonl", SPEC.name)


def _sniff_json(fields: JsonObject) -> Confidence:
    if {"sessionId", "chatMessages", "timeline"} <= fields.keys():
        return Confidence.CERTAIN
    kind, data = fields.get("type"), fields.get("data")
    if not (isinstance(kind, str) and kind.startswith(_FAMILIES) and isinstance(data, dict)):
        return Confidence.NONE
    if "copilotVersion" in data:
        return Confidence.CERTAIN
    starts = kind == "session.start" and "sessionId" in data
    matches = starts or {"id", "parentId", "timestamp"} <= fields.keys()
    return Confidence.LIKELY if matches else Confidence.NONE


SPEC: SourceSpec = SourceSpec(
    name="copilot-cli",
    assistant="Copilot CLI",
    reader=f"{__name__}.reader",
    roots=lambda: [_sessions(), _oldest_sessions()],
    discover=_discover,
    newest_first=True,
    home_name=".copilot",
    sniff_json=_sniff_json,
    # VS Code writes transcripts in this format too, with its own names for the tools.
    tools={
        "shell": ("bash", "powershell", "shell", "run_in_terminal"),
        "edit": (
            *("edit", "str_replace", "str_replace_editor", "insert", "apply_patch"),
            *("replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file"),
        ),
        "write": ("create", "create_file"),
        "read": ("view", "show_file", "read_file"),
        "search": ("grep", "rg", "glob", "grep_search", "file_search", "list_dir"),
        "web": ("web_fetch", "web_search"),
        "todo": ("update_todo",),
        "plan": ("exit_plan_mode",),
        "question": ("ask_user",),
        "subagent": ("task",),
    },
    resume_command="copilot --resume {}",
    has_utc_timestamps=True,
)
