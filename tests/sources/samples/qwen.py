"""A made-up Qwen Code session."""

from tests.sources.samples import PROJECT, save


def line(uuid, time, type, **fields):
    envelope = {"uuid": uuid, "parentUuid": None, "sessionId": "q1", "cwd": PROJECT}
    return envelope | {"timestamp": time, "type": type} | fields


def write(home, turns):
    rows = [
        line(f"{type}{turn.number}", turn.iso(n), type, message={"parts": [{"text": text}]})
        for turn in turns
        for n, (type, text) in enumerate((("user", turn.prompt), ("assistant", turn.reply)))
    ]
    return save(home / ".qwen/projects/-srv-shop/chats/q1.jsonl", rows)


def write_2025(home, turns):
    messages = [
        {"id": f"{type}{turn.number}", "timestamp": turn.iso(n), "type": type, "content": text}
        for turn in turns
        for n, (type, text) in enumerate((("user", turn.prompt), ("qwen", turn.reply)))
    ]
    header = {"sessionId": "q0", "projectHash": "ab", "startTime": turns[0].iso()}
    return save(home / ".qwen/tmp/ab/chats/session-q0.json", header | {"messages": messages})
