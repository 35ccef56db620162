"""A made-up Amp thread."""

from tests.sources.samples import PROJECT, save


def write(home, turns):
    messages = []
    for turn in turns:
        for role, text, timed in (
            ("user", turn.prompt, {"meta": {"sentAt": turn.ms()}}),
            ("assistant", turn.reply, {"usage": {"timestamp": turn.iso(1), "outputTokens": 3}}),
        ):
            content = [{"type": "text", "text": text}]
            messages.append({"role": role, "messageId": len(messages), "content": content} | timed)
    env = {"initial": {"trees": [{"uri": f"file://{PROJECT}"}]}}
    thread = {"v": 1, "id": "T-1", "created": turns[0].ms(), "messages": messages, "env": env}
    return save(home / ".local/share/amp/threads/T-1.json", thread)
