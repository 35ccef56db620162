"""Input that can be read only once, and folders made under an open umask."""

import json
import os

import pytest

from tests.archive.histories import OK_LINE
from tests.support import exported, lmem

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs /dev/stdin and modes")


def test_a_pipe_given_by_its_path_is_read_and_named():
    done = lmem("import", "/dev/stdin", "--json", stdin=json.dumps(OK_LINE) + "\nnonsense\n")
    assert [(p["path"], p["line"]) for p in json.loads(done.stdout)["problems"]] == [
        ("/dev/stdin", 2)
    ]
    assert [record["text"] for record in exported()] == ["ok"]


def test_everything_made_is_private_and_no_copy_stays(tmp_path):
    before = os.umask(0)
    try:
        lmem("--data-dir", tmp_path / "a/b/c", "import", "-", stdin=json.dumps(OK_LINE))
    finally:
        os.umask(before)
    made = [tmp_path / "a", *(tmp_path / "a").rglob("*")]
    assert [path for path in made if path.stat().st_mode & 0o077] == []
    assert [path for path in made if path.suffix == ".pipe"] == []
