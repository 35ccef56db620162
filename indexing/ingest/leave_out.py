"""The settings that leave a source or a project out of the archive."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache, cached_property

from indexing.archive import files
from indexing.archive.paths import ArchivePaths
from indexing.errors import ConfigError
from indexing.message import Message, make_id
from indexing.originals.store import Original
from indexing.projects import ProjectMap, normalized
from indexing.records import loads
from indexing.settings import Settings
from indexing.sources.registry import spec_for, specs

# In a string that holds JSON the quotes are escaped, so these match only a line's own fields.
_FIELD = rb'"(?:%b)"\s*:\s*("[^"\\\n]*+(?:\\.[^"\\\n]*+)*+")'
_PROJECT_FIELD = re.compile(_FIELD % b"cwd|project|directory")
_SESSION_FIELD = re.compile(_FIELD % b"id|sessionId|session_id")


class LeaveOut:
    """Decides what `sources.exclude` and `sources.exclude_projects` leave out."""

    def __init__(self, settings: Settings) -> None:
        config = settings.config.sources
        self._paths = ArchivePaths(settings.data_dir)
        self._sources = _source_names(config.exclude, settings.config_path)
        self._patterns = [os.path.expanduser(p) for p in config.exclude_projects if p.strip()]
        self.has_projects = bool(self._patterns)
        self.project: Callable[[str | None], bool] = cache(self._is_left_out)

    def __bool__(self) -> bool:
        return bool(self._sources) or self.has_projects

    def source(self, name: str | None) -> bool:
        """Return True if a source is left out."""
        return name in self._sources

    def message(self, message: Message) -> bool:
        """Return True if a message is left out. One with no project follows its session."""
        if message.source in self._sources:
            return True
        if not (self.has_projects and message.project):
            return self.session(message.session)
        if (left_out := self.project(message.project)) and message.session:
            self._remember(message.session)
        return left_out

    def session(self, name: str | None) -> bool:
        """Return True if a session was seen in a project that is left out."""
        return self.has_projects and name is not None and self._key(name) in self._sessions

    def original(self, original: Original) -> bool:
        """Return True if a whole original is left out."""
        if original.source in self._sources:
            return True
        if spec_for(original.source).mixes_projects and original.kind == "file":
            return False
        return self.project(original.project) or any(map(self.session, original.sessions))

    def lines(self, data: bytes) -> bytes:
        """Return whole lines without those JSON objects that name a left-out project or session."""
        if not self.has_projects:
            return data
        return b"".join(line for line in data.splitlines(True) if not self._names_left_out(line))

    def _names_left_out(self, line: bytes) -> bool:
        if not line.removeprefix(b"\xef\xbb\xbf").startswith(b"{"):
            return False
        for pattern, is_left_out in (
            (_PROJECT_FIELD, self.project),
            (_SESSION_FIELD, self.session),
        ):
            with suppress(ValueError):
                if (match := pattern.search(line)) and is_left_out(loads(match[1])):
                    return True
        return False

    def _is_left_out(self, project: str | None) -> bool:
        """Match a folder, or a folder above it, by its path or its name."""
        if not (project and self._patterns):
            return False
        folders = {project, os.path.realpath(project)} if os.path.isabs(project) else {project}
        for folder in map(normalized, folders):
            parts = folder.split("/")
            candidates = parts + ["/".join(parts[: n + 1]) for n in range(len(parts))]
            for pattern in map(normalized, self._patterns):
                if any(name == pattern or fnmatchcase(name, pattern) for name in candidates):
                    return True
        return any(same(project) for same in self._related)

    @cached_property
    def _related(self) -> list[Callable[[str | None], bool]]:
        """For each folder named by its path, a test for its worktrees and links."""
        projects = ProjectMap(self._paths)
        return [projects.same_as(pattern) for pattern in self._patterns if os.path.isabs(pattern)]

    @cached_property
    def _sessions(self) -> set[str]:
        try:
            with open(self._paths.left_out_sessions, encoding="ascii", errors="replace") as file:
                return set(file.read().split())
        except FileNotFoundError:
            return set()

    def _key(self, session: str) -> str:
        """Hash a session with the setting, so that it returns when the setting changes."""
        return make_id(session, *self._patterns)

    def _remember(self, session: str) -> None:
        if (key := self._key(session)) not in self._sessions:
            self._sessions.add(key)
            files.append(self._paths.left_out_sessions, f"{key}\n".encode(), durable=False)


def _source_names(written: tuple[str, ...], config_path: str) -> set[str]:
    """Return the named sources, and those whose names extend theirs, such as a prompt history."""
    names = set()
    for name in ("-".join(name.lower().replace("_", " ").split()) for name in written):
        if name not in specs():
            known = ", ".join(specs())
            raise ConfigError(f'{config_path}: "sources.exclude" has "{name}"; choose from {known}')
        names |= {other for other in specs() if f"{other}-".startswith(f"{name}-")}
    return names
