"""Backing up, restoring and merging."""

import gzip
import io
import json
import shutil
import subprocess
import tarfile
from hashlib import sha256
from pathlib import Path

import pyrage
import pytest
from msgspec.structs import replace

from indexing.archive.backup import write_backup
from indexing.archive.journal import Journal
from indexing.archive.paths import FORMAT
from indexing.forget.plan import forget, plan_forget
from indexing.indexed_archive import IndexedArchive
from indexing.originals.store import OriginalStore
from indexing.report import no_progress
from indexing.sources.events import Blob
from tests.archive.histories import (
    day_file,
    doctor_problems,
    files_holding,
    open_archive,
    shown,
    speech_texts,
    stored,
    three_sources,
)
from tests.forget.traces import originals_of
from tests.support import LMEM, lmem, memory_with, message, transcript_line, write_transcript


def packed(memory):
    output = io.BytesIO()
    write_backup(memory.layout, output, None, no_progress)
    return output.getvalue()


def restore(memory, data):
    path = Path(memory.layout.root).parent / "backup"
    path.write_bytes(data)
    return memory.import_paths([str(path)])


def note(memory, text, **fields):
    Journal(memory.layout, "facts").add(memory.settings.now(), {"text": text, **fields})


def notes(memory):
    return sorted(event["text"] for event in Journal(memory.layout, "facts").read())


def contents(memory):
    root = Path(memory.layout.root)
    kept = [path for name in ("main", "blobs", "journals") for path in (root / name).iterdir()]
    return {path.relative_to(root): path.read_bytes() for path in kept}


@pytest.fixture
def full(tmp_path):
    memory, blob = IndexedArchive(), Blob(b"\x89PNG\0", ".png")
    draft = message("draft \ud800", "2026-12-15T10:00:00Z")
    events = [blob, draft, replace(draft, text="final"), message("picture", blobs=(blob.name,))]
    memory.write(lambda writer: writer.take("test", events))
    sources = three_sources(tmp_path, [("11:00:00", "ok"), ("11:00:00", "ok")])
    memory.import_paths([sources["history"], sources["transcript"]])
    note(memory, "likes tea")
    return memory


def test_a_restore_gives_back_every_byte_and_a_second_adds_nothing(full, tmp_path):
    lmem("backup", tmp_path / "b.tar.gz")
    lmem("--data-dir", tmp_path / "new", "import", tmp_path / "b.tar.gz")
    new = open_archive(tmp_path / "new")
    assert contents(new) == contents(full)
    assert (shown(new), doctor_problems(new)) == (shown(full), [])
    assert restore(new, gzip.decompress(packed(full)))[0].added == 0
    assert contents(new) == contents(full)


def test_through_a_pipe_with_a_passphrase(full, tmp_path, monkeypatch):
    monkeypatch.setenv("LMEM_PASSPHRASE", "seven green lamps")
    data = subprocess.run(
        [*LMEM, "backup", "-", "--encrypt"], capture_output=True, check=True
    ).stdout
    assert data.startswith(b"age-encryption.org/v1\n-> scrypt ")
    command = [*LMEM, "--data-dir", tmp_path / "new", "import", "-", "--json"]
    monkeypatch.setenv("LMEM_PASSPHRASE", "wrong")
    refused = subprocess.run(command, input=data, capture_output=True)
    assert refused.returncode == 1
    assert "wrong passphrase" in json.loads(refused.stdout)["problems"][0]["reason"]
    monkeypatch.setenv("LMEM_PASSPHRASE", "seven green lamps")
    subprocess.run(command, input=data, capture_output=True, check=True)
    assert contents(open_archive(tmp_path / "new")) == contents(full)


def test_two_machines_merge_to_the_same(full, tmp_path):
    other = open_archive(tmp_path / "other")
    other.add([replace(shown(full)[0], supersedes=None), message("theirs", "2026-12-18T10:00:00Z")])
    note(other, "likes jam")
    for _ in range(2):
        restore(other, packed(full))
        restore(full, packed(other))
        assert (
            speech_texts(full) == speech_texts(other) == ["final", "picture", "ok", "ok", "theirs"]
        )
        assert notes(full) == notes(other) == ["likes jam", "likes tea"]
    assert restore(other, packed(full))[0].added == restore(full, packed(other))[0].added == 0


