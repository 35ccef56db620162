"""Codex CLI's rollouts and its index of titles."""

import os
from collections.abc import Iterator

from indexing.sources.filesystem import env_folder, scan_tree, stat_file
from indexing.sources.formats import corrections
from indexing.sources.spec import SourceFile, SourceSpec, has_keys


def _home() -> str:
    return env_folder("CODEX_HOME", "~/.codex")


def _discover() -> Iterator[SourceFile]:
    home = _home()
    rollouts = [
        file
        for folder in ("sessions", "archived_sessions")
        for file in scan_tree(os.path.join(home, folder), SPEC.name, (".jsonl", ".jsonl.zst"))
    ]
    # Oldest first (names start with the time), since a fork repeats its parent under later times.
    yield from sorted(rollouts, key=lambda file: os.path.basename(file.path))
    yield from stat_file(os.path.join(home, "session_index.jsonl"), SPEC.name)
    # The count in its time has the prompt history read again whenever a rollout is deleted.
    for history in stat_file(os.path.join(home, "history.jsonl"), "codex-history"):
        yield history._replace(mtime_ns=history.mtime_ns + len(rollouts))


def _stands_alone(path: str) -> bool:
    """Return True if a rollout's first lines show that it is neither a fork nor an import."""
    try:
        with open(path, "rb") as file:
            head = b"".join(file.readline(1 << 20) for _ in range(8))
    except OSError:
        return False
    marks = (b'"forked_from_id"', b'"history_base"', b'"external-import-')
    repeats = any(mark in head and mark + b":null" not in head for mark in marks)
    return head.startswith(b"{") and head.count(b'"session_meta"') < 2 and not repeats


SPEC: SourceSpec = SourceSpec(
    name="codex",
    assistant="Codex",
    reader=f"{__name__}.reader",
    version=2,
    roots=lambda: [_home()],
    discover=_discover,
    stands_alone=_stands_alone,
    home_name=".codex",
    sniff_json=has_keys("type payload", "id instructions", "record_type", "id thread_name"),
    tools={
        "shell": ("shell", "shell_command", "local_shell", "exec_command", "write_stdin"),
        "edit": ("apply_patch",),
        "read": ("read_file", "view_image"),
        "search": ("grep_files", "list_dir"),
        "web": ("web_search",),
        "todo": ("update_plan",),
        "question": ("request_user_input",),
        "subagent": ("spawn_agent",),
    },
    repeats="import",
    correct=corrections(f"{__name__}.wrappers"),
    resume_command="codex resume {}",
    has_utc_timestamps=True,
)
