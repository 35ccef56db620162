"""Work that must not hold up a key: each lane is one thread with its own connection."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import TypeVar

from indexing.indexed_archive import IndexedArchive
from indexing.settings import Settings

T = TypeVar("T")
Cancelled = Callable[[], bool]


class DatabaseWorker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._thread = ThreadPoolExecutor(1)
        self._memory: IndexedArchive | None = None

    async def run(self, work: Callable[[IndexedArchive], T]) -> T:
        return await self.run_cancellable(lambda memory, _: work(memory))

    async def run_cancellable(self, work: Callable[[IndexedArchive, Cancelled], T]) -> T:
        """Cancelling a task does not stop its thread, so the work is given a way to find out."""
        abandoned = Event()

        def call() -> T:
            memory = self._memory = self._memory or IndexedArchive(self._settings)
            memory.refresh()
            # Rebuilding can take minutes, so it is left to the background.
            return memory.with_index_recovery(lambda: work(memory, abandoned.is_set), rebuild=False)

        try:
            return await asyncio.wrap_future(self._thread.submit(call))
        finally:
            abandoned.set()

    def close(self) -> None:
        if self._memory:
            self._thread.submit(self._memory.close)
        self._thread.shutdown(wait=False)
