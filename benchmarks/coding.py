"""Reproduce the coding figures of docs/recall.md, beside plain BM25.

    python -m benchmarks.coding CASES TRANSCRIPTS... [--model NAME]

CASES has a query per line; docs/recall.md describes it. TRANSCRIPTS are imported as one archive.
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

import apsw

from benchmarks.recall import mean, show
from indexing.clock import stamp_ms
from indexing.config import DEFAULT_MODEL, Config, EmbeddingConfig
from indexing.embeddings.backfill import embed_pending
from indexing.index.catalog import ArchiveScope
from indexing.indexed_archive import IndexedArchive
from indexing.retrieval.engine import recall
from indexing.retrieval.query import parse_query
from indexing.settings import Settings


def plain_bm25(archive):
    """Return a search that ORs the words over all records, with FTS5's stemmer and bm25()."""
    messages = [m for _, m in archive.catalog.read(archive.catalog.entries(ArchiveScope()))]
    db = apsw.Connection(":memory:")
    db.execute("CREATE VIRTUAL TABLE t USING fts5(text, tokenize = 'porter unicode61')")
    rows = ((n, m.text.encode("utf-8", "replace").decode()) for n, m in enumerate(messages))
    db.executemany("INSERT INTO t (rowid, text) VALUES (?, ?)", rows)

    def search(case):
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", case["query"]))
        best = db.execute("SELECT rowid FROM t WHERE t MATCH ? ORDER BY rank LIMIT 20", (words,))
        return [(messages[n], False) for (n,) in best]

    return search


def lmem_search(archive):
    """Return a search that gives (message, whether it is weak), best first."""

    def search(case):
        query = parse_query(archive, case["query"], now=datetime.fromisoformat(case["now"]))
        hits = sorted(recall(archive, query).hits, key=lambda hit: hit.rank)
        return [(hit.message, hit.weak) for hit in hits]

    return search


def is_gold(message, case):
    return any(
        (message.session, stamp_ms(message.ts)) == (gold["session"], stamp_ms(gold["ts"]))
        and gold["contains"] in message.text
        for gold in case["gold"]
    )


def measure(label, search, cases):
    kinds, answerable = defaultdict(list), []
    for case in cases:
        hits = search(case)
        right = [is_gold(message, case) for message, _ in hits]
        row = {"flagged": all(weak for _, weak in hits)}
        if case["gold"]:
            answerable.append(row := {"first": any(right[:1]), "top five": any(right[:5])} | row)
        kinds[case["kind"]].append(row)
    show(label, len(answerable), mean(answerable))
    for kind, rows in kinds.items():
        show(f"  {kind}", len(rows), mean(rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", type=Path)
    parser.add_argument("transcripts", nargs="+")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    options = parser.parse_args()
    questions = [json.loads(line) for line in options.cases.read_bytes().splitlines()]
    config = Config(embedding=EmbeddingConfig(model=options.model))
    with (
        tempfile.TemporaryDirectory() as folder,
        IndexedArchive(Settings(folder, "", config, UTC)) as memory,
    ):
        memory.import_paths(options.transcripts)
        measure("plain BM25", plain_bm25(memory), questions)
        measure("lmem, no model", lmem_search(memory), questions)
        embed_pending(memory, wait=True)
        measure("lmem", lmem_search(memory), questions)
