"""The scan of large sources in a child process must notice all that the ordinary one does."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from indexing.facade import early_scan
from indexing.facade.early_scan import EarlyScan
from indexing.ingest import source_changes
from indexing.locations import data_folder
from indexing.memory import Memory
from indexing.sources import discovery
from indexing.sources.registry import specs
from tests.support import LMEM, lmem, transcript_line, write_transcript

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning"),
]


@pytest.fixture
def old_session(home, monkeypatch):
    """Return an archived transcript of a source that counts as large."""
    monkeypatch.setattr(source_changes, "_LARGE_SOURCE_FILES", 2)
    write_transcript(home, "s2", transcript_line("b1", "the invoice", session="s2"))
    path = write_transcript(home, "s1", transcript_line("a1", "the budget"))
    with Memory() as memory:
        memory.ingest.sync()
    assert discovery.large_sources(data_folder()) == ["claude-code"]
    return path


def resume(transcript):
    with transcript.open("a") as file:
        file.write(transcript_line("a2", "the walrus", "2026-12-17T10:00:00Z"))


def caught_up(*names):
    with Memory(early_scan=EarlyScan(list(names or ["claude-code"]))) as memory:
        return memory.ingest.catch_up()


def test_the_next_recall_finds_a_resumed_session(old_session):
    resume(old_session)
    assert "the walrus" in lmem("recall", "walrus").stdout


def test_a_recall_leaves_the_large_source_to_its_child(old_session):
    code = """if True:
        import os, sys
        parent = os.getpid()
        def hook(event, arguments):
            if event == "open" and str(arguments[0]).endswith(os.path.join(".claude", "projects")):
                os.write(log, b"parent " if os.getpid() == parent else b"child ")
        log = os.dup(2)
        sys.addaudithook(hook)
        from lmem_tui.__main__ import main
        main()"""
    done = subprocess.run([sys.executable, "-c", code, "recall", "budget"], capture_output=True)
    assert b"the budget" in done.stdout
    assert done.stderr.split() == [b"child"]


def test_the_child_finds_what_discovery_does(old_session):
    files = list(discovery.discover())
    with closing(EarlyScan(["claude-code"])) as scan:
        assert scan.fingerprints() == {"claude-code": discovery.fingerprints(files)}
        assert scan.files() == {"claude-code": files}


def test_a_change_in_another_source_is_noticed(old_session):
    resume(old_session)
    assert caught_up("codex").added == 1


def test_a_deleted_index_or_day_file_is_noticed(old_session):
    shutil.rmtree(os.path.join(data_folder(), "index"))
    assert "the budget" in lmem("recall", "budget").stdout
    os.remove(os.path.join(data_folder(), "main", "2026-12-16.jsonl"))
    assert any("2026-12-16.jsonl" in note for note in caught_up().notes)


def test_after_a_failed_child_the_sources_are_searched_as_usual(old_session, monkeypatch):
    resume(old_session)
    monkeypatch.setattr(early_scan, "fingerprints", lambda files: os._exit(1))
    assert caught_up().added == 1


def test_a_source_that_is_no_longer_known_does_no_harm(old_session):
    resume(old_session)
    assert "removed-plugin" not in specs()
    assert caught_up("removed-plugin").added == 1


def test_turning_discovery_off_ends_the_early_scan(old_session, home, monkeypatch):
    resume(old_session)
    (home / "off.json").write_text('{"sources": {"discover": false}}')
    monkeypatch.setenv("LMEM_CONFIG", str(home / "off.json"))
    assert caught_up().added == 0
    assert discovery.large_sources(data_folder()) == []


def test_a_command_that_fails_early_does_not_wait_for_the_child(old_session):
    done = subprocess.run([*LMEM, "sessions", "--nonsense"], capture_output=True, timeout=60)
    assert done.returncode == 2
    assert b"Traceback" not in done.stderr


def test_an_answer_found_during_the_scan_is_dropped_if_a_source_changed(old_session):
    with old_session.open("a") as file:
        file.write(transcript_line("a2", "a second budget", "2026-12-17T10:00:00Z"))
    assert "a second budget" in lmem("recall", "budget").stdout
    assert "a second budget" in lmem("recall", "budget").stdout


def test_a_filter_may_name_a_project_that_the_scan_is_yet_to_find(old_session, home):
    write_transcript(home, "s3", transcript_line("c1", "walrus", session="s3", cwd="/srv/zoo"))
    done = lmem("recall", "project:zoo", "walrus")
    assert ("walrus" in done.stdout, done.stderr) == (True, "")


def test_only_an_unchanged_index_keeps_what_was_read_during_the_scan(old_session):
    caught_up()
    assert caught_up().index_unchanged
    resume(old_session)
    assert not caught_up().index_unchanged


def test_a_sync_prints_only_its_documented_fields(old_session):
    printed = json.loads(lmem("sync", "--json").stdout)
    assert set(printed) == {"added", "already_there", "unreadable", "problems", "notes"}
