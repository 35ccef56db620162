"""Nearest-neighbour search over more vectors than the shortlist holds. Vectors are made up."""

from contextlib import closing

import numpy as np

from indexing.embeddings import vector_store
from indexing.embeddings.model import normalised
from indexing.embeddings.nearest import SHORTLIST_SIZE, VectorSearch
from indexing.index.catalog import ArchiveScope
from indexing.index.database import transaction
from indexing.index.fts import KeyRange
from tests.retrieval.helpers import talk
from tests.support import memory_with


def test_the_shortlist_keeps_the_nearest_vectors():
    memory = memory_with(*talk(*(f"line {n}" for n in range(2 * SHORTLIST_SIZE))))
    refs = memory.catalog.entries(ArchiveScope())
    random = np.random.default_rng(0)
    query = normalised(random.normal(size=384))
    vectors = normalised(random.normal(size=(len(refs), 384)))
    # Spread out, so that neither the oldest nor the newest rows alone contain them all.
    planted = [len(refs) - 1, 0, len(refs) // 2]
    for noise, row in enumerate(planted, 1):
        vectors[row] = normalised(query + 0.4 * noise * vectors[row])

    with closing(vector_store.start_over(memory.layout, "made up")) as db:
        with transaction(db):
            vector_store.record_embedded(db, [(ref.key, ref.digest) for ref in refs])
            ids = [ref.key << vector_store.CHUNK_BITS for ref in refs]
            chunks = [(chunk, 0, 1, vector) for chunk, vector in zip(ids, vectors, strict=True)]
            vector_store.insert_chunks(db, chunks)
        found = VectorSearch(db, memory.catalog.path).nearest(query, KeyRange(), 3)

    assert list(found) == [refs[row].key for row in planted]
    assert np.allclose([one.cosine for one in found.values()], vectors[planted] @ query, atol=0.01)