@pytest.mark.parametrize("theirs", ["transcript", "lossless", "history"])
@pytest.mark.parametrize("by", ["id", "text"])
def test_what_one_machine_forgot_is_removed_on_the_other(tmp_path, by, theirs):
    sources = three_sources(tmp_path, [("10:00:00", "use Zq7hunter now"), ("10:01:00", "fine")])
    here, there = IndexedArchive(), open_archive(tmp_path / "there")
    here.import_paths([sources["lossless"]])
    there.import_paths([sources[theirs]])
    note(there, "Key Zq7hunter", message_id=shown(there)[0].id)
    old = packed(there)
    what = {"ids": [shown(here)[0].id]} if by == "id" else {"text": "Zq7hunter"}
    forget(here, plan_forget(here, **what))
    restore(there, packed(here))
    restore(here, old)
    for memory in (here, there):
        assert speech_texts(memory) == ["" if by == "id" else "use [forgotten] now", "fine"]
        assert (files_holding(memory, "Zq7hunter"), doctor_problems(memory)) == ([], [])


def test_both_machines_forgot_the_same_text(tmp_path):
    here, there = IndexedArchive(), open_archive(tmp_path / "there")
    note(here, "own words with Zq7hunter")
    here.add([message("use Zq7hunter now")])
    third = open_archive(tmp_path / "third")
    for memory in (there, third):
        restore(memory, packed(here))
    for memory in (here, there):
        forget(memory, plan_forget(memory, text="Zq7hunter"))
    for memory in (there, third):
        restore(memory, packed(here))
        assert speech_texts(memory) == ["use [forgotten] now"]
        assert notes(memory) == ["own words with [forgotten]"]


def with_member(data, name, kind=tarfile.REGTYPE):
    """Return a backup with one more file, and checksums to match."""
    output = io.BytesIO()
    with tarfile.open(fileobj=io.BytesIO(data)) as old, tarfile.open(None, "w:gz", output) as new:
        for member in old:
            content = old.extractfile(member).read()
            if member.name.endswith("SHA256SUMS"):
                extra = tarfile.TarInfo(f"lmem-backup/{name}")
                extra.type = kind
                new.addfile(extra)
                content += f"{sha256().hexdigest()}  {name}\n".encode()
                member.size = len(content)
            new.addfile(member, io.BytesIO(content))
    return output.getvalue()


