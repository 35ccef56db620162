"""Continue's sessions, from its editor extensions and its CLI."""

import os
from collections.abc import Iterator

from indexing.sources.filesystem import env_folder, scan_tree
from indexing.sources.spec import Confidence, JsonObject, SourceFile, SourceSpec

INDEX = "sessions.json"


def _sessions() -> str:
    return os.path.join(env_folder("CONTINUE_GLOBAL_DIR", "~/.continue"), "sessions")


def _discover() -> Iterator[SourceFile]:
    files = scan_tree(_sessions(), SPEC.name, (".json",))
    return (file for file in files if os.path.basename(file.path) != INDEX)


def _sniff_json(fields: JsonObject) -> Confidence:
    if "sessionId" not in fields or not isinstance(history := fields.get("history"), list):
        return Confidence.NONE
    first = history[0] if history and isinstance(history[0], dict) else {}
    matches = "workspaceDirectory" in fields or "contextItems" in first
    return Confidence.CERTAIN if matches else Confidence.NONE


SPEC: SourceSpec = SourceSpec(
    name="continue",
    assistant="Continue",
    reader=f"{__name__}.reader",
    roots=lambda: [_sessions()],
    discover=_discover,
    newest_first=True,
    home_name=".continue",
    sniff_json=_sniff_json,
    # The CLI's names, then the extensions'.
    tools={
        "shell": ("Bash", "run_terminal_command"),
        "edit": (
            "Edit",
            "MultiEdit",
            "edit_existing_file",
            "single_find_and_replace",
            "multi_edit",
        ),
        "write": ("Write", "create_new_file"),
        "read": ("Read", "read_file", "read_file_range", "read_currently_open_file"),
        "search": ("Search", "List", "grep_search", "file_glob_search", "ls", "codebase"),
        "web": ("Fetch", "fetch_url_content", "search_web"),
        "todo": ("Checklist",),
        "question": ("AskQuestion",),
        "subagent": ("Subagent",),
    },
    resume_command="cn --fork {}",
)
