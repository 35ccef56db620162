"""Removing what was forgotten from the stored originals. Changing them needs the writer's lock.

Cuts are journalled before they are applied, so an interrupted run is finished by the next.
"""

import os
from base64 import b64encode
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

import msgspec
from msgspec.structs import replace

from indexing.archive.day_files import DayFiles
from indexing.forget.cut_search import (
    MIN_REPEAT_LENGTH,
    FoundCuts,
    KeptTexts,
    mark_of,
    message_cuts,
    text_cuts,
)
from indexing.forget.encodings import from_bytes
from indexing.forget.log import ForgetEvent, ForgetLog, original_tag, unreadable_tag
from indexing.forget.record_cuts import is_filler
from indexing.forget.redaction import Redactor
from indexing.forget.source_cuts import SourceCut, SourceCuts, SourceLine, to_narrow, wide_encoding
from indexing.message import WITHDRAWN, Message
from indexing.originals.frames import DamagedOriginalError
from indexing.originals.store import Original, OriginalStore
from indexing.report import Progress, no_progress
from indexing.sources.filesystem import is_database_path

PROGRESS_LABEL = "Searching originals"


class TextInOriginals(msgspec.Struct):
    """Where a text stands in the originals."""

    cuts: list[SourceCut] = []
    changed: list[Original] = []
    at_risk: list[Original] = []
    """Those of `changed` whose structure is cut, so that they may become unreadable."""
    uncuttable: list[Original] = []
    """Those that have the text in their name, or are damaged and cannot be searched."""
    dropped: list[str] = []
    """The tags under which the log names them."""


class Leftovers(msgspec.Struct):
    """Forgotten content that records have revealed, and that originals may still hold."""

    words: set[str] = set()
    messages: list[Message] = []
    """Messages that are forgotten whole, with their content."""
    marks: set[bytes] = set()
    """`mark_of` each record that revealed a word."""
    attachments: dict[str, bytes] = {}
    ts: str = ""
    """When the latest of it was forgotten."""

    def __bool__(self) -> bool:
        return bool(self.words or self.messages or self.attachments)


def contents(
    store: OriginalStore, originals: Sequence[Original], progress: Progress, label: str
) -> Iterator[tuple[Original, bytes | None]]:
    """Yield each original with its content, or with None if it is damaged."""
    total, done = sum(original.size for original in originals), 0
    for original in originals:
        progress(label, done, total)
        done += original.size
        try:
            yield original, store.read(original)
        except DamagedOriginalError:
            yield original, None


def as_utf8(data: bytes) -> bytes:
    """Return an original's content in the encoding that cuts are measured in."""
    return to_narrow(data, encoding) if (encoding := wide_encoding(data)) else data


def find_text(store: OriginalStore, redactor: Redactor, progress: Progress) -> TextInOriginals:
    """Search every original for the redactor's texts."""
    found = TextInOriginals()
    for name in store.names():
        if store.get(name) is None:
            source, _, file_name = name.partition("/")
            found.uncuttable.append(Original(source, file_name, name=name))
            found.dropped.append(unreadable_tag(source, file_name))
    for original, data in contents(store, store.all(), progress, PROGRESS_LABEL):
        names = (original.path, original.owner or "", *original.sessions)
        if data is None or any(map(redactor.spans, names)):
            found.uncuttable.append(original)
            found.dropped.append(original_tag(original))
            continue
        its = text_cuts(as_utf8(data), original.path, redactor.finder)
        if its.cuts or redactor.spans(original.project or ""):
            found.cuts += its.cuts
            found.changed.append(original)
        if its.touches_structure:
            found.at_risk.append(original)
    return found


def source_cuts(paths: Iterable[str], redactor: Redactor) -> Iterator[SourceCut]:
    """Yield the cuts for source files, whose originals may be missing now and be gained later."""
    for path in paths:
        if not (is_database_path(path) or path.lower().endswith((".zip", ".zst"))):
            with suppress(OSError), open(path, "rb") as file:
                yield from text_cuts(as_utf8(file.read()), path, redactor.finder).cuts


