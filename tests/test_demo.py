"""The made-up archive shows what the browser can do with a coding session."""

from indexing.memory import Memory
from lmem_tui.demo import fill_demo


def test_the_newest_session_has_every_kind_of_work(home):
    with Memory() as memory:
        fill_demo(memory)
        session = memory.sessions.list().items[0]
        turns = memory.sessions.turns(session)
        calls = [call for turn in turns for call in memory.sessions.calls_in(turn)]
        edits = memory.sessions.edits(limit=0).items
    assert session.git_branch == "retry-payments"
    assert {call.kind for call in calls} >= {"edit", "write", "shell", "todo", "subagent", "read"}
    assert all(call.result for call in calls)
    assert [turn.failed for turn in turns] == [0, 1, 0]
    assert [commit.hash for commit in turns[-1].commits] == ["9f2c4e1"]
    assert all(turn.usage for turn in turns)
    assert all(edit.change.added for edit in edits) and len(edits) > 100
