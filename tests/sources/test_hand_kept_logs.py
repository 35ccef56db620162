"""Logs as people keep them: everyday columns and dates, text files, and other code pages."""

import zipfile
from zoneinfo import ZoneInfo

import pytest

from indexing.sources.discovery import find_source_files
from tests.originals.helpers import given_back, import_paths, messages, open_memory
from tests.sources.logs import ReadResult, save

PARIS = ZoneInfo("Europe/Paris")
SAID = [("2026-03-14T14:00:00Z", "user", "Hello"), ("2026-03-14T14:00:00Z", "assistant", "Hi")]


def read(tmp_path, content, name="log.txt"):
    return ReadResult(save(tmp_path / name, content), zone=PARIS)


def said(reading):
    assert reading.problems == []
    return [(m.ts, m.role, m.text) for m in reading.messages if m.type == "text"]


@pytest.mark.parametrize(
    "content",
    [
        "Date,Time,Role,Text\n2026-03-14,15:00,user,Hello\n,15:00,assistant,Hi",
        "date,role,text\n14 March 2026 3pm,user,Hello\nMarch 14 2026 3.00 PM,assistant,Hi",
        "date;role;text\nsamedi 14 mars 2026 à 15h;user;Hello\n14. März 2026 15 Uhr;ai;Hi",
        "date;role;text\n14 de marzo de 2026 15:00;user;Hello\n14 марта 2026 г. 15:00;ai;Hi",
        "When,Name,Message\n2026年3月14日 15時0分,Kim,Hello\n2026-03-14 15:00,GPT-4o,Hi",
        "timestamp,Question,Answer\n2026-03-14 15:00,Hello,Hi",
        "Timestamp (UTC),Role,Text\n2026-03-14 14:00,user,Hello\n2026-03-14 14:00,ai,Hi",
        "Date,Time (UTC-5),Role,Text\n2026-03-14,9:00,user,Hello\n2026-03-14,9:00,ai,Hi",
        "created_at_utc,Role,Text\n2026-03-14 14:00,user,Hello\n2026-03-14 14:00,ai,Hi",
        "Time (local),Role,Text\n2026-03-14 15:00,user,Hello\n2026-03-14 15:00,ai,Hi",
        "[2026-03-14 15:00] User: Hello\r\n[2026-03-14 15:00] Assistant: Hi\r\n",
        "14/03/2026, 15:00 - Kim: Hello\n14/03/2026, 15:00 - ChatGPT: Hi",
        "# Chat\n\n## 14 March 2026\n\n**Me** (15:00): Hello\n\n---\n\n**Claude** (3:00 PM): Hi\n",
        "### 👤 User (2026-03-14 15:00)\n\nHello\n\n### 🤖 Assistant (gpt-4o)\n\nHi\n",
        "Date: 2026-03-14 15:00\n\nYou said:\nHello\nChatGPT said:\nHi\n",
        "2026-03-14 15:00:00 [user] Hello\n2026-03-14 15:00:00 [assistant] Hi\n",
        "2026-03-14 15:00\tuser\tHello\n2026-03-14 15:00\tassistant\tHi\n",
        "## User — 14 March 2026, 15:00\nHello \n \n## AI — Mar 14, 2026 at 3:00 PM\nHi\n",
        "|Time|Who|Message|\n|---|:--|---|\n|2026-03-14 15:00|Me|Hello|\n|2026-03-14 15:00|AI|Hi|",
        "2026-03-14 15:00\nQ: Hello\nA: Hi\n",
        "2026-03-14 15:00\n**User:** Hello\n**AI:** Hi\n",
        '{"created": "2026-03-14 15:00", "prompt": "Hello", "response": "Hi"}',
    ],
    ids=range(22),
)
def test_everyday_layouts(tmp_path, content):
    assert said(read(tmp_path, content)) == SAID


