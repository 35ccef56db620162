"""The types of a search: the parsed query, its hits and its result."""

from typing import Any, Literal

import msgspec

from indexing.clock import from_ms, stamp
from indexing.index.catalog import ArchiveScope, MessageRef
from indexing.index.terms import SearchTerm
from indexing.message import Message

Match = Literal["time", "exact", "nearby", "semantic"]


class ParsedQuery(msgspec.Struct, frozen=True):
    """A query split into its time range, filters and search terms."""

    text: str
    scope: ArchiveScope = ArchiveScope()
    """The time range and the filters, resolved against the archive."""
    phrase: str = ""
    """The time phrase as typed; empty when the query names no time."""
    words: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    """Filters and exclusions as typed, such as `role:user`."""
    notes: tuple[str, ...] = ()
    terms: tuple[SearchTerm, ...] = ()
    """How each of `words` is matched."""
    excluded: tuple[SearchTerm, ...] = ()
    only: frozenset[int] | None = None
    """The id hashes of the messages that `is:` allows."""
    question: bool = False
    speakers: tuple[str, ...] = ()
    """The actors that a question names, folded. They are preferred, not required."""
    gist: str = ""
    """The text to embed: the query without its time, filters and speakers."""
    counted: tuple[tuple[int, ...], tuple[int, ...] | None] | None = None
    """For "last session" and the like: those sessions, and the ones the filters alone allow."""

    def with_terms(self, terms: tuple[SearchTerm, ...], note: str) -> "ParsedQuery":
        """Return a copy with other terms, and a note that explains the change."""
        words = tuple(term.text for term in terms)
        return msgspec.structs.replace(self, terms=terms, words=words, notes=(*self.notes, note))


class RankedRef(msgspec.Struct, frozen=True, gc=False):
    """A hit before its text is read."""

    entry: MessageRef
    match: Match
    outside: bool = False
    weak: bool = False
    focus: tuple[int, int] | None = None


class SearchHit(msgspec.Struct, frozen=True):
    """A message that a search found. Rank 1 is the best; docs/queries.md defines the flags."""

    entry: MessageRef
    message: Message
    rank: int
    match: Match
    outside: bool = False
    weak: bool = False
    focus: tuple[int, int] | None = None
    """The part of a long message that matched by meaning."""


class SearchResult(msgspec.Struct, frozen=True):
    """The hits of a search in time order, with their total and notes for the user."""

    query: ParsedQuery
    """As it was searched, with spellings corrected: use it for highlights and `hit_places`."""
    hits: list[SearchHit]
    total: int
    notes: list[str]
    more: bool = False
    """Counting stopped early, so `total` is a lower bound."""
    left_out: str = ""
    """The note, also in `notes`, that says how many hits are not listed."""

    def as_json(self) -> dict[str, Any]:
        """Return the object that `recall --json` prints."""
        query, scope = self.query, self.query.scope
        start, end = (None if ms is None else stamp(from_ms(ms)) for ms in (scope.start, scope.end))
        return {
            "query": query.text,
            "range": {"start": start, "end": end, "phrase": query.phrase} if query.phrase else None,
            "words": list(query.words),
            "total": self.total,
            "more": self.more,
            "notes": self.notes,
            "hits": [
                msgspec.to_builtins(hit.message)
                | {"rank": hit.rank, "match": hit.match, "outside": hit.outside, "weak": hit.weak}
                for hit in self.hits
            ],
        }
