"""Writing and verifying backups: a tar.gz that ends in its checksums, optionally in age."""

import io
import os
import re
import zlib
from collections.abc import Callable, Iterator
from hashlib import sha256
from typing import IO

import msgspec

from indexing.archive import files
from indexing.archive.backup_encryption import (
    AGE_MAGIC,
    BackupError,
    decrypt,
    encrypt_with_passphrase,
    needs_passphrase,
)
from indexing.archive.paths import FORMAT, ArchivePaths
from indexing.errors import LmemError
from indexing.records import dumps, loads

_FOLDER = "lmem-backup/"
_FORMAT_FILE, _CHECKSUM_FILE = "format.json", "SHA256SUMS"
_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK = 1 << 20
_MEMBER_NAME = (
    r"(?:journals|blobs|main|torn|originals/\w[\w.-]*)/[^/\\:\x00-\x1f.][^/\\:\x00-\x1f]*"
)
MAX_UNPACKED_BYTES = 256 << 30


class BackupCounts(msgspec.Struct, frozen=True):
    """The number of day files, attachments and originals in a backup."""

    days: int
    blobs: int
    originals: int


def write_backup(
    paths: ArchivePaths,
    output: IO[bytes],
    passphrase: str | None,
    progress: Callable[[str, int, int], None],
) -> BackupCounts:
    """Write a backup of the archive to `output`. Needs the writer's lock.

    A plain backup is streamed. An encrypted one is held in memory, compressed.
    """
    if passphrase is None:
        return _pack(paths, output, progress)
    packed = io.BytesIO()
    written = _pack(paths, packed, progress)
    output.write(encrypt_with_passphrase(packed.getvalue(), passphrase))
    return written


def is_encrypted(path: str) -> bool:
    """Return True if the file is an age file that needs a passphrase."""
    return needs_passphrase(_read_head(path))


def is_backup(path: str) -> bool:
    """Return True if the file begins like a backup, plain or encrypted."""
    head = _read_head(path)
    if head.startswith(_GZIP_MAGIC):
        try:
            head = zlib.decompressobj(wbits=31).decompress(head, 100)
        except zlib.error:
            return False
    return head.startswith((*AGE_MAGIC, (_FOLDER + _FORMAT_FILE).encode()))


class VerifiedBackup:
    """A backup whose checksums have all been verified; the constructor raises BackupError if not.

    Members are only ever read, never extracted under their own names.
    """

    def __init__(
        self,
        path: str,
        passphrase: str | None,
        scratch: str,
        progress: Callable[[str, int, int], None],
    ) -> None:
        """`scratch` is the folder for a decrypted copy, which has no name there."""
        head = _read_head(path)
        try:
            encrypted = head.startswith(AGE_MAGIC)
            self._file = decrypt(path, head, passphrase, scratch) if encrypted else open(path, "rb")  # noqa: SIM115
        except OSError as error:
            raise BackupError(f"it cannot be read ({error.strerror})") from None
        self.size = 0
        self.journals: dict[str, bytes] = {}
        try:
            self._verify(progress)
        except BaseException:
            self._file.close()
            raise

    def __enter__(self) -> "VerifiedBackup":
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def members(self) -> Iterator[tuple[str, int, IO[bytes]]]:
        """Yield each file's name, size and content."""
        import gzip
        import tarfile

        try:
            (raw := self._file).seek(0)
            zipped = raw.read(2) == _GZIP_MAGIC
            raw.seek(0)
            stream = gzip.GzipFile(fileobj=raw, mode="rb") if zipped else raw
            with tarfile.open(fileobj=stream, mode="r:") as tar:
                while member := tar.next():
                    tar.members.clear()  # type: ignore[attr-defined]  # it lists all that it met
                    name = member.name.removeprefix(_FOLDER)
                    known = name in (_FORMAT_FILE, _CHECKSUM_FILE) or re.fullmatch(
                        _MEMBER_NAME, name
                    )
                    content = tar.extractfile(member) if member.isreg() else None
                    if name == member.name or not known or content is None:
                        raise BackupError(f"{member.name[:80]!r} does not belong in a backup")
                    yield name, member.size, content
                while stream.read(_CHUNK):  # gzip verifies its CRC at the end
                    pass
        except _read_errors() as error:
            raise _damage_error(error) from None

    def _verify(self, progress: Callable[[str, int, int], None]) -> None:
        total = self._file.seek(0, os.SEEK_END)
        sums: list[bytes] = []
        listed = None
        for name, size, content in self.members():
            progress("Checking the backup", self._file.tell(), total)
            self.size += size
            if self.size > MAX_UNPACKED_BYTES:
                raise BackupError(f"it unpacks to over the limit of {MAX_UNPACKED_BYTES >> 30} GB")
            digest, kept = sha256(), []
            try:
                while chunk := content.read(_CHUNK):
                    digest.update(chunk)
                    if name in (_FORMAT_FILE, _CHECKSUM_FILE) or name.startswith("journals/"):
                        kept.append(chunk)
            except _read_errors() as error:
                raise _damage_error(error) from None
            if name == _CHECKSUM_FILE:
                listed = b"".join(kept).splitlines(keepends=True)
                continue
            sums.append(_checksum_line(digest.hexdigest(), name))
            if name == _FORMAT_FILE:
                _check_format(b"".join(kept))
            elif name.startswith("journals/") and name.endswith(".jsonl"):
                self.journals[name.removeprefix("journals/")[: -len(".jsonl")]] = b"".join(kept)
        if listed is None:
            raise _damage_error("its checksums are missing")
        if wrong := set(sums).symmetric_difference(listed):
            raise _damage_error(
                f"{os.fsdecode(min(wrong)[66:].strip())} does not match its checksum"
            )


