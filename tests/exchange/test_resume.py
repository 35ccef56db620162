"""`lmem resume`, with stand-in programs."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import nullcontext
from zlib import crc32

import pytest

from indexing.errors import LmemError
from indexing.exchange.packets import Packet, PieceHeader, encode_packet
from indexing.indexed_archive import IndexedArchive
from indexing.memory import Memory, ResumeCommand
from indexing.originals.store import Original
from lmem_tui.resume import shell_text
from tests.archive.histories import run_killed_at
from tests.exchange.machines import Machine, contents
from tests.sources.samples import Turn, cline, cursor
from tests.support import lmem, message, transcript_line, write_transcript

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-ins are scripts")
SESSION = "3f2a9c10-0000-4000-8000-000000000001"


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """Puts stand-ins, and nothing else, on the PATH. They print their folder and arguments."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("claude", "codex", "opencode"):
        script = "import json, os, sys; print(json.dumps([os.getcwd(), *sys.argv[1:]]))"
        (folder / name).write_text(f"#!{sys.executable}\n{script}\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "it's a $(shop)"
    folder.mkdir()
    return folder


@pytest.fixture
def transcript(home, project):
    """An archived session with a subagent and a side file."""
    line = transcript_line("u1", "fix the cart", session=SESSION, cwd=str(project))
    path = write_transcript(home, SESSION, line)
    agent = transcript_line("a1", "look", session=SESSION, isSidechain=True, cwd=str(project))
    for name, text in (("subagents/agent-1.jsonl", agent), ("tool-results/out.txt", "output")):
        side = path.with_suffix("") / name
        side.parent.mkdir(parents=True)
        side.write_text(text)
    for file in contents(path.parent):
        os.utime(file, (1e9, 1e9))
    lmem("sync")
    return path


def test_it_starts_the_assistant_in_the_sessions_folder(transcript, project, programs):
    before = contents(transcript.parent)
    assert json.loads(lmem("resume", SESSION[:8]).stdout) == [str(project), "--resume", SESSION]
    assert contents(transcript.parent) == before
    (programs / "claude").write_text(f"#!{sys.executable}\nraise SystemExit(7)\n")
    lmem("resume", SESSION, code=7)


def test_a_deleted_session_is_put_back_with_a_new_date(transcript, home):
    before = contents(transcript.parent)
    shutil.rmtree(home / ".claude")
    printed = lmem("resume", SESSION, "--print")
    assert "was deleted" in printed.stderr
    assert not (home / ".claude").exists()
    assert "put back" in lmem("resume", SESSION).stderr
    assert contents(home / ".claude") == before
    assert all(time.time() - path.stat().st_mtime < 3600 for path in before)


def test_it_never_overwrites(transcript):
    side = transcript.with_suffix("") / "tool-results" / "out.txt"
    transcript.unlink()
    side.write_text("newer")
    lmem("resume", SESSION)
    assert transcript.exists()
    assert side.read_text() == "newer"


def test_a_moved_transcript_is_not_put_back_twice(transcript):
    moved = transcript.parent.with_name("-srv-other")
    transcript.parent.rename(moved)
    lmem("--no-sync", "resume", SESSION)
    assert not transcript.parent.exists()


def test_the_printed_command_works_in_a_shell(transcript, project):
    command = lmem("resume", SESSION, "--print").stdout
    done = subprocess.run(["/bin/sh", "-c", command], capture_output=True, check=True)
    assert json.loads(done.stdout) == [str(project), "--resume", SESSION]


def test_powershell_gets_its_own_quoting():
    command = ResumeCommand(("claude", "--resume", "s1"), "C:\\it's $x\u2019 [1]")
    assert shell_text(command, powershell=True) == (
        "Set-Location -LiteralPath 'C:\\it''s $x\u2019\u2019 [1]'; if ($?) { claude --resume s1 }"
    )


@pytest.mark.parametrize("missing", ["folder", "program"])
def test_nothing_is_put_back_if_it_cannot_start(transcript, project, programs, missing):
    transcript.unlink()
    shutil.rmtree(project if missing == "folder" else programs)
    error = lmem("resume", SESSION, code=1).stderr
    assert ("does not exist" if missing == "folder" else "not on the PATH") in error
    assert "lmem show" in error
    assert not transcript.exists()


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("claude-code", "no original"),
        ("opencode", "does not write to its database"),
        ("chatgpt", "https://chatgpt.com/c/gone"),
        ("generic", "cannot be resumed"),
    ],
)
def test_it_says_why_it_cannot_work(source, reason):
    with Memory() as memory:
        memory.ingest.add([message("hello", session="gone", source=source)])
    error = lmem("resume", "gone", code=1).stderr
    assert reason in error
    assert "lmem export" in error


