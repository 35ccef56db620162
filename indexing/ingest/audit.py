"""Comparing the archive with what lmem recorded of it, and raising or clearing the alerts.

Every command calls `check_changed`, so this module stays light.
"""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress

from indexing.archive import files
from indexing.archive.alerts import Alert, clear_alert, raise_alert, read_alerts
from indexing.archive.checksums import (
    BLANKED,
    LineChecksums,
    LineSum,
    checksummed_names,
    line_crc,
    lost_lines,
)
from indexing.archive.conflicts import conflict_copies, copied_name
from indexing.archive.day_files import DayFiles, day_name, day_of
from indexing.archive.inventory import FileInventory
from indexing.archive.journal import JOURNAL_LOCK, Journal, journal_names
from indexing.archive.lock import locked
from indexing.archive.paths import ArchivePaths
from indexing.errors import BusyError
from indexing.forget.status import is_unfinished
from indexing.message import SHARED, Message

DAY, JOURNAL, MISSING, ALTERED, UNARCHIVED = "day", "journal", "missing", "altered", "unarchived"
"""The kinds of alert raised here. The subject of MISSING and ALTERED is one of `STORES`."""
STORES = {"blobs": "attachment", "originals": "original"}
FIX = "Run `lmem doctor --repair` or import a backup; `lmem doctor --accept` keeps it as it is."
ANY_SHARED = 1
"""Stands for the id of every `shared` record, which depends on how messages were batched."""


def record_sum(message: Message, hashed: int, line: bytes) -> LineSum:
    """Return the checksum of a day file's line, given its message and that message's id hash."""
    cuts = 0
    if message.forgotten:
        from indexing.forget.record_cuts import APPLIED_CUTS

        applied = (message.extra or {}).get(APPLIED_CUTS)
        count = len(applied) if isinstance(applied, list) else 0
        cuts = min(1 + count, BLANKED) if message.text or message.extra else BLANKED
    return ANY_SHARED if message.kind == SHARED else hashed, line_crc(line), cuts


def day_checksums(paths: ArchivePaths, day: int) -> LineChecksums:
    return LineChecksums(paths, _day_stem(day))


def checksummed_days(paths: ArchivePaths) -> set[int]:
    """Return the days that lmem has stored lines in, whether or not their files still exist."""
    return {
        day for name in checksummed_names(paths) if (day := day_of(f"{name}.jsonl")) is not None
    }


def damaged_days(paths: ArchivePaths) -> set[int]:
    """Return the days that have an alert."""
    names = (alert.key.partition(":")[2] for alert in read_alerts(paths, DAY))
    return {day for name in names if (day := day_of(f"{name}.jsonl")) is not None}


def day_copies(paths: ArchivePaths) -> dict[str, int]:
    """Return the conflict copies of day files: by path, the day."""
    days = {path: day_of(f"{name}.jsonl") for path, name in conflict_copies(paths.days).items()}
    return {path: day for path, day in days.items() if day is not None}


def check_day(
    paths: ArchivePaths, day: int, present: set[LineSum], settled: Collection[int] = ()
) -> set[LineSum]:
    """Check a day's lines, update its checksums and alert, and return the lost lines.

    Needs the writer's lock. See `LineChecksums.reconcile` for `settled`.
    """
    lost = day_checksums(paths, day).reconcile(present, settled)
    alert_day(paths, day, len(lost))
    return lost


def alert_day(paths: ArchivePaths, day: int, lost: int) -> Alert | None:
    """Raise the alert for a day that lost this many lines, or clear it."""
    return _alert_lines(paths, f"{DAY}:{_day_stem(day)}", DayFiles(paths).path(day), lost)


def check_journals(paths: ArchivePaths, *, accept: bool = False, wait: float = 1) -> None:
    """Check every journal, and update its checksums and alert. `accept` writes off the losses."""
    if journals := _journals(paths):
        with locked(paths, JOURNAL_LOCK, wait):
            for name, journal in journals.items():
                settled = {entry[0] for entry in journal.checksums.read()} if accept else ()
                lost = journal.checksums.reconcile(journal.line_sums(), settled)
                _alert_lines(paths, f"{JOURNAL}:{name}", journal.path, len(lost))


def alert_journals(paths: ArchivePaths) -> list[Alert | None]:
    """Raise or clear each journal's alert, changing nothing else."""
    alerts = []
    for name, journal in _journals(paths).items():
        lost = lost_lines(journal.checksums.read(), journal.line_sums())
        alerts.append(_alert_lines(paths, f"{JOURNAL}:{name}", journal.path, len(lost)))
    return alerts


