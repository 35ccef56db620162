"""Helpers that build made-up conversations and search them."""

from datetime import UTC, datetime, timedelta

from indexing.retrieval.engine import recall
from indexing.retrieval.query import parse_query
from tests.support import message

NOW = datetime(2026, 12, 17, 15, 30, tzinfo=UTC)


def talk(*texts, start="2026-12-16T10:00:00Z", **fields):
    """Return alternating turns a minute apart, starting with the user."""
    first = datetime.fromisoformat(start)
    return [
        message(
            text,
            (first + timedelta(minutes=turn)).isoformat().replace("+00:00", "Z"),
            **{"role": ("user", "assistant")[turn % 2]} | fields,
        )
        for turn, text in enumerate(texts)
    ]


def tool_output(text, ts="2026-12-16T12:00:00Z", **fields):
    return message(text, ts, role="system", type="action", kind="tool_result", **fields)


def ask(memory, text, **options):
    return recall(memory, parse_query(memory, text, now=NOW), **options)


def best_first(answer):
    return [hit.message.text for hit in sorted(answer.hits, key=lambda hit: hit.rank)]


def found(memory, text, **options):
    """Return the texts of exact and time hits within the range, in time order."""
    hits = ask(memory, text, **options).hits
    return [h.message.text for h in hits if h.match in ("exact", "time") and not h.outside]
