"""`Memory`, the facade through which every front end uses the engine.

This module also exports the types and helpers that most front ends need; it loads them anyway.
"""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeVar

from indexing.facade.base import INDEX_ERRORS, DatabaseError, describe_error, is_storage_error
from indexing.index.catalog import NO_SESSION, MessageRef, SessionRow
from indexing.indexed_archive import IndexedArchive
from indexing.records import dumps, loads
from indexing.report import Progress, SyncReport
from indexing.resume.command import ResumeCommand
from indexing.settings import Settings, load_settings, parse_now, parse_zone

if TYPE_CHECKING:
    from indexing.exchange.receiving import ExchangeReport as ExchangeReport
    from indexing.facade.attachments import AttachmentsApi
    from indexing.facade.chat import ChatApi
    from indexing.facade.context import ContextApi
    from indexing.facade.early_scan import EarlyScan
    from indexing.facade.exchange import ExchangeApi
    from indexing.facade.facts import FactsApi
    from indexing.facade.ingest import IngestApi
    from indexing.facade.maintenance import MaintenanceApi
    from indexing.facade.privacy import PrivacyApi
    from indexing.facade.resume import ResumeApi
    from indexing.facade.search import SearchApi
    from indexing.facade.sessions import SessionsApi
    from indexing.facade.timeline import TimelineApi
    from indexing.facade.topics import TopicsApi
    from indexing.resume.plan import ResumePlan as ResumePlan
    from indexing.topics.marks import Mark as Mark
    from indexing.topics.recent import RecentTopics as RecentTopics
    from indexing.topics.recent import Topic as Topic

__all__ = [
    "INDEX_ERRORS",
    "NO_SESSION",
    "DatabaseError",
    "Memory",
    "MessageRef",
    "Progress",
    "ResumeCommand",
    "SessionRow",
    "Settings",
    "SyncReport",
    "describe_error",
    "dumps",
    "is_storage_error",
    "load_settings",
    "loads",
    "parse_now",
    "parse_zone",
]

T = TypeVar("T")


class Memory:
    """One archive and everything that can be done with it, grouped by area.

    Operations see what other processes have written, and replace a damaged index and try again.
    Each area is imported on first use, which keeps start-up fast. Each thread opens its own Memory.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        rebuild_index: bool = True,
        early_scan: "EarlyScan | None" = None,
    ) -> None:
        """Open the archive.

        Callers that must answer at once pass `rebuild_index=False`: a damaged index is then
        replaced by an empty one, which the next writer fills. The first catch-up uses `early_scan`.
        """
        self._archive = IndexedArchive(settings, early_scan)
        self._rebuild_index = rebuild_index
        self.settings = self._archive.settings

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the index connection. The next operation reopens it."""
        self._archive.close()

    def revision(self) -> object:
        """Return a value that changes whenever the index does, for views that poll."""
        return self._archive.refresh()

    def run_restartable(self, view: Callable[[], T]) -> T:
        """Run a long-lived view; if it fails on a damaged index, replace that and run it again.

        A view holds timelines and message refs, which are valid for one index only, so it has to
        be restarted as a whole.
        """
        return self._archive.with_index_recovery(view, wait=5, rebuild=self._rebuild_index)

    @cached_property
    def ingest(self) -> "IngestApi":
        """Sync, import and watch."""
        from indexing.facade.ingest import IngestApi

        return IngestApi(self._archive, self._rebuild_index)

    @cached_property
    def search(self) -> "SearchApi":
        """Queries, export and query history."""
        from indexing.facade.search import SearchApi

        return SearchApi(self._archive, self._rebuild_index)

    @cached_property
    def timeline(self) -> "TimelineApi":
        """Messages and sessions in time order."""
        from indexing.facade.timeline import TimelineApi

        return TimelineApi(self._archive, self._rebuild_index)

    @cached_property
    def topics(self) -> "TopicsApi":
        """Recent topics and marks."""
        from indexing.facade.topics import TopicsApi

        return TopicsApi(self._archive, self._rebuild_index)

    @cached_property
    def facts(self) -> "FactsApi":
        """Lasting facts about the user."""
        from indexing.facade.facts import FactsApi

        return FactsApi(self._archive, self._rebuild_index)

    @cached_property
    def context(self) -> "ContextApi":
        """Text for a model: hook context and MCP tool responses."""
        from indexing.facade.context import ContextApi

        return ContextApi(self._archive, self._rebuild_index)

    @cached_property
    def chat(self) -> "ChatApi":
        """Work that calls the configured chat endpoint."""
        from indexing.facade.chat import ChatApi

        return ChatApi(self._archive, self._rebuild_index)

    @cached_property
    def privacy(self) -> "PrivacyApi":
        """Finding secrets, and forgetting."""
        from indexing.facade.privacy import PrivacyApi

        return PrivacyApi(self._archive, self._rebuild_index)

    @cached_property
    def maintenance(self) -> "MaintenanceApi":
        """Reindexing, embedding, backups and health checks."""
        from indexing.facade.maintenance import MaintenanceApi

        return MaintenanceApi(self._archive, self._rebuild_index)

    @cached_property
    def sessions(self) -> "SessionsApi":
        """Sessions, turns, edits, commands and digests."""
        from indexing.facade.sessions import SessionsApi

        return SessionsApi(self._archive, self._rebuild_index)

    @cached_property
    def exchange(self) -> "ExchangeApi":
        """Sharing the archive with other machines."""
        from indexing.facade.exchange import ExchangeApi

        return ExchangeApi(self._archive, self._rebuild_index)

    @cached_property
    def resume(self) -> "ResumeApi":
        """Continuing a session in its own assistant."""
        from indexing.facade.resume import ResumeApi

        return ResumeApi(self._archive, self._rebuild_index)

    @cached_property
    def attachments(self) -> "AttachmentsApi":
        """Stored images and files."""
        from indexing.facade.attachments import AttachmentsApi

        return AttachmentsApi(self._archive, self._rebuild_index)
