"""Read Kilo Code's database with OpenCode's reader."""

from collections.abc import Iterator

from indexing.sources.events import SourceEvent
from indexing.sources.formats.kilo_db import SPEC
from indexing.sources.formats.opencode import reader as opencode
from indexing.sources.inputs import SourceInput


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of each changed session."""
    return opencode.read(source, SPEC)
