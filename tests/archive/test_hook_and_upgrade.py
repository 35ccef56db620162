"""A hook that meets an index which is far behind, or an archive of format 1."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from indexing.archive.alerts import read_alerts
from indexing.archive.journal import Journal
from indexing.clock import parse_stamp
from indexing.forget.record_cuts import VersionCuts
from indexing.forget.status import FORGET_JOURNAL
from indexing.indexed_archive import IndexedArchive
from tests.archive.histories import assert_holds_once, day_file, speech_texts, write_history
from tests.forget.traces import files_with
from tests.originals.helpers import messages
from tests.support import lmem, transcript_line, write_transcript
from tests.test_released_formats import FORMAT_1

SECRET = "zq7-made-up-token"


def test_a_hook_with_no_time_to_catch_up_keeps_the_original(home):
    texts = write_history(home, sessions=8, lines=500)
    with IndexedArchive() as archive:
        archive.sync()
    shutil.rmtree(archive.layout.index)
    late = write_transcript(home, "late", transcript_line("late", "late", session="late"))
    with IndexedArchive() as archive:
        archive.archive_transcript(str(late), seconds=0)
        assert not any(b'"late"' in x.read_bytes() for x in Path(archive.layout.days).iterdir())
        late.unlink()
        archive.catch_up()
        assert_holds_once(archive, [*texts, "late"])
        assert read_alerts(archive.layout) == []


@pytest.mark.parametrize("first", ["sync", "hook"])
def test_what_format_1_forgot_stays_out_of_records_and_originals_that_it_never_had(home, first):
    said = write_transcript(home, "s1", transcript_line("u1", f"key {SECRET}"))
    with IndexedArchive() as archive:
        archive.sync()
        (stored,), paths = messages(), archive.layout
    # As format 1 left it: no originals or checksums, and a log entry without `times`.
    day_file(archive).write_text(day_file(archive).read_text().replace(SECRET, "[forgotten]"))
    cut = {"field": "text", "string": 0, "length": len(stored.text), "spans": [[4, 21]]}
    record = json.loads(day_file(archive).read_text()) | {"forgotten": True}
    version = {"length": len(stored.text), "cuts": [cut]}
    record["extra"] = {"lmem_cuts": [msgspec.convert(version, VersionCuts).tag]}
    day_file(archive).write_text(json.dumps(record) + "\n")
    event = {"id": stored.id, "versions": [version]}
    Journal(paths, FORGET_JOURNAL).add(parse_stamp("2026-12-17T00:00:00Z"), event)
    for name in ("originals", "checksums"):
        shutil.rmtree(Path(paths.root, name))
    Path(paths.format_file).write_text('{"format": 1}')
    write_transcript(
        home,
        "s2",
        transcript_line("u2", f"a new reader finds {SECRET}", session="s2"),
        transcript_line("u3", "edit", session="s2", toolUseResult={"originalFile": SECRET}),
    )
    if first == "hook":
        with IndexedArchive() as archive:
            archive.archive_transcript(str(said), seconds=60)
    lmem("sync")
    assert files_with(paths.root, SECRET) == []
    with IndexedArchive() as archive:
        assert speech_texts(archive) == [
            "key [forgotten]",
            "a new reader finds [forgotten]",
            "edit",
        ]


def test_doctor_says_that_format_1_needs_a_sync(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "archive", tmp_path / "data")
    assert "yet to be kept as originals" in lmem("--data-dir", folder, "doctor").stdout
    lmem("--data-dir", folder, "sync")
    assert "yet to be kept as originals" not in lmem("--data-dir", folder, "doctor").stdout
