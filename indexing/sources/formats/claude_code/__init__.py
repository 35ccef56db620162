"""Claude Code's transcripts."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from indexing.sources.filesystem import env_folder, json_setting, list_folder, scan_tree, stat_file
from indexing.sources.formats import corrections
from indexing.sources.spec import Retention, SourceFile, SourceSpec, has_keys

if TYPE_CHECKING:
    from indexing.message import Message

REQUEST_LOG_KINDS = ("api-request", "api-request-blob", "api-request-shape")
"""The lines that repeat the system prompt and every message as they were sent to the model."""

_DEFAULT_RETENTION_DAYS = 30
_EFFECTIVELY_FOREVER_DAYS = 3650


def _home() -> str:
    """Return Claude Code's configuration folder."""
    return env_folder("CLAUDE_CONFIG_DIR", "~/.claude")


def _homes() -> list[str]:
    """Return every folder that may hold transcripts: some versions used the XDG folder."""
    if os.environ.get("CLAUDE_CONFIG_DIR"):
        return [_home()]
    return [_home(), os.path.join(env_folder("XDG_CONFIG_HOME", "~/.config"), "claude")]


def _desktop_folders() -> list[str]:
    """Return the folders in which Claude Desktop may keep its local agent's sessions."""
    parents = [
        env_folder("XDG_CONFIG_HOME", "~/.config"),
        os.path.expanduser("~/Library/Application Support"),
        env_folder("APPDATA", "~/AppData/Roaming"),
    ]
    packages = os.path.join(env_folder("LOCALAPPDATA", "~/AppData/Local"), "Packages")
    parents += [
        os.path.join(package.path, "LocalCache", "Roaming")
        for package in list_folder(packages)
        if package.name.startswith("Claude_")
    ]
    return [os.path.join(parent, "Claude", "local-agent-mode-sessions") for parent in parents]


def _desktop_homes(folder: str, depth: int = 3) -> Iterator[str]:
    """Yield the Claude Code folder of each `<org>/<account>/[agent/]local_<id>`."""
    for entry in list_folder(folder):
        if entry.name.startswith("local_"):
            if not entry.name.endswith(".json"):
                yield os.path.join(entry.path, ".claude")
        elif depth and entry.name != "skills-plugin":
            yield from _desktop_homes(entry.path, depth - 1)


def _is_superseded(name: str) -> bool:
    """Return True for a transcript that Claude Code set aside when it wrote the file anew."""
    return ".jsonl.superseded-" in name


def _discover() -> Iterator[SourceFile]:
    for home in [*_homes(), *(home for f in _desktop_folders() for home in _desktop_homes(f))]:
        files = scan_tree(os.path.join(home, "projects"), SPEC.name, ("",))
        transcripts = [f for f in files if f.path.endswith(".jsonl") or _is_superseded(f.path)]
        yield from transcripts
        # The prompt history is found here because it must be read again whenever a transcript is
        # deleted. Adding the count to its time does that without a second scan.
        for history in stat_file(os.path.join(home, "history.jsonl"), "claude-code-history"):
            yield history._replace(mtime_ns=history.mtime_ns + len(transcripts))


def _hook_files(transcript: str) -> Iterator[SourceFile]:
    yield from stat_file(transcript, SPEC.name)
    subagents = os.path.join(transcript.removesuffix(".jsonl"), "subagents")
    yield from scan_tree(subagents, SPEC.name, (".jsonl",))


def _split(record: "Message") -> "list[Message]":
    from indexing.sources.formats.claude_code.stored import split

    return split(record)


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
    roots=lambda: [*_homes(), *_desktop_folders()],
    discover=_discover,
    hook_files=_hook_files,
    newest_first=True,
    home_name=".claude",
    claims_file=_is_superseded,
    # Claude Desktop's second copy of a session.
    redundant_files=lambda names, _is_home: ["audit.jsonl"] if ".claude" in names else [],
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
    correct=corrections(f"{__name__}.stored"),
    split=_split,
    resume_command="claude --resume {}",
    retention=_retention,
    has_utc_timestamps=True,
    side_folders=lambda path: [os.path.join(path.rpartition(".jsonl")[0] or path, "tool-results")],
)
