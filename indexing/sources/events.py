"""The events that a reader yields besides messages."""

import msgspec

from indexing.message import Message


class Blob(msgspec.Struct, frozen=True):
    """An image or attachment, yielded before the message that lists its name in `blobs`."""

    data: bytes
    suffix: str = ""

    @property
    def name(self) -> str:
        from hashlib import sha256  # loads OpenSSL, which would slow every command

        return sha256(self.data).hexdigest() + self.suffix


class ReadProblem(msgspec.Struct, frozen=True):
    """Input that could not be read. `line` counts from 1, and is None for a whole file."""

    path: str
    line: int | None
    reason: str


class ReadNote(msgspec.Struct, frozen=True):
    """A notice for the user about input that was read, such as an assumed time zone."""

    text: str


class SourceCursor(msgspec.Struct, frozen=True):
    """The state from which the next read resumes. Stored after the events before it."""

    state: bytes


SourceEvent = Message | Blob | ReadProblem | ReadNote | SourceCursor
