"""Sending what an exchange folder lacks, and removing from it what the archive no longer holds."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from zlib import crc32

from msgspec.structs import replace

from indexing.archive.journal import Journal, JournalEvent, journal_names, parse_event
from indexing.exchange import pieces
from indexing.exchange.folder import CONTENT, FORGETTING, ExchangeFolder
from indexing.exchange.ledger import SentOriginal, SentPrefix
from indexing.exchange.packets import (
    BLOB_NAME,
    JOURNAL,
    JOURNAL_NAME,
    PACKET_FORMAT,
    RECEIPT,
    RECORDS,
    TARGET_PACKET_BYTES,
    Packet,
    item_key,
    original_key,
    prefix_key,
    receipt_key,
    record_key,
)
from indexing.forget.log import ForgetLog
from indexing.forget.status import FORGET_JOURNAL
from indexing.indexed_archive import IndexedArchive
from indexing.ingest.leave_out import LeaveOut
from indexing.message import SHARED, Message
from indexing.originals.frames import DamagedOriginalError
from indexing.originals.store import Original, OriginalStore
from indexing.records import dumps
from indexing.report import Progress, SyncReport
from indexing.sources.registry import spec_for


class Sender:
    """One pass over the archive, which appends to this machine's files in a folder."""

    def __init__(
        self,
        archive: IndexedArchive,
        folder: ExchangeFolder,
        report: SyncReport,
        progress: Progress,
    ) -> None:
        self._archive = archive
        self._folder = folder
        self._ledger = folder.ledger
        self._report = report
        self._progress = progress
        self._config = archive.settings.config
        self._left_out = LeaveOut(archive.settings)
        self._store = OriginalStore(archive.layout)
        self._forget_log = ForgetLog(archive.layout)
        self._held: set[int] = set()
        self.messages = 0
        """The number of records sent."""

    def run(self, forget_events: list[str]) -> None:
        """Send what is new. These forget events must have been applied to the archive."""
        folder, ledger = self._folder, self._ledger
        state = f"{item_key(*forget_events)}"
        stale = []
        if ledger.pruned != state or any(map(self._was_rewritten, ledger.journals)):
            stale = (
                folder.discard_stale(self._live_keys(forget_events)) if folder.has_sent() else []
            )
            ledger.compare_again()
        self._held = folder.keys()
        try:
            folder.append(FORGETTING, self._journal_packets(FORGET_JOURNAL))
            folder.append(CONTENT, self._content_packets())
        finally:
            # After their replacements, so that peers see no gap; but also if the disk is full.
            folder.remove(stale)
        ledger.pruned = state
        # The empty event announces a machine that has nothing else to send.
        receipts = {receipt_key(folder.member, event) for event in ("", *forget_events)}
        if missing := receipts - self._held:
            folder.append(FORGETTING, [Packet(PACKET_FORMAT, RECEIPT, keys=sorted(missing))])

    def _content_packets(self) -> Iterator[Packet]:
        stamps = self._archive.days.stamps()
        for done, (day, stamp) in enumerate(sorted(stamps.items())):
            sent = self._ledger.days.get(day, SentPrefix())
            if (sent.size, sent.mtime) != stamp:
                self._progress("Sending", done, len(stamps))
                yield from self._day_packets(day, sent, stamp[1])
        for name in self._journal_names():
            if name != FORGET_JOURNAL:
                yield from self._journal_packets(name)
        yield from self._original_packets()

    def _day_packets(self, day: int, sent: SentPrefix, mtime: int) -> Iterator[Packet]:
        days = self._archive.days
        start = sent.size if days.has_prefix(day, sent.size, sent.crc) else 0
        size = crc = 0
        versions: dict[str, list[Message]] = {}
        batch = _RecordBatch(None, None)
        for line, record in days.scan(day):
            if not line.endswith(b"\n") and not isinstance(record, Message):
                break
            size, crc = size + len(line), crc32(line, crc)
            if not (message := self._outgoing(record)):
                continue
            earlier = versions.setdefault(message.id, [])
            if size > start and (keys := self._claim(message)):
                if not batch.accepts(message):
                    yield from batch.packets()
                    batch = _RecordBatch(message.source, message.project)
                batch.add(self._stamped(message), keys, earlier)
                self.messages += 1
            earlier.append(message)
        yield from batch.packets()
        self._ledger.days[day] = SentPrefix(size, mtime, crc)

    def _outgoing(self, record: Message | ValueError) -> Message | None:
        """Return a day file's record as it may leave, or None if it may not."""
        if not isinstance(record, Message) or self._left_out.message(record):
            return None
        return self._forget_log.apply(record)

    def _stamped(self, message: Message) -> Message:
        """Return a record with its machine. lmem's own notes about forks belong to none."""
        if message.machine or message.kind == SHARED:
            return message
        return replace(message, machine=self._config.exchange.machine_name)

    def _claim(self, message: Message) -> dict[int, str | None]:
        """Return the keys to send for a record, each attachment's with its path; or none."""
        keys: dict[int, str | None] = {
            key: path for key, path in self._blobs(message) if key not in self._held
        }
        if (key := record_key(message)) not in self._held or keys:
            keys[key] = None
        self._held.update(keys)
        return keys

    def _blobs(self, message: Message) -> Iterator[tuple[int, str]]:
        # Sent once per source and project, since a receiver may leave out any of them.
        for name in filter(BLOB_NAME.fullmatch, message.blobs):
            if os.path.isfile(path := os.path.join(self._archive.layout.blobs, name)):
                yield item_key(name, message.source, message.project or ""), path

    def _journal_names(self) -> Iterable[str]:
        return filter(JOURNAL_NAME.fullmatch, journal_names(self._archive.layout))

    def _journal_content(self, name: str) -> bytes:
        return b"\n".join(Journal(self._archive.layout, name).lines())

    def _was_rewritten(self, name: str) -> bool:
        sent = self._ledger.journals[name]
        return crc32(self._journal_content(name)[: sent.size]) != sent.crc

    def _journal_packets(self, name: str) -> Iterator[Packet]:
        content, packets = self._journal_content(name), {}
        start = self._ledger.journals.get(name, SentPrefix()).size
        lines: dict[tuple[str | None, str | None], list[bytes]] = {}
        for key, event, origin in self._events(name, content[start:], unless=self._held):
            if origin not in packets:
                packets[origin] = Packet(PACKET_FORMAT, JOURNAL, name, *origin)
            packets[origin].keys.append(key)
            lines.setdefault(origin, []).append(dumps(event) + b"\n")
            self._held.add(key)
        for origin, packet in packets.items():
            yield replace(packet, data=b"".join(lines[origin]))
        whole = content[: content.rfind(b"\n") + 1]
        self._ledger.journals[name] = SentPrefix(len(whole), 0, crc32(whole))

    def _events(
        self, name: str, content: bytes, unless: set[int]
    ) -> Iterator[tuple[int, JournalEvent, tuple[str | None, str | None]]]:
        """Yield the events that may leave, with their keys, sources and projects."""
        for event in filter(None, map(parse_event, content.split(b"\n"))):
            if (key := item_key(JOURNAL, name, dumps(event))) not in unless:
                origin = (None, None) if name == FORGET_JOURNAL else self._origin(event)
                if not (self._left_out.source(origin[0]) or self._left_out.project(origin[1])):
                    yield key, event, origin

    def _origin(self, event: JournalEvent) -> tuple[str | None, str | None]:
        """Return the source and project that an event's text came from, as far as is known."""
        catalog, message_id = self._archive.catalog, event.get("message_id")
        ref = catalog.by_id(message_id) if isinstance(message_id, str) else None
        if message := ref and catalog.message(ref):
            return message.source, message.project
        project = event.get("project")
        return None, project if isinstance(project, str) else None

    def _original_packets(self) -> Iterator[Packet]:
        graph, names = None, self._store.names()
        for name in self._ledger.originals.keys() - names:
            del self._ledger.originals[name]
        for done, name in enumerate(names):
            stamp, sent = pieces.stored_stamp(self._store, name), self._ledger.originals.get(name)
            if sent and sent.stamp == stamp:
                continue
            self._progress("Sending originals", done, len(names))
            if not ((original := self._store.get(name)) and self._may_leave(original)):
                self._ledger.originals[name] = SentOriginal(stamp)
                continue
            graph = graph or pieces.PieceGraph(self._ledger)
            try:
                yield from pieces.missing_pieces(self._store, original, graph, sent)
            except DamagedOriginalError as error:
                self._report.note(f"An original was not sent: {error}.")
                continue
            self._ledger.originals[name] = SentOriginal(stamp, original.size, original.crc)
            key = prefix_key(original_key(original), original.size, original.crc)
            self._ledger.assembled.add(key)

    def _may_leave(self, original: Original) -> bool:
        # A file of many projects may have been stored before one of them was left out.
        mixed = spec_for(original.source).mixes_projects and self._config.sources.exclude_projects
        return self._config.originals.enabled and not (mixed or self._left_out.original(original))

    def _live_keys(self, forget_events: list[str]) -> set[int]:
        """Return the keys of everything that this machine would send to an empty folder."""
        live = {receipt_key(self._folder.member, event) for event in ("", *forget_events)}
        days = self._archive.days
        for day in days.stamps():
            for message in filter(None, (self._outgoing(record) for _, record in days.scan(day))):
                live.add(record_key(message))
                live.update(key for key, _ in self._blobs(message))
        for name in self._journal_names():
            live.update(key for key, _, _ in self._events(name, self._journal_content(name), set()))
        sizes: dict[int, set[int]] = {}
        for piece in self._folder.own_pieces():
            sizes.setdefault(piece.file, set()).add(piece.size)
        for original in filter(self._may_leave, self._store.all()):
            key = original_key(original)
            with suppress(DamagedOriginalError):
                for prefix in pieces.prefixes(self._store, original, sizes.get(key, ())):
                    live.add(prefix_key(key, *prefix))
        return live