def _pack(
    paths: ArchivePaths, output: IO[bytes], progress: Callable[[str, int, int], None]
) -> BackupCounts:
    import gzip
    import tarfile

    # In the order in which a restore needs them.
    by_source = filter(os.path.isdir, files.listed(paths.originals))
    folders = (paths.journals, paths.blobs, paths.days, *by_source, paths.torn)
    members = {
        name: path
        for folder in folders
        for path in files.listed(folder)
        if re.fullmatch(
            _MEMBER_NAME, name := os.path.relpath(path, paths.root).replace(os.sep, "/")
        )
        and os.path.isfile(path)
        and not path.endswith(files.TEMPORARY)
    }
    total, done, sums = sum(map(os.path.getsize, members.values())), 0, []
    # Level 3 takes a third of the default's time, for a fifth more bytes.
    with gzip.GzipFile("", "wb", 3, output, mtime=0) as packed:

        def add(name: str, content: IO[bytes], size: int, mtime: float = 0) -> None:
            member = tarfile.TarInfo(_FOLDER + name)
            member.size, member.mode, member.mtime = size, 0o600, max(0, int(mtime))
            packed.write(member.tobuf())
            digest, left = sha256(), size
            while left:
                if not (chunk := content.read(min(left, _CHUNK))):
                    raise LmemError(f"{members[name]} changed during the backup; run it again")
                digest.update(chunk)
                packed.write(chunk)
                left -= len(chunk)
            packed.write(bytes(-size % tarfile.BLOCKSIZE))
            sums.append(_checksum_line(digest.hexdigest(), name))

        header = dumps({"format": FORMAT}) + b"\n"
        add(_FORMAT_FILE, io.BytesIO(header), len(header))
        for name, path in members.items():
            progress("Backing up", done, total)
            try:
                file = open(path, "rb")  # noqa: SIM115
            except OSError as error:
                raise LmemError(f"cannot read {path}: {error.strerror}") from None
            with file:
                status = os.fstat(file.fileno())
                add(name, file, status.st_size, status.st_mtime)
            done += status.st_size
        add(_CHECKSUM_FILE, io.BytesIO(listing := b"".join(sums)), len(listing))
        packed.write(bytes(2 * tarfile.BLOCKSIZE))
    kinds = ("main/", "blobs/", "originals/")
    return BackupCounts(*(sum(name.startswith(kind) for name in members) for kind in kinds))


def _checksum_line(digest: str, name: str) -> bytes:
    return f"{digest}  {name}\n".encode("utf-8", "surrogateescape")


def _read_head(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            return file.read(4096)
    except OSError:
        return b""  # the source reader reports the error


def _check_format(data: bytes) -> None:
    try:
        version = int(loads(data)["format"])
    except (ValueError, KeyError, TypeError, OverflowError):
        raise _damage_error(f"{_FORMAT_FILE} cannot be read") from None
    if version > FORMAT:
        raise BackupError(f"it is in archive format {version}; upgrade lmem")


def _read_errors() -> tuple[type[Exception], ...]:
    from tarfile import TarError

    return (TarError, EOFError, OSError, zlib.error)


def _damage_error(reason: object) -> BackupError:
    return BackupError(f"the backup is damaged or cut short ({reason})")
