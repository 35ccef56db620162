"""What a released lmem stored opens whole."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import exported, lmem

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"


@pytest.fixture(params=["archive", "backup.tar.gz", "backup.age"])
def data_dir(request, tmp_path, monkeypatch):
    folder = tmp_path / "data"
    monkeypatch.setenv("LMEM_DATA_DIR", str(folder))
    monkeypatch.setenv("LMEM_NOW", "2026-12-17T12:00:00Z")
    monkeypatch.setenv("LMEM_PASSPHRASE", "made-up passphrase")
    if request.param == "archive":
        shutil.copytree(FORMAT_1 / "archive", folder)
    else:
        lmem("import", FORMAT_1 / request.param)
    return folder


def assert_holds(found, expected):
    """Compare JSON values, allowing fields that a later release added."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert_holds(found[name], value)
    elif isinstance(expected, list):
        for one, other in zip(found, expected, strict=True):
            assert_holds(one, other)
    else:
        assert found == expected


def expected(name):
    return (FORMAT_1 / "expected" / name).read_bytes()


def test_format_1_opens_whole(data_dir):
    assert_holds(exported(), [json.loads(x) for x in expected("export.jsonl").splitlines()])
    facts = lmem("facts", "list", "--json").stdout
    assert_holds(json.loads(facts), json.loads(expected("facts.json")))
    assert_holds(json.loads(lmem("now", "--json").stdout), json.loads(expected("now.json")))
    for blob in (FORMAT_1 / "archive" / "blobs").iterdir():
        assert (data_dir / "blobs" / blob.name).read_bytes() == blob.read_bytes()


def test_what_format_1_forgot_stays_forgotten(data_dir, home):
    shutil.copytree(FORMAT_1 / "transcripts", home / ".claude" / "projects" / "-srv-shop")
    lmem("sync")
    records = json.dumps(exported())
    assert "Fix the rounding" in records
    assert "kumquat" not in records
    assert "plumbago" not in records
