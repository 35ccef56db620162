"""Running work without blocking the UI: database threads, and tasks that wait for them."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import TypeVar, cast

from textual.screen import Screen
from textual.widget import Widget
from textual.worker import WorkType

from indexing.errors import LmemError
from indexing.memory import Memory, Settings
from lmem_tui.browser.key_buffer import KeyBufferingApp
from lmem_tui.formatting import visible

T = TypeVar("T")
Cancelled = Callable[[], bool]
Task = Callable[[], Awaitable[object]]


class DatabaseWorker:
    """One thread with its own `Memory`, which runs jobs in order."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._thread = ThreadPoolExecutor(1)
        self._memory: Memory | None = None

    async def run(self, job: Callable[[Memory], T]) -> T:
        return await self.run_cancellable(lambda memory, _: job(memory))

    async def run_cancellable(self, job: Callable[[Memory, Cancelled], T]) -> T:
        """Run a job that polls for cancellation, since cancelling a task cannot stop a thread."""
        cancelled = Event()

        def call() -> T:
            # A rebuild can take minutes, so it is left to the background job.
            memory = self._memory = self._memory or Memory(self._settings, rebuild_index=False)
            return job(memory, cancelled.is_set)

        try:
            return await asyncio.wrap_future(self._thread.submit(call))
        finally:
            cancelled.set()

    def close(self) -> None:
        if self._memory:
            self._thread.submit(self._memory.close)
        self._thread.shutdown(wait=False)


class TaskRunner:
    """Runs async tasks for as long as a widget lives, and shows their errors as notifications."""

    def __init__(self, owner: Widget, settings: Settings) -> None:
        self._owner = owner
        self.database = DatabaseWorker(settings)

    def close(self) -> None:
        self.database.close()

    def run(self, task: Task, group: str | None = None) -> None:
        """Start a task, and cancel the previous one of its group."""

        async def guarded() -> None:
            try:
                await task()
            except LmemError as error:
                self.show_error(error)

        work: WorkType[None] = guarded
        self._owner.run_worker(work, group=group or "default", exclusive=group is not None)

    def run_with_dialog(self, task: Task) -> None:
        """Start a task that opens a dialog, and buffer keys until the dialog can take them."""
        self.run(task)
        cast(KeyBufferingApp, self._owner.app).hold_keys()

    def is_running(self, group: str) -> bool:
        return any(worker.group == group and worker.is_running for worker in self._owner.workers)

    def cancel(self, group: str) -> None:
        self._owner.workers.cancel_group(self._owner, group)

    async def ask(self, dialog: Screen[T]) -> T:
        """Open a dialog and wait for its result. Only for use inside a task."""
        return await self._owner.app.push_screen_wait(dialog)

    async def open(self, dialog: Screen[T | None], on_result: Callable[[T], object]) -> None:
        """Open a dialog, and call `on_result` later unless it is cancelled."""

        def closed(result: T | None) -> None:
            if result:
                on_result(result)

        await self._owner.app.push_screen(dialog, closed)

    def write_to_terminal(self, sequence: str) -> None:
        if driver := self._owner.app._driver:  # Textual has no public way to do this
            driver.write(sequence)

    def show_error(self, error: LmemError | str) -> None:
        text = visible(str(error))
        self._owner.notify(text[:1].upper() + text[1:], severity="warning", markup=False, timeout=8)
