"""Made-up messages and transcripts, and running the real command."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from indexing.indexed_archive import IndexedArchive
from indexing.memory import Memory
from indexing.message import Message, make_id

needs_model = pytest.mark.skipif(
    not find_spec("onnxruntime"), reason="onnxruntime has no build for this platform"
)
LMEM = [sys.executable, "-m", "lmem_tui"]


def message(text, ts="2026-12-16T10:00:00Z", role="user", session="s1", **fields):
    defaults = {
        "actor": "User" if role == "user" else "Claude",
        "type": "text",
        "model": None,
        "id": make_id("test", ts, role, session, text),
        "source": "claude-code",
    }
    return Message(ts=ts, role=role, text=text, session=session, **(defaults | fields))


def memory_with(*messages):
    """Return the scratch home's IndexedArchive, with these messages added."""
    memory = IndexedArchive()
    memory.add(messages)
    return memory


def facade(archive, **options):
    """Return a Memory that shares this IndexedArchive and its connection."""
    memory = Memory(archive.settings, **options)
    memory._archive = archive
    return memory


def archive_of(memory):
    """Return the IndexedArchive behind a Memory, which front ends never touch."""
    return memory._archive


def lmem(*args, stdin="", code=0):
    done = subprocess.run(
        [*LMEM, *map(str, args)], input=stdin, capture_output=True, encoding="utf-8", timeout=300
    )
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def exported(*query):
    lines = lmem("--no-sync", "export", *query, "--format", "jsonl").stdout.split("\n")
    return [json.loads(line) for line in lines if line]


def transcript_line(uuid, text, ts="2026-12-16T10:00:00.000Z", role="user", session="s1", **more):
    line = {
        "type": role,
        "uuid": uuid,
        "parentUuid": None,
        "sessionId": session,
        "timestamp": ts,
        "cwd": "/srv/shop",
        "message": {"role": role, "content": text},
    }
    return json.dumps(line | more) + "\n"


def write_transcript(home, session, *lines):
    """Append lines to a Claude Code transcript in the scratch home."""
    path = Path(home, ".claude", "projects", "-srv-shop", f"{session}.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8", newline="") as file:
        file.writelines(lines)
    return path
