import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from indexing.archive.lock import locked
from indexing.index.catalog import ArchiveScope
from indexing.indexed_archive import IndexedArchive
from lmem_tui.assistant import hook_log, transcript_tail
from tests.support import LMEM, lmem, transcript_line, write_transcript

pytestmark = pytest.mark.usefixtures("configure")
ASKING = "What did we say about the budget yesterday?"


@pytest.fixture
def transcript(home):
    return write_transcript(
        home,
        "s1",
        transcript_line("u1", "Plan the launch budget"),
        transcript_line("a1", "The budget is 4,200 euros.", "2026-12-16T10:01:00Z", "assistant"),
    )


def event(name, transcript, **more):
    fields = {"session_id": "s1", "transcript_path": str(transcript), "cwd": "/srv/shop"}
    return json.dumps(fields | {"hook_event_name": name} | more)


def hook(name, transcript, **more):
    done = lmem("hook", stdin=event(name, transcript, **more))
    assert done.stderr == ""
    if not done.stdout:
        return None
    output = json.loads(done.stdout)["hookSpecificOutput"]
    assert output["hookEventName"] == name
    return output["additionalContext"]


def archived():
    with IndexedArchive() as memory:
        return [m.text for _, m in memory.catalog.read(memory.catalog.entries(ArchiveScope()))]


def logged(home):
    log = home / "data" / "state" / "hook.log"
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


@pytest.mark.parametrize("name", ["Stop", "PreCompact", "SessionEnd"])
def test_archives_without_output(name, transcript, home):
    assert hook(name, transcript) is None
    assert archived() == ["Plan the launch budget", "The budget is 4,200 euros."]
    assert logged(home) == []


def test_a_session_from_start_to_compaction(transcript, home):
    hook("Stop", transcript)
    first = hook("SessionStart", transcript, source="resume")
    assert "Plan the launch budget" in first
    assert "resuming after 29 hours" in first
    quiet = hook("UserPromptSubmit", transcript, prompt="go on", cwd="/srv/shop/api")
    assert "launch" not in quiet
    assert len(quiet) < 250
    assert "4,200" not in hook("UserPromptSubmit", transcript, prompt=ASKING)
    compacted = hook("SessionStart", transcript, source="compact")
    assert compacted.index("Plan the launch budget") < compacted.index("Now:")
    assert "The budget is 4,200 euros." in hook("UserPromptSubmit", transcript, prompt=ASKING)
    assert "catching up" not in first
    state = [path.read_text() for path in (home / "data" / "state").rglob("*") if path.is_file()]
    assert state
    assert "budget" not in "".join(state)
    assert logged(home) == []


def test_context_is_limited_to_the_project_unless_configured(transcript, configure):
    hook("Stop", transcript)
    elsewhere = {"session_id": "s2", "cwd": "/srv/bank"}
    assert "launch" not in hook("SessionStart", "none-yet.jsonl", **elsewhere)
    configure(all_projects=True)
    assert "launch" in hook("SessionStart", "none-yet.jsonl", **elsewhere)


def test_its_own_block_is_never_recalled(transcript, home):
    hook("Stop", transcript)
    block = hook("UserPromptSubmit", transcript, prompt=ASKING, session_id="s2")
    attachment = {"type": "hook_additional_context", "content": [block]}
    echo = {"type": "attachment", "uuid": "h1", "timestamp": "2026-12-16T10:02:00Z"}
    write_transcript(home, "s1", json.dumps(echo | {"attachment": attachment}) + "\n")
    hook("Stop", transcript)
    again = hook("UserPromptSubmit", transcript, prompt=ASKING, session_id="s2")
    assert len(archived()) == 3
    assert again.count("4,200") == 1


def test_a_prompt_archives_an_interrupted_turn_but_leaves_itself_to_stop(transcript, home):
    hook("Stop", transcript)
    write_transcript(home, "s1", transcript_line("u2", "Book the venue"))
    hook("UserPromptSubmit", transcript, prompt="Book the venue")
    assert len(archived()) == 2
    write_transcript(home, "s1", transcript_line("u3", "Wait"))
    hook("UserPromptSubmit", transcript, prompt="Wait")
    assert len(archived()) == 4


def test_a_huge_message_is_left_to_a_process_that_archives_it(transcript, home):
    hook("Stop", transcript)
    huge = "word " * 200_000
    write_transcript(home, "s1", transcript_line("a2", huge, role="assistant"))
    with IndexedArchive() as archive:
        assert not archive.archive_transcript(str(transcript), seconds=60, max_bytes=500_000)
    assert len(archived()) == 2
    assert "Now:" in hook("UserPromptSubmit", transcript, prompt=huge)
    deadline = time.monotonic() + 120
    while os.listdir(home / "data" / "state" / "pending") and time.monotonic() < deadline:
        time.sleep(0.1)
    assert huge in archived()
    assert logged(home) == []


