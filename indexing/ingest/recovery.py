"""Restoring lost or altered lines and attachments from the originals and the sources.

An altered version is never destroyed: a line moves to torn/, and a file is copied to altered/.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from shutil import copyfileobj

from msgspec.structs import replace

from indexing.archive import files
from indexing.archive.alerts import clear_alert, read_alerts
from indexing.archive.day_files import DayFiles, day_name, set_aside
from indexing.archive.inventory import ACCEPTED, REMOVED
from indexing.archive.journal import Journal, journal_names, parse_event
from indexing.archive.paths import ArchivePaths, store_blob
from indexing.clock import DAY_MS
from indexing.errors import LmemError
from indexing.forget.screening import screen_replay, screen_source
from indexing.forget.status import FORGET_JOURNAL
from indexing.index.keys import id_hash
from indexing.ingest import audit, source_changes
from indexing.ingest.archive_writer import ArchiveWriter, altered_folder
from indexing.ingest.stored_files import altered_files
from indexing.ingest.write_session import WriteSession
from indexing.message import Message
from indexing.settings import Settings
from indexing.sources import discovery
from indexing.sources.detect import read
from indexing.sources.events import Blob, SourceEvent
from indexing.sources.registry import spec_for
from indexing.sources.replay import READABLE, replay, sides_of
from indexing.sources.spec import SourceFile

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
        self._found: set[int] = set()
        self._machines: dict[str | None, str | None] = {}
        self._foreign: dict[int, dict[bytes, Message]] = {}
        for day in self._lost:
            self._survey(day)
        self._check_content = bool(read_alerts(paths, audit.ALTERED))
        self._files = self._damaged_files()
        self._blobs = {name for name in self._files if name.startswith("blobs/")}

    def run(self) -> None:
        """Restore what can be found, update the alerts, and note the outcome in the report."""
        self._restore_originals()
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

    def _restore_originals(self) -> None:
        """Store damaged originals again from the sources that still exist."""
        damaged = sorted(name for name in self._files if name.startswith("originals/"))
        sources = {None, *(name.split("/")[1] for name in damaged)}
        found = [file for file in self._source_files() if file.format in sources] if damaged else []
        if not found:
            return
        copies = {name: _keep_altered(self._paths, name) for name in damaged}
        self._writer.read(found)
        self._writer.flush()
        # An earlier attempt may have been killed between storing a file and listing it.
        sizes = {f"originals/{o.name}": o.size for o in self._writer.originals.store.all()}
        unlisted = sizes.keys() - self._store.inventory.read().keys()
        self._store.inventory.record({name: sizes[name] for name in unlisted})
        altered = altered_files(self._paths) if any(copies.values()) else []
        replaced = audit.stored_again(self._store.inventory.read(), altered)
        self._store.inventory.record(dict.fromkeys(replaced, REMOVED), durable=True)
        for name in altered:
            if copy := copies.get(name):  # one of the two is enough
                files.remove(audit.located(self._paths, name) if name in replaced else copy)

    def _source_files(self) -> list[SourceFile]:
        known = source_changes.source_formats(self._settings, self._store.index.catalog)
        return [file for item in known.items() for file in discovery.find_source_files(*item)]

    def _candidates(self) -> Iterator[tuple[str, Iterable[SourceEvent]]]:
        """Yield the events of each original and then each source, the likeliest first."""
        store = self._writer.originals.store
        sessions = self._machines.keys() | self._store.changed_sessions
        settings, log = self._settings, self._store.forget_log
        start = min(self._lost, default=0) * DAY_MS * 1_000_000
        originals = store.all()
        sides = [original for original in originals if original.kind == "side"]
        for original in sorted(
            (original for original in originals if original.kind in READABLE),
            key=lambda o: (sessions.isdisjoint(o.sessions), o.mtime_ns < start, o.mtime_ns),
        ):
            events = replay(store, self._paths, original, sides_of([original], sides), settings)
            yield original.path, screen_replay(log, events)
        if any(a.key == f"{audit.JOURNAL}:{FORGET_JOURNAL}" for a in read_alerts(self._paths)):
            return  # sources still hold what the damaged forget log can no longer remove
        order = settings.config.date_order
        day_first = order == "day-first" if order else None
        for file in sorted(self._source_files(), key=lambda f: (f.mtime_ns < start, f.mtime_ns)):
            events = read(file.path, format=file.format, zone=settings.zone, day_first=day_first)
            yield file.path, screen_source(log, events, file.path)

    def _survey(self, day: int) -> None:
        """Note a damaged day's sessions, and its records that lmem did not write."""
        recorded = audit.day_checksums(self._paths, day).read()
        for line, record in self._days.scan(day):
            if isinstance(record, Message):
                if audit.record_sum(record, id_hash(record.id), line) in recorded:
                    self._machines[record.session] = record.machine
                else:
                    self._machines.setdefault(record.session, None)
                    self._foreign.setdefault(day, {})[line] = record

    def _take(self, name: str, events: Iterable[SourceEvent]) -> None:
        """Store what one file has of the wanted lines and attachments."""
        messages: list[Message] = []
        with suppress(LmemError, OSError, *_UNREADABLE):
            for event in events:
                if isinstance(event, Message):
                    # A fork repeats its parent's messages, and importing them again records that.
                    if (hashed := id_hash(event.id)) in self._wanted or hashed in self._found:
                        messages.append(self._labelled(event))
                elif isinstance(event, Blob) and f"blobs/{event.name}" in self._blobs:
                    restore_blob(self._paths, event)
                    self._blobs.discard(f"blobs/{event.name}")
        left_out = self._writer.originals.leave_out.message
        if messages := [message for message in messages if not left_out(message)]:
            self._remove_altered(messages)
            self._writer.take(name, messages)
            self._writer.flush()
            self._found.update(id_hash(message.id) for message in messages)
            self._wanted -= self._found

    def _labelled(self, message: Message) -> Message:
        """Return a message with the reader's version and the machine, as a sync would store it."""
        if message.machine or message.revision:
            return message
        machine = self._machines.get(message.session) or self._settings.config.exchange.machine_name
        return replace(message, revision=spec_for(message.source).version, machine=machine)

    def _remove_altered(self, messages: list[Message]) -> None:
        """Set aside the altered lines of these messages, which would pass for them on import."""
        forget_log = self._store.forget_log
        ids = {message.id for message in messages}
        contents = {(m.ts, m.session, m.text) for m in map(forget_log.apply, messages)}
        for day, foreign in self._foreign.items():
            altered = [
                line
                for line, m in foreign.items()
                if (m.id in ids and (m.id in forget_log or not m.forgotten))
                or (m.id not in ids and (m.ts, m.session, m.text) in contents)
            ]
            _move_to_torn(self._store, day, altered)
            for line in altered:
                del foreign[line]

    def _finish_day(self, day: int, lost: int) -> None:
        left = len(self._store.check_day(day, self._found | self._store.appended(day)))
        if left < lost:
            self._writer.report.note(
                f"{self._days.path(day)} had lines that were lost or altered; {lost - left:,} of "
                f"{lost:,} were restored. To remove text for good, use `lmem forget`."
            )
        if lost and not left:
            _move_to_torn(self._store, day, _unreadable_lines(self._days, day))


