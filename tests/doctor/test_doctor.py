"""What the doctor finds, and that its suggested fixes work."""

import json
import os
from pathlib import Path

import pytest

from indexing.archive.lock import locked
from indexing.doctor.source_checks import check_sources
from indexing.index import database
from indexing.indexed_archive import IndexedArchive
from indexing.sources.events import Blob
from tests.archive.histories import append, day_file, doctor_problems, write_history
from tests.support import lmem, memory_with, message


def doctor(code=0):
    return json.loads(lmem("doctor", "--json", code=code).stdout)


def test_a_healthy_archive_and_then_bad_lines(home):
    write_history(home)
    memory = IndexedArchive()
    memory.sync()
    fault = {"ts": memory.settings.now().isoformat(), "event": "Stop", "error": "no room"}
    append(memory.layout.hook_log, json.dumps(fault) + "\n")
    report = doctor()
    areas = {"archive", "index", "sources", "model", "clipboard", "hooks"}
    assert report["ok"]
    assert {finding["area"] for finding in report["findings"]} == areas
    assert all(f["mend"] for f in report["findings"] if f["level"] != "ok")
    assert "no room" in report["findings"][-1]["text"]
    append(day_file(memory, "2026-12-02"), "oops\n")
    append(Path(memory.layout.journals, "marks.jsonl"), "oops\n")
    output = lmem("doctor", code=1).stdout
    assert "2026-12-02.jsonl:5: not a record" in output
    assert "marks.jsonl:1: not an event" in output


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM messages WHERE offset = 0",
        "UPDATE messages SET digest = 0",
        "INSERT INTO said (said) VALUES ('delete-all')",
        "UPDATE said_data SET block = x'ffffffff' WHERE id > 10",
        "DROP INDEX messages_by_id",
    ],
)
def test_an_index_that_disagrees(sql):
    memory = memory_with(message("one"), message("two"))
    memory.catalog.db.execute(sql).fetchall()
    (finding,) = doctor_problems(memory)
    assert (finding.area, finding.level) == ("index", "damage")
    memory.reindex(rebuild=True)
    assert doctor_problems(memory) == []


def test_an_index_that_is_no_database():
    memory = memory_with(message("one"))
    Path(database.index_path(memory.layout)).write_bytes(b"junk" * 2000)
    assert not doctor(code=1)["ok"]


def test_silent_corruption_a_lost_day_and_a_changed_attachment():
    memory, blob = IndexedArchive(), Blob(b"picture")
    events = [blob, message("one", blobs=(blob.name,)), message("two", "2026-12-17T10:00:00Z")]
    memory.write(lambda writer: writer.take("test", events))
    path = day_file(memory)
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b'"one"', b'"owe"'))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    day_file(memory, "2026-12-17").rename(day_file(memory, "2026-12-17 (conflict)"))
    Path(memory.layout.blobs, blob.name).write_bytes(b"pictura")
    found = " ".join(f"{finding.level}: {finding.text}" for finding in doctor_problems(memory))
    assert found.count("damage: ") == 3
    for words in ("1 line lost or altered", "is gone", f"{blob.name} is not as", "not merged yet"):
        assert words in found


def test_expiry_matters_only_while_nothing_syncs(home):
    def warnings(hooked=()):
        return [
            f.text for f in check_sources(IndexedArchive(), hooked=hooked) if f.level == "warning"
        ]

    write_history(home)
    assert "after 30 days" in warnings()[0]
    (home / ".claude/settings.json").write_text('{"cleanupPeriodDays": 7}')
    assert "after 7 days" in warnings()[0]
    assert warnings(["claude-code"]) == []
    chats = home / ".gemini/tmp/shop/chats"
    chats.mkdir(parents=True)
    (chats / "session-1.json").write_text("{}")
    assert "Gemini" in warnings(["claude-code"])[0]
    assert warnings(["claude-code", "gemini"]) == []
    with locked(IndexedArchive().layout, "watch"):
        assert warnings() == []
    (home / ".gemini/settings.json").write_text(
        '{"general":{"sessionRetention":{"enabled":false}}}'
    )
    (home / ".claude/settings.json").write_text('{"cleanupPeriodDays": 99999}')
    assert warnings() == []
