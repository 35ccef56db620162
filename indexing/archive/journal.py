"""What people add to the archive (marks, topics, facts), as append-only events.

Every event has a unique `event` id, by which backups merge, and a `ts`. Words go in `text`, and
an event whose words come from a message names it in `message_id`: that is how `forget` finds them.
"""

import os
from collections.abc import Callable
from datetime import datetime
from typing import Any

from indexing.archive import files
from indexing.archive.lock import FOREVER, locked
from indexing.archive.paths import ArchivePaths
from indexing.clock import stamp
from indexing.records import dumps, loads

JOURNAL_LOCK = "journals"
JournalEvent = dict[str, Any]


class Journal:
    def __init__(self, layout: ArchivePaths, name: str) -> None:
        self._layout = layout
        self.path = os.path.join(layout.journals, f"{name}.jsonl")

    def read(self) -> list[JournalEvent]:
        """Every whole event, in the order of arrival. A torn one was never confirmed to anyone."""
        return [event for event in map(parse_event, self.lines()) if event]

    def lines(self) -> list[bytes]:
        return self._content().split(b"\n")

    def add(self, now: datetime, *fields: JournalEvent, wait: float = FOREVER) -> None:
        """Record new events, giving each its id and time."""
        self.extend([{"event": os.urandom(10).hex(), "ts": stamp(now), **f} for f in fields], wait)

    def extend(self, events: list[JournalEvent], wait: float = FOREVER) -> None:
        if not events:
            return
        files.make_folder(self._layout.journals)
        # Not the writer's lock: marking a message must not wait for an import.
        with locked(self._layout, JOURNAL_LOCK, wait):
            end = self._content(last=1)
            lead = b"" if end in (b"", b"\n") else b"\n"
            files.append(self.path, lead + b"".join(dumps(event) + b"\n" for event in events))
            if not end:
                files.sync_folder(self._layout.journals)

    def edit(
        self,
        change: Callable[[JournalEvent], JournalEvent],
        change_damaged: Callable[[bytes], bytes] = bytes,
    ) -> None:
        """Rewrite the events that `change` alters. Only for forgetting."""

        def edited(line: bytes) -> bytes:
            if (event := parse_event(line)) is None:
                return change_damaged(line)
            changed = change(event)
            return line if changed == event else dumps(changed) + b"\n"

        with locked(self._layout, JOURNAL_LOCK, FOREVER):
            files.edit_lines(self.path, edited)

    def _content(self, last: int = 0) -> bytes:
        try:
            with open(self.path, "rb") as file:
                if last:
                    file.seek(max(0, file.seek(0, os.SEEK_END) - last))
                return file.read()
        except FileNotFoundError:
            return b""


def parse_event(line: bytes) -> JournalEvent | None:
    try:
        event = loads(line) if line else None
    except ValueError:
        return None
    return event if isinstance(event, dict) and isinstance(event.get("event"), str) else None


def journal_names(layout: ArchivePaths) -> list[str]:
    names = map(os.path.basename, files.listed(layout.journals))
    return [name.removesuffix(".jsonl") for name in names if name.endswith(".jsonl")]
