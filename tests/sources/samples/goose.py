"""A made-up Goose session."""

from tests.sources.samples import PROJECT, database, save

SCHEMA = """
    CREATE TABLE sessions (id, name, working_dir, created_at, extension_data);
    CREATE TABLE messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT, session_id, role, content_json, created_timestamp,
        metadata_json
    );
"""
DATABASE = ".local/share/goose/sessions/sessions.db"
EXTENSION_KEY = "made-up-extension-key"


def _messages(turns):
    return [
        (role, [{"type": "text", "text": text}], turn.seconds(n))
        for turn in turns
        for n, (role, text) in enumerate((("user", turn.prompt), ("assistant", turn.reply)))
    ]


def write(home, turns):
    session = ("20260301_1", "Cart", PROJECT, turns[0].iso(30), {"envs": {"KEY": EXTENSION_KEY}})
    rows = [(None, "20260301_1", *message, None) for message in _messages(turns)]
    return database(home / DATABASE, SCHEMA, {"sessions": [session], "messages": rows})


def write_file(home, turns):
    rows = [dict(zip(("role", "content", "created"), m, strict=True)) for m in _messages(turns)]
    header = {"description": "Cart", "working_dir": PROJECT}
    return save((home / DATABASE).with_name("20260301_1.jsonl"), [header, *rows])
