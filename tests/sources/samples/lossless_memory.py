"""A made-up lossless-memory day file."""

from tests.sources.samples import generic, save


def write(home, turns):
    rest = {"type": "text", "model": None, "session": "s1"}
    lines = [row | rest | {"actor": row["role"].title()} for row in generic.rows(turns)]
    return save(home / "main/2026-03-01.jsonl", lines)
