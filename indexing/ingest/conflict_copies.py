"""Merging a file syncer's conflict copies into the archive, and then deleting them.

A copy is merged like a backup, so what either side has forgotten stays forgotten. It is deleted
only once all that it held is on disk elsewhere; a merge that is interrupted is simply repeated.
"""

import os
from collections.abc import Iterable
from typing import TypeVar

from indexing.archive import files
from indexing.archive.checksums import SUFFIX, LineChecksums, checksums_folder
from indexing.archive.conflicts import conflict_copies
from indexing.archive.day_files import DayFiles, day_of, scan_lines, set_aside
from indexing.archive.journal import JOURNAL_LOCK, parse_event
from indexing.archive.lock import FOREVER, locked
from indexing.errors import LmemError
from indexing.forget.redaction import Redactor
from indexing.forget.status import FORGET_JOURNAL
from indexing.index.keys import id_hash
from indexing.ingest import audit
from indexing.ingest.archive_writer import ArchiveWriter
from indexing.ingest.merge import merge_forgetting, merge_journal, merge_records
from indexing.ingest.write_session import WriteSession
from indexing.message import Message
from indexing.records import dumps

T = TypeVar("T")


def merge_conflict_copies(writer: WriteSession) -> None:
    """Merge every conflict copy of a day file, a journal or their checksums."""
    store, paths = writer.store, writer.store.paths
    journals = _readable(writer, conflict_copies(paths.journals))
    for path in [path for path, name in journals.items() if name == FORGET_JOURNAL]:
        _merge_journal_copy(writer, path, journals.pop(path))
    for path, day in _readable(writer, audit.day_copies(paths)).items():
        _merge_day_copy(writer, path, day)
    # Journals follow the records, from which the forget log reveals the text to remove.
    for path, name in journals.items():
        _merge_journal_copy(writer, path, name)
    for path, name in conflict_copies(checksums_folder(paths), SUFFIX).items():
        writer.flush()
        with locked(paths, JOURNAL_LOCK, FOREVER):
            copy = LineChecksums(paths, os.path.basename(path).removesuffix(SUFFIX))
            LineChecksums(paths, name).add(copy.read())
        if (day_number := day_of(f"{name}.jsonl")) is not None:
            store.check_day(day_number)
        files.remove(path)


def _readable(writer: WriteSession, copies: dict[str, T]) -> dict[str, T]:
    """Return the copies that can be read, and report the others."""
    found = {p: name for p, name in copies.items() if os.path.isfile(p) and os.access(p, os.R_OK)}
    for path in copies.keys() - found.keys():
        writer.report.note(f"The conflict copy {path} cannot be read, so it is not merged.")
    return found


def _merge_day_copy(writer: WriteSession, path: str, day: int) -> None:
    store, days = writer.store, DayFiles(writer.store.paths)
    content = _read(path)
    lines = list(scan_lines(_split(content)))
    records = [record for _, record in lines if isinstance(record, Message)]
    merge_records(writer, path, records)
    writer.flush()
    stored = [record for _, record in days.scan(day) if isinstance(record, Message)]
    texts = {(record.id, record.text) for record in stored}
    forgotten = [record for record in (*stored, *records) if record.forgotten]
    forgotten_ids = {record.id for record in forgotten}
    # What the merge did not take, such as a version that it judged older, is kept in torn/.
    left = [
        line
        for line, record in lines
        if not isinstance(record, Message)
        or not (
            (record.id, record.text) in texts
            or record.id in forgotten_ids
            or record.id in store.forget_log
        )
    ]
    # A line that was cut short may have lost its id, but its time is the first field.
    marks = {dumps(name) for record in forgotten for name in (record.id, record.ts)}
    left = [line for line in left if not any(mark in line for mark in marks)]
    _retire(store, path, content, os.path.basename(days.path(day)), left)
    store.check_day(day, {id_hash(record.id) for record in records})


def _merge_journal_copy(writer: WriteSession, path: str, name: str) -> None:
    store, content = writer.store, _read(path)
    if name == FORGET_JOURNAL:
        merge_forgetting(writer, content)
    else:
        merge_journal(store, name, content)
    # A damaged line cannot be checked against what was forgotten, and was never acknowledged.
    damaged = [] if store.forget_log else [x for x in _split(content) if not parse_event(x)]
    _retire(store, path, content, f"{name}.jsonl", damaged)


def _retire(
    store: ArchiveWriter, path: str, content: bytes, name: str, left: Iterable[bytes]
) -> None:
    """Delete a merged copy, keeping its `left` lines in torn/, unless it has changed meanwhile."""
    if _read(path) != content:
        return
    scrub = Redactor(store.forget_log.removed).scrub_damaged
    kept = [scrub(line) for line in left if line.strip()]
    set_aside(store.paths, name, kept)
    files.remove(path)
    rest = f" Lines that could not be merged ({len(kept):,}) are in torn/." if kept else ""
    store.report.note(f"The conflict copy {path} was merged and removed.{rest}")


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise LmemError(f"cannot read {path}: {error.strerror}") from None


def _split(content: bytes) -> list[bytes]:
    return [line + b"\n" for line in content.split(b"\n") if line]
