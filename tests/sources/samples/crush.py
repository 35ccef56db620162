"""A made-up Crush session."""

from tests.sources.samples import database, save

SCHEMA = """
    CREATE TABLE sessions (id, parent_session_id, title, prompt_tokens, completion_tokens);
    CREATE TABLE messages (id, session_id, role, parts, created_at);
"""


def write(home, turns):
    rows = [
        (
            f"{role}{turn.number}",
            "c1",
            role,
            [{"type": "text", "data": {"text": text}}],
            turn.seconds(),
        )
        for turn in turns
        for role, text in (("user", turn.prompt), ("assistant", turn.reply))
    ]
    project = {"path": str(home / "shop"), "data_dir": str(home / "shop/.crush")}
    save(home / ".local/share/crush/projects.json", {"projects": [project]})
    tables = {"sessions": [("c1", None, "Cart", 80, len(turns))], "messages": rows}
    return database(home / "shop/.crush/crush.db", SCHEMA, tables)
