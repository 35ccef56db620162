"""browse, demo and chat: the commands that open the app."""

import gc
import os
import sys

import click

from indexing.errors import LmemError
from indexing.index import database
from lmem_tui.background import Background
from lmem_tui.cli.context import Context
from lmem_tui.cli.options import TAKES_A_QUERY, query_text


@click.command("browse", context_settings=TAKES_A_QUERY)
@click.argument("words", metavar="[QUERY]", nargs=-1)
@click.pass_obj
def browse_command(context: Context, words: tuple[str, ...] = ()) -> None:
    """Open the timeline, as plain `lmem` does, or the results of a query."""
    _open(context, query=query_text(words))


@click.command("chat")
@click.pass_obj
def chat_command(context: Context) -> None:
    """Chat with a model of your choice that remembers."""
    _open(context, chat=True)


@click.command("demo")
@click.pass_obj
def demo_command(context: Context) -> None:
    """Browse a made-up archive in a temporary folder."""
    from tempfile import TemporaryDirectory

    from lmem_tui.demo import fill_demo

    with TemporaryDirectory(prefix="lmem-demo-", ignore_cleanup_errors=True) as folder:
        demo = context.elsewhere(folder)
        with demo.memory() as memory:
            fill_demo(memory)
        _open(demo)


def _open(context: Context, *, query: str = "", chat: bool = False) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise LmemError("the browser needs a terminal; `lmem recall` and `lmem export` print")
    with context.memory() as memory:
        background = Background(memory.settings, context.variables(), sync=context.sync)
        try:
            if not os.path.exists(database.index_path(memory.layout)):
                background.start()  # so that there is something to show once Textual has loaded
            gc.disable()  # start-up makes no garbage worth the time; the app turns it on again
            from lmem_tui.browser.app import LmemApp

            def run() -> None:
                app = LmemApp(memory, background, query=query, chat=chat)
                app.run()
                if app.failure:
                    raise app.failure

            memory.mending(run, wait=5, rebuild=False)
        finally:
            background.stop()
