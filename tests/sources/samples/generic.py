"""A made-up log with a time, a role and a text, as JSON Lines and as a table."""

from tests.sources.samples import save


def rows(turns):
    return [
        {"ts": turn.iso(offset), "role": role, "text": text}
        for turn in turns
        for role, offset, text in (("user", 0, turn.prompt), ("assistant", 5, turn.reply))
    ]


def write(home, turns):
    return save(home / "log.jsonl", rows(turns))


def write_table(home, turns):
    lines = ["ts;role;text", *(";".join(row.values()) for row in rows(turns))]
    return save(home / "log.csv", "\n".join(lines) + "\n")
