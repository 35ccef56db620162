"""What an importer yields besides messages."""

import msgspec

from indexing.message import Message


class Blob(msgspec.Struct, frozen=True):
    """An image or attachment. It comes before the message that lists its name in `blobs`."""

    data: bytes
    suffix: str = ""

    @property
    def name(self) -> str:
        from hashlib import sha256  # loads OpenSSL, which a recall has no use for

        return sha256(self.data).hexdigest() + self.suffix


class ReadProblem(msgspec.Struct, frozen=True):
    """Something that could not be read. `line` counts from 1, and is null for a whole file."""

    path: str
    line: int | None
    reason: str


class ReadNote(msgspec.Struct, frozen=True):
    """Something that was read, but that the person should know about."""

    text: str


class SourceCursor(msgspec.Struct, frozen=True):
    """Where to go on next time. Stored only once all that came before it is in the archive."""

    state: bytes


SourceEvent = Message | Blob | ReadProblem | ReadNote | SourceCursor
