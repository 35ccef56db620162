import json
from zoneinfo import ZoneInfo

import pytest

from indexing.message import Message
from indexing.records import dumps, from_fields
from tests.sources.logs import GENERIC, ReadResult, at, jsonl, save

PARIS = ZoneInfo("Europe/Paris")
CSV = f"""ts,role,text,mood
{at(0)},user,ok,
{at(1)},assistant,"Café, ""two""
lines",glad
{at(0)},user,ok,
"""
LINES = jsonl(GENERIC).decode()


@pytest.mark.parametrize(
    "content",
    [
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.encode("utf-16-be"),
        LINES.replace("\n", "\r\n\r\n"),
        LINES.replace("\n", "\r"),
        LINES.strip(),
        LINES.replace('"ts"', '"Timestamp"').replace('"text"', '"CONTENT"'),
        json.dumps(GENERIC),
        json.dumps({"messages": GENERIC}, indent=2),
        CSV,
        CSV.encode("utf-16"),
        CSV.encode("cp1252"),
        "My chats\n\n" + CSV.replace(",", ";").replace("Café;", "Café,") + ";;;\n",
        CSV.replace(",", "\t").replace("Café\t", "Café,").replace("ts\trole", " Time \tRole"),
    ],
    ids=lambda content: None if len(content) < 9 else str(len(content)),
)
def test_files_as_people_save_them(tmp_path, content):
    clean = ReadResult(save(tmp_path / "clean.jsonl", GENERIC))
    reading = ReadResult(save(tmp_path / "saved", content))
    assert (reading.messages, reading.problems) == (clean.messages, [])
    assert len(set(clean.ids)) == 3
    assert clean.messages[1].extra == {"mood": "glad"}
    assert clean.ids[0] == from_fields(GENERIC[0]).id


def times(tmp_path, *written, **options):
    rows = [{"ts": ts, "role": "user", "text": "x"} for ts in written]
    return ReadResult(save(tmp_path / "t.jsonl", rows), zone=PARIS, **options)


@pytest.mark.parametrize(
    ("written", "local"),
    [
        (1774447500, False),
        ("1774447500000", False),
        (1774447500.0, False),
        ("2026-03-25T23:05:00+09:00", False),
        ("2026-03-25 14:05:00 UTC", False),
        ("Wed, 25 Mar 2026 09:05:00 -0500", False),
        ("Wed Mar 25 2026 15:05:00 GMT+0100 (Central European Time)", False),
        ("2026-03-25 15:05", True),
        ("2026/3/25 15:05", True),
        ("2026年3月25日 15:05", True),
        ("20260325150500", True),
        ("3/25/26 3:05 PM", True),
        ("25.03.2026, 15:05", True),
        ("March 25th, 2026 at 3:05pm", True),
        ("25-Mar-2026 15:05:00", True),
        (46106.628472, True),
    ],
)
def test_timestamp_formats(tmp_path, written, local):
    reading = times(tmp_path, written)
    assert [message.ts for message in reading.messages] == ["2026-03-25T14:05:00Z"]
    assert any("Europe/Paris" in note for note in reading.notes) == local
    assert ReadResult(tmp_path / "t.jsonl").ids == reading.ids, "an id ignores the zone"


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("01/02/2026 10:00", "day/month or month/day"),
        ("25 Mar 2026 10:00 CST", "abbreviation"),
        ("1.77445E+12", "rounded"),
        (2026, "too small"),
        ("1969-12-31T00:00:00Z", "1970"),
        ("9999-01-01T00:00:00Z", "9998"),
        ("2026-02-30T00:00:00Z", "no time"),
        ("10:00", "no time"),
        (True, "not a time"),
    ],
)
def test_ambiguous_times_are_refused(tmp_path, written, cause):
    reading = times(tmp_path, at(0), written)
    assert len(reading.messages) == 1
    assert [(p.line, cause in p.reason) for p in reading.problems] == [(2, True)]


def test_the_order_of_day_and_month(tmp_path):
    proven = times(tmp_path, "01/02/2026 12:00", "25/02/2026 12:00", day_first=False)
    assert proven.messages[0].ts == "2026-02-01T11:00:00Z"
    configured = times(tmp_path, "01/02/2026 12:00", day_first=False)
    assert configured.messages[0].ts == "2026-01-02T11:00:00Z"
    assert any("month/day" in note for note in configured.notes)
    assert times(tmp_path, "01/02/2026 12:00").cursor is None, "the line must be tried again"


def test_lines_without_a_time_take_a_neighbours(tmp_path):
    reading = times(tmp_path, None, at(1), None, at(2))
    assert [message.ts for message in reading.messages] == [at(1), at(1), at(1), at(2)]
    assert len(set(reading.ids)) == 4
    assert "neighbour" in reading.notes[0]
    assert "no other line has a time" in times(tmp_path, None).problems[0].reason


def test_bad_rows_are_named_and_the_rest_taken(tmp_path):
    rows = ["date,time,sender,message", "2026-03-01,10:00,Human,a,b", "2026-03-01,10:00,Bob,hi"]
    rows += ["2026-03-01,10:01,AI, spaced ", "2026-03-01,10:02,Me,", '2026-03-01,10:02,AI,"open']
    reading = ReadResult(save(tmp_path / "t.csv", "\n".join(rows)))
    assert [(m.ts, m.role, m.text) for m in reading.messages] == [
        ("2026-03-01T10:01:00Z", "assistant", " spaced "),
        ("2026-03-01T10:02:00Z", "user", ""),
    ]
    assert [problem.line for problem in reading.problems] == [2, 3, 6]


def test_row_numbers_as_ids_do_not_collide(tmp_path):
    one = ReadResult(save(tmp_path / "a.jsonl", [GENERIC[0] | {"id": 1}]))
    other = ReadResult(save(tmp_path / "b.jsonl", [GENERIC[1] | {"id": 1}]))
    edited = ReadResult(save(tmp_path / "a.jsonl", [GENERIC[0] | {"id": 1, "text": "okay"}]))
    assert edited.ids == one.ids != other.ids


def test_lossless_memory_day_file(tmp_path):
    line = {"ts": at(0), "actor": "Aki", "role": "ai", "type": "action", "text": "Bash: ls"}
    path = save(tmp_path / "2026-03-01.jsonl", [line | {"model": "m", "session": "s1"}])
    (m,) = ReadResult(path).messages
    assert (m.source, m.actor, m.role, m.type) == ("lossless-memory", "Aki", "assistant", "action")


def test_our_own_records_come_back_unchanged(tmp_path):
    records = [
        Message(
            at(0),
            "Claude",
            "assistant",
            "meta",
            "\ud83d",
            "m",
            "s",
            "ab",
            "codex",
            seq=3,
            blobs=("f",),
        ),
        Message(at(1), "User", "user", "text", "", None, None, "cd", "future", forgotten=True),
    ]
    path = save(tmp_path / "x.jsonl", b"".join(dumps(record) + b"\n" for record in records))
    assert ReadResult(path).messages == records
