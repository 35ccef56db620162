"""Restoring lost or altered lines and attachments from the originals and the sources.

Lines are restored by appending, so an altered version stays in its day file, superseded.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from indexing.archive import files
from indexing.archive.alerts import clear_alert, read_alerts
from indexing.archive.checksums import LineSum
from indexing.archive.day_files import DayFiles, day_name, set_aside
from indexing.archive.inventory import ACCEPTED, REMOVED
from indexing.archive.paths import store_blob
from indexing.clock import DAY_MS, stamp_ms
from indexing.errors import LmemError
from indexing.index.indexer import PendingRecord
from indexing.index.keys import id_hash
from indexing.ingest import audit, source_changes
from indexing.ingest.archive_writer import altered_folder
from indexing.ingest.catch_up import line_sums
from indexing.ingest.stored_files import altered_files
from indexing.ingest.write_session import WriteSession
from indexing.message import Message
from indexing.settings import Settings
from indexing.sources import discovery
from indexing.sources.detect import read
from indexing.sources.events import Blob, SourceEvent

# A reader's failure is reported where the file is synced; here the next file may still help.
_UNREADABLE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


class Recovery:
    """One attempt to restore everything that an alert names. Needs the writer's lock."""

    def __init__(self, writer: WriteSession, settings: Settings) -> None:
        self._writer = writer
        self._store = store = writer.store
        self._paths = paths = store.paths
        self._settings = settings
        self._days = DayFiles(paths)
        self._lost = {day: store.check_day(day) for day in audit.damaged_days(paths)}
        self._wanted = {entry[0] for lost in self._lost.values() for entry in lost}
        self._found: dict[int, Message] = {}
        self._check_content = bool(read_alerts(paths, audit.ALTERED))
        self._files = self._damaged_files()
        self._blobs = {name for name in self._files if name.startswith("blobs/")}

    def run(self) -> None:
        """Restore what can be found, update the alerts, and note the outcome in the report."""
        for name, events in self._candidates() if self._wanted or self._blobs else ():
            self._take(name, events)
            if not (self._wanted or self._blobs):
                break
        for day, lost in self._lost.items():
            self._finish_day(day, len(lost))
        left = self._damaged_files()
        for name in sorted(self._files - left):
            self._writer.report.note(f"{audit.located(self._paths, name)} was restored.")

    def _damaged_files(self) -> set[str]:
        missing = audit.missing_files(self._paths)
        altered = altered_files(self._paths) if self._check_content else []
        audit.alert_files(self._paths, audit.MISSING, missing)
        audit.alert_files(self._paths, audit.ALTERED, altered)
        return {*missing, *altered}

    def _candidates(self) -> Iterator[tuple[str, Iterable[SourceEvent]]]:
        """Yield the events of each original and then each source, the likeliest first."""
        settings = self._settings
        start = min(self._lost, default=0) * DAY_MS * 1_000_000
        known = source_changes.source_formats(settings, self._store.index.catalog)
        found = [file for item in known.items() for file in discovery.find_source_files(*item)]
        order = settings.config.date_order
        for file in sorted(found, key=lambda file: (file.mtime_ns < start, file.mtime_ns)):
            day_first = order == "day-first" if order else None
            events = read(file.path, format=file.format, zone=settings.zone, day_first=day_first)
            yield file.path, events

    def _take(self, name: str, events: Iterable[SourceEvent]) -> None:
        """Store what one file has of the wanted lines and attachments."""
        messages: list[Message] = []
        with suppress(LmemError, OSError, *_UNREADABLE):
            for event in events:
                if isinstance(event, Message):
                    # A fork repeats its parent's messages, and importing them again records that.
                    if (hashed := id_hash(event.id)) in self._wanted or hashed in self._found:
                        messages.append(event)
                elif isinstance(event, Blob) and f"blobs/{event.name}" in self._blobs:
                    self._restore_blob(event)
        if not messages:
            return
        catalog, latest = self._store.index.catalog, {id_hash(m.id): m for m in messages}
        fresh = catalog.by_hashes(latest.keys() & self._wanted)
        stored = {ref.id_hash: message for ref, message in catalog.read(fresh)}
        self._correct([(stored[hashed], latest[hashed]) for hashed in stored])
        self._writer.take(name, [m for m in messages if id_hash(m.id) not in stored])
        self._writer.flush()
        self._found |= latest
        self._wanted -= latest.keys()

    def _correct(self, pairs: list[tuple[Message, Message]]) -> None:
        """Append the true version of each (stored, true) pair, which importing would pass over."""
        records = []
        for stored, read_again in pairs:
            true = replace(read_again, placed=stored.placed, machine=stored.machine)
            true = self._store.forget_log.apply(true)
            differs = replace(true, supersedes=None) != replace(stored, supersedes=None)
            if differs and true.forgotten >= stored.forgotten:
                true = replace(true, supersedes=true.id)
                records.append(PendingRecord(true, stamp_ms(true.ts), id_hash(true.id)))
        if records:
            self._store.append(records, [])
            self._store.index.wait()

    def _restore_blob(self, blob: Blob) -> None:
        keep_altered(self._writer, f"blobs/{blob.name}")
        store_blob(self._paths, blob.name, blob.data)
        self._blobs.discard(f"blobs/{blob.name}")

    def _finish_day(self, day: int, lost: int) -> None:
        # Read first: lines that lmem did not write get checksums once the day is whole.
        debris = self._debris(day)
        left = len(self._store.check_day(day, self._found.keys() | self._store.appended(day)))
        if left < lost:
            self._writer.report.note(
                f"{self._days.path(day)} had lines that were lost or altered; {lost - left:,} of "
                f"{lost:,} were restored. To remove text for good, use `lmem forget`."
            )
        if lost and not left and debris:
            set_aside(self._paths, day_name(day), debris)
            kept = {entry for entry in line_sums(self._days, day) if entry not in debris.values()}
            audit.check_day(self._paths, day, kept, {e[0] for e in debris.values() if e})
            self._days.rewrite(day, (x for x in self._days.lines(day) if x not in debris))
            self._store.catch_up()

    def _debris(self, day: int) -> dict[bytes, LineSum | None]:
        """Return the lines that are no record, or repeat a restored one under a damaged id."""
        recorded = audit.day_checksums(self._paths, day).read()
        restored = {(m.ts, m.session, m.text) for m in self._found.values()}
        debris: dict[bytes, LineSum | None] = {}
        for line, record in self._days.scan(day):
            if not isinstance(record, Message):
                if line.strip() and line.endswith(b"\n"):
                    debris[line] = None
            elif (record.ts, record.session, record.text) in restored:
                entry = audit.record_sum(record, id_hash(record.id), line)
                if entry not in recorded and entry[0] not in self._found:
                    debris[line] = entry
        return debris


def keep_altered(writer: WriteSession, name: str) -> None:
    """Move a damaged file of the inventory to altered/, to make way for a sound one."""
    paths = writer.store.paths
    if os.path.exists(path := audit.located(paths, name)):
        kept = os.path.join(
            altered_folder(paths), f"{os.urandom(2).hex()}-{os.path.basename(path)}"
        )
        files.make_folder(altered_folder(paths))
        with files.writing(kept):
            os.replace(path, kept)


def accept_damage(writer: WriteSession) -> None:
    """Take the archive as it now is to be right, and clear every alert."""
    store, paths = writer.store, writer.store.paths
    writer.flush()
    for day in audit.checksummed_days(paths):
        store.check_day(day, {entry[0] for entry in audit.day_checksums(paths, day).read()})
    audit.check_journals(paths, accept=True)
    sizes = dict.fromkeys(altered_files(paths), ACCEPTED)
    store.inventory.record(sizes | dict.fromkeys(audit.missing_files(paths), REMOVED), durable=True)
    for alert in read_alerts(paths):
        clear_alert(paths, alert.key)
