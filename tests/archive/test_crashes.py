"""Real processes that are killed, run at once, or meet a full disk."""

import json
import os
import random
import subprocess
import sys
import time
from itertools import count

import pytest

from indexing.archive.lock import locked
from indexing.indexed_archive import BUSY_NOTE, IndexedArchive
from tests.archive.histories import (
    assert_holds_once,
    open_archive,
    run_killed_at,
    speech_texts,
    write_history,
)
from tests.support import LMEM, lmem, transcript_line, write_transcript

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits or modes")


def start(*args, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*LMEM, *map(str, args)], text=True, **pipes, **options)


def test_a_sync_killed_at_each_step_is_finished_by_the_next(home, tmp_path):
    texts = write_history(home, sessions=2)
    for step in count():
        died = run_killed_at(step, "--data-dir", tmp_path / str(step), "sync")
        with open_archive(tmp_path / str(step)) as memory:
            memory.sync()
            assert_holds_once(memory, texts)
        if not died:
            break
    assert step > 3


@pytest.mark.parametrize("command", ["sync", "import", "rebuild"])
def test_kill_at_random_moments(home, command):
    texts = write_history(home, sessions=20, lines=200)
    arguments = {"import": ["import", home / ".claude"], "rebuild": ["index", "--rebuild"]}
    memory, rng, killed = IndexedArchive(), random.Random(7), 0
    if command == "rebuild":
        memory.sync()
    log = os.path.join(
        memory.layout.index, "index.db.new-wal" if command == "rebuild" else "index.db-wal"
    )
    for _ in range(4):
        since = time.time_ns()
        with start(*arguments.get(command, [command])) as process:
            while process.poll() is None and not written_since(log, since):
                time.sleep(0.001)
            time.sleep(rng.uniform(0, 0.06))
            process.kill()
            killed += process.wait() != 0
    assert killed
    lmem(*arguments.get(command, [command]))
    assert_holds_once(memory, texts)


def written_since(path, moment):
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return False
    return status.st_size and status.st_mtime_ns > moment


def test_writers_hooks_and_readers_at_once(home, tmp_path):
    texts = write_history(home, sessions=6, lines=100)
    texts += write_history(tmp_path / "other", sessions=4, lines=100, name="o")
    config = tmp_path / "config.json"
    config.write_text('{"embedding": {"enabled": false}}')
    with start("--config", config, "watch") as watch:
        others = [start("sync"), start("import", tmp_path / "other"), start("index", "--rebuild")]
        for number in range(3):
            texts.append(f"from hook {number}")
            line = transcript_line(f"h{number}", texts[-1], session=f"h{number}")
            path = write_transcript(tmp_path / "hooked", f"h{number}", line)
            others.append(start("hook"))
            event = {"hook_event_name": "SessionEnd", "transcript_path": str(path)}
            others[-1].stdin.write(json.dumps(event))
            others[-1].stdin.close()
        with IndexedArchive() as reader:
            while any(process.poll() is None for process in others):
                seen = reader.with_index_recovery(lambda: speech_texts(reader))
                assert len(seen) == len(set(seen))
                time.sleep(0.05)
        for process in others:
            with process:
                assert process.wait() == 0, process.stderr.read()
        assert "watching" in watch.stderr.readline()
        watch.terminate()
    with IndexedArchive() as memory:
        memory.sync()
        assert_holds_once(memory, texts)
        assert not os.path.exists(memory.layout.hook_log)


def test_a_reader_answers_while_the_lock_is_held(home):
    texts = write_history(home)
    memory = IndexedArchive()
    memory.sync()
    late = write_transcript(home, "late", transcript_line("late", "late"))
    with locked(memory.layout):
        assert memory.catch_up().notes == [BUSY_NOTE]
        assert speech_texts(memory) == texts
        memory.archive_transcript(str(late), seconds=1)
    memory.reindex()
    assert_holds_once(memory, [*texts, "late"])


def test_a_sync_with_nothing_new_takes_no_lock(home):
    write_history(home)
    memory = IndexedArchive()
    memory.sync()
    with locked(memory.layout):
        assert memory.sync(wait=0).added == 0


def with_size_limit(size, *args):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    with start(*args, preexec_fn=limit) as process:
        output, errors = process.communicate()
    return process.returncode, output, errors


@posix
@pytest.mark.parametrize("room", [0, 5_000, 110_000, 400_000])
def test_a_full_disk_loses_nothing(home, room):
    texts = write_history(home, sessions=8, lines=500)
    code, _, errors = with_size_limit(room, "sync")
    assert code == 1
    assert errors.startswith("lmem: cannot write")
    with IndexedArchive() as memory:
        memory.sync()
        assert_holds_once(memory, texts)


@posix
def test_a_full_disk_can_still_be_read(home):
    write_history(home)
    IndexedArchive().sync()
    write_transcript(home, "late", transcript_line("late", "late"))
    code, output, errors = with_size_limit(0, "export", "--format", "jsonl")
    assert (code, len(output.splitlines())) == (0, 12), errors
    assert "may be missing" in errors


@posix
def test_everything_is_private(home):
    write_history(home)
    with IndexedArchive() as memory:
        memory.sync()
        speech_texts(memory)
        for folder, _, names in os.walk(memory.layout.root):
            assert os.stat(folder).st_mode & 0o777 == 0o700
            assert all(os.stat(f"{folder}/{name}").st_mode & 0o777 == 0o600 for name in names)
