"""Whatever is lost or altered is restored, or reported everywhere until the user accepts it."""

import json
import os
import random
import shutil
from itertools import count
from pathlib import Path

import pytest

from indexing.archive.alerts import read_alerts
from indexing.archive.conflicts import copied_name
from indexing.archive.files import WriteError
from indexing.archive.journal import Journal
from indexing.archive.lock import locked
from indexing.archive.paths import ArchivePaths
from indexing.forget.plan import forget, plan_forget
from indexing.index import database
from indexing.indexed_archive import READ_ONLY_NOTE, IndexedArchive
from indexing.ingest.archive_writer import ArchiveWriter
from indexing.memory import Memory
from indexing.originals.store import OriginalStore
from indexing.sources.events import Blob
from tests.archive.histories import (
    append,
    assert_holds_once,
    day_file,
    doctor_problems,
    files_holding,
    open_archive,
    run_killed_at,
    shown,
    speech_texts,
    write_history,
)
from tests.support import lmem, memory_with, message, transcript_line, write_transcript

SYNCTHING = ".sync-conflict-20261216-120000-ABCDEFG"


def edit_unnoticed(path, old, new):
    """Change bytes as a failing disk would, leaving the size and the time as they were."""
    before = path.stat()
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def delete_derived(archive):
    archive.close()
    shutil.rmtree(archive.layout.index)
    shutil.rmtree(archive.layout.state)


def alert_keys(archive):
    return [alert.key for alert in read_alerts(archive.layout)]


def synced(home, **shape):
    texts, archive = write_history(home, **shape), IndexedArchive()
    archive.sync()
    return archive, texts


def test_a_flipped_letter_is_reported_everywhere_until_it_is_accepted():
    archive = memory_with(message("red door"), message("other"))
    edit_unnoticed(day_file(archive), b"red", b"rad")
    delete_derived(archive)
    lmem("index", "--rebuild")
    shutil.rmtree(Path(archive.layout.root, "alerts"))
    assert "2026-12-16.jsonl is not as it was written" in lmem("doctor", code=1).stdout
    assert "1 line lost or altered" in lmem("export").stderr
    for command in (("recall", "door"), ("sync",)):
        done = lmem(*command, "--json")
        assert done.stderr.count("1 line lost or altered") == 1
        assert any("1 line lost or altered" in note for note in json.loads(done.stdout)["notes"])
    assert "Accepted" in lmem("doctor", "--accept").stderr
    archive.reindex(rebuild=True)
    assert_holds_once(archive, ["rad door", "other"])


def test_putting_the_file_back_or_importing_a_backup_resolves_it(tmp_path):
    archive = memory_with(message("red door"), message("other"))
    whole = day_file(archive).read_bytes()
    lmem("backup", tmp_path / "a.tar.gz")
    day_file(archive).write_bytes(whole.replace(b"red", b"green"))
    assert archive.catch_up().notes
    day_file(archive).write_bytes(whole.replace(b"\n", b"\r\n"))
    assert archive.catch_up().notes == []
    day_file(archive).unlink()
    assert "is gone, with 2 lines" in archive.catch_up().notes[0]
    archive.import_paths([str(tmp_path / "a.tar.gz")])
    assert_holds_once(archive, ["red door", "other"])


@pytest.mark.parametrize("kept", ["source", "original"])
def test_any_flipped_byte_is_restored_and_the_altered_version_kept(home, kept):
    archive, _ = synced(home, sessions=2)
    if kept == "original":
        shutil.rmtree(home / ".claude")
    else:
        shutil.rmtree(archive.layout.originals)
        Memory().maintenance.accept_damage()
    path, rng = day_file(archive, "2026-12-01"), random.Random(5)

    def content():
        return sorted((m.id, m.ts, m.text, m.role, m.session, m.project) for m in shown(archive))

    right, whole = content(), path.read_bytes()
    checksums = Path(archive.layout.root, "checksums", "2026-12-01.sum")
    sums = checksums.read_bytes()
    for place in rng.sample(range(len(whole) - 1), 40):
        altered = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        path.write_bytes(altered)
        checksums.write_bytes(sums)
        archive.catch_up(sync=False)
        assert content() == right, altered[max(0, place - 20) : place + 20]
        assert doctor_problems(archive) == [], altered[max(0, place - 20) : place + 20]
        held = b"".join(p.read_bytes() for p in (path, *Path(archive.layout.torn).glob("*")))
        assert all(line in held for line in altered.split(b"\n"))


