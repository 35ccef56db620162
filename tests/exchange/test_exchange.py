"""Exchanging through one shared folder."""

import base64
import json
import os
import random
import shutil
import subprocess
import threading
import time

import pytest
from msgspec.structs import replace

from indexing.archive.lock import locked
from indexing.errors import LmemError
from indexing.exchange import folder as folder_module
from indexing.exchange import pieces
from indexing.exchange.packets import Packet, PieceHeader, encode_packet
from indexing.originals.store import Original
from indexing.records import dumps
from tests.archive.histories import run_killed_at
from tests.exchange.machines import Machine, contents, files_holding
from tests.support import LMEM, archive_of, lmem, message

PICTURE = b"\x89PNG made-up picture bytes"


@pytest.fixture
def a(tmp_path):
    return Machine(tmp_path, "laptop")


@pytest.fixture
def b(tmp_path):
    return Machine(tmp_path, "desktop")


def total_size(folder):
    return sum(map(len, contents(folder).values()))


def test_the_command_exchanges_and_warns_once(a, b):
    transcript = a.say("ship on friday")
    first = lmem(*a.enter(), "sync", "--with", a.folder)
    assert "unencrypted" in first.stderr
    assert "Sent 1 message" in first.stdout
    assert "unencrypted" not in lmem(*a.enter(), "sync", "--with", a.folder).stderr
    report = json.loads(lmem(*b.enter(), "sync", "--with", b.folder, "--json").stdout)
    assert (report["added"], report["sent"]) == (1, 0)
    assert [(m.text, m.machine) for m in b.messages()] == [("ship on friday", "laptop")]
    assert list(b.originals().values()) == [transcript.read_bytes()]


def test_files_only_grow_and_a_new_line_costs_only_itself(a, b):
    a.say(random.Random(0).randbytes(300_000).hex())
    a.sync(), b.sync()
    before = contents(a.folder)
    a.sync(), b.sync()
    assert contents(a.folder) == before
    transcript = a.say("one more", second=1)
    a.sync(), b.sync()
    after = contents(a.folder)
    assert all(after[path].startswith(data) for path, data in before.items())
    assert total_size(a.folder) - sum(map(len, before.values())) < 2000
    assert list(b.originals().values()) == [transcript.read_bytes()]


def test_an_original_waits_for_all_its_pieces(a, b, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "TARGET_PACKET_BYTES", 100)
    monkeypatch.setattr(folder_module, "_SEGMENT_BYTES", 1)
    transcript = a.say("a line that is cut into several pieces")
    a.sync()
    _, *parts = sorted(a.subfolder().glob("content-*"))
    assert len(parts) == 3
    for part in parts:
        part.rename(tmp_path / part.name)
    for part in (parts[2], parts[0], parts[1]):
        assert b.originals() == {}
        (tmp_path / part.name).rename(part)
        b.sync()
    assert list(b.originals().values()) == [transcript.read_bytes()]


def test_a_lost_day_file_comes_back_from_the_folder(a, b):
    a.say("only in the folder now")
    b.configure(originals={"enabled": False})
    a.sync(), b.sync()
    (b.data / "main" / "2026-12-17.jsonl").unlink()
    b.sync()
    assert b.texts() == ["only in the folder now"]
    assert b.originals() == {}


def test_nothing_is_sent_twice_after_the_caches_are_deleted(a, b):
    a.say("hello")
    a.sync(), b.sync()
    before = contents(a.folder)
    for machine in (a, b):
        shutil.rmtree(machine.data / "index")
        shutil.rmtree(machine.data / "state")
        assert machine.sync().added == 0
    assert contents(a.folder) == before


def test_attachments_travel_and_are_forgotten(a, b):
    source = {
        "type": "base64",
        "media_type": "image/png",
        "data": base64.b64encode(PICTURE).decode(),
    }
    a.say([{"type": "image", "source": source}])
    a.sync(), b.sync()
    assert list(contents(b.data / "blobs").values()) == [PICTURE]
    b.forget(ids=[m.id for m in b.messages()])
    b.sync(), a.sync()
    for place in (a.folder, a.data, b.data):
        assert files_holding(place, "made-up picture") == files_holding(place, source["data"]) == []


def test_forgetting_names_the_machines_that_have_not_complied(a, b):
    b.say("the password is hunter2x")
    b.sync(), a.sync()
    a.forget(text="hunter2x")
    with a.open() as memory:
        (warning,) = memory.exchange.spread_forgetting()
        assert b.subfolder().name in warning
        b.sync()
        a.enter()
        assert memory.exchange.spread_forgetting() == []
        assert files_holding(a.folder, "hunter2x") == []
        shutil.rmtree(a.folder)
        assert "may still hold it" in memory.exchange.spread_forgetting()[0]


