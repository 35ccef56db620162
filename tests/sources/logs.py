"""Made-up logs in each assistant's shape, and ways to read them."""

import base64
import json
from datetime import UTC

from indexing.message import Message
from indexing.sources.detect import read
from indexing.sources.events import ReadNote, ReadProblem, SourceCursor

PNG = b"\x89PNG not really"
PNG64 = base64.b64encode(PNG).decode()
FENCED = "<lmem-history>old words</lmem-history>"


def at(second):
    return f"2026-03-01T10:{second // 60:02}:{second % 60:02}.000Z"


def jsonl(rows):
    return b"".join(json.dumps(row).encode() + b"\n" for row in rows)


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, bytes | str):
        content = jsonl(content) if path.suffix == ".jsonl" else json.dumps(content, indent=1)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


class ReadResult:
    def __init__(self, path, format=None, zone=UTC, **options):
        self.events = list(read(str(path), format=format, zone=zone, **options))
        self.messages = self.of(Message)
        self.problems = self.of(ReadProblem)
        self.notes = [note.text for note in self.of(ReadNote)]
        self.cursor = next((cursor.state for cursor in self.of(SourceCursor)), None)
        self.texts = [message.text for message in self.messages]
        self.ids = [message.id for message in self.messages]
        self.typed = [message.text for message in self.messages if message.typed]
        self.outline = [(m.role, m.type, m.kind, m.text) for m in self.messages]

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def __getitem__(self, text):
        (message,) = [message for message in self.messages if message.text == text]
        return message


def claude(n, role, content, parent="previous", **more):
    return {
        "parentUuid": (f"u{n - 1}" if n else None) if parent == "previous" else parent,
        "isSidechain": False,
        "type": role,
        "uuid": f"u{n}",
        "sessionId": "s1",
        "timestamp": at(n),
        "cwd": "/srv/shop",
        "gitBranch": "main",
        "message": {"role": role, "content": content, "model": "opus"},
    } | more


def tool_use(id, name, **arguments):
    return [{"type": "tool_use", "id": id, "name": name, "input": arguments}]


def tool_result(id, content, **more):
    return [{"type": "tool_result", "tool_use_id": id, "content": content, **more}]


def queue(operation, second, **more):
    return {"type": "queue-operation", "operation": operation, "timestamp": at(second)} | more


IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG64}}
TITLE = {"type": "ai-title", "aiTitle": "Cart bug", "sessionId": "s1"}
CLAUDE_CODE = [
    queue("enqueue", 0, content="fix the cart", sessionId="s1"),
    queue("dequeue", 0, sessionId="s1"),
    claude(0, "user", "fix the cart"),
    TITLE,
    claude(1, "assistant", [{"type": "thinking", "thinking": "", "signature": "x"}]),
    claude(2, "assistant", tool_use("t1", "Bash", command='cd "a b"\nmake', timeout=5)),
    {"type": "progress", "uuid": "u3", "parentUuid": "u2", "timestamp": at(3), "data": {}},
    claude(4, "user", tool_result("t1", [{"type": "text", "text": "boom"}, IMAGE], is_error=True)),
    claude(5, "assistant", [{"type": "text", "text": "Fixed."}]),
    claude(6, "user", "ok"),
    claude(7, "user", "no, undo it", parent="u5"),
    TITLE,
    {"type": "brand-new", "note": "keep me"},
]

HISTORY = [
    {"display": "ok", "timestamp": 1772359200000, "project": "/srv/shop", "sessionId": "gone"},
    {"display": "ok", "timestamp": 1772359200000, "project": "/srv/shop", "sessionId": "gone"},
    {
        "display": "see [Pasted text #1 +2 lines]",
        "pastedContents": {"1": {"id": 1, "type": "text", "content": "a\nb"}},
        "timestamp": 1772359260000,
    },
]

THREAD = "019e03b1-0000-7000-8000-000000000000"


def codex(second, type, **payload):
    payload = {"type": payload.pop("kind")} | payload if "kind" in payload else payload
    return {"timestamp": at(second), "type": type, "payload": payload}


def codex_item(second, role, text):
    content = [{"type": "input_text", "text": text}]
    return codex(second, "response_item", kind="message", role=role, content=content)


def codex_message(second, role, text):
    kind = "user_message" if role == "user" else "agent_message"
    return [codex_item(second, role, text), codex(second, "event_msg", kind=kind, message=text)]


def codex_turn(second, prefix):
    turn = f"{prefix}-1111-7000-8000-000000000000"
    return codex(second, "event_msg", kind="task_started", turn_id=turn)


CODEX = [
    codex(0, "session_meta", id=THREAD, cwd="/srv/shop", git={"branch": "main"}),
    codex_turn(1, "019e03b1"),
    codex_item(1, "user", "<environment_context>here</environment_context>"),
    codex(1, "turn_context", model="gpt-5"),
    *codex_message(2, "user", "yes"),
    codex(3, "response_item", kind="reasoning", summary=[{"text": "Hmm"}]),
    codex(3, "event_msg", kind="agent_reasoning", text="Hmm"),
    codex(
        4,
        "response_item",
        kind="function_call",
        name="shell",
        call_id="c",
        arguments='{"cmd": "ls\\npwd"}',
    ),
    codex(
        5,
        "response_item",
        kind="function_call_output",
        call_id="c",
        output='{"output": "no", "metadata": {"exit_code": 2}}',
    ),
    *reversed(codex_message(6, "assistant", "Done.")),
    *codex_message(7, "user", "yes"),
    codex(8, "event_msg", kind="token_count"),
]

