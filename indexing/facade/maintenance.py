"""`memory.maintenance`: reindexing, embedding, backups and health checks."""

import os
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import IO, TYPE_CHECKING

from indexing.archive import files
from indexing.archive.alerts import Alert, read_alerts
from indexing.archive.lock import FOREVER, locked
from indexing.archive.paths import ArchivePaths
from indexing.doctor.findings import DoctorFinding
from indexing.facade.base import MemoryArea
from indexing.index import database
from indexing.index.catalog import ArchiveScope
from indexing.report import Progress, SyncReport, no_progress

if TYPE_CHECKING:
    from indexing.archive.backup import BackupCounts

__all__ = ["Alert", "DoctorFinding", "MaintenanceApi", "hook_log_path", "is_backup"]


class MaintenanceApi(MemoryArea):
    """Keeps the index and the vectors up to date, writes backups and checks for damage."""

    def has_index(self) -> bool:
        return os.path.exists(database.index_path(self._archive.layout))

    def has_day_files(self) -> bool:
        """Return True if any message is stored, whether or not it is indexed yet."""
        return any(size for size, _ in self._archive.days.stamps().values())

    def indexed_count(self) -> int:
        """Return the number of messages in the index."""
        return self._run(lambda archive: archive.catalog.count(ArchiveScope()))

    def reindex(self, *, rebuild: bool = False, progress: Progress = no_progress) -> SyncReport:
        """Bring the index up to date with the day files, or with `rebuild` build it anew."""
        return self._archive.reindex(rebuild=rebuild, progress=progress)

    def unembedded_count(self) -> int:
        """Return how many messages still need an embedding."""
        from indexing.embeddings.backfill import pending_count

        return pending_count(self._archive)

    def embed(
        self,
        *,
        progress: Progress = no_progress,
        wait: bool = False,
        stop: Callable[[], bool] | None = None,
    ) -> int:
        """Embed the messages that have no vector yet. `wait` waits for another embedder."""
        from indexing.embeddings.backfill import embed_pending

        return embed_pending(self._archive, progress=progress, wait=wait, stop=stop)

    def backup(
        self,
        open_output: Callable[[], AbstractContextManager[IO[bytes]]],
        passphrase: str | None = None,
        progress: Progress = no_progress,
    ) -> "BackupCounts":
        """Write a backup of the whole archive. The output is opened once no writer is active."""
        from indexing.archive.backup import write_backup

        with ExitStack() as stack:
            # A full or read-only disk refuses the lock file, and is when a backup matters most.
            with suppress(files.WriteError):
                stack.enter_context(locked(self._archive.layout, wait=FOREVER))
            output = stack.enter_context(open_output())
            return write_backup(self._archive.layout, output, passphrase, progress)

    def alerts(self) -> list[Alert]:
        """Return what lmem could not archive, or found lost or altered, and is not yet resolved."""
        return read_alerts(self._archive.layout)

    def alert_report(self) -> SyncReport:
        """Return a report that has only the notes about alerts, as every sync report does."""
        return self._archive.with_alerts(SyncReport())

    def repair(self, progress: Progress = no_progress) -> SyncReport:
        """Look for damage everywhere, and restore what the originals or the sources still hold."""
        from indexing.doctor.archive_checks import check_archive
        from indexing.ingest.upkeep import retry_recovery

        findings = check_archive(self._archive, progress)
        retry_recovery(self._archive.layout)
        rebuild = any(finding.level == "damage" for finding in findings)
        return self.reindex(rebuild=rebuild, progress=progress)

    def accept_damage(self, progress: Progress = no_progress) -> list[Alert]:
        """Take the archive as it now is to be right. Returns the alerts that this clears."""
        from indexing.doctor.archive_checks import check_archive
        from indexing.ingest.recovery import accept_damage

        check_archive(self._archive, progress)
        alerts = self.alerts()
        self._archive.write(accept_damage, progress=progress)
        return alerts

    def check(
        self, *, hooked: Collection[str], progress: Progress = no_progress
    ) -> list[DoctorFinding]:
        """Check the archive, index, sources and model, and repair nothing.

        `hooked` names the assistants whose hooks archive into this data folder.
        """
        from indexing.doctor.archive_checks import check_archive
        from indexing.doctor.source_checks import check_model, check_sources

        return [
            *check_archive(self._archive, progress),
            *check_sources(self._archive, hooked=hooked),
            *check_model(self._archive),
        ]


def is_backup(path: str) -> bool:
    """Return True if the file is an lmem backup, encrypted or not."""
    from indexing.archive import backup

    return backup.is_backup(path)


def hook_log_path(data_dir: str) -> str:
    """Return the path of the hook's error log. Needs no settings, which may be what failed."""
    return ArchivePaths(data_dir).hook_log
