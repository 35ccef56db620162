"""Qwen Code's transcripts."""

import os
from collections.abc import Iterator

from indexing.sources.filesystem import env_folder, list_folder, scan_tree
from indexing.sources.spec import Confidence, JsonObject, SourceFile, SourceSpec


def _in_home(name: str) -> str:
    home = env_folder("QWEN_RUNTIME_DIR", os.environ.get("QWEN_HOME") or "~/.qwen")
    return os.path.join(home, name)


def _discover() -> Iterator[SourceFile]:
    for project in list_folder(_in_home("projects")):
        for name in ("chats", "subagents"):
            yield from scan_tree(os.path.join(project.path, name), SPEC.name, (".jsonl",))
    for project in list_folder(_in_home("tmp")):  # versions of 2025
        yield from scan_tree(os.path.join(project.path, "chats"), SPEC.name, (".json",))


def _sniff(fields: JsonObject) -> Confidence:
    """Tell its lines from Claude Code's, and its early sessions from Gemini CLI's."""
    if "sessionId" in fields and isinstance(messages := fields.get("messages"), list):
        is_own = any(isinstance(m, dict) and m.get("type") == "qwen" for m in messages)
        return Confidence.CERTAIN if is_own else Confidence.NONE
    if "type" not in fields or fields.keys().isdisjoint(("uuid", "sessionId")):
        return Confidence.NONE
    message = fields.get("message")
    if "systemPayload" in fields or (isinstance(message, dict) and "parts" in message):
        return Confidence.CERTAIN
    shared = fields["type"] == "system" and "parentUuid" in fields
    return Confidence.POSSIBLE if shared else Confidence.NONE


SPEC: SourceSpec = SourceSpec(
    name="qwen",
    assistant="Qwen Code",
    reader=f"{__name__}.reader",
    roots=lambda: [_in_home("projects"), _in_home("tmp")],
    discover=_discover,
    home_name=".qwen",
    sniff_json=_sniff,
    tools={
        "shell": ("run_shell_command",),
        "edit": ("edit", "replace"),
        "write": ("write_file",),
        "read": ("read_file", "read_many_files"),
        "search": ("glob", "grep_search", "search_file_content", "list_directory"),
        "web": ("web_fetch", "web_search"),
        "todo": ("todo_write",),
        "plan": ("exit_plan_mode",),
        "question": ("ask_user_question",),
        "subagent": ("task", "agent"),
    },
    resume_command="qwen --resume {}",
    has_utc_timestamps=True,
)
