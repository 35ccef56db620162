"""Whether the forget log has been fully applied. Kept light, since every command checks it."""

import os

from indexing.archive import files
from indexing.archive.paths import ArchivePaths

FORGET_JOURNAL = "forgotten"


def is_unfinished(paths: ArchivePaths) -> bool:
    """Return True if the forget log has changed since it was last applied."""
    try:
        with open(paths.forgetting_done, "rb") as file:
            return file.read() != _journal_size(paths)
    except FileNotFoundError:
        return _journal_size(paths) != b"0"


def mark_finished(paths: ArchivePaths) -> None:
    """Record that the forget log is applied up to its current size."""
    files.replace(paths.forgetting_done, [_journal_size(paths)])


def mark_unfinished(paths: ArchivePaths) -> None:
    """Make the next writer apply the forget log again."""
    files.remove(paths.forgetting_done)


def _journal_size(paths: ArchivePaths) -> bytes:
    try:
        return b"%d" % os.stat(os.path.join(paths.journals, f"{FORGET_JOURNAL}.jsonl")).st_size
    except FileNotFoundError:
        return b"0"
