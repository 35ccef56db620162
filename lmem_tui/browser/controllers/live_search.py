"""Search as you type: by words at once, then semantically and in full when typing pauses."""

import asyncio
import re
from array import array
from bisect import bisect_left
from collections.abc import AsyncIterator
from typing import Literal

import msgspec
from msgspec.structs import replace

from indexing.facade.search import ParsedQuery, SearchResult
from indexing.facade.timeline import MessageRef
from indexing.memory import Memory, Settings
from lmem_tui.browser.workers import Cancelled, DatabaseWorker

LISTED_HITS = 50
_PAUSE_SECONDS = 0.25


class SearchRequest(msgspec.Struct, frozen=True):
    """The query text, and the options that the browser adds to it."""

    text: str
    sessions: tuple[int, ...] | None = None
    as_words: bool = False
    by_meaning: bool = False


class SearchState(msgspec.Struct, frozen=True):
    """A search's result, with the time and key of every hit in timeline order."""

    request: SearchRequest
    result: SearchResult
    times: "array[int]"
    keys: "array[int]"
    final: bool

    def adjacent_hit(self, ref: MessageRef, *, forward: bool) -> int:
        """Return the index of the next or previous hit, wrapping around at the ends."""
        number = _hits_before(self.times, self.keys, (ref.at, ref.key + forward))
        return (number - (not forward)) % len(self.keys)


class LiveSearch:
    """Runs the two passes of a search, each on its own thread."""

    def __init__(self, settings: Settings) -> None:
        # Loading the model cannot be cancelled, so it must not share a thread with keystrokes.
        self._quick, self._slow = DatabaseWorker(settings), DatabaseWorker(settings)

    def close(self) -> None:
        self._quick.close()
        self._slow.close()

    async def warm_up(self) -> None:
        """Load the query code before the first letter needs it."""
        await self._quick.run_cancellable(
            lambda m, cancelled: _run_search(m, SearchRequest("today a"), False, cancelled)
        )

    async def results(self, request: SearchRequest) -> AsyncIterator[SearchState]:
        """Yield the quick result, then after a pause the final one."""
        first = self._quick
        if is_costly(request.text):
            first = self._slow
            await asyncio.sleep(_PAUSE_SECONDS)
        yield await first.run_cancellable(
            lambda m, cancelled: _run_search(m, request, False, cancelled)
        )
        await asyncio.sleep(_PAUSE_SECONDS)
        yield await self._slow.run_cancellable(
            lambda m, cancelled: _run_search(m, request, True, cancelled)
        )


def is_costly(text: str) -> bool:
    """Return True for a query that is not run on every key, and whose results no key waits for.

    A one-letter prefix reads a large part of the index, in steps that cannot be cancelled.
    """
    return len(re.findall(r"(?<!\w)\w\*", text)) > 1


def is_time_only(query: ParsedQuery) -> bool:
    """Return True if the query has a time phrase, but no words or filters."""
    return bool(query.phrase) and not (query.words or query.filters)


def _hits_before(times: "array[int]", keys: "array[int]", order: tuple[int, int]) -> int:
    """Return the number of hits before a (time, key) position."""
    return bisect_left(range(len(keys)), order, key=lambda n: (times[n], keys[n]))


def _run_search(
    memory: Memory, request: SearchRequest, final: bool, cancelled: Cancelled
) -> SearchState:
    query = memory.search.parse(request.text, as_words=request.as_words, other_languages=final)
    if request.sessions is not None:
        asked = query.scope.sessions
        sessions = tuple(s for s in request.sessions if asked is None or s in asked)
        query = replace(query, scope=replace(query.scope, sessions=sessions))
    meaning: Literal["auto", "always", "never"] = "never"
    if final:
        meaning = "always" if request.by_meaning else "auto"
    result = memory.search.run(query, limit=LISTED_HITS, meaning=meaning, cancelled=cancelled)
    times, keys = array("q"), array("q")
    if final and not is_time_only(query):
        times, keys = memory.search.hit_positions(result.query, cancelled)
    # Drop the note on hits left out: the header shows their number, and `n` reaches them.
    result = replace(result, notes=[note for note in result.notes if note != result.left_out])
    if result.more and keys:
        result = replace(result, total=max(len(keys), len(result.hits)), more=False)
    for hit in result.hits:
        number = _hits_before(times, keys, hit.entry.order)
        if number == len(keys) or keys[number] != hit.entry.key:
            times.insert(number, hit.entry.at)
            keys.insert(number, hit.entry.key)
    return SearchState(request, result, times, keys, final)
