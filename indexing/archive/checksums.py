"""A checksum of every line that a day file or journal has held, kept in checksums/.

This is a stored format: one file per day or journal, of fixed-size entries in any order. An entry
is added after its line is on disk and needs no fsync, since a line without one gets it at the next
check. It is removed only when the line was redacted or restored, or its loss was accepted.
"""

import os
import struct
from collections.abc import Collection, Iterable
from zlib import crc32

from indexing.archive import files
from indexing.archive.paths import ArchivePaths

LineSum = tuple[int, int, int]
"""The hash of a line's id, its CRC-32, and how many times `forget` has cut it."""
SUFFIX = ".sum"
BLANKED = 255
"""The number of cuts that stands for a line with no text left."""
_ENTRY = struct.Struct("<qIB")


def checksums_folder(paths: ArchivePaths) -> str:
    return os.path.join(paths.root, "checksums")


def checksummed_names(paths: ArchivePaths) -> list[str]:
    """Return the days (as `2026-12-16`) and the journals that have checksums."""
    names = files.names_in(checksums_folder(paths))
    return [name.removesuffix(SUFFIX) for name in names if name.endswith(SUFFIX)]


def line_crc(line: bytes) -> int:
    """Return a line's CRC-32, without the line ending and byte-order mark that editors change."""
    return crc32(line.rstrip(b"\r\n").removeprefix(b"\xef\xbb\xbf"))


class LineChecksums:
    """The checksums of one file. Changing them needs the lock under which that file is written."""

    def __init__(self, paths: ArchivePaths, name: str) -> None:
        self.path = os.path.join(checksums_folder(paths), name + SUFFIX)

    def read(self) -> set[LineSum]:
        """Return the entries, ignoring one that a crash cut short or left as zeros."""
        try:
            with open(self.path, "rb") as file:
                data = file.read()
        except FileNotFoundError:
            return set()
        return set(_ENTRY.iter_unpack(data[: len(data) - len(data) % _ENTRY.size])) - {(0, 0, 0)}

    def add(self, sums: Iterable[LineSum]) -> None:
        """Record lines that are on disk."""
        if not (data := _pack(sums)):
            return
        with files.writing(self.path):
            if not os.path.exists(self.path):
                files.make_folder(os.path.dirname(self.path))
            elif torn := os.path.getsize(self.path) % _ENTRY.size:
                os.truncate(self.path, os.path.getsize(self.path) - torn)
        files.append(self.path, data, durable=False)

    def reconcile(self, present: set[LineSum], settled: Collection[int] = ()) -> set[LineSum]:
        """Update the entries from the lines now in the file, and return the lost ones.

        Lost lines whose id hashes are `settled` are written off. New lines are recorded only once
        nothing is lost: one may be the altered line, which the user can still replace.
        """
        recorded = self.read()
        lost = {entry for entry in lost_lines(recorded, present) if entry[0] not in settled}
        wanted = present
        if lost:
            redacted = {entry[0] for entry in recorded - present - lost}
            wanted = lost | {x for x in present if x in recorded or x[0] in redacted}
        if recorded <= wanted:
            self.add(wanted - recorded)
        elif wanted:
            files.replace(self.path, [_pack(sorted(wanted))])
        else:
            files.remove(self.path)
        return lost


def lost_lines(recorded: set[LineSum], present: set[LineSum]) -> set[LineSum]:
    """Return the recorded lines that are neither present nor replaced by a more redacted one.

    So `forget` needs no second write, whether it is interrupted or runs on another machine.
    """
    if not (absent := recorded - present):
        return absent
    cuts: dict[int, int] = {}
    for hashed, _, count in present:
        cuts[hashed] = max(count, cuts.get(hashed, 0))
    return {entry for entry in absent if cuts.get(entry[0], 0) < min(entry[2] + 1, BLANKED)}


def _pack(sums: Iterable[LineSum]) -> bytes:
    return b"".join([_ENTRY.pack(*entry) for entry in sums])
