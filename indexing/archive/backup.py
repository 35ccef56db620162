"""A backup: a tar.gz of the archive that ends in its checksums, optionally inside an age file."""

import io
import os
import re
import zlib
from collections.abc import Callable, Iterator
from hashlib import sha256
from typing import IO

import msgspec

from indexing.archive import files
from indexing.archive.paths import FORMAT, ArchivePaths
from indexing.errors import LmemError
from indexing.records import dumps, loads

_FOLDER = "lmem-backup/"
_FIRST, _LAST = "format.json", "SHA256SUMS"
_AGE = (b"age-encryption.org/v1", b"-----BEGIN AGE ENCRYPTED FILE-----")
_GZIP = b"\x1f\x8b"
_CHUNK = 1 << 20
_NAME = r"(?:journals|blobs|main|torn)/[^/\\:\x00-\x1f.][^/\\:\x00-\x1f]*"
MAX_UNPACKED_BYTES = 256 << 30


class BackupError(LmemError):
    """A backup cannot be trusted or opened. The message does not name the file."""


class BackupCounts(msgspec.Struct, frozen=True):
    days: int
    blobs: int


def write_backup(
    layout: ArchivePaths,
    output: IO[bytes],
    passphrase: str | None,
    progress: Callable[[str, int, int], None],
) -> BackupCounts:
    """Needs the writer's lock. Only with a passphrase is the compressed backup held in memory."""
    if passphrase is None:
        return _pack(layout, output, progress)
    from pyrage import passphrase as age

    packed = io.BytesIO()
    written = _pack(layout, packed, progress)
    output.write(age.encrypt(packed.getvalue(), passphrase))
    return written


def is_encrypted(path: str) -> bool:
    return _head(path).startswith(_AGE)


def is_backup(path: str) -> bool:
    head = _head(path)
    if head.startswith(_GZIP):
        try:
            head = zlib.decompressobj(wbits=31).decompress(head, 100)
        except zlib.error:
            return False
    return head.startswith((*_AGE, (_FOLDER + _FIRST).encode()))


class VerifiedBackup:
    """A backup whose every checksum is right. Nothing in it is ever written under its own name."""

    def __init__(self, path: str, passphrase: str | None) -> None:
        self._path = path
        self._plain = _decrypted(path, passphrase) if is_encrypted(path) else None
        self.size = 0
        self.journals: dict[str, bytes] = {}
        self._verify()

    def members(self) -> Iterator[tuple[str, int, IO[bytes]]]:
        """Each file's name, size and content."""
        import gzip
        import tarfile

        try:
            with open(self._path, "rb") if self._plain is None else io.BytesIO(self._plain) as raw:
                zipped = raw.read(2) == _GZIP
                raw.seek(0)
                stream = gzip.GzipFile(fileobj=raw) if zipped else raw
                with tarfile.open(fileobj=stream, mode="r:") as tar:
                    for member in tar:
                        name = member.name.removeprefix(_FOLDER)
                        known = name in (_FIRST, _LAST) or re.fullmatch(_NAME, name)
                        content = tar.extractfile(member) if member.isreg() else None
                        if name == member.name or not known or content is None:
                            raise BackupError(f"{member.name[:80]!r} has no place in a backup")
                        yield name, member.size, content
                    while stream.read(_CHUNK):  # gzip checks itself at its end
                        pass
        except _unreadable() as error:
            raise _damaged(error) from None

    def _verify(self) -> None:
        sums: list[bytes] = []
        listed = None
        for name, size, content in self.members():
            self.size += size
            if self.size > MAX_UNPACKED_BYTES:
                raise BackupError(f"it unpacks to over the limit of {MAX_UNPACKED_BYTES >> 30} GB")
            digest, kept = sha256(), []
            try:
                while chunk := content.read(_CHUNK):
                    digest.update(chunk)
                    if name in (_FIRST, _LAST) or name.startswith("journals/"):
                        kept.append(chunk)
            except _unreadable() as error:
                raise _damaged(error) from None
            if name == _LAST:
                listed = b"".join(kept).splitlines(keepends=True)
                continue
            sums.append(_sum_line(digest.hexdigest(), name))
            if name == _FIRST:
                _check_format(b"".join(kept))
            elif name.startswith("journals/") and name.endswith(".jsonl"):
                self.journals[name.removeprefix("journals/")[: -len(".jsonl")]] = b"".join(kept)
        if listed is None:
            raise _damaged("its checksums are missing")
        if wrong := set(sums).symmetric_difference(listed):
            raise _damaged(f"{os.fsdecode(min(wrong)[66:].strip())} does not match its checksum")


