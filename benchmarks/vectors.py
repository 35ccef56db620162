"""Time the vector search against sqlite-vec's plain int8 scan, and compare their top tens.

    python -m benchmarks.vectors [--sizes 125000 1250000]

Embedding that many texts would take hours. So 3,000 sentences from the documentation strings of
Python's library are embedded, and each stored vector is a blend of three of them. The queries are
other such sentences. Times are CPU time.
"""

import argparse
import ast
import os
import random
import sysconfig
import tempfile
import time
from pathlib import Path
from statistics import fmean, median

import apsw
import numpy as np
import sqlite_vec

from indexing.archive.paths import ArchivePaths
from indexing.config import Config
from indexing.embeddings import vector_store
from indexing.embeddings.model import load_embedder, normalised
from indexing.embeddings.nearest import VectorSearch
from indexing.embeddings.vector_store import as_int8, insert_chunks
from indexing.index import database
from indexing.index.fts import KeyRange

SENTENCES, QUERIES, BLOCK = 3000, 40, 25_000
BLEND = np.array([1, 0.6, 0.4], np.float32)[:, None]


def sentences() -> list[str]:
    found = set()
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                found.add(" ".join((ast.get_docstring(node) or "").split("\n\n")[0].split())[:200])
    return random.Random(1).sample(sorted(found - {""}), SENTENCES + QUERIES)


def build(layout: ArchivePaths, real: np.ndarray, size: int) -> apsw.Connection:
    """Fill lmem's files, and return a vec0 table of the same vectors."""
    index, db = database.recreate(layout), vector_store.start_over(layout, "benchmark")
    plain = apsw.Connection(os.path.join(layout.root, "plain.db"))
    plain.enable_load_extension(True)
    plain.load_extension(sqlite_vec.loadable_path())
    plain.execute(
        f"CREATE VIRTUAL TABLE v USING vec0(e int8[{real.shape[1]}] distance_metric=cosine)"
    )
    generator = np.random.default_rng(1)
    for start in range(0, size, BLOCK):
        keys = range(start, min(start + BLOCK, size))
        block = normalised(
            (real[generator.integers(len(real), size=(len(keys), 3))] * BLEND).sum(1)
        )
        rows = list(zip(keys, block, strict=True))
        with index, db, plain:
            index.executemany("INSERT INTO messages (key, digest) VALUES (?, 0)", zip(keys))
            db.executemany("INSERT INTO embedded VALUES (?, 0)", zip(keys))
            insert_chunks(db, [(key << vector_store.CHUNK_BITS, 0, 1, v) for key, v in rows])
            as_bytes = ((key, as_int8(vector)) for key, vector in rows)
            plain.executemany("INSERT INTO v (rowid, e) VALUES (?, vec_int8(?))", as_bytes)
    index.close()
    db.close()
    return plain


def search(layout: ArchivePaths, query: np.ndarray) -> list[int]:
    """Search as recall does, opening the file each time."""
    db = vector_store.open_vectors(layout, "benchmark")
    found = VectorSearch(db, database.index_path(layout)).nearest(query, KeyRange(), 10)
    db.close()
    return list(found)


def measure(real: np.ndarray, queries: np.ndarray, size: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        layout = ArchivePaths(folder)
        plain = build(layout, real, size)
        ours, theirs, shared = [], [], []
        for query in queries:
            start = time.process_time()
            found = search(layout, query)
            middle = time.process_time()
            scan = "SELECT rowid FROM v WHERE e MATCH vec_int8(?) AND k = 10"
            expected = {key for (key,) in plain.execute(scan, (as_int8(query),))}
            theirs.append(time.process_time() - middle)
            ours.append(middle - start)
            shared.append(len(expected.intersection(found)) / 10)
        plain.close()
        print(
            f"{size:>9,} vectors: lmem {1000 * median(ours):.0f} ms, "
            f"int8 scan {1000 * median(theirs):.0f} ms, ratio {median(ours) / median(theirs):.2f}, "
            f"top ten shared {100 * fmean(shared):.1f}%, "
            f"file {os.path.getsize(vector_store.vectors_path(layout)) / 1e6:.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[125_000, 1_250_000])
    sizes = parser.parse_args().sizes
    embedded = load_embedder(Config(), download=True).embed(sentences())
    for size in sizes:
        measure(embedded[:SENTENCES], embedded[SENTENCES:], size)
