"""Find messages that a source has written again under new ids.

`SourceSpec.repeats` says how a source does that:

- `fork`: a new session repeats another's turns, with their times.
- `import`: a session repeats another assistant's, timed only by the start of each turn.
- `respelling`: a file is saved again with its times written in another way.

Readers mark forked and imported records with `as_copy`. Matches are one to one, nearest in time
first, so that two real "yes" stay two.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence

from indexing.clock import DAY_MS
from indexing.index.catalog import ArchiveScope, MessageCatalog
from indexing.index.indexer import PendingRecord
from indexing.index.keys import id_hash, text_digest
from indexing.message import WITHDRAWN, Message
from indexing.sources.builder import is_copy
from indexing.sources.registry import specs

SameText = Callable[[Message, Message], bool]

_SECOND_MS, _MINUTE_MS = 1000, 60_000
_LONGEST_TURN_MS = 6 * 3_600_000


def find_copies(
    catalog: MessageCatalog,
    records: Sequence[PendingRecord],
    sources: set[str],
    same_text: SameText,
) -> dict[int, Message]:
    """Return, by a record's id hash, the stored or buffered message that says the same.

    `sources` are those of the records.
    """
    pairs = [
        (abs(other.ts - record.ts), record, other)
        for record, other in _candidates(catalog, records, sources)
        if _repeats(record, other) and same_text(record.message, other.message)
    ]
    # A row whose twin is stored under this very spelling is no respelling.
    twins = {id_hash(x.message.parent) for _, x, _ in pairs if x.message.parent}
    stored_twins = {ref.id_hash for ref in catalog.by_hashes(twins)} if twins else set()
    found: dict[int, Message] = {}
    for _, record, other in sorted(pairs, key=lambda pair: pair[0]):
        respelt = _how(record.message.source) == "respelling"
        if respelt and id_hash(record.message.parent or "") in stored_twins:
            continue
        paired = record.paired if record.paired is not None else set()
        # One database holds a session and all its forks, each of which repeats it.
        forked = is_copy(record.message)
        claim = hash((other.id_hash, record.message.session)) if forked else other.id_hash
        if record.id_hash not in found and other.id_hash not in found and claim not in paired:
            found[record.id_hash] = other.message
            paired.add(claim)
    return found


def _repeats(record: PendingRecord, other: PendingRecord) -> bool:
    """Return True if two records with the same text are one message, by source and time."""
    a, b = record.message, other.message
    if (a.role, a.type, a.tool) != (b.role, b.type, b.tool):
        return False
    if not (is_copy(a) or is_copy(b)):
        # A spreadsheet may drop the seconds.
        return (
            a.source == b.source
            and a.session == b.session
            and (a.extra or {}).get("id") == (b.extra or {}).get("id")
            and record.ts in (other.ts, other.ts - other.ts % _MINUTE_MS)
            and _how(a.source) == "respelling"
        )
    if a.session == b.session:
        return False
    copy, original = (record, other) if is_copy(a) else (other, record)
    if a.source == b.source and (_how(a.source) == "fork" or is_copy(original.message)):
        return record.ts == other.ts and a.kind == b.kind
    delay = original.ts - copy.ts
    longest = _SECOND_MS if a.role == "user" else _LONGEST_TURN_MS
    imported = _how(copy.message.source) == "import" and a.source != b.source
    return imported and -_SECOND_MS <= delay <= longest


def _candidates(
    catalog: MessageCatalog, records: Sequence[PendingRecord], sources: set[str]
) -> Iterator[tuple[PendingRecord, PendingRecord]]:
    """Yield each record with the others, near it in time, that may have the same text."""
    attrs_by_id = catalog.message_attrs()
    groups: dict[tuple[str, bool, int], list[PendingRecord]] = {}
    importers = {attrs.source for attrs in attrs_by_id.values() if _how(attrs.source) == "import"}
    repeating = {source for source in sources if _how(source) in ("fork", "respelling")}
    for record in records:
        message = record.message
        copied = is_copy(message)
        if copied or message.source in repeating or (importers and message.is_speech):
            groups.setdefault((message.source, copied, record.ts // DAY_MS), []).append(record)
    buffered: dict[str, list[PendingRecord]] = {}
    if any(copied or _how(source) == "respelling" for source, copied, _ in groups):
        for record in sorted(records, key=_time):
            buffered.setdefault(record.message.text.strip(), []).append(record)
    for (source, copied, _), group in groups.items():
        how = _how(source)
        imported = copied and how == "import"
        own = source if copied or how in ("fork", "respelling") else None
        attr_ids = tuple(
            number
            for number, attrs in attrs_by_id.items()
            if attrs.kind != WITHDRAWN
            and (
                attrs.source == own
                or (attrs.is_speech and (imported or attrs.source in importers - {source}))
            )
        )
        before = _LONGEST_TURN_MS if importers - {source} else _SECOND_MS
        after = _LONGEST_TURN_MS if imported else _MINUTE_MS
        if attr_ids:
            yield from _stored_alike(catalog, attr_ids, sorted(group, key=_time), before, after)
        if copied or how == "respelling":
            yield from _buffered_alike(buffered, group, after)


def _stored_alike(
    catalog: MessageCatalog,
    attr_ids: tuple[int, ...],
    group: list[PendingRecord],
    before: int,
    after: int,
) -> Iterator[tuple[PendingRecord, PendingRecord]]:
    scope = ArchiveScope(group[0].ts - before, group[-1].ts + after, attr_ids=attr_ids)
    if not (refs := catalog.entries(scope)):
        return
    by_digest: dict[int, list[PendingRecord]] = {}
    for record in group:
        for text in {record.message.text, record.message.text.strip()}:
            by_digest.setdefault(text_digest(text), []).append(record)
    attrs = catalog.message_attrs()
    wanted = [ref for ref in refs if ref.digest in by_digest or attrs[ref.attr_id].forgotten]
    for ref, message in catalog.read(wanted):
        stored = PendingRecord(message, ref.ts, ref.id_hash)
        alike = group if message.forgotten else by_digest[ref.digest]
        for record in _between(alike, ref.ts - after, ref.ts + before):
            yield record, stored


def _buffered_alike(
    buffered: dict[str, list[PendingRecord]], group: list[PendingRecord], slack: int
) -> Iterator[tuple[PendingRecord, PendingRecord]]:
    for record in group:
        copied = is_copy(record.message)
        alike = buffered[record.message.text.strip()]
        for other in _between(alike, record.ts - _SECOND_MS, record.ts + slack):
            if other is not record and (copied or other.paired is not record.paired):
                yield record, other


def _between(records: list[PendingRecord], start: int, end: int) -> list[PendingRecord]:
    return records[bisect_left(records, start, key=_time) : bisect_right(records, end, key=_time)]


def _time(record: PendingRecord) -> int:
    return record.ts


def _how(source: str) -> str | None:
    spec = specs().get(source)
    return spec.repeats if spec else None
