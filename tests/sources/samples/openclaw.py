"""A made-up OpenClaw session."""

import json

import zstandard

from tests.sources.samples import database, save
from tests.sources.samples.pi import entries


def write(home, turns):
    return save(home / ".openclaw/agents/main/sessions/p1.jsonl", entries(turns))


def write_database(home, turns):
    rows = [
        ("p1", n, None, zstandard.compress(json.dumps(entry).encode()))
        if n % 2
        else ("p1", n, entry, None)
        for n, entry in enumerate(entries(turns))
    ]
    schema = "CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd)"
    path = home / ".openclaw/agents/main/agent/openclaw-agent.sqlite"
    return database(path, schema, {"transcript_events": rows})
