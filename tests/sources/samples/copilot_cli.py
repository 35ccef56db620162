"""A made-up session of Copilot's CLI."""

from tests.sources.samples import PROJECT, save

FOLDER = ".copilot/session-state/run-1"


def event(id, time, type, **data):
    return {"type": type, "id": id, "parentId": None, "timestamp": time, "data": data}


def write(home, turns):
    lines = [
        event("s", turns[0].iso(), "session.start", sessionId="run-1", context={"cwd": PROJECT})
    ]
    for turn in turns:
        lines += [
            event(f"u{turn.number}", turn.iso(), "user.message", content=turn.prompt),
            event(f"a{turn.number}", turn.iso(2), "assistant.message", content=turn.reply),
        ]
    save(home / FOLDER / "workspace.yaml", "id: run-1\nname: 'The cart: it''s empty'\n")
    return save(home / FOLDER / "events.jsonl", lines)


def write_oldest(home, turns):
    timeline = [
        {"type": type, "id": f"{type}{turn.number}", "timestamp": turn.iso(delay), "text": text}
        for turn in turns
        for type, delay, text in (("user", 0, turn.prompt), ("copilot", 2, turn.reply))
    ]
    session = {"sessionId": "run-0", "startTime": turns[0].iso(), "chatMessages": []}
    path = home / ".copilot/history-session-state/session_run-0_1.json"
    return save(path, session | {"timeline": timeline})
