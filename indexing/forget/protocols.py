"""What this package needs from the layers above it, which it cannot import."""

from collections.abc import Callable, Sequence
from typing import Protocol

from indexing.archive.day_files import DayFiles
from indexing.archive.paths import ArchivePaths
from indexing.forget.log import ForgetLog
from indexing.report import Progress
from indexing.settings import Settings


class _LogHolder(Protocol):
    forget_log: ForgetLog


class ErasingWriter(Protocol):
    """A holder of the writer's lock. Implemented by `WriteSession`."""

    @property
    def store(self) -> _LogHolder:
        """The writer of the archive, with the log that it applies."""

    def flush(self) -> None:
        """Bring the archive and the index up to date."""

    def erase(self, texts: Sequence[str]) -> None:
        """Apply the forget log, and remove `texts` from everything other than records."""


class ForgettableArchive(Protocol):
    """An open archive. Implemented by `IndexedArchive`."""

    settings: Settings
    layout: ArchivePaths
    days: DayFiles

    def source_formats(self) -> dict[str, str | None]:
        """Return each source file that lmem follows or has read, with its format if known."""

    def write(self, work: Callable[[ErasingWriter], object], *, progress: Progress) -> object:
        """Run `work` under the writer's lock."""
