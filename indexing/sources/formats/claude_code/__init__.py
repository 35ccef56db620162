"""Claude Code's transcripts."""

import os
from collections.abc import Iterator

from indexing.sources.filesystem import env_folder, json_setting, scan_tree, stat_file
from indexing.sources.spec import Retention, SourceFile, SourceSpec, has_keys

REQUEST_LOG_KINDS = ("api-request", "api-request-blob", "api-request-shape")
"""The lines that repeat the system prompt and every message as they were sent to the model."""

_DEFAULT_RETENTION_DAYS = 30
_EFFECTIVELY_FOREVER_DAYS = 3650


def _home() -> str:
    """Return Claude Code's configuration folder."""
    return env_folder("CLAUDE_CONFIG_DIR", "~/.claude")


def _discover() -> Iterator[SourceFile]:
    home = _home()
    transcripts = scan_tree(os.path.join(home, "projects"), SPEC.name, (".jsonl",))
    yield from transcripts
    # The prompt history is found here because it must be read again whenever a transcript is
    # deleted. Adding the count to its time does that without a second scan.
    for history in stat_file(os.path.join(home, "history.jsonl"), "claude-code-history"):
        yield history._replace(mtime_ns=history.mtime_ns + len(transcripts))


def _hook_files(transcript: str) -> Iterator[SourceFile]:
    yield from stat_file(transcript, SPEC.name)
    subagents = os.path.join(transcript.removesuffix(".jsonl"), "subagents")
    yield from scan_tree(subagents, SPEC.name, (".jsonl",))


def _retention() -> Retention | None:
    path = os.path.join(_home(), "settings.json")
    days = json_setting(path, "cleanupPeriodDays")
    days = days if isinstance(days, int | float) else _DEFAULT_RETENTION_DAYS
    if days >= _EFFECTIVELY_FOREVER_DAYS:
        return None
    fix = f"Run `lmem setup claude-code` or `lmem watch`, or raise cleanupPeriodDays in {path}."
    return Retention(f"{days} days", fix)


SPEC: SourceSpec = SourceSpec(
    name="claude-code",
    assistant="Claude Code",
    reader=f"{__name__}.reader",
    version=2,
    roots=lambda: [_home()],
    discover=_discover,
    hook_files=_hook_files,
    newest_first=True,
    home_name=".claude",
    sniff_json=has_keys(
        *("type uuid message", "type parentUuid", "type leafUuid", "type messageId snapshot"),
        *("type sessionId operation", "type sessionId message", "type agentId key"),
        *("type aiTitle", "type customTitle", "type permissionMode"),
    ),
    tools={
        "shell": ("Bash", "PowerShell"),
        "edit": ("Edit", "MultiEdit", "NotebookEdit"),
        "write": ("Write",),
        "read": ("Read", "NotebookRead"),
        "search": ("Grep", "Glob", "LS"),
        "web": ("WebFetch", "WebSearch", "web_fetch", "web_search"),
        "todo": ("TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList"),
        "plan": ("EnterPlanMode", "ExitPlanMode", "exit_plan_mode"),
        "question": ("AskUserQuestion",),
        "subagent": ("Task", "Agent"),
    },
    resume_command="claude --resume {}",
    retention=_retention,
    has_utc_timestamps=True,
    side_folders=lambda path: [os.path.join(path.removesuffix(".jsonl"), "tool-results")],
)