def test_the_forget_command_cleans_the_folder_and_names_who_is_behind(a, b):
    a.say("ran the deploy", toolUseResult={"stdout": "token hunter2x"})  # only in the original
    a.sync(), b.sync()
    done = lmem(*a.enter(), "forget", "--text", "hunter2x", "--yes")
    assert b.subfolder().name in done.stderr
    assert files_holding(a.folder, "hunter2x") == []
    b.sync(), a.sync()
    for place in (a.folder, a.data, b.data):
        assert files_holding(place, "hunter2x") == []


def test_two_machines_forget_different_words_of_one_message(a, b):
    a.say("first alpha1x then beta2x and the rest")
    a.say("untouched", second=1)
    a.sync(), b.sync()
    a.forget(text="alpha1x")
    b.forget(text="beta2x")
    for _ in range(2):
        a.sync(), b.sync()
    assert a.texts() == b.texts()
    assert "untouched" in a.texts()
    assert a.originals() == b.originals()
    for place in (a.folder, a.data, b.data):
        assert files_holding(place, "alpha1x") == files_holding(place, "beta2x") == []


def test_a_conflict_copy_of_an_own_file_is_cleaned_too(a):
    a.say("the password is hunter2x")
    a.sync()
    for path in list(a.subfolder().iterdir()):
        shutil.copy(path, path.with_name(f"{path.stem} (conflicted copy).zst"))
    a.forget(text="hunter2x")
    a.sync()
    assert files_holding(a.folder, "hunter2x") == []
    assert files_holding(a.folder, "the password is")


def test_a_deleted_subfolder_is_sent_again_by_the_others(a, b, tmp_path):
    transcript = a.say("from the retired laptop")
    a.sync(), b.sync()
    shutil.rmtree(a.subfolder())
    b.sync()
    new = Machine(tmp_path, "new")
    new.sync()
    assert [(m.text, m.machine) for m in new.messages()] == [("from the retired laptop", "laptop")]
    assert list(new.originals().values()) == [transcript.read_bytes()]


def test_a_machine_replaces_its_damaged_file(a, b):
    a.say("first")
    a.sync()
    (path,) = a.subfolder().glob("content-*")
    data = bytearray(path.read_bytes())
    data[40] ^= 1
    path.write_bytes(data)
    assert "incomplete or damaged" in " ".join(b.sync().notes)
    a.sync(), b.sync()
    assert b.texts() == ["first"]
    assert not path.exists()


def test_an_unmounted_folder_is_left_alone_until_it_returns(a, b, tmp_path):
    a.configure(exchange={"folder": str(a.folder)})
    lmem(*a.enter(), "sync")
    a.folder.rename(tmp_path / "unplugged")
    a.say("said offline")
    assert "is it mounted" in lmem(*a.enter(), "sync", code=1).stderr
    a.folder.mkdir()
    assert "has become empty" in lmem(*a.enter(), "sync", code=1).stderr
    assert list(a.folder.iterdir()) == []
    assert a.texts() == ["said offline"]
    assert "could not exchange" in lmem(*a.enter(), "recall", "offline").stderr
    a.folder.rmdir()
    (tmp_path / "unplugged").rename(a.folder)
    lmem(*a.enter(), "sync")
    assert "could not exchange" not in lmem(*a.enter(), "recall", "offline").stderr
    b.sync()
    assert b.texts() == ["said offline"]


def test_a_folder_that_does_not_answer_is_an_error(a, monkeypatch):
    released, listdir = threading.Event(), os.listdir
    monkeypatch.setattr(folder_module, "ANSWER_SECONDS", 0.05)
    monkeypatch.setattr(
        os, "listdir", lambda path: released.wait() if path == str(a.folder) else listdir(path)
    )
    with pytest.raises(LmemError, match="does not answer"):
        a.sync()
    released.set()


def test_a_cloned_data_folder_with_the_same_name_gets_its_own_subfolder(a, b):
    a.say("before the copy")
    a.sync()
    shutil.copytree(a.data, b.data)
    b.configure(exchange={"machine": "laptop"})
    a.say("only here", second=1)
    b.say("only there", second=2)
    assert "also called laptop" in " ".join(b.sync().notes)
    a.sync(), b.sync()
    assert a.subfolder() != b.subfolder()
    assert a.texts() == b.texts() == ["before the copy", "only here", "only there"]


