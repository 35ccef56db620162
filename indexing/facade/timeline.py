"""`memory.timeline`: messages and sessions in time order."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from indexing.facade.base import MemoryArea
from indexing.index.catalog import NO_SESSION, ArchiveScope, MessageAttrs, MessageRef, SessionRow
from indexing.message import Message
from indexing.timeline.activity import DayActivity, HitActivity
from indexing.timeline.by_day import Timeline, TimelineItem, TimelinePage, TimelinePosition

__all__ = [
    "NO_SESSION",
    "ArchiveScope",
    "DayActivity",
    "HitActivity",
    "MessageAttrs",
    "MessageRef",
    "SessionRow",
    "Timeline",
    "TimelineApi",
    "TimelineItem",
    "TimelinePage",
    "TimelinePosition",
]

AnyTimeline = TypeVar("AnyTimeline", bound=Timeline)


class TimelineApi(MemoryArea):
    """Opens timelines, and looks up messages and sessions.

    Refs, keys, scopes and session ids are valid for one index only, so the methods that take them
    stay on the open index. See `Memory.run_restartable`.
    """

    def open(self, scope: ArchiveScope | None = None, detail: int = 0) -> Timeline:
        """Return the timeline of a scope, or of the whole archive."""
        return Timeline(self._archive, scope, detail)

    def attach(self, timeline: AnyTimeline) -> AnyTimeline:
        """Return a copy of another thread's timeline that reads through this Memory."""
        self._archive.refresh()
        return timeline.on(self._archive)

    def activity(self, scope: ArchiveScope | None = None) -> DayActivity:
        """Return message counts by day."""
        return DayActivity(self._archive, scope or ArchiveScope())

    def hit_activity(self, times: Sequence[int]) -> HitActivity:
        """Return hit counts by day, given the hits' times in order."""
        return HitActivity(self._archive, times)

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

    def message(self, ref: MessageRef) -> Message | None:
        return self._archive.catalog.message(ref)

    def read(self, refs: Sequence[MessageRef]) -> list[tuple[MessageRef, Message]]:
        """Return each ref with its message, leaving out any that are no longer stored."""
        return self._archive.catalog.read(refs)

    def sessions(self, ids: Iterable[int] | None = None) -> list[SessionRow]:
        """Return the given sessions, or all, ordered by their start."""
        return self._archive.catalog.sessions(ids)

    def session_named(self, name: str) -> SessionRow | None:
        """Return the session that its assistant knows by this id."""
        return self._run(lambda archive: archive.catalog.session_named(name))
