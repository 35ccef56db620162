"""Find the tasks of Cline and its forks, Roo Code and Kilo Code. Specs import this."""

import os
from collections.abc import Iterable, Iterator, Mapping, Set

from indexing.sources.filesystem import list_folder, stat_file
from indexing.sources.formats.editor_folders import all_user_folders
from indexing.sources.spec import Confidence, JsonObject, SourceFile, ToolKind

UI_MESSAGES = "ui_messages.json"
API_HISTORY = "api_conversation_history.json"

# The model's names for the tools, and in camel case the extension's.
TOOLS: Mapping[ToolKind, tuple[str, ...]] = {
    "shell": ("execute_command", "run_commands"),
    "edit": (
        *("replace_in_file", "apply_diff", "apply_patch", "search_and_replace", "search_replace"),
        *("insert_content", "edit_file", "edit", "editor", "editedExistingFile", "appliedDiff"),
        *("searchAndReplace", "insertContent", "fileDeleted"),
    ),
    "write": ("write_to_file", "newFileCreated"),
    "read": ("read_file", "read_files", "readFile"),
    "search": (
        *("search_files", "list_files", "list_code_definition_names", "codebase_search"),
        *("search_codebase", "searchFiles", "listFilesTopLevel", "listFilesRecursive"),
        *("listCodeDefinitionNames", "codebaseSearch"),
    ),
    "web": ("web_fetch", "web_search", "fetch_web_content", "webFetch", "webSearch"),
    "todo": ("update_todo_list", "updateTodoList"),
    "question": ("ask_question", "ask_followup_question"),
    "subagent": ("new_task", "newTask", "spawn_agent", "use_subagents"),
}


def extension_folders(extension: str) -> list[str]:
    """Return an extension's storage folder in each editor, whether or not it exists."""
    return [os.sep.join((user, "globalStorage", extension)) for user in all_user_folders()]


def task_files(folders: Iterable[str], source: str | None) -> Iterator[SourceFile]:
    """Yield one file for each task in these storage folders."""
    for folder in folders:
        for task in list_folder(f"{folder}{os.sep}tasks"):
            shown = next(stat_file(f"{task.path}{os.sep}{UI_MESSAGES}", source), None)
            sent = next(stat_file(f"{task.path}{os.sep}{API_HISTORY}", source), None)
            if shown and sent:  # results reach the second file later
                yield shown._replace(mtime_ns=shown.mtime_ns + sent.size)
            elif only := shown or sent:
                yield only


def redundant_task_files(names: Set[str], _is_home: bool) -> list[str]:
    """Return the file that is read together with a task's messages."""
    return [API_HISTORY] if UI_MESSAGES in names else []


def sniff_task(fields: JsonObject) -> Confidence:
    """Rate an item of either of a task's files."""
    if "ts" in fields and fields.get("type") in ("say", "ask") and fields["type"] in fields:
        return Confidence.CERTAIN
    content = fields.get("content") if fields.get("role") == "user" else None
    matches = isinstance(content, list) and any(
        isinstance(block, dict)
        and str(block.get("text")).startswith(("<task>\n", "<environment_details>"))
        for block in content
    )
    return Confidence.CERTAIN if matches else Confidence.NONE
