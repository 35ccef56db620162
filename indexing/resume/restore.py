"""Putting deleted transcripts back. This is the only code that writes an assistant's sessions."""

import os
from collections.abc import Iterable

from indexing.archive import files
from indexing.archive.lock import FOREVER, locked
from indexing.archive.paths import ArchivePaths
from indexing.errors import LmemError
from indexing.originals.store import OriginalStore, is_safe_path
from indexing.resume.plan import ResumePlan, assistant_folder
from indexing.sources.registry import spec_for
from indexing.sources.spec import SourceSpec

_LOCK = "resume"
_PARTIAL = ".lmem-restoring"


def put_back(paths: ArchivePaths, plan: ResumePlan) -> list[str]:
    """Write a plan's missing files and return their paths. Never overwrites a file.

    They are dated now, so that the assistant's next clean-up spares them. Each appears whole or
    not at all, and a later call completes an interrupted one.
    """
    spec = spec_for(plan.source)
    if not (home := assistant_folder(spec)):
        return []
    partial = os.path.join(home, _PARTIAL)
    if not (plan.missing or os.path.lexists(partial)):
        return []
    targets = [(original, _target(home, original.path)) for original in plan.missing]
    store, written = OriginalStore(paths), []
    with locked(paths, _LOCK, FOREVER):
        files.remove(partial)  # left by a process that was killed
        for original, target in targets:
            created = _missing_folders(target)
            if not _create(target, store.chunks(original), partial):
                continue
            if plan.deleted and original is plan.missing[0] and not _is_discovered(spec, target):
                files.remove(target)
                for folder in created:
                    os.rmdir(folder)
                raise LmemError(f"{target} is not where {spec.assistant} keeps a session")
            written.append(target)
    return written


def _is_discovered(spec: SourceSpec, path: str) -> bool:
    found = spec.discover() if spec.discover else ()
    return os.path.normpath(path) in (os.path.normpath(file.path) for file in found)


def _target(home: str, path: str) -> str:
    """Return where an original belongs. Raises LmemError unless that is inside `home`."""
    target = os.path.join(home, *path.split("/"))
    inside = os.path.realpath(target).startswith(os.path.join(os.path.realpath(home), ""))
    if not (is_safe_path(path) and "/" in path and inside):
        raise LmemError(
            f"{target} leads outside the sessions in {home}, so nothing was put back; "
            "`lmem export --format original` gives the files back to copy by hand"
        )
    return target


def _missing_folders(path: str) -> list[str]:
    """Return the folders above a path that do not exist, innermost first."""
    found = []
    while not os.path.lexists(path := os.path.dirname(path)):
        found.append(path)
    return found


def _create(target: str, content: Iterable[bytes], partial: str) -> bool:
    """Write a new file atomically, by way of `partial`. Return False if the name is taken."""
    folder = os.path.dirname(target)
    files.make_folder(folder)
    try:
        with files.writing(target):
            with open(
                partial, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)
            ) as file:
                file.writelines(content)
                file.flush()
                os.fsync(file.fileno())
            try:
                os.link(partial, target)  # unlike a rename, it fails if the name is taken
            except OSError:
                if os.path.lexists(target):
                    return False
                os.rename(partial, target)  # a file system without hard links
    finally:
        files.remove(partial)
    files.sync_folder(folder)
    return True
