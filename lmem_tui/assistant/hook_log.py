"""The hook's log, which `lmem doctor` shows: one JSON line a fault, and no words of a prompt."""

import os
import traceback
from datetime import UTC, datetime

import apsw
import platformdirs

from indexing.archive import files
from indexing.archive.paths import ArchivePaths
from indexing.clock import stamp
from indexing.errors import LmemError
from indexing.records import dumps
from lmem_tui.cli.output import describe

MAX_LOG_BYTES = 64_000


def log_fault(data_dir: str | None, event: str, error: BaseException) -> None:
    """Finds the data folder by itself, since the fault may be that the settings do not load."""
    root = data_dir or os.environ.get("LMEM_DATA_DIR")
    layout = ArchivePaths(
        os.path.expanduser(root or platformdirs.user_data_dir("lmem", appauthor=False))
    )
    fault = {"ts": stamp(datetime.now(UTC)), "event": event, "error": _wording(error)[:500]}
    files.make_folder(layout.root)
    files.make_folder(layout.state)
    if files.append(layout.hook_log, dumps(fault) + b"\n").st_size > MAX_LOG_BYTES:
        with open(layout.hook_log, "rb") as file:
            file.seek(-MAX_LOG_BYTES // 2, os.SEEK_END)
            newest = file.readlines()[1:]
        files.replace(layout.hook_log, newest)


def _wording(error: BaseException) -> str:
    if isinstance(error, LmemError | OSError | apsw.FullError | apsw.IOError):
        return describe(error)
    # Any other message may quote what was being read, so only its place is kept.
    places = traceback.extract_tb(error.__traceback__)[-1:]
    where = "".join(f" at {os.path.basename(p.filename)}:{p.lineno}" for p in places)
    return f"unexpected {type(error).__name__}{where}"
