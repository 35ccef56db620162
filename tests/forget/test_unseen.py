"""A forgotten text stays out of what its `forget` never saw, and cut copies are not doubled."""

import json
import shutil
from pathlib import Path

import pytest

from indexing.archive.paths import ArchivePaths
from indexing.settings import load_settings
from indexing.sources.events import Blob
from tests.exchange.machines import Machine
from tests.forget.traces import files_with
from tests.originals.helpers import configure, given_back, messages, stored_files
from tests.support import lmem, memory_with, message, transcript_line, write_transcript

SECRET = "zq7-made-up-token"


@pytest.fixture
def a(tmp_path):
    return Machine(tmp_path, "laptop")


@pytest.fixture
def b(tmp_path):
    return Machine(tmp_path, "desktop")


def data_folder():
    return Path(load_settings().data_dir)


def test_forget_receives_first_and_sends_nothing_until_it_is_done(a, b):
    a.sync()
    b.say(f"only the desktop said {SECRET}")
    b.sync()
    a.say(f"the laptop said {SECRET}", second=1)
    lmem(*a.enter(), "forget", "--text", SECRET, stdin="n\n", code=1)
    assert files_with(a.subfolder(), SECRET) == []
    lmem(*a.enter(), "forget", "--yes", "--text", SECRET)
    b.sync()
    assert b.texts() == ["only the desktop said [forgotten]", "the laptop said [forgotten]"]
    assert files_with(a.data, SECRET) == files_with(b.data, SECRET) == []
    assert files_with(a.folder, SECRET) == []


def test_a_peer_also_cuts_its_earlier_messages_that_it_had_not_sent(a, b):
    a.say(f"both have {SECRET}")
    a.sync()
    b.sync()
    b.say(f"unsent {SECRET}", second=1)
    a.forget(text=SECRET)
    a.sync()
    b.say(f"a day later {SECRET}", day=18)
    for machine in (b, a, b):
        machine.sync()
    expected = ["both have [forgotten]", "unsent [forgotten]", f"a day later {SECRET}"]
    assert a.texts() == b.texts() == expected
    for folder in (a.data, b.data, a.folder):
        assert files_with(folder, f"unsent {SECRET}") == []
    assert b.sync().behind == []


def test_a_peer_keeps_single_lines_of_a_forgotten_text_and_quotes_of_a_forgotten_message(a, b):
    a.say("+first made-up line\n+second made-up line")
    a.say("a sentence to forget", second=1)
    a.say("<system-reminder>a sentence to forget</system-reminder>", second=2, isMeta=True)
    a.sync()
    kept = ["only the first made-up line", "you wrote a sentence to forget"]
    for second, text in enumerate(kept, 3):
        b.say(text, second=second)
    b.sync()
    a.forget(text="first made-up line\nsecond made-up line")
    a.forget(ids=[a.messages()[1].id])
    for machine in (a, b, a):
        machine.sync()
    assert a.texts()[-2:] == b.texts()[-2:] == kept
    assert files_with(b.data, "second made-up line") == []


def test_a_backup_loses_the_text_also_in_messages_that_only_it_has(a, b, tmp_path):
    for machine in (a, b):
        machine.say(f"both have {SECRET}", session="s")
    b.say(f"only the backup has {SECRET}", second=1)
    lmem(*b.enter(), "backup", tmp_path / "old.tar.gz")
    a.forget(text=SECRET)
    lmem(*a.enter(), "import", tmp_path / "old.tar.gz")
    assert a.texts() == ["both have [forgotten]", "only the backup has [forgotten]"]
    assert files_with(a.data, SECRET) == []


@pytest.mark.parametrize("state", ["no metadata", "no metadata, source away", "deleted", "off"])
def test_a_text_that_no_message_holds_stays_out_of_an_original_gained_later(home, state):
    configure(originals={"enabled": state != "off"})
    hidden = transcript_line("u1", "edit it", toolUseResult={"originalFile": SECRET})
    path = write_transcript(home, "s1", hidden)
    lmem("sync")
    for stored in stored_files():
        stored.unlink() if state == "deleted" else stored.write_bytes(stored.read_bytes()[:-3])
    write_transcript(home, "s2", transcript_line("u2", f"it is {SECRET}", session="s2"))
    lmem("import", path.with_name("s2.jsonl")) if state != "off" else lmem("sync")
    away = path.rename(home / "away") if state.endswith("away") else path
    lmem("--no-sync", "forget", "--yes", "--text", SECRET)
    away.rename(path)
    configure()
    write_transcript(home, "s1", transcript_line("u3", "more"))
    lmem("sync")
    assert "more" in [m.text for m in messages()]
    assert files_with(data_folder(), SECRET) == []


