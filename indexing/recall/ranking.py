"""Scoring the candidates of a loose search, with as much evidence as there is to be had."""

from collections import Counter
from typing import TYPE_CHECKING

import msgspec

from indexing.index.catalog import Entry, Scope
from indexing.recall.pool import Line, Overlap, Pool
from indexing.recall.selection import Selection
from indexing.recall.signals import Signals, token_signals, vector_signals, word_signals
from indexing.recall.weights import BY_TOKENS, BY_VECTORS, BY_WORDS, WEIGHTS

if TYPE_CHECKING:
    from indexing.recall.senses import Senses

_SEEDS = 50  # by words, and as many by meaning
_CROWDING = 0.3  # taken off a line for each better one in its session


class Ranking(msgspec.Struct):
    pool: Pool
    scores: dict[Line, float]
    """Best first."""
    signals: dict[Line, Signals]


def rank(
    selection: Selection, exact: list[Entry], senses: "Senses | None", near: Scope | None
) -> Ranking:
    overlap = Overlap(selection, selection.archive.said)
    for entry in exact:
        overlap.held[entry.key] = overlap.everything
    seeds = [entry.key for entry in exact[:_SEEDS]] + overlap.best(_SEEDS)
    pool = Pool(selection, overlap, {*seeds, *(senses.nearest(_SEEDS) if senses else ())})
    signals = word_signals(pool, near)
    if senses is None:
        return Ranking(pool, _scores(signals, BY_WORDS), signals)
    senses.measure(pool)
    for line, more in vector_signals(pool).items():
        signals[line] |= more
    scores = _scores(signals, BY_VECTORS)
    if best := senses.reread(list(scores)):
        for line, more in token_signals(pool, best).items():
            signals[line] |= more
        closer = _scores({line: signals[line] for line in best}, BY_TOKENS)
        # The rest keep their order, below all of those.
        shift = min(closer.values()) - scores[best[-1]]
        scores = closer | {line: s + shift for line, s in scores.items() if line not in closer}
    return Ranking(pool, scores, signals)


def _scores(signals: dict[Line, Signals], column: int) -> dict[Line, float]:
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


def _best_first(scores: dict[Line, float]) -> dict[Line, float]:
    return dict(sorted(scores.items(), key=lambda pair: (-pair[1], -pair[0].entry.key)))