def test_what_is_unclear_is_refused(tmp_path):
    zone = read(tmp_path, "Time (CST),Role,Text\n2026-03-14 09:00,user,Hello")
    assert (zone.messages, "offset" in zone.problems[0].reason) == ([], True)
    people = read(tmp_path, "ts,from,text\n2026-03-14,Kim,Hello\n2026-03-14,Claude Dupont,Hi")
    assert (people.messages, len(people.problems)) == ([], 2)
    for notes in ("# Setup\n\nUser: admin\nModel: X200\n", "name,value\na,1\n"):
        assert "unknown format" in read(tmp_path, notes).problems[0].reason


def test_a_reply_keeps_lines_that_only_look_like_speakers(tmp_path):
    reply = "User: admin\n\n## Answer\n\n2026-01-01\n\n```\n## User\n```\n\n    *indented*"
    reading = read(tmp_path, f"# Logins\nfrom my notes\n## User\nHow?\n## Assistant\n{reply}\n")
    assert reading.texts == ["Logins", "from my notes", "How?", reply]
    assert reading[reply].extra == {"time_estimated": True}
    assert "saved" in reading.notes[0]


def test_a_folder_of_notes_is_not_swept_in(tmp_path):
    path = save(tmp_path / "notes/chat.md", "User: Hello\nAssistant: Hi\n")
    assert list(find_source_files(str(path.parent), None)) == []
    assert import_paths(path).added == 2


def test_each_line_with_a_title_is_a_session(tmp_path):
    turn = {"role": "user", "content": "Hello", "timestamp": "2026-03-14T14:00:00Z"}
    lines = [{"id": n, "title": title, "messages": [turn]} for n, title in enumerate("AB")]
    import_paths(path := save(tmp_path / "chats.jsonl", lines))
    with open_memory() as memory:
        assert sorted(session.title for session in memory.sessions.list().items) == ["A", "B"]
    untitled = read(tmp_path, [{"messages": [turn]}] * 2, "untitled.jsonl")
    assert untitled.ids == [m.id for m in ReadResult(path).messages if m.typed], "ids are kept"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "请把预算发给财务部门"),
        ("gbk", "你好"),
        ("cp932", "表を確認"),
        ("cp949", "안녕하세요"),
        ("cp1251", "Проверь бюджет"),
        ("cp1251", "да"),
        ("cp1250", "Sprawdź budżet"),
        ("cp1254", "Günaydın"),
    ],
)
def test_another_code_page_is_refused_until_it_is_named(tmp_path, encoding, text):
    table = f"ts,role,text\n2026-03-14,user,{text}\n"
    path = save(tmp_path / "in/log.csv", table.encode(encoding))
    (problem,) = ReadResult(path).events
    assert problem.line == 2 and "--encoding" in problem.reason and encoding in problem.reason
    save(tmp_path / "in/other.csv", "ts,role,text\n2026-03-15,user,déjà\n")
    import_paths(path.parent, encoding=encoding)
    assert [message.text for message in messages()] == [text, "déjà"]
    assert table.encode() in given_back().values(), "a repair needs no encoding"


@pytest.mark.parametrize("text", ["Größe: 5 m³ “ok”", "¿Qué año? ¡Sí!", "ação à 5 €", "pää, créée"])
def test_western_text_needs_no_option(tmp_path, text):
    assert read(tmp_path, f"ts;role;text\n2026-03-14;user;{text}".encode("cp1252")).texts == [text]


def test_a_wrong_code_page_stores_nothing(tmp_path):
    path = save(tmp_path / "log.csv", b"ts,role,text\n2026-03-14,user,a\n2026-03-14,user,\xff\n")
    (problem,) = ReadResult(path, encoding="gbk").events
    assert "line 3 is not valid gbk" in problem.reason


def test_a_zip_that_unpacks_implausibly_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("indexing.sources.inputs.MAX_ITEM_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations.json", b" " * 1_000_000)
    (problem,) = ReadResult(tmp_path / "a.zip").events
    assert "times its size" in problem.reason
