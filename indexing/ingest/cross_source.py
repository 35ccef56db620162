"""Messages that arrive twice without a common id: from a transcript, and from a copy of it."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from indexing.clock import DAY_MS
from indexing.forget.log import ForgetLog
from indexing.forget.redaction import FORGOTTEN_TEXT
from indexing.index.catalog import ArchiveScope, MessageCatalog, MessageRef
from indexing.index.indexer import PendingRecord
from indexing.ingest.lossless_memory import lossless_memory_pairs
from indexing.message import Message
from indexing.sources.formats.claude_blocks import PLACEHOLDER, QUEUED_AT

# Sources that may repeat another, by how much they say: a transcript says most.
_HISTORY, _TRANSCRIPT = 0, 2
_RANKS = {"claude-code-history": _HISTORY, "generic": 1, "lossless-memory": 1}
_SAME_MOMENT_MS = 1000
# Claude Code's history stamps a prompt when it is typed, the transcript when it is delivered.
_DELIVERY_MS = range(-60_000, 600_000)


def source_rank(source: str) -> int:
    return _RANKS.get(source, _TRANSCRIPT)


def find_duplicates(
    catalog: MessageCatalog, forgotten: ForgetLog, lines: Sequence[PendingRecord]
) -> dict[int, Message]:
    """By each line's id hash, the stored message of another rank that says the same.

    The closest in time pair first, and none twice, so that two real "ok"s stay two.
    """
    pairs = sorted(_pairs(catalog, forgotten, lines), key=lambda pair: pair[0])
    twins: dict[int, Message] = {}
    displaced: set[int] = set()
    for _, line, entry, stored in pairs:
        paired = line.paired if line.paired is not None else set()
        # A copy of forked sessions repeats their common history, once under each name.
        forked = (
            line.message.source == "lossless-memory"
            and entry.ts == line.ts
            and line.message.session != stored.session
        )
        claim = hash((entry.id_hash, line.message.session)) if forked else entry.id_hash
        if line.id_hash not in twins and entry.id_hash not in displaced and claim not in paired:
            twins[line.id_hash] = stored
            paired.add(claim)
            if source_rank(line.message.source) > source_rank(stored.source):
                displaced.add(entry.id_hash)
    return twins


def _pairs(
    catalog: MessageCatalog, forgotten: ForgetLog, lines: Sequence[PendingRecord]
) -> Iterator[tuple[tuple[bool, int], PendingRecord, MessageRef, Message]]:
    voices = catalog.message_attrs()
    sources = {voice.source for voice in voices.values()} | {x.message.source for x in lines}
    if len(set(map(source_rank, sources))) < 2:
        return
    lines = [line for line in lines if not _names_its_twin(line.message)]
    for line, entry, other in lossless_memory_pairs(catalog, voices, lines):
        yield (False, 0), line, entry, other
    sorts: dict[tuple[int, str, str, int], list[PendingRecord]] = {}
    for line in lines:
        message = line.message
        if not message.agent:
            sort = (source_rank(message.source), message.role, message.type, line.ts // DAY_MS)
            sorts.setdefault(sort, []).append(line)
    for (own, role, type, _), group in sorts.items():
        others = {
            number: source_rank(voice.source)
            for number, voice in voices.items()
            if (voice.role, voice.type) == (role, type) and source_rank(voice.source) != own
        }
        if not others:
            continue
        slack = _DELIVERY_MS.stop if _HISTORY in (own, *others.values()) else _SAME_MOMENT_MS
        times = [line.ts for line in group]
        scope = ArchiveScope(min(times) - slack, max(times) + slack, attr_ids=tuple(others))
        stored = sorted(catalog.read(catalog.entries(scope)), key=_time)
        by_text: dict[str | None, list[tuple[MessageRef, Message]]] = {}
        for pair in stored:
            by_text.setdefault(None if _has_gaps(pair[1]) else pair[1].text.strip(), []).append(
                pair
            )
        for line in group:
            alike = [by_text.get(line.message.text.strip(), []), by_text.get(None, [])]
            start, end = line.ts - slack, line.ts + slack
            for entry, other in (
                pair
                for some in ([stored] if _has_gaps(line.message) else alike)
                for pair in some[
                    bisect_left(some, start, key=_time) : bisect_left(some, end, key=_time)
                ]
            ):
                if _same(line, entry, other, forgotten):
                    blank = not (other.text and line.message.text)
                    yield (blank, abs(entry.ts - line.ts)), line, entry, other


def _names_its_twin(message: Message) -> bool:
    """A record of another archive that does has no second one."""
    return message.supersedes not in (None, message.id) and QUEUED_AT not in (message.extra or ())


def _has_gaps(message: Message) -> bool:
    """Words were forgotten, or the history names a paste that has expired."""
    return message.forgotten or (message.partial and source_rank(message.source) == _HISTORY)


def _time(pair: tuple[MessageRef, Message]) -> int:
    return pair[0].ts


def _same(line: PendingRecord, entry: MessageRef, stored: Message, forgotten: ForgetLog) -> bool:
    message = line.message
    at_once = abs(entry.ts - line.ts) < _SAME_MOMENT_MS
    if not at_once:
        sessions = {message.session, stored.session} - {None}
        delays = {
            source_rank(message.source): entry.ts - line.ts,
            source_rank(stored.source): line.ts - entry.ts,
        }
        if len(sessions) > 1 or _HISTORY not in delays or delays[_HISTORY] not in _DELIVERY_MS:
            return False
    if any(m.forgotten and not m.text for m in (message, stored)):  # time and length must tell
        lengths = {
            forgotten.length(m.id) if m.forgotten else len(m.text.strip())
            for m in (message, stored)
        }
        return at_once if None in lengths else len(lengths) == 1
    for gone, other in ((stored, message), (message, stored)):
        if _has_gaps(gone):
            text = (
                re.sub(rf"\s*{PLACEHOLDER}\s*", FORGOTTEN_TEXT, gone.text)
                if gone.partial
                else gone.text
            )
            if _could_be(text.strip(), other.text.strip()):
                return True
    return stored.text.strip() == message.text.strip()


def _could_be(redacted: str, text: str) -> bool:
    first, *pieces = redacted.split(FORGOTTEN_TEXT)
    if not (pieces and text.startswith(first)):
        return False
    position = len(first)
    for piece in pieces[:-1]:
        if (position := text.find(piece, position)) < 0:
            return False
        position += len(piece)
    return text.endswith(pieces[-1], position)
