"""Read the logs in a zip without extracting it."""

import lzma
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO

import msgspec

from indexing.sources import inputs
from indexing.sources.events import ReadNote, SourceEvent
from indexing.sources.filesystem import may_be_log
from indexing.sources.inputs import SourceInput

# zipfile raises RuntimeError for encryption and for unsupported compression methods.
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    OSError,
    ValueError,
)
_ENCRYPTED = 1

ReadMember = Callable[[SourceInput], Iterator[SourceEvent]]


def read(source: SourceInput, read_member: ReadMember) -> Iterator[SourceEvent]:
    """Yield the events of each member that may be a log, including those of nested zips."""
    empty = True
    for event in _members(source, source.name, read_member, inputs.MAX_UNPACKED_BYTES):
        empty = empty and isinstance(event, ReadNote)
        yield event
    if empty:
        yield source.problem(None, "the zip holds no conversations in a known format")


def _members(
    source: SourceInput, file: str | IO[bytes], read_member: ReadMember, max_bytes: int
) -> Iterator[SourceEvent]:
    try:
        archive = zipfile.ZipFile(file)
    except _ZIP_ERRORS as error:
        yield source.problem(None, f"a damaged zip, or an unfinished download: {error}")
        return
    with archive:
        logs = [info for info in archive.infolist() if may_be_log(info.filename.split("/"))]
        # zipfile never gives more than the size that a member declares.
        size, packed_size = sum(i.file_size for i in logs), sum(i.compress_size for i in logs)
        if reason := inputs.unpacking_refusal(packed_size, size, max_bytes):
            yield source.problem(None, reason)
            return
        root = zipfile.Path(archive)
        for info in sorted(logs, key=lambda info: info.filename):
            name, location = f"{source.name}/{info.filename}", root / info.filename
            member = msgspec.structs.replace(source, name=name, cursor=None, member=location)
            try:
                if info.flag_bits & _ENCRYPTED:
                    yield member.problem(None, "protected by a password: unpack it first")
                elif reason := inputs.unpacking_refusal(info.compress_size, info.file_size):
                    yield member.problem(None, reason)
                elif not name.lower().endswith(".zip"):
                    yield from read_member(member)
                elif source.member:
                    yield member.problem(None, "zips are read only two deep: unpack it first")
                else:
                    # A zip is read by seeking, which a compressed member does not allow.
                    with archive.open(info) as packed, tempfile.TemporaryFile() as copy:
                        shutil.copyfileobj(packed, copy)
                        share = max_bytes * info.file_size // max(size, 1)
                        yield from _members(member, copy, read_member, share)
            except _ZIP_ERRORS as error:
                yield member.problem(None, f"cannot be unpacked: {error}")
