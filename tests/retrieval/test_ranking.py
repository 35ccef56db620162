"""The ranking weights put answers above look-alikes, at each stage. Conversations are made up."""

import pytest

from indexing.embeddings.backfill import embed_pending
from indexing.retrieval.ranking.semantic import SemanticScorer
from tests.retrieval.helpers import ask, best_first, talk
from tests.support import memory_with, needs_model

RAMBLE = (
    "I have been going back and forth on this all morning, and my notes are a mess, so before we "
    "go any further with our plans for the {} could you remind me what I said I would do next, "
    "and whether we still think that my list is in a sensible order?"
)
CASES = [
    ("Which port does the staging database use?", "The staging database is on 5433.", "database"),
    ("Who reviews the invoice exporter?", "Dana owns the invoice exporter.", "exporter"),
    ("Why did the nightly backup fail?", "The nightly backup ran out of disk.", "backup"),
]


@pytest.mark.parametrize(
    "stage", ["words", *(pytest.param(x, marks=needs_model) for x in ("vectors", "tokens"))]
)
@pytest.mark.parametrize(("question", "answer", "shared_word"), CASES)
def test_a_short_answer_outranks_a_long_question_that_shares_a_word(
    stage, question, answer, shared_word, monkeypatch
):
    ramble = RAMBLE.format(shared_word)
    memory = memory_with(
        *talk(answer, session="answer"),
        *talk(ramble, start="2026-12-16T11:00:00Z", session="ramble"),
        *talk("The train leaves at nine", "It rained all afternoon", session="other"),
    )
    if stage != "words":
        embed_pending(memory)
    if stage == "vectors":
        monkeypatch.setattr(SemanticScorer, "rerank", lambda self, best: [])
    result = ask(memory, question, meaning="never" if stage == "words" else "auto")
    assert "unavailable" not in " ".join(result.notes)
    assert best_first(result)[:2] == [answer, ramble]
    assert {hit.match for hit in result.hits} == {"semantic"}  # so the weights set the order
