"""Restoring and accepting losses, when the process is killed or another machine has the copy."""

import base64
import shutil
from itertools import count
from pathlib import Path

import pytest

from indexing.archive.alerts import read_alerts
from indexing.archive.paths import ArchivePaths
from tests.archive.histories import day_file, doctor_problems, open_archive, run_killed_at
from tests.exchange.machines import Machine
from tests.originals.helpers import given_back, messages, open_memory, stored_files, sync
from tests.support import lmem, transcript_line, write_transcript

PICTURE = b"\x89PNG made-up picture bytes"
WITH_PICTURE = [
    {"type": "text", "text": "look"},
    {
        "type": "image",
        "source": {
            "type": "base64",
            "media_type": "image/png",
            "data": base64.b64encode(PICTURE).decode(),
        },
    },
]


def flip(path, at=12):
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)


def killed_copies(folder, *command):
    """Yield a copy of a data folder for each step at which the command can be killed."""
    for step in count():
        copy = shutil.copytree(folder, folder.with_name(f"killed-{step}"))
        died = run_killed_at(step, "--data-dir", copy, *command)
        yield copy
        if not died:
            assert step > 2
            return


@pytest.mark.parametrize("damage", [Path.unlink, flip])
def test_restoring_an_attachment_and_an_original_survives_a_kill(home, tmp_path, damage):
    source = write_transcript(home, "s1", transcript_line("u1", WITH_PICTURE))
    sync(folder := tmp_path / "data")
    (blob,) = (folder / "blobs").iterdir()
    for path in (blob, *stored_files(folder)):
        damage(path)
    for copy in killed_copies(folder, "doctor", "--repair"):
        with open_memory(copy) as memory:
            memory.maintenance.repair()
            assert memory.maintenance.alerts() == []
        assert (copy / "blobs" / blob.name).read_bytes() == PICTURE
        assert list(given_back(folder=copy).values()) == [source.read_bytes()]


def test_accepting_survives_a_kill_and_keeps_the_damaged_line(home, tmp_path):
    lines = [transcript_line("u1", WITH_PICTURE), transcript_line("u2", "second")]
    source = write_transcript(home, "s1", *lines)
    sync(folder := tmp_path / "data")
    source.unlink()
    for path in (*(folder / "blobs").iterdir(), *stored_files(folder)):
        path.unlink()
    with open_archive(folder) as archive:
        day = day_file(archive)
    day.write_bytes(day.read_bytes().replace(b'"second"', b'"second'))
    for copy in killed_copies(folder, "doctor", "--accept"):
        with open_memory(copy) as memory:
            memory.maintenance.accept_damage()
        assert messages(copy)[0].text.startswith("look")
        assert b'"second' in (copy / "torn" / day.name).read_bytes()
        with open_archive(copy) as archive:
            assert [f for f in doctor_problems(archive) if f.level == "damage"] == []


@pytest.mark.parametrize("damage", [Path.unlink, flip])
def test_an_attachment_and_an_original_come_back_from_the_exchange(tmp_path, damage):
    a, b = Machine(tmp_path, "laptop"), Machine(tmp_path, "desktop")
    a.say(WITH_PICTURE)
    for machine in (a, b, b):
        machine.sync()
    (blob,) = (b.data / "blobs").iterdir()
    for path in (blob, *stored_files(b.data)):
        damage(path)
    lmem(*b.enter(), "doctor", code=1)
    b.sync()
    assert blob.read_bytes() == PICTURE
    assert b.originals() == a.originals()
    assert read_alerts(ArchivePaths(str(b.data))) == []
    lmem(*b.enter(), "doctor")


def test_a_backup_replaces_an_altered_attachment(home, tmp_path):
    source = write_transcript(home, "s1", transcript_line("u1", WITH_PICTURE))
    folder = tmp_path / "data"
    lmem("--data-dir", folder, "backup", tmp_path / "old.tar.gz")
    source.unlink()
    (blob,) = (folder / "blobs").iterdir()
    for path in (blob, *stored_files(folder)):
        flip(path)
    lmem("--data-dir", folder, "doctor", "--repair", code=1)
    lmem("--data-dir", folder, "import", tmp_path / "old.tar.gz")
    assert blob.read_bytes() == PICTURE
    assert read_alerts(ArchivePaths(str(folder))) == []