class _RecordBatch:
    """Consecutive records of one source and project, with their attachments."""

    def __init__(self, source: str | None, project: str | None) -> None:
        self._packet = Packet(PACKET_FORMAT, RECORDS, source=source, project=project)
        self._blobs: list[bytes] = []
        self._lines: list[bytes] = []
        self._size = 0
        self._last_time = ""

    def accepts(self, message: Message) -> bool:
        # Records with one time are shown in order of arrival, so they travel together.
        limit = TARGET_PACKET_BYTES * (8 if message.ts == self._last_time else 1)
        origin = (self._packet.source, self._packet.project)
        return self._size < limit and origin == (message.source, message.project)

    def add(self, message: Message, keys: dict[int, str | None], earlier: list[Message]) -> None:
        for path in filter(None, keys.values()):
            with open(path, "rb") as file:
                self._blobs.append(data := file.read())
            self._packet.blobs.append((os.path.basename(path), len(data)))
            self._size += len(data)
        self._packet.keys += keys
        self._packet.retires += set(map(record_key, earlier)) - keys.keys()
        self._lines.append(dumps(message) + b"\n")
        self._size += len(self._lines[-1])
        self._last_time = message.ts

    def packets(self) -> Iterator[Packet]:
        if self._lines:
            yield replace(self._packet, data=b"".join([*self._blobs, *self._lines]))
