"""Models other than the default, absent libraries, and the priority of embedding."""

import json
import os
import shutil
import sys
import threading

import numpy as np
import pytest
from msgspec.structs import replace

from indexing.config import Config, EmbeddingConfig
from indexing.embeddings import model, model_files
from indexing.embeddings.backfill import embed_pending
from indexing.embeddings.calibration import measure
from indexing.embeddings.model import ModelUnavailableError, OnnxEmbedder, load_embedder
from indexing.embeddings.spec import POOLING_FILE, PROMPTS_FILE, REFERENCE
from indexing.indexed_archive import IndexedArchive
from indexing.retrieval.ranking.semantic import SemanticScorer
from tests.retrieval.helpers import ask, best_first, talk
from tests.support import memory_with, needs_model

pytestmark = needs_model

CAR = "My car broke down on the motorway"


@pytest.fixture
def other_model(tmp_path):
    """Return the config of a model folder: the default's network, with other settings."""
    load_embedder(Config(), download=True)
    network, tokenizer = model_files.cached_files()
    folder = tmp_path / "model"
    (folder / POOLING_FILE).parent.mkdir(parents=True)
    shutil.copy(network, folder / "model.onnx")
    shutil.copy(tokenizer, folder / "tokenizer.json")
    (folder / POOLING_FILE).write_text(json.dumps({"pooling_mode_cls_token": True}))
    prompts = {"query": "question: ", "document": "answer: "}
    (folder / PROMPTS_FILE).write_text(json.dumps({"prompts": prompts}))
    return Config(embedding=EmbeddingConfig(model=str(folder)))


def test_the_reference_scale_is_the_default_models():
    measured = measure(load_embedder(Config(), download=True).encode)
    for own, stated in ((measured.texts, REFERENCE.texts), (measured.tokens, REFERENCE.tokens)):
        assert own.unrelated == pytest.approx(stated.unrelated, abs=0.02)
        assert own.related == pytest.approx(stated.related, abs=0.02)


def test_an_onnx_folder_brings_its_own_pooling_prefixes_and_scale(other_model):
    embedder = load_embedder(other_model, download=False)
    assert isinstance(embedder, OnnxEmbedder)
    assert (embedder.spec.pooling, embedder.spec.query_prefix) == ("first", "question: ")
    query, passage = embedder.encode(CAR, query=True), embedder.encode(CAR)
    assert query.tokens == passage.tokens == embedder.tokens(CAR)
    assert not np.allclose(query.vector, passage.vector)
    assert np.allclose(passage.vector, embedder.embed([CAR])[0])
    assert embedder.calibration.texts.unrelated > 0.4  # which the default's thresholds call close


def test_another_model_gets_every_step_and_flags_guesses(other_model, monkeypatch):
    default = memory_with(*talk("I baked a lemon cake", CAR, "The meeting is cancelled"))
    memory = IndexedArchive(replace(default.settings, config=other_model))
    embed_pending(memory)
    compared, compare = [], SemanticScorer.compare
    monkeypatch.setattr(
        SemanticScorer, "compare", lambda *given: compared.append(given[1]) or compare(*given)
    )
    assert best_first(ask(memory, "vehicle trouble while driving"))[0] == CAR
    assert CAR in compared
    assert all(hit.weak for hit in ask(memory, "quantum physics lecture").hits)


@pytest.mark.parametrize("library", ["onnxruntime", "tokenizers", "sqlite_vec"])
def test_an_absent_library_turns_only_meaning_off(library, monkeypatch):
    memory = memory_with(*talk(CAR))
    embed_pending(memory)
    memory.add(talk("Call a garage", session="later"))
    monkeypatch.setattr(model, "_loaded", {})
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    answer, name = ask(memory, "car trouble motorway"), library.replace("_", "-")
    assert best_first(answer)[0] == CAR
    assert any(f"needs {name}" in note for note in answer.notes)
    with pytest.raises(ModelUnavailableError, match=name):
        embed_pending(memory)


@pytest.mark.skipif(sys.platform != "linux", reason="reads a thread's niceness")
def test_embedding_runs_at_low_priority_and_leaves_the_callers_alone(monkeypatch):
    def niceness():
        return os.getpriority(os.PRIO_PROCESS, threading.get_native_id())

    seen, embed, before = [], OnnxEmbedder.embed, niceness()
    monkeypatch.setattr(OnnxEmbedder, "embed", lambda *a: seen.append(niceness()) or embed(*a))
    embed_pending(memory_with(*talk(CAR)))
    assert (seen, niceness()) == ([max(before, 10)], before)
