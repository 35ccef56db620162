"""Cursor's three stores, on made-up chats."""

import json
from itertools import permutations

import apsw
import pytest

from indexing.sources.discovery import find_source_files
from indexing.tool_calls.interpret import interpret_call
from tests.originals.helpers import everything_written, given_back, open_memory
from tests.sources.logs import ReadResult, at, save
from tests.sources.samples import Turn, cursor, database
from tests.sources.samples.cursor import CHAT, EDITOR, SCHEMA, chat_rows

TURNS = [
    Turn(0, "why is the cart empty", "Done."),
    Turn(1, "yes", "Done."),
    Turn(2, "yes", "Done."),
]
STORES = (cursor.write_editor, cursor.write_cli_store, cursor.write_transcript)


def editor(home, rows, items=()):
    return database(home / EDITOR, SCHEMA, {"cursorDiskKV": rows, "ItemTable": items})


def spoken(messages):
    return [message.text for message in messages if message.is_speech]


@pytest.mark.parametrize("writers", list(permutations(STORES, 2)))
def test_a_chat_is_archived_once_whichever_store_comes_first(home, writers):
    with open_memory() as memory:
        for count, write in enumerate(writers, 2):
            write(home, TURNS[:count])
            assert memory.ingest.catch_up().problems == []
        stored = [message for _, message in memory.search.export()]
    assert sorted(spoken(stored)) == sorted(text for turn in TURNS for text in turn[1:])
    calls = [message for message in stored if message.kind == "tool_call"]
    assert len(calls) == 3
    assert calls[0].text == "command: pytest"  # not the transcript's
    assert {m.call_id for m in stored if m.kind == "tool_result"} <= {c.call_id for c in calls}


def test_keys_and_tokens_reach_neither_the_archive_nor_its_originals(home):
    bubbles = [{"type": 1, "text": "hello", "nested": {"blobEncryptionKey": "made-up-key"}}]
    rows = chat_rows(bubbles, speculativeSummarizationEncryptionKey="made-up-key")
    editor(home, rows, [("cursorAuth/accessToken", "made-up-key")])
    cursor.write_cli_store(home, TURNS)
    with open_memory() as memory:
        memory.ingest.catch_up()
    originals = given_back()
    kept = b"".join(originals.values()) + everything_written()
    assert len(originals) == 2
    assert b"hello" in kept
    assert b"made-up-key" not in kept
    assert b"made-up-key".hex().encode() not in kept


def test_only_changed_chats_are_read_again(home):
    rows = [row for id in "ab" for row in chat_rows([{"type": 1, "text": f"chat {id}"}], id)]
    path = editor(home, rows)
    first = ReadResult(path)
    assert ReadResult(path, cursor=first.cursor).messages == []
    connection = apsw.Connection(str(path))
    changed = json.dumps({"type": 1, "text": "chat b, edited"})
    connection.execute("UPDATE cursorDiskKV SET value = ? WHERE key = 'bubbleId:b:b0'", (changed,))
    connection.close()
    assert spoken(ReadResult(path, cursor=first.cursor).messages) == ["chat b, edited"]


def test_headers_give_the_order_and_unlisted_rows_are_abandoned(home):
    bubbles = [
        {"type": 1, "text": "first", "createdAt": at(5)},
        None,
        {"type": 2, "rawText": "second", "timingInfo": {"clientStartTime": 81.5}},
        {"type": 1, "text": "third", "createdAt": at(9)},
    ]
    left = (f"bubbleId:{CHAT}:x", {"type": 1, "text": "thrid", "createdAt": at(7)})
    reading = ReadResult(editor(home, [*reversed(chat_rows(bubbles, text="a draft")), left]))
    assert spoken(reading.messages) == ["first", "second", "thrid", "third"]
    assert reading["thrid"].variant == "abandoned"
    assert (reading["second"].ts, reading["first"].extra) == (reading["first"].ts, None)
    assert reading["second"].extra == {"time_estimated": True}


