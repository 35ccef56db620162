"""What the options before the command add up to."""

from functools import cached_property
from typing import TYPE_CHECKING

from lmem_tui.cli.output import progress_bar, warn_about

if TYPE_CHECKING:
    from indexing.indexed_archive import IndexedArchive
    from indexing.settings import Settings


class GlobalOptions:
    def __init__(
        self,
        data_dir: str | None = None,
        config: str | None = None,
        tz: str | None = None,
        now: str | None = None,
        *,
        sync: bool = True,
    ) -> None:
        self._options = (data_dir, config, tz, now)
        self.sync = sync
        self.notes: list[str] = []

    @cached_property
    def settings(self) -> "Settings":
        from indexing.settings import load_settings

        return load_settings(*self._options)

    def variables(self) -> dict[str, str]:
        """The options as environment variables, for a child process."""
        names = ("LMEM_DATA_DIR", "LMEM_CONFIG", "LMEM_TZ", "LMEM_NOW")
        return {name: value for name, value in zip(names, self._options, strict=True) if value}

    def elsewhere(self, data_dir: str) -> "GlobalOptions":
        """The same options for another archive, which reads no sources."""
        return GlobalOptions(data_dir, *self._options[1:], sync=False)

    def memory(self) -> "IndexedArchive":
        from indexing.indexed_archive import IndexedArchive

        return IndexedArchive(self.settings)

    def caught_up(self) -> "IndexedArchive":
        """The memory, as up to date as it can be without waiting for another writer."""
        memory = self.memory()
        with progress_bar() as progress:
            report = memory.catch_up(sync=self.sync, progress=progress)
        self.notes = report.notes
        warn_about(report)
        return memory
