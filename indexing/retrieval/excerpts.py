"""Choose the part of a message to show, and the spans to highlight in it."""

from collections import Counter
from itertools import islice

from indexing.retrieval.answer import ParsedQuery, SearchHit
from indexing.retrieval.highlight import FoldedText, Span

_SPANS_PER_TERM = 2000
_LONGEST_WORD = 24


def highlights(query: ParsedQuery, text: str) -> list[Span]:
    """Return the spans of the query's terms in the text, sorted and not overlapping."""
    if not query.terms:
        return []
    folded = FoldedText(text)
    merged: list[Span] = []
    for start, end in sorted(span for term in query.terms for span in folded.spans(term)):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def excerpt(query: ParsedQuery, hit: SearchHit, size: int) -> Span:
    """Return the span of at most `size` characters that matched, by words or else by meaning."""
    text = hit.message.text
    if len(text) <= size:
        return 0, len(text)
    low, high = hit.focus if hit.focus and hit.match != "exact" else (0, len(text))
    start, end = _densest(query, text[low:high], size) or (0, 0)
    start, end = start + low, min(end, start + size) + low
    lead = (size - (end - start)) // 3 if end > start else 0
    first = max(min(start - lead, len(text) - size), 0)
    last = first + size
    # Cut between words, where that loses nothing of the match.
    if first and not text[first - 1].isspace():
        ahead = range(first, min(start, first + _LONGEST_WORD))
        first = next((position + 1 for position in ahead if text[position].isspace()), first)
    if last < len(text):
        behind = range(last, max(end - 1, first, last - _LONGEST_WORD), -1)
        last = next((position for position in behind if text[position].isspace()), last)
    return first, last


def _densest(query: ParsedQuery, text: str, size: int) -> Span | None:
    """Return the first window with the most distinct terms, weighting rare ones higher."""
    folded = FoldedText(text)
    found = [list(islice(folded.spans(term), _SPANS_PER_TERM)) for term in query.terms]
    spans = sorted((*span, number) for number, some in enumerate(found) for span in some)
    inside: Counter[int] = Counter()
    best, best_score, left = None, 0.0, 0
    for right, (_, end, number) in enumerate(spans):
        inside[number] += 1
        while left < right and end - spans[left][0] > size:
            inside[spans[left][2]] -= 1
            left += 1
        score = sum(1 + 1 / len(found[term]) for term, times in inside.items() if times)
        if score > best_score + 1e-9:
            best, best_score = (spans[left][0], end), score
    return best
