"""Merging a backup into the archive. What either side has forgotten stays forgotten."""

import os
from collections.abc import Iterable, Iterator
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import IO

from indexing.archive import files
from indexing.archive.alerts import read_alerts
from indexing.archive.backup import VerifiedBackup
from indexing.archive.backup_encryption import BackupError
from indexing.archive.day_files import scan_lines
from indexing.archive.journal import Journal, JournalEvent, parse_event
from indexing.archive.paths import ArchivePaths
from indexing.forget import erase
from indexing.forget.log import JOURNAL_TEXT_FIELDS, scrub_event
from indexing.forget.redaction import FORGOTTEN_TEXT, Redactor
from indexing.forget.status import FORGET_JOURNAL, mark_unchecked
from indexing.forget.unseen import journal_unseen
from indexing.ingest import audit
from indexing.ingest.archive_writer import ArchiveWriter
from indexing.ingest.recovery import restore_blob
from indexing.ingest.stored_files import blob_is_sound
from indexing.ingest.write_session import WriteSession
from indexing.message import Message
from indexing.originals.frames import DamagedOriginalError, as_file, decompress
from indexing.originals.store import describe
from indexing.sources.events import Blob, ReadNote, ReadProblem, SourceEvent

_HASH_LENGTH = 64
_MAX_HELD_BYTES = 4 << 20


def restore(writer: WriteSession, path: str, passphrase: str | None) -> bool:
    """Merge a backup into the archive. If it is damaged, report that and return False."""
    store = writer.store
    try:
        backup = VerifiedBackup(path, passphrase, store.paths.root, store.progress)
    except BackupError as error:
        writer.report.problem(ReadProblem(path, None, f"{error}; nothing was imported from it"))
        return False
    journals = dict(backup.journals)
    store.index.save_memory()
    with backup:
        merge_forgetting(writer, journals.pop(FORGET_JOURNAL, b""))
        merge_records(writer, path, _backup_events(backup, path, writer))
        _forget_unseen(store, backup)
    # Journals go last: applying the forget log to records reveals the text to remove from them.
    merged = sum(merge_journal(store, name, content) for name, content in journals.items())
    if merged:
        writer.report.note(f"Marks, topics and facts: {merged:,} changes were merged.")
    return True


def merge_forgetting(writer: WriteSession, content: bytes) -> int:
    """Merge and apply another archive's forget log, and return the number of new events.

    It goes before everything else from that archive.
    """
    writer.flush()
    if merged := merge_journal(writer.store, FORGET_JOURNAL, content):
        writer.store.forget_log.reload()
        writer.store.catch_up()
    return merged


def merge_records(writer: WriteSession, name: str, events: Iterable[SourceEvent]) -> int:
    """Merge another archive's records and attachments, and return the number of records given."""
    paths = writer.store.paths
    if read_alerts(paths, audit.ALTERED):
        events = _replacing_altered(paths, events)
    count = writer.take(name, events, as_is=True)
    writer.flush()
    return count


def _replacing_altered(paths: ArchivePaths, events: Iterable[SourceEvent]) -> Iterator[SourceEvent]:
    for event in events:
        if isinstance(event, Blob) and not blob_is_sound(os.path.join(paths.blobs, event.name)):
            restore_blob(paths, event)
        yield event


def _forget_unseen(store: ArchiveWriter, backup: VerifiedBackup) -> None:
    """Remove the forgotten texts that a backup has revealed from its other records too."""
    log = store.forget_log
    redactor, removed = Redactor(log.revealed), dict(log.removed)
    ids = {
        record.id
        for name, _, content in (backup.members() if redactor else ())
        if os.path.dirname(name) == "main"
        for line, record in scan_lines(content)
        if isinstance(record, Message) and redactor.may_be_in_line(line)
    }
    if ids and journal_unseen(log, log.revealed, ids):
        store.catch_up()
        log.removed |= removed  # erasing reloads the log, and the journals are yet to be merged


def _backup_events(
    backup: VerifiedBackup, path: str, writer: WriteSession
) -> Iterator[SourceEvent]:
    """Yield the backup's records and attachments, and store its originals on the way."""
    store, done = writer.store, 0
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
        elif folder.startswith("originals/"):
            # Its metadata is at its end, and the backup can only be read forwards.
            with SpooledTemporaryFile(_MAX_HELD_BYTES, dir=store.paths.root) as stored:
                with files.writing(store.paths.root):
                    copyfileobj(content, stored)
                reason = _merge_original(writer, stored)
            if reason:
                yield ReadProblem(f"{path}/{name}", None, reason)
        elif folder == "torn":
            yield ReadNote(f"{path} also holds torn lines, which stay in it; tar can unpack them.")


def _merge_original(writer: WriteSession, stored: IO[bytes]) -> str | None:
    """Merge one stored file of another archive's originals. Return why that failed, if it did."""
    if (original := describe(stored)) is None:
        return "not an original"

    def open_content() -> IO[bytes]:
        return as_file(decompress(stored, original.size, original.crc, "the original"))

    if writer.store.forget_log:
        for session in original.sessions or ("",):
            mark_unchecked(writer.store.paths, session)
    try:
        writer.originals.add(original, open_content)
    except DamagedOriginalError as error:
        return str(error)
    return None


def merge_journal(store: ArchiveWriter, name: str, content: bytes) -> int:
    """Append the events that the journal lacks, and return their number.

    Of an event that both have, the words that either side forgot are removed.
    """
    journal, forget_log = Journal(store.paths, name), store.forget_log
    theirs: dict[str, JournalEvent] = {}
    for event in filter(None, map(parse_event, content.split(b"\n"))):
        theirs[event["event"]] = _most_redacted(theirs.get(event["event"], event), event)
    ours = {event["event"]: event for event in journal.read()}
    redactor = Redactor(forget_log.removed)
    new = [event for key, event in theirs.items() if key not in ours]
    if name != FORGET_JOURNAL:
        new = [
            scrub_event(e, redactor, forget_log.is_fully_forgotten(str(e.get("message_id"))))
            for e in new
        ]
        scrubbed = {
            key: merged
            for key, event in theirs.items()
            if key in ours
            and event != ours[key]
            and (merged := _most_redacted(ours[key], scrub_event(event, redactor, False)))
            != ours[key]
        }
        if scrubbed:
            journal.edit(lambda event: scrubbed.get(event["event"], event))
            erase.clear_journal_caches(store.paths)
    journal.extend(new)
    return len(new)


def _most_redacted(ours: JournalEvent, theirs: JournalEvent) -> JournalEvent:
    """Return the event with only the words that neither copy of it has lost."""
    return ours | {
        name: _common_text(ours[name], theirs[name])
        for name in JOURNAL_TEXT_FIELDS
        if isinstance(ours.get(name), str) and isinstance(theirs.get(name), str)
    }


def _common_text(one: str, other: str) -> str:
    """Return the text that lost more. If each lost other words, return only the placeholder."""
    if not (one and other):
        return ""
    if FORGOTTEN_TEXT not in one + other or _is_redaction_of(one, other):
        return one
    return other if _is_redaction_of(other, one) else FORGOTTEN_TEXT


def _is_redaction_of(redacted: str, text: str) -> bool:
    """Return True if replacing parts of `text` with the placeholder can give `redacted`."""
    first, *rest = redacted.split(FORGOTTEN_TEXT)
    if not rest or not (text.startswith(first) and text[len(first) :].endswith(rest[-1])):
        return redacted == text
    position, end = len(first), len(text) - len(rest[-1])
    for piece in rest[:-1]:
        if (position := text.find(piece, position, end)) < 0:
            return False
        position += len(piece)
    return True
