"""Read an append-only JSON Lines file, resuming where the last read stopped."""

import json
import zlib
from collections.abc import Iterator
from typing import IO, Any, TypeVar

import msgspec

from indexing.records import dumps, loads
from indexing.sources import inputs
from indexing.sources.events import ReadNote, ReadProblem, SourceCursor, SourceEvent
from indexing.sources.inputs import SourceInput

State = TypeVar("State")

_VERSION = 1
# How much of each end of what was read is checked for rewriting.
_CHECKED_BYTES = 1 << 20
# A file whose reader must remember more than this is read whole each time.
_MAX_CURSOR_BYTES = 32 << 10


class JsonLinesReader:
    """Iterates over a file's non-blank lines. `number` is the current line's number."""

    def __init__(self, source: SourceInput, file: IO[bytes]) -> None:
        self.number = 0
        self.offset = file.tell() if file.seekable() else 0
        self._source = source
        self._file = file
        self._line = b"\n"
        self._held: tuple[int, int] | None = None
        self._too_long: list[ReadProblem] = []

    def resume(self, fresh: State) -> State:
        """Seek to the cursor and return its state, or return `fresh` if the file was rewritten."""
        if not self._source.cursor or not self._file.seekable():
            return fresh
        try:
            version, offset, number, check, state = loads(self._source.cursor)
            if version == _VERSION and check == self._fingerprint(offset):
                fresh = msgspec.convert(state, type(fresh))
                self.offset, self.number = offset, number
        except (ValueError, TypeError, msgspec.ValidationError):
            pass  # a cursor of another format or version
        self._file.seek(self.offset)
        return fresh

    def __iter__(self) -> Iterator[bytes]:
        readline, limit = self._file.readline, inputs.MAX_ITEM_BYTES
        while line := readline(limit + 1):
            self.number += 1
            self.offset += len(line)
            self._line = line
            if len(line) > limit:
                self._skip_rest()
            elif not line.isspace():
                yield line
            if self._line[-1] != 10:
                return  # what is appended from now on belongs to this line

    def objects(self) -> Iterator[dict[str, Any] | ReadProblem | ReadNote]:
        """Yield each line's object, or the reason why it cannot be parsed."""
        for line in self:
            try:
                yield parse_object(line)
            except ValueError as error:
                yield self.unreadable(error)

    def problem(self, reason: object) -> ReadProblem:
        """Return a problem at the current line."""
        return self._source.problem(self.number, reason)

    def unreadable(self, error: ValueError) -> ReadProblem | ReadNote:
        """Return a problem for the current line, or a note if it is still being written."""
        if b"}\r{" in self._line:
            return self.problem("lines end in a bare carriage return: save them with line feeds")
        if self._line.endswith(b"\n") or not self._line.lstrip().startswith(b"{"):
            return self.problem(error)
        self.hold()
        return _unfinished_line_note(self._source, self.number)

    def hold(self) -> None:
        """Make the next read start at the current line, unless an earlier one is held."""
        self._held = self._held or (self.offset - len(self._line), self.number - 1)

    def release(self) -> None:
        """Cancel `hold`."""
        self._held = None

    def finish(self, state: object, *, resumable: bool = True) -> Iterator[SourceEvent]:
        """Yield the remaining problems and the cursor.

        `state` must hold no message text, because `forget` does not redact cursors.
        """
        yield from self._too_long
        offset, number = self._held or (self.offset, self.number - (self._line[-1] != 10))
        if resumable and offset and self._file.seekable():
            cursor = dumps((_VERSION, offset, number, self._fingerprint(offset), state))
            if len(cursor) <= _MAX_CURSOR_BYTES:
                yield SourceCursor(cursor)

    def _skip_rest(self) -> None:
        self._too_long.append(self.problem(inputs.too_long("the line")))
        while not self._line.endswith(b"\n") and (more := self._file.readline(inputs.CHUNK)):
            self.offset += len(more)
            self._line = more

    def _fingerprint(self, offset: int) -> list[int]:
        self._file.seek(0)
        head = self._file.read(min(offset, _CHECKED_BYTES))
        start = self._file.seek(max(len(head), offset - _CHECKED_BYTES))
        tail = self._file.read(max(0, offset - start))
        return [len(head) + len(tail), zlib.crc32(tail, zlib.crc32(head))]


def parse_object(data: bytes) -> dict[str, Any]:
    """Parse one JSON object. Raises ValueError with a message for the user."""
    try:
        value = loads(data)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            raise ValueError(
                "not valid JSON Lines: a line must hold one object and no more"
            ) from None
        raise ValueError(f"not valid JSON: {error.msg.removesuffix(' at')}") from None
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    return value


def _unfinished_line_note(source: SourceInput, line: int) -> ReadNote:
    """Return the note for an incomplete last line."""
    return ReadNote(
        f"{source.name}:{line}: the last line is unfinished, and will be read once complete"
    )


def checksum(text: str) -> int:
    """Return a CRC-32 to store in a cursor in place of the text."""
    return zlib.crc32(text.encode("utf-8", "surrogatepass"))
