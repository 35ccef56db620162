"""Made-up histories, and checks of what an archive holds."""

import json
import subprocess
import sys
from pathlib import Path

from indexing.clock import stamp_ms
from indexing.doctor.archive_checks import check_archive
from indexing.index.catalog import ArchiveScope
from indexing.indexed_archive import IndexedArchive
from indexing.message import Message
from indexing.settings import load_settings
from tests.support import transcript_line, write_transcript

OK_LINE = {"ts": "2026-12-16T10:00:00Z", "role": "user", "text": "ok"}
# Runs lmem, and kills it as kill -9 would just before its nth step that changes a file.
_KILL_SCRIPT = """
import os, signal, sys
left = int(sys.argv.pop(1))
def counted(real):
    def step(*args, **kwargs):
        global left
        if (left := left - 1) < 0:
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return real(*args, **kwargs)
    return step
for name in ("fsync", "replace", "unlink", "truncate"):
    setattr(os, name, counted(getattr(os, name)))
from lmem_tui.__main__ import main
main()
"""


def run_killed_at(step, *args):
    """Run lmem and kill it at a step. Return False if it finished first."""
    command = [sys.executable, "-c", _KILL_SCRIPT, str(step), *map(str, args)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert not done.stderr.count("lmem: unexpected"), done.stderr
    return done.returncode != 0


def write_history(home, sessions=3, lines=4, name="s"):
    """Write transcripts, and return their texts, which are all different."""
    texts = []
    for session in range(sessions):
        speech_texts = [
            f"{name}{session} says line{n} " + "of the plan " * 10 for n in range(lines)
        ]
        day = f"2026-12-{session % 28 + 1:02}"
        write_transcript(
            home,
            f"{name}{session}",
            *(
                transcript_line(
                    f"{name}{session}-{n}",
                    text,
                    f"{day}T10:{n // 60 % 60:02}:{n % 60:02}.000Z",
                    session=f"{name}{session}",
                )
                for n, text in enumerate(speech_texts)
            ),
        )
        texts += speech_texts
    return texts


def write_lines(path, *records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))
    return str(path)


def moment(clock):
    return f"2026-12-16T{clock}.000Z"


def three_sources(folder, talk):
    """One conversation as a transcript, as lossless-memory has it, and as a prompt history."""
    lines = [transcript_line(f"u{n}", text, moment(at)) for n, (at, text) in enumerate(talk)]
    shape = {"actor": "Ana", "role": "user", "type": "text", "model": None, "session": "s1"}
    copies = [shape | {"ts": moment(at), "text": text} for at, text in talk]
    prompts = [
        {"display": text, "timestamp": stamp_ms(moment(at)) - 4000, "sessionId": "s1"}
        for at, text in talk
    ]
    return {
        "transcript": str(write_transcript(folder / "old", "s1", *lines)),
        "lossless": write_lines(folder / "2026-12-16.jsonl", *copies),
        "history": write_lines(folder / "history.jsonl", *prompts),
    }


def append(path, data):
    Path(path).parent.mkdir(exist_ok=True)
    with open(path, "ab") as file:
        file.write(data.encode() if isinstance(data, str) else data)


def open_archive(folder):
    return IndexedArchive(load_settings(str(folder)))


def shown(memory):
    memory.refresh()
    return [message for _, message in memory.catalog.read(memory.catalog.entries(ArchiveScope()))]


def speech_texts(memory):
    return [message.text for message in shown(memory) if message.type == "text"]


def stored(memory):
    """Return every line of every day file; they must all be records."""
    records = [r for day in sorted(memory.days.stamps()) for _, r in memory.days.scan(day)]
    assert all(isinstance(record, Message) for record in records)
    return records


def doctor_problems(memory):
    return [finding for finding in check_archive(memory) if finding.level != "ok"]


def assert_holds_once(memory, texts):
    assert sorted(record.text for record in stored(memory)) == sorted(texts)
    assert sorted(speech_texts(memory)) == sorted(texts)
    assert doctor_problems(memory) == []


def files_holding(memory, *words):
    """Return the files that hold a text in any letter case, since the index folds case."""
    return [
        str(path.relative_to(memory.layout.root))
        for path in Path(memory.layout.root).rglob("*")
        if path.is_file() and any(w.encode().lower() in path.read_bytes().lower() for w in words)
    ]


def day_file(memory, day="2026-12-16"):
    return Path(memory.layout.days, f"{day}.jsonl")
