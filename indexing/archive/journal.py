"""What people add to the archive (marks, topics, facts), as append-only events.

Every event has a unique `event` id, by which backups merge, and a `ts`. Words go in `text`, and
an event whose words come from a message names it in `message_id`: that is how `forget` finds them.
"""

import os
from datetime import datetime
from typing import Any

from indexing.archive import files
from indexing.archive.layout import Layout
from indexing.archive.lock import FOREVER, locked
from indexing.clock import stamp
from indexing.records import dumps, loads

JOURNAL_LOCK = "journals"
Event = dict[str, Any]


class Journal:
    def __init__(self, layout: Layout, name: str) -> None:
        self._layout = layout
        self.path = os.path.join(layout.journals, f"{name}.jsonl")

    def read(self) -> list[Event]:
        """Every whole event, in the order of arrival."""
        events = []
        for line in self._content().split(b"\n"):
            try:
                event = loads(line) if line else None
            except ValueError:  # torn by a crash, so it was never confirmed to anyone
                continue
            if isinstance(event, dict) and "event" in event:
                events.append(event)
        return events

    def add(self, now: datetime, *fields: Event, wait: float = FOREVER) -> None:
        """Record new events, giving each its id and time."""
        self.extend([{"event": os.urandom(10).hex(), "ts": stamp(now), **f} for f in fields], wait)

    def extend(self, events: list[Event], wait: float = FOREVER) -> None:
        if not events:
            return
        files.make_folder(self._layout.journals)
        # Not the writer's lock: marking a message must not wait for an import.
        with locked(self._layout, JOURNAL_LOCK, wait):
            lead = b"" if self._content(last=1) in (b"", b"\n") else b"\n"
            files.append(self.path, lead + b"".join(dumps(event) + b"\n" for event in events))

    def _content(self, last: int = 0) -> bytes:
        try:
            with open(self.path, "rb") as file:
                if last:
                    file.seek(max(0, file.seek(0, os.SEEK_END) - last))
                return file.read()
        except FileNotFoundError:
            return b""
