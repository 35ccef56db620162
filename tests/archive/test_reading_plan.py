"""The order in which a backlog is read, and the progress that is reported."""

import json
import os

import pytest

from indexing.indexed_archive import IndexedArchive
from indexing.ingest.reading_plan import reading_stages
from indexing.ingest.source_changes import known_sources
from indexing.sources.discovery import read_order
from indexing.sources.spec import SourceFile
from lmem_tui.time_left import TimeLeft
from tests.support import transcript_line, write_transcript

DAY = 86_400


def dated(path, day):
    os.utime(path, (day * DAY, day * DAY))


def rollout(home, name, day, *events, **header):
    path = home / ".codex" / "sessions" / f"{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [{"type": "session_meta", "payload": {"id": name} | header}, *events]
    path.write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))
    dated(path, day)


def names(stages):
    return [[os.path.basename(file.path).partition(".")[0] for file in stage] for stage in stages]


def test_the_newest_week_comes_first_but_no_copy_precedes_its_original(home):
    for name, day in (("old", 10), ("new", 100)):
        dated(write_transcript(home, name, transcript_line(name, name)), day)
    rollout(home, "1-old", 20)
    rollout(home, "2-new", 97, forked_from_id=None)
    rollout(home, "3-fork", 98, forked_from_id="1-old")
    rollout(home, "4-early-fork", 98, {"type": "session_meta", "payload": {"id": "1-old"}})
    started = {"type": "task_started", "turn_id": "external-import-turn-1"}
    rollout(home, "5-import", 99, {"type": "event_msg", "payload": started})
    with IndexedArchive() as archive:
        found = sorted(known_sources(archive.settings), key=read_order)
    assert names(reading_stages(found)) == [
        ["new", "2-new"],
        [],
        ["old", "1-old", "3-fork", "4-early-fork", "5-import"],
    ]


def test_a_source_with_a_fixed_order_keeps_it():
    days = {"a": 1, "b": 100, "c": 2}
    found = [SourceFile("old", "claude-code", 1, 0)]
    found += [SourceFile(name, "cursor", 1, day * DAY * 10**9) for name, day in days.items()]
    assert names(reading_stages(found)) == [[], ["a", "b"], ["old", "c"]]


def test_progress_moves_within_one_long_file(home):
    lines = (transcript_line(f"u{n}", f"word{n} " * 300) for n in range(2000))
    size = write_transcript(home, "long", *lines).stat().st_size
    reports = []
    with IndexedArchive() as archive:
        archive.sync(progress=lambda work, done, total: reports.append((work, done)))
    read = [done for work, done in reports if work == "Reading"]
    assert read == sorted(read) and read[-1] == size
    assert any(0.4 * size < done < 0.6 * size for done in read)


@pytest.mark.parametrize(
    ("seconds", "done", "expected"),
    [
        (1, 500, ""),
        (2, 1, ""),
        (2, 500, "about 2 s left"),
        (4, 100, "about 40 s left"),
        (20, 100, "about 3 min left"),
        (20, 2, "about 3 h left"),
        (20, 1000, ""),
    ],
)
def test_time_left(seconds, done, expected):
    time_left = TimeLeft()
    time_left.label("Indexing", 0, 50, now=-600)
    time_left.label("Reading", 0, 1000, now=0)
    assert time_left.label("Reading", done, 1000, now=seconds) == expected
