"""Following real files by real events. The periodic check is too rare to help these pass."""

import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest

from indexing import watch
from indexing.archive.lock import locked
from indexing.indexed_archive import IndexedArchive
from tests.archive.histories import OK_LINE, append, day_file, speech_texts, write_lines
from tests.support import LMEM, transcript_line, write_transcript


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def configure(tmp_path, monkeypatch, *paths):
    config = {"sources": {"paths": list(map(str, paths))}, "embedding": {"enabled": False}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    monkeypatch.setenv("LMEM_CONFIG", str(tmp_path / "config.json"))


@contextmanager
def following():
    memory, stop, reports = IndexedArchive(), threading.Event(), []
    options = {"stop": stop, "on_report": reports.append}
    thread = threading.Thread(target=watch.follow, args=(memory.settings,), kwargs=options)
    thread.start()
    try:
        until(lambda: reports)
        yield memory, reports
    finally:
        stop.set()
        thread.join()


def test_follows_new_folders_appends_single_files_and_day_files(home, tmp_path, monkeypatch):
    configure(tmp_path, monkeypatch, tmp_path / "log.jsonl")
    with following() as (memory, _):
        write_transcript(home, "s1", transcript_line("u1", "first"))
        until(lambda: "first" in speech_texts(memory))
        write_transcript(home, "s1", transcript_line("u2", "appended"))
        until(lambda: "appended" in speech_texts(memory))
        write_transcript(home, "s2", transcript_line("u3", "new file", session="s2"))
        until(lambda: "new file" in speech_texts(memory))
        write_lines(tmp_path / "log.jsonl", OK_LINE)
        until(lambda: "ok" in speech_texts(memory))
        append(day_file(memory), json.dumps(OK_LINE | {"text": "by hand"}) + "\n")
        until(lambda: "by hand" in speech_texts(memory))
        with locked(memory.layout, wait=10):
            write_transcript(home, "s1", transcript_line("u4", "while busy"))
            time.sleep(0.3)
        until(lambda: "while busy" in speech_texts(memory))
        assert len(speech_texts(memory)) == 6


def test_survives_a_failed_round(home, monkeypatch):
    monkeypatch.setattr(watch, "RETRY_SECONDS", 0.1)
    obstacle = day_file(IndexedArchive())
    obstacle.mkdir()
    write_transcript(home, "s1", transcript_line("u1", "first"))
    with following() as (memory, reports):
        assert "will be tried again" in reports[0].notes[0]
        obstacle.rmdir()
        until(lambda: speech_texts(memory) == ["first"])


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_command_stops_cleanly(home, tmp_path, monkeypatch, number):
    configure(tmp_path, monkeypatch)
    write_transcript(home, "s1", transcript_line("u1", "first"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*LMEM, "watch"], text=True, **pipes) as watch:
        line = watch.stdout.readline()
        watch.send_signal(number)
        _, errors = watch.communicate(timeout=30)
    assert "added 1 message" in line
    assert (watch.returncode, len(errors.splitlines())) == (0, 1)
