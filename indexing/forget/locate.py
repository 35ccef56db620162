"""Which files, besides the day files, hold something that is to be forgotten."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from indexing.archive import files
from indexing.archive.day_files import DayFiles
from indexing.archive.journal import Journal, journal_names, parse_event
from indexing.archive.paths import ArchivePaths
from indexing.forget.log import find_cuts
from indexing.forget.protocols import ForgettableArchive
from indexing.forget.redaction import Redactor
from indexing.forget.status import FORGET_JOURNAL
from indexing.message import Message
from indexing.sources.detect import read
from indexing.sources.events import Blob, SourceEvent
from indexing.text.normalize import fold

_CHUNK = 1 << 22
_PACKED = (".zip", ".zst", ".db")


def own_files(layout: ArchivePaths, needle: Redactor) -> list[str]:
    """lmem's files that hold the text outside any record or event."""
    days = DayFiles(layout)
    found = [
        days.path(day)
        for day in days.stamps()
        if any(not isinstance(r, Message) and needle.in_bytes(x) for x, r in days.scan(day))
    ]
    for journal in (
        Journal(layout, name) for name in journal_names(layout) if name != FORGET_JOURNAL
    ):
        if any(needle.in_bytes(line) and not parse_event(line) for line in journal.lines()):
            found.append(journal.path)
    others = [path for folder in (layout.torn, layout.state) for path in _files_under(folder)]
    for folder in (layout.days, layout.blobs, layout.journals):
        others += [path for path in files.listed(folder) if path.endswith(files.TEMPORARY)]
    return found + [path for path in others if _holds(path, needle.written)]


def index_files(layout: ArchivePaths, texts: Sequence[str]) -> list[str]:
    """A text that was deleted from a day file by hand lingers in the index's free pages."""
    forms = Redactor([*texts, *map(fold, texts)]).written
    return [path for path in _files_under(layout.index) if _holds(path, forms)]


def sources_of_text(archive: ForgettableArchive, needle: Redactor) -> list[str]:
    def holds(event: SourceEvent) -> bool:
        if isinstance(event, Blob):
            return needle.in_bytes(event.data)
        return isinstance(event, Message) and bool(find_cuts(event, needle))

    found, beside = [], set()
    for path in archive.source_formats():
        if _gives(archive, path, holds) if _is_opaque(path) else _holds(path, needle.written):
            found.append(path)
        # Where Claude Code keeps long results and pastes.
        beside.add(os.path.join(path.removesuffix(".jsonl"), "tool-results"))
        beside.add(os.path.join(os.path.dirname(path), "paste-cache"))
    others = [*archive.days.strays(), *(p for folder in beside for p in _files_under(folder))]
    return sorted({*found, *(path for path in others if _holds(path, needle.written))})


def sources_of(archive: ForgettableArchive, messages: Sequence[Message]) -> list[str]:
    ids = {message.id for message in messages}
    said = {(m.ts[:10], m.role, m.text.strip()) for m in messages if len(m.text) >= 12}
    # A fork changes the session's name and keeps the times.
    cues = list({m.ts[:16].encode() for m in messages if m.ts.isascii()})
    sessions = {message.session for message in messages}

    def holds(event: SourceEvent) -> bool:
        return isinstance(event, Message) and (
            event.id in ids or (event.ts[:10], event.role, event.text.strip()) in said
        )

    found = []
    for path, format in (archive.source_formats() | dict.fromkeys(archive.days.strays())).items():
        if format in ("claude-code", "codex", "gemini") and not _is_opaque(path):
            own = os.path.basename(path).removesuffix(".jsonl") in sessions
            if not (own or _holds(path, cues)):
                continue
        if _gives(archive, path, holds, format):
            found.append(path)
    return sorted(found + _history_files(archive, messages, found))


def _history_files(
    archive: ForgettableArchive, messages: Sequence[Message], found: list[str]
) -> list[str]:
    """Claude Code's prompt history gives no messages while their transcripts exist."""
    histories = [p for p, f in archive.source_formats().items() if f == "claude-code-history"]
    prompts = [m.text.strip() for m in messages if m.typed] if histories else []
    written = Redactor(prompts).written
    quoted = [b'"' + form + b'"' for form in written]
    return [path for path in histories if path not in found and _holds(path, quoted)]


def _is_opaque(path: str) -> bool:
    """Whether its text does not stand in its bytes as UTF-8."""
    if path.lower().endswith(_PACKED) or not os.path.isfile(path):
        return os.path.isdir(path) or os.path.isfile(path)
    with suppress(OSError), open(path, "rb") as file:
        return b"\0" in file.read(64)
    return False


def _gives(
    archive: ForgettableArchive,
    path: str,
    wanted: Callable[[SourceEvent], bool],
    format: str | None = None,
) -> bool:
    readable = os.path.isfile(path) or os.path.isdir(path)
    return readable and any(map(wanted, read(path, format=format, zone=archive.settings.zone)))


def _holds(path: str, forms: Sequence[bytes]) -> bool:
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
