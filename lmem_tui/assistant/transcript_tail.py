"""Reading the end of a Claude Code transcript, to decide whether to archive it yet."""

import os
import time
from collections.abc import Iterator

from indexing.memory import Memory, loads

WAIT_SECONDS = 1.0
_TAIL_BYTES = 1 << 18


def wait_for_reply(transcript: str, reply: str) -> None:
    """Wait briefly for the reply to reach the transcript, which can lag behind a Stop event.

    The event holds the reply too, but without its id or time: archiving that would store it twice.
    """
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        start = max(0, os.path.getsize(transcript) - _TAIL_BYTES - 6 * len(reply))
        role, text = next(_newest_first(transcript, start), ("", ""))
        if role == "assistant" and text and reply.endswith(text):
            return
        time.sleep(0.03)


def only_prompt_is_new(memory: Memory, transcript: str, prompt: str) -> bool:
    """Return True if at most the current prompt is unarchived, as is usual after a Stop.

    The next Stop archives it, so the user need not wait now.
    """
    read = memory.ingest.archived_size(transcript)
    if read is None or not 0 <= os.path.getsize(transcript) - read <= _TAIL_BYTES:
        return False
    new = list(_newest_first(transcript, read))
    return new in ([], [("user", prompt.strip())]) and not memory.ingest.has_pending_transcripts()


def _newest_first(transcript: str, start: int) -> Iterator[tuple[str, str]]:
    """Yield the role and final text of each complete message line after an offset."""
    with open(transcript, "rb") as file:
        file.seek(start)
        lines = file.read().split(b"\n")[:-1]
    for line in reversed(lines):
        try:
            record = loads(line)
            if record["type"] in ("user", "assistant"):
                content = record["message"]["content"]
                text = content if isinstance(content, str) else content[-1].get("text", "")
                yield record["type"], text.strip()
        except (ValueError, LookupError, TypeError, AttributeError):
            continue
