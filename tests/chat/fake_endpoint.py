"""An OpenAI-compatible server on loopback that answers as it is told.

with FakeEndpoint() as endpoint:
    settings = endpoint.configure()
    endpoint.chat.append(Reply(["Hel", "lo"]))
"""

import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from indexing.settings import load_settings


@dataclass
class Reply:
    pieces: list[str] = field(default_factory=list)
    end: str = "stop"
    """A finish reason; or "drop" to hang up, or "hang" to wait for `release`."""
    status: int = 200
    body: bytes | None = None
    """Sent as it is, in place of a stream."""
    headers: dict[str, str] = field(default_factory=dict)


def as_json(**fields):
    return Reply([json.dumps(fields)])


class FakeEndpoint:
    """Each kind of request takes the next reply of its queue, or a harmless one."""

    def __init__(self):
        self.chat, self.extract, self.judge = deque(), deque(), deque()
        self.requests = []
        self.release = threading.Event()
        self.on_request = lambda request: None
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.endpoint = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.release.set()
        self._server.shutdown()
        self._server.server_close()

    def configure(self, **chat):
        """Point the scratch home's config here, and give the settings."""
        path = Path(load_settings().config_path)
        path.parent.mkdir(parents=True, exist_ok=True)
        chat = {"base_url": self.url, "model": "fake", **chat}
        path.write_text(json.dumps({"chat": chat, "embedding": {"enabled": False}}))
        return load_settings()

    def asked(self, kind):
        """The last message of each request of a kind: chat, extract or judge."""
        return [r["messages"][-1]["content"] for r in self.requests if r["kind"] == kind]

    def answer(self, request):
        task = request["messages"][0]["content"]
        if '{"facts":' in task:
            kind, usual = "extract", as_json(facts=[])
        elif '{"verdict":' in task:
            kind, usual = "judge", as_json(verdict="compatible")
        else:
            kind, usual = "chat", Reply(["All ", "right."])
        self.requests.append(request | {"kind": kind})
        self.on_request(self.requests[-1])
        queue = getattr(self, kind)
        return queue.popleft() if queue else usual


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        seen = {"path": self.path, "authorization": self.headers["Authorization"]}
        reply = self.server.endpoint.answer(request | seen)
        with suppress(ConnectionError):
            self._send(reply)

    def _send(self, reply):
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        if reply.body is not None or reply.status != 200:
            self.wfile.write(reply.body or b"")
            return
        for piece in reply.pieces:
            self._event({"delta": {"content": piece}})
        if reply.end == "hang":
            self.server.endpoint.release.wait(30)
        if reply.end != "drop":
            self._event(
                {"delta": {}, "finish_reason": "stop" if reply.end == "hang" else reply.end}
            )
            self.wfile.write(b"data: [DONE]\n\n")

    def _event(self, choice):
        self.wfile.write(
            f"data: {json.dumps({'choices': [choice]}, ensure_ascii=False)}\n\n".encode()
        )

    def log_message(self, *arguments):
        pass