def test_forget_raises_no_alert_and_clears_none():
    archive = memory_with(message("pin 4711 and 9876"), message("red door"), message("gone"))
    Journal(archive.layout, "marks").add(archive.settings.now(), {"text": "pin 4711"})
    forget(archive, plan_forget(archive, text="4711"))
    assert doctor_problems(archive) == []
    edit_unnoticed(day_file(archive), b"red", b"rad")
    forget(archive, plan_forget(archive, text="9876"))
    assert "1 line lost or altered" in archive.catch_up().notes[0]
    edit_unnoticed(day_file(archive), b"pin", b"pan")
    assert "2 lines lost or altered" in archive.reindex(rebuild=True).notes[0]


def test_a_journal_that_lost_an_event():
    archive = memory_with(message("one"))
    journal = Journal(archive.layout, "marks")
    journal.add(archive.settings.now(), {"text": "a"}, {"text": "b"})
    assert archive.catch_up().notes == []
    Path(journal.path).write_bytes(journal.lines()[0] + b"\n")
    assert "marks.jsonl is not as it was written" in archive.catch_up().notes[0]
    append(journal.path, "oops\n")
    append(day_file(archive), "oops\n")
    Memory().maintenance.accept_damage()
    assert doctor_problems(archive) == []
    assert len(files_holding(archive, "oops")) == 2
    os.unlink(journal.path)
    delete_derived(archive)
    assert "marks.jsonl is gone, with 1 line" in IndexedArchive().catch_up().notes[0]
    Memory().maintenance.accept_damage()
    assert doctor_problems(archive) == []


def test_a_lost_attachment_is_reported():
    archive, blob = IndexedArchive(), Blob(b"picture")
    archive.write(lambda writer: writer.take("test", [blob, message("one", blobs=(blob.name,))]))
    Path(archive.layout.blobs, blob.name).unlink()
    assert f"{blob.name} is gone" in archive.catch_up().notes[0]
    archive.write(lambda writer: writer.take("test", [blob]))
    assert alert_keys(archive) == []


def test_an_altered_attachment_is_restored_and_kept(home):
    image = {"type": "base64", "media_type": "image/png", "data": "cGljdHVyZQ=="}
    write_transcript(home, "s1", transcript_line("u1", [{"type": "image", "source": image}]))
    archive = IndexedArchive()
    archive.sync()
    (path,) = Path(archive.layout.blobs).iterdir()
    path.write_bytes(b"pictura")
    assert "was restored" in lmem("doctor", "--repair").stderr
    assert path.read_bytes() == b"picture"
    assert len(files_holding(archive, "pictura")) == 1


