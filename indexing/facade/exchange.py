"""`memory.exchange`: sharing the archive with other machines through a folder."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from indexing.archive.lock import FOREVER
from indexing.errors import LmemError
from indexing.facade.base import MemoryArea
from indexing.report import Progress, no_progress

if TYPE_CHECKING:
    from indexing.exchange.receiving import ExchangeReport


class ExchangeApi(MemoryArea):
    """Exchanges messages, originals, journals and forgetting with other machines."""

    def sync(
        self,
        folder: str | None = None,
        *,
        wait: float = FOREVER,
        progress: Progress = no_progress,
        announce: Callable[[str], object] | None = None,
    ) -> "ExchangeReport":
        """Exchange with a folder, by default the configured one.

        Raises BusyError if another exchange takes over `wait` seconds. `announce` is given the
        notice about a folder's first use.
        """
        from indexing.exchange.folder import configured_folder
        from indexing.exchange.rounds import exchange

        named = folder and os.path.abspath(os.path.expanduser(folder))
        if not (path := named or configured_folder(self._archive.settings)):
            raise LmemError("no exchange folder is set")
        return self._run(
            lambda archive: exchange(
                archive, path, wait=wait, named=bool(named), announce=announce, progress=progress
            )
        )

    def receive(self, progress: Progress = no_progress) -> None:
        """Receive from every folder ever used and send nothing, as is right before a forget."""
        from indexing.exchange.rounds import receive_everywhere

        self._run(lambda archive: receive_everywhere(archive, progress))

    def spread_forgetting(self, progress: Progress = no_progress) -> list[str]:
        """Carry a forget to every folder ever used. Return warnings about what still holds it."""
        from indexing.exchange.rounds import spread_forgetting

        return self._run(lambda archive: spread_forgetting(archive, progress))
