"""Whether the forget log has been fully applied. Kept light, since every command checks it."""

import os

from indexing.archive import files
from indexing.archive.paths import ArchivePaths
from indexing.message import make_id

FORGET_JOURNAL = "forgotten"
ALL_SESSIONS = b"*"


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


def has_unchecked_originals(paths: ArchivePaths) -> bool:
    """Return True if some originals may hold a forgotten message that no cut covers yet."""
    return os.path.exists(unchecked_file(paths))


def mark_unchecked(paths: ArchivePaths, session: str | None = None) -> None:
    """Record durably that one session's originals, or all, must be checked against the log."""
    files.append(unchecked_file(paths), b"%s\n" % session_tag(session))


def session_tag(session: str | None) -> bytes:
    """Return what stands for a session in the list of unchecked ones."""
    return ALL_SESSIONS if session is None else make_id(session).encode()


def unchecked_file(paths: ArchivePaths) -> str:
    return os.path.join(paths.state, "originals.unchecked")


def _journal_size(paths: ArchivePaths) -> bytes:
    try:
        return b"%d" % os.stat(os.path.join(paths.journals, f"{FORGET_JOURNAL}.jsonl")).st_size
    except FileNotFoundError:
        return b"0"
