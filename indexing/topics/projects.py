"""Decide which sessions belong to a project."""

import os
from collections.abc import Callable

from indexing.index.catalog import MessageCatalog
from indexing.index.session_queries import SessionsByProject, projects_by_recency
from indexing.indexed_archive import IndexedArchive
from indexing.projects import ProjectMap
from indexing.text.labels import project_label


def project_test(project: str | None) -> Callable[[str | None], bool]:
    """Return a predicate for a project's folders: the same one, or the same Git repository.

    Being a subfolder is not enough, or a session in the home folder would see every project.
    """
    if project is None:
        return lambda folder: True
    here, root = _normalized(project), _repository(project)
    inside = _normalized(root) + "/" if root else None

    def belongs(folder: str | None) -> bool:
        if folder is None:
            return False
        there = _normalized(folder)
        if there == here:
            return True
        return bool(inside and f"{there}/".startswith(inside) and _repository(folder) == root)

    return belongs


def sessions_in_project(
    archive: IndexedArchive, project: str, session: str | None = None, *, since: int | None = None
) -> tuple[int, ...]:
    """Return the ids of the project's sessions, plus the named session wherever it began."""
    belongs = ProjectMap(archive.layout).same_as(project)
    found = SessionsByProject(archive.catalog, since).ids(belongs)
    if session and (current := archive.catalog.session_named(session)):
        found.add(current.id)
    return tuple(sorted(found))


def project_sessions(
    catalog: MessageCatalog, project: str, session: str | None = None, *, since: int | None = None
) -> tuple[int, ...]:
    """Return the ids of the project's sessions, plus the named session wherever it began."""
    found = SessionsByProject(catalog, since).ids(project_test(project))
    if session and (current := catalog.session_named(session)):
        found.add(current.id)
    return tuple(sorted(found))


def folder_named(catalog: MessageCatalog, name: str) -> str:
    """Return the most recently active project folder with this base name, or else `name`."""
    wanted, folders = _normalized(name), projects_by_recency(catalog)
    return next((f for f in folders if project_label(_normalized(f)) == wanted), name)


def _normalized(folder: str) -> str:
    return os.path.normcase(folder).replace("\\", "/").rstrip("/")


def _repository(folder: str) -> str | None:
    """Return a folder's Git root. One at the home folder holds dotfiles and is ignored."""
    home = _normalized(os.path.expanduser("~"))
    while os.path.isabs(folder) and _normalized(folder) != home:
        if os.path.isdir(os.path.join(folder, ".git")):
            return _normalized(folder)
        if (parent := os.path.dirname(folder)) == folder:
            break
        folder = parent
    return None
