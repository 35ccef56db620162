import os
import re
import sys

import pytest
from mcp import Client, StdioServerParameters
from msgspec.structs import replace

from indexing.archive.lock import locked
from indexing.errors import LmemError
from indexing.indexed_archive import IndexedArchive
from indexing.llm_context import tool_responses
from indexing.llm_context.pages import read_page
from indexing.llm_context.session_views import sessions_answer
from indexing.llm_context.tool_responses import recall_answer
from indexing.retrieval.engine import recall
from indexing.retrieval.query import parse_query
from tests.support import memory_with, message, transcript_line, write_transcript

pytestmark = pytest.mark.usefixtures("configure")
KEY = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


async def test_every_tool_through_the_real_client(home, configure):
    configure(mcp_budget=1500)
    write_transcript(home, "s1", transcript_line("u1", f"We decided the budget \ud83d, key {KEY}"))
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "lmem_tui", "mcp"], env=dict(os.environ)
    )
    async with Client(server) as client:

        async def call(name, *, fails=False, **arguments):
            result = await client.call_tool(name, arguments)
            text = result.content[0].text
            assert result.is_error == fails, text
            if not fails:
                assert text.startswith("<lmem-history>")
                assert len(text) <= 1500
                assert "ghp_" not in text
            return text

        tools = (await client.list_tools()).tools
        names = [tool.name for tool in tools]
        assert names == ["recall", "sessions", "read", "now", "facts", "remember"]
        assert all(50 < len(tool.description) < 2000 for tool in tools)

        found = await call("recall", query="budget yesterday")
        id = re.search(r"\[Wed 2026-12-16 10:00 \| user \| id (\w+)", found)[1]
        assert "We decided the budget" in await call("read", id=id)
        assert "We decided the budget" in await call("read", day="yesterday", session="s1")
        assert id in await call("now")
        assert id in await call("now", project="shop")
        assert "No topics" in await call("now", project="/srv/bank")
        assert "No facts" in await call("facts")
        await call("remember", text="I am vegetarian")
        assert "I am vegetarian" in await call("facts", query="dinner")

        await call("remember", text="Use pnpm", project="shop")
        assert "in project shop" in await call("facts", query="pnpm")
        assert "no project" in await call("remember", text="Use npm", project="x", fails=True)
        assert "| session s1 |" in found
        assert "| session s1 |" in await call("sessions")
        assert "We decided the budget" in await call("read", session="s1", outline=True)
        assert "We decided the budget" in await call("read", session="s1", tail=1)
        assert "Unknown argument ignored: since" in await call("recall", query="budget", since="x")
        assert "Unknown argument ignored: q." in await call("recall", q="budget", fails=True)
        assert "Unknown" not in await call("recall", query="budget")

        assert "no message has the id" in await call("read", id="nothing", fails=True)
        assert "needs some text" in await call("remember", text=" ", fails=True)

        more = (transcript_line(f"m{n}", f"venue option {n} " * 20) for n in range(40))
        write_transcript(home, "s1", *more)
        with locked(IndexedArchive().layout):
            assert "Another lmem process is writing" in await call("recall", query="venue")
        found = await call("recall", query="venue")
        assert found.count("| id ") + int(re.search(r"(\d+) more left out", found)[1]) >= 40

        (home / "data" / "index" / "index.db").write_bytes(b"\xaa" * 50_000)
        assert "We decided the budget" in await call("recall", query="budget")


def pages(memory, **arguments):
    cursor = None
    while True:
        yield (page := read_page(memory, cursor=cursor, notes=[], **arguments))
        if not (more := re.search(r'cursor="(.*)"', page)):
            return
        cursor = more[1]


@pytest.mark.parametrize("where", [{"day": "2026-12-16"}, {"session": "session-"}])
def test_pages_hold_every_character_once(where, configure):
    configure(mcp_budget=1000)
    texts = ["".join(chr(0x4E00 + n * 90 + i % 90) for i in range(n * n * 3)) for n in range(1, 30)]
    memory = memory_with(*(message(text, session="session-1") for text in texts))
    read = list(pages(memory, **where))
    assert max(map(len, read)) <= 1000
    assert "".join(re.findall("[\u4e00-\u9fff]", "".join(read))) == "".join(texts)


