"""Day files, sources and indexes that something other than lmem has changed."""

import json
import os
import random
import shutil
import time
from pathlib import Path

import pytest

from indexing.archive.paths import FORMAT
from indexing.errors import LmemError
from indexing.index import database
from indexing.indexed_archive import IndexedArchive
from indexing.ingest.recovery import accept_damage
from tests.archive.histories import (
    OK_LINE,
    append,
    assert_holds_once,
    day_file,
    doctor_problems,
    shown,
    speech_texts,
    write_history,
    write_lines,
)
from tests.support import memory_with, message, transcript_line, write_transcript


def test_a_torn_line_is_set_aside_before_the_next_record():
    memory = memory_with(message("one"))
    append(day_file(memory), b'{"ts":"2026-12-16T11')
    memory.add([message("two")])
    assert_holds_once(memory, ["one", "two"])
    assert Path(memory.layout.torn, "2026-12-16.jsonl").read_bytes() == b'{"ts":"2026-12-16T11\n'


def test_a_torn_line_is_set_aside_once_it_is_old():
    memory = memory_with(message("one"))
    append(day_file(memory), b"\0" * 40)
    os.utime(day_file(memory), (time.time() - 120,) * 2)
    assert "torn" in memory.sync().notes[0]
    assert_holds_once(memory, ["one"])


def test_a_line_that_another_program_is_writing_is_left_to_it():
    memory = memory_with(message("one"))
    line = json.dumps(OK_LINE).encode() + b"\n"
    append(day_file(memory), line[:30])
    assert memory.sync().unreadable == 0
    assert [finding.level for finding in doctor_problems(memory)] == ["warning", "warning"]
    append(day_file(memory), line[30:])
    memory.sync()
    assert_holds_once(memory, ["one", "ok"])


def test_a_record_cut_in_half_comes_back_from_its_source(home):
    texts = write_history(home, sessions=1)
    memory = IndexedArchive()
    memory.sync()
    path = day_file(memory, "2026-12-01")
    os.truncate(path, path.stat().st_size - 50)
    assert memory.sync().added == 1
    assert_holds_once(memory, texts)


def test_identical_lines_copied_in_all_stay(tmp_path):
    memory = IndexedArchive()
    write_lines(day_file(memory), OK_LINE, OK_LINE)
    memory.sync()
    append(day_file(memory), json.dumps(OK_LINE).encode())
    memory.sync()
    assert_holds_once(memory, ["ok"] * 3)
    assert len({record.id for record in shown(memory)}) == 3
    report, _ = memory.import_paths(
        [write_lines(tmp_path / "same.jsonl", OK_LINE, OK_LINE, OK_LINE)]
    )
    assert (report.added, report.already_there) == (0, 3)


def test_an_edit_of_the_same_length_is_noticed():
    memory = memory_with(message("red door"), message("other"))
    path = day_file(memory)
    path.write_bytes(path.read_bytes().replace(b"red", b"tan"))
    os.utime(path, (1, 1))
    assert "1 line lost or altered" in memory.catch_up().notes[0]
    memory.write(accept_damage)
    assert_holds_once(memory, ["tan door", "other"])
    assert memory.catalog.db.execute("SELECT count(*) FROM said('tan')").get == 1


def test_a_bad_line_is_reported_and_kept():
    memory = memory_with(message("one"))
    append(day_file(memory), b"not json\r\n\r\n" + json.dumps(OK_LINE).encode() + b"\r\n")
    assert [problem.line for problem in memory.sync().problems] == [2]
    memory.add([message("two")])
    assert speech_texts(memory) == ["one", "ok", "two"]
    assert b"not json" in day_file(memory).read_bytes()


@pytest.mark.parametrize("change", ["truncated", "rewritten", "moved", "deleted"])
def test_the_archive_outlives_its_source(home, change):
    texts = write_history(home, sessions=1)
    memory = IndexedArchive()
    memory.sync()
    path = write_transcript(home, "s0")
    lines = path.read_text().splitlines(keepends=True)
    new = transcript_line("new", "new", session="s0")
    if change == "moved":
        path = Path(shutil.move(path, path.parent.parent / "s0.jsonl"))
    path.write_text(
        {
            "truncated": lines[0] + new,
            "rewritten": new + "".join(reversed(lines)),
            "moved": "".join(lines) + new,
            "deleted": new,
        }[change]
    )
    assert memory.sync().added == 1
    path.unlink()
    memory.reindex(rebuild=True)
    assert_holds_once(memory, [*texts, "new"])


def run_sql(path, sql):
    db = database.connect(str(path))
    db.execute(sql).fetchall()
    db.close()


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "folder deleted": lambda path: shutil.rmtree(path.parent),
    "emptied": lambda path: path.write_bytes(b""),
    "overwritten": lambda path: path.write_bytes(b"junk" * 5000),
    "truncated": lambda path: os.truncate(path, path.stat().st_size // 2),
    "other version": lambda path: run_sql(path, "PRAGMA user_version = 99"),
    "table dropped": lambda path: run_sql(path, "DROP TABLE said_data"),
    "column dropped": lambda path: run_sql(path, "ALTER TABLE days DROP COLUMN crc"),
    "words garbled": lambda path: run_sql(path, "UPDATE said_data SET block = x'ffffffffff'"),
    "values garbled": lambda path: run_sql(path, "UPDATE days SET size = 'x', lines = NULL"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_rebuilds_by_itself(home, damage):
    texts = write_history(home, lines=40)
    with IndexedArchive() as memory:
        memory.sync()
    DAMAGE[damage](Path(database.index_path(memory.layout)))
    texts += write_history(home, sessions=1, name="later")
    with IndexedArchive() as memory:
        assert memory.sync().added == 4
        assert_holds_once(memory, texts)


def test_any_page_may_be_garbled(home, tmp_path):
    texts = write_history(home, lines=40)
    with IndexedArchive() as memory:
        memory.sync()
    path, rng = Path(database.index_path(memory.layout)), random.Random(3)
    whole = path.read_bytes()
    for page in range(0, len(whole), 4096):
        start = page + rng.choice([0, 8, 3900])
        path.write_bytes(whole[:start] + rng.randbytes(150) + whole[start + 150 :])
        with IndexedArchive() as memory:
            memory.sync()
            memory.reindex(rebuild=True)
            assert_holds_once(memory, texts)


@pytest.mark.parametrize("replace", ["unlinked", "emptied in place"])
def test_a_reader_survives_the_index_being_replaced(replace):
    reader, writer = memory_with(message("one")), IndexedArchive()
    before = reader.refresh()
    if replace == "unlinked":
        database.recreate(writer.layout).close()
    else:  # as on Windows
        database._empty_in_place(database.index_path(writer.layout))
    with writer.writing(wait=0) as turn:
        turn.take("more", [message("two")])
        turn.flush()
        assert reader.refresh() != before
        assert speech_texts(reader) == ["one", "two"]
        turn.take("more", [message("three")])
    assert_holds_once(reader, ["one", "two", "three"])


def test_leftover_temporary_files_are_cleared():
    memory = memory_with(message("one"))
    leftover, in_use = Path(f"{day_file(memory)}.1.tmp"), Path(memory.layout.state, "piped.tmp")
    leftover.write_text(json.dumps(OK_LINE) + "\n")
    in_use.touch()
    memory.reindex()
    assert (leftover.exists(), in_use.exists()) == (False, True)
    assert_holds_once(memory, ["one"])


def test_an_archive_of_a_newer_format_is_refused():
    Path(IndexedArchive().layout.format_file).write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(LmemError, match="upgrade lmem"):
        IndexedArchive()
