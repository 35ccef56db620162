"""The `sessions`, `show`, `edits`, `commands` and `digest` commands."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

import click

from indexing.facade.timeline import Listing, Session
from indexing.memory import Memory
from indexing.message import Message
from lmem_tui.cli import session_output
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.options import json_option, limit_option, query_text
from lmem_tui.cli.output import print_json, warn
from lmem_tui.cli.printer import Printer, PrintingCommand, color_option, long_option

_query_argument = click.argument("words", metavar="[QUERY]", nargs=-1)


def _output_options(command: Callable[..., None]) -> Callable[..., None]:
    return json_option(color_option(long_option(click.pass_obj(command))))


@click.command("sessions", cls=PrintingCommand)
@_query_argument
@click.option("--all", "everyone", is_flag=True, help="Also those that no person typed in.")
@limit_option
@_output_options
def sessions_command(
    context: GlobalOptions,
    words: tuple[str, ...],
    everyone: bool,
    limit: int,
    as_json: bool,
    color: str,
    long: bool,
) -> None:
    """List sessions: newest first, or best first if the query has words.

    \b
    lmem sessions last week project:shop
    lmem sessions file:cart.py
    lmem sessions -n 0 | fzf --preview 'lmem show {1} --outline --long --color'
    """
    with context.open_synced() as memory:
        found = memory.sessions.list(query_text(words), limit=limit, all=everyone)
        out = Printer(memory.settings.zone, color, long=long)
        lines = (line for one in found.items for line in session_output.session_lines(out, one))
        _print_listing(out, found, lines, "sessions", as_json)


@click.command("show", cls=PrintingCommand)
@click.argument("id")
@click.option("--outline", is_flag=True, help="A row a turn: prompt, files and ending.")
@click.option("--tail", type=click.IntRange(min=1), metavar="N", help="Only the last N turns.")
@click.option(
    "--context", "around", type=click.IntRange(min=0), metavar="N",
    help="With a message, N more on each side. Also -C.",
)  # fmt: skip
@_output_options
def show_command(
    context: GlobalOptions,
    id: str,
    outline: bool,
    tail: int | None,
    around: int | None,
    as_json: bool,
    color: str,
    long: bool,
) -> None:
    """Print a session or a message, by its id or a unique start of it.

    With --outline or --tail, a message's id stands for its session.
    """
    if around is not None and (outline or tail):
        raise click.UsageError("--context shows messages, so it cannot go with --outline or --tail")
    with context.open_synced() as memory:
        out, found = Printer(memory.settings.zone, color, long=long), memory.sessions.find(id)
        if isinstance(found, Message) and not (outline or tail):
            messages = memory.sessions.around(found, around or 0)
            if as_json:
                print_json(messages)
            else:
                calls = memory.sessions.calls(messages)
                out.print(session_output.message_lines(out, messages, calls, whole=found.id))
            return
        if around is not None:
            raise click.UsageError("--context needs a message's id, and this is a session's")
        session = memory.sessions.session_of(found) if isinstance(found, Message) else found
        heading = session_output.session_lines(out, session) if out.long else ()
        if outline:
            turns = memory.sessions.turns(session, tail=tail or 0)
            if as_json:
                print_json([turn.as_json() for turn in turns])
            else:
                rows = (session_output.turn_lines(out, turn, session.project) for turn in turns)
                out.print(chain(heading, *rows))
        elif as_json:
            print_json(list(memory.sessions.messages(session, tail=tail or 0)))
        else:
            out.print(chain(heading, _transcript(memory, out, session, tail or 0)))


@click.command("edits", cls=PrintingCommand)
@_query_argument
@limit_option
@_output_options
def edits_command(
    context: GlobalOptions,
    words: tuple[str, ...],
    limit: int,
    as_json: bool,
    color: str,
    long: bool,
) -> None:
    """Print changes to files as diffs, newest first, with the prompts behind them.

    \b
    lmem edits file:cart.py                      a file's history
    lmem edits file:cart.py '"round(total, 2)"'  who wrote a line, and why
    """
    with context.open_synced() as memory:
        found = memory.sessions.edits(query_text(words), limit=limit)
        out = Printer(memory.settings.zone, color, long=long)
        _print_listing(out, found, session_output.edit_lines(out, found.items), "edits", as_json)


@click.command("commands", cls=PrintingCommand)
@_query_argument
@limit_option
@_output_options
def commands_command(
    context: GlobalOptions,
    words: tuple[str, ...],
    limit: int,
    as_json: bool,
    color: str,
    long: bool,
) -> None:
    """List the shell commands that assistants ran, newest first.

    \b
    lmem commands docker project:shop
    lmem commands is:error yesterday
    """
    with context.open_synced() as memory:
        found = memory.sessions.commands(query_text(words), limit=limit)
        out = Printer(memory.settings.zone, color, long=long)
        lines = session_output.command_lines(out, found.items)
        _print_listing(out, found, lines, "commands", as_json)


@click.command("digest", cls=PrintingCommand)
@_query_argument
@_output_options
def digest_command(
    context: GlobalOptions, words: tuple[str, ...], as_json: bool, color: str, long: bool
) -> None:
    """Print a period's work by project and day: the last 7 days, unless you name another.

    \b
    lmem digest yesterday
    lmem digest last week project:shop --long > week.txt
    """
    with context.open_synced() as memory:
        digest = memory.sessions.digest(query_text(words))
        out = Printer(memory.settings.zone, color, long=long)
        edges = (digest.start, digest.end and digest.end - 1)
        days = ("…" if ms is None else out.plain_time(ms, "%a %Y-%m-%d") for ms in edges)
        period = " to ".join(dict.fromkeys(days))
        if as_json:
            print_json(digest.as_json())
        elif digest.projects:
            out.print(session_output.digest_lines(out, digest, period))
        else:
            warn(f"Nothing was found for {period}. Name another period, such as `in May`.")
        for note in digest.notes:
            warn(note)


def _transcript(memory: Memory, out: Printer, session: Session, tail: int) -> Iterator[str]:
    """Yield a session's speech and tool activity. Metadata is left to --json."""
    messages = [m for m in memory.sessions.messages(session, tail=tail) if m.type != "meta"]
    calls = memory.sessions.calls(messages) if out.long else {}
    return session_output.message_lines(out, messages, calls)


def _print_listing(
    out: Printer, found: Listing[Any], lines: Iterable[str], noun: str, as_json: bool
) -> None:
    if as_json:
        print_json(found.as_json())
    else:
        out.print(lines)
        if not found.items:
            warn(f"No {noun} were found.")
        elif found.more:
            warn(f"There are more {noun} than these; `-n 0` lists all.")
    for note in found.notes:
        warn(note)
