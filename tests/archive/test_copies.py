"""What Claude Code and lossless-memory repeat in another form is kept once."""

import json

import pytest

from indexing.clock import stamp_ms
from indexing.forget.plan import forget, plan_forget
from indexing.indexed_archive import IndexedArchive
from tests.archive.histories import (
    doctor_problems,
    files_holding,
    moment,
    open_archive,
    shown,
    speech_texts,
    stored,
    write_lines,
)
from tests.sources.logs import at, claude, jsonl, queue, save, tool_result, tool_use
from tests.support import transcript_line, write_transcript

COMMAND = "<command-name>/plan</command-name>\n<command-args>the shop</command-args>"
OPENED = "<ide_opened_file>a.py</ide_opened_file>"
LONG = "echo " + "x" * 300


def blocks(*texts):
    return [{"type": "text", "text": text} for text in texts]


def lossless_copy(second, role, text, type="text", session="s1"):
    fields = {"ts": at(second), "actor": "Ana", "role": role, "type": type, "text": text}
    return fields | {"model": None, "session": session}


def outline(memory):
    return [(m.source, m.kind, m.text) for m in shown(memory)]


LINES = [
    claude(0, "user", blocks(OPENED, " why hunter2x?\n")),
    claude(1, "assistant", blocks("First.\n", "Second.") + tool_use("t1", "Bash", command=LONG)),
    claude(2, "user", COMMAND),
    claude(3, "user", "skill text", isMeta=True),
    claude(4, "user", "the task", isSidechain=True, agentId="a1"),
    claude(5, "assistant", tool_use("t2", "Read", file="a"), isSidechain=True, agentId="a1"),
]
DIGESTS = [
    lossless_copy(0, "user", f"{OPENED}\n why hunter2x?"),
    lossless_copy(1, "ai", "First.\n\nSecond."),
    lossless_copy(1, "ai", "Bash: " + json.dumps({"command": LONG})[:200], "action"),
    lossless_copy(2, "user", COMMAND),
    lossless_copy(3, "user", "skill text"),
    lossless_copy(4, "user", "the task", session="agent-a1"),
    lossless_copy(5, "ai", "Read: a", "action", session="agent-a1"),
]


@pytest.mark.parametrize("step", [1, -1])
def test_lossless_memory_adds_only_what_the_transcript_lacks(tmp_path, step):
    more = [
        lossless_copy(3, "user", "skill text\nand more"),
        lossless_copy(5, "ai", "Grep: b", "action"),
    ]
    transcript = str(save(tmp_path / "s1.jsonl", LINES))
    paths = [transcript, write_lines(tmp_path / "day.jsonl", *DIGESTS, *more)]
    memory, alone = IndexedArchive(), open_archive(tmp_path / "alone")
    alone.import_paths([transcript])
    for path in paths[::step]:
        memory.import_paths([path])
    expected = outline(alone) + [("lossless-memory", None, fields["text"]) for fields in more]
    assert sorted(outline(memory), key=str) == sorted(expected, key=str)
    assert memory.import_paths(paths)[0].added == 0
    assert doctor_problems(memory) == []


def test_lossless_memory_copies_of_forks_and_forgotten_messages_add_nothing(tmp_path):
    memory = IndexedArchive()
    memory.import_paths([str(save(tmp_path / "s1.jsonl", LINES))])
    forget(memory, plan_forget(memory, text="hunter2x"))
    day = write_lines(tmp_path / "day.jsonl", *DIGESTS, DIGESTS[1] | {"session": "fork"})
    assert memory.import_paths([day])[0].added == 0
    assert files_holding(memory, "hunter2x") == []


