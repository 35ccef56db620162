"""The types of a search: the parsed query, its hits and its result."""

from typing import TYPE_CHECKING, Any, Literal

import msgspec

from indexing.clock import from_ms, stamp
from indexing.index.catalog import ArchiveScope, MessageRef
from indexing.index.terms import SearchTerm
from indexing.message import Message

if TYPE_CHECKING:
    from indexing.sessions.types import Turn

_TURN_TEXT_LENGTH = 400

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
    paths: frozenset[str] | None = None
    """The paths that `file:` matched."""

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
    repeats: int = 1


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
    repeats: int = 1
    """How many matches have this same output. The hit is the last of them."""
    title: str = ""
    """Its session's. This and the next two are filled in by `outcomes.with_turns`."""
    turn: "Turn | None" = None
    next_reply: Message | None = None
    """For an error: how the following turn ended."""
    before: tuple[Message, ...] = ()
    after: tuple[Message, ...] = ()
    """Its neighbours, if they were asked for."""

    def as_json(self) -> dict[str, Any]:
        """Return the archive record, with how it matched and the start of its turn's texts."""
        turn = self.turn
        found: dict[str, Any] = msgspec.to_builtins(self.message)
        found |= {"rank": self.rank, "match": self.match, "outside": self.outside}
        found |= {"weak": self.weak, "repeats": self.repeats, "session_title": self.title or None}
        found["turn"] = turn and {
            "id": turn.id,
            "prompt": _start_of(turn.prompt),
            "reply": _start_of(turn.reply),
            "failed": turn.failed,
            "next_prompt": _start_of(turn.next_prompt),
            "next_reply": _start_of(self.next_reply),
        }
        if self.before or self.after:
            found |= msgspec.to_builtins({"before": self.before, "after": self.after})
        return found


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
            "hits": [hit.as_json() for hit in self.hits],
        }


def _start_of(message: Message | None) -> str | None:
    if message is None:
        return None
    return message.text[:_TURN_TEXT_LENGTH] + "…" * (len(message.text) > _TURN_TEXT_LENGTH)
