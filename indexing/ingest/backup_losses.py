"""Finding what an earlier backup holds and the archive has lost. Forgetting is no loss."""

import io
import os
from collections.abc import Iterator
from functools import cached_property
from typing import IO

from indexing.archive.alerts import read_alerts
from indexing.archive.backup import VerifiedBackup
from indexing.archive.backup_encryption import BackupError
from indexing.archive.day_files import DayFiles, day_of, scan_lines
from indexing.archive.journal import Journal, parse_event
from indexing.archive.paths import ArchivePaths
from indexing.forget.log import ForgetLog
from indexing.ingest import audit
from indexing.ingest.leave_out import LeaveOut
from indexing.message import SHARED, Message
from indexing.originals.store import OriginalStore, describe
from indexing.report import Progress
from indexing.settings import Settings

_LOSS_ALERTS = (audit.DAY, audit.JOURNAL, audit.MISSING, audit.ALTERED)


def find_losses(
    settings: Settings, path: str, passphrase: str | None, progress: Progress
) -> list[str]:
    """Describe what replacing the backup at `path` would destroy.

    If it cannot be opened, it may hold anything that the archive is known to have lost.
    """
    paths = ArchivePaths(settings.data_dir)
    try:
        with VerifiedBackup(path, passphrase, paths.root, progress) as backup:
            return list(dict.fromkeys(_Comparison(settings, paths).losses(backup, progress)))
    except BackupError:
        return [alert.text for kind in _LOSS_ALERTS for alert in read_alerts(paths, kind)]


class _Comparison:
    def __init__(self, settings: Settings, paths: ArchivePaths) -> None:
        self._paths = paths
        self._days = DayFiles(paths)
        self._log = ForgetLog(paths)
        self._leave_out = LeaveOut(settings)
        self._keeps_originals = settings.config.originals.enabled
        self._store = OriginalStore(paths)

    def losses(self, backup: VerifiedBackup, progress: Progress) -> Iterator[str]:
        for name, content in backup.journals.items():
            theirs = {event["event"] for event in map(parse_event, content.split(b"\n")) if event}
            if lost := theirs - {event["event"] for event in Journal(self._paths, name).read()}:
                yield f"journals/{name}.jsonl: {len(lost):,} of its events"
        done = 0
        for name, size, file in backup.members():
            progress("Comparing with the last backup", done, backup.size)
            done += size
            folder, _, base = name.partition("/")
            if folder == "main" and (lost_messages := self._lost_messages(base, file)):
                yield f"{base.removesuffix('.jsonl')}: {lost_messages:,} of the day's messages"
            elif folder == "blobs" and base not in self._log.blobs:
                if not os.path.exists(os.path.join(self._paths.blobs, base)):
                    yield f"the attachment {base}"
            elif folder == "originals" and (lost_path := self._lost_original(base, file)):
                yield f"the original of {lost_path}"

    def _lost_messages(self, name: str, file: IO[bytes]) -> int:
        day = day_of(name)
        stored = set() if day is None else set(map(hash, self._days.lines(day)))
        missing = [line for line in file if hash(line) not in stored]
        records = (record for _, record in scan_lines(missing) if isinstance(record, Message))
        return len({record.id for record in records if self._is_lost(record)})

    def _is_lost(self, record: Message) -> bool:
        if record.id in self._log or record.kind == SHARED or self._leave_out.message(record):
            return False
        return self._versions.isdisjoint({hash(record.id), hash((record.id, record.text))})

    @cached_property
    def _versions(self) -> set[int]:
        """Hashes of each stored id with its text, and of the ids that a later record replaced."""
        found = set()
        for day in self._days.stamps():
            for _, record in self._days.scan(day):
                if isinstance(record, Message):
                    found |= {hash((record.id, record.text)), hash(record.supersedes)}
        return found

    def _lost_original(self, name: str, file: IO[bytes]) -> str | None:
        ours = self._store.get(name)
        theirs = describe(io.BytesIO(file.read()))
        if not (theirs and self._keeps_originals) or (ours and ours.size >= theirs.size):
            return None
        if self._log.is_dropped(theirs) or self._leave_out.original(theirs):
            return None
        # A file can be moved, or replaced by a later generation.
        known = (theirs.source, os.path.basename(theirs.path)) in self._original_names
        return None if known and not ours else theirs.path

    @cached_property
    def _original_names(self) -> set[tuple[str, str]]:
        return {(o.source, os.path.basename(o.path)) for o in self._store.all()}
