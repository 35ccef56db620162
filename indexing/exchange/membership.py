"""This machine's identity in exchange folders, and the folders that it has used.

Stored in the data folder's exchange.json, because `forget` must still find those folders after
index/ and state/ were deleted.
"""

import os
import re
from contextlib import suppress

import msgspec

from indexing.archive import files
from indexing.archive.paths import ArchivePaths
from indexing.message import make_id
from indexing.records import dumps, loads

MEMBER_NAME = re.compile(r"[\w-]{1,40}\.[0-9a-f]{8}")
"""A machine's subfolder: its name, and an id that tells apart machines with the same name."""


class Membership(msgspec.Struct):
    """The contents of exchange.json."""

    member: str = ""
    """The name of this machine's subfolder."""
    fingerprint: str = ""
    folders: list[str] = []

    def save(self, paths: ArchivePaths) -> None:
        files.replace(_path(paths), [dumps(self), b"\n"])


def stored_membership(paths: ArchivePaths) -> Membership:
    """Return exchange.json as it is; empty if it is missing or damaged."""
    with suppress(FileNotFoundError, ValueError, msgspec.ValidationError):  # noqa: SIM117
        with open(_path(paths), "rb") as file:
            return msgspec.convert(loads(file.read()), Membership)
    return Membership()


def current_membership(paths: ArchivePaths, machine: str) -> Membership:
    """Return the membership, with a new identity if the data folder is new or a copy."""
    membership, fingerprint = stored_membership(paths), _fingerprint(paths)
    if membership.fingerprint != fingerprint or not MEMBER_NAME.fullmatch(membership.member):
        name = re.sub(r"[^\w-]+", "-", machine, flags=re.ASCII).strip("-")[:40] or "machine"
        membership.member, membership.fingerprint = f"{name}.{os.urandom(4).hex()}", fingerprint
        membership.save(paths)
    return membership


def _fingerprint(paths: ArchivePaths) -> str:
    """Return a value that survives moving the data folder, but not copying it."""
    system = b""
    with suppress(OSError), open("/etc/machine-id", "rb") as file:
        system = file.read(64)
    return make_id(system.hex(), os.stat(paths.root).st_ino)


def _path(paths: ArchivePaths) -> str:
    return os.path.join(paths.root, "exchange.json")
