import os
import time

import pytest
from filelock import FileLock

from indexing.archive.paths import ArchivePaths
from indexing.ingest import repair_state
from indexing.memory import Memory, load_settings
from lmem_tui.assistant import upkeep_job
from lmem_tui.assistant.background_job import start_job
from lmem_tui.assistant.upkeep_job import run_upkeep, start_upkeep
from tests.chat.fake_endpoint import FakeEndpoint
from tests.support import exported, message, transcript_line, write_transcript


@pytest.fixture
def memory(monkeypatch):
    monkeypatch.delenv(upkeep_job.SWITCH, raising=False)
    with FakeEndpoint() as endpoint, Memory(endpoint.configure()) as memory:
        memory.ingest.add([message("no, use pnpm", project="/srv/shop"), message("Olives, ugh")])
        yield memory
    assert endpoint.requests == []


@pytest.fixture
def started(monkeypatch):
    calls = []
    monkeypatch.setattr(upkeep_job, "start_job", lambda *arguments: calls.append(arguments[3:]))
    return calls


def facts(memory):
    return [(fact.text, fact.project) for fact in memory.facts.store().all()]


def test_a_process_of_its_own_finds_the_facts(memory):
    start_upkeep(load_settings(), {}, ended=True)
    give_up = time.monotonic() + 120
    while not facts(memory) and time.monotonic() < give_up:
        time.sleep(0.1)
    with FileLock(os.path.join(memory.settings.data_dir, "state", "upkeep.lock"), timeout=120):
        assert facts(memory) == [("no, use pnpm", "/srv/shop")]


def test_a_request_waits_for_the_running_process(memory, started):
    with FileLock(os.path.join(memory.settings.data_dir, "state", "upkeep.lock")):
        start_upkeep(memory.settings, {}, ended=True)
        run_upkeep(memory)
        assert (started, facts(memory)) == ([], [])
    run_upkeep(memory)
    assert facts(memory) == [("no, use pnpm", "/srv/shop")]


def test_a_due_repair_is_run(memory, started, home):
    memory.ingest.import_paths([str(write_transcript(home, "s1", transcript_line("u1", "Hello")))])
    paths, before = ArchivePaths(memory.settings.data_dir), exported()
    repair_state.mark_due(paths, {"claude-code"})
    assert repair_state.is_due(paths, memory.settings)
    start_upkeep(memory.settings, {}, ended=True)
    run_upkeep(memory)
    assert not repair_state.is_due(paths, memory.settings)
    assert exported() == before


def test_it_follows_a_turn_only_where_sessions_have_no_end(memory, started, monkeypatch):
    start_upkeep(memory.settings, {}, ended=False)
    start_upkeep(memory.settings, {"for": "opencode"}, ended=False)
    monkeypatch.setenv(upkeep_job.SWITCH, "off")
    start_upkeep(memory.settings, {}, ended=True)
    assert started == [("sync",)]


def test_a_job_runs_without_a_config_file(home):
    path = write_transcript(home, "s1", transcript_line("u1", "Hello"))
    os.makedirs(load_settings().data_dir)
    start_job(start_job.__module__, load_settings(), {}, str(path), wait=120)
    assert [record["text"] for record in exported()] == ["Hello"]
