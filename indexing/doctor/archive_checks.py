"""Checking the archive's files, and that the index agrees with them. Nothing is changed."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from hashlib import file_digest
from zlib import crc32

import msgspec

from indexing.archive import files
from indexing.archive.journal import Journal, journal_names, parse_event
from indexing.archive.paths import ArchivePaths
from indexing.clock import DAY_MS, stamp_ms
from indexing.doctor.findings import DoctorFinding, Level, shortened
from indexing.errors import LmemError
from indexing.forget.log import ForgetEvent, ForgetLog
from indexing.forget.status import FORGET_JOURNAL, is_unfinished
from indexing.index import database
from indexing.index.integrity import IndexSnapshot, StoredRecord, is_other_version
from indexing.index.keys import make_key
from indexing.indexed_archive import IndexedArchive
from indexing.message import Message
from indexing.report import Progress, no_progress

_REBUILD = "Run `lmem index --rebuild`; nothing is lost."
_SYNC = "Run `lmem sync`."
_EDIT = "Mend or delete the line in an editor; `lmem import` of a backup brings back what it held."


def check_archive(archive: IndexedArchive, progress: Progress = no_progress) -> list[DoctorFinding]:
    """The findings of the areas `archive` and `index`."""
    layout, stamps = archive.layout, archive.days.stamps()
    index, found = _open_index(layout)
    check, behind = _DayFileCheck(archive), 0
    try:
        for done, day in enumerate(sorted(stamps)):
            progress("Checking", done, len(stamps))
            records, size, crc = check.read(day)
            if index is None:
                continue
            state, path = index.day_states.get(day), archive.days.path(day)
            if state is None or state.stamp != stamps[day] or size != state.size:
                behind += 1
            elif crc != state.crc:
                text = f"{path} is not as it was written, though its size and time are."
                mend = "Compare it with a backup, then run `lmem index --rebuild`."
                found.append(DoctorFinding("index", "damage", text, mend))
            elif not index.agrees_with(day, records):
                found.append(
                    DoctorFinding("index", "damage", f"It disagrees with {path}.", _REBUILD)
                )
        if index:
            for day in index.day_states.keys() - archive.days.stamps().keys():
                mend = "Put it back or import a backup; if you deleted it, run `lmem sync`."
                check.note("damage", f"{archive.days.path(day)} is gone.", mend)
            if behind:
                text = f"It is behind {behind:,} of the day files."
                found.append(DoctorFinding("index", "warning", text, _SYNC))
            found = found or [
                DoctorFinding("index", "ok", "It is whole and agrees with the day files.")
            ]
    finally:
        if index:
            index.close()
    own = [*check.findings, *_blobs(layout, check.blobs), *_journals(layout), *_folder(archive)]
    if all(finding.level != "damage" for finding in own):
        text = f"{layout.root}: records {check.count:,}, days {len(stamps):,}."
        own.insert(0, DoctorFinding("archive", "ok", text))
    return shortened(own) + shortened(found)


class _DayFileCheck:
    def __init__(self, archive: IndexedArchive) -> None:
        self.findings: list[DoctorFinding] = []
        self.blobs: set[str] = set()
        self.count = 0
        self._days = archive.days
        self._forgotten = ForgetLog(archive.layout)

    def note(self, level: Level, text: str, mend: str) -> None:
        self.findings.append(DoctorFinding("archive", level, text, mend))

    def read(self, day: int) -> tuple[dict[int, StoredRecord], int, int]:
        """Each record by its key, with its offset and length; then the file's size and checksum."""
        records, offset, crc, path = {}, 0, 0, self._days.path(day)
        readable: set[str] = set()
        try:
            for number, (line, record) in enumerate(self._days.scan(day)):
                place = f"{path}:{number + 1}"
                if message := self._checked(place, day, line, record):
                    records[make_key(day, number)] = StoredRecord(offset, len(line), message)
                    self.blobs.update(message.blobs)
                    if not message.forgotten:
                        readable.add(message.id)
                    elif message.id in readable:
                        text = f"{place}: forgotten elsewhere, but an earlier line has its text."
                        self.note("warning", text, f"Run `lmem forget --id {message.id}`.")
                offset, crc = offset + len(line), crc32(line, crc)
        except LmemError as error:
            self.note("damage", f"{error}.", "Make the file readable, or import a backup.")
        self.count += len(records)
        return records, offset, crc

    def _checked(
        self, place: str, day: int, line: bytes, record: Message | ValueError
    ) -> Message | None:
        try:
            if not isinstance(record, Message):
                raise record
            own_day = stamp_ms(record.ts) // DAY_MS
        except ValueError as error:
            if not line.endswith(b"\n"):
                mend = "After a minute, `lmem sync` moves it to torn/."
                self.note("warning", f"{place}: the last line is unfinished.", mend)
            elif line.strip():
                self.note("damage", f"{place}: not a record: {error}.", _EDIT)
            return None
        if abs(own_day - day) > 1:
            mend = "Move the file out of the folder and `lmem import` it."
            self.note("warning", f"{place}: of another day, so a search by date misses it.", mend)
        if self._forgotten.apply(record) is not record:
            self.note("warning", f"{place}: holds something that was forgotten.", _SYNC)
        return record


