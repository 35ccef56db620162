"""The candidates of a loose search: lines that match in part, and those around them."""

from collections import defaultdict
from collections.abc import Iterable
from heapq import nlargest
from itertools import pairwise

import msgspec

from indexing.index.catalog import MessageRef
from indexing.index.fts import FtsTable
from indexing.index.search_queries import neighbour_keys
from indexing.index.terms import SearchTerm, is_unspaced
from indexing.retrieval.highlight import FoldedText
from indexing.retrieval.selection import ExactSelection

BEFORE, AFTER = 4, 2  # lines of context
_POSTINGS = 12_000  # of the newest matches, shared between the terms
_LONGEST_READ = 50_000  # bytes; a longer line is judged without its text


class Candidate(msgspec.Struct, eq=False):
    """Something said, with the evidence gathered about it."""

    entry: MessageRef
    held: int = 0
    """A bit for each of the terms that it holds."""
    tokens: int = 0
    text: str = ""
    previous: "Candidate | None" = None
    following: "Candidate | None" = None
    opens_session: bool = False
    cosine: float | None = None
    focus: tuple[int, int] | None = None
    likeness: list[float] | None = None
    """For each of the query's words, then for the whole of it, how like its closest token is."""

    def around(self, before: int, after: int) -> list["Candidate"]:
        lines = [self]
        while before and (line := lines[0].previous):
            lines.insert(0, line)
            before -= 1
        while after and (line := lines[-1].following):
            lines.append(line)
            after -= 1
        return lines


class TermOverlap:
    """Which of a query's terms each message of one table holds."""

    def __init__(self, selection: ExactSelection, table: FtsTable) -> None:
        self.terms = [part for term in selection.indexed for part in _parts(term)]
        self.rarities = [table.idf(term) for term in self.terms]
        self.held: dict[int, int] = defaultdict(int)
        self.found = 0
        """The bits of the terms that some message holds."""
        self._worths = {0: 0.0}
        most = _POSTINGS // max(len(self.terms), 4)
        postings = [table.keys(table.any_of([t]), selection.area, most) for t in self.terms]
        rare = table.any_of([t for t, k in zip(self.terms, postings, strict=True) if len(k) < most])
        for bit, (term, keys) in enumerate(zip(self.terms, postings, strict=True)):
            if rare and len(keys) == most:  # further back, only beside a rarer word
                both = table.both(table.any_of([term]), rare)
                keys += table.keys(both, selection.area.before(keys[-1]), most)
            self.found |= bool(keys) << bit
            for key in keys:
                self.held[key] |= 1 << bit
        self.everything = (1 << len(self.terms)) - 1

    def worth(self, held: int) -> float:
        if held not in self._worths:
            self._worths[held] = sum(r for bit, r in enumerate(self.rarities) if held >> bit & 1)
        return self._worths[held]

    def share(self, held: int) -> float:
        """How much of the query these terms are. Rare ones are more of it."""
        return self.worth(held) / (self.worth(self.everything) or 1)

    def best(self, count: int) -> list[int]:
        worths = {held: self.worth(held) for held in set(self.held.values())}
        scored = zip(map(worths.__getitem__, self.held.values()), self.held, strict=True)
        return [key for _, key in nlargest(count, scored)]


class CandidatePool:
    def __init__(
        self, selection: ExactSelection, overlap: TermOverlap, seeds: Iterable[int]
    ) -> None:
        self.selection = selection
        self.overlap = overlap
        self.lines: dict[int, Candidate] = {}
        """Candidates and their context, by key."""
        context, query = selection.context, selection.query
        self._spoken = [n for n, voice in context.message_attrs.items() if voice.is_speech]
        centres = selection.entries(list(seeds))
        self._link([self._surroundings(entry) for entry in centres])
        near = {line.entry.key for e in centres for line in self.lines[e.key].around(1, AFTER)}
        required = [term for term in query.terms if term.required]
        entries = selection.holding(selection.entries(list(near)), required, query.excluded)
        self.candidates = [
            self.lines[entry.key]
            for entry in entries
            if not context.message_attrs[entry.attr_id].forgotten
        ]
        self._read({line for one in self.candidates for line in one.around(1, 0)})
        # Assistants leave replies of nothing but line breaks, between their tool calls.
        self.candidates = [line for line in self.candidates if not line.text.isspace()]

    def _surroundings(self, entry: MessageRef) -> tuple[list[int], bool]:
        """The keys of what was said around a message, and whether the first opens the session."""
        catalog = self.selection.context.catalog
        before, after = neighbour_keys(catalog, entry, self._spoken, BEFORE, AFTER + 1)
        return [*before, entry.key, *after], len(before) < BEFORE

    def _link(self, runs: list[tuple[list[int], bool]]) -> None:
        context = self.selection.context
        keys = list({key for run, _ in runs for key in run})
        lengths = context.said.lengths(keys)
        for entry in context.catalog.by_keys(keys):
            held = self.overlap.held.get(entry.key, 0)
            self.lines[entry.key] = Candidate(entry, held, lengths.get(entry.key, 0))
        for run, opens in runs:
            lines = [self.lines[key] for key in run]
            lines[0].opens_session |= opens
            for line, following in pairwise(lines):
                line.following, following.previous = following, line

    def _read(self, lines: set[Candidate]) -> None:
        context = self.selection.context
        context.raise_if_cancelled()
        checked = [(1 << bit, term) for bit, term in enumerate(self.overlap.terms) if term.checked]
        entries = [line.entry for line in lines if line.entry.length <= _LONGEST_READ]
        for entry, message in context.catalog.read(sorted(entries, key=lambda entry: entry.key)):
            line = self.lines[entry.key]
            line.text = message.text
            for bit, term in checked:
                if line.held & bit and not FoldedText(line.text).holds(term):
                    line.held ^= bit


def _parts(term: SearchTerm) -> list[SearchTerm]:
    """A long run without spaces is several words, which its pairs of characters stand for."""
    if term.required or len(term.tokens) < 3 or not any(map(is_unspaced, term.tokens)):
        return [term]
    return [SearchTerm(token, "phrase", (token,)) for token in term.tokens[:24]]
