"""Verifying the content of attachments and originals. It reads them all, so it is slow."""

import os
from contextlib import suppress
from hashlib import file_digest

from indexing.archive import files
from indexing.archive.inventory import ACCEPTED, FileInventory
from indexing.archive.paths import ArchivePaths
from indexing.originals.frames import DamagedOriginalError
from indexing.originals.store import OriginalStore
from indexing.report import Progress, no_progress

_HASH_LENGTH = 64


def altered_files(paths: ArchivePaths, progress: Progress = no_progress) -> list[str]:
    """Return the inventory names of the files that do not hold what was written to them."""
    sizes, store = FileInventory(paths).read(), OriginalStore(paths)
    altered = [
        f"blobs/{os.path.basename(path)}"
        for path in files.listed(paths.blobs)
        if not blob_is_sound(path)
    ]
    names = store.names()
    for done, name in enumerate(names):
        progress("Checking originals", done, len(names))
        # The second look is for a file that a writer rewrote during the first.
        if not (
            _original_is_sound(store, name, sizes)
            or _original_is_sound(store, name, FileInventory(paths).read())
        ):
            altered.append(f"originals/{name}")
    return [name for name in altered if sizes.get(name) != ACCEPTED]


def blob_is_sound(path: str) -> bool:
    """Return False for an attachment that exists and does not match the hash in its name."""
    expected = os.path.basename(path).partition(".")[0]
    if len(expected) != _HASH_LENGTH or path.endswith(files.TEMPORARY):
        return True  # not an attachment
    with suppress(OSError), open(path, "rb") as file:
        return file_digest(file, "sha256").hexdigest() == expected
    return not os.path.exists(path)


def _original_is_sound(store: OriginalStore, name: str, sizes: dict[str, int]) -> bool:
    """Return True if an original decompresses to its checksum, and has not been cut short."""
    with suppress(DamagedOriginalError, OSError):
        if original := store.get(name):
            return sum(map(len, store.chunks(original))) >= sizes.get(f"originals/{name}", 0)
    return not os.path.exists(store.location(name))
