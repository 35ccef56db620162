"""Work that must not hold up a key: each lane is one thread with its own connection."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import TypeVar

from indexing.memory import Memory
from indexing.settings import Settings

T = TypeVar("T")
Cancelled = Callable[[], bool]


class Lane:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._thread = ThreadPoolExecutor(1)
        self._memory: Memory | None = None

    async def run(self, work: Callable[[Memory], T]) -> T:
        return await self.run_cancellable(lambda memory, _: work(memory))

    async def run_cancellable(self, work: Callable[[Memory, Cancelled], T]) -> T:
        """Cancelling a task does not stop its thread, so the work is given a way to find out."""
        abandoned = Event()

        def call() -> T:
            memory = self._memory = self._memory or Memory(self._settings)
            memory.revision()
            # Rebuilding can take minutes, so it is left to the background.
            return memory.mending(lambda: work(memory, abandoned.is_set), rebuild=False)

        try:
            return await asyncio.wrap_future(self._thread.submit(call))
        finally:
            abandoned.set()

    def close(self) -> None:
        if self._memory:
            self._thread.submit(self._memory.close)
        self._thread.shutdown(wait=False)
