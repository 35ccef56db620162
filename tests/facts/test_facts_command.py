import json

from tests.chat.fake_endpoint import FakeEndpoint, Reply, as_json
from tests.support import lmem, transcript_line, write_transcript


def facts(*arguments):
    return json.loads(lmem("facts", *arguments, "--json").stdout)


def test_fact_lifecycle(home):
    write_transcript(home, "s1", transcript_line("u1", "I live in Paris. Plan a walk."))
    assert "Found 1 new fact." in lmem("facts", "extract").stdout
    [paris] = facts("list")
    assert paris.keys() >= {"id", "text", "category", "importance", "state", "message_id"}
    assert "1 possible conflict" in lmem("facts", "add", "I live in", "Berlin").stderr
    [conflict] = facts("conflicts")
    berlin = conflict["new"]["id"]
    lmem("facts", "settle", paris["id"], berlin[:7], "--keep", "new")
    assert [fact["state"] for fact in facts("list", "--all")] == ["replaced", "active"]
    assert "\x1b" not in lmem("facts", "edit", berlin, "I live in \x1b[2JBonn").stdout
    assert "pinned" in lmem("facts", "pin", berlin).stdout
    assert "100%" in lmem("facts", "unpin", berlin).stdout
    lmem("facts", "remove", berlin)
    lmem("facts", "restore", paris["id"])
    assert [fact["text"] for fact in facts("top", "where do I live")] == ["I live in Paris."]


def test_invalid_arguments():
    assert 'no fact has the id "zz"' in lmem("facts", "remove", "zz", code=1).stderr
    assert "needs some text" in lmem("facts", "add", " ", code=1).stderr
    assert facts("list") == []


def test_with_an_endpoint(home):
    write_transcript(home, "s1", transcript_line("u1", "I live in Paris. Olives disgust me."))
    with FakeEndpoint() as endpoint:
        endpoint.configure()
        assert len(facts("extract", "--rules-only")) == 1
        assert endpoint.requests == []
        endpoint.extract.append(Reply(status=401))
        assert "LMEM_API_KEY" in lmem("facts", "extract", code=1).stderr
        endpoint.extract.append(as_json(facts=["Olives disgust me."]))
        assert [fact["text"] for fact in facts("extract")] == ["Olives disgust me."]
        endpoint.judge.append(as_json(verdict="contradicts"))
        assert "I live in Paris." in lmem("facts", "add", "I live in Rome").stderr
    assert "the fact is stored" in lmem("facts", "add", "I live in Oslo").stderr
    assert [fact["state"] for fact in facts("list", "--all")] == ["replaced"] + ["active"] * 3
