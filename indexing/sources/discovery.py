"""Where logs are: the assistants' own folders, and any path that the person names.

`discover` runs before every command, so it opens no file and this module imports nothing heavy.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from operator import itemgetter

SourceFile = tuple[str, str | None, int, int]
"""A path, its format where known, and the size and mtime_ns that change when it does."""

_LOG_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".zip", ".jsonl.zst")
_NEVER_LOGS = frozenset(
    {".git", ".venv", "__MACOSX", "node_modules", "paste-cache", "site-packages", "tool-results"}
)
# Beside an assistant's logs, these hold its settings, caches and copies of the person's files.
_HOUSEKEEPING = frozenset(
    {".tmp", "cache", "debug", "file-history", "ide", "log", "plugins", "shell-snapshots"}
    | {"skills", "snapshot", "statsig", "tasks", "teams", "telemetry", "todos", "worktrees"}
)
# Never opened, not even to see what they are.
_ACCOUNT_FILES = frozenset(
    {"auth.json", "mcp-auth.json", "oauth_creds.json", "user.json", "users.json"}
)


def source_roots() -> list[str]:
    """The assistants' folders that exist."""
    roots = [_claude_home(), _codex_home(), _gemini_home(), _opencode_home()]
    if database := _opencode_database():
        roots.append(os.path.dirname(database))
    return [root for root in dict.fromkeys(roots) if os.path.isdir(root)]


def discover() -> Iterator[SourceFile]:
    """Every log in the assistants' own folders, originals before what may repeat them."""
    claude, codex = _claude_home(), _codex_home()
    transcripts = _tree(os.path.join(claude, "projects"), "claude-code", (".jsonl",))
    yield from transcripts
    # What the history gives depends on which transcripts are gone.
    for path, _, size, changed in _file(os.path.join(claude, "history.jsonl"), None):
        yield path, "claude-code-history", size, changed + len(transcripts)
    rollouts = [
        found
        for folder in ("sessions", "archived_sessions")
        for found in _tree(os.path.join(codex, folder), "codex", (".jsonl", ".jsonl.zst"))
    ]
    # Names begin with the time, and a fork repeats its parent under later times.
    yield from sorted(rollouts, key=lambda found: os.path.basename(found[0]))
    yield from _file(os.path.join(codex, "session_index.jsonl"), "codex")
    for project in _entries(_gemini_home()):
        yield from _tree(os.path.join(project.path, "chats"), "gemini", (".json", ".jsonl"))
    databases = [entry.path for entry in _entries(_opencode_home()) if _is_database(entry.name)]
    yield from _opencode_storage(os.path.join(_opencode_home(), "storage"))
    for database in dict.fromkeys(filter(None, [*databases, _opencode_database()])):
        yield from _file(database, "opencode")


def with_subagents(transcript: str) -> Iterator[SourceFile]:
    """A Claude Code transcript and those of its subagents."""
    yield from _file(transcript, "claude-code")
    folder = os.path.join(transcript.removesuffix(".jsonl"), "subagents")
    yield from _tree(folder, "claude-code", (".jsonl",))


def find_source_files(path: str, format: str | None) -> Iterator[SourceFile]:
    """The file itself, or the logs in a folder. What cannot be read is left to `read` to report."""
    if os.path.isdir(path):
        yield from _logs_in(path, format, set())
    else:
        yield next(_file(path, format), (path, format, 0, 0))


def may_be_log(parts: list[str]) -> bool:
    """Whether a file is worth opening, going by the parts of its path."""
    name = parts[-1].lower()
    return (
        name.endswith(_LOG_SUFFIXES)
        and not name.startswith(".")
        and not name.endswith(".meta.json")
        and name not in _ACCOUNT_FILES
        and _NEVER_LOGS.isdisjoint(parts)
    )