def test_conflict_copies_of_an_attachment_and_of_the_index_go():
    blob = Blob(b"a made-up picture", ".png")
    memory_with(message(SECRET, blobs=(blob.name,))).close()
    paths, mark = ArchivePaths(str(data_folder())), ".sync-conflict-20261216-120000-ABCDEFG"
    Path(paths.blobs).mkdir(exist_ok=True)
    for name in (blob.name, blob.name.replace(".png", f"{mark}.png")):
        Path(paths.blobs, name).write_bytes(blob.data)
    Path(paths.index, f"index{mark}.db").write_text(SECRET)
    lmem("forget", "--yes", "--id", messages()[0].id)
    assert files_with(paths.root, SECRET) == files_with(paths.root, "made-up picture") == []


def codex_rollout(home, *texts):
    """Write a made-up rollout. Its lines have no ids, and share one time."""
    session, ts = "019e0000-0000-7000-8000-000000000001", "2026-12-16T10:00:00.100Z"
    items = [("session_meta", {"id": session, "timestamp": ts, "cwd": str(home)})]
    for text in texts:
        content = [{"type": "input_text", "text": text}]
        items.append(("response_item", {"type": "message", "role": "user", "content": content}))
    path = home / f".codex/sessions/2026/12/16/rollout-2026-12-16T10-00-00-{session}.jsonl"
    path.parent.mkdir(parents=True)
    lines = (json.dumps({"timestamp": ts, "type": kind, "payload": x}) for kind, x in items)
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


@pytest.mark.parametrize("by", ["text", "id"])
def test_a_transcript_that_is_put_back_cut_adds_no_message(home, by):
    path = codex_rollout(home, f"the key is {SECRET} here", "an innocent line")
    lmem("sync")
    what = SECRET if by == "text" else messages()[0].id
    lmem("forget", "--yes", f"--{by}", what)
    before = [(m.id, m.text) for m in messages()]
    assert before[-1][1] == "an innocent line"
    (cut,) = given_back().values()
    path.write_bytes(cut)
    shutil.rmtree(data_folder() / "index")
    lmem("sync")
    assert [(m.id, m.text) for m in messages()] == before


def test_a_message_that_lost_a_word_keeps_the_rest_when_its_twin_is_forgotten(home):
    text = f"read the made-up file and use {SECRET} for it"
    lines = (transcript_line(f"u{n}", text, f"2026-12-16T10:00:0{n}.000Z") for n in range(2))
    write_transcript(home, "s1", *lines)
    lmem("forget", "--yes", "--text", SECRET)
    lmem("forget", "--yes", "--id", messages()[0].id)
    (data_folder() / "repair.json").unlink()
    lmem("sync")
    assert [m.text for m in messages()] == ["", text.replace(SECRET, "[forgotten]")]
    assert b"".join(given_back().values()).count(b"read the made-up file") == 1


def test_forgetting_a_result_leaves_its_calls_argument_in_the_original(home):
    subject = "Sow the made-up beans"
    call = {
        "type": "tool_use",
        "id": "toolu_1",
        "name": "TaskCreate",
        "input": {"subject": subject},
    }
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": f"Created: {subject}"}
    kept = transcript_line("u1", [call], role="assistant")
    write_transcript(home, "s1", kept, transcript_line("u2", [result], "2026-12-16T10:00:01.000Z"))
    lmem("sync")
    lmem("forget", "--yes", "--id", messages()[-1].id)
    (original,) = given_back().values()
    assert original.startswith(kept.encode())
    assert b"Created" not in original


@pytest.mark.parametrize("by", ["text", "id"])
@pytest.mark.parametrize("number", range(3))
def test_a_repair_doubles_nothing_where_ids_hash_earlier_text(tmp_path, by, number):
    lines = ["# aider chat started at 2026-12-16 10:00:00", "> Aider made-up start 0 zq0zq0  "]
    lines += ["#### a question 1 zq1zq1  ", "An answer 2 zq2zq2.", "#### thanks  ", "Welcome."]
    (path := tmp_path / ".aider.chat.history.md").write_text("\n\n".join(lines) + "\n")
    lmem("import", path)
    word = f"zq{number}zq{number}"
    what = word if by == "text" else next(m.id for m in messages() if word in m.text)
    lmem("forget", "--yes", f"--{by}", what)
    before = [(m.id, m.session, m.text) for m in messages()]
    (data_folder() / "repair.json").unlink()
    lmem("sync")
    assert [(m.id, m.session, m.text) for m in messages()] == before