def long_session():
    """Return an archive of 30 short sessions, then one of 60 long turns."""
    messages = [message(f"Chore {n} " * 30, session=f"{n:036}") for n in range(30)]
    for n in range(60):
        ts = f"2026-12-17T10:{n:02}"
        messages.append(message(f"Request {n}. " + "cart " * 400, f"{ts}:00Z"))
        messages.append(message(f"Reply {n}. {'cart ' * 900}End {n}.", f"{ts}:30Z", "assistant"))
    return memory_with(*messages)


@pytest.mark.parametrize("view", [{"outline": True}, {"tail": 3}, {"tail": 50}])
def test_picking_up_a_long_session_takes_two_short_answers(view):
    memory = long_session()
    listed = sessions_answer(memory, "", 20, [])
    session = re.search(r"\| session (\S+)", listed)[1]
    read = list(pages(memory, session=session, **view))
    assert len(listed) + len(read[0]) < 10_000
    assert "Request 59." in read[0]
    assert "End 59." in read[0]
    numbers = [int(n) for page in read[::-1] for n in re.findall(r"\nRequest (\d+)", page)]
    assert numbers == list(range(60 - view.get("tail", 60), 60))


def test_hits_are_cut_and_a_message_read_by_id_is_whole():
    memory = long_session()
    found = recall_answer(memory, '"Reply 7"', 1, [])
    assert len(found) < 1500
    whole = next(pages(memory, message_id=re.search(r"\| id (\w+)", found)[1]))
    assert f"Reply 7. {'cart ' * 900}End 7." in whole
    assert "End 58." in next(pages(memory, session="s1", tail=2, tools=True))


@pytest.mark.parametrize("query", ["zeppelin", "what did we say about the zeppelin cart request?"])
def test_a_subject_never_discussed_costs_little(query):
    assert len(recall_answer(long_session(), query, 20, [])) < 1500


def test_reading_around_a_message():
    lines = [message(f"line {n}.", f"2026-12-16T10:{n:02}:00Z") for n in range(10)]
    tool = message("tool output", "2026-12-16T10:07:30Z", "system", type="action")
    memory = memory_with(*lines, tool, message("other session", session="s2"))
    [page] = pages(memory, message_id=lines[6].id)
    assert re.findall(r"line (\d)", page) == list("3456789")
    assert f'3 earlier in this session, the last at id="{lines[2].id}"' in page
    assert "1 tool calls and results left out" in page
    assert "tool output" in next(pages(memory, message_id=lines[6].id, tools=True))
    assert "tool output" in next(pages(memory, message_id=tool.id))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "give either"),
        ({"day": "today", "tail": 2}, "need a session"),
        ({"day": "blue"}, "not a day"),
        ({"session": "s"}, "2 sessions"),
        ({"session": "%"}, "no session"),
        ({"session": "s1", "cursor": "3"}, "no message"),
        ({"session": "s1", "cursor": "a@b"}, "cursor"),
    ],
)
def test_a_wrong_call_names_its_cause(arguments, cause):
    memory = memory_with(message("one"), message("two", session="s2"))
    with pytest.raises(LmemError, match=cause):
        read_page(memory, notes=[], **arguments)


def test_hits_by_meaning_that_share_few_words_cost_little(monkeypatch):
    memory = memory_with(*(message(f"Plan {n} for the database. " * 30) for n in range(20)))
    found = recall(memory, parse_query(memory, "database plan"), limit=20)
    by_meaning = replace(found, hits=[replace(hit, match="semantic") for hit in found.hits])
    monkeypatch.setattr(
        tool_responses, "recall", lambda _, query, **options: replace(by_meaning, query=query)
    )
    assert len(recall_answer(memory, "plan to repair the broken database", 20, [])) < 1500
    assert len(recall_answer(memory, "database plan", 20, [])) > 5000
