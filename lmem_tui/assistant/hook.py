"""Handling an assistant's hook event. It always exits 0, so it cannot disturb a session."""

import gc
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from indexing.memory import Memory, Settings
    from lmem_tui.assistant.hook_events import HookAdapter, HookEvent

MAX_EVENT_BYTES = 32 << 20
GIVE_UP_SECONDS = 12
# How long each event may spend archiving. SessionEnd keeps
# within Claude Code's default of 1.5 s, for settings that `lmem setup` did not write.
ARCHIVE_SECONDS = {"prompt": 0.3, "start": 0.5, "end": 0.7}
DEFAULT_ARCHIVE_SECONDS = 5.0
# More than this allows in that time is read by a separate process, which a prompt never awaits.
BYTES_PER_SECOND = 1_500_000
BACKSTOP_SECONDS = 3.0
# The exchange gets what is left of that time, up to this, and then goes on by itself.
EXCHANGE_SECONDS = 2.0


def run_hook(options: dict[str, str]) -> None:
    """Handle the event on standard input, then exit the process with status 0.

    Garbage collection and interpreter teardown are skipped: they would add a tenth to the time.
    """
    gc.disable()
    hook = _Hook(options)
    watchdog = threading.Timer(GIVE_UP_SECONDS, hook.give_up)
    watchdog.daemon = True
    watchdog.start()
    with hook.guarded():
        hook.run()
    os._exit(0)


class _Hook:
    def __init__(self, options: dict[str, str]) -> None:
        self._options = options
        self._name = "unknown"

    def run(self) -> None:
        if sys.stdin.isatty():
            print("lmem: hook reads an event from an assistant; see `lmem setup`", file=sys.stderr)
            return
        from indexing.memory import Memory, load_settings
        from lmem_tui.assistant.hook_events import read_event

        adapter, event = read_event(_read_input(), self._options.get("for"))
        self._name = event.name
        if not self._options.get("for") and adapter.has_own_hook():
            return
        settings = load_settings(*map(self._options.get, ("data_dir", "config", "tz", "now")))
        with Memory(settings, rebuild_index=False) as memory:
            deadline = time.monotonic() + ARCHIVE_SECONDS.get(event.moment, DEFAULT_ARCHIVE_SECONDS)
            # Context is still sent when archiving fails, as on a full disk.
            with self.guarded():
                self._archive_transcript(memory, settings, event)
            if settings.config.exchange.folder and event.moment != "prompt":
                with self.guarded():
                    from lmem_tui.assistant.exchange_job import start_exchange

                    seconds = min(deadline - time.monotonic(), EXCHANGE_SECONDS)
                    start_exchange(settings, self._options, seconds)
            if event.moment in ("turn_end", "end"):
                with self.guarded():
                    from lmem_tui.assistant.upkeep_job import start_upkeep

                    start_upkeep(settings, self._options, ended=event.moment == "end")
            if adapter.takes_context(event):
                _send_context(memory, adapter, event)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Log and swallow any error."""
        try:
            yield
        except (Exception, KeyboardInterrupt) as error:  # noqa: BLE001 - any error is only logged
            self._log(error)

    def give_up(self) -> None:
        """Exit on timeout. That is safe at any point, since the archive survives crashes."""
        self._log(TimeoutError(f"gave up after {GIVE_UP_SECONDS} seconds"))
        os._exit(0)

    def _log(self, error: BaseException) -> None:
        # Even a broken installation, which cannot import this, must exit 0.
        with suppress(Exception):
            from lmem_tui.assistant.hook_log import log_error

            log_error(self._options.get("data_dir"), self._name, error)

    def _archive_transcript(
        self, memory: "Memory", settings: "Settings", event: "HookEvent"
    ) -> None:
        from lmem_tui.assistant.transcript_tail import only_prompt_is_new, wait_for_reply

        path = os.path.expanduser(event.transcript)
        if not os.path.isfile(path):  # a new session has none yet
            return
        if event.moment == "turn_end" and event.awaited_reply:
            wait_for_reply(path, event.awaited_reply)
        if event.moment == "prompt" and only_prompt_is_new(memory, path, event.prompt):
            return
        if event.moment not in ("start", "prompt"):
            gc.enable()  # this may be a long read
        seconds = ARCHIVE_SECONDS.get(event.moment, DEFAULT_ARCHIVE_SECONDS)
        limit = seconds * BYTES_PER_SECOND
        # The size bounds the work. The time is only a backstop, so a busy machine still archives.
        backstop = max(seconds, BACKSTOP_SECONDS) if event.moment != "end" else seconds
        if not memory.ingest.archive_transcript(path, seconds=backstop, max_bytes=limit):
            from lmem_tui.assistant import background_job

            wait = 0 if event.moment == "prompt" else seconds
            background_job.start_job(
                background_job.__name__, settings, self._options, os.path.abspath(path), wait=wait
            )


def _send_context(memory: "Memory", adapter: "HookAdapter", event: "HookEvent") -> None:
    prompt = event.prompt if event.moment == "prompt" else None
    with memory.context.for_hook(
        prompt, session=event.session, cwd=event.cwd, cause=event.cause
    ) as context:
        sys.stdout.buffer.write(adapter.answer(event, context))
        sys.stdout.buffer.flush()


def _read_input() -> bytes:
    from indexing.errors import LmemError

    data = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    if len(data) > MAX_EVENT_BYTES:
        while sys.stdin.buffer.read(1 << 20):  # the sender would get a broken pipe
            pass
        raise LmemError(f"the event is over {MAX_EVENT_BYTES >> 20} MB")
    return data
