"""Waiting for a transcript that lags behind its Stop event.

The event holds the last reply too, but without its id or time: archiving that would store the
reply twice.
"""

import os
import time

from indexing.records import loads

WAIT_SECONDS = 1.0
_TAIL_BYTES = 1 << 18


def wait_for_reply(transcript: str, reply: str) -> None:
    deadline = time.monotonic() + WAIT_SECONDS
    while not _ends_with(transcript, reply) and time.monotonic() < deadline:
        time.sleep(0.03)


def _ends_with(transcript: str, reply: str) -> bool:
    with open(transcript, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES - 6 * len(reply)))
        whole_lines = file.read().split(b"\n")[:-1]
    for line in reversed(whole_lines):
        try:
            record = loads(line)
            if record["type"] not in ("user", "assistant"):
                continue
            content = record["message"]["content"]
            text = (content if isinstance(content, str) else content[-1].get("text", "")).strip()
        except (ValueError, LookupError, TypeError, AttributeError):
            continue
        return bool(record["type"] == "assistant" and text and reply.endswith(text))
    return False
