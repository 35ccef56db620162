"""The checksummed file format shared by the facts snapshot and the fact embeddings."""

from zlib import crc32

from indexing.archive import files

_CHECKSUM_BYTES = 4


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
