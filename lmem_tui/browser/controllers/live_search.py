"""Searching as one types: words at once, then meaning and every hit once the typing pauses."""

import asyncio
from array import array
from bisect import bisect_left
from collections.abc import AsyncIterator
from typing import Literal

import msgspec
from msgspec.structs import replace

from indexing.index.catalog import MessageRef
from indexing.indexed_archive import IndexedArchive
from indexing.retrieval.answer import ParsedQuery, SearchResult
from indexing.settings import Settings
from lmem_tui.browser.db_worker import Cancelled, DatabaseWorker

LISTED_HITS = 50
_PAUSE_SECONDS = 0.25


class SearchRequest(msgspec.Struct, frozen=True):
    text: str
    sessions: tuple[int, ...] | None = None
    as_words: bool = False
    by_meaning: bool = False


class SearchState(msgspec.Struct, frozen=True):
    """An answer, and the time and key of each hit in timeline order."""

    request: SearchRequest
    answer: SearchResult
    times: "array[int]"
    keys: "array[int]"
    final: bool

    def beside(self, entry: MessageRef, *, forward: bool) -> int:
        """The number of the next or previous hit, going round at the ends."""
        number = _position(self.times, self.keys, (entry.at, entry.key + forward))
        return (number - (not forward)) % len(self.keys)


class LiveSearch:
    def __init__(self, settings: Settings) -> None:
        # Loading the model cannot be cancelled, so it must not share a thread with keystrokes.
        self._quick, self._slow = DatabaseWorker(settings), DatabaseWorker(settings)

    def close(self) -> None:
        self._quick.close()
        self._slow.close()

    async def warm_up(self) -> None:
        """Load the query code before the first letter needs it."""
        await self._quick.run_cancellable(
            lambda m, stop: _find(m, SearchRequest("today a"), False, stop)
        )

    async def answers(self, request: SearchRequest) -> AsyncIterator[SearchState]:
        yield await self._quick.run_cancellable(lambda m, stop: _find(m, request, False, stop))
        await asyncio.sleep(_PAUSE_SECONDS)
        yield await self._slow.run_cancellable(lambda m, stop: _find(m, request, True, stop))


def names_only_a_time(query: ParsedQuery) -> bool:
    return bool(query.phrase) and not (query.words or query.filters)


def _position(times: "array[int]", keys: "array[int]", place: tuple[int, int]) -> int:
    """How many hits come before a place on the timeline."""
    return bisect_left(range(len(keys)), place, key=lambda n: (times[n], keys[n]))


def _find(
    memory: IndexedArchive, request: SearchRequest, final: bool, cancelled: Cancelled
) -> SearchState:
    from indexing.retrieval.engine import hit_places, recall
    from indexing.retrieval.query import parse_query

    query = parse_query(memory, request.text, as_words=request.as_words, other_languages=final)
    if request.sessions is not None:
        asked = query.scope.sessions
        sessions = tuple(s for s in request.sessions if asked is None or s in asked)
        query = replace(query, scope=replace(query.scope, sessions=sessions))
    meaning: Literal["auto", "always", "never"] = "never"
    if final:
        meaning = "always" if request.by_meaning else "auto"
    answer = recall(memory, query, limit=LISTED_HITS, meaning=meaning, cancelled=cancelled)
    times, keys = array("q"), array("q")
    if final and not names_only_a_time(query):
        times, keys = hit_places(memory, answer.query, cancelled)
    # Here the tally says what was left out, and n reaches it.
    answer = replace(answer, notes=[note for note in answer.notes if note != answer.left_out])
    if answer.more and keys:
        answer = replace(answer, total=max(len(keys), len(answer.hits)), more=False)
    for hit in answer.hits:
        number = _position(times, keys, hit.entry.order)
        if number == len(keys) or keys[number] != hit.entry.key:
            times.insert(number, hit.entry.at)
            keys.insert(number, hit.entry.key)
    return SearchState(request, answer, times, keys, final)
