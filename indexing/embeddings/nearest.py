"""Finding the chunks closest to a vector, with sqlite-vec's distances.

Its vec0 tables cost O(k·n) for k neighbours, and bits need a large k. Ordinary tables under
ORDER BY … LIMIT cost O(n log k), and a time range is a range of their primary key.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import apsw
import msgspec
import numpy as np
import sqlite_vec

from indexing.embeddings.vector_store import CHUNK_BITS, chunk_ids
from indexing.index.catalog import sql_int_list
from indexing.index.fts import KeyRange

if TYPE_CHECKING:
    from indexing.embeddings.model import Vectors

RESCORED = 1000


class ChunkSimilarity(msgspec.Struct, frozen=True, gc=False):
    """A message's closest chunk."""

    cosine: float
    span: tuple[int, int]


def as_bits(vector: "Vectors") -> bytes:
    return np.packbits(vector > 0).tobytes()


def as_int8(vector: "Vectors") -> bytes:
    # Cosines ignore length, so each vector may use the whole range.
    return bytes(np.rint(vector * (127 / max(np.abs(vector).max(), 1e-12))).astype(np.int8).data)


class VectorSearch:
    def __init__(self, db: apsw.Connection, index_path: str) -> None:
        db.enable_load_extension(True)
        db.load_extension(sqlite_vec.loadable_path())
        db.enable_load_extension(False)
        db.execute("ATTACH ? AS catalog", (index_path,))
        self._db = db

    def nearest(self, vector: "Vectors", area: KeyRange, count: int) -> dict[int, ChunkSimilarity]:
        """An area's closest messages by key, closest first. The area applies before the cut."""
        join = f"CROSS JOIN messages NOT INDEXED ON key = id >> {CHUNK_BITS}"
        shortlist = f"""SELECT id FROM signs {join if area.condition != "1" else ""}
            WHERE id BETWEEN ? AND ? AND {area.condition}
            ORDER BY vec_distance_hamming(vec_bit(bits), vec_bit(?)) LIMIT {RESCORED}"""
        values = (*chunk_ids(area.low, area.high), as_bits(vector))
        ids = [chunk for (chunk,) in self._db.execute(shortlist, values)]
        found = self._closeness(vector, f"chunks WHERE id IN {sql_int_list(ids)}")
        return dict(list(found.items())[:count])

    def closeness(self, vector: "Vectors", keys: Iterable[int]) -> dict[int, ChunkSimilarity]:
        """For those of these messages that have a vector."""
        ids = f"e.key << {CHUNK_BITS} AND ((e.key + 1) << {CHUNK_BITS}) - 1"
        source = f"embedded AS e CROSS JOIN chunks ON id BETWEEN {ids}"
        return self._closeness(vector, f"{source} WHERE e.key IN {sql_int_list(keys)}")

    def _closeness(self, vector: "Vectors", source: str) -> dict[int, ChunkSimilarity]:
        sql = f"""SELECT key, 1 - min(distance) AS cosine, start, stop FROM (
                SELECT id >> {CHUNK_BITS} AS key, start, stop,
                    vec_distance_cosine(vec_int8(vector), vec_int8(?)) AS distance FROM {source}
            ) CROSS JOIN embedded USING (key) CROSS JOIN messages USING (key, digest)
            GROUP BY key ORDER BY cosine DESC"""
        rows = self._db.execute(sql, (as_int8(vector),))
        return {
            key: ChunkSimilarity(cosine or 0.0, (start, stop)) for key, cosine, start, stop in rows
        }
