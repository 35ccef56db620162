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
@click.option("--install", is_flag=True, help="Run it as your service, from now and every login.")
@click.option("--uninstall", "--remove", is_flag=True, help="Stop and remove that service.")
@click.pass_obj
def watch_command(context: GlobalOptions, install: bool, uninstall: bool) -> None:
    """Keep syncing and embedding until stopped."""
    settings = context.settings
    if install or uninstall:
        _manage_service(settings, remove=uninstall)
        return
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


def _manage_service(settings: Settings, *, remove: bool) -> None:
    from lmem_tui.service import install_service, plan_service, remove_service

    # pythonw opens no console window. -P keeps the working folder off the import path.
    windowless = os.path.join(os.path.dirname(sys.executable), "pythonw.exe")
    command = [windowless if os.path.exists(windowless) else sys.executable, "-P", "-m", "lmem_tui"]
    command += ["--data-dir", settings.data_dir]
    if os.path.exists(settings.config_path):
        command += ["--config", settings.config_path]
    plan = plan_service([*command, "watch"])
    if remove:
        say("The service is removed." if remove_service(plan) else "No service is installed.")
    else:
        install_service(plan)
        when = (
            f"is running, as defined in {plan.path}" if plan.path else "starts at your next login"
        )
        say(f"The service {when}. `lmem watch --uninstall` removes it.")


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