def missing_files(paths: ArchivePaths) -> list[str]:
    """Return the attachments and originals that were stored and are gone, as in the inventory."""
    inventory = FileInventory(paths)
    unlisted = set(inventory.read())
    for folder in {name.rpartition("/")[0] for name in unlisted}:
        with suppress(OSError):  # a listing costs a tenth of looking for each file
            unlisted.difference_update(f"{folder}/{n}" for n in os.listdir(located(paths, folder)))
    gone = [name for name in unlisted if not os.path.exists(located(paths, name))]
    if not gone or is_unfinished(paths):
        return []
    from indexing.forget.log import ForgetLog

    # A writer strikes a file off before it deletes it, so a second look settles any race.
    sizes = inventory.read()
    expected = sizes.keys() - {f"blobs/{name}" for name in ForgetLog(paths).blobs}
    return sorted(expected.intersection(gone) - stored_again(sizes, gone))


def stored_again(sizes: dict[str, int], damaged: Iterable[str]) -> set[str]:
    """Return the damaged originals that a later, sound one replaces, given the inventory.

    That one has the same path and beginning, which its name shows, and is at least as long.
    """
    damaged, found = set(damaged), set()
    later: dict[str, int] = {}
    for name, size in reversed(sizes.items()):
        stem = name.rpartition("-")[0]
        if name not in damaged:
            later[stem] = max(size, later.get(stem, 0))
        elif name.startswith("originals/") and stem in later and later[stem] >= size:
            found.add(name)
    return found


def located(paths: ArchivePaths, name: str) -> str:
    """Return the path on disk of a name in the inventory."""
    return os.path.join(paths.root, *name.split("/"))


def alert_files(paths: ArchivePaths, kind: str, names: Iterable[str]) -> list[Alert]:
    """Raise or clear the MISSING or ALTERED alerts, given all files that are in that state."""
    names, alerts = sorted(names), []
    for folder, noun in STORES.items():
        if found := [name for name in names if name.startswith(f"{folder}/")]:
            state = "gone" if kind == MISSING else "not as it was written"
            more = f", like {len(found) - 1:,} more" if found[1:] else ""
            text = f"The {noun} {located(paths, found[0])} is {state}{more}."
            alerts.append(raise_alert(paths, f"{kind}:{folder}", text, FIX))
        else:
            clear_alert(paths, f"{kind}:{folder}")
    return alerts


def alert_unarchived(paths: ArchivePaths, transcript: str, reason: str) -> None:
    """Raise the alert for a transcript that a hook could not archive."""
    fix = "Run `lmem sync`; if the file is gone for good, `lmem doctor --accept`."
    text = f"lmem could not archive all of {transcript}: {reason}."
    raise_alert(paths, f"{UNARCHIVED}:{transcript}", text, fix)


def check_changed(paths: ArchivePaths) -> None:
    """Check the journals, and look for missing files, if either changed since the last time."""
    journals = [paths.journals, *files.listed(paths.journals)]
    stores = [paths.blobs, paths.originals, *_subfolders(paths.originals)]
    with suppress(files.WriteError, BusyError):  # the next command tries again
        if (stamp := _stamp(journals)) != read_state(paths, "journals.checked"):
            check_journals(paths, wait=0)
            write_state(paths, "journals.checked", stamp)
        if (stamp := _stamp(stores)) != read_state(paths, "files.checked"):
            alert_files(paths, MISSING, missing_files(paths))
            write_state(paths, "files.checked", stamp)


def read_state(paths: ArchivePaths, name: str) -> bytes:
    """Return a small file of state/, or nothing if there is none."""
    with suppress(OSError), open(os.path.join(paths.state, name), "rb") as file:
        return file.read()
    return b""


def write_state(paths: ArchivePaths, name: str, content: bytes) -> None:
    """Write a small file of state/, without fsync: losing it only repeats a check."""
    path = os.path.join(paths.state, name)
    files.remove(path)
    files.append(path, content, durable=False)


def _journals(paths: ArchivePaths) -> dict[str, Journal]:
    """Return the journals that exist or once did, by name."""
    return {
        name: Journal(paths, name)
        for name in sorted({*journal_names(paths), *checksummed_names(paths)})
        if day_of(f"{name}.jsonl") is None and not copied_name(name)
    }


def _alert_lines(paths: ArchivePaths, key: str, path: str, lost: int) -> Alert | None:
    if not lost:
        clear_alert(paths, key)
        return None
    count = f"{lost:,} line" + "s" * (lost != 1)
    if os.path.exists(path):
        text = f"{path} is not as it was written: {count} lost or altered."
    else:
        text = f"{path} is gone, with {count}."
    return raise_alert(paths, key, text, FIX)


def _day_stem(day: int) -> str:
    return day_name(day).removesuffix(".jsonl")


def _subfolders(folder: str) -> list[str]:
    return [path for path in files.listed(folder) if os.path.isdir(path)]


def _stamp(names: list[str]) -> bytes:
    found = []
    for name in names:
        with suppress(FileNotFoundError):
            status = os.stat(name)
            found.append((status.st_size, status.st_mtime_ns))
    return repr(found).encode()
