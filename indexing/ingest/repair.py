"""Correcting the archive from its originals, when a source's reader has changed.

Corrections are appended as new versions with a higher `revision`, so a repair can be stopped,
repeated or merged with another archive's.
"""

import os
import re
import time
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import attrgetter

from msgspec.structs import replace

from indexing.archive.day_files import DayFiles, day_of
from indexing.clock import stamp_ms
from indexing.forget.screening import screen_replay
from indexing.index.catalog import MessageRef
from indexing.index.indexer import PendingRecord
from indexing.index.keys import id_hash
from indexing.index.versions import stored_messages
from indexing.ingest import repair_state
from indexing.ingest.archive_writer import ArchiveWriter
from indexing.ingest.batch import BatchImporter, ReaderError, catch_reader_errors
from indexing.ingest.corrections import withdrawal
from indexing.ingest.original_intake import OriginalIntake
from indexing.message import SHARED, WITHDRAWN, Message
from indexing.originals.frames import DamagedOriginalError
from indexing.originals.store import Original
from indexing.settings import Settings
from indexing.sources.events import Blob, ReadProblem, SourceEvent
from indexing.sources.registry import spec_for
from indexing.sources.replay import READABLE, SideFiles, Unpacked
from indexing.sources.spec import DuplicateRank, SourceSpec

_SECONDS_BETWEEN_CHECKPOINTS = 5
# Letters and digits stand for themselves in every JSON writer's output.
_PLAIN_WORD = re.compile(r"[A-Za-z0-9]{4,}")
_WORDS_CHECKED = 24
_RECORDS_PER_APPEND = 2000
_NAMES = ("id", "session", "parent", "call_id")


