"""Find the passage of a message where a query's terms stand closest together."""

from collections.abc import Sequence
from itertools import islice

import msgspec

from indexing.index.terms import SearchTerm
from indexing.retrieval.highlight import FoldedText, Span

MAX_READ_BYTES = 200_000  # a longer record is ranked by the index alone
_WIDTH, _WIDTH_PER_TERM = 160, 20  # characters: a sentence or two, or a few lines of output
_ADJACENT_GAP = 10  # characters: room for punctuation and a stop word
_SPANS_PER_TERM = 40


class Passage(msgspec.Struct, frozen=True):
    """Which terms a text holds, as bit masks in the order of the terms."""

    anywhere: int = 0
    together: int = 0
    """The terms inside `span`."""
    adjacent: int = 0
    """The terms that directly follow the query's previous term somewhere."""
    span: Span = (0, 0)
    joined: int = 0
    """The terms that form one name with the previous term: `run_install` or `runInstall`."""


def best_passage(text: str, terms: Sequence[SearchTerm], weights: Sequence[float]) -> Passage:
    """Return the first window of the text with the greatest weight of distinct terms."""
    folded = FoldedText(text)
    spans = sorted(
        (start, end, number)
        for number, term in enumerate(terms)
        for start, end in islice(folded.spans(term), _SPANS_PER_TERM)
    )
    width = _WIDTH + _WIDTH_PER_TERM * len(terms)
    inside = [0] * len(terms)
    last_end = [-_ADJACENT_GAP - 1] * len(terms)
    anywhere = adjacent = joined = mask = together = left = 0
    weight, best_weight, best = 0.0, 0.0, (0, 0)
    for start, end, number in spans:
        anywhere |= 1 << number
        if number and start - last_end[number - 1] <= _ADJACENT_GAP:
            adjacent |= 1 << number
            end_before = last_end[number - 1]
            if start == end_before or text[end_before:start] == "_":
                joined |= 1 << number
        last_end[number] = end
        inside[number] += 1
        if inside[number] == 1:
            mask, weight = mask | 1 << number, weight + weights[number]
        while start - spans[left][1] > width:
            dropped, left = spans[left][2], left + 1
            inside[dropped] -= 1
            if not inside[dropped]:
                mask, weight = mask ^ 1 << dropped, weight - weights[dropped]
        if weight > best_weight + 1e-6:
            together, best_weight, best = mask, weight, (spans[left][0], end)
    return Passage(anywhere, together, adjacent, best, joined)
