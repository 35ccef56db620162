"""Gemini CLI's sessions."""

import os
from collections.abc import Iterator

from indexing.sources.filesystem import env_folder, json_setting, list_folder, scan_tree
from indexing.sources.formats import corrections
from indexing.sources.spec import Retention, SourceFile, SourceSpec, has_keys

_DEFAULT_RETENTION = "30d"


def _in_home(name: str) -> str:
    return os.path.join(env_folder("GEMINI_CLI_HOME", "~"), ".gemini", name)


def _discover() -> Iterator[SourceFile]:
    for project in list_folder(_in_home("tmp")):
        yield from scan_tree(os.path.join(project.path, "chats"), SPEC.name, (".json", ".jsonl"))


def _retention() -> Retention | None:
    path = _in_home("settings.json")
    if json_setting(path, "general", "sessionRetention", "enabled") is False:
        return None
    age = json_setting(path, "general", "sessionRetention", "maxAge") or _DEFAULT_RETENTION
    fix = f"Run `lmem watch`, or set general.sessionRetention.enabled to false in {path}."
    return Retention(str(age), fix)


SPEC: SourceSpec = SourceSpec(
    name="gemini",
    assistant="Gemini CLI",
    reader=f"{__name__}.reader",
    version=2,
    roots=lambda: [_in_home("tmp")],
    discover=_discover,
    home_name=".gemini",
    redundant_files=lambda names, _is_home: ["logs.json"] if "chats" in names else [],
    sniff_json=has_keys("sessionId projectHash", "sessionId startTime", "$set"),
    tools={
        "shell": ("run_shell_command",),
        "edit": ("replace",),
        "write": ("write_file",),
        "read": ("read_file", "read_many_files"),
        "search": ("glob", "grep_search", "search_file_content", "list_directory"),
        "web": ("web_fetch", "google_web_search"),
        "todo": ("write_todos",),
        "plan": ("enter_plan_mode", "exit_plan_mode"),
        "question": ("ask_user",),
        "subagent": ("delegate_to_agent", "invoke_agent", "codebase_investigator"),
    },
    correct=corrections(f"{__name__}.wrappers"),
    resume_command="gemini --resume {}",
    retention=_retention,
    has_utc_timestamps=True,
)
