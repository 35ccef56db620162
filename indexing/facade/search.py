"""`memory.search`: queries, export and query history."""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from typing import TYPE_CHECKING, Literal

from indexing.archive import files
from indexing.errors import LmemError
from indexing.facade.base import MemoryArea
from indexing.index.catalog import SessionRow
from indexing.indexed_archive import IndexedArchive
from indexing.records import dumps, loads
from indexing.retrieval.answer import ParsedQuery, SearchHit, SearchResult

if TYPE_CHECKING:
    from array import array

    from indexing.retrieval.export import MessageExport
    from indexing.retrieval.filter_hints import QueryCompletion

__all__ = ["ParsedQuery", "SearchApi", "SearchHit", "SearchResult", "excerpt", "highlights"]

SemanticMode = Literal["auto", "always", "never", "exact-only"]
_MAX_HISTORY = 200


class SearchApi(MemoryArea):
    """Parses and answers queries."""

    def recall(
        self,
        text: str,
        *,
        limit: int = 20,
        meaning: SemanticMode = "auto",
        now: datetime | None = None,
    ) -> SearchResult:
        """Parse a query and return its best hits with their turns. A limit of 0 gives all."""
        from indexing.retrieval.engine import recall
        from indexing.retrieval.outcomes import with_turns
        from indexing.retrieval.query import parse_query

        def search(archive: IndexedArchive) -> SearchResult:
            query = parse_query(archive, text, now=now)
            return with_turns(archive.catalog, recall(archive, query, limit=limit, meaning=meaning))

        return self._run(search)

    def recall_if_exact(self, text: str, *, limit: int = 20) -> SearchResult | None:
        """Return what `recall` does, or None if exact matches do not answer the query."""
        with suppress(LmemError):
            return self.recall(text, limit=limit, meaning="exact-only")
        return None

    def parse(
        self, text: str, *, as_words: bool = False, other_languages: bool = True
    ) -> ParsedQuery:
        """Parse a query. `as_words` reads no time phrase; `other_languages` allows a slow parse."""
        from indexing.retrieval.query import parse_query

        return self._run(
            lambda archive: parse_query(
                archive, text, as_words=as_words, other_languages=other_languages
            )
        )

    def time_near(self, text: str, day: date) -> tuple[int | None, int | None] | None:
        """Return a time's range in milliseconds, taking a missing year or day from `day`."""
        from msgspec.structs import replace

        from indexing.clock import to_ms
        from indexing.timeparse import TimeRange, read_time

        when = read_time(text, replace(self._archive.settings.calendar(), near=day)).when
        if not isinstance(when, TimeRange):
            return None
        return to_ms(when.start) if when.start else None, to_ms(when.end) if when.end else None

    def complete(self, text: str, limit: int = 20) -> "list[QueryCompletion]":
        """Return completions of the filter name or value at the end of a query."""
        from indexing.retrieval.filter_hints import complete_query

        return self._run(lambda archive: complete_query(archive, text, limit))

    def run(
        self,
        query: ParsedQuery,
        *,
        limit: int = 20,
        meaning: SemanticMode = "auto",
        cancelled: Callable[[], bool] | None = None,
    ) -> SearchResult:
        """Return the best hits of a parsed query."""
        from indexing.retrieval.engine import recall

        return self._run(
            lambda archive: recall(
                archive, query, limit=limit, meaning=meaning, cancelled=cancelled
            )
        )

    def with_context(self, result: SearchResult, count: int) -> SearchResult:
        """Return the result with `count` messages of its session on each side of every hit."""
        from indexing.retrieval.outcomes import with_context

        return self._run(lambda archive: with_context(archive.catalog, result, count))

    def hit_positions(
        self, query: ParsedQuery, cancelled: Callable[[], bool] | None = None
    ) -> "tuple[array[int], array[int]]":
        """Return the times and the keys of all exact hits, in timeline order."""
        from indexing.retrieval.engine import hit_places

        return self._run(lambda archive: hit_places(archive, query, cancelled))

    def sessions_of(self, result: SearchResult) -> list[SessionRow]:
        """Return the sessions that a result's hits belong to."""
        return self._archive.catalog.sessions({hit.entry.session for hit in result.hits})

    def export(self, text: str = "") -> "MessageExport":
        """Return every message that a query selects, or the whole archive, in time order."""
        from indexing.retrieval.export import MessageExport

        return self._run(lambda archive: MessageExport(archive, text))

    def is_inside_archive(self, path: str) -> bool:
        """Return True if an export to this path would land among the day files or journals."""
        folders = (self._archive.layout.days, self._archive.layout.journals)
        path = os.path.realpath(path) + os.sep
        return any(path.startswith(os.path.realpath(folder) + os.sep) for folder in folders)

    def history(self) -> list[str]:
        """Return past queries, newest first."""
        # Read on every call, so that a forgotten query is never written back.
        queries = []
        with suppress(OSError), open(self._archive.layout.query_history, "rb") as file:
            for line in file:
                with suppress(ValueError, KeyError, TypeError):
                    queries.append(str(loads(line)["text"]))
        return queries[::-1]

    def add_to_history(self, text: str) -> None:
        """Make a query the newest in the history."""
        queries = list(dict.fromkeys([text, *self.history()]))[:_MAX_HISTORY]
        lines = (dumps({"text": query}) + b"\n" for query in reversed(queries))
        with suppress(LmemError):  # searching still works on a full or read-only disk
            files.replace(self._archive.layout.query_history, lines)


def highlights(query: ParsedQuery, text: str) -> list[tuple[int, int]]:
    """Return the spans of `text` that match the query."""
    from indexing.retrieval import excerpts

    return excerpts.highlights(query, text)


def excerpt(query: ParsedQuery, hit: SearchHit, size: int) -> tuple[int, int]:
    """Return the span of a hit's text, about `size` characters long, that best shows the match."""
    from indexing.retrieval import excerpts

    return excerpts.excerpt(query, hit, size)
