"""Applying the forget log to the archive's files, the index and the state folder.

Records are rewritten last, so that a run resumed after a crash can still read from them the text
to remove elsewhere.
"""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import msgspec

from indexing.archive import files
from indexing.archive.alerts import clear_alert, raise_alert, read_alerts
from indexing.archive.conflicts import conflict_copies
from indexing.archive.day_files import DayFiles
from indexing.archive.journal import Journal, journal_names
from indexing.archive.lock import SPOOL, locked
from indexing.archive.paths import ArchivePaths
from indexing.errors import BusyError
from indexing.forget import originals
from indexing.forget.cut_search import mark_of
from indexing.forget.log import ForgetLog, scrub_event
from indexing.forget.redaction import Redactor, json_strings
from indexing.forget.status import FORGET_JOURNAL, mark_finished, mark_unchecked
from indexing.forget.unseen import journal_unseen
from indexing.index.keys import make_key
from indexing.index.writer import IndexWriter
from indexing.message import Message
from indexing.originals.store import OriginalStore
from indexing.records import dumps
from indexing.report import Progress

_HASH_LENGTH = 64


class _ErasureScan(msgspec.Struct):
    """What one pass over the day files found to erase."""

    keys: list[int] = []
    stale_days: set[int] = set()
    damaged_days: set[int] = set()
    blanked: list[Message] = []
    """The records that will lose all their text, before they do."""
    blobs_in_use: set[str] = set()
    marks: set[bytes] = set()
    """Finds the source lines of the records that will lose some of their text."""


def erase(
    paths: ArchivePaths,
    forget_log: ForgetLog,
    index: IndexWriter,
    texts: Sequence[str] | None,
    *,
    reindex: Callable[[], object],
    purge: Callable[[list[int]], None],
    progress: Progress,
) -> None:
    """Apply the forget log to everything that lmem wrote. Needs the writer's lock.

    `texts` are also removed outside records; they are None when an interrupted forget is resumed.
    `reindex` fills the emptied index, and `purge` removes message keys from other indexes.
    """
    index.wait()
    forget_log.reload()
    cursors = []
    # A cursor can hold a project's name, so it is kept only if it can be checked.
    if texts is not None:
        redactor, valid = Redactor(texts), index.valid_cursors()
        cursors = [row for row in valid if not redactor.in_bytes(row.path + (row.state or b""))]
    keys = _erase_from_archive(paths, forget_log, texts or (), progress)
    # Deleted rows linger in SQLite's free pages and FTS5's segments, so the file is replaced.
    index.reset(cursors)
    _clear_state(paths)
    mark_unchecked(paths)
    reindex()
    purge(keys)
    mark_finished(paths)


def _erase_from_archive(
    paths: ArchivePaths,
    forget_log: ForgetLog,
    texts: Sequence[str],
    progress: Progress,
) -> list[int]:
    """Redact everything but the index, and return the forgotten records' keys."""
    days = DayFiles(paths)
    scan = _scan_days(days, forget_log, progress)
    if not texts and journal_unseen(forget_log, forget_log.revealed):
        scan = _scan_days(days, forget_log, progress)
    redactor = Redactor({*texts, *forget_log.removed})

    def scrub_damaged(line: bytes) -> bytes:
        for message in scan.blanked:
            # A truncated line may have lost its id, but its time is the first field.
            if any(dumps(name) in line for name in (message.ts, message.id)):
                words = [text for text in json_strings(message.extra) if len(text) >= 8]
                line = Redactor([message.text, *words]).scrub_damaged(line)
        return redactor.scrub_damaged(line)

    def scrubbed(day: int) -> Iterator[bytes]:
        for line, record in days.scan(day):
            if not isinstance(record, Message):
                yield scrub_damaged(line)
            else:
                kept = forget_log.apply(record)
                yield line if kept is record else dumps(kept) + b"\n"

    _remove_temporaries(paths)
    _erase_from_originals(forget_log, scan, texts, progress)
    _scrub_alerts(paths, redactor)
    blanked = {message.id for message in scan.blanked}
    _scrub_journals(paths, forget_log, redactor, blanked, scrub_damaged)
    # The repair state lists the paths of imported files.
    for path in (*files.listed(paths.torn), *filter(os.path.exists, [paths.repair_state])):
        files.edit_lines(path, scrub_damaged)
    unused = forget_log.blobs.union(*(m.blobs for m in scan.blanked)) - scan.blobs_in_use
    hashes = {name[:_HASH_LENGTH] for name in unused}
    for path in files.listed(paths.blobs):
        # A file syncer's conflict copy has the same hash at the start of its name.
        name = os.path.basename(path)
        if name[:_HASH_LENGTH] in hashes and name not in scan.blobs_in_use:
            files.remove(path)
    for day in scan.damaged_days - scan.stale_days:
        if any(not isinstance(r, Message) and scrub_damaged(x) != x for x, r in days.scan(day)):
            days.rewrite(day, scrubbed(day))
    for day in scan.stale_days:
        days.rewrite(day, scrubbed(day))
    return scan.keys


