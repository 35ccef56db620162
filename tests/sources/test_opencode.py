import json

import apsw
import pytest

from indexing.sources.discovery import find_source_files
from tests.sources.logs import MS, OPENCODE, ReadResult, save

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE session (id, parent_id, directory, title, time_created);
CREATE TABLE message (id, session_id, time_created, time_updated, data);
CREATE TABLE part (id, message_id, session_id, time_updated, data);
CREATE TABLE session_message (id, session_id, type, seq, time_created, time_updated, data);
"""


def insert(database, table, *values):
    values = [json.dumps(value) if isinstance(value, dict) else value for value in values]
    database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data/opencode.db"


@pytest.fixture
def database(path):
    connection = apsw.Connection(str(path))
    connection.execute(SCHEMA).fetchall()
    insert(connection, "session", "ses_1", None, "/srv/shop", "Listing", MS)
    for message in OPENCODE["messages"]:
        info = message["info"]
        insert(connection, "message", info["id"], "ses_1", info["time"]["created"], MS, info)
        for part in message["parts"]:
            insert(connection, "part", part["id"], info["id"], "ses_1", MS, part)
    yield connection
    connection.close()


@pytest.fixture
def exported(tmp_path):
    return ReadResult(save(tmp_path / "export.json", OPENCODE))


def test_every_store_gives_the_same_records(tmp_path, path, database, exported):
    assert exported.outline == [
        ("system", "meta", "title", "Listing"),
        ("system", "meta", "context", "injected"),
        ("user", "text", None, "list it"),
        ("assistant", "action", "tool_call", "command: ls"),
        ("system", "action", "tool_result", "a.py"),
        ("assistant", "text", None, "One file."),
    ]
    assert ReadResult(path).messages == exported.messages
    storage = tmp_path / "storage"
    save(storage / "session/p/ses_1.json", OPENCODE["info"])
    for message in OPENCODE["messages"]:
        save(storage / f"message/ses_1/{message['info']['id']}.json", message["info"])
        for part in message["parts"]:
            save(storage / f"part/{message['info']['id']}/{part['id']}.json", part)
    ((folder, format, _, _),) = find_source_files(str(storage), None)
    assert ReadResult(folder, format).messages == exported.messages


@pytest.mark.parametrize("old_tables", ["", "DROP TABLE message; DROP TABLE part"])
def test_migrated_rows_keep_their_ids(path, database, exported, old_tables):
    state = {"input": {"command": "ls"}, "content": [{"type": "text", "text": "a.py"}]}
    tool = {"type": "tool", "id": "c", "name": "bash", "state": state}
    reply = {"model": {"id": "m"}, "content": [tool, {"type": "text", "text": "One file."}]}
    rows = [("user", {"text": "list it"}), ("assistant", reply), ("user", {"text": "new"})]
    for n, (type, data) in enumerate(rows):
        insert(database, "session_message", f"msg_{n + 1}", "ses_1", type, n, MS + n, MS, data)
    database.execute(old_tables)
    reading = ReadResult(path)
    assert reading.typed == ["list it", "new"]
    assert reading.ids[-5:-1] == exported.ids[-4:]


def test_only_changed_sessions_are_read_again(path, database):
    first, stamp = ReadResult(path), next(find_source_files(str(path), None))
    assert ReadResult(path, cursor=first.cursor).messages == []
    insert(database, "session", "ses_2", "ses_1", "/srv/shop", None, MS)
    insert(database, "session_message", "msg_9", "ses_2", "user", 0, MS, MS, {"text": "task"})
    insert(database, "session_message", "msg_10", "ses_2", "user", 1, MS, MS, "{broken")
    second = ReadResult(path, cursor=first.cursor)
    assert [(m.text, m.session, m.agent) for m in second.messages] == [("task", "ses_1", "ses_2")]
    assert "msg_10" in second.problems[0].reason
    assert next(find_source_files(str(path), None)) != stamp


def test_a_closed_database_is_left_as_it_was(path, database):
    database.close()
    before = path.read_bytes()
    assert ReadResult(path).typed == ["list it"]
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


def test_other_and_damaged_databases(path, database):
    database.execute("DROP TABLE session")
    database.close()
    assert "no known assistant" in ReadResult(path).problems[0].reason
    assert "not OpenCode's" in ReadResult(path, "opencode").problems[0].reason
    path.write_bytes(path.read_bytes()[:200])
    assert "cannot read the database" in ReadResult(path).problems[0].reason
