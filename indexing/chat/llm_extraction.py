"""Use a model to extract the facts that the rules missed, and to resolve conflicts."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from indexing.chat.client import ChatClient, EndpointError, RequestRefusedError
from indexing.chat.fact_prompts import ExtractedFact, find_facts, judge
from indexing.clock import stamp_ms
from indexing.facts import rules
from indexing.facts.fact import Fact, FactCandidate, FactConflict
from indexing.facts.rule_extraction import ProcessedMessages, typed_messages
from indexing.facts.store import SUSPECT, FactStore, new_id
from indexing.index.catalog import MessageRef
from indexing.indexed_archive import IndexedArchive
from indexing.message import Message
from indexing.report import Progress, no_progress
from indexing.settings import Settings

T = TypeVar("T")
_SHORTEST_STATEMENT = 10
_REFUSALS_IN_A_ROW = 5


async def with_memory(settings: Settings, work: Callable[[IndexedArchive], T]) -> T:
    """Run `work` on an open archive in a thread. Cancelling the caller does not stop it."""

    def run() -> T:
        with IndexedArchive(settings) as archive:
            return archive.with_index_recovery(lambda: work(archive))

    return await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, run))


class LlmExtractor:
    """Extracts facts with a model. Each answer is stored at once, so an interrupted run resumes."""

    def __init__(self, settings: Settings, endpoint: ChatClient) -> None:
        self._settings, self._endpoint = settings, endpoint
        with IndexedArchive(settings) as archive:
            self._store, self._layout = FactStore(archive), archive.layout
        self.learned: list[Fact] = []
        self.unanswered = 0

    async def extract(self, session: str | None = None, progress: Progress = no_progress) -> None:
        """Ask the model about each typed message that it has not processed."""
        read, failed = (
            ProcessedMessages(self._layout, "model"),
            ProcessedMessages(self._layout, "model-failed"),
        )
        typed = await with_memory(self._settings, lambda archive: typed_messages(archive, session))
        # Messages that failed before go last, so that they cannot block the rest.
        unread = sorted((e for e in typed if e not in read), key=failed.__contains__)
        extracted, refusals = await asyncio.to_thread(self._store.source_messages, "model"), 0
        for done, ref in enumerate(unread):
            progress("Asking the model", done, len(unread))
            message = await self._message(ref)
            if message is None:
                continue
            text = (
                ""
                if message.id in extracted
                else " ".join(rules.split_statements(message.unpasted_text)[1])
            )
            if len(text) >= _SHORTEST_STATEMENT:
                try:
                    found = await find_facts(self._endpoint, text)
                except EndpointError as error:
                    refusals += ref not in failed
                    failed.add([ref])
                    if not isinstance(error, RequestRefusedError) or refusals == _REFUSALS_IN_A_ROW:
                        raise
                    self.unanswered += 1
                    continue
                refusals = 0
                if found and await self._message(ref) == message:  # not forgotten meanwhile
                    statements = [_statement(message, fact) for fact in found]
                    self.learned += await asyncio.to_thread(self._store.learn, statements)
            await asyncio.to_thread(read.add, [ref])

    async def judge(self, about: set[str] | None = None, progress: Progress = no_progress) -> None:
        """Resolve all suspected conflicts, or those of some facts. Skip pinned facts."""
        conflicts = await asyncio.to_thread(self._store.conflicts, SUSPECT)
        for done, conflict in enumerate(conflicts):
            progress("Comparing facts", done, len(conflicts))
            old, new = conflict.old, conflict.new
            wanted = about is None or old.id in about or new.id in about
            if wanted and not (old.pinned or new.pinned) and await self._is_current(conflict):
                try:
                    keep = await judge(self._endpoint, old.text, new.text)
                except RequestRefusedError:
                    self.unanswered += 1
                    continue
                if await self._is_current(conflict):
                    await asyncio.to_thread(self._store.settle, conflict, keep, "model")

    async def _is_current(self, conflict: FactConflict) -> bool:
        """Return whether both facts are still active and unchanged."""
        pair = {(fact.id, fact.text, fact.pinned) for fact in (conflict.old, conflict.new)}
        facts = await asyncio.to_thread(self._store.all)
        return pair <= {(f.id, f.text, f.pinned) for f in facts if f.state == "active"}

    async def _message(self, ref: MessageRef) -> Message | None:
        return await with_memory(self._settings, lambda archive: archive.catalog.message(ref))


def _statement(message: Message, found: ExtractedFact) -> FactCandidate:
    project = rules.project_of(found[0], message.project)
    return FactCandidate(new_id(), *found, message.id, stamp_ms(message.ts), "model", project)
