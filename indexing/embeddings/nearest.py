"""Nearest-neighbour search over the stored chunks, with sqlite-vec's distance functions.

Its vec0 tables cost O(k·n) for k neighbours, and binary vectors need a large k. Ordinary tables
under ORDER BY … LIMIT cost O(n log k), and a time range is a range of their primary key.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import msgspec
import sqlite_vec

from indexing.embeddings.vector_store import CHUNK_BITS, VectorDb, as_bits, as_int8, chunk_ids
from indexing.index.catalog import sql_int_list
from indexing.index.embeddable import JOIN_CURRENT_TEXT, attach_index, range_filter
from indexing.index.fts import KeyRange

if TYPE_CHECKING:
    from indexing.embeddings.model import Vectors

SHORTLIST_SIZE = 1000


class ChunkSimilarity(msgspec.Struct, frozen=True, gc=False):
    """The cosine and the character span of a message's most similar chunk."""

    cosine: float
    span: tuple[int, int]


class VectorSearch:
    """Shortlists chunks by Hamming distance, then rescores them by int8 cosine."""

    def __init__(self, db: VectorDb, index_path: str) -> None:
        db.enable_load_extension(True)
        db.load_extension(sqlite_vec.loadable_path())
        db.enable_load_extension(False)
        attach_index(db, index_path)
        self._db = db

    def nearest(
        self, vector: "Vectors", key_range: KeyRange, count: int
    ) -> dict[int, ChunkSimilarity]:
        """Return the `count` most similar messages within a key range, best first."""
        join, condition = range_filter(key_range, f"id >> {CHUNK_BITS}")
        shortlist = f"""SELECT id FROM signs {join}
            WHERE id BETWEEN ? AND ? AND {condition}
            ORDER BY vec_distance_hamming(vec_bit(bits), vec_bit(?)) LIMIT {SHORTLIST_SIZE}"""
        values = (*chunk_ids(key_range.low, key_range.high), as_bits(vector))
        ids = [chunk for (chunk,) in self._db.execute(shortlist, values)]
        found = self._similarities(vector, f"chunks WHERE id IN {sql_int_list(ids)}")
        return dict(list(found.items())[:count])

    def similarities(self, vector: "Vectors", keys: Iterable[int]) -> dict[int, ChunkSimilarity]:
        """Return the similarity of each of these messages that has a vector."""
        ids = f"e.key << {CHUNK_BITS} AND ((e.key + 1) << {CHUNK_BITS}) - 1"
        source = f"embedded AS e CROSS JOIN chunks ON id BETWEEN {ids}"
        return self._similarities(vector, f"{source} WHERE e.key IN {sql_int_list(keys)}")

    def _similarities(self, vector: "Vectors", source: str) -> dict[int, ChunkSimilarity]:
        sql = f"""SELECT key, 1 - min(distance) AS cosine, start, stop FROM (
                SELECT id >> {CHUNK_BITS} AS key, start, stop,
                    vec_distance_cosine(vec_int8(vector), vec_int8(?)) AS distance FROM {source}
            ) CROSS JOIN embedded USING (key) {JOIN_CURRENT_TEXT}
            GROUP BY key ORDER BY cosine DESC"""
        rows = self._db.execute(sql, (as_int8(vector),))
        return {
            key: ChunkSimilarity(cosine or 0.0, (start, stop)) for key, cosine, start, stop in rows
        }
