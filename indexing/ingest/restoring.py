"""Merging a backup into the archive. What either side has forgotten stays forgotten."""

import os
from collections.abc import Iterator

from indexing.archive import erasing
from indexing.archive.backups import Backup, BackupError
from indexing.archive.days import scan_lines
from indexing.archive.forget_state import JOURNAL
from indexing.archive.forgotten import scrub_event
from indexing.archive.journal import Journal, parse_event
from indexing.archive.redaction import MARK, Needle
from indexing.importers.events import Blob, Event, Note, Problem
from indexing.ingest.store import Store
from indexing.ingest.writer import Writer
from indexing.message import Message

_HASH_LENGTH = 64


def restore(writer: Writer, path: str, passphrase: str | None) -> bool:
    """False, with a problem in the report and nothing taken, if the backup is not whole."""
    store = writer.store
    try:
        backup = Backup(path, passphrase)
    except BackupError as error:
        writer.report.problem(Problem(path, None, f"{error}; nothing was taken from it"))
        return False
    writer.flush()
    journals = dict(backup.journals)
    if _merge(store, JOURNAL, journals.pop(JOURNAL, b"")):
        store.forgotten.reload()
        store.catch_up()
    writer.take(path, _events(backup, path, store), as_is=True)
    writer.flush()
    # Last, because the records have shown which words were forgotten.
    merged = sum(_merge(store, name, content) for name, content in journals.items())
    if merged:
        writer.report.note(f"Marks, topics and facts: {merged:,} changes were taken.")
    return True


def _events(backup: Backup, path: str, store: Store) -> Iterator[Event]:
    done = 0
    for name, size, content in backup.members():
        store.progress("Restoring", done, backup.size)
        done += size
        folder, base = os.path.split(name)
        if folder == "blobs":
            yield Blob(content.read(), base[_HASH_LENGTH:])
        elif folder == "main":
            for number, (line, record) in enumerate(scan_lines(content), 1):
                if isinstance(record, Message):
                    yield record
                elif line.strip():
                    yield Problem(f"{path}/{name}", number, f"not a record: {record}")
        elif folder == "torn":
            yield Note(f"{path} also holds torn lines, which stay in it; tar can unpack them.")


def _merge(store: Store, name: str, content: bytes) -> int:
    """Add the events that are new, and count them."""
    journal, forgotten = Journal(store.layout, name), store.forgotten
    theirs = {event["event"]: event for event in map(parse_event, content.split(b"\n")) if event}
    ours = {event["event"]: event for event in journal.read()}
    needle = Needle(forgotten.removed)
    new = [event for key, event in theirs.items() if key not in ours]
    if name != JOURNAL:
        new = [scrub_event(e, needle, forgotten.wholly(str(e.get("message_id")))) for e in new]
        scrubbed = {
            key: scrub_event(event, needle, False)
            for key, event in theirs.items()
            if key in ours and _loss(event.get("text")) > _loss(ours[key].get("text"))
        }
        if scrubbed:
            journal.edit(lambda event: scrubbed.get(event["event"], event))
            erasing.clear_caches(store.layout)
    journal.extend(new)
    return len(new)


def _loss(text: object) -> float:
    """How much `forget` has taken from an event's words."""
    return (text.count(MARK) if text else float("inf")) if isinstance(text, str) else 0
