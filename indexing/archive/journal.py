"""Append-only event logs for what users add to the archive: marks, topics and facts.

Every event has a unique `event` id, by which backups merge, and a `ts`. Text goes in `text`, and
an event whose text comes from a message names it in `message_id`. `forget` relies on both.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any
from zlib import adler32, crc32

from indexing.archive import files
from indexing.archive.checksums import BLANKED, LineChecksums, LineSum, line_crc
from indexing.archive.lock import FOREVER, locked
from indexing.archive.paths import ArchivePaths
from indexing.clock import stamp
from indexing.records import dumps, loads

JOURNAL_LOCK = "journals"
JournalEvent = dict[str, Any]


class Journal:
    """One JSON Lines file of events in journals/."""

    def __init__(self, paths: ArchivePaths, name: str) -> None:
        self._paths = paths
        self.path = os.path.join(paths.journals, f"{name}.jsonl")
        self.checksums = LineChecksums(paths, name)

    def read(self) -> list[JournalEvent]:
        """Return the valid events in order of arrival. A torn line was never acknowledged."""
        return [event for event in map(parse_event, self.lines()) if event]

    def lines(self) -> list[bytes]:
        """Return the raw lines, including damaged ones."""
        return self._content().split(b"\n")

    def line_sums(self) -> set[LineSum]:
        """Return the checksums of the events that the file holds now."""
        return {_line_sum(event, line) for line in self.lines() if (event := parse_event(line))}

    def add(self, now: datetime, *fields: JournalEvent, wait: float = FOREVER) -> None:
        """Append new events, giving each an id and a time."""
        self.extend([{"event": os.urandom(10).hex(), "ts": stamp(now), **f} for f in fields], wait)

    def extend(self, events: list[JournalEvent], wait: float = FOREVER) -> None:
        """Append events that already have ids, and fsync them."""
        if not events:
            return
        files.make_folder(self._paths.journals)
        # Not the writer's lock: marking a message must not wait for an import.
        with locked(self._paths, JOURNAL_LOCK, wait):
            end = self._content(last=1)
            separator = b"" if end in (b"", b"\n") else b"\n"
            lines = [dumps(event) + b"\n" for event in events]
            files.append(self.path, separator + b"".join(lines))
            if not end:
                files.sync_folder(self._paths.journals)
            with suppress(files.WriteError):  # the events are saved, and the next check adds these
                self.checksums.add(map(_line_sum, events, lines))

    def edit(
        self,
        change: Callable[[JournalEvent], JournalEvent],
        change_damaged: Callable[[bytes], bytes] = bytes,
    ) -> None:
        """Rewrite events with `change` and other lines with `change_damaged`. Only for `forget`."""

        replaced: set[LineSum] = set()

        def edited(line: bytes) -> bytes:
            if (event := parse_event(line)) is None:
                return change_damaged(line)
            changed = change(event)
            if changed == event:
                return line
            replaced.add(_line_sum(event, line))
            return dumps(changed) + b"\n"

        with locked(self._paths, JOURNAL_LOCK, FOREVER):
            files.edit_lines(self.path, edited)
            if replaced:
                settled = {entry[0] for entry in replaced & self.checksums.read()}
                self.checksums.reconcile(self.line_sums(), settled)

    def _content(self, last: int = 0) -> bytes:
        try:
            with open(self.path, "rb") as file:
                if last:
                    file.seek(max(0, file.seek(0, os.SEEK_END) - last))
                return file.read()
        except FileNotFoundError:
            return b""


def parse_event(line: bytes) -> JournalEvent | None:
    """Parse a journal line, or return None if it is not an event."""
    try:
        event = loads(line) if line else None
    except ValueError:
        return None
    return event if isinstance(event, dict) and isinstance(event.get("event"), str) else None


def _line_sum(event: JournalEvent, line: bytes) -> LineSum:
    name = event["event"].encode("utf-8", "surrogatepass")
    cuts = BLANKED if event.get("text") == "" else min(line.count(b"[forgotten]"), BLANKED)
    return crc32(name) << 31 ^ adler32(name), line_crc(line), cuts


def journal_names(paths: ArchivePaths) -> list[str]:
    """Return the names of the archive's journals."""
    names = map(os.path.basename, files.listed(paths.journals))
    return [name.removesuffix(".jsonl") for name in names if name.endswith(".jsonl")]