def test_leaves_its_work_to_the_holder_of_the_lock(transcript, home):
    with IndexedArchive() as memory:
        with locked(memory.layout):
            hook("SessionEnd", transcript)
            assert "still catching up" in hook("UserPromptSubmit", transcript, prompt=ASKING)
            assert archived() == []
        memory.add([])
    assert len(archived()) == 2
    assert logged(home) == []


def test_stop_waits_for_a_lagging_transcript(transcript, home, monkeypatch):
    monkeypatch.setattr(transcript_tail, "WAIT_SECONDS", 30)
    write_transcript(home, "s1", transcript_line("u2", "Say it again"))
    reply = "The budget is 4,200 euros."
    line = transcript_line("a2", [{"type": "text", "text": reply}], role="assistant")
    threading.Timer(0.2, write_transcript, (home, "s1", line)).start()
    transcript_tail.wait_for_reply(str(transcript), reply)
    assert transcript.read_text().endswith(line)


def test_a_reply_that_never_arrives_is_not_stored_from_the_event(transcript):
    hook("Stop", transcript, last_assistant_message="Never written")
    assert len(archived()) == 2


@pytest.mark.parametrize(
    "stdin",
    [b"", b"\xff\x00\x80" * 99, b"[]", b'{"prompt": "private', b"[" * 100_000, b" " * (33 << 20)],
    ids=["empty", "binary", "list", "torn", "deep", "huge"],
)
def test_bad_input_is_logged_and_exits_0(stdin, home):
    done = subprocess.run([*LMEM, "hook", "--unknown"], input=stdin, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    [fault] = logged(home)
    assert set(fault) == {"ts", "event", "error"}
    assert fault["error"].startswith("the event")
    assert "private" not in fault["error"]


def test_fields_of_the_wrong_kind_are_ignored(home):
    odd = {"session_id": "../\ud83d", "cwd": 7, "prompt": "remember \ud83d\x00 yesterday?"}
    assert "Now:" in hook("UserPromptSubmit", home, **odd)
    assert logged(home) == []


def test_a_broken_config_is_logged(transcript, home):
    (home / "config.json").write_text("{oops")
    assert hook("UserPromptSubmit", transcript, prompt=ASKING) is None
    assert "config.json" in logged(home)[0]["error"]


def test_a_corrupt_index_is_replaced(transcript, home):
    hook("Stop", transcript)
    index = home / "data" / "index" / "index.db"
    index.write_bytes(index.read_bytes()[:4096] + b"\xaa" * 50_000)
    assert "Now:" in hook("UserPromptSubmit", transcript, prompt=ASKING)
    hook("Stop", transcript)
    assert len(archived()) == 2


def test_a_data_folder_that_cannot_be_written(transcript, home, monkeypatch):
    monkeypatch.setenv("LMEM_DATA_DIR", str(home / "config.json" / "data"))
    assert hook("UserPromptSubmit", transcript, prompt=ASKING) is None


def test_a_closed_pipe_exits_0(transcript):
    reader, writer = os.pipe()
    os.close(reader)
    stdin = event("SessionStart", transcript).encode()
    done = subprocess.run([*LMEM, "hook"], input=stdin, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_gives_up_on_input_that_never_ends(home):
    script = "from lmem_tui.assistant import hook; hook.GIVE_UP_SECONDS = 0.2; hook.run_hook({})"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as process:
        assert process.wait(60) == 0
    assert "gave up" in logged(home)[0]["error"]


def test_the_log_is_bounded_and_quotes_no_unexpected_message(home, monkeypatch):
    monkeypatch.setattr(hook_log, "MAX_LOG_BYTES", 1000)
    for number in range(30):
        hook_log.log_error(None, f"event {number}", KeyError("private words"))
    log = Path(home, "data", "state", "hook.log")
    assert log.stat().st_size <= 1000
    assert "private" not in log.read_text()
    assert logged(home)[-1]["event"] == "event 29"


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [
        (ASKING, "4,200"),
        ("What did we say about the zeppelin am letzten Dienstag?", "Nothing found"),
        ("Where were we? KeyError: 'budget'", "4,200"),
    ],
)
def test_imports_nothing_heavy(prompt, answer, transcript, home):
    (home / "config.json").write_text("{}")
    lmem("sync")
    write_transcript(home, "s1", transcript_line("u2", "And the venue?"))
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "lmem_tui", "hook"],
        input=event("UserPromptSubmit", transcript, prompt=prompt, session_id="s2"),
        capture_output=True,
        encoding="utf-8",
    )
    assert answer in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "apsw" in imported
    assert not imported & {"textual", "numpy", "onnxruntime", "dateparser", "click", "mcp"}


def test_cursor_gets_one_answer_when_it_also_runs_claude_codes_hooks(home, transcript):
    start = json.dumps({"hook_event_name": "sessionStart", "conversation_id": "c1"})
    assert "additional_context" in lmem("hook", stdin=start).stdout
    lmem("setup", "cursor", "--yes")
    assert lmem("hook", stdin=start).stdout == ""
    assert "additional_context" in lmem("--for=cursor", "hook", stdin=start).stdout
    assert hook("SessionStart", transcript)
