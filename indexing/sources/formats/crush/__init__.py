"""Crush's databases, of which each project has its own."""

import os
from collections.abc import Iterator

from indexing.sources.filesystem import env_folder, json_setting, stat_database
from indexing.sources.spec import Confidence, DatabaseSchema, SourceFile, SourceSpec


def _homes() -> list[str]:
    if os.environ.get("CRUSH_GLOBAL_DATA"):
        return [env_folder("CRUSH_GLOBAL_DATA", "")]
    parents = (("XDG_DATA_HOME", "~/.local/share"), ("LOCALAPPDATA", "~/AppData/Local"))
    return [os.path.join(env_folder(*parent), "crush") for parent in parents]


def listed_projects() -> dict[str, str]:
    """Return each project that Crush lists, by the folder of its database."""
    found = {}
    for home in filter(os.path.isdir, _homes()):
        projects = json_setting(os.path.join(home, "projects.json"), "projects")
        for project in projects if isinstance(projects, list) else ():
            fields = project if isinstance(project, dict) else {}
            path, data = fields.get("path"), fields.get("data_dir") or ".crush"
            if isinstance(path, str) and isinstance(data, str) and (path + data).isprintable():
                found[os.path.normpath(os.path.join(path, data))] = path
    return found


def _discover() -> Iterator[SourceFile]:
    for folder in listed_projects():
        yield from stat_database(os.path.join(folder, "crush.db"), SPEC.name)


def _sniff_database(schema: DatabaseSchema) -> Confidence:
    has_parts = {"session_id", "role", "parts"} <= set(schema.get("messages", ()))
    matches = has_parts and "prompt_tokens" in schema.get("sessions", ())
    return Confidence.CERTAIN if matches else Confidence.NONE


SPEC: SourceSpec = SourceSpec(
    name="crush",
    assistant="Crush",
    reader=f"{__name__}.reader",
    roots=lambda: [*_homes(), *listed_projects()],
    discover=_discover,
    project_files=(".crush/crush.db",),
    claims_file=lambda name: name == "crush.db",
    sniff_database=_sniff_database,
    session_rows={"sessions": "id", "messages": "session_id"},
    tools={
        "shell": ("bash",),
        "edit": ("edit", "multiedit"),
        "write": ("write",),
        "read": ("view",),
        "search": ("grep", "glob", "ls"),
        "web": ("fetch", "agentic_fetch", "download", "sourcegraph", "web_search", "web_fetch"),
        "todo": ("todos",),
        "subagent": ("agent",),
    },
    resume_command="crush --session {}",
)