def _pack(
    layout: ArchivePaths, output: IO[bytes], progress: Callable[[str, int, int], None]
) -> BackupCounts:
    import gzip
    import tarfile

    # In the order in which a restore needs them.
    folders = (layout.journals, layout.blobs, layout.days, layout.torn)
    paths = {
        name: path
        for folder in folders
        for path in files.listed(folder)
        if re.fullmatch(_NAME, name := f"{os.path.basename(folder)}/{os.path.basename(path)}")
        and os.path.isfile(path)
        and not path.endswith(files.TEMPORARY)
    }
    total, done, sums = sum(map(os.path.getsize, paths.values())), 0, []
    # Level 3 takes a third of the default's time, for a fifth more bytes.
    with gzip.GzipFile("", "wb", 3, output, mtime=0) as packed:

        def add(name: str, content: IO[bytes], size: int, mtime: float = 0) -> None:
            member = tarfile.TarInfo(_FOLDER + name)
            member.size, member.mode, member.mtime = size, 0o600, max(0, int(mtime))
            packed.write(member.tobuf())
            digest, left = sha256(), size
            while left:
                if not (chunk := content.read(min(left, _CHUNK))):
                    raise LmemError(f"{paths[name]} changed during the backup; run it again")
                digest.update(chunk)
                packed.write(chunk)
                left -= len(chunk)
            packed.write(bytes(-size % tarfile.BLOCKSIZE))
            sums.append(_sum_line(digest.hexdigest(), name))

        heading = dumps({"format": FORMAT}) + b"\n"
        add(_FIRST, io.BytesIO(heading), len(heading))
        for name, path in paths.items():
            progress("Backing up", done, total)
            try:
                file = open(path, "rb")  # noqa: SIM115
            except OSError as error:
                raise LmemError(f"cannot read {path}: {error.strerror}") from None
            with file:
                status = os.fstat(file.fileno())
                add(name, file, status.st_size, status.st_mtime)
            done += status.st_size
        add(_LAST, io.BytesIO(listing := b"".join(sums)), len(listing))
        packed.write(bytes(2 * tarfile.BLOCKSIZE))
    days, blobs = (sum(name.startswith(kind) for name in paths) for kind in ("main/", "blobs/"))
    return BackupCounts(days, blobs)


def _sum_line(digest: str, name: str) -> bytes:
    return f"{digest}  {name}\n".encode("utf-8", "surrogateescape")


def _head(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            return file.read(4096)
    except OSError:
        return b""  # the importers say why


def _decrypted(path: str, passphrase: str | None) -> bytes:
    from pyrage import DecryptError
    from pyrage import passphrase as age

    if passphrase is None:
        raise BackupError("it is encrypted, and no passphrase was given")
    with open(path, "rb") as file:
        data = file.read()
    try:
        return bytes(age.decrypt(data, passphrase))
    except (DecryptError, OSError, ValueError) as error:
        raise BackupError(f"wrong passphrase, or a damaged file ({error})") from None


def _check_format(data: bytes) -> None:
    try:
        version = int(loads(data)["format"])
    except (ValueError, KeyError, TypeError, OverflowError):
        raise _damaged(f"{_FIRST} cannot be read") from None
    if version > FORMAT:
        raise BackupError(f"it is in archive format {version}; upgrade lmem")


def _unreadable() -> tuple[type[Exception], ...]:
    from tarfile import TarError

    return (TarError, EOFError, OSError, zlib.error)


def _damaged(reason: object) -> BackupError:
    return BackupError(f"the backup is damaged or cut short ({reason})")