def _open_index(layout: ArchivePaths) -> tuple[IndexSnapshot | None, list[DoctorFinding]]:
    """Return a snapshot of the index, or the finding that says why there is none."""
    if not os.path.exists(database.index_path(layout)):
        return None, [DoctorFinding("index", "warning", "It is not built yet.", _SYNC)]
    fault = database.find_damage(layout)
    if fault is None and (snapshot := IndexSnapshot.open(layout)):
        return snapshot, []
    if is_other_version(layout):
        return None, [DoctorFinding("index", "warning", "It is of another version.", _SYNC)]
    return None, [DoctorFinding("index", "damage", f"It is damaged: {fault}.", _REBUILD)]


def _blobs(layout: ArchivePaths, wanted: set[str]) -> Iterator[DoctorFinding]:
    present = {os.path.basename(path): path for path in files.listed(layout.blobs)}
    if missing := wanted - present.keys():
        text = f"{len(missing):,} of the attachments are missing, such as {min(missing)[:80]}."
        yield DoctorFinding("archive", "warning", text, "Import a backup, or their source again.")
    for name in sorted(wanted & present.keys()):
        digest = None
        with suppress(OSError), open(present[name], "rb") as file:
            digest = file_digest(file, "sha256").hexdigest()
        if digest != name.partition(".")[0]:
            mend = "Delete it, then import a backup or its source again."
            yield DoctorFinding(
                "archive", "damage", f"{present[name]} does not match its hash.", mend
            )


def _journals(layout: ArchivePaths) -> Iterator[DoctorFinding]:
    for name in journal_names(layout):
        journal = Journal(layout, name)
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
                    mend = "Delete the line: what it began was never confirmed."
                    yield DoctorFinding(
                        "archive", "warning", f"{place}: cut short by a crash.", mend
                    )
                else:
                    yield DoctorFinding("archive", "damage", f"{place}: not an event.", _EDIT)


def _folder(archive: IndexedArchive) -> Iterator[DoctorFinding]:
    layout = archive.layout
    if is_unfinished(layout):
        yield DoctorFinding("archive", "warning", "A `forget` is not finished.", _SYNC)
    for path in archive.days.strays():
        mend = "Move it out of the folder and `lmem import` it."
        yield DoctorFinding(
            "archive", "warning", f"{path} is not named for a day, so it is unread.", mend
        )
    if torn := files.listed(layout.torn):
        text = f"{layout.torn} holds lines cut short by a crash, from {len(torn):,} of the days."
        yield DoctorFinding("archive", "ok", text)
    if sys.platform != "win32" and os.stat(layout.root).st_mode & 0o011:
        for folder in (layout.days, layout.blobs, layout.journals, layout.index, layout.state):
            if os.path.isdir(folder) and os.stat(folder).st_mode & 0o077:
                mend = f"Run `chmod -R go= {layout.root}`."
                yield DoctorFinding("archive", "warning", f"Other users can open {folder}.", mend)
