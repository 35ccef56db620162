"""Cache files derived from the facts journal. Any of them can be deleted."""

import os
from zlib import crc32

from indexing.archive import files
from indexing.archive.paths import ArchivePaths

_CHECKSUM_BYTES = 4


def cache_path(paths: ArchivePaths, name: str) -> str:
    """Return a cache file's path. `forget` deletes these files by their prefix, "facts"."""
    return os.path.join(paths.index, f"facts.{name}")


def read_checksummed(path: str) -> bytes | None:
    """Return what `write_checksummed` stored, or None if the file is unreadable or corrupt."""
    try:
        with open(path, "rb") as file:
            checksum, body = file.read(_CHECKSUM_BYTES), file.read()
    except OSError:
        return None
    return body if checksum == _checksum(body) else None


def write_checksummed(path: str, body: bytes) -> None:
    """Replace the file atomically with the body, preceded by its CRC-32."""
    files.replace(path, [_checksum(body), body])


def _checksum(body: bytes) -> bytes:
    return crc32(body).to_bytes(_CHECKSUM_BYTES)
