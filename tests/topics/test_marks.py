import json
import shutil
from pathlib import Path

import pytest

from indexing.indexed_archive import IndexedArchive
from indexing.settings import load_settings
from indexing.topics.marks import add_topic, current_marks, marked_ids, set_mark
from indexing.topics.recent import recent_topics
from tests.support import lmem, memory_with, message

OLD = message("The lease ends in March.", "2026-10-01T10:00:00Z", "assistant")


@pytest.fixture(autouse=True)
def clock(home, monkeypatch):
    monkeypatch.setenv("LMEM_NOW", "2026-12-16T12:00:00Z")


def test_a_priority_stays_until_it_is_done():
    memory = memory_with(OLD)
    set_mark(memory, OLD.id, "priority")
    [topic] = recent_topics(memory).topics
    assert (topic.headline, topic.mark, topic.role) == (OLD.text, "priority", "assistant")
    set_mark(memory, OLD.id, "done")
    assert recent_topics(memory).topics == []
    assert marked_ids(memory, "done") == marked_ids(memory, "marked") == {OLD.id}
    assert marked_ids(memory, "priority") == set()
    set_mark(memory, OLD.id, None)
    assert current_marks(memory) == {}


def test_a_marked_topic_is_listed_once():
    line = message("Renew the office lease")
    memory = memory_with(line)
    set_mark(memory, line.id, "priority")
    assert [topic.mark for topic in recent_topics(memory).topics] == ["priority"]


def test_an_own_topic_ages_out_unless_it_is_a_priority():
    memory = IndexedArchive()
    add_topic(memory, "Call the bank")
    set_mark(memory, add_topic(memory, "Renew the lease").id, "priority")
    assert len(recent_topics(memory, project="/srv/shop").topics) == 2
    later = IndexedArchive(load_settings(now="2027-02-01"))
    assert [topic.headline for topic in recent_topics(later).topics] == ["Renew the lease"]


def test_the_latest_mark_wins_whatever_the_clock_or_the_order_of_a_merge():
    memory = memory_with(OLD)
    set_mark(memory, OLD.id, "priority")
    set_mark(IndexedArchive(load_settings(now="2026-01-01")), OLD.id, "done")
    merged = {"event": "e", "ts": "2025-01-01T00:00:00Z", "kind": "mark", "target": OLD.id}
    with Path(memory.layout.journals, "marks.jsonl").open("a") as journal:
        journal.write(json.dumps(merged | {"mark": "priority"}) + '\n{"event": "torn')
    assert current_marks(memory) == {OLD.id: "done"}


def test_a_mark_follows_a_message_that_is_replaced():
    memory = memory_with(OLD)
    set_mark(memory, OLD.id, "priority")
    fuller = message(OLD.text + " Or April.", OLD.ts, "assistant", supersedes=OLD.id)
    memory.add([fuller])
    assert current_marks(memory) == {fuller.id: "priority"}


def test_marks_by_command_survive_a_rebuild_and_can_be_searched():
    with memory_with(OLD, message("Unmarked lease talk")) as memory:
        index = memory.layout.index
    lmem("mark", OLD.id)
    own = lmem("topic", "Call", "the bank", "--priority").stdout.strip()
    shutil.rmtree(index)
    topics = json.loads(lmem("now", "--json").stdout)["topics"]
    assert [topic["id"] for topic in topics if topic["mark"] == "priority"] == [OLD.id, own]
    hits = json.loads(lmem("recall", "is:marked", "--json").stdout)["hits"]
    assert [hit["id"] for hit in hits] == [OLD.id]


def test_bad_input_is_refused():
    assert "no message or topic" in lmem("mark", "nothing", code=1).stderr
    assert "needs some words" in lmem("topic", " ", code=1).stderr
    assert "at most 500" in lmem("topic", "x" * 501, code=1).stderr