def accept_damage(writer: WriteSession) -> None:
    """Take the archive as it now is to be right, and clear every alert.

    Lines that are neither records nor events move to torn/.
    """
    store, paths = writer.store, writer.store.paths
    writer.flush()
    days = DayFiles(paths)
    for day in audit.checksummed_days(paths) | days.stamps().keys():
        _move_to_torn(store, day, _unreadable_lines(days, day))
        store.check_day(day, {entry[0] for entry in audit.day_checksums(paths, day).read()})
    for name in journal_names(paths):
        journal = Journal(paths, name)
        if damaged := [line for line in journal.lines() if line.strip() and not parse_event(line)]:
            set_aside(paths, f"{name}.jsonl", damaged)
            journal.edit(lambda event: event, lambda _: b"")
    audit.check_journals(paths, accept=True)
    sizes = dict.fromkeys(altered_files(paths), ACCEPTED)
    store.inventory.record(sizes | dict.fromkeys(audit.missing_files(paths), REMOVED), durable=True)
    for alert in read_alerts(paths):
        clear_alert(paths, alert.key)


def restore_blob(paths: ArchivePaths, blob: Blob) -> None:
    """Store an attachment in place of a missing or altered one."""
    if _keep_altered(paths, name := f"blobs/{blob.name}"):
        files.remove(audit.located(paths, name))
    store_blob(paths, blob.name, blob.data)


def _keep_altered(paths: ArchivePaths, name: str) -> str | None:
    """Copy a damaged file of the inventory to altered/, if it exists, and return the copy."""
    if not os.path.exists(path := audit.located(paths, name)):
        return None
    files.make_folder(folder := altered_folder(paths))
    copy = os.path.join(folder, f"{os.urandom(2).hex()}-{os.path.basename(path)}")
    with files.replacing(copy) as target, open(path, "rb") as source:
        copyfileobj(source, target)
    return copy


def _unreadable_lines(days: DayFiles, day: int) -> list[bytes]:
    """Return a day's finished lines that are not records."""
    lines = (line for line, record in days.scan(day) if not isinstance(record, Message))
    return [line for line in lines if line.strip() and line.endswith(b"\n")]


def _move_to_torn(store: ArchiveWriter, day: int, lines: list[bytes]) -> None:
    if moved := set(lines):
        days = DayFiles(store.paths)
        set_aside(store.paths, day_name(day), lines)
        days.rewrite(day, (line for line in days.lines(day) if line not in moved))
        store.catch_up()
