"""Atomic, durable writes of private files, safe against crashes and full disks."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import BinaryIO

from indexing.errors import LmemError

TEMPORARY = ".tmp"
RENAME_PAUSES = (0.01, 0.05, 0.1, 0.3, 0.5, 1, 2) if os.name == "nt" else ()
_BINARY = getattr(os, "O_BINARY", 0)
_MANY_FILES = 16
_FSYNC_THREADS = 8


class WriteError(LmemError):
    """A write failed, as on a full or read-only disk. Data stored earlier is intact."""


@contextmanager
def writing(path: str) -> Iterator[None]:
    """Turn an OSError in the block into a WriteError that names `path`."""
    try:
        yield
    except OSError as error:
        raise WriteError(f"cannot write {path}: {error.strerror or error}") from error


def make_folder(path: str) -> None:
    """Create a folder and its missing parents, all with mode 0700, unlike `os.makedirs`."""
    parent = os.path.dirname(path)
    if parent not in ("", path) and not os.path.exists(parent):
        make_folder(parent)
    with writing(path):
        os.makedirs(path, mode=0o700, exist_ok=True)


def touch(path: str) -> None:
    """Create an empty private file, unless it exists."""
    with writing(path):
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))


def append(path: str, data: bytes, *, durable: bool = True) -> os.stat_result:
    """Append all of the data or none of it. Unless `durable`, `sync_file` must follow."""
    with writing(path):
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | _BINARY, 0o600)
        try:
            size = os.fstat(descriptor).st_size
            try:
                _write_all(descriptor, data)
                if durable:
                    os.fsync(descriptor)
            except OSError:
                with suppress(OSError):  # then the next writer finds a torn line
                    os.ftruncate(descriptor, size)
                raise
            return os.fstat(descriptor)
        finally:
            os.close(descriptor)


def sync_file(path: str) -> None:
    """Flush a file to disk with fsync."""
    # Windows flushes only what is open for writing; elsewhere a copied-in file may be read-only.
    with writing(path), open(path, "ab" if os.name == "nt" else "rb", 0) as file:
        os.fsync(file.fileno())


def sync_files(paths: Sequence[str]) -> None:
    """Fsync files of one file system. Many are flushed by one syncfs first, or in threads."""
    if len(paths) < _MANY_FILES or _sync_file_system(paths[0]):
        for path in paths:
            sync_file(path)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_FSYNC_THREADS) as pool:
        list(pool.map(sync_file, paths))


def create_all(contents: Iterable[tuple[str, bytes]]) -> None:
    """Write new files, each of which gets its name only when it is whole and on disk."""
    paths: dict[str, str] = {}
    try:
        for path, data in contents:
            paths[temporary := path + TEMPORARY] = path
            append(temporary, data, durable=False)
        sync_files(list(paths))
        for temporary, path in paths.items():
            with writing(path):
                rename_over(temporary, path)
    except WriteError:
        for temporary in paths:
            with suppress(OSError):
                os.unlink(temporary)
        raise


def replace(path: str, chunks: Iterable[bytes]) -> None:
    """Replace a file's content atomically."""
    with replacing(path) as file:
        file.writelines(chunks)


@contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    """Yield a temporary file that is fsynced and renamed to `path` when the block ends."""
    temporary = f"{path}.{os.getpid()}{TEMPORARY}"
    with writing(path):
        try:
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | _BINARY
            with open(os.open(temporary, flags, 0o600), "wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            rename_over(temporary, path)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(temporary)
        sync_folder(os.path.dirname(path) or ".")


def rename_over(source: str, target: str) -> None:
    """Rename a file onto another. Windows refuses while a reader has either open, so retry."""
    for pause in RENAME_PAUSES:
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(pause)
    return os.replace(source, target)


def edit_lines(path: str, change: Callable[[bytes], bytes]) -> None:
    """Apply `change` to each line of a small file, and replace the file if any line changed."""
    with writing(path), open(path, "rb") as file:
        lines = file.readlines()
    if (changed := list(map(change, lines))) != lines:
        replace(os.path.realpath(path), changed)


def remove(path: str) -> None:
    """Delete a file if it exists."""
    with writing(path), suppress(FileNotFoundError):
        os.unlink(path)


def listed(folder: str) -> list[str]:
    """Return the sorted paths in a folder, or none if it does not exist."""
    prefix = os.path.join(folder, "")
    return [prefix + name for name in names_in(folder)]


def names_in(folder: str) -> list[str]:
    """Return the sorted names in a folder, or none if it does not exist."""
    try:
        return sorted(os.listdir(folder))
    except FileNotFoundError:
        return []


def remove_temporaries(folder: str, older_than: float = 0) -> None:
    """Delete temporary files left by killed processes, if `older_than` seconds old."""
    for path in listed(folder):
        with suppress(FileNotFoundError):
            if path.endswith(TEMPORARY) and not (older_than and age(path) < older_than):
                remove(path)


def age(path: str) -> float:
    """Return the seconds since a file was modified. A future mtime counts by its distance."""
    return abs(time.time() - os.stat(path).st_mtime)


def sync_folder(path: str) -> None:
    """Fsync a folder, so that new names in it are durable. Does nothing where unsupported."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _sync_file_system(path: str) -> bool:
    """Write out a Linux file system in one pass. Return False where that cannot be done.

    It only makes the fsyncs that follow cheap: not every file system reports its failures here.
    """
    with suppress(ImportError, OSError, AttributeError):
        if sys.platform == "linux":
            import ctypes

            with open(path, "rb", 0) as file:
                return not ctypes.CDLL(None).syncfs(file.fileno())
    return False


def _write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]
