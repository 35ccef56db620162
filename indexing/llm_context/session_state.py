"""What a session's model still has in its context: its own messages, and what lmem told it."""

import msgspec

from indexing.clock import to_ms
from indexing.index.catalog import ArchiveScope, MessageRef, SessionRow
from indexing.index.context_queries import in_main_thread, without, without_huge
from indexing.index.flags import PROMPT
from indexing.index.turn_queries import edge_ref, session_span, time_position, with_flag
from indexing.indexed_archive import IndexedArchive
from indexing.topics.projects import sessions_in_project
from indexing.topics.recent import archived_prompt, latest_time

# A compaction's record may be written a little after the event that announces it.
_SAME_COMPACTION_MS = 120_000


class SessionState(msgspec.Struct, frozen=True, omit_defaults=True):
    """What is kept between one hook event of a session and the next. It holds no text."""

    given: frozenset[str] = frozenset()
    """Hashes of what the model was sent, and still has."""
    first_seen: int | None = None
    """The time of the session's first event."""
    context_start: int | None = None
    """When the model last lost its context."""
    reported: dict[str, int] = {}
    """By the hash of another session's name, the time up to which its work was reported."""


class CurrentSession:
    """The session that a hook speaks to, and the part of the archive that it may be told of."""

    def __init__(
        self,
        archive: IndexedArchive,
        name: str | None,
        project: str | None,
        prompt: str,
        state: SessionState,
    ) -> None:
        self.archive, self.catalog = archive, archive.catalog
        self.name, self.project, self.state = name, project, state
        self.now = to_ms(archive.settings.now())
        self.row: SessionRow | None = self.catalog.session_named(name) if name else None
        asked = archived_prompt(archive, prompt, name)
        self.end = asked.at if asked else latest_time(archive)
        """The time at which the past ends. The prompt being answered is not part of it."""
        self._project_sessions: tuple[int, ...] | None = None

    def project_sessions(self) -> tuple[int, ...] | None:
        """Return the project's sessions and this one; None if every project may be drawn on."""
        if self.project is not None and self._project_sessions is None:
            self._project_sessions = sessions_in_project(self.archive, self.project, self.name)
        return self._project_sessions

    def own(self, start: int | None = None) -> ArchiveScope:
        """Return the scope of this session's past; an empty one if it has none."""
        if self.row is None:
            return ArchiveScope(sessions=())
        return session_span(self.row.id, time_position(start), time_position(self.end))

    def last_prompt(self) -> MessageRef | None:
        """Return the prompt of this session's last turn."""
        return edge_ref(self.catalog, with_flag(self.own(), PROMPT), newest=True)

    def last_compaction(self, since: int | None = None) -> int | None:
        """Return when this session was last compacted, by its transcript."""
        kinds = [n for n, one in self.catalog.message_attrs().items() if one.kind == "compaction"]
        scope = in_main_thread(self.own(since), kinds)
        ref = edge_ref(self.catalog, scope, newest=True) if kinds else None
        return ref.at if ref else None

    def was_compacted_unannounced(self) -> bool:
        """Return True after a compaction for which the assistant sent no start event."""
        state, last = self.state, self.last_prompt()
        if state.first_seen is None or last is None:
            return False
        known = state.context_start
        since = state.first_seen if known is None else known + _SAME_COMPACTION_MS
        return self.last_compaction(max(since, last.at)) is not None

    def in_context(self) -> ArchiveScope:
        """Return the scope of the messages that the model still has."""
        known = self.state.context_start
        return self.own(self.last_compaction(known) or known)

    def quotable(self, scope: ArchiveScope) -> ArchiveScope:
        """Return the part of a scope that is past, out of the model's context and quick to read."""
        scope = without_huge(scope.within(None, self.end))
        return without(self.catalog, scope, self.in_context()) if self.row else scope
