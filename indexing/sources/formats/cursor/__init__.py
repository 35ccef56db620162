"""Cursor: the editor's databases, the CLI's stores and the transcripts that both write."""

import os
from collections.abc import Iterator, Set

from indexing.sources.filesystem import env_folder, list_folder, scan_tree, stat_database
from indexing.sources.formats.editor_folders import user_folders
from indexing.sources.spec import Confidence, DatabaseSchema, JsonObject, SourceFile, SourceSpec

EDITOR_DATABASE = "state.vscdb"
_CLI_DATABASE = "store.db"


def _projects() -> str:
    return os.path.join(env_folder("CURSOR_DATA_DIR", "~/.cursor"), "projects")


def _cli_homes() -> list[str]:
    in_config = os.path.join(env_folder("XDG_CONFIG_HOME", "~/.config"), "cursor")
    return [env_folder("CURSOR_CONFIG_DIR", "~/.cursor"), in_config]


def _roots() -> list[str]:
    stores = [os.path.join(h, name) for h in _cli_homes() for name in ("chats", "acp-sessions")]
    (user,) = user_folders(["Cursor"])
    editor = [os.path.join(user, name) for name in ("globalStorage", "workspaceStorage")]
    return [_projects(), *stores, *editor]


def _discover() -> Iterator[SourceFile]:
    """Yield the fullest stores first, since a message keeps the time that it is first given."""
    projects, *stores, global_storage, workspaces = _roots()
    for folder in (global_storage, *(entry.path for entry in list_folder(workspaces))):
        yield from stat_database(os.path.join(folder, EDITOR_DATABASE), SPEC.name)
    for folder in stores:
        for store in scan_tree(folder, SPEC.name, (_CLI_DATABASE,)):
            yield from stat_database(store.path, SPEC.name)
    for project in list_folder(projects):
        transcripts = os.path.join(project.path, "agent-transcripts")
        yield from scan_tree(transcripts, SPEC.name, (".jsonl", ".txt"))


def _expand_folder(folder: str, names: Set[str]) -> Iterator[SourceFile] | None:
    """Recognise folders by their place, since other programs use the same file names."""
    parts = os.path.abspath(folder).split(os.sep)
    if parts[-1] == "agent-transcripts":
        return iter(scan_tree(folder, SPEC.name, (".jsonl", ".txt")))
    if _CLI_DATABASE in names and not {"chats", "acp-sessions"}.isdisjoint(parts[-3:]):
        return stat_database(os.path.join(folder, _CLI_DATABASE), SPEC.name)
    if EDITOR_DATABASE in names and any(part.startswith("Cursor") for part in parts[-4:]):
        return _editor_storage(folder)
    return None


def _editor_storage(folder: str) -> Iterator[SourceFile]:
    """Yield a storage folder's database, and the tasks that extensions keep below it."""
    from indexing.sources.formats.cline_tasks import task_files

    yield from stat_database(os.path.join(folder, EDITOR_DATABASE), SPEC.name)
    yield from task_files((extension.path for extension in list_folder(folder)), None)


def _sniff_json(fields: JsonObject) -> Confidence:
    message = fields.get("message")
    matches = (
        fields.keys() - {"id", "timestamp", "metadata", "model"} == {"role", "message"}
        and isinstance(message, dict)
        and isinstance(message.get("content"), list if len(fields) > 2 else list | str)
    )
    return Confidence.LIKELY if matches else Confidence.NONE


def _sniff_database(schema: DatabaseSchema) -> Confidence:
    if "cursorDiskKV" in schema:
        return Confidence.CERTAIN
    is_store = schema.get("blobs") == {"id", "data"} and schema.get("meta") == {"key", "value"}
    return Confidence.LIKELY if is_store else Confidence.NONE


def _sniff_text(head: str) -> Confidence:
    matches = head.startswith(("user:\n", "user:\r\n")) and "<user_query>" in head
    return Confidence.CERTAIN if matches else Confidence.NONE


def _editor_only(paths: list[str]) -> bool:
    names = {name for path in paths for name in path.split("/")}
    return EDITOR_DATABASE in names and _CLI_DATABASE not in names


def _session_dump(path: str, session: str) -> bytes:
    from indexing.sources.formats.cursor.reader import dump_session

    return dump_session(path, session)


SPEC: SourceSpec = SourceSpec(
    name="cursor",
    assistant="Cursor",
    reader=f"{__name__}.reader",
    roots=_roots,
    discover=_discover,
    home_name=".cursor",
    expand_folder=_expand_folder,
    sniff_json=_sniff_json,
    sniff_database=_sniff_database,
    sniff_text=_sniff_text,
    session_dump=_session_dump,
    tools={
        "shell": ("Shell", "Bash", "run_terminal_cmd", "run_terminal_command_v2"),
        "edit": (
            *("StrReplace", "Edit", "MultiEdit", "ApplyPatch", "EditNotebook", "Delete"),
            *("edit_file", "edit_file_v2", "search_replace", "apply_patch", "delete_file"),
        ),
        "write": ("Write", "write"),
        "read": ("Read", "ReadFile", "read_file", "read_file_v2"),
        "search": (
            *("Grep", "Glob", "LS", "SemanticSearch", "rg", "grep", "grep_search", "file_search"),
            *("ripgrep_raw_search", "glob_file_search", "codebase_search", "semantic_search_full"),
            *("list_dir", "list_dir_v2"),
        ),
        "web": ("WebSearch", "WebFetch", "web_search", "web_fetch"),
        "todo": ("TodoWrite", "todo_write"),
        "plan": ("CreatePlan", "create_plan"),
        "question": ("AskQuestion", "ask_question"),
        "subagent": ("Task", "Subagent", "task", "task_v2"),
    },
    resume_command="cursor-agent --resume {}",
    editor_only=_editor_only,
)
