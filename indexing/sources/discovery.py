"""Find source files in the assistants' own folders, or under a path that the user names.

`discover` runs before every command, so it opens no source and this module imports nothing heavy.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING
from zlib import adler32, crc32

from indexing.sources.filesystem import (
    SKIPPED_FOLDERS,
    list_folder,
    may_be_log,
    stat_database,
    stat_file,
)
from indexing.sources.registry import spec_for, specs
from indexing.sources.spec import DuplicateRank, SourceFile, SourceSpec

if TYPE_CHECKING:
    from indexing.archive.paths import ArchivePaths

# In an assistant's home, these hold its settings, caches and copies of the user's files.
_HOUSEKEEPING_FOLDERS = frozenset(
    {".tmp", "cache", "debug", "file-history", "ide", "log", "plugins", "shell-snapshots"}
    | {"skills", "snapshot", "statsig", "tasks", "teams", "telemetry", "todos", "worktrees"}
)
LARGE_SOURCES = "large-sources"
"""The file of state/ that names the sources with so many files that they are scanned early."""


def source_roots() -> list[str]:
    """Return the assistants' folders that exist."""
    roots = (root for spec in specs().values() if spec.roots for root in spec.roots())
    return [root for root in dict.fromkeys(roots) if os.path.isdir(root)]


def discover(
    paths: "ArchivePaths | None" = None,
    *,
    quick: bool = False,
    scanned: Mapping[str, Iterable[SourceFile]] | None = None,
) -> Iterator[SourceFile]:
    """Yield every source file in the assistants' own folders and in the archive's projects.

    With `quick`, sources that were not installed at the last look are not even imported. Those in
    `scanned` are not searched again: the files given there are yielded.
    """
    known = None
    if paths and quick:
        from indexing.sources.presence import remembered  # imports msgspec

        known = remembered(paths)
    found: set[str] = set()
    for name in known.installed if known else specs():
        if scanned and name in scanned:
            yield from scanned[name]
        elif find := spec_for(name).discover:
            files = list(find())
            found.update(file.path for file in files if file.path.endswith(".db"))
            yield from files
    in_known = in_projects(known_projects(paths), known.project_files if known else None)
    yield from (file for file in in_known if file.path not in found)


def large_sources(data_folder: str) -> list[str]:
    """Return the sources that had many files when this archive last looked at them."""
    with suppress(OSError), open(os.path.join(data_folder, "state", LARGE_SOURCES), "rb") as file:
        return file.read().decode(errors="replace").split()
    return []


def fingerprints(files: Iterable[SourceFile]) -> list[int]:
    """Hash each file's path, size and mtime. If Python's hash changes, files are reread."""
    return [
        hash((crc32(name := path.encode("utf-8", "surrogatepass")), adler32(name), size, mtime))
        for path, _, size, mtime in files
    ]


def known_projects(paths: "ArchivePaths | None") -> list[str]:
    """Return the home folder, and each folder in which a session ran, with its repository."""
    events = []
    if paths:
        from indexing.archive.journal import Journal  # imports msgspec

        events = Journal(paths, "projects").read()
    named = (event.get(key) for event in events for key in ("project", "text"))
    folders = [folder for folder in named if isinstance(folder, str) and "\0" not in folder]
    return list(filter(os.path.isabs, dict.fromkeys([os.path.expanduser("~"), *folders])))


def in_projects(
    folders: Iterable[str], names: list[tuple[str, str]] | None = None
) -> Iterator[SourceFile]:
    """Yield the files that assistants keep inside these projects. `names` has their sources."""
    if names is None:
        names = [(name, spec.name) for spec in specs().values() for name in spec.project_files]
    endings = [(os.sep + os.path.normpath(name), format) for name, format in names]
    for folder in folders:
        for ending, format in endings:
            if os.access(path := folder.rstrip(os.sep) + ending, os.F_OK):
                yield from stat_database(path, format)


