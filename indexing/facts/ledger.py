"""Replay the facts journal into current state. Events are a stored format: see docs/facts.md.

Every update is monotonic (a later version, a later time, a larger set), so the result does not
depend on the order of events, and a snapshot can be extended with newer ones.
"""

import os
from contextlib import suppress
from zlib import crc32

import msgspec

from indexing.archive.journal import Journal
from indexing.archive.paths import ArchivePaths
from indexing.clock import stamp_ms
from indexing.errors import LmemError
from indexing.facts.cache_files import read_checksummed, write_checksummed
from indexing.facts.fact import Category
from indexing.facts.similarity import terms
from indexing.records import loads

SNAPSHOT_VERSION = 3
_SNAPSHOT_AFTER_BYTES = 4000
# A last-writer-wins version: an event's `order`, and its id to break ties between machines.
Version = tuple[int, str]
_UNSET: Version = (0, "")


class _Event(msgspec.Struct, frozen=True):
    event: str
    ts: str
    op: str
    order: int
    fact: str = ""
    facts: tuple[str, ...] = ()
    other: str | None = None
    text: str = ""
    category: Category = "other"
    importance: float = 0.5
    message_id: str | None = None
    said: str | None = None
    pinned: bool = False
    likeness: float = 0.0
    origin: str = "user"
    project: str | None = None


class FactRecord(msgspec.Struct, array_like=True, gc=False):
    """The replayed state of one fact. Times are in milliseconds."""

    added: Version = _UNSET
    category: Category = "other"
    importance: float = 0.5
    message_id: str | None = None
    said: int = 0
    worded: Version = _UNSET
    text: str = ""
    terms: str = ""
    """Each term between spaces, so that ranking can search without splitting."""
    edited: int = 0
    blanked: bool = False
    renewed: int = 0
    repeats: tuple[str, ...] = ()
    pin: Version = _UNSET
    pinned: bool = False
    moved: Version = _UNSET
    retired: int | None = None
    replaced_by: str | None = None
    project: str | None = None

    @property
    def exists(self) -> bool:
        return bool(self.added[1]) and not self.blanked


class FactLedger(msgspec.Struct):
    """The state of all facts after the journal's first `size` bytes, whose checksum is `crc`."""

    version: int = SNAPSHOT_VERSION
    size: int = 0
    crc: int = 0
    order: int = 0
    records: dict[str, FactRecord] = {}
    pairs: dict[str, tuple[Version, float]] = {}
    """The similarity of two facts, keyed by their sorted ids; 0 once the conflict is resolved."""
    sources: dict[str, set[str]] = {}
    """By origin, the messages that gave or reinforced a fact."""

    def extend(self, data: bytes) -> None:
        """Apply further journal lines."""
        self.size += len(data)
        self.crc = crc32(data, self.crc)
        for line in data.splitlines():
            # Skip a line that is incomplete, or that a newer lmem wrote.
            with suppress(ValueError, msgspec.ValidationError):
                if line:
                    self._apply(msgspec.convert(loads(line), _Event))

    def _apply(self, event: _Event) -> None:
        at, version = stamp_ms(event.ts), (event.order, event.event)
        self.order = max(self.order, event.order)
        for name in event.facts or (event.fact,):
            record = self.records.get(name) or self.records.setdefault(name, FactRecord())
            if event.op in ("add", "edit", "repeat", "use", "restore", "pin"):
                record.renewed = max(record.renewed, at)
            if event.op != "use":
                _change(record, event, version, at)
        if event.op in ("add", "repeat") and event.message_id:
            self.sources.setdefault(event.origin, set()).add(event.message_id)
        if event.op in ("suspect", "both", "replace") and event.other:
            pair = " ".join(sorted((event.fact, event.other)))
            self.pairs[pair] = max(self.pairs.get(pair, (_UNSET, 0.0)), (version, event.likeness))


def _change(record: FactRecord, event: _Event, version: Version, at: int) -> None:
    if event.said:
        record.said = max(record.said, stamp_ms(event.said))
    if event.op == "add" and (version < record.added or not record.added[1]):
        record.added, record.message_id = version, event.message_id
        record.category, record.importance = event.category, event.importance
        record.project = event.project
    if event.op in ("add", "edit"):
        record.blanked |= not event.text.strip()
        if event.op == "edit":
            record.edited = max(record.edited, event.order)
        # Another machine's extraction of the same sentence must not undo an edit.
        wording = version if event.op == "edit" else (0, event.event)
        if wording > record.worded:
            record.worded, record.text = wording, event.text.encode("utf-8", "replace").decode()
            record.terms = f" {' '.join(terms(record.text))} "
    elif event.op == "repeat":
        record.repeats = tuple(sorted({*record.repeats, event.message_id or event.event}))
    elif event.op == "pin" and version > record.pin:
        record.pin, record.pinned = version, event.pinned
    elif event.op in ("remove", "restore", "replace") and version > record.moved:
        record.moved, record.replaced_by = version, event.other
        record.retired = None if event.op == "restore" else at


class FactLedgerReader:
    """Keeps a ledger up to date, starting from a cached snapshot where that is still valid."""

    def __init__(self, paths: ArchivePaths, journal: Journal) -> None:
        self._journal = journal.path
        self._snapshot = paths.journal_cache("snapshot")
        self._ledger: FactLedger | None = None

    def current(self) -> FactLedger:
        """Return the ledger after applying any new events."""
        content = self._content()
        ledger = self._ledger or self._load()
        if crc32(memoryview(content)[: ledger.size]) != ledger.crc or ledger.size > len(content):
            ledger = FactLedger()
        fresh = self._ledger is not ledger
        unseen = content[ledger.size :]
        if not _last_line_is_complete(unseen):
            unseen = unseen[: unseen.rfind(b"\n") + 1]
        ledger.extend(unseen)
        self._ledger = ledger
        if fresh and len(unseen) > _SNAPSHOT_AFTER_BYTES:
            self._save(ledger, content)
        return ledger

    def _content(self) -> bytes:
        try:
            with open(self._journal, "rb") as file:
                return file.read()
        except FileNotFoundError:
            return b""

    def _load(self) -> FactLedger:
        if body := read_checksummed(self._snapshot):
            with suppress(ValueError, msgspec.DecodeError):
                ledger = msgspec.msgpack.decode(body, type=FactLedger)
                if ledger.version == SNAPSHOT_VERSION:
                    return ledger
        return FactLedger()

    def _save(self, ledger: FactLedger, content: bytes) -> None:
        with suppress(LmemError, OSError, UnicodeEncodeError, OverflowError):
            write_checksummed(self._snapshot, msgspec.msgpack.encode(ledger))
            if not self._content().startswith(content):  # `forget` ran meanwhile
                os.unlink(self._snapshot)


def _last_line_is_complete(data: bytes) -> bool:
    """Return whether the last line is complete. An editor may have dropped its line feed."""
    try:
        loads(data[data.rfind(b"\n") + 1 :] or b"0")
    except ValueError:
        return False
    return True
