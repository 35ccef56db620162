"""Deciding what an arriving message is: new, known, a new version, or shared by a fork."""

from collections.abc import Sequence

from msgspec.structs import replace

from indexing.clock import stamp_ms
from indexing.index.catalog import Catalog, numbers
from indexing.index.indexer import Line
from indexing.index.keys import id_hash, text_digest
from indexing.ingest.report import Report
from indexing.ingest.twins import COPY_SLACK_MS, Twins
from indexing.message import SHARED, Message, make_id


class Admission:
    def __init__(self, catalog: Catalog, report: Report) -> None:
        self._catalog = catalog
        self._report = report
        self.twins = Twins(catalog)

    def admit(self, lines: Sequence[Line]) -> list[Line]:
        """The lines to append. Everything that they could repeat must be indexed already."""
        catalog = self._catalog
        hashes = {line.id_hash for line in lines}
        current = {entry.id_hash: m for entry, m in catalog.read(catalog.by_hashes(hashes))}
        versions, replaced = self._history(hashes)
        shared: dict[str, dict[str, Message]] = {}
        admitted = []
        self.twins.refresh()
        for line in lines:
            message, stored = line.message, current.get(line.id_hash)
            if line.id_hash in replaced:
                kept = None
            elif stored is None:
                kept = self._unless_twin(line)
            else:
                if message.session and stored.session and message.session != stored.session:
                    shared.setdefault(message.session, {})[message.id] = message
                kept = _new_version(line, stored, versions)
            if kept:
                current[kept.id_hash] = kept.message
                admitted.append(kept)
            # A transcript's message that takes its copy's place was there already.
            if kept and (kept is line or stored is not None):
                self._report.added += 1
            else:
                self._report.already_there += 1
        for session, messages in shared.items():
            admitted += self._shared_record(session, list(messages.values()), admitted)
        return admitted

    def _history(self, hashes: set[int]) -> tuple[set[tuple[int, int]], set[int]]:
        db = self._catalog.db
        if not db.execute("SELECT 1 FROM retired UNION ALL SELECT 1 FROM replaced LIMIT 1").get:
            return set(), set()
        among = f"WHERE id_hash IN {numbers(hashes)}"
        versions = {(row[0], row[1]) for row in db.execute(f"SELECT * FROM retired {among}")}
        return versions, {row[0] for row in db.execute(f"SELECT id_hash FROM replaced {among}")}

    def _unless_twin(self, line: Line) -> Line | None:
        twin = self.twins.find(line)
        if twin is None:
            return line
        if line.message.source in COPY_SLACK_MS:
            return None
        # The transcript's record says more than the copy: its place, project and model.
        message = replace(line.message, supersedes=twin.id)
        if twin.forgotten:
            message = replace(message, text=twin.text, blobs=(), extra=None, forgotten=True)
        return Line(message, line.ts, line.id_hash)

    def _shared_record(
        self, session: str, messages: list[Message], admitted: list[Line]
    ) -> list[Line]:
        named = {
            id_hash(i) for x in admitted if x.message.session == session for i in x.message.shares
        }
        if known := self._catalog.session_named(session):
            rows = self._catalog.db.execute(
                f"SELECT id_hash FROM shared WHERE session = {known.id}"
            )
            named.update(row[0] for row in rows)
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
        return [Line(record, stamp_ms(record.ts), id_hash(record.id))]


def _new_version(line: Line, stored: Message, versions: set[tuple[int, int]]) -> Line | None:
    message = line.message
    if (
        stored.forgotten
        or message.partial
        or (message.text == stored.text and not message.forgotten)
    ):
        return None
    if not message.forgotten:
        known = (line.id_hash, text_digest(message.text)) in versions
        # An older export may hold a reply as it stood halfway through streaming.
        if known or (stored.text.startswith(message.text) and not stored.partial):
            return None
    versions.add((line.id_hash, text_digest(stored.text)))
    # It keeps the first version's time, and so its day file, in which the later line wins.
    version = replace(
        message, supersedes=stored.id, ts=stored.ts, placed=stored.placed, session=stored.session
    )
    return Line(version, stamp_ms(stored.ts), line.id_hash)