def test_a_database_session_is_resumed_only_while_it_is_there(home):
    path = home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True)
    with sqlite3.connect(path) as database:
        database.executescript(
            "CREATE TABLE session(id, directory, title, parent_id, time_created, time_updated);"
            "CREATE TABLE message(id, session_id, time_created, time_updated, data);"
            "CREATE TABLE part(id, message_id, session_id, time_created, time_updated, data);"
            "INSERT INTO session(id) VALUES ('ses_kept')"
        )
    database.close()
    with Memory() as memory:
        memory.ingest.add(
            message("hi", session=s, source="opencode") for s in ("ses_kept", "ses_x")
        )
    assert json.loads(lmem("resume", "ses_kept").stdout)[1:] == ["--session", "ses_kept"]
    assert "no longer has" in lmem("resume", "ses_x", code=1).stderr


def test_a_link_does_not_lead_outside(transcript, tmp_path):
    shutil.rmtree(transcript.parent)
    (tmp_path / "outside").mkdir()
    transcript.parent.symlink_to(tmp_path / "outside")
    assert "leads outside" in lmem("resume", SESSION, code=1).stderr
    assert contents(tmp_path / "outside") == {}


@pytest.mark.parametrize("path", ["settings.json", "commands/s1.jsonl", "../s1.jsonl", "/s1.jsonl"])
def test_a_peer_cannot_place_files_outside_the_sessions(tmp_path, path):
    machine, data = Machine(tmp_path, "here"), b"{}\n"
    original = Original("claude-code", path, sessions=("s1",), size=len(data), crc=crc32(data))
    packet = Packet(1, "original", piece=PieceHeader(original, 0, 0, True), data=data)
    (machine.folder / "peer.00000000").mkdir(parents=True)
    (machine.folder / "peer.00000000" / "content-1.zst").write_bytes(encode_packet(packet))
    machine.sync()
    with machine.open() as memory:
        memory.ingest.add([message("hello", session="s1")])
    lmem(*machine.enter(), "resume", "s1", code=1)
    assert sorted(path.name for path in machine.home.iterdir()) == ["config.json", "data"]


def test_another_machines_session_is_resumed_here(tmp_path, project):
    there, here = Machine(tmp_path, "there"), Machine(tmp_path, "here")
    path = there.say("fix the cart", session=SESSION, cwd=str(project))
    there.sync(), here.sync()
    lmem(*here.enter(), "resume", here.messages()[0].id[:10])
    assert (here.home / path.relative_to(there.home)).read_bytes() == path.read_bytes()


def test_a_kill_leaves_no_half_file_and_the_next_run_finishes(transcript):
    before = contents(transcript.parent)
    for step in range(60):
        shutil.rmtree(transcript.parent)
        killed = run_killed_at(step, "--no-sync", "resume", SESSION)
        found = contents(transcript.parent)
        assert all(found[path] == data for path, data in before.items() if path in found)
        lmem("--no-sync", "resume", SESSION)
        assert contents(transcript.parent) == before
        if not killed:
            break
    assert step > 3 and not killed


@pytest.mark.parametrize("write", [cursor.write_editor, cline.write_task, cursor.write_cli_store])
def test_a_chat_of_an_editor_has_no_command(home, write):
    write(home, [Turn(0, "why is the cart empty", "Done.")])
    lmem("sync")
    session = lmem("sessions").stdout.split()[0]
    in_editor = write is not cursor.write_cli_store
    result = lmem("resume", session, "--print", code=int(in_editor))
    assert ("only in the editor" in result.stderr) == in_editor
    assert (session in result.stdout) != in_editor
    assert "not on this machine" not in result.stderr
    with Memory() as memory, IndexedArchive() as archive:  # what the browser's `r` copies
        refusal = pytest.raises(LmemError, match="only in the editor")
        with refusal if in_editor else nullcontext():
            assert session in memory.resume.command(archive.catalog.sessions()[0]).arguments[-1]
