"""Turns that are written again under new ids are kept once. The logs are made up."""

import pytest

from indexing.indexed_archive import IndexedArchive
from tests.sources.logs import (
    GEMINI,
    MS,
    THREAD,
    ReadResult,
    at,
    claude,
    codex,
    codex_message,
    jsonl,
    save,
)
from tests.support import exported, lmem

TURNS = [("user", "yes"), ("assistant", "Hunter2x it is."), ("user", "yes")]


def said():
    return [(r["ts"][14:19], r["text"]) for r in exported() if r["type"] == "text"]


def import_all(paths, together):
    for group in [paths] if together else [[path] for path in paths]:
        lmem("import", *group)


def codex_import(folder):
    def started(second, turn, **more):
        return codex(second, "event_msg", kind="task_started", turn_id=turn, **more)

    flattened = "\n\n[external_agent_tool_call: Bash]\nls\n[/external_agent_tool_call]"
    lines = [
        codex(3000, "session_meta", id=THREAD),
        started(3000, "external-import-turn-1", started_at=MS // 1000),
        *codex_message(3000, "user", "yes"),
        *codex_message(3000, "assistant", TURNS[1][1] + flattened),
        started(3000, "external-import-turn-2", started_at=MS // 1000 + 20),
        *codex_message(3000, "user", "yes"),
        codex(3000, "event_msg", kind="agent_message", message="<EXTERNAL SESSION IMPORTED>"),
        started(3060, THREAD),
        *codex_message(3060, "user", "yes"),
    ]
    return save(folder / "rollout.jsonl", lines)


def claude_original(folder):
    lines = [claude(10 * n, role, text) for n, (role, text) in enumerate(TURNS)]
    return save(folder / "s1.jsonl", lines)


def opencode(folder, session, created, turns):
    messages = [
        {
            "info": {"id": f"{session}{n}", "role": role, "time": {"created": MS + 10_000 * n}},
            "parts": [{"type": "text", "text": text}],
        }
        for n, (role, text) in enumerate(turns)
    ]
    info = {"id": session, "time": {"created": MS + created}}
    return save(folder / f"{session}.json", {"info": info, "messages": messages})


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("step", [1, -1])
def test_a_session_that_codex_imported(tmp_path, together, step):
    import_all([claude_original(tmp_path), codex_import(tmp_path)][::step], together)
    expected = [("00:00", "yes"), ("00:10", TURNS[1][1]), ("00:20", "yes"), ("51:00", "yes")]
    assert said() == expected
    assert [r["source"] for r in exported("role:user")] == ["claude-code", "claude-code", "codex"]


def test_an_import_whose_original_is_gone_is_kept_at_its_own_time(tmp_path):
    lmem("import", codex_import(tmp_path))
    assert [time for time, _ in said()] == ["00:00", "00:00", "00:20", "51:00"]


def test_a_copy_does_not_bring_back_what_was_forgotten(tmp_path):
    lmem("import", claude_original(tmp_path))
    lmem("forget", "--yes", "--text", "Hunter2x")
    lmem("import", codex_import(tmp_path))
    assert "Hunter2x" not in str(exported())


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("order", ["abc", "bac", "cba", "bc"])
def test_opencode_forks(tmp_path, order, together):
    files = {
        "a": opencode(tmp_path, "a", 0, TURNS),
        "b": opencode(tmp_path, "b", 25_000, [*TURNS, ("user", "yes")]),
        "c": opencode(tmp_path, "c", 25_000, [*TURNS, ("user", "no")]),
    }
    import_all([files[name] for name in order], together)
    shared = [("00:00", "yes"), ("00:10", TURNS[1][1]), ("00:20", "yes")]
    assert sorted(said()) == [*shared, ("00:30", "no"), ("00:30", "yes")]
    if "a" in order:
        assert {r["session"] for r in exported() if r["ts"] < at(25) and r["type"] == "text"} == {
            "a"
        }


def test_gemini_rewrites_wherever_a_reading_stops(tmp_path):
    def turn(id, second, type, content):
        return {"id": id, "timestamp": at(second), "type": type, "content": content}

    def result(output):
        return [{"functionResponse": {"id": "c", "name": "ls", "response": {"output": output}}}]

    def history(prefix, times, output):
        contents = ["Set the launch budget to 4,200.", "Noted.", result(output), "Done.", "yes"]
        types = ["user", "gemini"] * 3
        return [turn(f"{prefix}{n}", times[n], types[n], c) for n, c in enumerate(contents)]

    lines = [GEMINI[0], *history("a", [1, 3, 5, 7, 9], "the whole output")]
    for prefix, second in (("b", 100), ("c", 200)):
        again = history(prefix, [second] * 5, "masked")
        lines += [*again, {"$set": {"lastUpdated": at(second)}}, {"$set": {"messages": again}}]
    lines += [turn("d", 300, "gemini", "Done."), turn("e", 310, "user", "yes")]
    whole = ReadResult(save(tmp_path / "whole.jsonl", lines))
    assert whole.texts[1:] == ["Noted.", "the whole output", "Done.", "yes", "Done.", "yes"]
    messages, cursor = [], None
    for count in range(1, len(lines) + 1):
        reading = ReadResult(save(tmp_path / "part.jsonl", lines[:count]), cursor=cursor)
        messages, cursor = messages + reading.messages, reading.cursor
    assert messages == whole.messages


def test_a_table_saved_again_by_a_spreadsheet(tmp_path):
    path = tmp_path / "log.csv"
    rows = "2026-03-14 09:05:10,user,yes\n2026-03-14 09:05:40,user,yes\n"
    lmem("import", save(path, "timestamp,role,text\n" + rows))
    for _ in range(2):
        lmem("import", save(path, "timestamp,role,text\n" + "3/14/2026 9:05,user,yes\n" * 3))
        assert said() == [("05:00", "yes"), ("05:10", "yes"), ("05:40", "yes")]


def test_a_real_repeat_appended_to_a_log_is_kept(tmp_path):
    row = {"ts": at(0), "role": "user", "text": "yes"}
    path = save(tmp_path / "log.jsonl", [row])
    first = ReadResult(path)
    path.write_bytes(jsonl([row, row]))
    for reading in (first, ReadResult(path, cursor=first.cursor)):
        assert len(reading.messages) == 1
        IndexedArchive().add(reading.messages)
    assert said() == [("00:00", "yes")] * 2
