"""The terms of a loose search over all records, each weighted by how much it tells."""

import re
from collections import defaultdict
from functools import cached_property
from heapq import nlargest
from itertools import islice
from math import log

from indexing.index.fts import FtsTable
from indexing.index.terms import SearchTerm, is_unspaced
from indexing.retrieval.query_terms import make_term
from indexing.retrieval.ranking.candidates import term_postings
from indexing.retrieval.ranking.tracebacks import parse_trace
from indexing.retrieval.selection import ExactSelection, SearchContext
from indexing.text.normalize import identifier_parts, is_hash

_MAX_TERMS = 60
# What differs between two sightings of one error: folders, line numbers, addresses and ids.
_VOLATILE_WEIGHT = 0.25
_PASTED_TERMS = 4


class LooseTerms:
    """A query's terms, with paths and names that no message holds broken into their words."""

    def __init__(self, selection: ExactSelection) -> None:
        self._selection = selection
        context = selection.context
        shares: dict[SearchTerm, float] = {}
        trace = parse_trace(selection.query.text)
        self._subject = [t for t in selection.indexed if not trace or t.text in trace.error]
        for term in selection.indexed:
            weight = trace.frame_weight if trace and term not in self._subject else 1
            for part, share in _parts(
                context, term, pasted=len(selection.indexed) >= _PASTED_TERMS
            ):
                shares[part] = max(share * weight, shares.get(part, 0))
        kept = set(nlargest(_MAX_TERMS, shares, key=shares.__getitem__))
        self.terms = [term for term in shares if term in kept]
        counts = [_frequency(context, term) for term in self.terms]
        size = context.text_index.size + context.tool_index.size
        self.weights = [
            shares[term] * log(1 + (size - count + 0.5) / (count + 0.5))
            for term, count in zip(self.terms, counts, strict=True)
        ]
        self.known = sum(bool(count) << bit for bit, count in enumerate(counts))
        """The bits of the terms that occur in the archive."""
        self.full_mask = (1 << len(self.terms)) - 1
        self._sums = {0: 0.0}

    @cached_property
    def has_unknown_name(self) -> bool:
        """True if a term is neither in the archive nor an ordinary word, such as "FLAC".

        A word may have been said in other words, but a name that was never written was not meant.
        """
        context = self._selection.context
        return any(not _frequency(context, t) and _is_name(t) for t in self._subject)

    def weight(self, mask: int) -> float:
        """Return the total weight of the terms in a mask."""
        if mask not in self._sums:
            self._sums[mask] = sum(w for bit, w in enumerate(self.weights) if mask >> bit & 1)
        return self._sums[mask]

    def share(self, mask: int) -> float:
        """Return a mask's fraction of the weight that a message could have."""
        return self.weight(mask) / (self.weight(self.known) or 1)

    def matches(self, table: FtsTable, count: int) -> tuple[list[int], dict[int, int]]:
        """Return the keys of a table's `count` best messages, and every match's term mask."""
        masks: dict[int, int] = defaultdict(int)
        for bit, keys in enumerate(term_postings(table, self.terms, self._selection.key_range)):
            for key in keys:
                masks[key] |= 1 << bit
        weights = {mask: self.weight(mask) for mask in set(masks.values())}
        scored = nlargest(6 * count, zip(map(weights.get, masks.values()), masks, strict=True))
        # Long output holds many of the terms by chance, and would crowd out the rest.
        lengths = table.lengths([key for _, key in scored])
        damped = (
            (weights[masks[key]] / (1 + 0.15 * log(1 + lengths.get(key, 0) / 50)), key)
            for _, key in scored
        )
        refs = {ref.key: ref for ref in self._selection.context.catalog.by_keys(lengths)}
        by_text: dict[int, list[int]] = defaultdict(list)  # repeats take one place between them
        for _, key in sorted(damped, reverse=True):
            if key in refs:
                by_text[refs[key].digest].append(key)
        return [key for keys in islice(by_text.values(), count) for key in keys], masks


def _frequency(context: SearchContext, term: SearchTerm) -> float:
    return context.text_index.frequency(term) + context.tool_index.frequency(term)


def _is_name(term: SearchTerm) -> bool:
    """Return True for the name of a product, a file or something in code."""
    from indexing.retrieval.spelling import is_english
    from indexing.text.technical_words import is_technical

    text = term.text
    if not (text.isascii() and text[0].isalpha()) or term.kind == "phrase" or is_hash(text):
        return False
    if not text.isalpha():
        return re.search(r"[/\\:]", text) is None  # a path or a place in a file may have changed
    return not text[1:].islower() or is_technical(text.lower()) or not is_english(text.lower())


def _parts(
    context: SearchContext, term: SearchTerm, *, pasted: bool
) -> list[tuple[SearchTerm, float]]:
    """Return the terms to look for in place of one, each with its share of a word's weight."""
    if term.required:
        return [(term, 1)]
    if len(term.tokens) > 2 and any(map(is_unspaced, term.tokens)):
        return [(SearchTerm(pair, "phrase", (pair,)), 0.5) for pair in term.tokens[:24]]
    folders, _, name = term.text.replace("\\", "/").rpartition("/")

    def share_of(word: str) -> float:
        volatile = bool(folders) or word[0].isdigit() or is_hash(word)
        return _VOLATILE_WEIGHT if pasted and volatile else 1

    if _frequency(context, term):
        return [(term, share_of(term.text))]
    words = [(word, _VOLATILE_WEIGHT) for word in re.findall(r"\w+", folders)[-3:]]
    words += [(word, share_of(word)) for word in re.findall(r"\w+", name)]
    parts = []
    for word, share in words:
        whole = make_term(context.catalog, word)
        pieces = [p for one in word.split("_") for p in identifier_parts(one) or [one] if p]
        if len(pieces) < 2 or _frequency(context, whole):
            parts.append((whole, share))
        else:
            parts += [(make_term(context.catalog, p), share / len(pieces)) for p in pieces]
            parts.append((whole, share / 2))
    return parts or [(term, 1)]
