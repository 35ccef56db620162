"""Write a seeded, made-up Claude Code history: `python -m benchmarks.history HOME MESSAGES`.

Words follow Zipf's law and lengths a log-normal one. A message averages about 500 bytes, a
session 65 messages and a day 400, and about half of the messages are tool calls and results.
"""

import json
import os
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any
from uuid import UUID

import numpy as np

LAST_DAY = datetime(2026, 12, 20, tzinfo=UTC)
_REAL_WORDS = (
    "the of to and a in that it is for we this on with be test file not error run code can "
    "use data change now build when value user should query need fix add call line type name path "
    "server check list time table index cache branch review deploy budget invoice schema retry"
)
_VOCABULARY, _POOL = 40_000, 4_000_000
_MEAN_WORDS = {"prompt": 32, "reply": 82, "call": 25, "result": 112}


class Author:
    def __init__(self) -> None:
        self.chance = Random(2026)
        words = dict.fromkeys(_REAL_WORDS.split())
        while len(words) < _VOCABULARY:
            length = self.chance.randint(4, 9)
            letters = (
                self.chance.choice("aeiou" if n % 2 else "bcdfglmnprstv") for n in range(length)
            )
            words["".join(letters)] = None
        odds = 1 / np.arange(2, _VOCABULARY + 2)
        picks = np.random.default_rng(2026).choice(_VOCABULARY, _POOL, p=odds / odds.sum())
        vocabulary = list(words)
        self._pool = [vocabulary[pick] for pick in picks.tolist()]

    def text(self, kind: str) -> str:
        count = int(_MEAN_WORDS[kind] * self.chance.lognormvariate(-0.5, 1)) + 2
        if kind == "result" and self.chance.random() < 0.004:
            count = 7500
        start = self.chance.randrange(_POOL - count)
        lines = [
            " ".join(self._pool[n : min(n + 11, start + count)])
            for n in range(start, start + count, 11)
        ]
        if kind in ("call", "result"):
            return "\n".join(lines)
        text = ". ".join(map(str.capitalize, lines)) + "."
        if self.chance.random() < 0.02:
            text += self.chance.choice((" Déjà vérifié, ça marche.", " 設定を確認してください。"))
        if kind == "reply" and self.chance.random() < 0.15:
            text += (
                f"\n\n```python\ndef {self._pool[start]}(items):\n    return sorted(items)[:3]\n```"
            )
        return text

    def uuid(self) -> str:
        return str(UUID(int=self.chance.getrandbits(128), version=4))

    def blocks(self) -> Iterator[tuple[str, dict[str, Any]]]:
        while True:
            yield "user", {"type": "text", "text": self.text("prompt")}
            for _ in range(self.chance.choice((0, 0, 1, 1, 2, 4, 4))):
                call, command = f"toolu_{self.uuid()[-12:]}", {"command": self.text("call")}
                yield (
                    "assistant",
                    {"type": "tool_use", "id": call, "name": "Bash", "input": command},
                )
                yield (
                    "user",
                    {"type": "tool_result", "tool_use_id": call, "content": self.text("result")},
                )
            yield "assistant", {"type": "text", "text": self.text("reply")}


def write_history(home: Path, messages: int) -> None:
    author, written = Author(), 0
    chance = author.chance
    while written < messages:
        count = min(chance.randint(4, 126), messages - written)
        moment = LAST_DAY + timedelta(days=-(written // 400), hours=chance.uniform(8, 21))
        session, project = author.uuid(), f"/srv/project{chance.randrange(12)}"
        lines, parent = [], None
        for _, (role, block) in zip(range(count), author.blocks(), strict=False):
            moment += timedelta(seconds=chance.uniform(1, 70))
            message: dict[str, Any] = {"role": role, "content": [block]}
            if role == "assistant":
                usage = {"input_tokens": chance.randrange(9000), "output_tokens": 200}
                message |= {"id": f"msg_{author.uuid()}", "model": "made-up-1", "usage": usage}
            line = {
                "parentUuid": parent, "isSidechain": False, "userType": "external", "cwd": project,
                "sessionId": session, "version": "2.1.0", "gitBranch": "main", "type": role,
                "message": message, "uuid": (parent := author.uuid()),
                "timestamp": f"{moment:%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z",
            }  # fmt: skip
            lines.append(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n")
        path = home / ".claude" / "projects" / project.replace("/", "-") / f"{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(lines), encoding="utf-8")
        os.utime(path, (moment.timestamp(), moment.timestamp()))
        written += count


if __name__ == "__main__":
    write_history(Path(sys.argv[1]), int(sys.argv[2]))