def test_a_streaming_reply_keeps_one_id(home):
    def ids(text):
        bubbles = [{"type": 1, "text": "go"}, {"type": 2, "text": text}]
        return ReadResult(editor(home, chat_rows(bubbles, status="generating"))).ids

    assert len(ids("I will")) == 1
    assert ids("word " * 20) == ids("word " * 40)


def test_an_edit_is_rebuilt_from_the_versions_that_it_names(home):
    result = {"beforeContentId": "composer.content.a", "afterContentId": "composer.content.b"}
    params = {"relativeWorkspacePath": "/srv/shop/a.py"}
    call = {"name": "edit_file_v2", "params": json.dumps(params), "result": json.dumps(result)}
    contents = [("composer.content.a", "x = 1\ny\n"), ("composer.content.b", "x = 2\ny\n")]
    reading = ReadResult(editor(home, chat_rows([{"type": 2, "toolFormerData": call}]) + contents))
    (diff,) = interpret_call(next(m for m in reading.messages if m.kind == "tool_call")).diffs
    assert (diff.path, diff.added, diff.removed) == ("/srv/shop/a.py", 1, 1)


def test_workspaces_give_projects_and_the_oldest_chats(home):
    workspace = home / ".config/Cursor/User/workspaceStorage/w"
    save(workspace / "workspace.json", {"folder": "file:///c%3A/my%20shop"})
    tab = {"tabId": "t", "bubbles": [{"type": "user", "text": "old"}, {"type": "ai", "text": "ok"}]}
    items = [
        ("composer.composerData", {"selectedComposerIds": [CHAT]}),
        ("workbench.panel.aichat.view.aichat.chatdata", {"tabs": [tab]}),
    ]
    database(workspace / "state.vscdb", SCHEMA, {"ItemTable": items})
    rows = chat_rows([{"type": 1, "text": "new"}], subagentComposerIds=["child"])
    editor(home, rows + chat_rows([{"type": 1, "text": "look"}], "child"))
    files = find_source_files(str(home / ".config/Cursor"), None)
    said = {m.text: m for file in files for m in ReadResult(file.path).messages}
    assert {text: m.project for text, m in said.items()} == dict.fromkeys(
        ("new", "look", "old", "ok"), "c:\\my shop"
    )
    assert (said["look"].session, said["look"].agent, said["look"].typed) == (CHAT, "child", False)


def test_a_transcript_gives_what_was_typed_and_its_time(home):
    def line(role, text):
        return json.dumps({"role": role, "message": {"content": [{"type": "text", "text": text}]}})

    clock = "<timestamp>Friday, May 8, 2026, 12:05 AM (UTC+5:30)</timestamp>"
    lines = [
        line("user", f"{clock}\n<user_query>\nexplain </user_query> tags\n</user_query>"),
        line("assistant", "[REDACTED]"),
        line("user", "<user_query>Briefly inform the user.</user_query>"),
        '{"type": "turn_ended"}',
        line("assistant", "They wrap it.\n\n[REDACTED]"),
    ]
    (project := home / "my.shop").mkdir()
    slug = str(project).strip("/").replace("/", "-").replace(".", "-")
    reading = ReadResult(save(home / slug / "agent-transcripts/c.jsonl", "\n".join(lines)))
    assert spoken(reading.messages) == ["explain </user_query> tags", "They wrap it."]
    first = reading.messages[0]
    assert (first.ts, first.project) == ("2026-05-07T18:35:00Z", str(project))


def test_pruning_a_transcript_keeps_ids_and_a_repeated_answer_is_new(home):
    turns = [Turn(n, f"a prompt that is long enough, number {n}", "Done.") for n in range(3)]
    yes = Turn(3, "yes", "Done.")
    before = set(ReadResult(cursor.write_transcript(home, [turns[0], yes, turns[1]])).ids)
    after = ReadResult(cursor.write_transcript(home, [turns[1], yes]))
    assert spoken(m for m in after.messages if m.id not in before) == ["yes", "Done."]
