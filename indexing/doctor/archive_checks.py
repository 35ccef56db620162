"""Checks of the archive's files, and of the index against them. They write only alerts."""

import os
import sys
from collections.abc import Iterator
from zlib import crc32

import msgspec

from indexing.archive import files
from indexing.archive.alerts import read_alerts
from indexing.archive.checksums import LineSum, lost_lines
from indexing.archive.conflicts import conflict_copies
from indexing.archive.inventory import FileInventory
from indexing.archive.journal import Journal, journal_names, parse_event
from indexing.archive.paths import FORMAT, ArchivePaths
from indexing.clock import DAY_MS, stamp_ms
from indexing.doctor.findings import DoctorFinding, Level, collapse_repeats
from indexing.errors import LmemError
from indexing.forget.log import ForgetEvent, ForgetLog
from indexing.forget.status import FORGET_JOURNAL, is_unfinished
from indexing.index import database
from indexing.index.integrity import IndexSnapshot, StoredRecord
from indexing.index.keys import id_hash, make_key
from indexing.indexed_archive import IndexedArchive
from indexing.ingest import audit, repair_state
from indexing.ingest.stored_files import altered_files
from indexing.message import Message
from indexing.originals.store import OriginalStore
from indexing.report import Progress, no_progress

_REBUILD = "Run `lmem index --rebuild`; nothing is lost."
_SYNC = "Run `lmem sync`."
_EDIT = "Run `lmem doctor --repair` or import a backup; `lmem doctor --accept` moves it to torn/."


def check_archive(archive: IndexedArchive, progress: Progress = no_progress) -> list[DoctorFinding]:
    """Return the findings for the `archive` and `index` areas."""
    paths, stamps = archive.layout, archive.days.stamps()
    index, index_findings = _open_index(paths)
    check, behind = _DayFileCheck(archive), 0
    days = sorted(stamps.keys() | audit.checksummed_days(paths))
    try:
        for done, day in enumerate(days):
            progress("Checking", done, len(days))
            records, size, crc = check.read(day)
            if index is None or day not in stamps or day in check.lost:
                continue
            state, path = index.day_states.get(day), archive.days.path(day)
            if state is None or state.stamp != stamps[day] or size != state.size:
                behind += 1
            elif crc != state.crc:
                text = f"{path} has changed, though its size and time have not."
                index_findings.append(DoctorFinding("index", "damage", text, _REBUILD))
            elif not index.agrees_with(day, records):
                index_findings.append(
                    DoctorFinding("index", "damage", f"It disagrees with {path}.", _REBUILD)
                )
        if index:
            for day in index.day_states.keys() - days - archive.days.stamps().keys():
                fix = "Put it back or import a backup; if you deleted it, run `lmem sync`."
                check.add_finding("damage", f"{archive.days.path(day)} is gone.", fix)
            if behind:
                text = f"It is out of date for {behind:,} of the day files."
                index_findings.append(DoctorFinding("index", "warning", text, _SYNC))
            index_findings = index_findings or [
                DoctorFinding("index", "ok", "It is intact and agrees with the day files.")
            ]
    finally:
        if index:
            index.close()
    archive_findings = [
        *_check_alerts(paths, check.lost, progress),
        *check.findings,
        *_check_blobs(paths, check.blobs),
        *_check_journals(paths),
        *_check_folder(archive),
    ]
    if all(finding.level != "damage" for finding in archive_findings):
        text = f"{paths.root}: records {check.count:,}, days {len(stamps):,}."
        if originals := OriginalStore(paths).names():
            text = f"{text[:-1]}, originals {len(originals):,}."
        archive_findings.insert(0, DoctorFinding("archive", "ok", text))
    return collapse_repeats(archive_findings) + collapse_repeats(index_findings)


class _DayFileCheck:
    """Checks day files line by line, collecting findings and the attachments in use."""

    def __init__(self, archive: IndexedArchive) -> None:
        self.findings: list[DoctorFinding] = []
        self.blobs: set[str] = set()
        self.count = 0
        self.lost: dict[int, int] = {}
        """The number of lost or altered lines of each day that has any."""
        self._paths = archive.layout
        self._days = archive.days
        self._forget_log = ForgetLog(archive.layout)

    def add_finding(self, level: Level, text: str, fix: str) -> None:
        self.findings.append(DoctorFinding("archive", level, text, fix))

    def read(self, day: int) -> tuple[dict[int, StoredRecord], int, int]:
        """Check a day file, and return its records by key, its size and its CRC."""
        records, offset, crc, path = {}, 0, 0, self._days.path(day)
        readable: set[str] = set()
        # Read before the day file, since a writer adds checksums after their lines.
        recorded = audit.day_checksums(self._paths, day).read()
        present: set[LineSum] = set()
        try:
            for number, (line, record) in enumerate(self._days.scan(day)):
                place = f"{path}:{number + 1}"
                if isinstance(record, Message):
                    present.add(audit.record_sum(record, id_hash(record.id), line))
                if message := self._check_line(place, day, line, record):
                    records[make_key(day, number)] = StoredRecord(offset, len(line), message)
                    self.blobs.update(message.blobs)
                    if not message.forgotten:
                        readable.add(message.id)
                    elif message.id in readable:
                        text = f"{place}: forgotten elsewhere, but an earlier line has its text."
                        self.add_finding("warning", text, f"Run `lmem forget --id {message.id}`.")
                offset, crc = offset + len(line), crc32(line, crc)
        except LmemError as error:
            self.add_finding("damage", f"{error}.", "Make the file readable, or import a backup.")
        else:
            if lost := lost_lines(recorded, present):
                self.lost[day] = len(lost)
        self.count += len(records)
        return records, offset, crc

    def _check_line(
        self, place: str, day: int, line: bytes, record: Message | ValueError
    ) -> Message | None:
        try:
            if not isinstance(record, Message):
                raise record
            own_day = stamp_ms(record.ts) // DAY_MS
        except ValueError as error:
            if not line.endswith(b"\n"):
                fix = "After a minute, `lmem sync` moves it to torn/."
                self.add_finding("warning", f"{place}: the last line is unfinished.", fix)
            elif line.strip():
                self.add_finding("damage", f"{place}: not a record: {error}.", _EDIT)
            return None
        if abs(own_day - day) > 1:
            fix = "Move the file out of the folder and `lmem import` it."
            self.add_finding(
                "warning", f"{place}: belongs to another day, so a search by date misses it.", fix
            )
        if self._forget_log.apply(record) is not record:
            self.add_finding("warning", f"{place}: holds something that was forgotten.", _SYNC)
        return record


