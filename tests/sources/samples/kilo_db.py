"""A made-up session in Kilo Code's database."""

from tests.sources.samples import PROJECT, database

SCHEMA = """
    CREATE TABLE session (id, parent_id, directory, title, time_created);
    CREATE TABLE message (id, session_id, time_created, time_updated, data);
    CREATE TABLE part (id, message_id, session_id, time_updated, data);
"""


def write(home, turns):
    tables = {"session": [("k1", None, PROJECT, "Cart", turns[0].ms())], "message": [], "part": []}
    for turn in turns:
        for n, (role, text) in enumerate((("user", turn.prompt), ("assistant", turn.reply))):
            id, time = f"{role}{turn.number}", turn.ms(n)
            tables["message"].append((id, "k1", time, time, {"role": role}))
            tables["part"].append((f"p{id}", id, "k1", time, {"type": "text", "text": text}))
    return database(home / ".local/share/kilo/kilo.db", SCHEMA, tables)
