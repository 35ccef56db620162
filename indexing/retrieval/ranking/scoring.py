"""Scoring the candidates of a loose search, with as much evidence as there is to be had."""

from collections import Counter
from typing import TYPE_CHECKING

import msgspec

from indexing.index.catalog import ArchiveScope, MessageRef
from indexing.retrieval.ranking.candidates import Candidate, CandidatePool, TermOverlap
from indexing.retrieval.ranking.features import (
    BY_TOKENS,
    BY_VECTORS,
    BY_WORDS,
    WEIGHTS,
    Features,
    token_features,
    vector_features,
    word_features,
)
from indexing.retrieval.selection import ExactSelection

if TYPE_CHECKING:
    from indexing.retrieval.ranking.semantic import SemanticScorer

_SEEDS = 50  # by words, and as many by meaning
_CROWDING = 0.3  # taken off a line for each better one in its session


class CandidateScores(msgspec.Struct):
    pool: CandidatePool
    scores: dict[Candidate, float]
    """Best first."""
    signals: dict[Candidate, Features]


def rank(
    selection: ExactSelection,
    exact: list[MessageRef],
    senses: "SemanticScorer | None",
    near: ArchiveScope | None,
) -> CandidateScores:
    overlap = TermOverlap(selection, selection.context.said)
    for entry in exact:
        overlap.held[entry.key] = overlap.everything
    seeds = [entry.key for entry in exact[:_SEEDS]] + overlap.best(_SEEDS)
    pool = CandidatePool(selection, overlap, {*seeds, *(senses.nearest(_SEEDS) if senses else ())})
    signals = word_features(pool, near)
    if senses is None:
        return CandidateScores(pool, _scores(signals, BY_WORDS), signals)
    senses.measure(pool)
    for line, more in vector_features(pool).items():
        signals[line] |= more
    scores = _scores(signals, BY_VECTORS)
    if best := senses.rerank(list(scores)):
        for line, more in token_features(pool, best).items():
            signals[line] |= more
        closer = _scores({line: signals[line] for line in best}, BY_TOKENS)
        # The rest keep their order, below all of those.
        shift = min(closer.values()) - scores[best[-1]]
        scores = closer | {line: s + shift for line, s in scores.items() if line not in closer}
    return CandidateScores(pool, scores, signals)


def _scores(signals: dict[Candidate, Features], column: int) -> dict[Candidate, float]:
    weights = {name: row[column] for name, row in WEIGHTS.items()}
    scores = {
        line: sum([weights[name] * value for name, value in found.items()])
        for line, found in signals.items()
    }
    taken: Counter[int] = Counter()
    for line in _best_first(scores):
        scores[line] -= _CROWDING * taken[line.entry.session]
        taken[line.entry.session] += 1
    return _best_first(scores)


def _best_first(scores: dict[Candidate, float]) -> dict[Candidate, float]:
    return dict(sorted(scores.items(), key=lambda pair: (-pair[1], -pair[0].entry.key)))
