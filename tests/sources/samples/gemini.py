"""A made-up Gemini CLI session, as lines and as the earlier single document."""

from tests.sources.samples import save


def _header(turns):
    return {"sessionId": "s1", "projectHash": "abc", "startTime": turns[0].iso()}


def _messages(turns):
    return [
        {"id": f"{type}{turn.number}", "timestamp": turn.iso(offset), "type": type, "content": text}
        for turn in turns
        for type, offset, text in (("user", 0, turn.prompt), ("gemini", 5, turn.reply))
    ]


def write(home, turns):
    return save(home / ".gemini/tmp/abc/chats/session.jsonl", [_header(turns), *_messages(turns)])


def write_document(home, turns):
    session = _header(turns) | {"messages": _messages(turns)}
    return save(home / ".gemini/tmp/abc/chats/session.json", session)
