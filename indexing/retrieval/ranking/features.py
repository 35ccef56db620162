"""What speaks for a candidate, as numbers. weights.py says how much each counts."""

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

_LOOKED_AT = 600  # characters


def word_features(pool: CandidatePool, near: ArchiveScope | None) -> dict[Candidate, Features]:
    """`near` is the time that was asked for, when the search has had to leave it."""
    overlap, query, context = pool.overlap, pool.selection.query, pool.selection.context
    attainable = overlap.worth(overlap.found) or 1
    usual = context.said.mean_length
    damped = {
        line: overlap.worth(line.held) / (0.7 + 0.3 * min(max(line.tokens / usual, 0.2), 4))
        for line in pool.lines.values()
    }
    best = max(damped.values(), default=0) or 1
    spread = _Spread(pool, "words", lambda line: damped[line] / best)
    asks_when = re.search(ASKS_WHEN_PATTERN, fold(query.text)) is not None
    named = {
        n
        for n, voice in context.message_attrs.items()
        if query.speakers[:1] == (fold(voice.actor),)
    }

    def covered(line: Candidate, before: int, after: int) -> float:
        held = 0
        for other in line.around(before, after):
            held |= other.held
        return overlap.worth(held) / attainable

    signals = {}
    for line in pool.candidates:
        words = re.findall(r"\w+", line.text[:_LOOKED_AT].lower())
        signals[line] = spread.of(line) | {
            "covered with previous": covered(line, 1, 0),
            "covered around": covered(line, BEFORE, AFTER),
            "speaker": (line.entry.attr_id in named) / max(len(query.speakers), 1) ** 2,
            "length": log1p(min(line.tokens, 60)),
            "asks": _asks(line),
            "ends asking": line.text.rstrip().endswith(("?", "？")),
            "first person": log1p(min(sum(map(FIRST_PERSON_WORDS.__contains__, words)), 6)),
            "tells when": asks_when and not TIME_WORDS.isdisjoint(words),
            "opening": _opening(line),
            "near in time": _nearness(line.entry.ts, near) if near else 0,
        }
    return signals


def vector_features(pool: CandidatePool) -> dict[Candidate, Features]:
    """Closeness counts above what unrelated lines reach; a line with no vector yet is at that."""
    cosines = sorted(line.cosine for line in pool.lines.values() if line.cosine is not None)
    floor = cosines[len(cosines) // 4] if cosines else 0
    spread = _Spread(
        pool, "meaning", lambda line: 0 if line.cosine is None else line.cosine - floor
    )
    return {line: spread.of(line) for line in pool.candidates}


def token_features(pool: CandidatePool, lines: list[Candidate]) -> dict[Candidate, Features]:
    selection = pool.selection
    rarities = [selection.context.said.idf(term) for term in selection.query.terms]

    def alike(some: list[Candidate]) -> float:
        rows = [line.likeness for line in some if line.likeness]
        closest = map(max, zip(*rows, strict=True))
        return sum(r * c for r, c in zip(rarities, closest, strict=False)) / (sum(rarities) or 1)

    return {
        line: {
            "tokens": line.likeness[-1] if line.likeness else 0,
            "tokens with previous": alike(line.around(1, 0)),
            "tokens around": alike(line.around(2, 2)),
        }
        for line in lines
    }


class _Spread:
    """One measure of a line, its neighbours and its session: answers seldom repeat a question."""

    def __init__(
        self, pool: CandidatePool, name: str, measure: Callable[[Candidate], float]
    ) -> None:
        self._values: dict[Candidate | None, float] = {
            line: measure(line) for line in pool.lines.values()
        }
        self._sessions: dict[int, float] = defaultdict(float)
        for line in pool.lines.values():
            session = line.entry.session
            self._sessions[session] = max(self._sessions[session], self._values[line])
        self._values[None] = 0
        places = ("", " in question before", " two before", " after", " in session")
        self._names = [name + place for place in places]

    def of(self, line: Candidate) -> Features:
        values, previous = self._values, line.previous
        found = (
            values[line],
            values[previous] if previous and _asks(previous) else 0,
            values[previous and previous.previous],
            values[line.following],
            self._sessions[line.entry.session],
        )
        return dict(zip(self._names, found, strict=True))


def _asks(line: Candidate) -> bool:
    return "?" in line.text or "？" in line.text


def _opening(line: Candidate) -> float:
    """People bring their news, and their task, at the start."""
    before = line.around(BEFORE - 1, 0)
    return 1 / len(before) if before[0].opens_session else 0


def _nearness(ts: int, scope: ArchiveScope) -> float:
    """A thing is more often told after its day than before it."""
    early = 0 if scope.start is None else scope.start - ts
    late = 0 if scope.end is None else ts - scope.end
    return 1 / (1 + max(3 * early, late, 0) / (7 * DAY_MS))


BY_WORDS, BY_VECTORS, BY_TOKENS = range(3)  # the columns: what evidence there is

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
