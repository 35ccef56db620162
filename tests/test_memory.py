"""The facade refreshes and recovers without its caller's help."""

from pathlib import Path

import pytest

from indexing.index.database import index_path
from indexing.memory import Memory
from tests.support import archive_of, message


def found(memory, query):
    return [hit.message.text for hit in memory.search.recall(query, meaning="never").hits]


@pytest.fixture
def damaged():
    """Index one message, then overwrite everything after the index's first page."""
    with Memory() as memory:
        memory.ingest.add([message("the budget")])
        path = Path(index_path(archive_of(memory).layout))
    data = path.read_bytes()
    page_size = int.from_bytes(data[16:18])
    path.write_bytes(data[:page_size] + b"\xff" * (len(data) - page_size))


def test_an_open_memory_sees_a_new_and_a_rebuilt_index():
    with Memory() as reader, Memory() as writer:
        assert found(reader, "budget") == []
        writer.ingest.add([message("the budget")])
        assert found(reader, "budget") == ["the budget"]
        before = reader.revision()
        writer.maintenance.reindex(rebuild=True)
        writer.ingest.add([message("the invoice")])
        assert found(reader, "invoice") == ["the invoice"]
        assert reader.revision() != before


def test_a_damaged_index_is_rebuilt(damaged):
    with Memory() as memory:
        memory.ingest.catch_up(sync=False)
        assert found(memory, "budget") == ["the budget"]


def test_rebuilding_can_be_left_to_the_next_writer(damaged):
    with Memory(rebuild_index=False) as memory:
        assert found(memory, "budget") == []
        memory.maintenance.reindex()
        assert found(memory, "budget") == ["the budget"]


def test_the_query_history_is_newest_first_without_duplicates():
    with Memory() as memory:
        for query in ("budget", "invoice", "budget"):
            memory.search.add_to_history(query)
        assert memory.search.history() == ["budget", "invoice"]