def _open_index(paths: ArchivePaths) -> tuple[IndexSnapshot | None, list[DoctorFinding]]:
    """Return a snapshot of the index, or the finding that says why there is none."""
    if not os.path.exists(database.index_path(paths)):
        return None, [DoctorFinding("index", "warning", "It is not built yet.", _SYNC)]
    fault = database.find_damage(paths)
    if fault is None and (snapshot := IndexSnapshot.open(paths)):
        return snapshot, []
    if database.is_other_version(paths):
        return None, [DoctorFinding("index", "warning", "It is of another version.", _SYNC)]
    return None, [DoctorFinding("index", "damage", f"It is damaged: {fault}.", _REBUILD)]


def _check_alerts(
    paths: ArchivePaths, lost: dict[int, int], progress: Progress
) -> list[DoctorFinding]:
    """Raise an alert for each loss, so that it is shown everywhere, and return all alerts."""
    days = sorted(lost.keys() | audit.damaged_days(paths))
    raised = [  # a full or read-only disk cannot keep them
        *(audit.alert_day(paths, day, lost.get(day, 0)) for day in days),
        *audit.alert_journals(paths),
        *audit.alert_files(paths, audit.MISSING, audit.missing_files(paths)),
        *audit.alert_files(paths, audit.ALTERED, altered_files(paths, progress)),
    ]
    alerts = {alert.key: alert for alert in (*raised, *read_alerts(paths)) if alert}
    return [DoctorFinding("archive", "damage", a.text, a.fix) for a in alerts.values()]


def _check_blobs(paths: ArchivePaths, wanted: set[str]) -> Iterator[DoctorFinding]:
    present = {os.path.basename(path): path for path in files.listed(paths.blobs)}
    # Those that were stored and then lost have an alert; these never arrived.
    stored = {name.removeprefix("blobs/") for name in FileInventory(paths).read()}
    if missing := wanted - present.keys() - stored:
        text = f"{len(missing):,} of the attachments are missing, such as {min(missing)[:80]}."
        yield DoctorFinding("archive", "warning", text, "Import a backup, or their source again.")


def _check_journals(paths: ArchivePaths) -> Iterator[DoctorFinding]:
    for name in journal_names(paths):
        journal = Journal(paths, name)
        lines = journal.lines()
        for number, line in enumerate(lines, 1):
            event = parse_event(line)
            try:
                if event and name == FORGET_JOURNAL:
                    msgspec.convert(event, ForgetEvent)
            except msgspec.ValidationError:
                event = None
            if line.strip() and not event:
                place = f"{journal.path}:{number}"
                if number == len(lines):
                    fix = "Delete the line; that change was never saved."
                    yield DoctorFinding(
                        "archive", "warning", f"{place}: cut short by a crash.", fix
                    )
                else:
                    yield DoctorFinding("archive", "damage", f"{place}: not an event.", _EDIT)


def _check_folder(archive: IndexedArchive) -> Iterator[DoctorFinding]:
    paths = archive.layout
    if is_unfinished(paths):
        yield DoctorFinding("archive", "warning", "A `forget` is not finished.", _SYNC)
    if not paths.read_only() and (
        paths.format() < FORMAT or repair_state.load(paths).earlier_files
    ):
        text = "Files that were read earlier are yet to be kept as originals, and read again."
        yield DoctorFinding("archive", "warning", text, _SYNC)
    copies = [*audit.day_copies(paths), *conflict_copies(paths.journals)]
    for path in copies:
        yield DoctorFinding("archive", "warning", f"{path} is not merged yet.", _SYNC)
    for path in sorted(set(archive.days.strays()).difference(copies)):
        fix = "Move it out of the folder and `lmem import` it."
        yield DoctorFinding(
            "archive", "warning", f"{path} is not named for a day, so lmem does not read it.", fix
        )
    if torn := files.listed(paths.torn):
        text = f"{paths.torn} keeps damaged lines that were set aside (files: {len(torn):,})."
        yield DoctorFinding("archive", "ok", text)
    if sys.platform != "win32" and os.stat(paths.root).st_mode & 0o011:
        for folder in (
            paths.days,
            paths.blobs,
            paths.originals,
            paths.journals,
            paths.index,
            paths.state,
        ):
            if os.path.isdir(folder) and os.stat(folder).st_mode & 0o077:
                fix = f"Run `chmod -R go= {paths.root}`."
                yield DoctorFinding("archive", "warning", f"Other users can open {folder}.", fix)
