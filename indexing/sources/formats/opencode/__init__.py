"""OpenCode's database, the storage folder of its earlier versions, and its exports."""

import os
from collections.abc import Iterator, Set

from indexing.sources.filesystem import env_folder, list_folder, scan_tree, stat_database
from indexing.sources.spec import Confidence, DatabaseSchema, SourceFile, SourceSpec, has_keys

SESSION_TABLES = ("session", "session_v2")
_SESSION_COLUMNS = {"id", "parent_id", "directory", "title", "time_created"}


def _home() -> str:
    return os.path.join(env_folder("XDG_DATA_HOME", "~/.local/share"), "opencode")


def _configured_databases() -> list[str]:
    name = os.environ.get("OPENCODE_DB")
    return [os.path.join(_home(), name)] if name and name != ":memory:" else []


def _is_database_name(name: str) -> bool:
    return name.startswith("opencode") and name.endswith(".db")


def _discover() -> Iterator[SourceFile]:
    home = _home()
    yield from _stored_sessions(os.path.join(home, "storage"))
    databases = [entry.path for entry in list_folder(home) if _is_database_name(entry.name)]
    for database in dict.fromkeys(databases + _configured_databases()):
        yield from stat_database(database, SPEC.name)


def _stored_sessions(storage: str) -> Iterator[SourceFile]:
    """Yield each session's folder of messages. A message is rewritten when its parts end."""
    for session in list_folder(os.path.join(storage, "message")):
        if files := scan_tree(session.path, SPEC.name, (".json",)):
            size, mtime_ns = sum(f.size for f in files), max(f.mtime_ns for f in files)
            yield SourceFile(session.path, SPEC.name, size, mtime_ns)


def _expand_folder(folder: str, names: Set[str]) -> Iterator[SourceFile] | None:
    return _stored_sessions(folder) if {"message", "part"} <= names else None


def _sniff_database(schema: DatabaseSchema) -> Confidence:
    matches = any(_SESSION_COLUMNS.issubset(schema.get(table, ())) for table in SESSION_TABLES)
    return Confidence.LIKELY if matches else Confidence.NONE


def _sniff_folder(folder: str) -> Confidence:
    parent = os.path.basename(os.path.dirname(os.path.abspath(folder)))
    return Confidence.LIKELY if parent == "message" else Confidence.NONE


SPEC: SourceSpec = SourceSpec(
    name="opencode",
    assistant="OpenCode",
    reader=f"{__name__}.reader",
    version=2,
    roots=lambda: [_home(), *map(os.path.dirname, _configured_databases())],
    discover=_discover,
    claims_file=_is_database_name,
    expand_folder=_expand_folder,
    sniff_json=has_keys("info messages"),
    sniff_database=_sniff_database,
    sniff_folder=_sniff_folder,
    session_rows={
        **dict.fromkeys(SESSION_TABLES, "id"),
        **dict.fromkeys(("message", "part", "session_message"), "session_id"),
    },
    tools={
        "shell": ("bash", "shell"),
        "edit": ("edit", "multiedit", "patch", "apply_patch"),
        "write": ("write",),
        "read": ("read",),
        "search": ("grep", "glob", "list"),
        "web": ("webfetch", "websearch", "codesearch"),
        "todo": ("todowrite", "todoread"),
        "plan": ("plan_enter", "plan_exit"),
        "question": ("question",),
        "subagent": ("task",),
    },
    repeats="fork",
    resume_command="opencode --session {}",
)