def with_subagents(transcript: str) -> Iterator[SourceFile]:
    """Yield the transcript that a hook names, and those of its subagents.

    Other programs run Claude Code's hooks, so the content decides which source it is.
    """
    from indexing.sources.detect import detect_source, recognises  # imports msgspec

    path = os.path.abspath(transcript)
    # Trying the sources that the path mentions saves importing the others.
    spec = _hooked_source(path, (name for name in specs() if f".{name.split('-')[0]}" in path))
    if not (spec and recognises(spec, path)):
        spec = detect_source(transcript) or _hooked_source(path, specs())
    if spec and spec.hook_files:
        yield from spec.hook_files(transcript)
    elif spec and spec.discover:
        yield from stat_file(transcript, spec.name)


def _hooked_source(path: str, names: Iterable[str]) -> SourceSpec | None:
    """Return the first of these sources that has hooks and holds the path in its folders."""
    for spec in map(spec_for, names):
        roots = spec.roots() if spec.hook_files and spec.roots else ()
        if any(path.startswith(os.path.join(root, "")) for root in roots):
            return spec
    return None


def read_order(file: SourceFile) -> tuple[bool, int]:
    """Return the key for a stable sort of files into the order in which to read them.

    Recent transcripts come first, to fill the first screen. Prompt histories come last, since they
    only add what no transcript holds.
    """
    spec = spec_for(file.format)
    return spec.rank is DuplicateRank.PROMPT_HISTORY, -file.mtime_ns if spec.newest_first else 0


def side_folders(path: str) -> set[str]:
    """Return the folders in which any source would keep more of this file's text."""
    return {
        folder
        for spec in specs().values()
        if spec.side_folders
        for folder in spec.side_folders(path)
    }


def find_source_files(path: str, format: str | None) -> Iterator[SourceFile]:
    """Yield the file itself, or the source files in a folder.

    An unreadable path is yielded too, so that reading it reports the cause.
    """
    if os.path.isdir(path):
        # A project's file can be met both by its path and by the walk.
        yield from {file.path: file for file in _walk(path, format, set())}.values()
    else:
        yield next(stat_database(path, format), SourceFile(path, format, 0, 0))


def _walk(folder: str, format: str | None, visited: set[str]) -> Iterator[SourceFile]:
    if (real_path := os.path.realpath(folder)) in visited:
        return
    visited.add(real_path)
    if not os.access(folder, os.R_OK):
        yield SourceFile(folder, format, 0, 0)
    entries = list_folder(folder)
    names = {entry.name for entry in entries}
    is_home = _is_assistant_home(real_path, names)
    redundant: set[str] = set()
    for spec in specs().values():
        expand = spec.expand_folder if format in (None, spec.name) else None
        if expand and (sessions := expand(folder, names)) is not None:
            yield from sessions
            return
        if spec.redundant_files:
            redundant.update(spec.redundant_files(names, is_home))
    for file in in_projects([folder]):
        if format in (None, file.format):
            yield file
    skipped = SKIPPED_FOLDERS | _HOUSEKEEPING_FOLDERS if is_home else SKIPPED_FOLDERS
    # A prompt history goes after the transcripts that it repeats.
    for entry in sorted(entries, key=lambda entry: entry.name == "history.jsonl"):
        if os.path.isdir(entry.path):
            if entry.name not in skipped:
                yield from _walk(entry.path, format, visited)
        elif entry.name not in redundant and os.path.isfile(entry.path) and _is_log(entry):
            yield from stat_database(entry.path, format)


def _is_assistant_home(folder: str, names: set[str]) -> bool:
    """Return True for an assistant's own folder, or a renamed copy of one."""
    return any(spec.home_name == os.path.basename(folder) for spec in specs().values()) or (
        not names.isdisjoint(("projects", "sessions", "storage"))
        and not names.isdisjoint(("history.jsonl", "settings.json", "config.toml", "auth.json"))
    )


def _is_log(entry: os.DirEntry[str]) -> bool:
    if not may_be_log([entry.name]):
        return any(spec.claims_file and spec.claims_file(entry.name) for spec in specs().values())
    if entry.name.lower().endswith(".json"):
        from indexing.sources.detect import is_unrelated_json  # imports msgspec

        return not is_unrelated_json(entry.path)
    return True
