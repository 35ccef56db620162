"""Decide which folders are one project: worktrees, links, moved folders and other clones.

Each folder gets a few keys, and folders that share a key are one project. The keys are kept in
journals/projects.jsonl, because a folder may be deleted, or lie on another machine.
"""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime

import msgspec

from indexing.archive.journal import Journal
from indexing.archive.paths import ArchivePaths
from indexing.clock import stamp
from indexing.errors import LmemError
from indexing.message import make_id

_JOURNAL = "projects"
_MAX_GIT_FILE_BYTES = 1 << 16


class _Identity(msgspec.Struct, frozen=True):
    """A journal event: what a folder was when a session ran in it."""

    folder: str = msgspec.field(name="project")
    root: str = msgspec.field(name="text")
    """The repository's main folder, or the folder itself with links resolved."""
    keys: tuple[str, ...]
    """Hashes, since a remote's address can hold a password."""
    ts: str = ""


class ProjectMap:
    """Groups folders into projects, by the journal and by what is on disk."""

    def __init__(self, paths: ArchivePaths) -> None:
        self._parents: dict[str, str] = {}
        self._identities = _recorded(paths)
        self._inspected: set[str] = set()
        self._roots: dict[str, str] = {}
        for identity in self._identities.values():
            self._link(identity)

    def root(self, folder: str) -> str:
        """Return the folder that stands for this folder's project, preferring one that exists."""
        group = self._group(folder)
        if group not in self._roots:
            members = [i for name, i in self._identities.items() if self._find(name) == group]
            best = max(members, key=lambda i: (os.path.isdir(i.root), i.ts, i.root), default=None)
            self._roots[group] = best.root if best and best.root else folder
        return self._roots[group]

    def same_as(self, project: str | None) -> Callable[[str | None], bool]:
        """Return a predicate for a project's folders. With no project, every folder passes.

        Being a subfolder is not enough, or a session in the home folder would see every project.
        """
        if project is None:
            return lambda folder: True
        self._inspect(project)
        return lambda folder: folder is not None and self._group(folder) == self._group(project)

    def with_related(self, found: Iterable[str], folders: Iterable[str]) -> set[str]:
        """Return those of `folders` that are in the same project as any of `found`."""
        candidates, wanted = list(folders), list(found)
        for folder in (*candidates, *wanted):  # inspecting one folder can join two groups
            self._group(folder)
        groups = set(map(self._group, wanted))
        return {folder for folder in candidates if self._group(folder) in groups}

    def _group(self, folder: str) -> str:
        name = normalized(folder)
        if name not in self._identities:
            self._inspect(folder)
        return self._find(name)

    def _inspect(self, folder: str) -> None:
        if folder not in self._inspected:
            self._inspected.add(folder)
            if identity := _identify(folder):
                self._identities.setdefault(normalized(folder), identity)
                self._link(identity)
                self._roots.clear()

    def _link(self, identity: _Identity) -> None:
        group = self._find(normalized(identity.folder))
        for key in identity.keys:
            self._parents[self._find(key)] = group

    def _find(self, name: str) -> str:
        while (parent := self._parents.get(name, name)) != name:
            self._parents[name] = self._parents.get(parent, parent)
            name = parent
        return name


def record_projects(paths: ArchivePaths, folders: Iterable[str], now: datetime) -> None:
    """Add to the journal what these folders are, where that is new."""
    identities = [i for folder in folders if os.path.isdir(folder) and (i := _identify(folder))]
    known = _recorded(paths) if identities else {}
    events = [
        msgspec.to_builtins(identity) | {"event": os.urandom(10).hex(), "ts": stamp(now)}
        for identity in identities
        if not (old := known.get(normalized(identity.folder)))
        or not set(identity.keys) <= set(old.keys)
    ]
    with suppress(LmemError):  # the folder's next message tries again
        Journal(paths, _JOURNAL).extend(events, wait=0)


def normalized(folder: str) -> str:
    """Return a folder's path in the form in which paths are compared."""
    return os.path.normcase(folder).replace("\\", "/").rstrip("/")


def _recorded(paths: ArchivePaths) -> dict[str, _Identity]:
    """Return each folder's newest identity, with the keys of earlier ones that it overlaps.

    An earlier one with no key in common was another repository in the same place.
    """
    identities = []
    for event in Journal(paths, _JOURNAL).read():
        with suppress(msgspec.ValidationError):
            identities.append(msgspec.convert(event, _Identity))
    latest: dict[str, _Identity] = {}
    for identity in sorted(identities, key=lambda i: (i.ts, i.keys)):
        name = normalized(identity.folder)
        # The first key is the path, which says nothing about the repository.
        if (old := latest.get(name)) and set(old.keys[1:]) & set(identity.keys):
            keys = tuple(dict.fromkeys(identity.keys + old.keys))
            identity = msgspec.structs.replace(identity, keys=keys)
        latest[name] = identity
    return latest


def _identify(folder: str) -> _Identity | None:
    """Inspect a folder on this machine. A deleted one still belongs to a repository above it."""
    if not os.path.isabs(folder):
        return None
    try:
        real = os.path.realpath(folder)
        if git_dir := _git_dir(real):
            root = os.path.dirname(git_dir) if os.path.basename(git_dir) == ".git" else git_dir
            # The reflog's first line has a commit and a time, and moves with the folder.
            first_entry = _read(git_dir, "logs", "HEAD").partition("\n")[0]
            traits = [_origin(_read(git_dir, "config")), first_entry]
        else:
            status, root = os.stat(real), real
            # A move within one disk keeps the inode. Inodes are reused, so the name must match.
            traits = [f"{status.st_dev} {status.st_ino} {os.path.basename(real)}"]
    except (OSError, ValueError):
        return None
    keys = [make_id("project", trait) for trait in (normalized(root), *traits) if trait]
    return _Identity(folder, root, tuple(keys))


def _git_dir(folder: str) -> str | None:
    """Return the Git folder that a working tree shares with its worktrees.

    A submodule counts as part of its parent. A repository at the home folder holds dotfiles.
    """
    home = normalized(os.path.realpath(os.path.expanduser("~")))
    while normalized(folder) != home and (parent := os.path.dirname(folder)) != folder:
        if os.path.isdir(git := os.path.join(folder, ".git")):
            return git
        if own := _read(git).removeprefix("gitdir:").strip():
            own = os.path.join(folder, own)
            if common := _read(own, "commondir").strip():
                return os.path.realpath(os.path.join(own, common))
        folder = parent
    return None


def _origin(config: str) -> str:
    """Return the host and path of a repository's origin, alike for its SSH and HTTPS addresses."""
    remotes = dict(re.findall(r'(?m)^\[remote "(.*)"\]\s*$[^\[]*?^\s*url\s*=\s*(\S+)', config))
    url = remotes.get("origin") or next(iter(remotes.values()), "")
    if os.path.isabs(url):  # equal to the key of the repository that it was cloned from
        return normalized(os.path.realpath(url)).removesuffix("/.git")
    address = re.fullmatch(r"(?:[\w+]+://)?(?:[^/]*@)?([^/:]{2,})(?::\d+/|:|/)/*(.+)", url)
    if not address or url.startswith("."):
        return ""
    return f"{address[1]}/{address[2].rstrip('/').removesuffix('.git')}".lower()


def _read(*parts: str) -> str:
    path = os.path.join(*parts)
    if not os.path.isfile(path):
        return ""
    with suppress(OSError), open(path, encoding="utf-8", errors="surrogateescape") as file:
        return file.read(_MAX_GIT_FILE_BYTES)
    return ""
