"""Whether the journal of what was forgotten has been carried out. Every command asks."""

import os

from indexing.archive import files
from indexing.archive.paths import ArchivePaths

FORGET_JOURNAL = "forgotten"


def is_unfinished(layout: ArchivePaths) -> bool:
    """Whether the journal has changed since it was last carried out."""
    try:
        with open(layout.forgetting_done, "rb") as file:
            return file.read() != _journal_size(layout)
    except FileNotFoundError:
        return _journal_size(layout) != b"0"


def mark_finished(layout: ArchivePaths) -> None:
    files.replace(layout.forgetting_done, [_journal_size(layout)])


def mark_unfinished(layout: ArchivePaths) -> None:
    files.remove(layout.forgetting_done)


def _journal_size(layout: ArchivePaths) -> bytes:
    try:
        return b"%d" % os.stat(os.path.join(layout.journals, f"{FORGET_JOURNAL}.jsonl")).st_size
    except FileNotFoundError:
        return b"0"
