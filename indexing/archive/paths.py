"""The layout of the data folder, and its format version."""

import os
from contextlib import suppress

from indexing.archive import files
from indexing.errors import LmemError
from indexing.records import dumps, loads

# Format 2 added originals/, which the `forget` of an older lmem would not reach.
FORMAT = 2
# Part of the stored format: every release's `forget` deletes the files in index/ named like this.
_JOURNAL_CACHE_PREFIX = "facts"


class ArchivePaths:
    """The paths of the files and folders in one data folder."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.format_file = os.path.join(root, "format.json")
        self.days = os.path.join(root, "main")
        self.blobs = os.path.join(root, "blobs")
        self.originals = os.path.join(root, "originals")
        self.journals = os.path.join(root, "journals")
        self.torn = os.path.join(root, "torn")
        # Not in state/, which `forget` clears.
        self.repair_state = os.path.join(root, "repair.json")
        self.left_out_sessions = os.path.join(root, "left-out.txt")
        # index/ and state/ can be deleted without losing messages or journals.
        self.index = os.path.join(root, "index")
        self.state = os.path.join(root, "state")
        self.pending = os.path.join(self.state, "pending")
        self.spool = os.path.join(self.state, "piped")
        self.unpacked = os.path.join(self.state, "unpacked")
        self.query_history = os.path.join(self.state, "queries.jsonl")
        self.hook_log = os.path.join(self.state, "hook.log")
        self.forgetting_done = os.path.join(self.state, "forgotten.done")

    def lock_file(self, name: str) -> str:
        return os.path.join(self.root, f".{name}.lock")

    def journal_cache(self, name: str) -> str:
        """Return the path for a cache that is derived from the journals. `forget` deletes it."""
        return os.path.join(self.index, f"{_JOURNAL_CACHE_PREFIX}.{name}")

    def journal_caches(self) -> list[str]:
        """Return the existing journal caches, with their temporary files."""
        prefix = os.path.join(self.index, _JOURNAL_CACHE_PREFIX)
        return [path for path in files.listed(self.index) if path.startswith(prefix)]

    def read_only(self) -> bool:
        """Return True if the archive exists and its folder is not writable."""
        return os.path.isdir(self.days) and not os.access(self.root, os.W_OK)

    def prepare(self) -> None:
        """Create missing folders. Raise LmemError if the archive is in a newer format."""
        if os.path.exists(self.format_file):
            self.format()
        elif not self.read_only():
            files.make_folder(self.root)
            with suppress(OSError):  # a folder already in use keeps its mode
                if not os.listdir(self.root):
                    os.chmod(self.root, 0o700)
            self.write_format()
        for folder in (self.days, self.index, self.state):
            if not (os.path.isdir(folder) or self.read_only()):
                files.make_folder(folder)

    def write_format(self) -> None:
        """Record the current format, after which an older lmem refuses the archive."""
        files.replace(self.format_file, [dumps({"format": FORMAT}), b"\n"])

    def format(self) -> int:
        """Return the archive's format. Raise LmemError if it is newer or unreadable."""
        try:
            with open(self.format_file, "rb") as file:
                version = int(loads(file.read())["format"])
        except OSError as error:
            raise LmemError(f"cannot read {self.format_file}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError, OverflowError):
            raise LmemError(
                f'{self.format_file} is damaged; it should read {{"format": {FORMAT}}}'
            ) from None
        if version > FORMAT:
            raise LmemError(
                f"{self.root} is in archive format {version}, and this lmem reads up to {FORMAT}; "
                "upgrade lmem"
            )
        return version


def store_blob(paths: ArchivePaths, name: str, data: bytes) -> None:
    """Store an attachment under its content-addressed name, unless it exists."""
    path = os.path.join(paths.blobs, name)
    if not os.path.exists(path):
        files.make_folder(paths.blobs)
        files.replace(path, [data])