def test_a_queued_prompt_is_shown_once_it_is_delivered(home, tmp_path):
    attachment = {"type": "queued_command", "prompt": "faster", "commandMode": "prompt"}
    lines = [
        claude(0, "user", "go"),
        *(queue("enqueue", 1, content=text) for text in ("faster", "/plan the shop", "never")),
        {"type": "attachment", "timestamp": at(3), "attachment": attachment},
        claude(4, "user", COMMAND),
    ]
    live, late = IndexedArchive(), open_archive(tmp_path / "late")
    for line in lines:
        write_transcript(home, "s1", jsonl([line]).decode())
        live.sync()
    assert late.sync().added == 4
    assert shown(live) == shown(late) == stored(late)
    assert [m.text for m in shown(live)] == ["go", "never", "faster", "/plan the shop"]
    assert shown(live)[2].extra == {"queued_at": at(1)}
    typed = {"display": "faster", "timestamp": stamp_ms(at(1)), "sessionId": "s1"}
    history = write_lines(tmp_path / "history.jsonl", typed)
    assert live.import_paths([history, str(home / ".claude")])[0].added == 0
    reverse = open_archive(tmp_path / "reverse")
    reverse.import_paths([history, str(home / ".claude")])
    assert speech_texts(reverse) == speech_texts(live)


@pytest.mark.parametrize("step", [1, -1])
def test_a_prompt_whose_paste_expired_is_known_in_the_history(tmp_path, step):
    def typed(clock, words):
        display = f"{words} [Pasted text #1 +2 lines] please"
        return {"display": display, "timestamp": stamp_ms(moment(clock)), "sessionId": "s1"}

    line = transcript_line("u0", "fix a\nb please", moment("10:00:02"))
    paths = [
        str(write_transcript(tmp_path / "old", "s1", line)),
        write_lines(tmp_path / "history.jsonl", typed("10:00:00", "fix"), typed("10:00:03", "run")),
    ]
    memory = IndexedArchive()
    memory.import_paths(paths[::step])
    assert speech_texts(memory) == ["fix a\nb please", "run [Pasted text #1 +2 lines] please"]


def test_a_side_file_that_arrives_late_is_archived_and_kept_after_deletion(home):
    preview = "<persisted-output>\nsaved to: /x/s1/tool-results/b1.txt\n\nPreview: a"
    rows = [claude(0, "user", tool_result("t1", preview)), claude(1, "user", "on")]
    path, memory = write_transcript(home, "s1", jsonl(rows[:1]).decode()), IndexedArchive()
    memory.sync()
    side = save(path.parent / "s1" / "tool-results" / "b1.txt", "all of it")
    write_transcript(home, "s1", jsonl(rows[1:]).decode())
    memory.sync()
    side.unlink()
    assert memory.import_paths([str(path)])[0].added == 0
    assert [m.text for m in shown(memory)] == ["all of it", "on"]


def test_a_short_uuid_does_not_hide_another_sessions_message(home):
    write_transcript(home, "a", transcript_line("u1", "one", moment("10:00:00"), session="a"))
    write_transcript(home, "b", transcript_line("u1", "two", moment("11:00:00"), session="b"))
    write_transcript(home, "c", *(transcript_line("n/a", text, "n/a") for text in ("x", "y")))
    memory = IndexedArchive()
    memory.sync()
    assert sorted(m.text for m in shown(memory)) == ["one", "two", "x", "y"]


def test_a_source_read_after_its_export_ends_on_its_last_version(tmp_path):
    source = str(save(tmp_path / "s1.jsonl", [claude(0, "user", t) for t in ("draft", "final")]))
    first, second = IndexedArchive(), open_archive(tmp_path / "second")
    first.import_paths([source])
    second.add(shown(first))
    second.import_paths([source])
    assert speech_texts(second) == ["final"]
    assert second.import_paths([source])[0].added == 0


def test_the_history_stands_in_as_soon_as_a_transcript_is_gone(home):
    path, memory = write_transcript(home, "s1"), IndexedArchive()
    typed = {"display": "unread", "timestamp": stamp_ms(at(0)), "sessionId": "s1"}
    write_lines(home / ".claude" / "history.jsonl", typed)
    assert memory.sync().added == 0
    path.unlink()
    memory.sync()
    assert speech_texts(memory) == ["unread"]
