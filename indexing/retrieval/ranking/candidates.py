"""Collect the candidates of a loose search: partial matches and their neighbours."""

from collections import defaultdict
from collections.abc import Iterable
from heapq import nlargest
from itertools import pairwise

import msgspec

from indexing.index.catalog import MessageRef
from indexing.index.fts import FtsTable, KeyRange
from indexing.index.search_queries import neighbour_keys
from indexing.index.terms import SearchTerm, is_unspaced
from indexing.retrieval.highlight import FoldedText
from indexing.retrieval.selection import ExactSelection

BEFORE, AFTER = 4, 2  # messages of context
_POSTINGS = 12_000  # newest matches read, divided among the terms
_MAX_READ_BYTES = 50_000  # a longer message is scored without its text


class Candidate(msgspec.Struct, eq=False):
    """A speech message, linked to its neighbours, with the evidence gathered about it."""

    entry: MessageRef
    term_mask: int = 0
    """A bit for each query term that it contains."""
    tokens: int = 0
    text: str = ""
    previous: "Candidate | None" = None
    following: "Candidate | None" = None
    opens_session: bool = False
    cosine: float | None = None
    focus: tuple[int, int] | None = None
    token_similarity: list[float] | None = None
    """The similarity of its closest tokens to each query term, then to the whole query."""

    def around(self, before: int, after: int) -> list["Candidate"]:
        """Return this candidate with up to `before` and `after` neighbours, in order."""
        lines = [self]
        while before and (candidate := lines[0].previous):
            lines.insert(0, candidate)
            before -= 1
        while after and (candidate := lines[-1].following):
            lines.append(candidate)
            after -= 1
        return lines


class TermOverlap:
    """Records, as a bit mask per key, which query terms each message of one table contains."""

    def __init__(self, selection: ExactSelection, table: FtsTable) -> None:
        self.terms = [part for term in selection.indexed for part in _parts(term)]
        self.idfs = [table.idf(term) for term in self.terms]
        self.term_mask: dict[int, int] = defaultdict(int)
        self.found = 0
        """The bits of the terms that some message holds."""
        self._idf_sums = {0: 0.0}
        for bit, keys in enumerate(term_postings(table, self.terms, selection.key_range)):
            self.found |= bool(keys) << bit
            for key in keys:
                self.term_mask[key] |= 1 << bit
        self.full_mask = (1 << len(self.terms)) - 1

    def idf_sum(self, term_mask: int) -> float:
        """Return the total IDF of the terms in a mask."""
        if term_mask not in self._idf_sums:
            self._idf_sums[term_mask] = sum(
                r for bit, r in enumerate(self.idfs) if term_mask >> bit & 1
            )
        return self._idf_sums[term_mask]

    def share(self, term_mask: int) -> float:
        """Return the mask's fraction of the query's total IDF."""
        return self.idf_sum(term_mask) / (self.idf_sum(self.full_mask) or 1)

    def best(self, count: int) -> list[int]:
        """Return the keys of the `count` messages with the highest total IDF."""
        idf_sums = {
            term_mask: self.idf_sum(term_mask) for term_mask in set(self.term_mask.values())
        }
        scored = zip(
            map(idf_sums.__getitem__, self.term_mask.values()), self.term_mask, strict=True
        )
        return [key for _, key in nlargest(count, scored)]


class CandidatePool:
    """The messages to score: the seed keys and their neighbours that pass the filters."""

    def __init__(
        self, selection: ExactSelection, overlap: TermOverlap, seeds: Iterable[int]
    ) -> None:
        self.selection = selection
        self.overlap = overlap
        self.lines: dict[int, Candidate] = {}
        """Candidates and their context, by key."""
        context, query = selection.context, selection.query
        self._speech_attr_ids = [n for n, attrs in context.message_attrs.items() if attrs.is_speech]
        centres = [
            ref for ref in selection.refs(list(seeds)) if ref.attr_id in self._speech_attr_ids
        ]
        self._link([self._neighbours(ref) for ref in centres])
        near = {
            candidate.entry.key for e in centres for candidate in self.lines[e.key].around(1, AFTER)
        }
        required = [term for term in query.terms if term.required]
        refs = selection.filter_by_text(selection.refs(list(near)), required, query.excluded)
        self.candidates = [
            self.lines[ref.key] for ref in refs if not context.message_attrs[ref.attr_id].forgotten
        ]
        self._read({candidate for one in self.candidates for candidate in one.around(1, 0)})
        # Assistants leave replies of nothing but line breaks, between their tool calls.
        self.candidates = [
            candidate for candidate in self.candidates if not candidate.text.isspace()
        ]

    def _neighbours(self, ref: MessageRef) -> tuple[list[int], bool]:
        """Return the keys of the speech around a message, and whether they start the session."""
        catalog = self.selection.context.catalog
        before, after = neighbour_keys(catalog, ref, self._speech_attr_ids, BEFORE, AFTER + 1)
        return [*before, ref.key, *after], len(before) < BEFORE

    def _link(self, runs: list[tuple[list[int], bool]]) -> None:
        """Create a Candidate for each key, and link those that are consecutive."""
        context = self.selection.context
        keys = list({key for run, _ in runs for key in run})
        lengths = context.text_index.lengths(keys)
        for ref in context.catalog.by_keys(keys):
            term_mask = self.overlap.term_mask.get(ref.key, 0)
            self.lines[ref.key] = Candidate(ref, term_mask, lengths.get(ref.key, 0))
        for run, opens in runs:
            lines = [self.lines[key] for key in run]
            lines[0].opens_session |= opens
            for candidate, following in pairwise(lines):
                candidate.following, following.previous = following, candidate

    def _read(self, lines: set[Candidate]) -> None:
        """Load the texts, and clear the bits of literal terms that a text lacks."""
        context = self.selection.context
        context.raise_if_cancelled()
        needs_text_check = [
            (1 << bit, term) for bit, term in enumerate(self.overlap.terms) if term.needs_text_check
        ]
        refs = [candidate.entry for candidate in lines if candidate.entry.length <= _MAX_READ_BYTES]
        for ref, message in context.catalog.read(sorted(refs, key=lambda ref: ref.key)):
            candidate = self.lines[ref.key]
            candidate.text = message.text
            for bit, term in needs_text_check:
                if candidate.term_mask & bit and not FoldedText(candidate.text).contains(term):
                    candidate.term_mask ^= bit


def term_postings(table: FtsTable, terms: list[SearchTerm], key_range: KeyRange) -> list[list[int]]:
    """Return each term's matches. A common term's older ones count only beside a rarer term."""
    cap = _POSTINGS // max(len(terms), 4)
    postings = [table.keys(table.any_of([term]), key_range, cap) for term in terms]
    rare = table.any_of([t for t, keys in zip(terms, postings, strict=True) if len(keys) < cap])
    for term, keys in zip(terms, postings, strict=True):
        if rare and len(keys) == cap:
            both = table.both(table.any_of([term]), rare)
            keys.extend(table.keys(both, key_range.before(keys[-1]), cap))
    return postings


def _parts(term: SearchTerm) -> list[SearchTerm]:
    """Split a long term in an unspaced script into bigrams, which approximate its words."""
    if term.required or len(term.tokens) < 3 or not any(map(is_unspaced, term.tokens)):
        return [term]
    return [SearchTerm(token, "phrase", (token,)) for token in term.tokens[:24]]
