"""Whether the journal of what was forgotten has been carried out. Every command asks."""

import os

from indexing.archive import files
from indexing.archive.layout import Layout

JOURNAL = "forgotten"


def is_unfinished(layout: Layout) -> bool:
    """Whether the journal has changed since it was last carried out."""
    try:
        with open(layout.forgetting_done, "rb") as file:
            return file.read() != _journal_size(layout)
    except FileNotFoundError:
        return _journal_size(layout) != b"0"


def mark_finished(layout: Layout) -> None:
    files.replace(layout.forgetting_done, [_journal_size(layout)])


def mark_unfinished(layout: Layout) -> None:
    files.remove(layout.forgetting_done)


def _journal_size(layout: Layout) -> bytes:
    try:
        return b"%d" % os.stat(os.path.join(layout.journals, f"{JOURNAL}.jsonl")).st_size
    except FileNotFoundError:
        return b"0"
