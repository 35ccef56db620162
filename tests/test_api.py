import json

import pytest

import indexing
from tests.support import lmem, memory_with, message


def test_search_gives_what_the_command_prints():
    memory_with(message("the budget"), message("something else"))
    answer = indexing.search("budget")
    assert [hit["text"] for hit in answer["hits"]] == ["the budget"]
    assert answer == json.loads(lmem("recall", "budget", "--json").stdout)


def test_messages_come_whole_and_in_order(home):
    said = [message("first", "2026-12-01T10:00:00Z"), message("second", role="assistant")]
    memory_with(*reversed(said))
    assert list(indexing.messages()) == said
    assert isinstance(said[0], indexing.Message)
    assert list(indexing.messages("role:user")) == said[:1]
    assert list(indexing.messages(data_dir=str(home / "other"))) == []


def test_a_bad_call_raises_the_public_error():
    with pytest.raises(indexing.LmemError, match="limit"):
        indexing.search("x " * 10_000)
