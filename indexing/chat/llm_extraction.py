"""Having a model read what the rules left, and judge facts that may contradict each other."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from indexing.chat.client import ChatClient, EndpointError, RequestRefusedError
from indexing.chat.fact_prompts import ExtractedFact, find_facts, judge
from indexing.clock import stamp_ms
from indexing.facts import rules
from indexing.facts.fact import Fact, FactCandidate, FactConflict
from indexing.facts.rule_extraction import ProcessedMessages, typed_entries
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
    """Do some work in a thread. Cancelling stops the waiting, never the work."""

    def run() -> T:
        with IndexedArchive(settings) as archive:
            return archive.with_index_recovery(lambda: work(archive))

    return await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, run))


class LlmExtractor:
    """Every answer is stored as it comes, so the next run goes on where this one stopped."""

    def __init__(self, settings: Settings, endpoint: ChatClient) -> None:
        self._settings, self._endpoint = settings, endpoint
        with IndexedArchive(settings) as archive:
            self._book, self._layout = FactStore(archive), archive.layout
        self.learned: list[Fact] = []
        self.unanswered = 0

    async def extract(self, session: str | None = None, progress: Progress = no_progress) -> None:
        read, failed = (
            ProcessedMessages(self._layout, "model"),
            ProcessedMessages(self._layout, "model-failed"),
        )
        typed = await with_memory(self._settings, lambda archive: typed_entries(archive, session))
        # Messages that failed before go last, so that they never stand in the others' way.
        unread = sorted((e for e in typed if e not in read), key=failed.__contains__)
        mined, refusals = await asyncio.to_thread(self._book.mined, "model"), 0
        for done, entry in enumerate(unread):
            progress("Asking the model", done, len(unread))
            message = await self._message(entry)
            if message is None:
                continue
            text = "" if message.id in mined else " ".join(rules.split_statements(message.text)[1])
            if len(text) >= _SHORTEST_STATEMENT:
                try:
                    found = await find_facts(self._endpoint, text)
                except EndpointError as error:
                    refusals += entry not in failed
                    failed.tick([entry])
                    if not isinstance(error, RequestRefusedError) or refusals == _REFUSALS_IN_A_ROW:
                        raise
                    self.unanswered += 1
                    continue
                refusals = 0
                if found and await self._message(entry) == message:  # not forgotten meanwhile
                    statements = [_statement(message, fact) for fact in found]
                    self.learned += await asyncio.to_thread(self._book.learn, statements)
            await asyncio.to_thread(read.tick, [entry])

    async def judge(self, about: set[str] | None = None, progress: Progress = no_progress) -> None:
        """Settle all suspected conflicts, or those of some facts. Pinned ones are the user's."""
        conflicts = await asyncio.to_thread(self._book.conflicts, SUSPECT)
        for done, conflict in enumerate(conflicts):
            progress("Comparing facts", done, len(conflicts))
            old, new = conflict.old, conflict.new
            wanted = about is None or old.id in about or new.id in about
            if wanted and not (old.pinned or new.pinned) and await self._stands(conflict):
                try:
                    keep = await judge(self._endpoint, old.text, new.text)
                except RequestRefusedError:
                    self.unanswered += 1
                    continue
                if await self._stands(conflict):
                    await asyncio.to_thread(self._book.settle, conflict, keep, "model")

    async def _stands(self, conflict: FactConflict) -> bool:
        """An earlier verdict, or the user, may have changed either fact."""
        pair = {(fact.id, fact.text, fact.pinned) for fact in (conflict.old, conflict.new)}
        facts = await asyncio.to_thread(self._book.all)
        return pair <= {(f.id, f.text, f.pinned) for f in facts if f.state == "active"}

    async def _message(self, entry: MessageRef) -> Message | None:
        return await with_memory(self._settings, lambda archive: archive.catalog.message(entry))


def _statement(message: Message, found: ExtractedFact) -> FactCandidate:
    return FactCandidate(new_id(), *found, message.id, stamp_ms(message.ts), "model")
