"""Embedding and search by meaning, with the real default model (downloaded on first run)."""

import json
import os
import socket
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexing.archive.lock import locked
from indexing.config import Config, EmbeddingConfig
from indexing.embeddings import vector_store
from indexing.embeddings.backfill import embed_pending, pending_count
from indexing.embeddings.model import (
    CHUNK_SIZE,
    ModelUnavailableError,
    OnnxEmbedder,
    chunk_spans,
    load_embedder,
)
from indexing.embeddings.vector_store import as_bits, as_int8
from indexing.retrieval.excerpts import excerpt
from tests.retrieval.helpers import ask, best_first, talk, tool_output
from tests.support import LMEM, memory_with, message, needs_model

pytestmark = needs_model

PUPPY = "We adopted a puppy from the shelter"
MONEY = "We cannot afford it, the costs are far too high"
OTHERS = ["The train leaves at nine", "Rebase the branch first", "It rained all afternoon"]


@pytest.fixture
def memory():
    memory = memory_with(
        *talk(PUPPY, start="2026-12-01T10:00:00Z", session="old"),
        *talk(*OTHERS, MONEY),
        tool_output("dog dog dog", session="tools"),
    )
    assert pending_count(memory) == 5
    assert embed_pending(memory) == 5
    return memory


def stored_bytes(memory):
    return b"".join(path.read_bytes() for path in Path(memory.layout.index).glob("vectors.db*"))


def test_vectors_are_unit_length_and_independent_of_their_batch():
    embedder = load_embedder(Config(), download=True)
    rows = embedder.embed([PUPPY, "", "\ud800\x00 " + "word " * 5000])
    assert rows.dtype == np.float32 and np.allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5)
    assert np.array_equal(rows[0], embedder.embed([PUPPY])[0])
    assert embedder.embed([]).shape == (0, 384)


def test_a_paraphrase_is_found_by_meaning(memory):
    answer = ask(memory, "too expensive")
    assert best_first(answer)[0] == MONEY
    assert {hit.match for hit in answer.hits} == {"semantic"}
    assert not set(OTHERS) & {hit.message.text for hit in answer.hits if not hit.weak}
    assert ask(memory, "too expensive", meaning="never").hits == []


def test_keywords_with_a_hit_use_meaning_only_when_asked(memory):
    assert best_first(ask(memory, "dog")) == ["dog dog dog"]
    assert best_first(ask(memory, "dog", meaning="always"))[:2] == ["dog dog dog", PUPPY]


@pytest.mark.parametrize("query", ["xqwcqjrbcfth", "9f8e7d6c5b4a", "quantum chromodynamics"])
def test_nonsense_gets_nothing_strong(memory, query):
    assert all(hit.weak for hit in ask(memory, query).hits)


def test_filters_and_exclusions_hold_for_meaning(memory):
    for query in ("pet animal role:assistant", "pet animal not:shelter", "pet animal session:s1"):
        assert PUPPY not in best_first(ask(memory, query))
    assert best_first(ask(memory, "pet animal on 1 December")) == [PUPPY]


def test_a_real_word_is_not_corrected(memory):
    assert ask(memory, "brain").query.words == ("brain",)


def test_a_long_message_shows_the_part_that_matched():
    text = "Rebase the branch and run the linter again. " * 60 + f"\n\n{PUPPY}. " * 12
    memory = memory_with(message(text))
    embed_pending(memory)
    answer = ask(memory, "rescue dog")
    start, end = excerpt(answer.query, answer.hits[0], 200)
    assert "puppy" in text[start:end]


def test_embedding_is_newest_first_and_resumes():
    memory = memory_with(message(PUPPY, "2026-12-01T10:00:00Z", session="old"), message(MONEY))
    seen = []
    done = embed_pending(
        memory, progress=lambda _, n, of: seen.append((n, of)), stop=lambda: (1, 2) in seen
    )
    assert (done, pending_count(memory)) == (1, 1)
    answer = ask(memory, "expensive")
    assert best_first(answer) == [MONEY]
    assert "incomplete: 1" in " ".join(answer.notes)
    assert (embed_pending(memory), embed_pending(memory), pending_count(memory)) == (1, 0, 0)


def test_it_needs_no_writers_lock_and_yields_to_another_embedder():
    memory = memory_with(message(PUPPY))
    with locked(memory.layout, vector_store.LOCK):
        assert embed_pending(memory) == 0
    with locked(memory.layout):
        assert embed_pending(memory) == 1


