"""Remember which sources are installed, so that a command imports and searches only those."""

import os
import time
from contextlib import suppress
from zlib import crc32

import msgspec

from indexing.archive.paths import ArchivePaths
from indexing.sources import formats
from indexing.sources.filesystem import package_folders
from indexing.sources.registry import specs

FOLDER_VARIABLES = ("HOME", "DIR", "DATA", "ROOT", "DB", "CONFIG", "PROFILE", "_PATH", "_FILE")
"""An environment variable may move a source's folders if its name contains one of these."""

# A source's roots can also depend on its assistant's settings, which nothing here follows.
_MAX_AGE_SECONDS = 3600


class SourcePresence(msgspec.Struct):
    """The result of asking every source where its folders are."""

    key: int
    """A hash of the environment and the installed code."""
    installed: list[str]
    """The sources to search."""
    missing: list[str]
    """For each root of the other sources, the first folder on its path that does not exist."""
    project_files: list[tuple[str, str]]
    """Each path to look for in a project, with its source."""


def survey() -> SourcePresence:
    """Import every spec, and look for its roots."""
    presence = SourcePresence(_key(), [], [], [])
    missing: set[str] = set()
    for spec in specs().values():
        presence.project_files += [(path, spec.name) for path in spec.project_files]
        if spec.discover:
            absent = [_first_missing(root) for root in spec.roots()] if spec.roots else [None]
            if None in absent or any(spec.discover()):
                presence.installed.append(spec.name)
            else:
                missing.update(filter(None, absent))
    presence.missing = sorted(missing)
    return presence


def remembered(paths: ArchivePaths) -> SourcePresence:
    """Return the last survey if it still holds, or else make and store a new one."""
    with suppress(OSError, ValueError, msgspec.DecodeError), open(_path(paths), "rb", 0) as file:
        presence = msgspec.json.decode(file.read(), type=SourcePresence)
        if (
            0 <= time.time() - os.fstat(file.fileno()).st_mtime < _MAX_AGE_SECONDS
            and presence.key == _key()
            and not any(os.access(path, os.F_OK) for path in presence.missing)
        ):
            return presence
    presence = survey()
    # Not written atomically: a torn file fails to decode, and is made again.
    with suppress(OSError, UnicodeError):
        if not paths.read_only():
            data = msgspec.json.encode(presence)
            with suppress(FileExistsError):
                os.mkdir(paths.state, 0o700)
            with open(_path(paths), "wb", opener=lambda p, flags: os.open(p, flags, 0o600)) as out:
                out.write(data)
    return presence


def _path(paths: ArchivePaths) -> str:
    return os.path.join(paths.state, "sources.json")


def _first_missing(path: str) -> str | None:
    missing = None
    while path != missing and path and not os.access(path, os.F_OK):
        missing, path = path, os.path.dirname(path)
    return missing


def _key() -> int:
    names = [name for name in os.environ if any(map(name.__contains__, FOLDER_VARIABLES))]
    parts: list[object] = [(name, os.environ[name]) for name in sorted(names)]
    # Installing or upgrading a package changes its folder's time.
    for folder in (*formats.__path__, *package_folders()):
        with suppress(OSError):
            parts.append(os.stat(folder).st_mtime_ns)
    return crc32(ascii(parts).encode())
