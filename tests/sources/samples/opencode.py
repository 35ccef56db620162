"""A made-up OpenCode database."""

from tests.sources.samples import PROJECT, database
from tests.sources.test_opencode import SCHEMA


def write(home, turns):
    messages, parts, updated = [], [], turns[-1].ms(5)
    for turn in turns:
        for role, offset, text in (("user", 0, turn.prompt), ("assistant", 5, turn.reply)):
            id, time = f"{turn.number}_{offset}", turn.ms(offset)
            info = {"role": role, "time": {"created": time, "completed": time}}
            messages.append((f"msg_{id}", "ses_1", time, updated, info))
            parts.append(
                (f"prt_{id}", f"msg_{id}", "ses_1", updated, {"type": "text", "text": text})
            )
    session = ("ses_1", None, PROJECT, "Shop", turns[0].ms())
    tables = {"session": [session], "message": messages, "part": parts}
    return database(home / ".local/share/opencode/opencode.db", SCHEMA, tables)
