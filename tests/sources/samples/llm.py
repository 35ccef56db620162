"""A made-up `llm` conversation, in each generation of its tables."""

from tests.sources.samples import database

SCHEMA = """
    CREATE TABLE responses (id, conversation_id, prompt, response, datetime_utc);
    CREATE TABLE turns (id, thread_id, parent_message_hash, tip_message_hash, datetime_utc);
    CREATE TABLE messages (hash, parent_hash, role);
    CREATE TABLE parts (message_hash, position, type, text, payload);
    CREATE TABLE fragments (id, content);
"""
DATABASE = ".config/io.datasette.llm/logs.db"


def write_responses(home, turns):
    rows = [(f"r{t.number}", "c1", t.prompt, t.reply, t.iso().removesuffix("Z")) for t in turns]
    return database(home / DATABASE, SCHEMA, {"responses": rows})


def write_turns(home, turns):
    tables, previous = {"turns": [], "messages": [], "parts": [], "fragments": []}, None
    for turn in turns:
        asked, answered = f"u{turn.number}", f"a{turn.number}"
        pieces = [{"fragment": turn.number}, {"literal": turn.prompt[3:]}]
        tables["turns"].append((f"t{turn.number}", "c1", asked, answered, turn.iso()))
        tables["messages"] += [(asked, previous, "user"), (answered, asked, "assistant")]
        tables["parts"] += [
            (asked, 0, "text", None, {"text_ref": pieces}),
            (answered, 0, "text", turn.reply, None),
        ]
        tables["fragments"].append((turn.number, turn.prompt[:3]))
        previous = answered
    return database(home / DATABASE, SCHEMA, tables)
