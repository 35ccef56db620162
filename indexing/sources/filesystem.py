"""File-system helpers for discovery and for specs. Kept light for start-up."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from operator import itemgetter
from typing import Any

from indexing.sources.spec import SourceFile

SKIPPED_FOLDERS = frozenset(
    {".git", ".venv", "__MACOSX", "node_modules", "paste-cache", "site-packages", "tool-results"}
)
META_SUFFIX = ".meta.json"
"""A file with this suffix describes the log of the same name."""
_SIDE_FOLDER = "tool-results"
_LOG_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".zip", ".jsonl.zst")
# These hold credentials or personal data, so they are not opened even for detection.
_ACCOUNT_FILES = frozenset(
    {"auth.json", "mcp-auth.json", "oauth_creds.json", "user.json", "users.json"}
)
# Windows updates a directory entry's size and time only when the file is closed.
_ENTRIES_ARE_STALE = os.name == "nt"


def package_folders() -> list[str]:
    """Return the folders of installed packages. `python -m` adds the current one, left out here."""
    try:
        current = os.getcwd()
    except OSError:
        current = ""
    return [folder for folder in dict.fromkeys(sys.path) if folder not in ("", current)]


def env_folder(variable: str, default: str) -> str:
    """Return the absolute path that an environment variable names, or else the default."""
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def may_be_log(parts: list[str]) -> bool:
    """Return True if a file is worth opening, judging by the components of its path."""
    name = parts[-1].lower()
    return (
        name.endswith(_LOG_SUFFIXES)
        and not name.startswith(".")
        and not name.endswith(META_SUFFIX)
        and name not in _ACCOUNT_FILES
        and SKIPPED_FOLDERS.isdisjoint(parts)
    )


def is_account_file(name: str) -> bool:
    """Return True for the name of a file of credentials or personal data."""
    return name.lower() in _ACCOUNT_FILES


def is_database_path(path: str) -> bool:
    """Return True if a path has one of the usual suffixes of an SQLite database."""
    return path.lower().endswith((".db", ".sqlite", ".sqlite3", ".vscdb"))


def list_folder(folder: str) -> list[os.DirEntry[str]]:
    """Return a folder's entries sorted by name, or none if it cannot be read."""
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError:
        return []


def stat_file(path: str, format: str | None) -> Iterator[SourceFile]:
    """Yield the file if it exists."""
    try:
        status = os.stat(path)
    except OSError:
        return
    yield SourceFile(path, format, status.st_size, status.st_mtime_ns)


def stat_database(path: str, format: str | None) -> Iterator[SourceFile]:
    """Yield the file if it exists, counting its SQLite write-ahead log, if any, as part of it."""
    for file in stat_file(path, format):
        wal = next(stat_file(path + "-wal", None), None)
        if wal and wal.size:  # a read-only connection can leave an empty log behind
            yield SourceFile(path, format, file.size + wal.size, max(file.mtime_ns, wal.mtime_ns))
        else:
            yield file


def scan_tree(folder: str, format: str, suffixes: tuple[str, ...]) -> list[SourceFile]:
    """Return the files with these suffixes anywhere under a folder, sorted by path.

    A log's time is that of its newest side folder or description, so a late one is noticed.
    """
    side_times: dict[str, int] = {}
    found = _scan(folder, format, suffixes, 0, side_times)
    for n, file in enumerate(found) if side_times else ():
        if (side_time := side_times.get(file.path.rpartition(".")[0])) is not None:
            found[n] = file._replace(mtime_ns=max(file.mtime_ns + 1, side_time))
    return sorted(found, key=itemgetter(0))


def _scan(
    folder: str, format: str, suffixes: tuple[str, ...], depth: int, side_times: dict[str, int]
) -> list[SourceFile]:
    found: list[SourceFile] = []
    prefix = os.path.join(folder, "")
    with suppress(OSError), _open_folder(folder) as opened, os.scandir(opened) as entries:
        for entry in entries:
            name = entry.name
            try:
                if name == _SIDE_FOLDER or name.endswith(META_SUFFIX):
                    log = folder if name == _SIDE_FOLDER else prefix + name[: -len(META_SUFFIX)]
                    side_times[log] = max(side_times.get(log, 0), entry.stat().st_mtime_ns)
                elif name.endswith(suffixes) and entry.is_file():
                    status = os.stat(prefix + name) if _ENTRIES_ARE_STALE else entry.stat()
                    values = prefix + name, format, status.st_size, status.st_mtime_ns
                    # Skips the constructor's Python call: this runs per transcript per command.
                    found.append(tuple.__new__(SourceFile, values))
                # Users symlink project folders; following deeper links could loop.
                elif name not in SKIPPED_FOLDERS and entry.is_dir(follow_symlinks=depth == 0):
                    found += _scan(prefix + name, format, suffixes, depth + 1, side_times)
            except OSError:
                continue  # deleted since it was listed
    return found


def json_setting(path: str, *keys: str) -> Any:
    """Return a nested value of another program's JSON settings, or None if it cannot be read."""
    from indexing.records import loads  # imports msgspec

    with suppress(OSError, ValueError, LookupError, TypeError), open(path, "rb") as file:
        value = loads(file.read())
        for key in keys:
            value = value[key]
        return value
    return None


@contextmanager
def _open_folder(folder: str) -> Iterator[int | str]:
    """Open a folder by descriptor where supported, which saves a path lookup for each file."""
    if os.scandir not in os.supports_fd:
        yield folder
        return
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
