"""browse, demo and chat: the commands that open the app."""

import gc
import os
import signal
import sys
from collections.abc import Callable

import click

from indexing.errors import LmemError
from indexing.index import database
from indexing.indexed_archive import IndexedArchive
from lmem_tui.background import BackgroundJobs
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.options import TAKES_A_QUERY, query_text


@click.command("browse", context_settings=TAKES_A_QUERY)
@click.argument("words", metavar="[QUERY]", nargs=-1)
@click.pass_obj
def browse_command(context: GlobalOptions, words: tuple[str, ...] = ()) -> None:
    """Open the timeline, as plain `lmem` does, or the results of a query."""
    _open(context, query=query_text(words))


@click.command("chat")
@click.pass_obj
def chat_command(context: GlobalOptions) -> None:
    """Chat with a model of your choice that remembers."""
    _open(context, chat=True)


@click.command("demo")
@click.pass_obj
def demo_command(context: GlobalOptions) -> None:
    """Browse a made-up archive in a temporary folder."""
    from tempfile import TemporaryDirectory

    from lmem_tui.demo import fill_demo

    _on_ending_signal(sys.exit)
    with TemporaryDirectory(prefix="lmem-demo-", ignore_cleanup_errors=True) as folder:
        demo = context.elsewhere(folder)
        with demo.memory() as memory:
            fill_demo(memory)
        _open(demo)


def _open(context: GlobalOptions, *, query: str = "", chat: bool = False) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise LmemError("the browser needs a terminal; `lmem recall` and `lmem export` print")
    with context.memory() as memory:
        background = BackgroundJobs(memory.settings, context.variables(), sync=context.sync)
        try:
            if not os.path.exists(database.index_path(memory.layout)):
                background.start()  # so that there is something to show once Textual has loaded
            gc.disable()  # start-up makes no garbage worth the time; the app turns it on again
            _run(memory, background, query, chat)
        finally:
            background.stop()


def _run(memory: IndexedArchive, background: BackgroundJobs, query: str, chat: bool) -> None:
    import asyncio

    from lmem_tui.browser.app import LmemApp
    from lmem_tui.browser.rendering.viewport import ViewAnchor

    last: LmemApp | None = None

    def run() -> None:
        """A second time only after a damaged index was replaced."""
        nonlocal last
        place = None
        if last:
            background.reindex()
            view = last.browser.reader.view
            place = ViewAnchor.around(view.cursor, view.height // 3)
        last = app = LmemApp(memory, background, query=query, chat=chat, place=place)

        def leave(status: int) -> None:
            if not app.is_running:
                sys.exit(status)
            asyncio.get_running_loop().call_soon_threadsafe(app.exit, None, status)

        _on_ending_signal(leave)
        app.run()
        if app.return_code and not app.failure:
            sys.exit(app.return_code)
        if app.failure:
            raise app.failure

    memory.with_index_recovery(run, wait=5, rebuild=False)


def _on_ending_signal(leave: Callable[[int], object]) -> None:
    """Python would die on the spot, leaving the terminal raw and the demo's folder behind."""
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: leave(128 + received))
