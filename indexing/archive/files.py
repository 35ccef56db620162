"""Writing private files so that a crash or a full disk leaves them whole."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from indexing.errors import LmemError

TEMPORARY = ".tmp"
_BINARY = getattr(os, "O_BINARY", 0)


@contextmanager
def writing(path: str) -> Iterator[None]:
    """Report a failed write as an error that names the file."""
    try:
        yield
    except OSError as error:
        raise LmemError(f"cannot write {path}: {error.strerror or error}") from error


def make_folder(path: str) -> None:
    with writing(path):
        os.makedirs(path, mode=0o700, exist_ok=True)


def touch(path: str) -> None:
    with writing(path):
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))


def append(path: str, data: bytes) -> os.stat_result:
    """Add all of the data, durably, or none of it."""
    with writing(path):
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | _BINARY, 0o600)
        try:
            size = os.fstat(descriptor).st_size
            try:
                _write_all(descriptor, data)
                os.fsync(descriptor)
            except OSError:
                os.ftruncate(descriptor, size)
                raise
            return os.fstat(descriptor)
        finally:
            os.close(descriptor)


def replace(path: str, chunks: Iterable[bytes]) -> None:
    """Put a new file in place of the old one in a single step."""
    temporary = f"{path}.{os.getpid()}{TEMPORARY}"
    with writing(path):
        try:
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | _BINARY
            descriptor = os.open(temporary, flags, 0o600)
            try:
                for chunk in chunks:
                    _write_all(descriptor, chunk)
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
            os.replace(temporary, path)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(temporary)
        sync_folder(os.path.dirname(path) or ".")


def sync_folder(path: str) -> None:
    """Make new names in a folder durable. Windows and some network mounts cannot."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]
