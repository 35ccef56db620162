"""The timeline of one session, or of all sessions of a project with its worktrees and clones."""

from indexing.index.catalog import ArchiveScope
from indexing.indexed_archive import IndexedArchive
from indexing.timeline.by_day import DayTimeline
from indexing.timeline.items import FoldState, SessionFilter


class SessionTimeline(DayTimeline):
    """An `ItemSource` that is restricted to the sessions that a filter selects."""

    def __init__(self, archive: IndexedArchive, selected: SessionFilter, folds: FoldState) -> None:
        super().__init__(archive, folds=folds)
        self._filter = selected
        self.reload()

    def reload(self) -> None:
        """Also look up the session ids again: a rebuild changes them, and projects gain more."""
        super().reload()
        catalog = self.archive.catalog
        if self._filter.session is not None:
            found = catalog.session_named(self._filter.session)
            sessions = [found] if found else []
        else:
            from indexing.projects import ProjectMap

            rows, project = catalog.sessions(), self._filter.project
            folders = {row.project for row in rows if row.project}
            clones = (
                ProjectMap(self.archive.layout).with_related([project], folders) if project else ()
            )
            sessions = [row for row in rows if row.project == project or row.project in clones]
        self.scope = ArchiveScope(sessions=tuple(s.id for s in sessions), placed=True)
