"""The stages in which a backlog of source files is read, and the progress through them."""

import time
from collections.abc import Callable, Iterator, Sequence
from io import BufferedReader

from msgspec.structs import replace

from indexing.report import Progress
from indexing.sources.events import SourceEvent
from indexing.sources.inputs import SourceInput
from indexing.sources.registry import spec_for
from indexing.sources.spec import DuplicateRank, SourceFile

# A week, and a day more so that it is whole in every time zone.
_RECENT_NS = 8 * 86_400 * 10**9
_LONG_FILE_BYTES = 4 << 20
_EVENTS_PER_REPORT = 500


def reading_stages(files: Sequence[SourceFile]) -> list[list[SourceFile]]:
    """Split files, given in reading order, so that every assistant's newest week comes first.

    First come the recent files that can be read at any time, then the other recent files with
    those that their source must read before them, and then the rest.
    """
    transcripts = [
        file
        for file in files
        if file.format and spec_for(file.format).rank is DuplicateRank.TRANSCRIPT
    ]
    newest = min(max((file.mtime_ns for file in transcripts), default=0), time.time_ns())
    since = newest - _RECENT_NS
    if all(file.mtime_ns >= since for file in transcripts):
        return [list(files)]
    stage_of: dict[SourceFile, int] = {}
    needed_sources: set[str] = set()
    for file in reversed(transcripts):
        spec, is_recent = spec_for(file.format), file.mtime_ns >= since
        if is_recent and (
            spec.newest_first or (spec.stands_alone and spec.stands_alone(file.path))
        ):
            stage_of[file] = 0
        # A source that imports other assistants' sessions must follow all of theirs.
        elif (is_recent or spec.name in needed_sources) and spec.repeats != "import":
            stage_of[file] = 1
            needed_sources.add(spec.name)
    return [[file for file in files if stage_of.get(file, 2) == stage] for stage in range(3)]


class ReadProgress:
    """Reports the bytes read of a list of files, also within a long file."""

    def __init__(self, progress: Progress, total: int) -> None:
        self._progress = progress
        self._total = total
        self._done = self._size = 0

    def start_file(self, size: int) -> None:
        """Count the previous file as read."""
        self._done, self._size = self._done + self._size, size
        self._progress("Reading", self._done, self._total)

    def finish(self) -> None:
        """Count everything as read."""
        self._progress("Reading", self._total, self._total)

    def following(
        self, reader: Callable[[SourceInput], Iterator[SourceEvent]], source: SourceInput
    ) -> Iterator[SourceEvent]:
        """Return a reader's events, reporting on the way how far it has read a long file."""
        if self._size < _LONG_FILE_BYTES or not (snapshot := source.snapshot):
            return reader(source)
        opened: list[BufferedReader] = []

        def open_noted() -> BufferedReader:
            opened.append(snapshot())
            return opened[-1]

        return self._reporting(reader(replace(source, snapshot=open_noted)), opened)

    def _reporting(
        self, events: Iterator[SourceEvent], opened: list[BufferedReader]
    ) -> Iterator[SourceEvent]:
        for number, event in enumerate(events, 1):
            if not number % _EVENTS_PER_REPORT:
                position = next((file.tell() for file in opened if not file.closed), None)
                if position is not None:
                    done = self._done + min(position, self._size - 1)
                    self._progress("Reading", done, self._total)
            yield event