def test_vectors_are_private_and_survive_a_rebuild(memory):
    if os.name == "posix":
        assert stat.S_IMODE(os.stat(vector_store.vectors_path(memory.layout)).st_mode) == 0o600
    memory.reindex(rebuild=True)
    assert pending_count(memory) == 0
    assert best_first(ask(memory, "pet animal"))[0] == PUPPY


def test_a_vector_of_text_that_changed_never_surfaces(memory):
    day = Path(memory.layout.days, "2026-12-01.jsonl")
    day.write_text(day.read_text().replace(PUPPY, "Semicolons are optional"))
    memory.catch_up(sync=False)
    assert "Semicolons are optional" not in best_first(ask(memory, "pet animal"))
    assert (pending_count(memory), embed_pending(memory)) == (1, 1)


@pytest.mark.parametrize("damage", ["garbage", "pages", "version", "model"])
def test_an_unusable_file_starts_over(memory, damage):
    path = Path(vector_store.vectors_path(memory.layout))
    if damage == "garbage":
        path.write_bytes(b"no database" * 999)
    elif damage == "pages":
        path.write_bytes(path.read_bytes()[: 4 << 14] + b"\xff" * (2 << 14))
    else:
        with closing(vector_store.open_vectors(memory.layout, None)) as db:
            db.execute(
                "PRAGMA user_version = 99"
                if damage == "version"
                else "UPDATE about SET model = 'x'"
            )
    assert "unavailable" in " ".join(ask(memory, "pet animal").notes)
    assert embed_pending(memory) == 5
    assert best_first(ask(memory, "pet animal"))[0] == PUPPY


def test_purge_leaves_no_byte(memory):
    vector = load_embedder(Config(), download=False).embed([PUPPY])[0]
    assert as_int8(vector) in stored_bytes(memory)
    with closing(vector_store.open_vectors(memory.layout, None)):  # as an idle embedder would
        vector_store.purge(memory.layout, [ask(memory, "puppy").hits[0].entry.key])
        assert as_int8(vector) not in stored_bytes(memory)
        assert as_bits(vector) not in stored_bytes(memory)
    assert best_first(ask(memory, "too expensive"))[0] == MONEY


def test_an_embedder_drops_what_was_forgotten_under_it(monkeypatch):
    memory = memory_with(message(PUPPY))
    key = ask(memory, "puppy").hits[0].entry.key
    day, embed = Path(memory.layout.days, "2026-12-16.jsonl"), OnnxEmbedder.embed

    def forgetting_meanwhile(self, texts):
        if PUPPY in texts:
            day.write_text(day.read_text().replace(PUPPY, "gone"))
            vector_store.purge(memory.layout, [key])
        return embed(self, texts)

    monkeypatch.setattr(OnnxEmbedder, "embed", forgetting_meanwhile)
    assert embed_pending(memory) == 0
    assert as_int8(embed(load_embedder(Config(), download=False), [PUPPY])[0]) not in stored_bytes(
        memory
    )


def test_without_a_network_words_work_and_the_reason_is_given(tmp_path):
    memory_with(message(PUPPY)).close()
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        moved = {"HF_HUB_CACHE": str(tmp_path), "HF_ENDPOINT": endpoint, "no_proxy": "127.0.0.1"}

        def run(*args):
            return subprocess.run(
                [*LMEM, *args], env=os.environ | moved, capture_output=True, text=True, timeout=60
            )

        failed = run("index", "--vectors")
        assert failed.returncode == 1 and f"cannot reach {endpoint}" in failed.stderr
        answer = json.loads(run("recall", "puppy zeppelin", "--json").stdout)
    assert answer["hits"][0]["text"] == PUPPY
    assert "unavailable" in " ".join(answer["notes"])


def test_a_model_that_cannot_be_used_says_why(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ModelUnavailableError, match="`models` extra"):
        load_embedder(Config(embedding=EmbeddingConfig(model="some/other")), download=False)
    with pytest.raises(ModelUnavailableError, match="turned off"):
        load_embedder(Config(embedding=EmbeddingConfig(enabled=False)), download=False)


@given(
    st.lists(st.sampled_from(["word ", ". ", "\n\n", "猫" * 90, "x" * 300, " " * 500]), max_size=30)
)
def test_chunks_cover_the_text_in_order(pieces):
    text = "".join(pieces)
    spans = chunk_spans(text)
    covered = "".join(text[start:end] for start, end in spans)
    assert "".join(covered.split()) == "".join(text.split())
    assert all(0 < end - start <= CHUNK_SIZE for start, end in spans)
