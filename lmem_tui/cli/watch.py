"""watch."""

import os
import signal
import sys
import threading
from contextlib import ExitStack

import click

from indexing.archive.lock import locked
from indexing.errors import BusyError, LmemError
from indexing.index import database
from indexing.indexed_archive import IndexedArchive
from indexing.report import SyncReport
from indexing.settings import Settings
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.output import describe, progress_bar, say, warn, warn_about
from lmem_tui.formatting import counted

_LOOK_SECONDS = 60
_RETRY_SECONDS = 600


@click.command("watch")
@click.pass_obj
def watch_command(context: GlobalOptions) -> None:
    """Keep syncing and embedding until stopped."""
    from indexing.watch import WATCH_LOCK, follow

    settings = context.settings
    stop, news = threading.Event(), threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        # From a thread: the handler may have interrupted this one inside the event's own lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())

    def on_report(report: SyncReport) -> None:
        warn_about(report)
        if report.added:
            moment = settings.now().astimezone(settings.zone)
            say(f"{moment:%Y-%m-%d %H:%M:%S} added {counted(report.added, 'message')}")
            sys.stdout.flush()
        news.set()

    with ExitStack() as held:
        try:
            held.enter_context(locked(context.memory().layout, WATCH_LOCK, wait=1))
        except BusyError:
            raise LmemError(f"another `lmem watch` is following {settings.data_dir}") from None
        warn(f"watching for new messages to keep in {settings.data_dir}; Ctrl+C stops")
        embedder = threading.Thread(target=_embed, args=(settings, stop, news), daemon=True)
        embedder.start()
        try:
            follow(
                settings,
                stop=stop,
                on_report=on_report,
                progress=held.enter_context(progress_bar()),
            )
        finally:
            stop.set()
            news.set()
            embedder.join(timeout=5)  # a download cannot be interrupted


def _embed(settings: Settings, stop: threading.Event, news: threading.Event) -> None:
    if not settings.config.embedding.enabled:
        return
    from indexing.embeddings.backfill import embed_pending

    news.wait()
    if sys.platform != "win32":
        os.nice(10)  # on Linux this thread alone, elsewhere the process
    told = None
    with IndexedArchive(settings) as memory:
        while not stop.is_set():
            news.clear()
            try:
                embed_pending(memory, stop=stop.is_set)
            except (LmemError, *database.SUSPECT) as error:
                memory.close()
                if told != (told := describe(error)):
                    warn(f"not embedding for now: {told}")
                stop.wait(_RETRY_SECONDS if isinstance(error, LmemError) else _LOOK_SECONDS)
            else:
                news.wait(0 if stop.is_set() else _LOOK_SECONDS)
