"""A made-up Copilot chat in VS Code, as a document and as a log of operations."""

from tests.sources.samples import PROJECT, save

WORKSPACE = ".config/Code/User/workspaceStorage/9f2c"
CHAT = {"version": 3, "sessionId": "chat-1", "creationDate": 1772359200000, "requests": []}


def request(turn):
    return {
        "requestId": f"request_{turn.number}",
        "timestamp": turn.ms(),
        "message": {"text": turn.prompt},
        "response": [{"value": turn.reply}],
    }


def write_document(home, turns):
    save(home / WORKSPACE / "workspace.json", {"folder": f"file://{PROJECT}"})
    chat = CHAT | {"requests": list(map(request, turns))}
    return save(home / WORKSPACE / "chatSessions/chat-1.json", chat)


def write_log(home, turns):
    pushes = [{"kind": 2, "k": ["requests"], "v": [request(turn)]} for turn in turns]
    return save(home / WORKSPACE / "chatSessions/chat-1.jsonl", [{"kind": 0, "v": CHAT}, *pushes])
