"""A chat that is archived, and that sends the model selected context instead of its history."""

from collections import deque
from collections.abc import AsyncGenerator
from contextlib import aclosing
from itertools import count
from uuid import uuid4

import msgspec

from indexing.chat.client import NO_ENDPOINT_HELP, ChatClient, ChatMessage, EndpointError
from indexing.chat.llm_extraction import LlmExtractor, with_memory
from indexing.clock import stamp
from indexing.errors import LmemError
from indexing.facts.fact import Fact
from indexing.facts.rule_extraction import extract_by_rules
from indexing.facts.store import FactStore
from indexing.indexed_archive import IndexedArchive
from indexing.llm_context import build_hook_context
from indexing.message import Message, Role, make_id
from indexing.settings import Settings

__all__ = ["NO_ENDPOINT_HELP", "SOURCE", "ChatMessage", "ChatSession", "SentRequest"]

SOURCE = "lmem-chat"
# In characters. Together they fit the 4,096 tokens that Ollama gives by default.
_CONTEXT_BUDGET = 3500
_EARLIER_TURN_LENGTH = 1200
_EXCHANGES_KEPT = 3
_INSTRUCTIONS = (
    "You are a helpful assistant with a memory of this user. What follows comes from that memory. "
    "Use it where it helps, and say so when you do not know something."
)


class SentRequest(msgspec.Struct, frozen=True):
    """The messages sent to the endpoint, and the facts that they include."""

    messages: tuple[ChatMessage, ...]
    facts: tuple[Fact, ...]


class ChatSession:
    """A conversation with the configured endpoint."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._sequence = count()
        self._unprocessed: set[str] = set()
        self.new_session()

    def new_session(self) -> None:
        """Start a new session id and drop the recent exchanges."""
        self.session = str(uuid4())
        self._exchanges: deque[tuple[ChatMessage, ChatMessage]] = deque(maxlen=_EXCHANGES_KEPT)

    async def send(self, text: str) -> AsyncGenerator[SentRequest | str, None]:
        """Archive the turn, then yield what is sent and the reply's pieces.

        Iterate under `contextlib.aclosing`, so that a reply left halfway is archived at once.
        """
        if not text.strip():
            raise LmemError("there is nothing to send")
        settings, session, exchanges = self._settings, self.session, self._exchanges
        self._unprocessed.add(session)
        await self._archive("user", text, session)
        endpoint = ChatClient(settings)
        earlier = [turn for exchange in exchanges for turn in exchange]
        sent = await with_memory(
            settings, lambda archive: _compose(archive, session, earlier, text)
        )
        yield sent
        pieces, whole = [], False
        try:
            async with endpoint, aclosing(endpoint.stream(sent.messages)) as stream:
                async for piece in stream:
                    pieces.append(piece)
                    yield piece
                whole = True
        finally:
            if reply := "".join(pieces):
                exchanges.append(
                    (
                        _abridged(ChatMessage("user", text)),
                        _abridged(ChatMessage("assistant", reply)),
                    )
                )
                await self._archive("assistant", reply, session, partial=not whole)
        if not reply:
            raise EndpointError("the model's reply was empty; try again")

    async def mine(self) -> list[Fact]:
        """Extract and return new facts from recent turns. Rule-based facts survive an error."""
        sessions = list(self._unprocessed)
        self._unprocessed.clear()
        try:
            return [fact for session in sessions for fact in await self._mine(session)]
        except BaseException:
            self._unprocessed.update(sessions)
            raise

    async def _mine(self, session: str) -> list[Fact]:
        settings = self._settings
        learned = await with_memory(settings, lambda m: extract_by_rules(m, session=session))
        if settings.config.chat.base_url:
            async with ChatClient(settings) as endpoint:
                extractor = LlmExtractor(settings, endpoint)
                await extractor.extract(session)
                learned += extractor.learned
                await extractor.judge({fact.id for fact in learned})
        new = {fact.id for fact in learned}
        return [f for f in await with_memory(settings, lambda m: FactStore(m).all()) if f.id in new]

    async def _archive(self, role: Role, text: str, session: str, *, partial: bool = False) -> None:
        seq, typed = next(self._sequence), role == "user"
        message = Message(
            ts=stamp(self._settings.now()),
            actor="User" if typed else "Assistant",
            role=role,
            type="text",
            text=text,
            model=None if typed else self._settings.config.chat.model,
            session=session,
            id=make_id(SOURCE, session, seq),
            source=SOURCE,
            seq=seq,
            partial=partial,
        )
        await with_memory(self._settings, lambda archive: archive.add([message]))


def _compose(
    archive: IndexedArchive, session: str, earlier: list[ChatMessage], text: str
) -> SentRequest:
    context = build_hook_context(
        archive, text, session=session, project=None, budget=_CONTEXT_BUDGET, by_meaning=True
    )
    FactStore(archive).use(context.facts)
    system = ChatMessage("system", f"{_INSTRUCTIONS}\n\n{context.text}".rstrip())
    # Servers refuse lone surrogates.
    turns = (
        ChatMessage(turn.role, turn.content.encode("utf-8", "replace").decode())
        for turn in (system, *earlier, ChatMessage("user", text))
    )
    return SentRequest(tuple(turns), tuple(context.facts))


def _abridged(turn: ChatMessage) -> ChatMessage:
    if len(turn.content) <= _EARLIER_TURN_LENGTH:
        return turn
    half = _EARLIER_TURN_LENGTH // 2
    return ChatMessage(turn.role, f"{turn.content[:half]}\n[…]\n{turn.content[-half:]}")
