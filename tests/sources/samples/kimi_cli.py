"""A made-up Kimi CLI session."""

from hashlib import md5

from tests.sources.samples import PROJECT, save


def line(time, kind, **payload):
    return {"timestamp": time, "message": {"type": kind, "payload": payload}}


def write(home, turns):
    rows = [{"type": "metadata", "protocol_version": "1.3"}]
    for turn in turns:
        rows += [
            line(turn.seconds(), "TurnBegin", user_input=turn.prompt),
            line(turn.seconds(1), "ContentPart", type="text", text=turn.reply[:3]),
            line(turn.seconds(2), "ContentPart", type="text", text=turn.reply[3:]),
            line(turn.seconds(3), "TurnEnd"),
        ]
    save(home / ".kimi/kimi.json", {"work_dirs": [{"path": PROJECT}]})
    return save(home / f".kimi/sessions/{md5(PROJECT.encode()).hexdigest()}/k1/wire.jsonl", rows)
