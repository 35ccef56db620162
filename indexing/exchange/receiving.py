"""Merging what other machines left in an exchange folder.

Packets are read first and merged in batches, so the writer's lock is never held while waiting for
the folder.
"""

import io
from collections.abc import Callable, Iterator, Sequence
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from indexing.archive.day_files import scan_lines
from indexing.exchange.folder import ExchangeFolder, Stamps, is_forgetting_segment
from indexing.exchange.ledger import PieceRef
from indexing.exchange.packets import (
    BLOB_NAME,
    JOURNAL,
    JOURNAL_NAME,
    RECORDS,
    SOURCE_NAME,
    Packet,
    PieceHeader,
    record_key,
)
from indexing.exchange.pieces import PieceGraph, join_pieces
from indexing.forget.status import FORGET_JOURNAL, mark_unchecked
from indexing.index.keys import id_hash
from indexing.indexed_archive import IndexedArchive
from indexing.ingest import merge
from indexing.ingest.leave_out import LeaveOut
from indexing.ingest.write_session import WriteSession
from indexing.message import Message
from indexing.originals import frames
from indexing.originals.store import is_safe_path
from indexing.report import Progress, SyncReport
from indexing.sources.events import Blob, ReadProblem, SourceEvent

_BATCH_BYTES = 32 << 20
_HASH_LENGTH = 64

_Chain = list[tuple[str, PieceRef]]


class ExchangeReport(SyncReport):
    """A sync report with the number of messages sent, and the other machines' subfolders."""

    sent: int = 0
    machines: Sequence[str] = ()
    behind: Sequence[str] = ()
    """The machines that have not confirmed every forget, so their files may hold the text."""


class _Joined(NamedTuple):
    """Consecutive pieces of an original, copied to a local file."""

    end: int
    header: PieceHeader
    position: int


