"""A made-up Cursor chat in each of its three stores."""

import json
from hashlib import sha256

from tests.sources.samples import PROJECT, database, save

ESTIMATED_TIMES = {"write_transcript", "write_text_transcript", "write_cli_store"}
CHAT = "0b1f6c1e-52d0-4c57-9d0e-7a1c5a1b2c3d"
EDITOR = ".config/Cursor/User/globalStorage/state.vscdb"
SCHEMA = """
CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
"""
COMMAND = {"command": "pytest"}


def chat_rows(bubbles, id=CHAT, **fields):
    """Return the rows of a chat that lists these bubbles."""
    headers = [{"bubbleId": f"b{n}"} for n in range(len(bubbles))]
    chat = {"createdAt": 1772359200000, "fullConversationHeadersOnly": headers} | fields
    rows = [(f"bubbleId:{id}:b{n}", bubble) for n, bubble in enumerate(bubbles)]
    return [*rows, (f"composerData:{id}", chat)]


def write_editor(home, turns):
    call = {"name": "run_terminal_command_v2", "params": json.dumps(COMMAND), "result": "ok"}
    bubbles = [
        bubble
        for turn in turns
        for bubble in (
            {"type": 1, "text": turn.prompt, "createdAt": turn.iso()},
            {"type": 2, "toolFormerData": call, "createdAt": turn.iso(1)},
            {"type": 2, "text": turn.reply, "createdAt": turn.iso(2)},
        )
    ]
    workspace = {"uri": {"fsPath": PROJECT}}
    rows = chat_rows(bubbles, lastUpdatedAt=turns[-1].ms(), workspaceIdentifier=workspace)
    return database(home / EDITOR, SCHEMA, {"cursorDiskKV": rows})


def _messages(turns, call):
    for turn in turns:
        yield "user", [{"type": "text", "text": f"<user_query>\n{turn.prompt}\n</user_query>"}]
        yield "assistant", [call]
        yield "assistant", [{"type": "text", "text": turn.reply}]


def write_transcript(home, turns):
    call = {"type": "tool_use", "name": "Shell", "input": COMMAND | {"description": "Test"}}
    lines = [{"role": role, "message": {"content": said}} for role, said in _messages(turns, call)]
    return save(home / f".cursor/projects/srv-shop/agent-transcripts/{CHAT}/{CHAT}.jsonl", lines)


def write_text_transcript(home, turns):
    text = "".join(
        f"user:\n<user_query>\n{turn.prompt}\n</user_query>\n\n"
        f"assistant:\n[Tool call] Shell\n  command: pytest\n\n[Tool result] Shell\n\n"
        f"assistant:\n{turn.reply}\n\n"
        for turn in turns
    )
    return save(home / f".cursor/projects/srv-shop/agent-transcripts/{CHAT}.txt", text)


def write_cli_store(home, turns):
    call = {"type": "tool-call", "toolCallId": "c", "toolName": "Shell", "args": COMMAND}
    data = [json.dumps({"role": r, "content": said}).encode() for r, said in _messages(turns, call)]
    root = b"\x50\x01" + b"".join(b"\x0a\x20" + sha256(blob).digest() for blob in data)
    blobs = {sha256(blob).hexdigest(): blob for blob in (root, *reversed(data))}
    meta = {"agentId": CHAT, "createdAt": turns[0].ms(), "latestRootBlobId": next(iter(blobs))}
    meta["blobEncryptionKey"] = "made-up-key"
    return database(
        home / f".cursor/chats/5eb63bbb/{CHAT}/store.db",
        "CREATE TABLE blobs (id PRIMARY KEY, data); CREATE TABLE meta (key PRIMARY KEY, value)",
        {"blobs": blobs.items(), "meta": [("0", json.dumps(meta).encode().hex())]},
    )
