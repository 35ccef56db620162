"""The `watch` command."""

import os
import signal
import sys
import threading

import click

from indexing.errors import LmemError
from indexing.memory import INDEX_ERRORS, Memory, Settings, SyncReport, describe_error
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.output import progress_bar, say, warn, warn_about
from lmem_tui.formatting import counted

_POLL_SECONDS = 60
_RETRY_SECONDS = 600


@click.command("watch")
@click.pass_obj
def watch_command(context: GlobalOptions) -> None:
    """Keep syncing and embedding until stopped."""
    settings = context.settings
    stop, synced = threading.Event(), threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        # Set it from a thread: the signal may arrive while this one holds the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())

    def on_report(report: SyncReport) -> None:
        warn_about(report)
        if report.added:
            moment = settings.now().astimezone(settings.zone)
            say(f"{moment:%Y-%m-%d %H:%M:%S} added {counted(report.added, 'message')}")
            sys.stdout.flush()
        synced.set()

    with context.open_memory() as memory, memory.ingest.sole_watcher():
        warn(f"watching for new messages to keep in {settings.data_dir}; Ctrl+C stops")
        embedder = threading.Thread(target=_embed, args=(settings, stop, synced), daemon=True)
        embedder.start()
        try:
            with progress_bar() as progress:
                memory.ingest.follow(stop=stop, on_report=on_report, progress=progress)
        finally:
            stop.set()
            synced.set()
            embedder.join(timeout=5)  # a download cannot be interrupted


def _embed(settings: Settings, stop: threading.Event, synced: threading.Event) -> None:
    """Embed new messages after each sync, at low priority, until `stop` is set."""
    if not settings.config.embedding.enabled:
        return
    synced.wait()
    if sys.platform != "win32":
        os.nice(10)  # on Linux this thread alone, elsewhere the process
    last_warning = None
    with Memory(settings) as memory:
        while not stop.is_set():
            synced.clear()
            try:
                memory.maintenance.embed(stop=stop.is_set)
            except (LmemError, *INDEX_ERRORS) as error:
                memory.close()
                if last_warning != (last_warning := describe_error(error)):
                    warn(f"not embedding for now: {last_warning}")
                stop.wait(_RETRY_SECONDS if isinstance(error, LmemError) else _POLL_SECONDS)
            else:
                synced.wait(0 if stop.is_set() else _POLL_SECONDS)