class Receiver:
    """One pass over what is new in a folder."""

    def __init__(
        self,
        archive: IndexedArchive,
        folder: ExchangeFolder,
        report: ExchangeReport,
        progress: Progress,
    ) -> None:
        self._archive = archive
        self._folder = folder
        self._report = report
        self._progress = progress
        self._left_out = LeaveOut(archive.settings)
        self._journals: dict[str, list[bytes]] = {}
        self._records: list[Packet] = []

    def run(self) -> None:
        """Merge the forget log, then records, originals and the other journals."""
        unread = self._folder.unread()
        first = {name: stamp for name, stamp in unread.items() if is_forgetting_segment(name)}
        self._read(first)
        self._read({name: stamp for name, stamp in unread.items() if name not in first})
        if self._archive.settings.config.originals.enabled:
            self._merge_originals()
        # Last: applying the forget log to records reveals the text to remove from journals.
        if self._journals:
            self._write(self._merge_journals)

    def _read(self, stamps: Stamps) -> None:
        size = 0
        for packet in self._folder.read(stamps, self._report, self._progress):
            if packet.kind == JOURNAL and JOURNAL_NAME.fullmatch(packet.name):
                if not (
                    self._left_out.source(packet.source) or self._left_out.project(packet.project)
                ):
                    self._journals.setdefault(packet.name, []).append(packet.data + b"\n")
            elif packet.kind == RECORDS:
                self._records.append(packet)
                if (size := size + len(packet.data)) > _BATCH_BYTES:
                    self._merge_batch()
                    size = 0
        self._merge_batch()

    def _merge_batch(self) -> None:
        forgotten, packets = self._journals.pop(FORGET_JOURNAL, []), self._records
        self._records = []

        def work(writer: WriteSession) -> None:
            merge.merge_forgetting(writer, b"".join(forgotten))
            merge.merge_records(writer, self._folder.path, self._events(writer, packets))
            # Only this session knows the text that the forget log took from these records.
            if writer.store.forget_log.removed:
                self._merge_journals(writer)

        if forgotten or packets:
            self._write(work)

    def _merge_journals(self, writer: WriteSession) -> None:
        for name, parts in self._journals.items():
            merge.merge_journal(writer.store, name, b"".join(parts))

    def _events(self, writer: WriteSession, packets: list[Packet]) -> Iterator[SourceEvent]:
        messages: list[Message] = []
        for packet in packets:
            data = io.BytesIO(packet.data)
            blobs = {name: data.read(max(0, min(n, len(packet.data)))) for name, n in packet.blobs}
            for _, record in scan_lines(data):
                if not isinstance(record, Message):
                    yield ReadProblem(self._folder.path, None, f"not a record: {record}")
                elif not self._left_out.message(record):
                    messages.append(record)
                    for name in writer.store.forget_log.apply(record).blobs:
                        if name in blobs and BLOB_NAME.fullmatch(name):
                            yield Blob(blobs.pop(name), name[_HASH_LENGTH:])
        catalog = writer.store.index.catalog
        stored = catalog.read(catalog.by_hashes({id_hash(message.id) for message in messages}))
        current = {message.id: message for _, message in stored}
        retired = self._folder.retired_keys()
        for message in messages:
            if message.id not in current or not _loses(message, current[message.id], retired):
                current[message.id] = message
                yield message

    def _merge_originals(self) -> None:
        ledger = self._folder.ledger
        graph = PieceGraph(ledger)
        chains: list[_Chain] = []
        covered: set[int] = set()
        due = graph.finals.keys() - ledger.assembled
        for end in sorted(due, key=lambda end: (-graph.finals[end][1].size, end)):
            if end not in covered:
                chains.append(graph.chain(end))
                covered.update(piece.end for _, piece in chains[-1])
        # Usually only the newest pieces are needed. They do not fit an original that was altered.
        self._take_originals([_after(chain, ledger.assembled) for chain in chains])
        self._take_originals(
            [
                chain
                for chain in chains
                if chain[-1][1].end not in ledger.assembled
                and _after(chain, ledger.assembled) != chain
            ]
        )
        for chain in chains:
            if chain[-1][1].end in ledger.assembled:
                ledger.assembled.update(piece.end for _, piece in chain if piece.end in due)

    def _take_originals(self, chains: Sequence[_Chain]) -> None:
        if not chains:
            return
        with TemporaryFile(dir=self._archive.layout.index) as spool:
            batch: list[_Joined] = []
            for done, chain in enumerate(chains, 1):
                self._progress("Receiving originals", done, len(chains))
                position = spool.tell()
                if header := join_pieces(self._folder, chain, spool):
                    batch.append(_Joined(chain[-1][1].end, header, position))
                if batch and (spool.tell() > _BATCH_BYTES or done == len(chains)):
                    self._write(lambda writer: self._take_joined(writer, batch, spool))
                    batch.clear()
                    spool.truncate(spool.seek(0))

    def _take_joined(self, writer: WriteSession, batch: list[_Joined], spool: IO[bytes]) -> None:
        writer.flush()
        for end, header, position in batch:
            original, size = header.original, header.original.size - header.start

            def chunks(position: int = position, size: int = size) -> Iterator[bytes]:
                for offset in range(0, size, frames.CHUNK):
                    spool.seek(position + offset)
                    yield spool.read(min(frames.CHUNK, size - offset))

            if not (is_safe_path(original.path) and SOURCE_NAME.fullmatch(original.source)):
                self._report.note(f"{self._folder.path} holds an original with an unsafe path.")
            elif not header.start:
                if writer.store.forget_log:  # its lines may hold a message forgotten only by id
                    for session in original.sessions or (None,):
                        mark_unchecked(writer.store.paths, session)
                writer.originals.add(original, lambda: frames.as_file(chunks()))
            elif not writer.originals.extend(
                original, header.start, header.start_crc, b"".join(chunks())
            ):
                continue
            self._folder.ledger.assembled.add(end)

    def _write(self, work: Callable[[WriteSession], None]) -> None:
        self._report.include(self._archive.write(work, progress=self._progress))


def _after(chain: _Chain, assembled: set[int]) -> _Chain:
    """Return the pieces after the longest prefix that was received before, if they are few."""
    for number in range(len(chain) - 1, 0, -1):
        if chain[-1][1].size - chain[number - 1][1].size > _BATCH_BYTES:
            break
        if chain[number][1].start in assembled:
            return chain[number:]
    return chain


def _loses(message: Message, current: Message, retired: set[int]) -> bool:
    """Return True if an arriving version must not replace the current one.

    The deduplicator takes a changed text for a newer one, which holds only for a single writer.
    Here a version loses to the one that replaced it, and otherwise to the longer one.
    """
    if message.text == current.text or message.revision != current.revision:
        return False
    if any(version.forgotten or version.partial for version in (message, current)):
        return False
    replaced = [record_key(version) in retired for version in (message, current)]
    if any(replaced):
        return not replaced[1]
    return (len(message.text), message.text) < (len(current.text), current.text)
