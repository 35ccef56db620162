"""Ranking features for each candidate, and their weights.

`python -m benchmarks.fit_ranking` fits the weights.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from math import log1p

from indexing.clock import DAY_MS
from indexing.index.catalog import ArchiveScope
from indexing.retrieval.languages import ASKS_WHEN_PATTERN, FIRST_PERSON_WORDS, TIME_WORDS
from indexing.retrieval.ranking.candidates import AFTER, BEFORE, Candidate, CandidatePool
from indexing.text.normalize import fold

Features = dict[str, float]

_MAX_CHARACTERS = 600  # characters


def word_features(pool: CandidatePool, near: ArchiveScope | None) -> dict[Candidate, Features]:
    """Return the features that need no embeddings.

    `near` is the time range that was asked for, when the search has gone outside it.
    """
    overlap, query, context = pool.overlap, pool.selection.query, pool.selection.context
    attainable = overlap.idf_sum(overlap.found) or 1
    mean = context.text_index.mean_length
    damped = {
        candidate: overlap.idf_sum(candidate.term_mask)
        / (0.7 + 0.3 * min(max(candidate.tokens / mean, 0.2), 4))
        for candidate in pool.lines.values()
    }
    best = max(damped.values(), default=0) or 1
    spread = _ContextFeatures(pool, "words", lambda candidate: damped[candidate] / best)
    asks_when = re.search(ASKS_WHEN_PATTERN, fold(query.text)) is not None
    named = {
        n
        for n, attrs in context.message_attrs.items()
        if query.speakers[:1] == (fold(attrs.actor),)
    }

    def covered(candidate: Candidate, before: int, after: int) -> float:
        term_mask = 0
        for other in candidate.around(before, after):
            term_mask |= other.term_mask
        return overlap.idf_sum(term_mask) / attainable

    features = {}
    for candidate in pool.candidates:
        words = re.findall(r"\w+", candidate.text[:_MAX_CHARACTERS].lower())
        features[candidate] = spread.of(candidate) | {
            "covered with previous": covered(candidate, 1, 0),
            "covered around": covered(candidate, BEFORE, AFTER),
            "speaker": (candidate.entry.attr_id in named) / max(len(query.speakers), 1) ** 2,
            "length": log1p(min(candidate.tokens, 60)),
            "asks": _is_question(candidate),
            "ends asking": candidate.text.rstrip().endswith(("?", "？")),
            "first person": log1p(min(sum(map(FIRST_PERSON_WORDS.__contains__, words)), 6)),
            "tells when": asks_when and not TIME_WORDS.isdisjoint(words),
            "opening": _opening_score(candidate),
            "near in time": time_proximity(candidate.entry.ts, near) if near else 0,
        }
    return features


def vector_features(pool: CandidatePool) -> dict[Candidate, Features]:
    """Return cosine features, relative to the pool's lower quartile; 0 without a vector."""
    cosines = sorted(
        candidate.cosine for candidate in pool.lines.values() if candidate.cosine is not None
    )
    floor = cosines[len(cosines) // 4] if cosines else 0
    spread = _ContextFeatures(
        pool,
        "meaning",
        lambda candidate: 0 if candidate.cosine is None else candidate.cosine - floor,
    )
    return {candidate: spread.of(candidate) for candidate in pool.candidates}


def token_features(pool: CandidatePool, lines: list[Candidate]) -> dict[Candidate, Features]:
    """Return token similarity features for the reranked candidates."""
    selection = pool.selection
    idfs = [selection.context.text_index.idf(term) for term in selection.query.terms]

    def similarity(some: list[Candidate]) -> float:
        rows = [candidate.token_similarity for candidate in some if candidate.token_similarity]
        closest = map(max, zip(*rows, strict=True))
        return sum(r * c for r, c in zip(idfs, closest, strict=False)) / (sum(idfs) or 1)

    return {
        candidate: {
            "tokens": candidate.token_similarity[-1] if candidate.token_similarity else 0,
            "tokens with previous": similarity(candidate.around(1, 0)),
            "tokens around": similarity(candidate.around(2, 2)),
        }
        for candidate in lines
    }


class _ContextFeatures:
    """Spreads one measure into features of a candidate, its neighbours and its session.

    An answer seldom repeats the words of its question, so its context has to count.
    """

    def __init__(
        self, pool: CandidatePool, name: str, measure: Callable[[Candidate], float]
    ) -> None:
        self._values: dict[Candidate | None, float] = {
            candidate: measure(candidate) for candidate in pool.lines.values()
        }
        self._sessions: dict[int, float] = defaultdict(float)
        for candidate in pool.lines.values():
            session = candidate.entry.session
            self._sessions[session] = max(self._sessions[session], self._values[candidate])
        self._values[None] = 0
        positions = ("", " in question before", " two before", " after", " in session")
        self._names = [name + place for place in positions]

    def of(self, candidate: Candidate) -> Features:
        values, previous = self._values, candidate.previous
        found = (
            values[candidate],
            values[previous] if previous and _is_question(previous) else 0,
            values[previous and previous.previous],
            values[candidate.following],
            self._sessions[candidate.entry.session],
        )
        return dict(zip(self._names, found, strict=True))


def _is_question(candidate: Candidate) -> bool:
    return "?" in candidate.text or "？" in candidate.text


def _opening_score(candidate: Candidate) -> float:
    """Return a score that is highest for a session's first message, which states the task."""
    before = candidate.around(BEFORE - 1, 0)
    return 1 / len(before) if before[0].opens_session else 0


def time_proximity(ts: int, scope: ArchiveScope) -> float:
    """Return 1 inside the range, decaying faster before it: events are mostly told afterwards."""
    early = 0 if scope.start is None else scope.start - ts
    late = 0 if scope.end is None else ts - scope.end
    return 1 / (1 + max(3 * early, late, 0) / (7 * DAY_MS))


BY_WORDS, BY_VECTORS, BY_TOKENS = range(3)  # WEIGHTS has a column per ranking stage

WEIGHTS: dict[str, tuple[float, float, float]] = {
    "words": (2.26, 1.29, 0.32),
    "words in question before": (2.11, 0.79, 0.70),
    "words two before": (1.05, 0.36, 0.17),
    "words after": (0.61, 0.00, 0.00),
    "words in session": (1.90, 1.01, 0.57),
    "covered with previous": (1.17, 1.06, 0.00),
    "covered around": (3.65, 2.71, 1.66),
    "speaker": (1.12, 1.20, 1.17),
    "length": (0.18, 0.09, -0.26),
    "asks": (-0.38, -0.30, -0.39),
    "ends asking": (-0.19, -0.26, -0.23),
    "first person": (0.38, 0.47, 0.40),
    "tells when": (2.31, 2.46, 2.19),
    "opening": (0.99, 1.16, 1.02),
    "near in time": (10.01, 9.78, 9.34),
    "meaning": (0.00, 3.95, 0.00),
    "meaning in question before": (0.00, 2.70, 2.49),
    "meaning two before": (0.00, 1.45, 1.55),
    "meaning after": (0.00, 1.62, 1.12),
    "meaning in session": (0.00, 3.28, 1.17),
    "tokens": (0.00, 0.00, 6.18),
    "tokens with previous": (0.00, 0.00, 2.63),
    "tokens around": (0.00, 0.00, 4.05),
}
