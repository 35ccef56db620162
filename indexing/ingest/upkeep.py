"""When to merge conflict copies and attempt recovery. Every command asks, so this stays light."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from indexing.archive.alerts import clear_alert, read_alerts
from indexing.archive.checksums import SUFFIX, checksums_folder
from indexing.archive.conflicts import conflict_copies
from indexing.archive.paths import ArchivePaths
from indexing.ingest import audit, source_changes
from indexing.records import dumps
from indexing.settings import Settings
from indexing.sources.discovery import with_subagents

if TYPE_CHECKING:
    from indexing.ingest.write_session import WriteSession

_ATTEMPTED = "recovery.attempted"


def is_due(paths: ArchivePaths) -> bool:
    """Return True if there is a copy to merge, or damage that recovery has not been tried on."""
    return _has_copies(paths) or _is_recovery_due(paths)


def retry_recovery(paths: ArchivePaths) -> None:
    """Make recovery due again for all known damage."""
    audit.write_state(paths, _ATTEMPTED, b"")


@contextmanager
def around(writer: "WriteSession", settings: Settings) -> Iterator[None]:
    """Merge conflict copies before the block, and recover what can be after it."""
    paths = writer.store.paths
    if _has_copies(paths):
        from indexing.ingest.conflict_copies import merge_conflict_copies

        merge_conflict_copies(writer)
    yield
    unarchived = [alert.key.partition(":")[2] for alert in read_alerts(paths, audit.UNARCHIVED)]
    if unarchived := list(filter(os.path.exists, unarchived)):
        writer.sync(file for path in unarchived for file in with_subagents(path))
    writer.flush()
    for path in unarchived:
        if not source_changes.changed_sources(writer.store.index.catalog, with_subagents(path)):
            clear_alert(paths, f"{audit.UNARCHIVED}:{path}")
    writer.store.inventory.compact()
    audit.check_changed(paths)
    if _is_recovery_due(paths):
        from indexing.ingest.recovery import Recovery

        Recovery(writer, settings).run()
        audit.write_state(paths, _ATTEMPTED, _recoverable(paths))
    writer.store.settle()


def alert_vanished_requests(paths: ArchivePaths) -> None:
    """Raise an alert for each transcript that a hook left to be read, and that is now gone."""
    for transcript in set(source_changes.pending(paths).values()):
        if not os.path.exists(transcript):
            audit.alert_unarchived(paths, transcript, "it was deleted before its end was read")


def _has_copies(paths: ArchivePaths) -> bool:
    return bool(
        audit.day_copies(paths)
        or conflict_copies(paths.journals)
        or conflict_copies(checksums_folder(paths), SUFFIX)
    )


def _is_recovery_due(paths: ArchivePaths) -> bool:
    damage = _recoverable(paths)
    return bool(damage) and damage != audit.read_state(paths, _ATTEMPTED)


def _recoverable(paths: ArchivePaths) -> bytes:
    kinds = (f"{audit.DAY}:", f"{audit.MISSING}:", f"{audit.ALTERED}:")
    return b"".join(dumps(alert) for alert in read_alerts(paths) if alert.key.startswith(kinds))
