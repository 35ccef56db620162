"""Measure sync beside a large, made-up Cursor database: `python -m benchmarks.cursor`.

The database is first read whole. The figures are the CPU time of a `lmem sync` process and the
bytes that it read (Linux only), as medians of rounds that alternate between the two homes.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import apsw

from indexing.sources.formats.editor_folders import user_folders

SCHEMA = """
PRAGMA journal_mode = WAL; PRAGMA synchronous = off;
CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
"""
START_MS = 1772359200000
BUBBLES = 40
# Checkpoints and cached requests, which make up most of a real database.
FILLER_BYTES = 20_000
Cost = tuple[float, float]


def put(database: apsw.Connection, key: str, value: Any) -> None:
    text = value if isinstance(value, str) else json.dumps(value)
    database.execute("INSERT INTO cursorDiskKV VALUES (?, ?)", (key, text))


def write_chat(database: apsw.Connection, number: int, bubbles: range) -> None:
    """Add bubbles to a chat, and replace its row."""
    start = START_MS + number * 3_600_000
    for n in bubbles:
        text = f"Made-up message {n} of chat {number}. " * 8
        bubble = {"type": 1 + n % 2, "text": text, "createdAt": start + n * 1000}
        put(database, f"bubbleId:chat-{number}:{n}", bubble)
    chat = {
        "name": f"Chat {number}",
        "createdAt": start,
        "lastUpdatedAt": start + bubbles.stop * 1000,
        "fullConversationHeadersOnly": [{"bubbleId": str(n)} for n in range(bubbles.stop)],
        "workspaceIdentifier": {"uri": {"fsPath": "/srv/shop"}},
        "conversationState": "x" * FILLER_BYTES,
    }
    put(database, f"composerData:chat-{number}", chat)


def bytes_read() -> int:
    """Return what this process and its finished children have read."""
    counters = Path("/proc/self/io")
    return int(counters.read_text().split()[1]) if counters.exists() else 0


def sync(home: Path) -> Cost:
    """Run a sync, and return its CPU seconds and the megabytes that it read."""
    home.mkdir(exist_ok=True)
    (home / "lmem.json").write_text('{"embedding": {"enabled": false}}')
    env = {"HOME": str(home), "LMEM_CONFIG": str(home / "lmem.json"), "PATH": os.defpath}
    before, read = resource.getrusage(resource.RUSAGE_CHILDREN), bytes_read()
    command = [str(Path(sys.executable).with_name("lmem")), "sync"]
    subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2]), (bytes_read() - read) / 1e6


def report(work: str, costs: list[Cost]) -> None:
    seconds, megabytes = (median(column) for column in zip(*costs, strict=True))
    print(f"| {work} | {seconds * 1000:,.0f} ms | {megabytes:,.1f} MB |", flush=True)


def measure(folder: Path, gigabytes: float, chats: int, rounds: int) -> None:
    home, bare = folder / "with", folder / "without"
    os.environ["HOME"] = str(home)
    os.environ.pop("XDG_CONFIG_HOME", None)
    path = Path(user_folders(["Cursor"])[0], "globalStorage", "state.vscdb")
    path.parent.mkdir(parents=True)
    with closing(apsw.Connection(str(path))) as database:  # stays open, as Cursor's does
        database.execute(SCHEMA).fetchall()
        for number in range(chats):
            with database:
                write_chat(database, number, range(BUBBLES))
                for n in range(int(gigabytes * 1e9 / FILLER_BYTES / chats)):
                    put(database, f"checkpointId:chat-{number}:{n}", "x" * FILLER_BYTES)
        print(f"{path.stat().st_size / 1e9:.2f} GB, {chats:,} chats of {BUBBLES} messages\n")
        print("| Sync | CPU | Read |\n|---|---|---|")
        report("The first", [sync(home)])
        # The same archive without Cursor, so that the database is the only difference.
        shutil.copytree(home, bare, ignore=shutil.ignore_patterns("Cursor"))
        pairs = [(sync(bare), sync(home)) for _ in range(rounds + 1)][1:]
        report("No change, without Cursor", [cost for cost, _ in pairs])
        report("No change, with it", [cost for _, cost in pairs])
        other, changed = [], []
        for n in range(rounds):
            put(database, "agentKv:setting", str(n))
            other.append(sync(home))
            write_chat(database, n, range(BUBBLES, BUBBLES + 2))
            changed.append(sync(home))
        report("Cursor wrote something else", other)
        report("One chat has a new turn", changed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=2)
    parser.add_argument("--chats", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        measure(Path(folder), options.gigabytes, options.chats, options.rounds)


if __name__ == "__main__":
    main()
