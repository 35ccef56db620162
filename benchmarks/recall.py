"""Reproduce the figures of docs/recall.md.

    python -m benchmarks.recall DATA [SET ...] [--words-only]

DATA holds a folder per set. In each, NAME.cases.jsonl has a question per line, and NAME.log.jsonl
the conversation that it is about; docs/recall.md describes both.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean

from indexing.clock import stamp_ms
from indexing.config import Config
from indexing.embeddings.backfill import embed_pending
from indexing.index.catalog import ArchiveScope
from indexing.indexed_archive import IndexedArchive
from indexing.retrieval.engine import recall
from indexing.retrieval.query import parse_query
from indexing.settings import Settings

SETS = ("time", "dates", "time-and-words", "locomo")
# Their kinds of question differ greatly in number, so each kind weighs the same.
BY_KIND = ("time", "dates")
HOUR_MS = 3_600_000


def conversations(folder: Path) -> Iterator[tuple[Path, list[dict]]]:
    paths = sorted(folder.glob("*.cases.jsonl"))
    if not paths:
        raise SystemExit(f"{folder} holds no NAME.cases.jsonl")
    for path in paths:
        cases = [json.loads(line) for line in path.read_bytes().splitlines()]
        yield path.with_name(path.name.replace(".cases.", ".log.")), cases


def open_conversation(folder: str, log: Path, *, vectors: bool = True) -> IndexedArchive:
    """Import a log into a new archive with default settings, keeping the log's order."""
    memory = IndexedArchive(Settings(folder, "", Config(), UTC))
    if log.exists():
        memory.import_paths([str(log)])
        written = [json.loads(line)["text"] for line in log.read_bytes().splitlines()]
        stored = [m.text for _, m in memory.catalog.read(memory.catalog.entries(ArchiveScope()))]
        if stored != written:
            raise SystemExit(f"{log} did not come back line for line")
    if vectors:
        embed_pending(memory, wait=True)
    return memory


def range_figures(memory, query, case, timeline):
    wanted = {timeline[line] for line in case["evidence"]}
    found = {hit.entry for hit in recall(memory, query, limit=0).hits}
    right = len(wanted & found)
    return {"recall": right / len(wanted), "precision": right / max(len(found), 1)}


def ranking_figures(memory, query, case, timeline):
    wanted = {timeline[line] for line in case["evidence"]}
    hits = sorted(recall(memory, query, limit=50).hits, key=lambda hit: hit.rank)
    found = [hit.entry for hit in hits]
    sessions = {entry.session for entry in wanted}
    first_sessions = list(dict.fromkeys(entry.session for entry in found))[:10]
    return {
        "recall@10": len(wanted.intersection(found[:10])) / len(wanted),
        "recall@20": len(wanted.intersection(found[:20])) / len(wanted),
        "sessions@10": len(sessions.intersection(first_sessions)) / len(sessions),
    }


def date_figures(memory, query, case, timeline):
    """Each edge may be off by the case's slack and a minute. The future does not count."""
    if case["start"] is None or not query.phrase:
        return {"right": case["start"] is None and not query.phrase}
    now, start, end = stamp_ms(case["now"]), query.scope.start, query.scope.end
    if start is None or start > now:
        return {"right": False}
    errors = (
        start - min(stamp_ms(case["start"]), now),
        min(end or now, now) - min(stamp_ms(case["end"]), now),
    )
    allowed = (hours * HOUR_MS + 60_000 for hours in case["slack_hours"])
    return {"right": all(abs(e) <= most for e, most in zip(errors, allowed, strict=True))}


def measure(folder: Path, *, vectors: bool) -> None:
    figures = {"time": range_figures, "dates": date_figures}.get(folder.name, ranking_figures)
    kinds = defaultdict(list)
    for log, cases in conversations(folder):
        embed = vectors and figures is ranking_figures
        with (
            tempfile.TemporaryDirectory() as home,
            open_conversation(home, log, vectors=embed) as memory,
        ):
            timeline = memory.catalog.entries(ArchiveScope())
            for case in cases:
                query = parse_query(memory, case["query"], now=datetime.fromisoformat(case["now"]))
                kinds[case["kind"]].append(figures(memory, query, case, timeline))
    rows = [row for some in kinds.values() for row in some]
    show(
        folder.name,
        len(rows),
        mean([*map(mean, kinds.values())] if folder.name in BY_KIND else rows),
    )
    for kind, some in sorted(kinds.items()):
        show(f"  {kind}", len(some), mean(some))


def mean(rows: list[dict]) -> dict:
    return {name: fmean(row[name] for row in rows) for name in rows[0]}


def show(label: str, count: int, figures: dict) -> None:
    print(f"{label:20}{count:5}", *(f"  {name} {100 * v:5.1f}" for name, v in figures.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join(SETS))
    parser.add_argument("--words-only", action="store_true", help="as without the model")
    options = parser.parse_args()
    for name in options.sets or SETS:
        measure(options.data / name, vectors=not options.words_only)
