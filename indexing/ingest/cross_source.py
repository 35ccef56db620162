"""Finding duplicates that have no common id, such as a prompt in a transcript and a history."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial

from indexing.clock import DAY_MS
from indexing.forget.log import ForgetLog
from indexing.forget.redaction import FORGOTTEN_TEXT
from indexing.index.catalog import ArchiveScope, MessageCatalog, MessageRef
from indexing.index.indexer import PendingRecord
from indexing.ingest.copies import find_copies
from indexing.ingest.lossless_memory import is_fork_copy, lossless_memory_pairs
from indexing.message import Message
from indexing.sources.builder import QUEUED_AT, is_copy
from indexing.sources.registry import source_rank, spec_for
from indexing.sources.spec import DuplicateRank

_HISTORY = DuplicateRank.PROMPT_HISTORY
_SAME_MOMENT_MS = 1000
# A prompt history stamps a prompt when it is typed, the transcript when it is delivered.
_DELIVERY_MS = range(-60_000, 600_000)


def find_duplicates(
    catalog: MessageCatalog, forget_log: ForgetLog, records: Sequence[PendingRecord]
) -> dict[int, Message]:
    """Return, by a record's id hash, the message under another id that it duplicates.

    Matches are one to one, nearest in time first, so that two real "ok"s stay two.
    """
    sources = {record.message.source for record in records}
    pairs = sorted(_candidate_pairs(catalog, forget_log, records, sources), key=lambda p: p[0])
    duplicates: dict[int, Message] = {}
    displaced: set[int] = set()
    for _, record, ref, stored in pairs:
        paired = record.paired if record.paired is not None else set()
        forked = is_fork_copy(record, ref, stored)
        claim = hash((ref.id_hash, record.message.session)) if forked else ref.id_hash
        if (
            record.id_hash not in duplicates
            and ref.id_hash not in displaced
            and claim not in paired
        ):
            duplicates[record.id_hash] = stored
            paired.add(claim)
            if source_rank(record.message.source) > source_rank(stored.source):
                displaced.add(ref.id_hash)
    if duplicates:
        records = [record for record in records if record.id_hash not in duplicates]
    return duplicates | find_copies(catalog, records, sources, partial(_same_text, forget_log))


def outranks(message: Message, duplicate: Message) -> bool:
    """Return True if an arriving message should replace its stored duplicate."""
    if is_copy(message) or is_copy(duplicate):
        return not is_copy(message) or source_rank(duplicate.source) < source_rank(message.source)
    return source_rank(message.source) > source_rank(duplicate.source)


def _candidate_pairs(
    catalog: MessageCatalog,
    forget_log: ForgetLog,
    records: Sequence[PendingRecord],
    arriving: set[str],
) -> Iterator[tuple[tuple[bool, int], PendingRecord, MessageRef, Message]]:
    """Yield each possible match, led by a sort key that puts the best first."""
    attrs_by_id = catalog.message_attrs()
    sources = {attrs.source for attrs in attrs_by_id.values()} | arriving
    if len(set(map(source_rank, sources))) < 2:
        return
    records = [record for record in records if not _replaces_duplicate(record.message)]
    for record, ref, other in lossless_memory_pairs(catalog, attrs_by_id, records):
        yield (False, 0), record, ref, other
    groups: dict[tuple[int, str, str, int], list[PendingRecord]] = {}
    for record in records:
        message = record.message
        if not message.agent:
            group_key = (
                source_rank(message.source),
                message.role,
                message.type,
                record.ts // DAY_MS,
            )
            groups.setdefault(group_key, []).append(record)
    for (own, role, type, _), group in groups.items():
        others = {
            number: source_rank(attrs.source)
            for number, attrs in attrs_by_id.items()
            if (attrs.role, attrs.type) == (role, type) and source_rank(attrs.source) != own
        }
        if not others:
            continue
        slack = _DELIVERY_MS.stop if _HISTORY in (own, *others.values()) else _SAME_MOMENT_MS
        times = [record.ts for record in group]
        scope = ArchiveScope(min(times) - slack, max(times) + slack, attr_ids=tuple(others))
        stored = sorted(catalog.read(catalog.entries(scope)), key=_time)
        by_text: dict[str | None, list[tuple[MessageRef, Message]]] = {}
        for pair in stored:
            by_text.setdefault(None if _has_gaps(pair[1]) else _unspaced(pair[1].text), []).append(
                pair
            )
        for record in group:
            candidates = [by_text.get(_unspaced(record.message.text), []), by_text.get(None, [])]
            start, end = record.ts - slack, record.ts + slack
            for ref, other in (
                pair
                for some in ([stored] if _has_gaps(record.message) else candidates)
                for pair in some[
                    bisect_left(some, start, key=_time) : bisect_left(some, end, key=_time)
                ]
            ):
                if _is_duplicate(record, ref, other, forget_log):
                    blank = not (other.text and record.message.text)
                    yield (blank, abs(ref.ts - record.ts)), record, ref, other


def _replaces_duplicate(message: Message) -> bool:
    """Return True if the record already names the duplicate that it replaces."""
    return message.supersedes not in (None, message.id) and QUEUED_AT not in (message.extra or ())


def _has_gaps(message: Message) -> bool:
    """Return True if text is missing: forgotten, or a paste that expired from the history."""
    return message.forgotten or (message.partial and source_rank(message.source) == _HISTORY)


def _time(pair: tuple[MessageRef, Message]) -> int:
    return pair[0].ts


def _is_duplicate(
    record: PendingRecord, ref: MessageRef, stored: Message, forget_log: ForgetLog
) -> bool:
    """Return True if two messages agree in time and text, allowing for gaps in either."""
    message = record.message
    simultaneous = abs(ref.ts - record.ts) < _SAME_MOMENT_MS
    if not simultaneous:
        sessions = {message.session, stored.session} - {None}
        delays = {
            source_rank(message.source): ref.ts - record.ts,
            source_rank(stored.source): record.ts - ref.ts,
        }
        if len(sessions) > 1 or _HISTORY not in delays or delays[_HISTORY] not in _DELIVERY_MS:
            return False
    return _same_text(forget_log, message, stored, simultaneous)


def _same_text(
    forget_log: ForgetLog, message: Message, stored: Message, simultaneous: bool = True
) -> bool:
    """Return True if two messages agree in text, allowing for gaps in either."""
    if any(m.forgotten and not m.text for m in (message, stored)):  # only time and length are left
        lengths = {
            forget_log.length(m.id) if m.forgotten else len(m.text.strip())
            for m in (message, stored)
        }
        return simultaneous if None in lengths else len(lengths) == 1
    for redacted, other in ((stored, message), (message, stored)):
        if _has_gaps(redacted):
            text = redacted.text
            if redacted.partial and (placeholder := spec_for(redacted.source).paste_placeholder):
                text = re.sub(rf"\s*{placeholder}\s*", FORGOTTEN_TEXT, text)
            if _matches_redacted(text.strip(), other.text.strip()):
                return True
    return _unspaced(stored.text) == _unspaced(message.text)


def _unspaced(text: str) -> str:
    """Remove all white space, since a transcript adds line breaks around a paste."""
    return "".join(text.split())


def _matches_redacted(redacted: str, text: str) -> bool:
    """Return True if `text` equals `redacted`, with each placeholder matching anything."""
    first, *pieces = redacted.split(FORGOTTEN_TEXT)
    if not (pieces and text.startswith(first)):
        return False
    position = len(first)
    for piece in pieces[:-1]:
        if (position := text.find(piece, position)) < 0:
            return False
        position += len(piece)
    return text.endswith(pieces[-1], position)
