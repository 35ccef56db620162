"""`memory.chat`: work that calls the configured chat endpoint."""

import asyncio

from indexing.chat.client import NO_ENDPOINT_HELP, ChatClient
from indexing.chat.llm_extraction import LlmExtractor
from indexing.chat.session import ChatSession, SentRequest
from indexing.facade.base import MemoryArea
from indexing.report import Progress, no_progress

__all__ = ["NO_ENDPOINT_HELP", "ChatApi", "ChatSession", "SentRequest"]


class ChatApi(MemoryArea):
    """Starts chats, and has the model extract and compare facts."""

    def start(self) -> ChatSession:
        """Return a new chat, whose messages are archived."""
        return ChatSession(self._archive.settings)

    def extract_facts(self, progress: Progress = no_progress) -> int:
        """Have the model read unprocessed messages and judge all open conflicts.

        Returns the number of questions that got no usable answer.
        """
        return asyncio.run(self._ask_model(None, progress))

    def judge_fact(self, fact_id: str, progress: Progress = no_progress) -> int:
        """Have the model judge one fact's conflicts. Returns the same as `extract_facts`."""
        return asyncio.run(self._ask_model(fact_id, progress))

    async def _ask_model(self, fact_id: str | None, progress: Progress) -> int:
        settings = self._archive.settings
        async with ChatClient(settings) as client:
            extractor = LlmExtractor(settings, client)
            if fact_id is None:
                await extractor.extract(progress=progress)
            await extractor.judge({fact_id} if fact_id else None, progress)
            return extractor.unanswered
