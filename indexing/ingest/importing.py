"""Importing a path that the person named."""

import os

from indexing.archive.backups import is_backup
from indexing.importers import homes
from indexing.importers.events import Problem
from indexing.ingest.writer import Writer


def import_path(
    writer: Writer, path: str, format: str | None, passphrase: str | None = None
) -> bool:
    """Read a file, folder, zip or backup from its beginning. False if it gave nothing readable."""
    report = writer.report
    if not os.path.exists(path):
        report.problem(Problem(path, None, "no such file or folder"))
        return False
    if is_backup(path):
        from indexing.ingest.restoring import restore

        return restore(writer, path, passphrase)
    unreadable = report.unreadable
    found = list(homes.under(path, format))
    if not found:
        report.problem(Problem(path, None, "holds no conversation files"))
    # An empty transcript is readable, though it gives no message.
    return writer.read(found) > 0 or report.unreadable == unreadable
