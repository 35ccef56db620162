import io
import json
import zipfile

import pytest

from indexing.sources import inputs
from indexing.sources.events import Blob
from tests.sources.logs import CHATGPT, CLAUDE_AI, PNG, ReadResult, gpt_node, save


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return buffer.getvalue()


EXPORT = {
    "conversations-000.json": CHATGPT,
    "file-Ab1-photo.png": PNG,
    "user.json": {"email": "someone@example.com"},
    "message_feedback.json": [{"content": "{}", "create_time": 1772359200}],
}


@pytest.mark.parametrize("members", [EXPORT, {"inner.zip": zipped(EXPORT)}], ids=["flat", "nested"])
def test_chatgpt_zip_with_branches_and_a_picture(tmp_path, members):
    reading = ReadResult(save(tmp_path / "export.zip", zipped(members)))
    assert reading.problems == []
    assert [(m.kind, m.variant, m.text[:12]) for m in reading.messages] == [
        ("title", None, "Jokes"),
        (None, None, "joke"),
        ("attachment", None, "content_type"),
        (None, "abandoned", "First joke"),
        ("tool_call", "regenerated", "pun()"),
        ("tool_result", None, "42"),
        (None, None, "Second joke"),
    ]
    assert reading.of(Blob) == [Blob(PNG, ".png")]
    assert reading["42"].ts == reading["pun()"].ts == "2026-03-01T10:00:03Z"
    assert reading["pun()"].parent == reading["First joke"].parent == reading["joke"].id
    assert (reading["Second joke"].actor, reading["Second joke"].model) == ("ChatGPT", "gpt-4o")


def test_a_newer_export_only_adds(tmp_path):
    (old,) = CHATGPT
    new = old | {"mapping": old["mapping"] | gpt_node("f", "e", "user", 9, "ha")}
    before, after = (ReadResult(save(tmp_path / "c.json", [export])) for export in (old, new))
    assert after.messages[:-1] == before.messages


def test_cyclic_and_missing_parents(tmp_path):
    nodes = gpt_node("a", "b", "user", 1, "x") | gpt_node("b", "a", "user", 2, "y")
    nodes |= gpt_node("c", "gone", "user", 3, "z")
    reading = ReadResult(save(tmp_path / "c.json", [{"mapping": nodes, "current_node": "a"}]))
    assert sorted(reading.typed) == ["x", "y", "z"]


def test_claude_ai(tmp_path):
    reading = ReadResult(save(tmp_path / "d.zip", zipped({"data/conversations.json": CLAUDE_AI})))
    assert reading.outline == [
        ("system", "meta", "title", "Bread"),
        ("user", "text", None, "bake?"),
        ("system", "meta", "attachment", "extracted_content: flour"),
        ("assistant", "meta", "thinking", "Yeast"),
        ("assistant", "action", "tool_call", "content:\nknead\nwait"),
        ("assistant", "text", None, "Yes."),
        ("user", "text", None, "fry?"),
    ]
    assert (reading["fry?"].variant, reading["fry?"].ts) == ("edited", "2026-03-01T10:00:03Z")


@pytest.mark.parametrize("chunk", [1, 7, 1 << 20])
def test_a_damaged_conversation_does_not_affect_the_others(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(inputs, "CHUNK", chunk)
    good = json.dumps(CLAUDE_AI[0]).replace("bake?", r"} \" { \\")
    content = f'[\n{{"uuid": nope}},\n{good},\n7,\n{good[:50]}'.encode()
    reading = ReadResult(save(tmp_path / "x.zip", zipped({"conversations.json": content})))
    assert reading.typed == ['} " { \\', "fry?"]
    member = f"{tmp_path / 'x.zip'}/conversations.json"
    assert [(p.path, p.line) for p in reading.problems] == [(member, 2), (member, 4), (member, 5)]


def test_zips_that_cannot_be_read(tmp_path, monkeypatch):
    def reason(content):
        (problem,) = ReadResult(save(tmp_path / "x.zip", content)).problems
        return problem.reason

    whole = zipped(EXPORT)
    assert "unfinished download" in reason(whole[:-30])
    assert "cannot be unpacked" in reason(whole[:80] + bytes(20) + whole[100:])
    assert "no conversations" in reason(zipped({"notes.txt": b"hi"}))
    assert "two deep" in reason(zipped({"a.zip": zipped({"b.zip": whole})}))
    monkeypatch.setattr(inputs, "MAX_UNPACKED_BYTES", 100)
    assert "more than the limit" in reason(whole)
