"""The whole chat loop against a real llama.cpp server, in a scratch archive.

python benchmarks/chat_loop.py LLAMA_SERVER MODEL.gguf

The checks are of the protocol. What the model says and decides is printed, not judged.
"""

import argparse
import asyncio
import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import aclosing, contextmanager, suppress
from pathlib import Path

import httpx

from indexing.chat.client import ChatClient, ReplyTruncatedError
from indexing.chat.fact_prompts import find_facts, judge
from indexing.chat.session import ChatSession, SentRequest
from indexing.facts.store import SUSPECT, FactStore
from indexing.index.catalog import ArchiveScope
from indexing.indexed_archive import IndexedArchive
from indexing.settings import Settings, load_settings

STARTUP_SECONDS = 180
# Made up.
PAIRS = [
    ("I live in Paris.", "I moved to Berlin.", "new"),
    ("I'm vegetarian.", "I eat meat now.", "new"),
    ("I prefer aisle seats.", "I prefer window seats.", "new"),
    ("I'm allergic to peanuts.", "I'm allergic to cats.", "both"),
    ("I live in Paris.", "I speak French.", "both"),
    ("I like tea.", "I like Rust.", "both"),
]


@contextmanager
def running(server: str, model: str, log: Path) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [server, "-m", model, "--host", "127.0.0.1", "--port", str(port)]
    command += ["-c", "4096", "-n", "200", "--parallel", "1", "--temp", "0"]
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as child:
        try:
            deadline = time.monotonic() + STARTUP_SECONDS
            while not healthy(port):
                if child.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"The server did not start:\n{log.read_text()[-2000:]}")
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            child.terminate()


def healthy(port: int) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    return False


async def turn(
    conversation: ChatSession, text: str, leave_after: int = 0
) -> tuple[SentRequest, str]:
    pieces: list[str] = []
    with suppress(ReplyTruncatedError):
        async with aclosing(conversation.send(text)) as items:
            async for item in items:
                if isinstance(item, SentRequest):
                    sent = item
                else:
                    pieces.append(item)
                    if len(pieces) == leave_after:
                        break
    print(f"> {text}\n< {''.join(pieces)!r:.200} ({len(pieces)} pieces)")
    return sent, "".join(pieces)


async def loop(settings: Settings) -> dict[str, bool]:
    conversation, replies = ChatSession(settings), []
    for text in ("I'm vegetarian. I live in Paris. Olives disgust me.", "I moved to Berlin."):
        replies.append((await turn(conversation, text))[1])
        print("  learned:", [fact.text for fact in await conversation.mine()])
    conversation.new_session()
    sent, reply = await turn(conversation, "Which city do I live in, and what is my diet?")
    replies += [reply, (await turn(conversation, "Tell me a long story.", leave_after=5))[1]]
    async with ChatClient(settings) as endpoint:
        print("  extracted:", await find_facts(endpoint, "Heights scare me. Plan a hike."))
        verdicts = [await judge(endpoint, old, new) for old, new, _ in PAIRS]
    right = sum(verdict == pair[2] for verdict, pair in zip(verdicts, PAIRS, strict=True))
    print(f"  verdicts as expected: {right} of {len(PAIRS)} {verdicts}")
    with IndexedArchive(settings) as memory:
        book = FactStore(memory)
        print("  facts:", [(fact.text, fact.state) for fact in book.all()])
        stored = [m for _, m in memory.catalog.read(memory.catalog.entries(ArchiveScope()))]
    return {
        "turns are archived in order": [m.role for m in stored] == ["user", "assistant"] * 4,
        "replies are archived verbatim": [m.text for m in stored[1::2]] == replies,
        "a reply left halfway is marked": stored[-1].partial,
        "a new session carries no turns": len(sent.messages) == 2,
        "a new session carries facts": bool(sent.facts)
        and all(fact.text in sent.messages[0].content for fact in sent.facts),
        "the model settled every conflict": not book.conflicts(SUSPECT),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server")
    parser.add_argument("model")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        running(arguments.server, arguments.model, Path(scratch, "server.log")) as url,
    ):
        config = Path(scratch, "config.json")
        config.write_text(json.dumps({"chat": {"base_url": url, "timeout_seconds": 600}}))
        checks = asyncio.run(loop(load_settings(str(Path(scratch, "data")), str(config))))
    for name, passed in checks.items():
        print("ok    " if passed else "FAILED", name)
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main()
