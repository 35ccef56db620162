"""Making the archive's files agree with the journal of what was forgotten.

Records go last: until they do, a run that follows a crash can read from them what the words were.
"""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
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
from indexing.forget.status import FORGET_JOURNAL
from indexing.message import Message
from indexing.records import dumps


class _Survey(msgspec.Struct):
    places: list[tuple[int, int]] = []
    stale_days: set[int] = set()
    damaged_days: set[int] = set()
    blanked: list[Message] = []
    """Records that lose all their text, as they still stand."""
    blobs_in_use: set[str] = set()


def erase(
    layout: ArchivePaths,
    forgotten: ForgetLog,
    texts: Iterable[str],
    progress: Callable[[str, int, int], None],
) -> list[tuple[int, int]]:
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
            files.replace(os.path.realpath(days.path(day)), scrubbed(day))
    for day in survey.stale_days:
        files.replace(os.path.realpath(days.path(day)), scrubbed(day))
    return survey.places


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


def clear_state(layout: ArchivePaths) -> None:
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
    for path in files.listed(layout.journal_caches):
        files.remove(path)
    # Earlier releases kept these caches directly in index/.
    for path in files.listed(layout.index):
        if os.path.basename(path).startswith("facts"):
            files.remove(path)


def _survey(
    days: DayFiles, forgotten: ForgetLog, progress: Callable[[str, int, int], None]
) -> _Survey:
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
                survey.places.append((day, number))
            if kept is not record:
                survey.stale_days.add(day)
                if not kept.text:
                    survey.blanked.append(record)
    return survey


def _clear_leftovers(layout: ArchivePaths) -> None:
    for folder in (layout.days, layout.blobs, layout.journals, layout.torn):
        files.remove_temporaries(folder)
