"""Making the archive's files agree with the journal of what was forgotten.

Records go last: until they do, a run that follows a crash can read from them what the words were.
"""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

import msgspec

from indexing.archive import files
from indexing.archive.day_files import DayFiles
from indexing.archive.journal import Journal, journal_names
from indexing.archive.lock import SPOOL, locked
from indexing.archive.paths import ArchivePaths
from indexing.errors import BusyError
from indexing.forget.log import ForgetLog, scrub_event
from indexing.forget.redaction import Redactor, strings
from indexing.forget.status import FORGET_JOURNAL, mark_finished
from indexing.index.keys import make_key
from indexing.index.writer import IndexWriter
from indexing.message import Message
from indexing.records import dumps
from indexing.report import Progress


class _Survey(msgspec.Struct):
    keys: list[int] = []
    stale_days: set[int] = set()
    damaged_days: set[int] = set()
    blanked: list[Message] = []
    """Records that lose all their text, as they still stand."""
    blobs_in_use: set[str] = set()


def erase(
    layout: ArchivePaths,
    forgotten: ForgetLog,
    index: IndexWriter,
    texts: Sequence[str] | None,
    *,
    reindex: Callable[[], object],
    purge: Callable[[list[int]], None],
    progress: Progress,
) -> None:
    """Apply the forget log to everything that lmem wrote. Needs the writer's lock.

    `texts` are also removed outside records; they are None when an interrupted forget is resumed.
    `reindex` fills the emptied index, and `purge` removes message keys from other indexes.
    """
    index.wait()
    forgotten.reload()
    cursors = []
    # A cursor can hold a project's name, so it is kept only if it can be checked.
    if texts is not None:
        needle, valid = Redactor(texts), index.valid_cursors()
        cursors = [row for row in valid if not needle.in_bytes(row.path + (row.state or b""))]
    keys = _erase_from_archive(layout, forgotten, texts or (), progress)
    # Deleted rows linger in SQLite's free pages and FTS5's segments, so the file is replaced.
    index.reset(cursors)
    _clear_state(layout)
    reindex()
    purge(keys)
    mark_finished(layout)


def _erase_from_archive(
    layout: ArchivePaths,
    forgotten: ForgetLog,
    texts: Iterable[str],
    progress: Progress,
) -> list[int]:
    """Needs the writer's lock. Returns the day and line of every forgotten record."""
    days = DayFiles(layout)
    survey = _survey(days, forgotten, progress)
    needle = Redactor({*texts, *forgotten.removed})

    def scrub_damaged(line: bytes) -> bytes:
        for message in survey.blanked:
            # A line cut short has lost its id, but its time comes first.
            if any(dumps(name) in line for name in (message.ts, message.id)):
                words = [text for text in strings(message.extra) if len(text) >= 8]
                line = Redactor([message.text, *words]).scrub_damaged(line)
        return needle.scrub_damaged(line)

    def scrubbed(day: int) -> Iterator[bytes]:
        for line, record in days.scan(day):
            if not isinstance(record, Message):
                yield scrub_damaged(line)
            else:
                kept = forgotten.apply(record)
                yield line if kept is record else dumps(kept) + b"\n"

    _clear_leftovers(layout)
    blanked = {message.id for message in survey.blanked}
    _scrub_journals(layout, forgotten, needle, blanked, scrub_damaged)
    for path in files.listed(layout.torn):
        files.edit_lines(path, scrub_damaged)
    unused = forgotten.blobs.union(*(m.blobs for m in survey.blanked)) - survey.blobs_in_use
    for path in files.listed(layout.blobs):
        if os.path.basename(path) in unused:
            files.remove(path)
    for day in survey.damaged_days - survey.stale_days:
        if any(not isinstance(r, Message) and scrub_damaged(x) != x for x, r in days.scan(day)):
            days.rewrite(day, scrubbed(day))
    for day in survey.stale_days:
        days.rewrite(day, scrubbed(day))
    return survey.keys


def _scrub_journals(
    layout: ArchivePaths,
    forgotten: ForgetLog,
    needle: Redactor,
    blanked: set[str],
    scrub_damaged: Callable[[bytes], bytes],
) -> None:
    def blank(source: object) -> bool:
        return isinstance(source, str) and (source in blanked or forgotten.wholly(source))

    for name in journal_names(layout):
        if name != FORGET_JOURNAL:
            Journal(layout, name).edit(
                lambda event: scrub_event(event, needle, blank(event.get("message_id"))),
                scrub_damaged,
            )


def _clear_state(layout: ArchivePaths) -> None:
    """Past queries, logs and caches can quote anything, and nothing depends on them."""
    clear_caches(layout)
    # Copies in use are deleted by their reader, who may be restoring a backup that forgets.
    with suppress(BusyError), locked(layout, SPOOL):
        for path in files.listed(layout.spool):
            files.remove(path)
    for path in files.listed(layout.state):
        if path in (layout.pending, layout.spool):
            continue
        if os.path.isdir(path) and not os.path.islink(path):
            with files.writing(path):
                shutil.rmtree(path)
        else:
            files.remove(path)


def clear_caches(layout: ArchivePaths) -> None:
    """Delete what is derived from the journals."""
    for path in layout.journal_caches():
        files.remove(path)


def _survey(days: DayFiles, forgotten: ForgetLog, progress: Progress) -> _Survey:
    survey, every_day = _Survey(), days.stamps()
    for done, day in enumerate(every_day):
        progress("Forgetting", done, len(every_day))
        for number, (line, record) in enumerate(days.scan(day)):
            if not isinstance(record, Message):
                if line.strip():
                    survey.damaged_days.add(day)
                continue
            kept = forgotten.apply(record)
            survey.blobs_in_use.update(kept.blobs)
            if kept.forgotten:
                survey.keys.append(make_key(day, number))
            if kept is not record:
                survey.stale_days.add(day)
                if not kept.text:
                    survey.blanked.append(record)
    return survey


def _clear_leftovers(layout: ArchivePaths) -> None:
    for folder in (layout.days, layout.blobs, layout.journals, layout.torn):
        files.remove_temporaries(folder)
