"""Another model, through the sentence-transformers library of the `models` extra."""

import pytest
from msgspec.structs import replace

from indexing.config import Config, EmbeddingConfig
from indexing.embeddings.backfill import embed_pending, pending_count
from indexing.embeddings.model import ModelUnavailableError, load_embedder
from indexing.indexed_archive import IndexedArchive
from tests.retrieval.helpers import ask, best_first, talk
from tests.support import memory_with

pytest.importorskip("sentence_transformers")

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def test_a_french_query_finds_an_english_line():
    wanted = "My car broke down on the motorway"
    default = memory_with(*talk("I baked a lemon cake", wanted, "The meeting is cancelled"))
    assert embed_pending(default) == 3
    config = Config(embedding=EmbeddingConfig(model=MULTILINGUAL))
    memory = IndexedArchive(replace(default.settings, config=config))
    assert (pending_count(memory), embed_pending(memory)) == (3, 3)
    answer = ask(memory, "ma voiture est tombée en panne")
    assert best_first(answer)[0] == wanted
    assert [hit.message.text for hit in answer.hits if not hit.weak] == [wanted]


def test_a_folder_that_holds_no_model_says_so(tmp_path):
    with pytest.raises(ModelUnavailableError, match="cannot load the embedding model"):
        load_embedder(Config(embedding=EmbeddingConfig(model=str(tmp_path))), download=True)
