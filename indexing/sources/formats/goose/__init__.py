"""Goose's database, and the session files of versions before 1.10."""

import os
from collections.abc import Iterator

from indexing.sources.filesystem import env_folder, scan_tree, stat_database
from indexing.sources.formats import rows_read_by
from indexing.sources.spec import Confidence, DatabaseSchema, SourceFile, SourceSpec, has_keys


def _folders() -> list[str]:
    if os.environ.get("GOOSE_PATH_ROOT"):
        return [os.path.join(env_folder("GOOSE_PATH_ROOT", ""), "data", "sessions")]
    roaming = env_folder("APPDATA", "~/AppData/Roaming")
    return [
        os.path.join(env_folder("XDG_DATA_HOME", "~/.local/share"), "goose", "sessions"),
        os.path.join(roaming, "Block", "goose", "data", "sessions"),
    ]


def _discover() -> Iterator[SourceFile]:
    for folder in _folders():
        yield from scan_tree(folder, SPEC.name, (".jsonl",))
        yield from stat_database(os.path.join(folder, "sessions.db"), SPEC.name)


def _sniff_database(schema: DatabaseSchema) -> Confidence:
    matches = {"session_id", "content_json", "created_timestamp"} <= set(schema.get("messages", ()))
    return Confidence.CERTAIN if matches else Confidence.NONE


SPEC: SourceSpec = SourceSpec(
    name="goose",
    assistant="Goose",
    reader=f"{__name__}.reader",
    roots=_folders,
    discover=_discover,
    claims_file=lambda name: name == "sessions.db",
    sniff_json=has_keys("description working_dir", "description message_count total_tokens"),
    sniff_database=_sniff_database,
    session_rows={"messages": "session_id"},
    # Not whole rows: a session's row also lists its extensions, with their keys.
    session_dump=rows_read_by(f"{__name__}.reader"),
    tools={
        "shell": ("shell", "developer__shell"),
        "edit": ("edit", "developer__edit", "developer__text_editor"),
        "write": ("write", "developer__write"),
        "read": ("read", "read_image", "developer__image_processor"),
        "search": ("tree", "analyze", "developer__tree", "developer__analyze"),
        "web": ("computercontroller__web_scrape", "computercontroller__web_search"),
        "todo": ("todo__todo_write", "todo__write"),
        "subagent": ("delegate", "subagent"),
    },
    repeats="fork",
    resume_command="goose session --resume --session-id {}",
)
