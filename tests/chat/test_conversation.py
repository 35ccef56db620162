import asyncio
from contextlib import aclosing

import msgspec
import pytest

from indexing.chat.session import ChatSession
from indexing.errors import LmemError
from indexing.facts.store import FactStore
from indexing.index.catalog import ArchiveScope
from indexing.indexed_archive import IndexedArchive
from indexing.settings import load_settings
from tests.chat.fake_endpoint import Reply, as_json


def archived():
    with IndexedArchive() as memory:
        found = memory.catalog.read(memory.catalog.entries(ArchiveScope()))
    return [(m.role, m.text, m.partial) for _, m in found]


async def say(conversation, text):
    sent, *pieces = [item async for item in conversation.send(text)]
    return sent, pieces


async def test_a_turn_is_archived_before_it_is_sent(server):
    at_request = []
    server.on_request = lambda request: at_request.extend(archived())
    sent, pieces = await say(ChatSession(server.configure()), " Hello \ud83d\n")
    assert pieces == ["All ", "right."]
    assert at_request == [("user", " Hello \ud83d\n", False)]
    assert archived() == [*at_request, ("assistant", "All right.", False)]
    assert server.requests[0]["messages"] == list(msgspec.to_builtins(sent.messages))


async def test_only_the_last_turns_are_sent(server, monkeypatch):
    monkeypatch.setenv("LMEM_NOW", "2026-12-17T12:00:00Z")
    conversation = ChatSession(server.configure())
    texts = ["yes", "yes", "two " * 2000, "three", "four", "five"]
    for text in texts:
        sent, _ = await say(conversation, text)
    asked = [turn.content for turn in sent.messages if turn.role == "user"]
    assert asked[1:] == texts[3:] and len(asked[0]) < 1300
    assert [text for role, text, _ in archived() if role == "user"] == texts


async def test_a_new_session_still_knows_the_user(server):
    conversation = ChatSession(server.configure())
    await say(conversation, "I live in Paris. Olives disgust me.")
    server.extract.append(as_json(facts=["Olives disgust me."]))
    assert [f.text for f in await conversation.mine()] == ["I live in Paris.", "Olives disgust me."]
    await say(conversation, "I moved to Berlin.")
    conversation.new_session()
    server.judge.append(as_json(verdict="contradicts"))
    assert [fact.text for fact in await conversation.mine()] == ["I moved to Berlin."]
    sent, _ = await say(conversation, "Suggest a restaurant")
    assert [turn.role for turn in sent.messages] == ["system", "user"]
    assert {fact.text for fact in sent.facts} == {"Olives disgust me.", "I moved to Berlin."}
    assert all(fact.text in sent.messages[0].content for fact in sent.facts)


async def test_cancelling_keeps_what_had_arrived(server):
    server.chat.append(Reply(["Once upon"], end="hang"))
    begun = asyncio.Event()

    async def listen():
        async for item in ChatSession(server.configure()).send("A story"):
            if item == "Once upon":
                begun.set()

    task = asyncio.create_task(listen())
    await asyncio.wait_for(begun.wait(), 30)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert archived()[-1] == ("assistant", "Once upon", True)


async def test_leaving_halfway_keeps_what_had_arrived(server):
    async with aclosing(ChatSession(server.configure()).send("Hello")) as items:
        await anext(items)
        await anext(items)
    assert archived()[-1] == ("assistant", "All ", True)


@pytest.mark.parametrize(
    "reply, kept",
    [
        (Reply(["Half"], end="drop"), [("assistant", "Half", True)]),
        (Reply(status=401), []),
        (Reply([]), []),
    ],
)
async def test_a_failed_turn_loses_nothing(server, reply, kept):
    server.chat.append(reply)
    conversation = ChatSession(server.configure())
    with pytest.raises(LmemError):
        await say(conversation, "Hello")
    assert archived() == [("user", "Hello", False), *kept]
    sent, _ = await say(conversation, "Again")
    assert [turn.role for turn in sent.messages[1:]] == ["user", "assistant"] * len(kept) + ["user"]


async def test_failed_extraction_keeps_rule_facts_and_is_retried(server):
    conversation = ChatSession(server.configure())
    await say(conversation, "I live in Paris. Olives disgust me.")
    server.extract += [Reply(status=401), as_json(facts=["Olives disgust me."])]
    with pytest.raises(LmemError):
        await conversation.mine()
    assert [fact.text for fact in FactStore(IndexedArchive()).all()] == ["I live in Paris."]
    assert [fact.text for fact in await conversation.mine()] == ["Olives disgust me."]


async def test_without_an_endpoint_it_explains_how_to_start_one():
    with pytest.raises(LmemError, match="llama-server"):
        await say(ChatSession(load_settings()), "Hello")
    assert archived() == [("user", "Hello", False)]


async def test_list_valued_content_is_read(server):
    parts = [{"type": "thinking", "text": "Hm"}, {"type": "text", "text": "Hel"}, "lo"]
    server.chat.append(Reply([parts]))
    await say(ChatSession(server.configure()), "Hi")
    assert archived()[-1] == ("assistant", "Hello", False)


async def test_a_filtered_reply_is_partial(server):
    server.chat.append(Reply(["Once upon"], end="content_filter"))
    with pytest.raises(LmemError, match="content filter"):
        await say(ChatSession(server.configure()), "A story")
    assert archived()[-1] == ("assistant", "Once upon", True)


@pytest.mark.parametrize("status", [429, 200])
async def test_an_exhausted_quota_is_not_retried(server, status):
    body = b'{"error": {"message": "No.", "code": "insufficient_quota"}}'
    server.chat.append(Reply(status=status, body=body))
    with pytest.raises(LmemError, match="quota is used up"):
        await say(ChatSession(server.configure()), "Hi")
    assert len(server.requests) == 1
