"""Cline's sessions, and the tasks of its extension before version 4.1."""

import os
from collections.abc import Iterator

from indexing.sources.filesystem import env_folder, scan_tree
from indexing.sources.formats.cline_tasks import (
    TOOLS,
    extension_folders,
    redundant_task_files,
    sniff_task,
    task_files,
)
from indexing.sources.spec import Confidence, JsonObject, SourceFile, SourceSpec

SESSION_SUFFIX = ".messages.json"


def _data() -> str:
    return env_folder("CLINE_DATA_DIR", os.path.join(env_folder("CLINE_DIR", "~/.cline"), "data"))


def _sessions() -> str:
    return env_folder("CLINE_SESSION_DATA_DIR", os.path.join(_data(), "sessions"))


def task_folders() -> list[str]:
    """Return the folders that may have a `tasks` folder."""
    return [_data(), *extension_folders("saoudrizwan.claude-dev")]


def _roots() -> list[str]:
    # Resuming restores files below the first root, and both kinds belong in the data folder.
    is_moved = os.path.dirname(_sessions()) != _data()
    return [_sessions()] * is_moved + task_folders()


def _discover() -> Iterator[SourceFile]:
    yield from task_files(task_folders(), SPEC.name)
    yield from scan_tree(_sessions(), SPEC.name, (SESSION_SUFFIX,))


def _sniff_json(fields: JsonObject) -> Confidence:
    if isinstance(fields.get("messages"), list):
        if fields.get("agent") in ("lead", "subagent", "teammate"):
            return Confidence.CERTAIN
        if {"version", "updated_at", "sessionId"} <= fields.keys():
            return Confidence.LIKELY
    return sniff_task(fields)


SPEC: SourceSpec = SourceSpec(
    name="cline",
    assistant="Cline",
    reader=f"{__name__}.reader",
    roots=_roots,
    discover=_discover,
    newest_first=True,
    redundant_files=redundant_task_files,
    sniff_json=_sniff_json,
    tools=TOOLS,
    resume_command="cline --id {}",
    editor_only=lambda paths: not any(path.endswith(SESSION_SUFFIX) for path in paths),
)
