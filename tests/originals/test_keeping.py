"""Sources are kept as they were read, once, and given back exactly."""

import json
import os
import random
import shutil
import zipfile
from itertools import count

import apsw
import pytest
import zstandard

from indexing.errors import ConfigError
from indexing.sources import detect
from tests.archive.histories import run_killed_at
from tests.originals.helpers import (
    configure,
    everything_written,
    given_back,
    import_paths,
    messages,
    open_memory,
    stored_content,
    stored_files,
    sync,
    touch_later,
    zstdcat,
)
from tests.sources.logs import CHATGPT, CODEX, EXAMPLES, MS, at, jsonl, save
from tests.sources.test_opencode import SCHEMA, insert
from tests.support import lmem, transcript_line, write_transcript

S1 = "claude-code/projects/-srv-shop/s1.jsonl"


def noise(seed, size):
    return random.Random(seed).randbytes(size // 2).hex()


def gemini_session(home, turns):
    said = [
        {"id": f"g{n}", "timestamp": at(n), "type": "user", "content": noise(n, 400)}
        for n in range(turns)
    ]
    fields = {"sessionId": "g", "projectHash": "abc", "lastUpdated": at(turns), "messages": said}
    path = save(home / ".gemini/tmp/abc/chats/session.json", fields | {"note": f"note-{turns}."})
    touch_later(path, turns)
    return path


@pytest.mark.parametrize("format", EXAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_format_comes_back_exactly_and_is_stored_once(tmp_path, format, encoding):
    name, content = EXAMPLES[format]
    path = save(tmp_path / "a" / name, content)
    data = path.read_text("utf-8").replace("\n", "\r\n").encode(encoding)
    path.write_bytes(data)
    import_paths(path)
    stored = stored_content()
    import_paths(path, save(tmp_path / "b" / name, data))
    assert list(given_back().values()) == [data]
    assert stored_content() == stored


@pytest.mark.parametrize("size", [100, 5 << 20])
def test_a_growing_file_costs_only_its_new_bytes(home, size):
    path = write_transcript(home, "s1", transcript_line("u0", "first", padding=noise(0, size)))
    sync()
    (stored,) = stored_files()
    before, line = stored.read_bytes(), transcript_line("u1", "second")
    for half in (line[:50], line[50:]):
        write_transcript(home, "s1", half)
        sync()
        assert zstdcat(stored) == path.read_bytes()
    assert stored.read_bytes().startswith(before)
    assert stored.stat().st_size < len(before) + 1000


@pytest.mark.parametrize("size", [100, 5 << 20])
def test_a_line_that_arrives_during_a_read_is_in_neither_or_both(home, monkeypatch, size):
    path = write_transcript(home, "s1", transcript_line("u0", "first", padding="x" * size))
    before, run_reader = path.read_bytes(), detect.run_reader

    def growing(spec, source):
        write_transcript(home, "s1", transcript_line("u1", "late"))
        return run_reader(spec, source)

    monkeypatch.setattr(detect, "run_reader", growing)
    sync()
    assert ([m.text for m in messages()], given_back()) == (["first"], {S1: before})


def test_a_truncated_or_rewritten_file_keeps_what_was_there(home):
    lines = [transcript_line(f"u{n}", f"line {n}") for n in range(3)]
    path = write_transcript(home, "s1", *lines)
    first = path.read_bytes()
    sync()
    path.write_text(lines[0])
    sync()
    assert given_back() == {S1: first}
    touch_later(write_transcript(home, "s1", transcript_line("u9", "other")), 1)
    sync()
    assert given_back() == {S1: path.read_bytes(), f"{S1}.earlier-1": first}


def test_a_file_rewritten_after_every_message_takes_linear_space(home):
    for turns in range(1, 25):
        path = gemini_session(home, turns)
        sync()
    content = stored_content()
    assert len(content) < 1.5 * path.stat().st_size
    assert all(f"note-{turns}.".encode() in content for turns in range(1, 25))
    assert given_back()["gemini/abc/chats/session.json"] == path.read_bytes()


def test_a_moved_and_compressed_file_is_stored_once(home):
    path = save(home / ".codex/sessions/2026/rollout-1.jsonl", CODEX)
    sync()
    moved = home / ".codex/archived_sessions/rollout-1.jsonl.zst"
    touch_later(save(moved, zstandard.compress(path.read_bytes())), 1)
    path.unlink()
    sync()
    assert given_back() == {"codex/archived_sessions/rollout-1.jsonl": jsonl(CODEX)}


def test_side_files_and_subagents_belong_to_their_session_even_if_late(home):
    folder = write_transcript(home, "s1", transcript_line("u0", "kumquat")).with_suffix("")
    write_transcript(home, "s2", transcript_line("u1", "other", session="s2"))
    save(folder / "subagents/agent-a.jsonl", transcript_line("a0", "task", agentId="a"))
    sync()
    save(folder / "tool-results/out.txt", b"\xff big output")
    save(folder / "subagents/agent-a.meta.json", '{"agentType": "Explore"}')
    sync()
    sides = ["tool-results/out.txt", "subagents/agent-a.jsonl", "subagents/agent-a.meta.json"]
    expected = {f"{S1[:-6]}/{name}": (folder / name).read_bytes() for name in sides}
    assert given_back("kumquat") == expected | {S1: folder.with_suffix(".jsonl").read_bytes()}


def test_files_with_no_message_are_kept_but_not_unknown_or_account_files(home, tmp_path):
    empty = write_transcript(home, "s1", '{"type": "file-history-snapshot", "messageId": "m"}\n')
    sync()
    save(tmp_path / "in/auth.json", {"ts": at(0), "role": "user", "text": "token"})
    unknown = save(tmp_path / "in/notes.jsonl", [{"password": "hunter2"}])
    import_paths(tmp_path / "in")
    import_paths(unknown, format="generic")
    assert given_back() == {S1: empty.read_bytes()}


def test_a_database_keeps_each_sessions_rows_and_nothing_else(home):
    path = home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True)
    database = apsw.Connection(str(path))
    database.execute(f"{SCHEMA} CREATE TABLE account (token)").fetchall()
    insert(database, "account", "login-token")
    for name in ("one", "two"):
        insert(database, "session", name, None, "/srv/shop", "Title", MS)
        insert(database, "message", f"m-{name}", name, MS, MS, {"role": "user"})
        insert(database, "part", f"p-{name}", f"m-{name}", name, MS, {"type": "text", "text": name})
    database.close()
    sync()
    (rows,) = given_back("two").values()
    assert [json.loads(row)["row"]["id"] for row in rows.splitlines()] == ["two", "m-two", "p-two"]
    assert b"login-token" not in everything_written()


def test_web_exports_keep_each_conversation_once_and_come_back_whole(tmp_path):
    second = json.loads(json.dumps(CHATGPT[0]).replace('"c1"', '"c2"').replace("Jokes", "Puns"))
    exports = [json.dumps(CHATGPT).encode(), json.dumps([second, *CHATGPT]).encode()]
    for number, content in enumerate(exports):
        with zipfile.ZipFile(tmp_path / f"{number}.zip", "w") as archive:
            archive.writestr("conversations.json", content)
            archive.writestr("file-Ab1-cat.png", b"a picture")
            archive.writestr("user.json", '{"email": "made-up@example.com"}')
        import_paths(tmp_path / f"{number}.zip")
    assert [stored_content().count(text) for text in (b"Jokes", b"Puns", b"a picture")] == [1, 1, 1]
    assert sorted(given_back().values()) == sorted([*exports, b"a picture"])


def test_a_pipe_and_the_export_command(tmp_path):
    line = transcript_line("u0", "piped")
    lmem("import", "-", stdin=line)
    lmem("export", "--format", "original", code=2)
    lmem("export", "piped", "--format", "original", "-o", tmp_path / "out")
    assert [path.read_text() for path in (tmp_path / "out").rglob("*") if path.is_file()] == [line]


def test_a_torn_last_frame_is_cut_off(home):
    path = write_transcript(home, "s1", transcript_line("u0", "first"))
    sync()
    (stored,) = stored_files()
    with stored.open("ab") as file:
        file.write(zstandard.compress(os.urandom(9000))[:-7])
    assert given_back() == {S1: path.read_bytes()}
    write_transcript(home, "s1", transcript_line("u1", "second"))
    sync()
    assert zstdcat(stored) == path.read_bytes()


def test_a_damaged_original_is_replaced_by_an_import(home):
    path = write_transcript(home, "s1", transcript_line("u0", noise(0, 2000)))
    sync()
    (stored,) = stored_files()
    data = bytearray(stored.read_bytes())
    data[500] ^= 1
    stored.write_bytes(data)
    with open_memory() as memory:
        assert memory.ingest.export_originals(str(home / "out")).damaged
    import_paths(path)
    assert given_back() == {S1: path.read_bytes()}


def test_a_kill_at_any_step_leaves_no_record_without_its_original(home, tmp_path):
    """One sync creates, appends to, moves and reduces an original."""
    start = tmp_path / "start"
    grown = write_transcript(home, "s1", transcript_line("u0", "first"))
    moved = save(home / ".codex/sessions/rollout-1.jsonl", CODEX)
    for turns in (4, 5, 6):
        gemini_session(home, turns)
        sync(start)
    rewritten = gemini_session(home, 7)
    write_transcript(home, "s1", transcript_line("u1", "appended-line"))
    created = write_transcript(home, "s2", transcript_line("u2", "created-line", session="s2"))
    (home / ".codex/archived_sessions").mkdir()
    moved = moved.rename(home / ".codex/archived_sessions" / moved.name)
    for step in count():
        folder = shutil.copytree(start, tmp_path / str(step))
        died = run_killed_at(step, "--data-dir", folder, "sync")
        days = b"".join(path.read_bytes() for path in (folder / "main").iterdir())
        kept = b"".join(given_back(folder=folder).values())
        assert b"note-6." in kept
        assert all(text in kept for text in (b"appended-line", b"created-line") if text in days)
        sync(folder)
        back = list(given_back(folder=folder).values())
        assert [back.count(p.read_bytes()) for p in (grown, created, moved, rewritten)] == [1] * 4
        if not died:
            break
    assert step > 8


def test_originals_can_be_turned_off_and_on(home):
    path = write_transcript(home, "s1", transcript_line("u0", "first"))
    configure(originals={"enabled": False})
    sync()
    assert (len(messages()), stored_files()) == (1, [])
    configure()
    sync()
    assert given_back() == {S1: path.read_bytes()}


@pytest.mark.parametrize("pattern", ["/srv/private", "private", "/srv/priv*"])
def test_a_left_out_project_is_nowhere(home, pattern):
    configure(sources={"exclude_projects": [pattern]})
    write_transcript(home, "s1", transcript_line("u0", "public"))
    line = transcript_line("u1", "plumbago", session="s2", cwd="/srv/private/api")
    hooked = write_transcript(home, "s2", line)
    save(hooked.with_suffix("") / "tool-results/out.txt", "plumbago")
    save(home / ".claude/paste-cache/abc.txt", "plumbago")
    paste = {"1": {"contentHash": "abc"}}
    prompts = [
        {"display": "typed", "timestamp": MS, "project": "/srv/shop"},
        {"display": "plumbago [Pasted text #1]", "timestamp": MS, "project": "/srv/private"}
        | {"pastedContents": paste},
    ]
    save(home / ".claude/history.jsonl", prompts)
    with open_memory() as memory:
        memory.ingest.archive_transcript(str(hooked), seconds=60)
    sync()
    write_transcript(home, "s2", '{"type": "progress", "data": "plumbago"}\n')
    sync()
    assert sorted(message.text for message in messages()) == ["public", "typed"]
    assert given_back()["claude-code-history/history.jsonl"] == jsonl(prompts[:1])
    assert b"plumbago" not in everything_written()
    configure()
    sync()
    assert "plumbago" in [message.text for message in messages()]


def test_a_left_out_source_is_nowhere(home):
    configure(sources={"exclude": ["Claude Code"]})
    path = write_transcript(home, "s1", transcript_line("u0", "plumbago"))
    save(home / ".claude/history.jsonl", [{"display": "plumbago", "timestamp": MS}])
    save(home / ".codex/sessions/rollout-1.jsonl", CODEX)
    sync()
    assert "sources.exclude" in import_paths(path).notes[0]
    assert {message.source for message in messages()} == {"codex"}
    assert b"plumbago" not in everything_written()
    configure(sources={"exclude": ["claud"]})
    with pytest.raises(ConfigError, match="claude-code"):
        sync()
