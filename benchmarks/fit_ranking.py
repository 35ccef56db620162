"""Fit the weights of retrieval/ranking/features.py, and check them on held-out conversations.

    python -m benchmarks.fit_ranking DATA

DATA is the folder that benchmarks/recall.py takes. The model is a softmax over each question's
candidates. Evidence may only count for a line, which keeps the few weights meaningful elsewhere.
"""

import argparse
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.recall import conversations, open_conversation
from indexing.index.catalog import ArchiveScope
from indexing.retrieval.query import parse_query
from indexing.retrieval.ranking.features import BY_TOKENS, BY_VECTORS, BY_WORDS, WEIGHTS
from indexing.retrieval.ranking.scoring import rank
from indexing.retrieval.ranking.semantic import open_scorer
from indexing.retrieval.selection import ExactSelection, SearchContext
from indexing.retrieval.spelling import corrected

NAMES = list(WEIGHTS)
MAY_BE_NEGATIVE = ("length", "asks", "ends asking")
SHRINKAGE = 8.0


class Example(msgspec.Struct):
    conversation: str
    signals: np.ndarray
    wanted: np.ndarray
    """Each candidate's share of the question's evidence."""


def examples(data: Path) -> dict[int, list[Example]]:
    found = {BY_WORDS: [], BY_VECTORS: [], BY_TOKENS: []}
    for name in ("locomo", "time-and-words"):
        for log, cases in conversations(data / name):
            with tempfile.TemporaryDirectory() as folder, open_conversation(folder, log) as memory:
                keys = [entry.key for entry in memory.catalog.entries(ArchiveScope())]
                for case in cases:
                    evidence = {keys[line] for line in case["evidence"]}
                    for column, signals in candidates(memory, case).items():
                        if signals:
                            rows = [[one.get(n, 0) for n in NAMES] for one in signals.values()]
                            hits = [line.entry.key in evidence for line in signals]
                            wanted = np.array(hits) / len(evidence)
                            found[column].append(Example(log.name, np.array(rows, float), wanted))
    return found


def candidates(memory, case):
    archive, near = SearchContext(memory.catalog), None
    now = datetime.fromisoformat(case["now"]).astimezone(UTC)
    query = corrected(archive, parse_query(memory, case["query"], now=now))
    if not query.terms:
        return {}
    if not memory.catalog.count(query.scope):
        query, near = msgspec.structs.replace(query, scope=ArchiveScope()), query.scope
    selection = ExactSelection(archive, query)
    with open_scorer(memory, selection, []) as scorer:
        signals = rank(selection, [], scorer, near).signals
    return {
        BY_WORDS: rank(selection, [], None, near).signals,
        BY_VECTORS: {
            line: {name: value for name, value in one.items() if not name.startswith("tokens")}
            for line, one in signals.items()
        },
        BY_TOKENS: {line: one for line, one in signals.items() if "tokens" in one},
    }


def fit(some: list[Example]) -> np.ndarray:
    """Fit weights by projected gradient descent with momentum, on standardised features."""
    signals = np.concatenate([e.signals - e.signals.mean(axis=0) for e in some])
    scale = signals.std(axis=0) + 1e-9
    signals /= scale
    wanted = np.concatenate([e.wanted for e in some])
    question = np.repeat(np.arange(len(some)), [len(e.wanted) for e in some])
    mass = np.bincount(question, wanted)[question]
    floor = np.array([-np.inf if name in MAY_BE_NEGATIVE else 0 for name in NAMES])
    weights, speed = np.zeros(len(NAMES)), np.zeros(len(NAMES))
    for _ in range(300):
        odds = np.exp(signals @ weights)
        chances = odds / np.bincount(question, odds)[question]
        slope = signals.T @ (chances * mass - wanted) + SHRINKAGE * weights
        speed = 0.9 * speed - 0.02 * slope / len(some)
        weights = np.maximum(weights + speed, floor)
    return np.where(scale > 1e-6, weights / scale, 0)


def left_out_recall(some: list[Example]) -> float:
    shares = []
    for name in sorted({example.conversation for example in some}):
        weights = fit([example for example in some if example.conversation != name])
        for example in some:
            if example.conversation == name:
                shares.append(example.wanted[np.argsort(-example.signals @ weights)[:10]].sum())
    return 100 * float(np.mean(shares))


def report(found: dict[int, list[Example]]) -> None:
    columns = [fit(some) for some in found.values()]
    for name, *weights in zip(NAMES, *columns, strict=True):
        print(f'    "{name}": ({", ".join(f"{weight:.2f}" for weight in weights)}),')
    for label, some, weights in zip(
        ("words", "vectors", "tokens"), found.values(), columns, strict=True
    ):
        seen = np.mean([e.wanted[np.argsort(-e.signals @ weights)[:10]].sum() for e in some])
        print(
            f"# by {label}: recall@10 {100 * seen:.1f} fitted, {left_out_recall(some):.1f} left out"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    report(examples(parser.parse_args().data))
