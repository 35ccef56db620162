"""The hook's error log, shown by `lmem doctor`: one JSON line per error, never prompt text."""

import os
import traceback
from datetime import UTC, datetime

import platformdirs

from indexing.archive import files
from indexing.clock import stamp
from indexing.errors import LmemError
from indexing.facade.maintenance import hook_log_path
from indexing.memory import describe_error, dumps, is_storage_error

MAX_LOG_BYTES = 64_000


def log_error(data_dir: str | None, event: str, error: BaseException) -> None:
    """Append an error to the log. Loads no settings, since that may be what failed."""
    root = data_dir or os.environ.get("LMEM_DATA_DIR")
    root = os.path.expanduser(root or platformdirs.user_data_dir("lmem", appauthor=False))
    path = hook_log_path(root)
    record = {
        "ts": stamp(datetime.now(UTC)),
        "event": event,
        "error": _safe_description(error)[:500],
    }
    files.make_folder(root)
    files.make_folder(os.path.dirname(path))
    if files.append(path, dumps(record) + b"\n").st_size > MAX_LOG_BYTES:
        with open(path, "rb") as file:
            file.seek(-MAX_LOG_BYTES // 2, os.SEEK_END)
            newest = file.readlines()[1:]
        files.replace(path, newest)


def _safe_description(error: BaseException) -> str:
    if isinstance(error, LmemError) or is_storage_error(error):
        return describe_error(error)
    # Any other message may quote what was being read, so only its location is kept.
    frames = traceback.extract_tb(error.__traceback__)[-1:]
    where = "".join(f" at {os.path.basename(p.filename)}:{p.lineno}" for p in frames)
    return f"unexpected {type(error).__name__}{where}"
