"""Merging a backup into the archive. What either side has forgotten stays forgotten."""

import os
from collections.abc import Iterator

from indexing.archive.backup import BackupError, VerifiedBackup
from indexing.archive.day_files import scan_lines
from indexing.archive.journal import Journal, parse_event
from indexing.forget import erase
from indexing.forget.log import scrub_event
from indexing.forget.redaction import FORGOTTEN_TEXT, Redactor
from indexing.forget.status import FORGET_JOURNAL
from indexing.ingest.archive_writer import ArchiveWriter
from indexing.ingest.write_session import WriteSession
from indexing.message import Message
from indexing.sources.events import Blob, ReadNote, ReadProblem, SourceEvent

_HASH_LENGTH = 64


def restore(writer: WriteSession, path: str, passphrase: str | None) -> bool:
    """Merge a backup into the archive. If it is damaged, report that and return False."""
    store = writer.store
    try:
        backup = VerifiedBackup(path, passphrase)
    except BackupError as error:
        writer.report.problem(ReadProblem(path, None, f"{error}; nothing was imported from it"))
        return False
    writer.flush()
    journals = dict(backup.journals)
    if _merge_journal(store, FORGET_JOURNAL, journals.pop(FORGET_JOURNAL, b"")):
        store.forget_log.reload()
        store.catch_up()
    writer.take(path, _backup_events(backup, path, store), as_is=True)
    writer.flush()
    # Journals go last: applying the forget log to records reveals the text to remove from them.
    merged = sum(_merge_journal(store, name, content) for name, content in journals.items())
    if merged:
        writer.report.note(f"Marks, topics and facts: {merged:,} changes were merged.")
    return True


def _backup_events(
    backup: VerifiedBackup, path: str, store: ArchiveWriter
) -> Iterator[SourceEvent]:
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
                    yield ReadProblem(f"{path}/{name}", number, f"not a record: {record}")
        elif folder == "torn":
            yield ReadNote(f"{path} also holds torn lines, which stay in it; tar can unpack them.")


def _merge_journal(store: ArchiveWriter, name: str, content: bytes) -> int:
    """Append the events that the journal lacks, and return their number."""
    journal, forget_log = Journal(store.paths, name), store.forget_log
    theirs = {event["event"]: event for event in map(parse_event, content.split(b"\n")) if event}
    ours = {event["event"]: event for event in journal.read()}
    redactor = Redactor(forget_log.removed)
    new = [event for key, event in theirs.items() if key not in ours]
    if name != FORGET_JOURNAL:
        new = [
            scrub_event(e, redactor, forget_log.is_fully_forgotten(str(e.get("message_id"))))
            for e in new
        ]
        scrubbed = {
            key: scrub_event(event, redactor, False)
            for key, event in theirs.items()
            if key in ours
            and _redaction_level(event.get("text")) > _redaction_level(ours[key].get("text"))
        }
        if scrubbed:
            journal.edit(lambda event: scrubbed.get(event["event"], event))
            erase.clear_journal_caches(store.paths)
    journal.extend(new)
    return len(new)


def _redaction_level(text: object) -> float:
    """Return how much `forget` removed from an event's text; infinite if it removed all."""
    return (text.count(FORGOTTEN_TEXT) if text else float("inf")) if isinstance(text, str) else 0
