"""A made-up log with a time, a role and a text, in each of the generic layouts."""

from tests.sources.samples import save

ESTIMATED_TIMES = {"write_markdown", "write_conversation"}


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


def write_text(home, turns):
    lines = [f"[{row['ts']}] {row['role']}: {row['text']}\n" for row in rows(turns)]
    return save(home / "log.txt", "".join(lines))


def write_markdown(home, turns):
    sections = [f"## {row['role'].title()}\n\n{row['text']}\n" for row in rows(turns)]
    return save(home / "log.md", "\n".join(["# Shop\n", *sections]))


def write_conversation(home, turns):
    messages = [{"role": row["role"], "content": row["text"]} for row in rows(turns)]
    return save(home / "log.jsonl", [{"id": 1, "title": "Shop", "messages": messages}])
