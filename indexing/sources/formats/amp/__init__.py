"""Amp's local threads, and the output of `amp threads export`."""

import os

from indexing.sources.filesystem import env_folder, scan_tree
from indexing.sources.spec import Confidence, JsonObject, SourceSpec


def _threads() -> str:
    return os.path.join(env_folder("XDG_DATA_HOME", "~/.local/share"), "amp", "threads")


def _sniff(fields: JsonObject) -> Confidence:
    if not isinstance(fields.get("messages"), list):
        return Confidence.NONE
    has_id = str(fields.get("id")).startswith("T-")
    has_fields = fields.keys() >= {"v", "created"} or fields.keys() >= {"env", "created"}
    if has_id and not fields.keys().isdisjoint(("v", "created", "env")):
        return Confidence.CERTAIN
    return Confidence.LIKELY if has_id or has_fields else Confidence.NONE


SPEC: SourceSpec = SourceSpec(
    name="amp",
    assistant="Amp",
    reader=f"{__name__}.reader",
    roots=lambda: [_threads()],
    discover=lambda: scan_tree(_threads(), "amp", (".json",)),
    sniff_json=_sniff,
    tools={
        "shell": ("Bash", "shell_command"),
        "edit": ("edit_file", "apply_patch"),
        "write": ("create_file",),
        "read": ("Read", "read_file"),
        "search": ("Grep", "glob", "finder", "list_directory"),
        "web": ("web_search", "read_web_page"),
        "todo": ("todo_write", "todo_read"),
        "subagent": ("Task", "oracle", "librarian"),
    },
    resume_command="amp threads continue {}",
)
