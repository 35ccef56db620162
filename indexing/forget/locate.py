"""Finding the files, other than records, that hold something to be forgotten."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from indexing.archive import files
from indexing.archive.day_files import DayFiles
from indexing.archive.journal import Journal, journal_names, parse_event
from indexing.archive.paths import ArchivePaths
from indexing.forget.protocols import ForgettableArchive
from indexing.forget.record_cuts import find_cuts
from indexing.forget.redaction import Redactor
from indexing.forget.status import FORGET_JOURNAL
from indexing.message import Message
from indexing.sources import discovery
from indexing.sources.detect import read
from indexing.sources.events import Blob, SourceEvent
from indexing.sources.filesystem import is_database_path
from indexing.sources.registry import spec_for
from indexing.sources.spec import DuplicateRank
from indexing.text.normalize import fold

_CHUNK = 1 << 22
_COMPRESSED_SUFFIXES = (".zip", ".zst")


def lmem_files_with_text(paths: ArchivePaths, redactor: Redactor) -> list[str]:
    """Return lmem's files that hold the text outside any valid record or event."""
    days = DayFiles(paths)
    found = [
        days.path(day)
        for day in days.stamps()
        if any(not isinstance(r, Message) and redactor.in_bytes(x) for x, r in days.scan(day))
    ]
    for journal in (
        Journal(paths, name) for name in journal_names(paths) if name != FORGET_JOURNAL
    ):
        if any(redactor.in_bytes(line) and not parse_event(line) for line in journal.lines()):
            found.append(journal.path)
    others = [path for folder in (paths.torn, paths.state) for path in _files_under(folder)]
    for folder in (paths.days, paths.blobs, paths.journals):
        others += [path for path in files.listed(folder) if path.endswith(files.TEMPORARY)]
    return found + [path for path in others if _file_contains(path, redactor.byte_forms)]


def index_files_with_text(paths: ArchivePaths, texts: Sequence[str]) -> list[str]:
    """Return the index files that hold a text, as free pages can after a manual deletion."""
    forms = Redactor([*texts, *map(fold, texts)]).byte_forms
    return [path for path in _files_under(paths.index) if _file_contains(path, forms)]


def sources_with_text(archive: ForgettableArchive, redactor: Redactor) -> list[str]:
    """Return the source files, their side files and stray day files that hold the text."""

    def matches(event: SourceEvent) -> bool:
        if isinstance(event, Blob):
            return redactor.in_bytes(event.data)
        return isinstance(event, Message) and bool(find_cuts(event, redactor))

    found = []
    side_folders: set[str] = set()
    for path in archive.source_formats():
        if (
            _yields_event(archive, path, matches)
            if _is_opaque(path)
            else _file_contains(path, redactor.byte_forms)
        ):
            found.append(path)
        side_folders.update(discovery.side_folders(path))
    others = [*archive.days.strays(), *(p for folder in side_folders for p in _files_under(folder))]
    return sorted({*found, *(path for path in others if _file_contains(path, redactor.byte_forms))})


def sources_with_messages(archive: ForgettableArchive, messages: Sequence[Message]) -> list[str]:
    """Return the source files and stray day files that hold any of the messages."""
    ids = {message.id for message in messages}
    contents = {(m.ts[:10], m.role, m.text.strip()) for m in messages if len(m.text) >= 12}
    # A fork changes the session's name and keeps the times.
    timestamps = list({m.ts[:16].encode() for m in messages if m.ts.isascii()})
    sessions = {message.session for message in messages}

    def matches(event: SourceEvent) -> bool:
        return isinstance(event, Message) and (
            event.id in ids or (event.ts[:10], event.role, event.text.strip()) in contents
        )

    found = []
    for path, format in (archive.source_formats() | dict.fromkeys(archive.days.strays())).items():
        if spec_for(format).has_utc_timestamps and not _is_opaque(path):
            own = os.path.basename(path).removesuffix(".jsonl") in sessions
            if not (own or _file_contains(path, timestamps)):
                continue
        if _yields_event(archive, path, matches, format):
            found.append(path)
    return sorted(found + _history_files(archive, messages, found))


def _history_files(
    archive: ForgettableArchive, messages: Sequence[Message], found: list[str]
) -> list[str]:
    """Return the prompt histories that hold any of the prompts.

    They are searched as bytes, because a history yields no messages while their transcripts exist.
    """
    histories = [
        p
        for p, f in archive.source_formats().items()
        if spec_for(f).rank is DuplicateRank.PROMPT_HISTORY
    ]
    prompts = [m.text.strip() for m in messages if m.typed] if histories else []
    byte_forms = Redactor(prompts).byte_forms
    quoted = [b'"' + form + b'"' for form in byte_forms]
    return [path for path in histories if path not in found and _file_contains(path, quoted)]


def _is_opaque(path: str) -> bool:
    """Return True if the source's text cannot be found by searching its bytes for UTF-8."""
    if (
        path.lower().endswith(_COMPRESSED_SUFFIXES)
        or is_database_path(path)
        or not os.path.isfile(path)
    ):
        return os.path.isdir(path) or os.path.isfile(path)
    with suppress(OSError), open(path, "rb") as file:
        return b"\0" in file.read(64)
    return False


def _yields_event(
    archive: ForgettableArchive,
    path: str,
    wanted: Callable[[SourceEvent], bool],
    format: str | None = None,
) -> bool:
    """Return True if reading the source yields an event that satisfies `wanted`."""
    readable = os.path.isfile(path) or os.path.isdir(path)
    return readable and any(map(wanted, read(path, format=format, zone=archive.settings.zone)))


def _file_contains(path: str, forms: Sequence[bytes]) -> bool:
    if not (forms and os.path.isfile(path)):
        return False
    overlap, tail = max(map(len, forms)), b""
    with suppress(OSError), open(path, "rb") as file:
        while chunk := file.read(_CHUNK):
            window = tail + chunk
            if any(form in window for form in forms):
                return True
            tail = window[-overlap:]
    return False


def _files_under(folder: str) -> Iterator[str]:
    for parent, _, names in os.walk(folder):
        yield from (os.path.join(parent, name) for name in names)
