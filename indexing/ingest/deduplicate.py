"""Classifying incoming messages: new, already stored, a new version, or shared with a fork."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from indexing.clock import stamp_ms
from indexing.forget.redaction import FORGOTTEN_TEXT
from indexing.index.indexer import PendingRecord
from indexing.index.keys import id_hash, text_digest
from indexing.index.versions import Version, shared_hashes, version_history
from indexing.ingest.archive_writer import ArchiveWriter
from indexing.ingest.corrections import correction, is_cut_copy
from indexing.ingest.cross_source import find_duplicates, outranks
from indexing.message import SHARED, USAGE, WITHDRAWN, Message, make_id
from indexing.records import dumps, loads
from indexing.sources.builder import QUEUED, SPLIT_FROM, is_copy
from indexing.sources.registry import spec_for, specs


class Deduplicator:
    """Reduces a batch to the records that the archive lacks, and counts them in the report."""

    def __init__(self, writer: ArchiveWriter) -> None:
        self._writer = writer
        self._catalog = writer.index.catalog
        self._forget_log = writer.forget_log
        # Versions displaced during this run, each with the `paired` set of the displacing file.
        self._displaced: dict[Version, set[int] | None] = {}
        self.stale_sources: set[str] = set()
        """The sources of which an older reader's records were merged in."""
        self.corrected = 0
        self._has_copies = False
        # By session, the id hashes that this run has listed as shared. They may be in flight.
        self._shared_in_run: dict[str | None, set[int]] = {}

    def expect(self, source: str) -> None:
        """Note a source whose records are arriving."""
        self._has_copies |= spec_for(source).repeats == "respelling"

    def filter_new(
        self, records: Sequence[PendingRecord], *, corrects: bool = False
    ) -> list[PendingRecord]:
        """Return the records to append. Anything they could repeat must have been submitted.

        With `corrects`, a record of a higher revision than the stored one corrects it.
        """
        new = self._new_records(records, corrects)
        if corrects:
            current = {name: spec.version for name, spec in specs().items()}
            messages = (record.message for record in new if record.message.kind != SHARED)
            self.stale_sources |= {
                m.source for m in messages if m.revision < current.get(m.source, 0)
            }
        return new

    def _new_records(self, records: Sequence[PendingRecord], corrects: bool) -> list[PendingRecord]:
        catalog, report = self._catalog, self._writer.report
        marked = [
            m for record in records if (m := record.message).supersedes or m.extra or m.shares
        ]
        # Drop queued prompts whose delivered copy is in this batch.
        if superseded := {message.supersedes for message in marked} - {None}:
            records = [
                x for x in records if x.message.kind != QUEUED or x.message.id not in superseded
            ]
        if self._forget_log:
            records = [x for x in records if not self._is_split_from_forgotten(x.message)]
        self._has_copies = self._has_copies or any(map(is_copy, marked))
        if self._has_copies:  # they are matched by time, against the index
            self._writer.index.wait()
        hashes = {record.id_hash for record in records}
        current = self._writer.index.uncommitted(hashes)
        found = catalog.read(catalog.by_hashes(hashes.difference(current) if current else hashes))
        current.update((ref.id_hash, message) for ref, message in found)
        history = version_history(catalog, hashes)
        versions, replaced = history.retired, history.successors
        blanked = self._apply_forgetting(records) if self._forget_log else set()
        for record in records if replaced else ():
            if record.id_hash in replaced and record.paired is not None:
                record.paired.add(replaced[record.id_hash])
        unknown = list(records)
        if current or replaced:
            unknown = [x for x in records if x.id_hash not in current and x.id_hash not in replaced]
        duplicates = find_duplicates(catalog, self._forget_log, unknown)
        if len(unknown) == len(hashes) == len(records) and not duplicates:
            report.added += sum(record.message.kind != USAGE for record in records)
            self._note_shared(marked)
            return unknown
        shared: dict[str, dict[str, Message]] = {}
        accepted: list[PendingRecord] = []
        for record in records:
            message, stored = record.message, current.get(record.id_hash)
            kept: PendingRecord | None = record
            if record.id_hash in replaced:
                kept = None
            elif stored is not None:
                if message.session and stored.session and message.session != stored.session:
                    shared.setdefault(message.session, {})[message.id] = message
                already_forgotten = stored.forgotten and record.id_hash in blanked
                if corrects and message.revision > stored.revision:
                    kept = _corrected(record, stored)
                    if kept:
                        self.corrected += 1
                        current[kept.id_hash] = kept.message
                        accepted.append(kept)
                        continue
                elif already_forgotten or _is_outdated(message, stored):
                    kept = None
                elif stored.kind == WITHDRAWN != message.kind:
                    kept = _corrected(record, stored)
                else:
                    kept = self._new_version(record, stored, versions)
            elif record.id_hash in duplicates:
                original = duplicates[record.id_hash]
                kept = self._replace_duplicate(record, original)
                if not kept and is_copy(message) and message.session:
                    shared.setdefault(message.session, {})[original.id] = message
            if kept:
                current[kept.id_hash] = kept.message
                accepted.append(kept)
            if message.kind == USAGE:
                continue
            # A message that only replaces its duplicate does not count as added.
            if kept and (kept is record or stored is not None):
                report.added += 1
            else:
                report.already_there += 1
        self._note_shared(record.message for record in accepted)
        for session, messages in shared.items():
            accepted += self._shared_record(session, messages)
        return accepted

    def _is_split_from_forgotten(self, message: Message) -> bool:
        """Return True for text that a newer reader moved out of a record that was forgotten."""
        origin = (message.extra or {}).get(SPLIT_FROM)
        log = self._forget_log
        return isinstance(origin, str) and origin in log and message.id not in log

    def _apply_forgetting(self, records: Sequence[PendingRecord]) -> set[int]:
        """Redact what was forgotten, and return the id hashes of records left with no text."""
        blanked = set()
        for record in records:
            if record.message.id in self._forget_log:
                before, record.message = record.message, self._forget_log.apply(record.message)
                if before.text and not record.message.text:
                    blanked.add(record.id_hash)
        return blanked

    def _replace_duplicate(self, record: PendingRecord, duplicate: Message) -> PendingRecord | None:
        """Return a record that supersedes the stored duplicate, or None if that ranks higher."""
        message = record.message
        self._forget_log.inherit(duplicate, message, stored=True)
        self._forget_log.inherit(message, duplicate, stored=False)
        if not outranks(message, duplicate):
            return None
        message = replace(message, supersedes=duplicate.id)
        if duplicate.forgotten:
            message = replace(
                message, text=duplicate.text, blobs=(), extra=duplicate.extra, forgotten=True
            )
        return PendingRecord(message, record.ts, record.id_hash)

    def _new_version(
        self, record: PendingRecord, stored: Message, versions: set[Version]
    ) -> PendingRecord | None:
        """Return the record as a new version of `stored`, or None if it is known or older."""
        message = record.message
        if message.text == stored.text and message.forgotten <= stored.forgotten:
            return None
        version = (record.id_hash, text_digest(message.text))
        # A file or another archive gives its versions in order; its last may be the one stored.
        restored = version in self._displaced and (
            message.supersedes == message.id or self._displaced[version] is record.paired
        )
        if not _is_later_version(message, stored) or (
            version in versions and not restored and message.forgotten == stored.forgotten
        ):
            return None
        displaced = (record.id_hash, text_digest(stored.text))
        if displaced not in versions:
            self._displaced[displaced] = record.paired
        self._displaced.pop(version, None)
        versions.add(displaced)
        # Keep the first version's time, and so its day file, where the later line wins.
        message = replace(
            message,
            supersedes=stored.id,
            ts=stored.ts,
            placed=stored.placed,
            session=stored.session,
            revision=stored.revision,  # so that a repair still corrects its time
        )
        return PendingRecord(message, stamp_ms(stored.ts), record.id_hash)

    def _shared_record(self, session: str, messages: dict[str, Message]) -> list[PendingRecord]:
        """Return a record that lists the messages a session newly shares with another, if any."""
        named = set(self._shared_in_run.get(session, ()))
        if known := self._catalog.session_named(session):
            named |= shared_hashes(self._catalog, known.id)
        ids = tuple(id for id in messages if id_hash(id) not in named)
        if not ids:
            return []
        last = next(reversed(messages.values()))
        record = Message(
            ts=last.ts,
            actor="lmem",
            role="system",
            type="meta",
            text=f"This session shares {len(ids)} of its messages with another.",
            model=None,
            session=session,
            id=make_id(SHARED, session, *ids),
            source=last.source,
            project=last.project,
            kind=SHARED,
            shares=ids,
        )
        self._note_shared([record])
        return [PendingRecord(record, stamp_ms(record.ts), id_hash(record.id))]

    def _note_shared(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if message.shares:
                self._shared_in_run.setdefault(message.session, set()).update(
                    map(id_hash, message.shares)
                )


def _corrected(record: PendingRecord, stored: Message) -> PendingRecord | None:
    """Return the record as a correction of `stored`, or None if they agree."""
    if record.message.session != stored.session and stored.kind != WITHDRAWN:
        return None  # a fork's copy
    corrected = correction(stored, record.message)
    return PendingRecord(corrected, stamp_ms(corrected.ts), record.id_hash) if corrected else None


def _is_outdated(message: Message, stored: Message) -> bool:
    """Return True if an older reader made `message`, and it removes and completes nothing."""
    return message.revision < stored.revision and not (
        message.forgotten > stored.forgotten or stored.partial > message.partial
    )


def _is_later_version(message: Message, stored: Message) -> bool:
    """Return True if `message` appears to be a later version than `stored`."""
    if stored.forgotten:
        more_redacted = not message.text or message.text.count(FORGOTTEN_TEXT) > stored.text.count(
            FORGOTTEN_TEXT
        )
        return (
            message.forgotten and bool(stored.text) and (more_redacted or bool(message.supersedes))
        )
    if message.forgotten:
        return True
    # Two halves of a surrogate pair are one character once they are written.
    if message.partial or loads(dumps(message.text)) == stored.text:
        return False
    if is_cut_copy(message, stored):
        return False
    # An older export may hold a reply as it stood halfway through streaming.
    return stored.partial or not stored.text.startswith(message.text)
