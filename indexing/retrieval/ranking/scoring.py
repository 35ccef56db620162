"""Score the candidates of a loose search by words, then vectors, then tokens, as available."""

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
_SAME_SESSION_PENALTY = 0.3  # per higher-ranked candidate in the same session


class CandidateScores(msgspec.Struct):
    """The scores of a pool's candidates, and the features behind them."""

    pool: CandidatePool
    scores: dict[Candidate, float]
    """Best first."""
    signals: dict[Candidate, Features]


def rank(
    selection: ExactSelection,
    exact: list[MessageRef],
    scorer: "SemanticScorer | None",
    near: ArchiveScope | None,
    *,
    rerank: bool = True,
) -> CandidateScores:
    """Collect and score candidates. Without a `scorer`, only word features are used."""
    overlap = TermOverlap(selection, selection.context.text_index)
    for ref in exact:
        overlap.term_mask[ref.key] = overlap.full_mask
    seeds = [ref.key for ref in exact[:_SEEDS]] + overlap.best(_SEEDS)
    pool = CandidatePool(selection, overlap, {*seeds, *(scorer.nearest(_SEEDS) if scorer else ())})
    features = word_features(pool, near)
    if scorer is None:
        return CandidateScores(pool, _scores(features, BY_WORDS), features)
    scorer.measure(pool)
    for candidate, more in vector_features(pool).items():
        features[candidate] |= more
    scores = _scores(features, BY_VECTORS)
    if rerank and (best := scorer.rerank(list(scores))):
        for candidate, more in token_features(pool, best).items():
            features[candidate] |= more
        closer = _scores({candidate: features[candidate] for candidate in best}, BY_TOKENS)
        # Candidates that were not reranked keep their order, below the reranked ones.
        shift = min(closer.values()) - scores[best[-1]]
        scores = closer | {
            candidate: s + shift for candidate, s in scores.items() if candidate not in closer
        }
    return CandidateScores(pool, scores, features)


def _scores(features: dict[Candidate, Features], column: int) -> dict[Candidate, float]:
    """Return weighted sums, best first, with a penalty that spreads hits over sessions."""
    weights = {name: row[column] for name, row in WEIGHTS.items()}
    scores = {
        candidate: sum([weights[name] * value for name, value in found.items()])
        for candidate, found in features.items()
    }
    taken: Counter[int] = Counter()
    for candidate in _best_first(scores):
        scores[candidate] -= _SAME_SESSION_PENALTY * taken[candidate.entry.session]
        taken[candidate.entry.session] += 1
    return _best_first(scores)


def _best_first(scores: dict[Candidate, float]) -> dict[Candidate, float]:
    return dict(sorted(scores.items(), key=lambda pair: (-pair[1], -pair[0].entry.key)))
