"""`memory.timeline`: messages and sessions in time order."""

from collections.abc import Iterable, Sequence

from indexing.facade.base import MemoryArea
from indexing.index.catalog import NO_SESSION, ArchiveScope, MessageAttrs, MessageRef, SessionRow
from indexing.message import Message
from indexing.retrieval.answer import SearchHit
from indexing.sessions.types import (
    ChangedFile,
    CommandRun,
    Digest,
    DigestDay,
    FileEdit,
    Listing,
    ProjectDigest,
    Session,
    Turn,
)
from indexing.timeline.activity import DayActivity
from indexing.timeline.items import (
    FoldState,
    ItemSource,
    SessionFilter,
    TimelineItem,
    TimelinePosition,
)
from indexing.tool_calls.output import command_output
from indexing.tool_calls.types import AskedQuestion, FileDiff, GitCommit, TodoItem, ToolCall

__all__ = [
    "NO_SESSION",
    "ArchiveScope",
    "AskedQuestion",
    "ChangedFile",
    "CommandRun",
    "DayActivity",
    "Digest",
    "DigestDay",
    "FileDiff",
    "FileEdit",
    "FoldState",
    "GitCommit",
    "ItemSource",
    "Listing",
    "MessageAttrs",
    "MessageRef",
    "ProjectDigest",
    "Session",
    "SessionFilter",
    "SessionRow",
    "TimelineApi",
    "TimelineItem",
    "TimelinePosition",
    "TodoItem",
    "ToolCall",
    "Turn",
    "command_output",
]


class TimelineApi(MemoryArea):
    """Opens timelines, and looks up messages and sessions.

    Refs, keys, scopes and session ids are valid for one index only, so the methods that take them
    stay on the open index. See `Memory.run_restartable`.
    """

    # The sources are imported late, because `recall` loads this module for its types.

    def by_day(
        self, scope: ArchiveScope | None = None, folds: FoldState | None = None
    ) -> ItemSource:
        """Return the timeline of a scope, or of the whole archive."""
        from indexing.timeline.by_day import DayTimeline

        return DayTimeline(self._archive, scope, folds)

    def by_session(self, selected: SessionFilter, folds: FoldState | None = None) -> ItemSource:
        """Return the timeline of one session or one project."""
        from indexing.timeline.by_session import SessionTimeline

        return SessionTimeline(self._archive, selected, folds or FoldState())

    def results(self, hits: Sequence[SearchHit], hit_times: Sequence[int]) -> ItemSource:
        """Return search hits as items. `hit_times` includes the hits that are not listed."""
        from indexing.timeline.results import ResultsTimeline

        return ResultsTimeline(self._archive, hits, hit_times)

    def attach(self, source: ItemSource) -> ItemSource:
        """Return a copy of another thread's source that reads through this Memory."""
        self._archive.refresh()
        return source.copy_for(self._archive)

    def index_id(self) -> int | None:
        """Return a number that changes when the index file is replaced; None if there is none."""
        return self._archive.refresh()[0]

    def is_empty(self, scope: ArchiveScope | None = None) -> bool:
        """Return True if the index has no message in the scope."""
        catalog = self._archive.catalog
        return catalog.first_or_last_time(scope or ArchiveScope(), newest=True) is None

    def first_ref(self, scope: ArchiveScope) -> MessageRef | None:
        return next(iter(self._archive.catalog.entries(scope, limit=1)), None)

    def ref_by_key(self, key: int, scope: ArchiveScope | None = None) -> MessageRef | None:
        return next(iter(self._archive.catalog.by_keys([key], scope)), None)

    def ref_by_id(self, message_id: str) -> MessageRef | None:
        """Return the message with this id, or the one that superseded it."""
        return self._run(lambda archive: archive.catalog.by_id(message_id))

    def read(self, refs: Sequence[MessageRef]) -> list[tuple[MessageRef, Message]]:
        """Return each ref with its message, leaving out any that are no longer stored."""
        return self._archive.catalog.read(refs)

    def sessions(self, ids: Iterable[int] | None = None) -> list[SessionRow]:
        """Return the given sessions, or all, ordered by their start."""
        return self._archive.catalog.sessions(ids)

    def session_named(self, name: str) -> SessionRow | None:
        """Return the session that its assistant knows by this id."""
        return self._run(lambda archive: archive.catalog.session_named(name))
