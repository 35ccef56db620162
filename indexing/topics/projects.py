"""Which sessions belong to the project that someone is working in."""

import os
from collections.abc import Callable

from indexing.index.catalog import MessageCatalog
from indexing.index.session_queries import SessionsByProject, projects_by_recency
from indexing.text.labels import project_label


def project_test(project: str | None) -> Callable[[str | None], bool]:
    """Whether a folder is this project's: the same one, or in the same Git repository.

    Lying below it is not enough, or a session in the home folder would see every project.
    """
    if project is None:
        return lambda folder: True
    here, root = _normal(project), _repository(project)
    inside = _normal(root) + "/" if root else None

    def belongs(folder: str | None) -> bool:
        if folder is None:
            return False
        there = _normal(folder)
        if there == here:
            return True
        return bool(inside and f"{there}/".startswith(inside) and _repository(folder) == root)

    return belongs


def project_sessions(
    catalog: MessageCatalog, project: str, session: str | None = None, *, since: int | None = None
) -> tuple[int, ...]:
    """The project's sessions, and the named one wherever it began."""
    found = SessionsByProject(catalog, since).ids(project_test(project))
    if session and (current := catalog.session_named(session)):
        found.add(current.id)
    return tuple(sorted(found))


def folder_named(catalog: MessageCatalog, name: str) -> str:
    """Answers show a project by its folder's name. Of namesakes, the one last worked in."""
    wanted, folders = _normal(name), projects_by_recency(catalog)
    return next((f for f in folders if project_label(_normal(f)) == wanted), name)


def _normal(folder: str) -> str:
    return os.path.normcase(folder).replace("\\", "/").rstrip("/")


def _repository(folder: str) -> str | None:
    """A repository in the home folder holds dotfiles, and is no project."""
    home = _normal(os.path.expanduser("~"))
    while os.path.isabs(folder) and _normal(folder) != home:
        if os.path.isdir(os.path.join(folder, ".git")):
            return _normal(folder)
        if (parent := os.path.dirname(folder)) == folder:
            break
        folder = parent
    return None
