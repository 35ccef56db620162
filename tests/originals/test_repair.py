"""A newer reader corrects the archive from its originals; format 1 is migrated."""

import json
import os
import shutil
from itertools import count, permutations

import apsw
import pytest
from msgspec.structs import replace

from indexing.archive.paths import ArchivePaths
from indexing.indexed_archive import IndexedArchive
from indexing.message import WITHDRAWN, Message
from indexing.settings import load_settings
from indexing.sources import detect, registry
from tests.archive.histories import run_killed_at, stored
from tests.originals.helpers import (
    configure,
    day_lines,
    everything_written,
    given_back,
    import_paths,
    messages,
    open_memory,
    stored_files,
    sync,
)
from tests.sources.logs import EXAMPLES, save
from tests.support import lmem, transcript_line, write_transcript
from tests.test_released_formats import FORMAT_1

RUN_READER = detect.run_reader


@pytest.fixture
def upgrade(monkeypatch):
    """Return a function that raises every version, and passes each message through `change`."""

    def install(change, **fields):
        for name, spec in registry.specs().items():
            newer = spec._replace(version=spec.version + 1, **fields)
            monkeypatch.setitem(registry.specs(), name, newer)

        def run_reader(spec, source):
            for event in RUN_READER(spec, source):
                yield from change(event) if isinstance(event, Message) else [event]

        monkeypatch.setattr(detect, "run_reader", run_reader)

    return install


def talk(home, *texts):
    lines = (
        transcript_line(f"u{n}", text, f"2026-12-16T10:00:0{n}.000Z")
        for n, text in enumerate(texts)
    )
    return write_transcript(home, "s1", *lines)


def better(message):
    changes = {
        "<wrapper>typed": {"text": "typed"},
        "by a program": {"role": "system", "kind": "program"},
        "a day early": {"ts": "2026-12-15T10:00:00.000Z"},
        "a command": {"exit_code": 2},
    }
    return [] if message.text == "noise" else [replace(message, **changes.get(message.text, {}))]


TEXTS = ("<wrapper>typed", "by a program", "a day early", "a command", "noise", "unchanged")
CORRECTED = [
    ("a day early", "user", None),
    ("typed", "user", None),
    ("by a program", "system", None),
    ("a command", "user", 2),
    ("unchanged", "user", None),
]


def outline(folder=None):
    return [(m.text, m.role, m.exit_code) for m in messages(folder)]


def test_a_deleted_transcript_is_corrected_by_appending_once(home, upgrade):
    path = talk(home, *TEXTS)
    sync()
    ids, before = {m.id for m in messages()}, day_lines()
    path.unlink()
    upgrade(better)
    sync()
    after = day_lines()
    assert outline() == CORRECTED
    assert {m.id for m in messages()} < ids
    assert set(before) < set(after)
    assert len(after) == len(before) + 5
    os.unlink(ArchivePaths(load_settings().data_dir).repair_state)
    sync()
    with IndexedArchive() as archive:
        archive.reindex(rebuild=True)
    assert (day_lines(), outline()) == (after, CORRECTED)


@pytest.mark.parametrize("format", EXAMPLES)
def test_every_format_reads_the_same_from_its_original(tmp_path, upgrade, format):
    name, content = EXAMPLES[format]
    import_paths(save(tmp_path / "in" / name, content))
    shutil.rmtree(tmp_path / "in")
    before, lines = messages(), day_lines()
    upgrade(lambda message: [message])
    sync()
    assert day_lines() == lines
    upgrade(lambda message: [replace(message, exit_code=7)])
    sync()
    assert [(m.id, m.text, m.exit_code) for m in messages()] == [(m.id, m.text, 7) for m in before]


def test_a_database_is_repaired_from_its_rows(tmp_path, upgrade):
    from tests.sources.test_opencode import MS, SCHEMA, insert

    database = apsw.Connection(str(path := tmp_path / "opencode.db"))
    database.execute(SCHEMA).fetchall()
    insert(database, "session", "s", None, "/srv/shop", "Title", MS)
    insert(database, "message", "m", "s", MS, MS, {"role": "user"})
    insert(database, "part", "p", "m", "s", MS, {"type": "text", "text": "<wrapper>typed"})
    database.close()
    import_paths(path)
    path.unlink()
    upgrade(better)
    sync()
    assert [message.text for message in messages()] == ["Title", "typed"]


def test_blocks_of_one_line_keep_their_order(home, upgrade):
    talk(home, [{"type": "text", "text": text} for text in ("one", "a command", "three")])
    sync()
    upgrade(better)
    sync()
    assert [message.text for message in messages()] == ["one", "a command", "three"]


def test_nothing_is_withdrawn_that_the_original_does_not_hold(home, upgrade):
    configure(originals={"enabled": False})
    path = talk(home, "yes please", "only copy", "yes please")
    sync()
    path.write_text(path.read_text().splitlines(True)[0])
    configure()
    sync()
    upgrade(lambda message: [message])
    sync()
    assert [message.text for message in messages()] == ["yes please", "only copy", "yes please"]


def test_nothing_is_withdrawn_for_a_damaged_original(home, upgrade):
    path = talk(home, *TEXTS)
    sync()
    path.unlink()
    (original,) = stored_files()
    original.write_bytes(original.read_bytes()[:40] + b"?" + original.read_bytes()[41:])
    upgrade(better)
    assert "damaged" in sync().problems[0].reason
    assert len(messages()) == len(TEXTS)