class Repairer:
    """Reads originals again, and appends what differs. Needs the writer's lock."""

    def __init__(
        self,
        settings: Settings,
        writer: ArchiveWriter,
        importer: BatchImporter,
        originals: OriginalIntake,
    ) -> None:
        self._settings = settings
        self._writer = writer
        self._importer = importer
        self._originals = originals
        self._simultaneous: list[list[int]] = []

    def repair_stale_sources(self) -> None:
        """Bring every source's records to its reader's version, resuming an earlier attempt."""
        paths = self._writer.paths
        state = repair_state.load(paths)
        for spec in map(spec_for, state.stale_sources()):
            originals = self._originals.store.all(spec.name)
            groups, saved = _groups(originals), time.monotonic()
            *attempt, done = state.reached.get(spec.name, (0, 0, 0))
            start = done if attempt == [spec.version, len(groups)] else 0
            sides = SideFiles(originals)
            for number, group in enumerate(groups[start:], start):
                self._writer.progress("Repairing", number, len(groups))
                self._repair_group(spec, group, sides.of(group))
                if time.monotonic() > saved + _SECONDS_BETWEEN_CHECKPOINTS:
                    self._commit()
                    state.reached[spec.name] = spec.version, len(groups), number + 1
                    repair_state.save(paths, state)
                    saved = time.monotonic()
            self._commit()
            self._split_records(spec)
            self._correct_records(spec)
            state.reached.pop(spec.name, None)
            state.versions[spec.name] = spec.version
            repair_state.save(paths, state)
            if groups:
                self._writer.progress("Repairing", len(groups), len(groups))

    def restore_deferred(self) -> None:
        """Append the records of the originals that hooks had only the time to keep."""
        sessions = set(repair_state.load(self._writer.paths).deferred)
        self.restore_records(sessions)
        if not self._writer.out_of_time():
            state = repair_state.load(self._writer.paths)
            repair_state.save(self._writer.paths, replace(state, deferred=[]))

    def restore_records(self, sessions: set[tuple[str, str]] | None = None) -> None:
        """Append the records that the archive lacks, of all originals or these sessions'."""
        for name in self._originals.store.sources():
            spec, originals = spec_for(name), self._originals.store.all(name)
            sides = SideFiles(originals)
            for group in _groups(originals) if spec.reader else ():
                own = ((name, session) for original in group for session in original.sessions)
                if sessions is None or not sessions.isdisjoint(own):
                    messages, _ = self._read(spec, group, sides.of(group))
                    self._importer.add_events(group[0].path, messages.values())
        self._commit()

    def _commit(self) -> None:
        self._importer.flush()
        self._writer.index.wait()
        self._restore_order()

    def _repair_group(self, spec: SourceSpec, group: list[Original], sides: list[Original]) -> None:
        messages, is_whole = self._read(spec, group, sides)
        catalog = self._writer.index.catalog
        self._writer.index.wait(map(id_hash, messages))
        stored = {m.id: m for _, m in catalog.read(catalog.by_hashes(map(id_hash, messages)))}
        # A reader with no time to go by takes the file's, which has changed since.
        file_times = {original.mtime_ns // 10**9 * 1000 for original in group}
        arriving = []
        for message in messages.values():
            if known := stored.get(message.id):
                is_guess = message.ts != known.ts and stamp_ms(message.ts) in file_times
                arriving.append(replace(message, ts=known.ts) if is_guess else message)
            elif spec.rank is not DuplicateRank.PROMPT_HISTORY:  # its transcripts are not in view
                arriving.append(message)
        if is_whole and messages and not any(original.shared for original in group):
            arriving += self._withdrawals(spec, group, sides, messages)
        self._importer.add_events(group[0].path, arriving, corrects=True)
        # Ids are enough to restore the order, so the texts need not stay in memory.
        if stored:
            instants = groupby(messages.values(), attrgetter("ts", "session", "agent"))
            runs = ([id_hash(message.id) for message in run] for _, run in instants)
            self._simultaneous += (run for run in runs if len(run) > 1)

    def _restore_order(self) -> None:
        """Append again the records that a correction of the same instant has overtaken.

        Records of one instant, such as a line's blocks, are shown in the order of their lines.
        """
        runs, self._simultaneous = self._simultaneous, []
        catalog = self._writer.index.catalog
        refs = {ref.id_hash: ref for ref in catalog.by_hashes(chain.from_iterable(runs))}
        late: list[MessageRef] = []
        for run in runs:
            found = [refs[hashed] for hashed in run if hashed in refs]
            if len({(ref.at, ref.session) for ref in found}) == 1:
                keys = [ref.key for ref in found]
                first = next((n for n in range(1, len(keys)) if keys[n] < keys[n - 1]), len(keys))
                late += found[first:]
        for start in range(0, len(late), _RECORDS_PER_APPEND):
            records = [
                PendingRecord(replace(m, supersedes=m.id), stamp_ms(m.ts), ref.id_hash)
                for ref, m in catalog.read(late[start : start + _RECORDS_PER_APPEND])
            ]
            self._writer.append(records, ())
            self._writer.index.wait()

    def _read(
        self, spec: SourceSpec, group: list[Original], sides: list[Original]
    ) -> tuple[dict[str, Message], bool]:
        """Return the final version of each message, and whether everything could be read."""
        messages: dict[str, Message] = {}
        is_whole = True
        with Unpacked(self._originals.store, self._writer.paths, sides) as folder:
            for original in group:
                events = catch_reader_errors(folder.read(original, self._settings))
                try:
                    for event in screen_replay(self._writer.forget_log, events):
                        if isinstance(event, Message):
                            _keep_final(messages, self._importer.labelled(event, spec))
                        elif isinstance(event, Blob):
                            self._importer.add_blob(event)
                        elif isinstance(event, ReadProblem):
                            is_whole = False
                except (DamagedOriginalError, ReaderError) as error:
                    name = f"the original of {original.path}"
                    self._writer.report.problem(ReadProblem(name, None, str(error)))
                    is_whole = False
        if any(original.altered for original in group):
            messages = self._with_stored_ids(messages)
        return messages, is_whole

    def _with_stored_ids(self, messages: dict[str, Message]) -> dict[str, Message]:
        """Give back their ids to the messages that have others because their original was cut.

        An id, or a session's name, can be a hash of text that stands earlier in the file.
        """
        self._writer.index.wait(map(id_hash, messages))
        refs = self._writer.index.catalog.by_hashes(map(id_hash, messages))
        known = {ref.id_hash for ref in refs}
        unknown = [message for message in messages.values() if id_hash(message.id) not in known]
        content = attrgetter("source", "ts", "role", "kind", "text")
        days, unmatched = DayFiles(self._writer.paths), dict[object, dict[str, Message]]()
        for day in {day_of(f"{message.ts[:10]}.jsonl") for message in unknown}:
            for _, stored in () if day is None else days.scan(day):
                if isinstance(stored, Message) and stored.id not in messages:
                    unmatched.setdefault(content(stored), {})[stored.id] = stored
        renamed = {}
        for message in unknown:
            if same := unmatched.get(content(message)):
                stored = same.pop(next(iter(same)))
                names = {name: getattr(stored, name) for name in _NAMES}
                renamed[message.id] = replace(message, **names)
        return {(m := renamed.get(id, message)).id: m for id, message in messages.items()}

    def _withdrawals(
        self,
        spec: SourceSpec,
        group: list[Original],
        sides: list[Original],
        yielded: dict[str, Message],
    ) -> list[Message]:
        """Hide the records that came from these originals and are no longer yielded.

        A source can lose lines before its original is kept. So a record counts as coming from an
        original only if its time and its words are in it.
        """
        sessions = {session for original in group for session in original.sessions}
        threads = {(message.session, message.agent) for message in yielded.values()}
        missing = [
            stored
            for stored in stored_messages(self._writer.index.catalog, spec.name, sessions)
            if stored.id not in yielded
            and stored.revision < spec.version
            and stored.kind not in (SHARED, WITHDRAWN)
            and (stored.session, stored.agent) in threads
            and not stored.forgotten
        ]
        if not missing:
            return []
        try:
            content = b"\n".join(map(self._originals.store.read, (*group, *sides)))
        except DamagedOriginalError:
            return []
        times = {message.ts for message in yielded.values()}
        return [
            withdrawal(stored, spec.version)
            for stored in missing
            if (stored.ts in times or _holds_time(content, stored.ts))
            and _holds_text(content, stored.text)
        ]

    def _split_records(self, spec: SourceSpec) -> None:
        """Add the records that the spec finds inside stored ones, unless an original gave them."""
        if spec.split is None:
            return
        catalog = self._writer.index.catalog
        found = [
            replace(new, machine=stored.machine, revision=spec.version)
            for stored in stored_messages(catalog, spec.name)
            if stored.revision < spec.version and not stored.forgotten
            for new in spec.split(stored)
        ]
        known = {ref.id_hash for ref in catalog.by_hashes(id_hash(new.id) for new in found)}
        missing = [new for new in found if id_hash(new.id) not in known]
        self._importer.add_events(spec.name, missing, as_is=True)
        self._commit()

    def _correct_records(self, spec: SourceSpec) -> None:
        """Apply the spec's record-level correction, which needs no original."""
        if spec.correct is None:
            return
        corrected = [
            replace(new, id=stored.id, supersedes=None, revision=spec.version)
            for stored in stored_messages(self._writer.index.catalog, spec.name)
            if stored.revision < spec.version and (new := spec.correct(stored)) != stored
        ]
        self._importer.add_events(spec.name, corrected, as_is=True)
        self._commit()


def was_imported(writer: ArchiveWriter, path: str, events: Iterable[SourceEvent]) -> bool:
    """Return True if a file still holds an archived message, rather than something else by now."""
    if not os.path.exists(path):
        return False
    try:
        hashes = (id_hash(e.id) for e in catch_reader_errors(events) if isinstance(e, Message))
        catalog = writer.index.catalog
        return any(catalog.by_hashes([h]) or catalog.replaced_hashes([h]) for h in hashes)
    except ReaderError:
        return False


def _keep_final(messages: dict[str, Message], message: Message) -> None:
    """Record a message's later version, which keeps the time and the session of its first."""
    if (earlier := messages.get(message.id)) is None:
        messages[message.id] = message
    elif message.session == earlier.session and not (
        (message.partial and not earlier.partial)
        or (earlier.text.startswith(message.text) and earlier.text != message.text)
    ):
        messages[message.id] = replace(message, ts=earlier.ts)


def _groups(originals: list[Original]) -> list[list[Original]]:
    """Group the readable originals that share a session or a path, each group oldest first."""
    group_of: dict[str, list[Original]] = {}
    for original in originals:
        if original.kind in READABLE:
            group = [original]
            for key in _keys(original):
                if (other := group_of.setdefault(key, group)) is not group:
                    group_of.update((k, other) for member in group for k in _keys(member))
                    other += group
                    group = other
    groups = {id(group): group for group in group_of.values()}.values()
    return [sorted(group, key=lambda original: original.mtime_ns) for group in groups]


def _keys(original: Original) -> Iterator[str]:
    yield f"/{original.path}"
    yield from original.sessions


def _holds_time(content: bytes, ts: str) -> bool:
    """Return True if a time stands in the bytes, in ISO form or as seconds or milliseconds."""
    ms = stamp_ms(ts)
    exact = ts[:23] if ms % 1000 else ts[:19]
    spellings = (exact.encode(), b"%d" % ms, b"%d." % (ms // 1000))
    return any(spelling in content for spelling in spellings)


def _holds_text(content: bytes, text: str) -> bool:
    """Return True if the words from all over a text are in the bytes."""
    words = _PLAIN_WORD.findall(text)
    if not words:
        return any(spelling in content for spelling in _spellings(text.strip().partition("\n")[0]))
    step = -(-len(words) // _WORDS_CHECKED)
    return all(word.encode() in content for word in words[::step])


def _spellings(text: str) -> Iterator[bytes]:
    import json

    for ensure_ascii in (False, True):
        yield json.dumps(text, ensure_ascii=ensure_ascii)[1:-1].encode("utf-8", "backslashreplace")