def _logs_in(folder: str, format: str | None, visited: set[str]) -> Iterator[SourceFile]:
    if (real := os.path.realpath(folder)) in visited:
        return
    visited.add(real)
    if not os.access(folder, os.R_OK):
        yield folder, format, 0, 0
    entries = _entries(folder)
    names = {entry.name for entry in entries}
    if {"message", "part"} <= names:
        yield from _opencode_storage(folder)
        return
    is_home = os.path.basename(real) in (".claude", ".codex", ".gemini") or (
        not names.isdisjoint(("projects", "sessions", "storage"))
        and not names.isdisjoint(("history.jsonl", "settings.json", "config.toml", "auth.json"))
    )
    # Codex and Gemini CLI keep lists of prompts too, which repeat their sessions.
    repeats = "history.jsonl" if is_home and "sessions" in names and "projects" not in names else ""
    repeats = "logs.json" if "chats" in names else repeats
    for entry in sorted(entries, key=lambda entry: entry.name == "history.jsonl"):
        if os.path.isdir(entry.path):
            if entry.name not in _NEVER_LOGS and not (is_home and entry.name in _HOUSEKEEPING):
                yield from _logs_in(entry.path, format, visited)
        elif entry.name != repeats and os.path.isfile(entry.path) and _is_log(entry):
            yield from _file(entry.path, format)


def _is_log(entry: os.DirEntry[str]) -> bool:
    if not may_be_log([entry.name]):
        return _is_database(entry.name)
    if entry.name.lower().endswith(".json"):
        from indexing.sources.detect import is_other_json

        return not is_other_json(entry.path)
    return True


def _tree(folder: str, format: str, suffixes: tuple[str, ...], depth: int = 0) -> list[SourceFile]:
    found: list[SourceFile] = []
    prefix = os.path.join(folder, "")
    with suppress(OSError), _opened(folder) as opened, os.scandir(opened) as entries:
        for entry in entries:
            name = entry.name
            try:
                if name.endswith(suffixes) and entry.is_file():
                    status = entry.stat()
                    found.append((prefix + name, format, status.st_size, status.st_mtime_ns))
                # People link project folders elsewhere; deeper links could loop.
                elif name not in _NEVER_LOGS and entry.is_dir(follow_symlinks=depth == 0):
                    found += _tree(prefix + name, format, suffixes, depth + 1)
            except OSError:
                continue  # deleted since it was listed
    return found if depth else sorted(found, key=itemgetter(0))


@contextmanager
def _opened(folder: str) -> Iterator[int | str]:
    """By descriptor where possible: then the system does not walk the path again for each file."""
    if os.scandir not in os.supports_fd:
        yield folder
        return
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _file(path: str, format: str | None) -> Iterator[SourceFile]:
    try:
        status = os.stat(path)
    except OSError:
        return
    size, changed = status.st_size, status.st_mtime_ns
    if format == "opencode" or path.endswith(".db"):
        for _, _, wal_size, wal_changed in _file(path + "-wal", None):
            if wal_size:  # a reader alone may leave an empty one
                size, changed = size + wal_size, max(changed, wal_changed)
    yield path, format, size, changed


def _opencode_storage(storage: str) -> Iterator[SourceFile]:
    """One entry a session: the folder of its messages, which are rewritten as their parts end."""
    for session in _entries(os.path.join(storage, "message")):
        if files := _tree(session.path, "opencode", (".json",)):
            yield session.path, "opencode", sum(f[2] for f in files), max(f[3] for f in files)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError:
        return []


def _is_database(name: str) -> bool:
    return name.startswith("opencode") and name.endswith(".db")


def _folder(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def _claude_home() -> str:
    return _folder("CLAUDE_CONFIG_DIR", "~/.claude")


def _codex_home() -> str:
    return _folder("CODEX_HOME", "~/.codex")


def _gemini_home() -> str:
    return os.path.join(_folder("GEMINI_CLI_HOME", "~"), ".gemini", "tmp")


def _opencode_home() -> str:
    return os.path.join(_folder("XDG_DATA_HOME", "~/.local/share"), "opencode")


def _opencode_database() -> str | None:
    name = os.environ.get("OPENCODE_DB")
    return os.path.join(_opencode_home(), name) if name and name != ":memory:" else None
