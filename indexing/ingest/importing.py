"""`lmem import` of one path. Separate from write_session.py, which restoring a backup uses."""

import os

from indexing.archive.backup import is_backup
from indexing.ingest.upkeep import retry_recovery
from indexing.ingest.write_session import WriteSession
from indexing.sources import discovery
from indexing.sources.events import ReadProblem


def import_path(
    writer: WriteSession,
    path: str,
    format: str | None,
    passphrase: str | None = None,
    encoding: str | None = None,
) -> bool:
    """Import a whole file, folder, zip or backup. Return False if nothing in it was readable."""
    report = writer.report
    if not os.path.exists(path):
        report.problem(ReadProblem(path, None, "no such file or folder"))
        return False
    if is_backup(path):
        from indexing.ingest.merge import restore

        retry_recovery(writer.store.paths)  # it clears the alerts about what comes back
        return restore(writer, path, passphrase)
    unreadable = report.unreadable
    found = list(discovery.find_source_files(path, format))
    if not found:
        report.problem(ReadProblem(path, None, "holds no conversation files"))
    # An empty transcript is readable, though it gives no message.
    return writer.read(found, encoding=encoding) > 0 or report.unreadable == unreadable