def journal_leftovers(
    log: ForgetLog, store: OriginalStore, leftovers: Leftovers, progress: Progress = no_progress
) -> bool:
    """Journal the cuts that remove the leftovers, and return True if there are any.

    What belongs to messages that were not forgotten is spared.
    """
    if not (leftovers and (originals := store.all())):
        return False
    messages = leftovers.messages
    long_texts = {t for m in messages if len(t := m.text.strip()) >= MIN_REPEAT_LENGTH}
    repeated = Redactor(t for t in long_texts - leftovers.words if not is_filler(t))
    words = Redactor(leftovers.words)
    sessions = {message.session for message in messages}
    marks = {*leftovers.marks, *map(mark_of, messages)}
    # A fork's file has the same lines under another session.
    related = {
        original
        for original, stored in contents(
            store, originals if messages else (), progress, PROGRESS_LABEL
        )
        if original.shared
        or not sessions.isdisjoint(original.sessions or sessions)
        or any(mark in as_utf8(stored or b"") for mark in marks)
    }
    nearby = sessions.union(*(original.sessions for original in related))
    everywhere = kept_texts(
        log, nearby, Redactor(words.texts | repeated.texts), leftovers.attachments
    )
    encoded = {name: b64encode(data).decode() for name, data in leftovers.attachments.items()}
    files = Redactor(text for text in encoded.values() if len(text) >= MIN_REPEAT_LENGTH)
    shared_files = {text for name, text in encoded.items() if name in everywhere.blobs}

    def spared(kept: KeptTexts, line: SourceLine, text: str) -> bool:
        if text.rpartition(",")[2] in shared_files:
            return not any(mark in line.data for mark in marks)
        return kept.holds(text) and not any(mark in line.data for mark in leftovers.marks)

    word_cuts: list[SourceCut] = []
    whole_cuts: list[SourceCut] = []
    dropped: list[str] = []
    for original, stored in contents(store, originals, progress, PROGRESS_LABEL):
        data, path = as_utf8(stored or b""), original.path
        kept = everywhere.within(() if original.kind == "side" else original.sessions)
        spare = partial(spared, kept)
        word_cuts += text_cuts(data, path, words.finder, spare).cuts if words else ()
        found: list[FoundCuts] = [text_cuts(data, path, files.finder, spare)] if files else []
        if original in related:
            if original.kind == "side" and from_bytes(data).strip() in long_texts:
                dropped.append(original_tag(original))
                continue
            is_own = not (original.shared or sessions.isdisjoint(original.sessions or sessions))
            found.append(message_cuts(data, path, messages, kept, is_own_session=is_own))
            found.append(text_cuts(data, path, repeated.finder, spare))
        whole_cuts += (cut for its in found for cut in its.cuts)
    spared_hashes = _hashes_of_uncut_values(store, originals, [*word_cuts, *whole_cuts], progress)
    word_cuts, whole_cuts = (
        [replace(cut, whole=None) if cut.whole in spared_hashes else cut for cut in cuts]
        for cuts in (word_cuts, whole_cuts)
    )
    times = tuple(sorted({message.ts for message in messages})) or (leftovers.ts,)
    events = (
        ForgetEvent(source_cuts=_new(log, word_cuts), ts=leftovers.ts),
        ForgetEvent(
            source_cuts=_new(log, whole_cuts), times=times, dropped=tuple(dropped), ts=leftovers.ts
        ),
    )
    needed = [event for event in events if event.source_cuts or event.dropped]
    log.record(*needed)
    return bool(needed)


def _hashes_of_uncut_values(
    store: OriginalStore, originals: Sequence[Original], cuts: list[SourceCut], progress: Progress
) -> set[str | None]:
    """Return the `whole` hashes that would also cut a value that was left alone.

    Such a value belongs to a kept message too, as a tool's standard reply does.
    """
    candidates = SourceCuts(cut for cut in cuts if cut.whole)
    places = {(cut.place, cut.length) for cut in cuts}
    found: set[str | None] = set()
    for original, stored in contents(
        store, originals if candidates else (), progress, PROGRESS_LABEL
    ):
        for match in candidates.matches(as_utf8(stored or b""), original.path):
            if (match.place, len(match.value.raw)) not in places:
                found.update(cut.whole for cut in match.cuts)
    return found


def apply_log(
    log: ForgetLog,
    store: OriginalStore,
    scrub: Callable[[str], str],
    progress: Progress = no_progress,
) -> None:
    """Apply the log's cuts to every original, and delete those that it drops.

    `scrub` removes forgotten text from an original's metadata.
    """
    originals = store.all()
    for original in filter(log.is_dropped, originals):
        store.drop(original)
    remaining = [original for original in originals if not log.is_dropped(original)]
    for original, data in contents(
        store, remaining if log.cuts else (), progress, "Cutting originals"
    ):
        if data is not None:
            cut, project = log.cuts.apply(data, original.path), original.project
            if cut != data or (project and scrub(project) != project):
                changes = {
                    "project": project and scrub(project),
                    "altered": True,
                    "checkpoint": None,
                }
                store.rewrite(replace(original, **changes), [cut])


def read_attachments(folder: str, names: Iterable[str]) -> dict[str, bytes]:
    """Return the content of those attachments that are still stored."""
    found = {}
    for name in names:
        with (
            suppress(OSError, ValueError),
            open(os.path.join(folder, os.path.basename(name)), "rb") as file,
        ):
            found[name] = file.read()
    return found


def _new(log: ForgetLog, cuts: Iterable[SourceCut]) -> tuple[SourceCut, ...]:
    return tuple(dict.fromkeys(cut for cut in cuts if cut not in log.cut_events))


def kept_texts(
    log: ForgetLog, sessions: Collection[str | None], redactor: Redactor, blobs: Collection[str]
) -> KeptTexts:
    """Return what stays of these sessions, and of any record that has the texts or attachments."""
    days, kept = DayFiles(log.paths), []
    for day in days.stamps():
        for line, record in days.scan(day):
            if isinstance(record, Message) and (
                record.session in sessions
                or any(name in blobs for name in record.blobs)
                or (redactor.may_be_in_line(line) and redactor.spans(record.text))
            ):
                kept.append(log.apply(record))
    if shared := {name for m in kept for name in m.shares} - {m.id for m in kept}:
        records = (record for day in days.stamps() for _, record in days.scan(day))
        kept += (log.apply(r) for r in records if isinstance(r, Message) and r.id in shared)
    return KeptTexts(record for record in kept if record.kind != WITHDRAWN)