def test_a_withdrawn_record_returns_with_a_later_reader(home, upgrade):
    talk(home, "noise", "unchanged")
    sync()
    upgrade(better)
    sync()
    upgrade(lambda message: [message])
    sync()
    assert [message.text for message in messages()] == ["noise", "unchanged"]


def test_a_record_level_correction_needs_no_original(home, upgrade):
    configure(originals={"enabled": False})
    path = talk(home, "noise", "unchanged")
    sync()
    path.unlink()
    upgrade(better, correct=lambda m: replace(m, kind=WITHDRAWN) if m.text == "noise" else m)
    sync()
    assert [message.text for message in messages()] == ["unchanged"]


def test_a_hook_does_not_repair(home, upgrade):
    path = talk(home, "<wrapper>typed")
    sync()
    upgrade(better)
    write_transcript(home, "s1", transcript_line("u9", "later", "2026-12-16T11:00:00Z"))
    with open_memory() as memory:
        memory.ingest.archive_transcript(str(path), seconds=60)
    assert [message.text for message in messages()] == ["<wrapper>typed", "later"]


def test_forgotten_words_do_not_return_in_a_new_field_or_record(home, upgrade):
    talk(home, "the key is plumbago7 here", "unchanged")
    lmem("forget", "--text", "plumbago7", "--yes")
    upgrade(lambda m: [replace(m, cwd=m.text), replace(m, id=m.id[::-1], text=f"{m.text}!")])
    sync()
    assert len(messages()) == 4
    assert b"plumbago7" not in everything_written()


def test_corrections_converge_in_any_order(home, tmp_path, upgrade):
    path = talk(home, *TEXTS)
    sync(tmp_path / "old")
    shutil.copytree(tmp_path / "old", tmp_path / "repaired")
    upgrade(better)
    sync(tmp_path / "repaired")
    sync(tmp_path / "fresh")
    path.unlink()
    for order in permutations(("old", "repaired", "fresh")):
        merged = tmp_path / "-".join(order)
        for name in order:
            with IndexedArchive(load_settings(str(tmp_path / name))) as archive:
                records = stored(archive)
            with IndexedArchive(load_settings(str(merged))) as archive:
                archive.write(lambda writer, r=records: writer.take("other", r, as_is=True))
        assert outline(merged) == CORRECTED, order


@pytest.fixture
def format_1(tmp_path):
    """A released archive, whose index says that its two transcripts were imported."""
    folder = shutil.copytree(FORMAT_1 / "archive", tmp_path / "format-1")
    imported = shutil.copytree(FORMAT_1 / "transcripts", tmp_path / "imported")
    (folder / "index").mkdir()
    index = apsw.Connection(str(folder / "index/index.db"))
    index.execute("CREATE TABLE cursors (path, size, mark, state)")
    reused = save(imported / "reused.jsonl", transcript_line("x", "never imported"))
    for path in (*imported.iterdir(), reused.with_name("gone.jsonl")):
        index.execute("INSERT INTO cursors VALUES (?, 0, 0, NULL)", (b"\0" + bytes(path),))
    index.close()
    return folder


def assert_migrated(folder):
    assert json.loads((folder / "format.json").read_text()) == {"format": 2}
    assert sorted(map(os.path.basename, given_back(folder=folder))) == sorted(
        os.listdir(FORMAT_1 / "transcripts")
    )
    written = everything_written(folder)
    assert not any(word in written for word in (b"kumquat", b"plumbago", b"never imported"))


def test_format_1_gains_originals_without_what_it_forgot(format_1):
    sync(format_1)
    assert_migrated(format_1)
    lines = day_lines(format_1)
    sync(format_1)
    assert day_lines(format_1) == lines


def test_a_migration_and_repair_killed_anywhere_are_finished(format_1, tmp_path):
    sync(shutil.copytree(format_1, tmp_path / "whole"))
    for step in count(0, 3):
        folder = shutil.copytree(format_1, tmp_path / str(step))
        died = run_killed_at(step, "--data-dir", folder, "sync")
        sync(folder)
        assert_migrated(folder)
        assert outline(folder) == outline(tmp_path / "whole")
        if not died:
            break
    assert step > 9


def test_a_read_only_format_1_archive_opens_unchanged(format_1, monkeypatch):
    def contents():
        return {path: path.read_bytes() for path in format_1.rglob("*") if path.is_file()}

    shutil.rmtree(format_1 / "index")
    before, access = contents(), os.access
    # File modes would not bind a test that runs as root.
    monkeypatch.setattr(
        os, "access", lambda path, mode: access(path, mode) and path != str(format_1)
    )
    with open_memory(format_1) as memory:
        memory.ingest.catch_up()
        memory.ingest.repair()
        assert len(memory.search.export()) == 15
    assert contents() == before


def test_a_stopped_repair_resumes_after_its_checkpoint(home, upgrade, monkeypatch):
    for name in "abc":
        write_transcript(home, name, transcript_line(name, name, session=name))
    sync()
    monkeypatch.setattr("indexing.ingest.repair._SECONDS_BETWEEN_CHECKPOINTS", -1)
    read = []

    def shout(message):
        read.append(message.text)
        if read == ["a", "b"]:
            raise KeyboardInterrupt
        return [replace(message, text=message.text.upper())]

    upgrade(shout)
    with pytest.raises(KeyboardInterrupt):
        sync()
    sync()
    assert read == ["a", "b", "b", "c"]
    assert sorted(message.text for message in messages()) == ["A", "B", "C"]
    assert len(day_lines()) == 6