ORIGINAL_DAMAGE = {
    "deleted": lambda path, _: path.unlink(),
    "flipped": lambda path, data: path.write_bytes(data[:30] + bytes([data[30] ^ 1]) + data[31:]),
    "halved": lambda path, data: path.write_bytes(data[: len(data) // 2]),
}


@pytest.mark.parametrize("damage", ORIGINAL_DAMAGE)
def test_an_original_is_stored_again_or_reported(home, damage):
    archive, _ = synced(home, sessions=1)
    source, store = write_transcript(home, "s0"), OriginalStore(archive.layout)

    def harm():
        (path,) = Path(archive.layout.originals).rglob("*.zst")
        ORIGINAL_DAMAGE[damage](path, path.read_bytes())
        assert "The original" in doctor_problems(archive)[0].text

    harm()
    assert "was restored" in archive.catch_up().notes[0]
    assert [store.read(original) for original in store.all()] == [source.read_bytes()]
    assert len(list(Path(archive.layout.root).glob("altered/*"))) == (damage != "deleted")
    assert doctor_problems(archive) == []
    harm()
    source.unlink()
    assert "The original" in archive.reindex(rebuild=True).notes[0]
    Memory().maintenance.accept_damage()
    assert doctor_problems(archive) == []


@pytest.mark.parametrize(
    "mark",
    [
        SYNCTHING,
        SYNCTHING + SYNCTHING,
        " (Ana's conflicted copy 2026-12-16)",
        " (Anas in Konflikt stehende Kopie 2026-12-16) (1)",
        " (conflicted copy 2026-12-16 120000)",
        "_conflict-20261216-120000",
        "-DESKTOP-4F2K9",
        "-laptop-2",
        " 2",
    ],
)
def test_conflict_copies_are_known_by_name(mark):
    for name in ("2026-12-16", "forgotten"):
        assert (copied_name(name), copied_name(name + mark)) == (None, name)


def two_sides(folder):
    """Return an archive that holds a secret, and the content of a day and a journal with it."""
    archive = open_archive(folder)
    archive.add([message("pin 4711 here"), message("theirs")])
    journal = Journal(archive.layout, "marks")
    journal.add(archive.settings.now(), {"text": "pin 4711"})
    return archive, day_file(archive).read_bytes(), Path(journal.path).read_bytes()


def test_a_conflict_copy_is_merged_and_cannot_undo_a_forget(tmp_path):
    archive, day, marks = two_sides(tmp_path / "data")
    forget(archive, plan_forget(archive, text="4711"))
    extra = open_archive(tmp_path / "other")
    extra.add([message("only in the copy")])
    torn = day[: day.index(b"4711") + 3] + b"\nnot json\n"
    append(day_file(archive, "2026-12-16 2"), day + day_file(extra).read_bytes() + torn)
    append(Path(archive.layout.journals, f"marks{SYNCTHING}.jsonl"), marks)
    assert len(archive.catch_up().notes) == 2
    assert_holds_once(archive, ["pin [forgotten] here", "theirs", "only in the copy"])
    assert files_holding(archive, "pin 471") == []
    assert files_holding(archive, "not json") == [os.path.join("torn", "2026-12-16.jsonl")]


def test_a_forget_that_lost_the_conflict_still_holds(tmp_path):
    archive, day, marks = two_sides(tmp_path / "data")
    forget(archive, plan_forget(archive, text="4711"))
    journals = Path(archive.layout.journals)
    for path in (day_file(archive), journals / "marks.jsonl", journals / "forgotten.jsonl"):
        path.rename(path.with_stem(path.stem + SYNCTHING))
    append(day_file(archive), day)
    append(journals / "marks.jsonl", marks)
    archive.catch_up()
    assert files_holding(archive, "4711") == []
    assert_holds_once(archive, ["pin [forgotten] here", "theirs"])


def test_a_hook_archives_while_a_forget_is_unfinished(home):
    archive, texts = synced(home, sessions=1)
    forget(archive, plan_forget(archive, text="line0"))
    delete_derived(archive)
    archive = IndexedArchive()
    path = write_transcript(home, "s0", transcript_line("late", "late", session="s0"))
    archive.archive_transcript(str(path), seconds=30)
    assert b'"late"' in day_file(archive).read_bytes()
    shutil.rmtree(home / ".claude")
    archive.sync()
    assert_holds_once(archive, [text.replace("line0", "[forgotten]") for text in [*texts, "late"]])


def test_a_hook_that_fails_says_so_until_the_transcript_is_read(home, monkeypatch):
    archive = IndexedArchive()
    path = write_transcript(home, "s1", transcript_line("u1", "one"))

    def fail(*_):
        raise WriteError("no room")

    with monkeypatch.context() as patch, pytest.raises(WriteError):
        patch.setattr(ArchiveWriter, "append", fail)
        archive.archive_transcript(str(path), seconds=30)
    assert "no room" in read_alerts(archive.layout)[0].text
    archive.sync()
    assert_holds_once(archive, ["one"])


def test_a_transcript_that_is_deleted_while_it_waits_is_reported(home):
    archive = IndexedArchive()
    path = write_transcript(home, "s1", transcript_line("u1", "one"))
    with locked(archive.layout):
        archive.archive_transcript(str(path), seconds=30)
    path.unlink()
    assert f"could not archive all of {path}" in archive.sync().notes[0]


def test_readers_keep_the_old_index_during_a_rebuild(home):
    reader, texts = synced(home)
    before, seen = reader.refresh(), []

    def look(*_):
        with IndexedArchive() as newcomer:
            seen.extend([speech_texts(reader), speech_texts(newcomer)])

    IndexedArchive().reindex(rebuild=True, progress=look)
    assert seen
    assert all(found == texts for found in seen)
    assert reader.refresh() != before
    assert_holds_once(reader, texts)


def test_a_rebuild_replaces_an_index_that_cannot_be_unlinked(home, monkeypatch):
    reader, texts = synced(home)
    reader.catalog.db.execute("DELETE FROM messages").fetchall()
    unlink = os.unlink

    def as_on_windows(path):
        if path == database.index_path(reader.layout):
            raise PermissionError
        unlink(path)

    monkeypatch.setattr(os, "unlink", as_on_windows)
    IndexedArchive().reindex(rebuild=True)
    assert_holds_once(reader, texts)


def test_a_replaced_day_alone_is_indexed_again(home):
    archive, texts = synced(home)
    inode, path = archive.refresh()[0], day_file(archive, "2026-12-02")
    path.write_bytes(b"".join(reversed(path.read_bytes().splitlines(keepends=True))))
    totals = set()
    archive.catch_up(progress=lambda work, done, total: totals.add(total))
    assert (totals, archive.refresh()[0]) == ({path.stat().st_size}, inode)
    assert_holds_once(archive, texts)
    assert archive.catalog.db.execute("SELECT count(*) FROM said('s1')").get == 4


def test_a_version_in_another_day_is_shown_once_its_successor_is_gone():
    archive = memory_with(message("old", id="m1"))
    newer = day_file(archive).read_bytes().replace(b"12-16", b"12-17").replace(b"old", b"new")
    append(day_file(archive, "2026-12-17"), newer)
    archive.catch_up()
    assert speech_texts(archive) == ["new"]
    day_file(archive, "2026-12-17").unlink()
    archive.catch_up()
    assert speech_texts(archive) == ["old"]


@pytest.mark.parametrize("index", ["none", "older"])
def test_a_read_only_archive_is_searched_in_memory(home, monkeypatch, index):
    archive, texts = synced(home)
    archive.catalog.db.pragma("user_version", 1)
    archive.close()
    if index == "none":
        delete_derived(archive)
    monkeypatch.setattr(ArchivePaths, "read_only", lambda _: True)

    def contents():
        return {p: p.is_file() and p.read_bytes() for p in Path(archive.layout.root).rglob("*")}

    before = contents()
    with Memory() as memory:
        assert memory.ingest.catch_up().notes == [READ_ONLY_NOTE]
        assert memory.maintenance.indexed_count() == len(texts)
        assert memory.search.recall("s1 line2").hits[0].message.text == texts[6]
    assert contents() == before


def killed_at_each_step(prepared, tmp_path, *command):
    """Yield a copy of a data folder for each step at which the command can be killed."""
    for step in count():
        folder = shutil.copytree(prepared, tmp_path / str(step))
        died = run_killed_at(step, "--data-dir", folder, *command)
        with open_archive(folder) as archive:
            yield archive
        if not died:
            assert step > 3
            return


def test_a_rebuild_killed_at_each_step_leaves_a_whole_index(home, tmp_path):
    archive, texts = synced(home, sessions=1)
    archive.close()
    command = ("--no-sync", "index", "--rebuild")
    for copy in killed_at_each_step(archive.layout.root, tmp_path, *command):
        assert speech_texts(copy) == texts
        copy.reindex()
        assert_holds_once(copy, texts)
        assert not list(Path(copy.layout.index).glob("index.db.*"))


def test_a_merge_and_a_recovery_killed_at_each_step_are_finished(home, tmp_path):
    archive, texts = synced(home, sessions=2, lines=2)
    archive.add([message("only in the copy")])
    archive.close()
    day_file(archive).rename(day_file(archive, "2026-12-16" + SYNCTHING))
    edit_unnoticed(day_file(archive, "2026-12-01"), b"{", b"?")
    os.utime(day_file(archive, "2026-12-01"))
    for copy in killed_at_each_step(archive.layout.root, tmp_path, "sync"):
        copy.sync()
        assert sorted(speech_texts(copy)) == sorted([*texts, "only in the copy"])
        assert alert_keys(copy) == []
        assert files_holding(copy, '?"ts"')