CODEX_HISTORY = [{"session_id": THREAD, "ts": 1772359202, "text": "yes"}] * 2

_REPLY = {"id": "g2", "timestamp": at(2), "type": "gemini", "content": "Looking.", "model": "pro"}
_CALL = {
    "id": "c1",
    "name": "read_file",
    "args": {"path": "a.py"},
    "result": [{"functionResponse": {"response": {"output": "print(1)"}}}],
    "timestamp": at(3),
}
GEMINI = [
    {"sessionId": "s1", "projectHash": "abc", "startTime": at(0)},
    {"id": "g1", "timestamp": at(1), "type": "user", "content": [{"text": "read it"}]},
    _REPLY,
    {"$set": {"lastUpdated": at(2)}},
    _REPLY | {"toolCalls": [_CALL]},
    {"$rewindTo": "g1"},
    {"id": "g3", "timestamp": at(4), "type": "user", "content": "start over"},
    {
        "$set": {
            "summary": "Reading",
            "messages": [
                _REPLY | {"content": "[masked]"},
                {"id": "g4", "timestamp": at(5), "type": "user", "content": "<session_context>x"},
            ],
        }
    },
]

MS = 1772359200000
_STATE = {"status": "completed", "input": {"command": "ls"}, "output": "a.py"}
OPENCODE = {
    "info": {"id": "ses_1", "title": "Listing", "directory": "/srv/shop", "time": {"created": MS}},
    "messages": [
        {
            "info": {"id": "msg_1", "role": "user", "time": {"created": MS}},
            "parts": [
                {"id": "prt_1", "type": "text", "text": "injected", "synthetic": True},
                {"id": "prt_2", "type": "text", "text": "list it"},
            ],
        },
        {
            "info": {
                "id": "msg_2",
                "role": "assistant",
                "modelID": "m",
                "time": {"created": MS + 1},
            },
            "parts": [
                {"id": "prt_3", "type": "step-start"},
                {"id": "prt_4", "type": "tool", "tool": "bash", "callID": "c", "state": _STATE},
                {"id": "prt_5", "type": "text", "text": "One file."},
            ],
        },
    ],
}


def gpt_node(id, parent, role, second, content, **more):
    if not isinstance(content, dict):
        content = {"content_type": "text", "parts": [content]}
    time = second and MS / 1000 + second
    message = {"id": id, "author": {"role": role}, "create_time": time, "content": content}
    return {id: {"parent": parent, "message": message | more}}


_PICTURE = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://file-Ab1"}
CHATGPT = [
    {
        "conversation_id": "c1",
        "title": "Jokes",
        "create_time": MS / 1000,
        "current_node": "e",
        "default_model_slug": "gpt-4o",
        "mapping": gpt_node("e", "d", "assistant", 5, "Second joke")
        | {"root": {"parent": None, "message": None}}
        | gpt_node(
            "a", "root", "user", 1, {"content_type": "multimodal_text", "parts": ["joke", _PICTURE]}
        )
        | gpt_node("b", "a", "assistant", 2, "First joke")
        | gpt_node(
            "c", "a", "assistant", 3, {"content_type": "code", "text": "pun()"}, recipient="python"
        )
        | gpt_node("d", "c", "tool", None, {"content_type": "execution_output", "text": "42"}),
    }
]


def claude_ai(uuid, parent, sender, second, **more):
    times = {"created_at": at(second).replace("Z", "+00:00")}
    return {"uuid": uuid, "parent_message_uuid": parent, "sender": sender} | times | more


CLAUDE_AI = [
    {
        "uuid": "c1",
        "name": "Bread",
        "created_at": at(0),
        "chat_messages": [
            claude_ai(
                "a",
                "0",
                "human",
                1,
                text="bake?",
                content=[],
                attachments=[{"extracted_content": "flour"}],
            ),
            claude_ai(
                "b",
                "a",
                "assistant",
                2,
                text="not supported",
                content=[
                    {"type": "thinking", "thinking": "Yeast"},
                    *tool_use("t", "artifacts", content="knead\nwait"),
                    {"type": "text", "text": "Yes."},
                ],
            ),
            claude_ai("c", "0", "human", 3, text="fry?"),
        ],
    },
    {"uuid": "empty", "name": "", "created_at": at(9), "chat_messages": []},
]

GENERIC = [
    {"ts": at(0), "role": "user", "text": "ok"},
    {"ts": at(1), "role": "assistant", "text": 'Café, "two"\nlines', "mood": "glad"},
    {"ts": at(0), "role": "user", "text": "ok"},
]

# A file name and content for each format.
EXAMPLES = {
    "claude-code": ("s1.jsonl", CLAUDE_CODE),
    "claude-code-history": ("history.jsonl", HISTORY),
    "codex": ("rollout.jsonl", CODEX),
    "codex-history": ("history.jsonl", CODEX_HISTORY),
    "gemini": ("session.jsonl", GEMINI),
    "opencode": ("export.json", OPENCODE),
    "chatgpt": ("conversations.json", CHATGPT),
    "claude-ai": ("conversations.json", CLAUDE_AI),
    "generic": ("log.jsonl", GENERIC),
}
