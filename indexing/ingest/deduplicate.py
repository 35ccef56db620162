"""Deciding what an arriving message is: new, known, a new version, or shared by a fork."""

from collections.abc import Sequence

from msgspec.structs import replace

from indexing.clock import stamp_ms
from indexing.forget.redaction import FORGOTTEN_TEXT
from indexing.index.indexer import PendingRecord
from indexing.index.keys import id_hash, text_digest
from indexing.index.versions import Version, shared_hashes, version_history
from indexing.ingest.archive_writer import ArchiveWriter
from indexing.ingest.cross_source import find_duplicates, source_rank
from indexing.message import SHARED, Message, make_id
from indexing.records import dumps, loads
from indexing.sources.formats.claude_blocks import QUEUED


class Deduplicator:
    def __init__(self, store: ArchiveWriter) -> None:
        self._store = store
        self._catalog = store.index.catalog
        self._forgotten = store.forget_log
        # Versions that were shown until just now, each with the ids of the file that displaced it.
        self._displaced: dict[Version, set[int] | None] = {}

    def admit(self, lines: Sequence[PendingRecord]) -> list[PendingRecord]:
        """The lines to append. Everything that they could repeat must be indexed already."""
        catalog, report = self._catalog, self._store.report
        # A prompt that is delivered by now needs no line for its wait.
        if outdone := {line.message.supersedes for line in lines} - {None}:
            lines = [x for x in lines if x.message.kind != QUEUED or x.message.id not in outdone]
        hashes = {line.id_hash for line in lines}
        current = {entry.id_hash: m for entry, m in catalog.read(catalog.by_hashes(hashes))}
        history = version_history(catalog, hashes)
        versions, replaced = history.retired, history.successors
        blanked = self._apply_forgetting(lines) if self._forgotten else set()
        for line in lines if replaced else ():
            if line.id_hash in replaced and line.paired is not None:
                line.paired.add(replaced[line.id_hash])
        unknown = [x for x in lines if x.id_hash not in current and x.id_hash not in replaced]
        twins = find_duplicates(catalog, self._forgotten, unknown)
        if len(unknown) == len(hashes) == len(lines) and not twins:
            report.added += len(lines)
            return unknown
        shared: dict[str, dict[str, Message]] = {}
        admitted = []
        for line in lines:
            message, stored = line.message, current.get(line.id_hash)
            kept: PendingRecord | None = line
            if line.id_hash in replaced:
                kept = None
            elif stored is not None:
                if message.session and stored.session and message.session != stored.session:
                    shared.setdefault(message.session, {})[message.id] = message
                unseen = stored.forgotten and line.id_hash in blanked
                kept = None if unseen else self._new_version(line, stored, versions)
            elif line.id_hash in twins:
                kept = self._instead_of(line, twins[line.id_hash])
            if kept:
                current[kept.id_hash] = kept.message
                admitted.append(kept)
            # A transcript's message that takes its copy's place was there already.
            if kept and (kept is line or stored is not None):
                report.added += 1
            else:
                report.already_there += 1
        if shared:
            self._store.index.wait()
        for session, messages in shared.items():
            admitted += self._shared_record(session, list(messages.values()), admitted)
        return admitted

    def _apply_forgetting(self, lines: Sequence[PendingRecord]) -> set[int]:
        """Take out what was forgotten, and tell which of the lines lost all their text by it."""
        blanked = set()
        for line in lines:
            if line.message.id in self._forgotten:
                before, line.message = line.message, self._forgotten.apply(line.message)
                if before.text and not line.message.text:
                    blanked.add(line.id_hash)
        return blanked

    def _instead_of(self, line: PendingRecord, twin: Message) -> PendingRecord | None:
        """Of two twins, the one from the fuller source is shown."""
        message = line.message
        self._forgotten.inherit(twin, message, stored=True)
        self._forgotten.inherit(message, twin, stored=False)
        if source_rank(message.source) < source_rank(twin.source):
            return None
        message = replace(message, supersedes=twin.id)
        if twin.forgotten:
            message = replace(message, text=twin.text, blobs=(), extra=twin.extra, forgotten=True)
        return PendingRecord(message, line.ts, line.id_hash)

    def _new_version(
        self, line: PendingRecord, stored: Message, versions: set[Version]
    ) -> PendingRecord | None:
        message = line.message
        if message.text == stored.text and message.forgotten <= stored.forgotten:
            return None
        version = (line.id_hash, text_digest(message.text))
        # A file or another archive gives its versions in order; its last may be the one stored.
        returns = version in self._displaced and (
            message.supersedes == message.id or self._displaced[version] is line.paired
        )
        if not _improves(message, stored) or (
            version in versions and not returns and message.forgotten == stored.forgotten
        ):
            return None
        displaced = (line.id_hash, text_digest(stored.text))
        if displaced not in versions:
            self._displaced[displaced] = line.paired
        self._displaced.pop(version, None)
        versions.add(displaced)
        # It keeps the first version's time, and so its day file, in which the later line wins.
        message = replace(
            message,
            supersedes=stored.id,
            ts=stored.ts,
            placed=stored.placed,
            session=stored.session,
        )
        return PendingRecord(message, stamp_ms(stored.ts), line.id_hash)

    def _shared_record(
        self, session: str, messages: list[Message], admitted: list[PendingRecord]
    ) -> list[PendingRecord]:
        named = {
            id_hash(i) for x in admitted if x.message.session == session for i in x.message.shares
        }
        if known := self._catalog.session_named(session):
            named |= shared_hashes(self._catalog, known.id)
        ids = tuple(message.id for message in messages if id_hash(message.id) not in named)
        if not ids:
            return []
        last = messages[-1]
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
        return [PendingRecord(record, stamp_ms(record.ts), id_hash(record.id))]


def _improves(message: Message, stored: Message) -> bool:
    """Whether another text for the same id is a later one, as far as the two can tell."""
    if stored.forgotten:
        more_gone = not message.text or message.text.count(FORGOTTEN_TEXT) > stored.text.count(
            FORGOTTEN_TEXT
        )
        return message.forgotten and bool(stored.text) and (more_gone or bool(message.supersedes))
    if message.forgotten:
        return True
    # Two halves of a surrogate pair are one character once they are written.
    if message.partial or loads(dumps(message.text)) == stored.text:
        return False
    # An older export may hold a reply as it stood halfway through streaming.
    return stored.partial or not stored.text.startswith(message.text)
