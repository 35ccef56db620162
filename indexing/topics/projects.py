"""Find a project's sessions. `indexing.projects` decides which folders are one project."""

from indexing.index.catalog import MessageCatalog
from indexing.index.session_queries import SessionsByProject, projects_by_recency
from indexing.indexed_archive import IndexedArchive
from indexing.projects import ProjectMap, normalized
from indexing.text.labels import project_label


def sessions_in_project(
    archive: IndexedArchive, project: str, session: str | None = None, *, since: int | None = None
) -> tuple[int, ...]:
    """Return the ids of the project's sessions, plus the named session wherever it began."""
    belongs = ProjectMap(archive.layout).same_as(project)
    found = SessionsByProject(archive.catalog, since).ids(belongs)
    if session and (current := archive.catalog.session_named(session)):
        found.add(current.id)
    return tuple(sorted(found))


def folder_named(catalog: MessageCatalog, name: str) -> str:
    """Return the most recently active project folder with this base name, or else `name`."""
    wanted, folders = normalized(name), projects_by_recency(catalog)
    return next((f for f in folders if project_label(normalized(f)) == wanted), name)
