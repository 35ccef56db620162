"""A made-up Kimi Code session."""

from tests.sources.samples import PROJECT, save


def write(home, turns):
    rows = [{"type": "metadata", "protocol_version": "1.4", "created_at": turns[0].ms()}]
    for turn in turns:
        said, origin = [{"type": "text", "text": turn.prompt}], {"kind": "user"}
        repeated = {"role": "user", "content": said, "origin": origin}
        event = {"type": "content.part", "part": {"type": "text", "text": turn.reply}}
        rows += [
            {"type": "turn.prompt", "input": said, "origin": origin, "time": turn.ms()},
            {"type": "context.append_message", "message": repeated, "time": turn.ms()},
            {"type": "context.append_loop_event", "event": event, "time": turn.ms(1)},
        ]
    session = home / ".kimi-code/sessions/wd_shop/session_1"
    save(session / "state.json", {"title": "Cart", "workDir": PROJECT})
    return save(session / "agents/main/wire.jsonl", rows)
