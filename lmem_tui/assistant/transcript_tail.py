"""A look at the end of a transcript, to tell whether it is worth archiving yet."""

import os
import time
from collections.abc import Iterator

from indexing.indexed_archive import IndexedArchive
from indexing.ingest.source_changes import pending
from indexing.records import loads

WAIT_SECONDS = 1.0
_TAIL_BYTES = 1 << 18


def wait_for_reply(transcript: str, reply: str) -> None:
    """The transcript can lag behind a Stop event.

    The event holds the reply too, but without its id or time: archiving that would store it twice.
    """
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        start = max(0, os.path.getsize(transcript) - _TAIL_BYTES - 6 * len(reply))
        role, text = next(_newest_first(transcript, start), ("", ""))
        if role == "assistant" and text and reply.endswith(text):
            return
        time.sleep(0.03)


def only_prompt_is_new(memory: IndexedArchive, transcript: str, prompt: str) -> bool:
    """The usual case after a Stop. The next Stop archives it, and the person need not wait now."""
    sql = "SELECT size FROM cursors WHERE path = ?"
    read = memory.catalog.db.execute(sql, (os.fsencode(os.path.abspath(transcript)),)).get
    if read is None or not 0 <= os.path.getsize(transcript) - read <= _TAIL_BYTES:
        return False
    new = list(_newest_first(transcript, read))
    return new in ([], [("user", prompt.strip())]) and not pending(memory.layout)


def _newest_first(transcript: str, start: int) -> Iterator[tuple[str, str]]:
    """The role and the closing text of each whole line of conversation from an offset on."""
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
