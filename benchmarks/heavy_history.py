"""Write a heavy user's made-up transcripts: `python -m benchmarks.heavy_history HOME MEGABYTES`.

Unlike `benchmarks.history`, the sizes are very uneven: sessions of a quarter of the whole, lines of
several MB, thousands of small subagent files, pictures, resumed sessions and Codex. As in real
transcripts, a tool's output is written twice, and an edit carries the whole file.
"""

import os
import sys
from base64 import b64encode
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.history import LAST_DAY, Author

Entry = dict[str, Any]

_DAYS = 150
_GIANT_OUTPUT_BYTES = 2_500_000


class Material(Author):
    """Adds source code, logs and pictures to the prose."""

    def __init__(self) -> None:
        super().__init__()
        templates = ("    {} = {}.{}({})", "def {}_{}({}, {}):", "  const {}{} = {}({});")
        self._code = []
        for n in range(50_000):
            a, b, c, d = self._pool[4 * n : 4 * n + 4]
            self._code.append(templates[n % 3].format(a, b.title() if n % 3 == 2 else b, c, d))

    def length(self, median: int) -> int:
        return int(median * min(self.chance.lognormvariate(0, 1.25), 80))

    def source(self, median: int) -> list[str]:
        return self.chance.choices(self._code, k=self.length(median) // 30 + 1)

    def output(self, size: int) -> str:
        starts = (self.chance.randrange(len(self._pool) - 9) for _ in range(size // 65 + 1))
        return "\n".join(f"{n * 61:08x} | {' '.join(self._pool[n : n + 9])}" for n in starts)

    def noise(self, size: int, start: bytes = b"") -> str:
        return b64encode(start + self.chance.randbytes(size)).decode()

    def picture(self) -> Entry:
        data = self.noise(self.chance.randint(80_000, 700_000), b"\x89PNG\r\n\x1a\n")
        source = {"type": "base64", "media_type": "image/png", "data": data}
        return {"type": "image", "source": source}


class Transcript:
    """One session's entries, without end, about `seconds` apart."""

    def __init__(self, material: Material, start: datetime, seconds: float = 15) -> None:
        self.material, self.chance = material, material.chance
        self.moment, self._seconds = start, seconds
        self.session, self.project = material.uuid(), f"/srv/project{self.chance.randrange(12)}"
        self.agent = ""
        self._previous: str | None = None

    def claude_code(self, giant_output: int = 0) -> Iterator[Entry]:
        material, chance = self.material, self.chance
        for turn in count():
            pictures = [material.picture()] if chance.random() < 0.015 and not self.agent else []
            yield self._entry("user", self._said("prompt"), *pictures)
            if giant_output and turn % 160 == 2:
                yield from self._command(material.output(giant_output))
            for _ in range(chance.randint(1, 10)):
                if chance.random() < 0.15:
                    thinking = {"type": "thinking", "thinking": material.text("reply")}
                    yield self._entry("assistant", thinking)
                if chance.random() < 0.35:
                    yield self._entry("assistant", self._said("prompt"))
                yield from self._tool_use()
            yield self._entry("assistant", self._said("reply"))

    def codex(self) -> Iterator[Entry]:
        material = self.material

        def entry(type: str, payload: Entry) -> Entry:
            return {"timestamp": self._stamp(), "type": type, "payload": payload}

        def message(role: str, kind: str) -> Iterator[Entry]:
            text, is_user = material.text(kind), role == "user"
            part = {"type": "input_text" if is_user else "output_text", "text": text}
            yield entry("response_item", {"type": "message", "role": role, "content": [part]})
            event = "user_message" if is_user else "agent_message"
            yield entry("event_msg", {"type": event, "message": text})

        yield entry("session_meta", {"id": self.session, "cwd": self.project})
        while True:
            yield entry("turn_context", {"cwd": self.project, "model": "made-up-2"})
            yield from message("user", "prompt")
            for _ in range(self.chance.randint(1, 12)):
                call, output = f"call_{material.uuid()}", material.output(material.length(1100))
                arguments = msgspec.json.encode({"cmd": material.text("call")}).decode()
                reasoning = {"summary": [], "encrypted_content": material.noise(800)}
                request = {"call_id": call, "name": "exec_command", "arguments": arguments}
                echo = {"call_id": call, "aggregated_output": output}
                result = {"call_id": call, "output": output}
                yield entry("response_item", {"type": "reasoning"} | reasoning)
                yield entry("response_item", {"type": "function_call"} | request)
                yield entry("event_msg", {"type": "exec_command_end"} | echo)
                yield entry("response_item", {"type": "function_call_output"} | result)
            yield from message("assistant", "reply")

    def _tool_use(self) -> Iterator[Entry]:
        material, chance = self.material, self.chance
        path = f"{self.project}/src/module{chance.randrange(300)}.py"
        (tool,) = chance.choices(("Bash", "Read", "Edit", "screenshot"), (550, 220, 230, 1.5))
        if tool == "Bash":
            return self._command(material.output(material.length(500)))
        if tool == "Read":
            lines = material.source(2400)
            numbered = "\n".join(f"{n:>6}→{line}" for n, line in enumerate(lines, 1))
            details = {"type": "text", "file": {"filePath": path, "content": "\n".join(lines)}}
            return self._call(tool, {"file_path": path}, numbered, details)
        if tool == "Edit":
            old, new, whole = ("\n".join(material.source(size)) for size in (250, 400, 6000))
            edit = {"file_path": path, "old_string": old, "new_string": new}
            echo = {"filePath": path, "oldString": old, "newString": new, "originalFile": whole}
            return self._call(tool, edit, f"The file {path} has been updated.", echo)
        picture = [material.picture()]
        return self._call(tool, {"url": "http://localhost:3000"}, picture, picture)

    def _command(self, output: str) -> Iterator[Entry]:
        command = {"command": self.material.text("call").partition("\n")[0]}
        return self._call("Bash", command, output, {"stdout": output, "stderr": ""})

    def _call(self, tool: str, input: Entry, result: object, details: object) -> Iterator[Entry]:
        id = f"toolu_{self.material.uuid()}"
        yield self._entry("assistant", {"type": "tool_use", "id": id, "name": tool, "input": input})
        block = {"type": "tool_result", "tool_use_id": id, "content": result}
        yield self._entry("user", block) | {"toolUseResult": details}

    def _said(self, kind: str) -> Entry:
        return {"type": "text", "text": self.material.text(kind)}

    def _entry(self, role: str, *blocks: Entry) -> Entry:
        message: Entry = {"role": role, "content": blocks}
        if role == "assistant":
            usage = {"input_tokens": self.chance.randrange(1, 9000), "output_tokens": 200}
            message |= {"id": f"msg_{self.material.uuid()}", "model": "made-up-1", "usage": usage}
        entry = {
            "parentUuid": self._previous, "isSidechain": bool(self.agent), "userType": "external",
            "cwd": self.project, "sessionId": self.session, "version": "2.1.0", "gitBranch": "main",
            "type": role, "message": message, "uuid": self.material.uuid(),
            "timestamp": self._stamp(),
        }  # fmt: skip
        self._previous = str(entry["uuid"])
        return entry | {"agentId": self.agent} if self.agent else entry

    def _stamp(self) -> str:
        self.moment += timedelta(seconds=self.chance.uniform(0, 2 * self._seconds))
        return f"{self.moment:%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z"

    def save(self, path: Path, entries: Iterable[Entry], size: float, start: bytes = b"") -> int:
        """Write entries until the file has this size, and date it by the last."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            written = file.write(start)
            for entry in entries:
                written += file.write(msgspec.json.encode(entry) + b"\n")
                if written >= size:
                    break
        os.utime(path, (self.moment.timestamp(),) * 2)
        return written


def write_heavy_history(home: Path, size: int) -> None:
    material = Material()
    chance = material.chance

    def path_of(transcript: Transcript) -> Path:
        folder = home / ".claude" / "projects" / transcript.project.replace("/", "-")
        if transcript.agent:
            return folder / transcript.session / "subagents" / f"agent-{transcript.agent}.jsonl"
        return folder / f"{transcript.session}.jsonl"

    def on_some_day() -> Transcript:
        return Transcript(material, LAST_DAY - timedelta(days=chance.uniform(0.2, _DAYS)))

    def ordinary(left: float) -> int:
        sessions.append(one := on_some_day())
        return one.save(path_of(one), one.claude_code(), min(left, material.length(250_000)))

    def subagent(left: float) -> int:
        parent = chance.choice(sessions)
        one = Transcript(material, parent.moment - timedelta(minutes=5), seconds=2)
        one.session, one.project, one.agent = parent.session, parent.project, material.uuid()[:8]
        return one.save(path_of(one), one.claude_code(), min(left, material.length(7000)))

    def resumed(left: float) -> int:
        parent = chance.choice(sessions)
        one = Transcript(material, parent.moment + timedelta(hours=2))
        one.project = parent.project
        copy = path_of(parent).read_bytes().replace(parent.session.encode(), one.session.encode())
        return one.save(path_of(one), one.claude_code(), 1.25 * len(copy), start=copy)

    def codex(left: float) -> int:
        one = on_some_day()
        name = f"{one.moment:%Y/%m/%d}/rollout-{one.moment:%Y-%m-%dT%H-%M-%S}-{one.session}.jsonl"
        path = home / ".codex" / "sessions" / name
        return one.save(path, one.codex(), min(left, material.length(400_000)))

    # One long session fills a day of the last week, and the other ten days a month before.
    for share, days_ago, days in ((0.25, 4, 1), (0.12, 45, 10)):
        seconds = days * 80_000 / (share * size / 4000)
        long = Transcript(material, LAST_DAY - timedelta(days=days_ago), seconds)
        giant = min(_GIANT_OUTPUT_BYTES, size // 100)
        long.save(path_of(long), long.claude_code(giant), share * size)
    sessions: list[Transcript] = []
    for write, share in ((ordinary, 0.31), (subagent, 0.12), (resumed, 0.08), (codex, 0.12)):
        left = share * size
        while left > 0:
            left -= write(left)


if __name__ == "__main__":
    write_heavy_history(Path(sys.argv[1]), int(sys.argv[2]) * 1_000_000)