def _erase_from_originals(
    forget_log: ForgetLog, scan: _ErasureScan, texts: Sequence[str], progress: Progress
) -> None:
    """Cut the originals, also where only the records can tell what was forgotten."""
    paths, removed = forget_log.paths, forget_log.removed
    store = OriginalStore(paths)
    store.remove_torn()
    scrub = Redactor({*texts, *removed}).scrub
    originals.apply_log(forget_log, store, scrub, progress)
    blobs = {name for message in scan.blanked for name in message.blobs}
    times = [event.ts for m in scan.blanked for event in forget_log.events_of(m.id)]
    leftovers = originals.Leftovers(
        {word for word in removed if word not in texts},
        scan.blanked,
        scan.marks,
        originals.read_attachments(paths.blobs, blobs),
        max([*times, *removed.values()], default=""),
    )
    if originals.journal_leftovers(forget_log, store, leftovers, progress):
        originals.apply_log(forget_log, store, scrub, progress)


def _scrub_alerts(paths: ArchivePaths, redactor: Redactor) -> None:
    """Remove the text from alerts, which can name a source's path."""
    for alert in read_alerts(paths) if redactor else ():
        fields = [alert.key, alert.text, alert.fix]
        if (scrubbed := list(map(redactor.scrub, fields))) != fields:
            clear_alert(paths, alert.key)
            raise_alert(paths, *scrubbed)


def _scrub_journals(
    paths: ArchivePaths,
    forget_log: ForgetLog,
    redactor: Redactor,
    blanked: set[str],
    scrub_damaged: Callable[[bytes], bytes],
) -> None:
    def blank(source: object) -> bool:
        return isinstance(source, str) and (
            source in blanked or forget_log.is_fully_forgotten(source)
        )

    for name in journal_names(paths):
        if name != FORGET_JOURNAL:
            Journal(paths, name).edit(
                lambda event: scrub_event(event, redactor, blank(event.get("message_id"))),
                scrub_damaged,
            )


def _clear_state(paths: ArchivePaths) -> None:
    """Delete past queries, logs and caches: they can quote anything, and are not needed."""
    clear_journal_caches(paths)
    for suffix in (".db", ".db-wal"):
        for path, name in conflict_copies(paths.index, suffix).items():
            if name == "index":
                files.remove(path)
    # Spool files in use are left to their reader, which may be the restore that got us here.
    with suppress(BusyError), locked(paths, SPOOL):
        for path in files.listed(paths.spool):
            files.remove(path)
    for path in files.listed(paths.state):
        if path in (paths.pending, paths.spool):
            continue
        if os.path.isdir(path) and not os.path.islink(path):
            with files.writing(path):
                shutil.rmtree(path)
        else:
            files.remove(path)


def clear_journal_caches(paths: ArchivePaths) -> None:
    """Delete the caches derived from the journals."""
    for path in paths.journal_caches():
        files.remove(path)


def _scan_days(days: DayFiles, forget_log: ForgetLog, progress: Progress) -> _ErasureScan:
    scan, every_day = _ErasureScan(), days.stamps()
    for done, day in enumerate(every_day):
        progress("Forgetting", done, len(every_day))
        for number, (line, record) in enumerate(days.scan(day)):
            if not isinstance(record, Message):
                if line.strip():
                    scan.damaged_days.add(day)
                continue
            kept = forget_log.apply(record)
            scan.blobs_in_use.update(kept.blobs)
            if kept.forgotten:
                scan.keys.append(make_key(day, number))
            if kept is not record:
                scan.stale_days.add(day)
                if not kept.text:
                    scan.blanked.append(record)
                elif record.type != "meta":
                    scan.marks.add(mark_of(record))
    return scan


def _remove_temporaries(paths: ArchivePaths) -> None:
    for folder in (paths.days, paths.blobs, paths.journals, paths.torn):
        files.remove_temporaries(folder)
