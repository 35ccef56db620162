"""Global CLI options. Imports no click, so that a plain recall can use it."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from lmem_tui.cli.output import progress_bar, warn_about

if TYPE_CHECKING:
    from indexing.memory import Memory, Settings

T = TypeVar("T")


class GlobalOptions:
    """The options given before the command, and the settings and memory that they select."""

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
        from indexing.memory import load_settings

        return load_settings(*self._options)

    def variables(self) -> dict[str, str]:
        """Return the options as environment variables, for a child process."""
        names = ("LMEM_DATA_DIR", "LMEM_CONFIG", "LMEM_TZ", "LMEM_NOW")
        return {name: value for name, value in zip(names, self._options, strict=True) if value}

    def elsewhere(self, data_dir: str) -> "GlobalOptions":
        """Return the same options for another archive, which reads no sources."""
        return GlobalOptions(data_dir, *self._options[1:], sync=False)

    def open_memory(self, *, rebuild_index: bool = True) -> "Memory":
        from indexing.memory import Memory

        return Memory(self.settings, rebuild_index=rebuild_index)

    def open_unsynced(self) -> "Memory":
        """Open the memory for a command that prints no sync report, and print the alerts."""
        memory = self.open_memory()
        warn_about(memory.maintenance.alert_report())
        return memory

    def open_synced(self) -> "Memory":
        """Open the memory and update it as far as possible without waiting for another writer."""
        return self.open_synced_with(lambda _: None)[0]

    def open_synced_with(self, early: "Callable[[Memory], T]") -> "tuple[Memory, T | None]":
        """Like `open_synced`, but try `early` while the sources are checked for changes.

        Its result is None if there was no such time, or if something did change.
        """
        from indexing.facade.early_scan import take_early_scan
        from indexing.memory import Memory

        memory = Memory(self.settings, early_scan=take_early_scan())
        results: list[T] = []
        with progress_bar() as progress:
            report = memory.ingest.catch_up(
                sync=self.sync, progress=progress, during_scan=lambda: results.append(early(memory))
            )
        self.notes = report.notes
        warn_about(report)
        return memory, results[0] if report.index_unchanged else None