SPOILED = {
    "cut short": lambda data: data[: len(data) * 3 // 4],
    "last bytes gone": lambda data: data[:-4],
    "a word changed": lambda data: gzip.compress(gzip.decompress(data).replace(b"final", b"fatal")),
    "checksums gone": lambda data: gzip.decompress(data).partition(b"lmem-backup/SHA")[0],
    "a path that leads out": lambda data: with_member(data, "journals/../../out.jsonl"),
    "a link": lambda data: with_member(data, "main/2026-01-01.jsonl", tarfile.SYMTYPE),
    "a newer format": lambda data: gzip.decompress(data).replace(
        b'"format":%d' % FORMAT, b'"format":9'
    ),
}


@pytest.mark.parametrize("how", SPOILED)
def test_nothing_is_taken_from_a_damaged_backup(full, tmp_path, how):
    new = open_archive(tmp_path / "new")
    report, barren = restore(new, SPOILED[how](packed(full)))
    assert barren
    assert "nothing was imported" in report.problems[0].reason
    assert (stored(new), notes(new), list(tmp_path.rglob("out.jsonl"))) == ([], [], [])


def test_a_backup_overwrites_only_a_backup(tmp_path):
    memory = memory_with(message("one"))
    (tmp_path / "thesis.txt").write_text("years of work")
    assert "left alone" in lmem("backup", tmp_path / "thesis.txt", code=1).stderr
    shutil.rmtree(memory.layout.index)
    (tmp_path / "b").write_bytes(packed(open_archive(tmp_path / "empty")))
    assert "Saved 1 day" in lmem("backup", tmp_path / "b").stdout


def test_a_piped_backup_applies_its_forget_log(tmp_path):
    memory = memory_with(message("pin 73914"), message("keep"))
    forget(memory, plan_forget(memory, text="73914"))
    backup = subprocess.run([*LMEM, "backup", "-"], capture_output=True, check=True).stdout
    other = open_archive(tmp_path / "other")
    other.add([message("pin 73914")])
    command = [*LMEM, "--data-dir", other.layout.root, "import", "-"]
    subprocess.run(command, input=backup, capture_output=True, check=True)
    assert speech_texts(other) == ["pin [forgotten]", "keep"]
    assert files_holding(other, "73914") == []


def test_a_backup_holds_the_originals_and_merges_them(home, tmp_path):
    source = write_transcript(home, "s1", transcript_line("u1", "first of a longer talk"))
    memory, other = IndexedArchive(), open_archive(tmp_path / "other")
    memory.sync()
    early = packed(memory)
    write_transcript(home, "s1", transcript_line("u2", "second"))
    memory.sync()
    for data in (early, packed(memory), early):
        restore(other, data)
    assert originals_of(other) == {"s1.jsonl": source.read_bytes()}
    assert len(OriginalStore(other.layout).all()) == 1


@pytest.mark.parametrize("options", [(), ("--encrypt",)])
def test_the_last_copy_of_a_day_is_not_replaced(tmp_path, monkeypatch, options):
    monkeypatch.setenv("LMEM_PASSPHRASE", "seven green lamps")
    memory = memory_with(message("lost", "2026-03-02T10:00:00Z"), message("pin 73914"))
    backup = ("backup", tmp_path / "b", *options)
    lmem(*backup)
    forget(memory, plan_forget(memory, text="73914"))
    lmem(*backup)  # forgetting is no loss
    saved = (tmp_path / "b").read_bytes()
    day_file(memory, "2026-03-02").unlink()
    assert "archive: 2026-03-02: 1 of" in lmem(*backup, code=1).stderr
    assert (tmp_path / "b").read_bytes() == saved
    lmem("import", tmp_path / "b")
    assert "Saved 2 days" in lmem(*backup).stdout


def test_an_empty_archive_replaces_a_backup_only_by_force(full, tmp_path):
    (tmp_path / "b").write_bytes(packed(full))
    backup = ("--data-dir", tmp_path / "empty", "--no-sync", "backup", tmp_path / "b")
    refusal = lmem(*backup, code=1).stderr
    assert all(x in refusal for x in ("2026-12-15", "journals/facts", "attachment", "original of"))
    assert "Saved 0 days" in lmem(*backup, "--force").stdout


def test_encrypted_for_a_public_key(full, tmp_path, monkeypatch):
    identity, path = pyrage.x25519.Identity.generate(), tmp_path / "b.age"
    assert "not a public key" in lmem("backup", path, "--recipient", identity, code=1).stderr
    backup = ("backup", path, "--recipient", identity.to_public())
    lmem(*backup)
    assert gzip.decompress(pyrage.decrypt(path.read_bytes(), [identity])).startswith(
        b"lmem-backup/"
    )
    restoring = ("--data-dir", tmp_path / "new", "import", path)
    assert "LMEM_IDENTITY" in lmem(*restoring, code=1).stderr
    # Without the key the backup cannot be compared, so a known loss is enough to keep it.
    saved, before = path.read_bytes(), contents(full)
    day_file(full, "2026-12-15").unlink()
    assert "2026-12-15" in lmem(*backup, code=1).stderr
    assert path.read_bytes() == saved
    (tmp_path / "key").write_text(f"# made up\n{identity}\n")
    monkeypatch.setenv("LMEM_IDENTITY", str(tmp_path / "key"))
    lmem(*restoring)
    assert contents(open_archive(tmp_path / "new")) == before


def test_different_words_forgotten_from_one_fact_converge(tmp_path):
    here, there = IndexedArchive(), open_archive(tmp_path / "there")
    note(here, "Zq7one and Zq7two")
    restore(there, packed(here))
    forget(here, plan_forget(here, text="Zq7one"))
    forget(there, plan_forget(there, text="Zq7two"))
    ours, theirs = packed(here), packed(there)
    restore(here, theirs)
    restore(there, ours)
    assert notes(here) == notes(there) == ["[forgotten]"]
