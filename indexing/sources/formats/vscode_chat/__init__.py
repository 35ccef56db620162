"""GitHub Copilot's chats in VS Code and its forks, and the chats that they export."""

import os
from collections.abc import Iterator

from indexing.sources.filesystem import list_folder, scan_tree
from indexing.sources.formats.editor_folders import all_user_folders
from indexing.sources.spec import Confidence, JsonObject, Retention, SourceFile, SourceSpec

_WORKSPACES = "workspaceStorage"
_WITHOUT_FOLDER = os.path.join("globalStorage", "emptyWindowChatSessions")


def _roots() -> list[str]:
    names = (_WORKSPACES, _WITHOUT_FOLDER)
    return [f"{user}{os.sep}{name}" for user in all_user_folders() for name in names]


def _discover() -> Iterator[SourceFile]:
    for user in filter(os.path.isdir, all_user_folders()):
        yield from _sessions(os.path.join(user, _WITHOUT_FOLDER))
        for workspace in list_folder(os.path.join(user, _WORKSPACES)):
            yield from _sessions(f"{workspace.path}{os.sep}chatSessions")


def _sessions(folder: str) -> list[SourceFile]:
    """Return a folder's chats. A log replaces the `.json` of the same name."""
    files = scan_tree(folder, SPEC.name, (".json", ".jsonl"))
    paths = {file.path for file in files}
    return [file for file in files if file.path + "l" not in paths]


def _sniff_json(fields: JsonObject) -> Confidence:
    chat = fields.get("v") if fields.get("kind") == 0 else fields
    if not (isinstance(chat, dict) and isinstance(requests := chat.get("requests"), list)):
        return Confidence.NONE
    if "responderUsername" in chat or {"sessionId", "creationDate"} <= chat.keys():
        return Confidence.CERTAIN
    first = requests[0] if requests and isinstance(requests[0], dict) else {}
    matches = "message" in first and not first.keys().isdisjoint(("variableData", "requestId"))
    return Confidence.LIKELY if matches else Confidence.NONE


SPEC: SourceSpec = SourceSpec(
    name="vscode-chat",
    assistant="Copilot in VS Code",
    reader=f"{__name__}.reader",
    roots=_roots,
    discover=_discover,
    newest_first=True,
    sniff_json=_sniff_json,
    # The model's names for the tools, then the editor's.
    tools={
        "shell": ("run_in_terminal", "copilot_runInTerminal"),
        "edit": (
            *("replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file"),
            *("apply_patch", "edit_notebook_file", "textEditGroup", "copilot_replaceString"),
            *("copilot_multiReplaceString", "copilot_insertEdit", "copilot_applyPatch"),
        ),
        "write": ("create_file", "copilot_createFile"),
        "read": ("read_file", "copilot_readFile"),
        "search": (
            *("grep_search", "file_search", "semantic_search", "list_dir", "list_code_usages"),
            *("copilot_findTextInFiles", "copilot_findFiles", "copilot_searchCodebase"),
            "copilot_listDirectory",
        ),
        "web": ("fetch_webpage", "copilot_fetchWebPage"),
        "todo": ("manage_todo_list",),
        "question": ("ask_questions", "vscode_askQuestions", "copilot_askQuestions"),
        "subagent": ("runSubagent", "search_subagent"),
    },
    retention=lambda: Retention(
        "a workspace has too many (400 in recent versions)", "Run `lmem watch`."
    ),
)