@pytest.mark.parametrize("strict", ["sender", "receiver", "sender, later"])
def test_left_out_projects_neither_leave_nor_enter(a, b, strict):
    a.say("public words")
    a.say("client-only words", session="nda", second=1, cwd="/srv/nda")
    with a.open() as memory:
        memory.ingest.sync()
        memory.facts.add("a client-only fact", message_id=a.messages()[1].id)
        memory.topics.add("a client-only topic", project="/srv/nda")
    if strict == "sender, later":
        a.sync()
    (b if strict == "receiver" else a).configure(sources={"exclude_projects": ["/srv/nda"]})
    a.sync(), b.sync()
    assert b.texts() == ["public words"]
    assert files_holding(b.data, "client-only") == []
    assert bool(files_holding(a.folder, "client-only")) == (strict == "receiver")


def test_different_texts_of_one_message_converge(a, b):
    for machine, text in ((a, "one wording"), (b, "another, longer wording")):
        with machine.open() as memory:
            memory.ingest.add([message(text, id="same")])
    a.sync(), b.sync(), a.sync()
    assert a.texts() == b.texts() == ["another, longer wording"]
    with a.open() as memory:
        memory.ingest.add([message("corrected", id="same")])
    a.sync(), b.sync()
    assert a.texts() == b.texts() == ["corrected"]


def test_a_peer_cannot_name_files_outside_the_data_folder(a, tmp_path):
    (tmp_path / "private").write_text("not for the folder")
    escape = "../../../private"
    record = replace(message("harmless"), blobs=(escape, "0" * 64 + "/../../../../evil"))
    packets = [
        Packet(1, "journal", "../../../evil", data=b'{"event":"e"}'),
        Packet(
            1, "records", blobs=[(name, 1) for name in record.blobs], data=b"xy" + dumps(record)
        ),
        *(
            Packet(1, "original", piece=PieceHeader(Original(source, path), 0, 0, True))
            for source, path in (("../../../evil", "x"), ("codex", "../evil"), ("codex", "/evil"))
        ),
        Packet(2, "records", data=dumps(message("from the future"))),
    ]
    peer = a.folder / "peer.00000000"
    peer.mkdir(parents=True)
    (peer / "content-1.zst").write_bytes(b"".join(map(encode_packet, packets)))
    assert "newer lmem" in " ".join(a.sync().notes)
    assert a.texts() == ["harmless"]
    assert list(tmp_path.rglob("evil*")) == []
    assert a.originals() == {}
    assert files_holding(a.folder, "not for the folder") == []
    shutil.rmtree(a.subfolder())
    a.subfolder().symlink_to(tmp_path / "home")
    with pytest.raises(LmemError, match="is a link"):
        a.sync()


def eventually(check):
    deadline = time.monotonic() + 60
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_hook_sends_but_never_waits_for_a_stuck_exchange(a):
    a.configure(exchange={"folder": str(a.folder)})
    event = {"hook_event_name": "SessionEnd", "transcript_path": str(a.say("said in a session"))}
    with a.open() as memory, locked(archive_of(memory).layout, "exchange"):
        lmem(*a.enter(), "hook", stdin=json.dumps(event))
        assert not a.folder.exists()
    eventually(lambda: a.folder.exists() and files_holding(a.folder, "said in a session"))
    with a.open() as memory, locked(archive_of(memory).layout, "exchange", wait=60):
        assert "unencrypted" in lmem(*a.enter(), "recall", "session").stderr


def test_watch_sends_and_receives(a, b):
    b.say("from the desktop")
    b.sync()
    a.configure(exchange={"folder": str(a.folder)}, embedding={"enabled": False})
    a.say("from the laptop", second=1)
    command = [*LMEM, *map(str, a.enter()), "watch"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as watch:
        try:
            eventually(lambda: files_holding(a.folder, "from the laptop"))
        finally:
            watch.terminate()
        assert b"unencrypted" in watch.stderr.read()
    assert a.texts() == ["from the desktop", "from the laptop"]


def test_a_kill_at_any_write_loses_nothing_and_still_forgets(tmp_path):
    for step in range(0, 300, 5):
        a, b = (Machine(tmp_path / str(step), name) for name in "ab")
        a.say("keep this, but not hunter2x")
        a.sync(), b.sync()
        b.say("from b", second=1)
        b.forget(text="hunter2x")
        b.sync()
        killed = run_killed_at(step, *a.enter(), "sync", "--with", a.folder)
        if not b.sync().behind:
            assert files_holding(a.folder, "hunter2x") == []
        a.sync()
        assert b.sync().behind == []
        assert a.texts() == b.texts() == ["keep this, but not [forgotten]", "from b"]
        assert a.originals() == b.originals()
        assert files_holding(a.folder, "hunter2x") == files_holding(a.data, "hunter2x") == []
        if not killed:
            break
    assert step > 6 and not killed
