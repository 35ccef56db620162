"""A made-up pi session."""

from tests.sources.samples import PROJECT, save


def entries(turns, id="p1"):
    rows = [
        {"type": "session", "version": 3, "id": id, "timestamp": turns[0].iso(), "cwd": PROJECT}
    ]
    for turn in turns:
        for n, (role, text) in enumerate((("user", turn.prompt), ("assistant", turn.reply))):
            message = {"role": role, "content": [{"type": "text", "text": text}]}
            parent = rows[-1]["id"] if rows[1:] else None
            envelope = {"id": f"{turn.number:07}{n}", "parentId": parent, "timestamp": turn.iso(n)}
            rows.append({"type": "message", **envelope, "message": message})
    return rows


def write(home, turns):
    return save(home / ".pi/agent/sessions/--srv-shop--/2026_p1.jsonl", entries(turns))
