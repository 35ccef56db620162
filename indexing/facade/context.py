"""`memory.context`: text for a model, quoted as history, masked and within a budget."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from indexing.facade.base import MemoryArea
from indexing.facade.sent_cache import SentContextCache
from indexing.facts.store import FactStore
from indexing.indexed_archive import IndexedArchive
from indexing.ingest.source_changes import pending
from indexing.llm_context import HookContext, Occasion, build_hook_context

if TYPE_CHECKING:
    from indexing.facts.fact import Category


class ContextApi(MemoryArea):
    """Builds the hook's context and the MCP tools' responses. `notes` are shown with a response."""

    @contextmanager
    def for_hook(
        self, prompt: str | None, *, session: str, cwd: str, cause: str = ""
    ) -> Iterator[str]:
        """Yield the context for a prompt, or with None for a start, whose `cause` may be given.

        The context counts as sent once the block ends without an error, and is not repeated.
        """
        config = self._archive.settings.config.assistant
        cache = SentContextCache(self._archive.layout, session)
        state = cache.read()
        starts: dict[str, Occasion] = {"compact": "compact", "clear": "clear"}

        def build(archive: IndexedArchive) -> HookContext:
            return build_hook_context(
                archive,
                prompt or "",
                session=session or None,
                project=None if config.all_projects else _project(archive, session, cwd),
                budget=config.hook_budget,
                occasion=starts.get(cause, "start") if prompt is None else "prompt",
                state=state,
                behind=bool(pending(archive.layout)),
            )

        context = self._run(build)
        yield context.text
        if context.state != state:
            cache.write(context.state)
        if prompt is None:
            cache.drop_old_sessions()
        FactStore(self._archive).use(context.facts)

    def recall(self, query: str, limit: int, notes: list[str]) -> str:
        """Return the hits of a query."""
        from indexing.llm_context.tool_responses import recall_answer

        return self._run(lambda archive: recall_answer(archive, query, limit, list(notes)))

    def read(
        self,
        *,
        message_id: str | None,
        day: str | None,
        session: str | None,
        cursor: str | None,
        tools: bool,
        outline: bool = False,
        tail: int = 0,
        notes: list[str],
    ) -> str:
        """Return a page of messages around one, or of a day or a session, or a session's turns."""
        from indexing.llm_context.pages import read_page

        return self._run(
            lambda archive: read_page(
                archive,
                message_id=message_id,
                day=day,
                session=session,
                cursor=cursor,
                tools=tools,
                outline=outline,
                tail=tail,
                notes=list(notes),
            )
        )

    def sessions(self, query: str, limit: int, notes: list[str]) -> str:
        """Return the sessions that a query matches."""
        from indexing.llm_context.session_views import sessions_answer

        return self._run(lambda archive: sessions_answer(archive, query, limit, list(notes)))

    def now(self, project: str | None, notes: list[str]) -> str:
        """Return the time and the recent topics."""
        from indexing.llm_context.tool_responses import now_answer

        return self._run(lambda archive: now_answer(archive, project, list(notes)))

    def facts(self, query: str, limit: int, notes: list[str]) -> str:
        """Return the facts most relevant to a task."""
        from indexing.llm_context.tool_responses import facts_answer

        return self._run(lambda archive: facts_answer(archive, query, limit, notes))

    def remember(
        self, text: str, category: "Category | None", project: str | None, notes: list[str]
    ) -> str:
        """Store a fact and return the confirmation."""
        from indexing.llm_context.tool_responses import remember_answer

        return self._run(lambda archive: remember_answer(archive, text, category, project, notes))


def _project(archive: IndexedArchive, session_name: str, cwd: str) -> str:
    """Return the session's first folder if `cwd` is inside it: `cwd` follows every `cd`."""
    session = archive.catalog.session_named(session_name)
    first_folder = session.project if session else None
    if first_folder and (not cwd or cwd.startswith((first_folder + "/", first_folder + "\\"))):
        return first_folder
    return cwd or os.getcwd()
