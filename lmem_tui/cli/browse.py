"""The `browse`, `demo` and `chat` commands, which open the app."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from indexing.errors import LmemError
from indexing.memory import Memory
from lmem_tui.background import BackgroundJobs
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.options import TAKES_A_QUERY, query_text
from lmem_tui.cli.output import warn

if TYPE_CHECKING:
    from lmem_tui.browser.controllers.message_actions import ResumeRequested

_TERMINAL_CHECK_SECONDS = 0.25
_EXIT_SECONDS = 3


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

    _on_termination(sys.exit)
    with TemporaryDirectory(prefix="lmem-demo-", ignore_cleanup_errors=True) as folder:
        demo = context.elsewhere(folder)
        with demo.open_memory() as memory:
            fill_demo(memory)
        _open(demo)


def _open(context: GlobalOptions, *, query: str = "", chat: bool = False) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise LmemError("the browser needs a terminal; `lmem recall` and `lmem export` print")
    # At Textual's 60, a key's results wait for the second tick after its echo.
    os.environ.setdefault("TEXTUAL_FPS", "240")
    with context.open_memory(rebuild_index=False) as memory:
        background = BackgroundJobs(memory.settings, context.variables(), sync=context.sync)
        try:
            if not memory.maintenance.has_index():
                background.start()  # so that there is something to show once Textual has loaded
            gc.disable()  # speeds up start-up; the app enables it again
            with _ending_with_terminal():
                resuming = _run(memory, background, query, chat)
        finally:
            background.stop()
    if resuming:
        from lmem_tui.resume import start_assistant

        for path in resuming.restored[:1]:
            warn(f"put back {path}")
        sys.exit(start_assistant(resuming.plan))


def _run(
    memory: Memory, background: BackgroundJobs, query: str, chat: bool
) -> "ResumeRequested | None":
    import asyncio

    from lmem_tui.browser.app import LmemApp

    last: LmemApp | None = None

    def run() -> None:
        """Run the app. Called again only after a damaged index was replaced."""
        nonlocal last
        anchor = None
        if last:
            background.reindex()
            anchor = last.cursor_anchor()
        last = app = LmemApp(memory, background, query=query, chat=chat, anchor=anchor)

        def handler(status: int) -> None:
            if not app.is_running:
                sys.exit(status)
            asyncio.get_running_loop().call_soon_threadsafe(app.exit, None, status)

        _on_termination(handler)
        app.run()
        if app.return_code and not app.failure:
            sys.exit(app.return_code)
        if app.failure:
            raise app.failure

    memory.run_restartable(run)
    return last.resuming if last else None


@contextmanager
def _ending_with_terminal() -> Iterator[None]:
    """End the program if its terminal closes. No SIGHUP need arrive, and Textual would spin."""
    done = threading.Event()

    def watch() -> None:
        while os.isatty(0):
            if done.wait(_TERMINAL_CHECK_SECONDS):
                return
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for stream in (1, 2):
            os.dup2(nowhere, stream)
        signal.raise_signal(signal.SIGTERM)
        time.sleep(_EXIT_SECONDS)
        os._exit(128 + signal.SIGTERM)  # Textual waits for ever once one of its writes has failed

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _on_termination(handler: Callable[[int], object]) -> None:
    """Handle SIGTERM and SIGHUP, which would leave the terminal raw and the demo's folder."""
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: handler(128 + received))
