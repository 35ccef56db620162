from pathlib import Path

import pytest

from indexing.chat.client import ChatClient, EndpointError
from indexing.chat.llm_extraction import LlmExtractor
from indexing.facts.store import FactStore
from indexing.indexed_archive import IndexedArchive
from tests.chat.fake_endpoint import Reply, as_json
from tests.support import memory_with, message


async def mine(settings):
    async with ChatClient(settings) as endpoint:
        extractor = LlmExtractor(settings, endpoint)
        await extractor.extract()
        await extractor.judge()
    return extractor


def archive(*texts):
    return memory_with(*(message(t, f"2026-12-16T10:{n:02}:00Z") for n, t in enumerate(texts)))


async def test_work_resumes_where_it_stopped(server):
    settings = server.configure()
    archive("Olives disgust me.", "Heights scare me.", "Fix the parser.")
    server.extract += [as_json(facts=["Olives disgust me."])] + [Reply(status=500)] * 4
    with pytest.raises(EndpointError):
        await mine(settings)
    server.requests.clear()
    server.extract += [as_json(facts=[]), as_json(facts=["Heights scare me."])]
    await mine(settings)
    await mine(settings)
    assert server.asked("extract") == ["Fix the parser.", "Heights scare me."]
    assert len(FactStore(IndexedArchive()).all()) == 2


async def test_messages_that_always_fail_do_not_block_the_rest(server):
    settings = server.configure()
    archive(*(f"Odd message {number}" for number in range(5)), "Olives disgust me.")
    server.extract += [Reply(["?"])] * 5 + [as_json(facts=["Olives disgust me."])]
    server.extract += [Reply(["?"])] * 5
    with pytest.raises(EndpointError, match="JSON"):
        await mine(settings)
    extractor = await mine(settings)
    assert (len(extractor.learned), extractor.unanswered) == (1, 5)


async def test_a_removed_fact_is_not_asked_for_again(server):
    settings = server.configure()
    memory = archive("Olives disgust me.")
    server.extract.append(as_json(facts=["Olives disgust me."]))
    FactStore(memory).remove((await mine(settings)).learned[0].id)
    for derived in Path(memory.layout.index).glob("facts*"):
        derived.unlink()
    assert (await mine(settings)).learned == []
    assert len(server.requests) == 1


async def test_the_model_sees_no_secret_code_or_fact_that_the_rules_take(server):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    archive(f"I'm vegan. Push with {token} please.\n```\nrm notes\n```")
    await mine(server.configure())
    [asked] = server.asked("extract")
    assert asked.startswith("Push with")
    assert token not in asked and "rm notes" not in asked


@pytest.mark.parametrize(
    "reply, pinned, states, open_conflicts",
    [
        (as_json(verdict="contradicts"), False, ["replaced", "active"], 0),
        (as_json(verdict="same"), False, ["active", "replaced"], 0),
        (as_json(verdict="compatible"), False, ["active", "active"], 0),
        (Reply(["It contradicts nothing"]), False, ["active", "active"], 1),
        (as_json(verdict="contradicts"), True, ["active", "active"], 1),
    ],
)
async def test_verdicts(server, reply, pinned, states, open_conflicts):
    settings = server.configure()
    store = FactStore(IndexedArchive())
    store.pin(store.add("I live in Paris").id, pinned)
    store.add("I live in Berlin")
    server.judge.append(reply)
    await mine(settings)
    assert [fact.state for fact in store.all()] == states
    assert len(store.conflicts()) == open_conflicts
