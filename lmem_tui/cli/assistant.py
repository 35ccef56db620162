"""The `setup`, `hook` and `mcp` commands."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from indexing.errors import LmemError
from lmem_tui.assistant.assistants import ASSISTANT_NAMES, assistants
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.options import yes_option
from lmem_tui.cli.output import say, warn

if TYPE_CHECKING:
    from lmem_tui.assistant.assistants import Assistant
    from lmem_tui.assistant.setup import SetupPlan


@click.command("setup")
@click.argument("name", type=click.Choice(ASSISTANT_NAMES), required=False)
@click.option("--dry-run", is_flag=True, help="Show the change, and make none.")
@click.option("--remove", is_flag=True, help="Take the hooks and the server out again.")
@yes_option
@click.pass_context
def setup_command(
    ctx: click.Context, name: str | None, dry_run: bool, remove: bool, yes: bool
) -> None:
    """Give the memory to an assistant, or to all that are installed.

    It registers the MCP server, and hooks where the assistant has them.
    """
    from lmem_tui.assistant.command_line import lmem_command, shell_line
    from lmem_tui.assistant.setup import plan_setup

    context: GlobalOptions = ctx.obj
    command = None if remove else lmem_command(context.settings, ctx.find_root().params["tz"])
    chosen = [a for a in assistants() if (a.name == name if name else a.is_installed())]
    if not chosen and not remove:
        raise LmemError(f"found no assistant; name one of {', '.join(ASSISTANT_NAMES)}")
    errors: list[LmemError] = []
    plans = []
    for assistant in chosen:
        with _collecting(errors):
            plan = plan_setup(assistant, command)
            if not (plan.changes or plan.steps):
                state = "not" if remove else "already"
                say(f"Nothing to change: lmem is {state} set up for {assistant.name}.")
                continue
            plans.append((assistant, plan))
            say(f"{assistant.title}:")
            for file, text in plan.changes:
                say("\n".join(file.diff(text)))
            for step in plan.steps:
                say(f"Run: {shell_line(step)}")
    if plans and dry_run:
        say("Nothing was changed.")
    elif plans:
        if not yes:
            _confirm()
        for assistant, plan in plans:
            with _collecting(errors):
                _carry_out(assistant, plan, remove=remove)
        if remove:
            say("The archive is untouched.")
        elif not os.path.isdir(os.path.join(context.settings.data_dir, "main")):
            say("Run `lmem sync` to import your earlier conversations: hooks never wait for that.")
    for error in errors[:-1]:
        warn(str(error))
    if errors:
        raise errors[-1]


@contextmanager
def _collecting(errors: list[LmemError]) -> Iterator[None]:
    """Keep an error for later, so that one assistant's bad file does not stop the others."""
    try:
        yield
    except LmemError as error:
        errors.append(error)


def _carry_out(assistant: "Assistant", plan: "SetupPlan", *, remove: bool) -> None:
    from lmem_tui.assistant import setup
    from lmem_tui.assistant.command_line import shell_line

    for file, text in plan.changes:
        copy = file.save(text)
        done = "Deleted" if text is None else "Saved"
        say(f"{done} {file.path}" + (f"; the old file is {copy}." if copy else "."))
    for step in plan.steps:
        if not setup.run_step(step):
            warn(f"`claude` is not on the PATH. For the MCP server, run: {shell_line(step)}")
    if remove:
        return
    if reason := setup.hooks_switched_off(assistant):
        warn(reason)
    if setup.has_claude_plugin(assistant):
        warn("the lmem plugin is enabled too, so each hook would run twice; disable one of them")
    say(assistant.advice or f"It takes effect in {assistant.title}'s next session.")


@click.command("hook")
@click.pass_context
def hook_command(ctx: click.Context) -> None:
    """Handle an assistant's hook event from standard input. Always exits 0."""
    from lmem_tui.assistant.hook import run_hook

    run_hook({name: value for name, value in ctx.find_root().params.items() if value})


@click.command("mcp")
@click.pass_obj
def mcp_command(context: GlobalOptions) -> None:
    """Serve the memory to an assistant over MCP, on standard input and output."""
    from lmem_tui.assistant.mcp_server import build_server

    build_server(context.settings, sync=context.sync).run()


def _confirm() -> None:
    try:
        agreed = click.confirm("Go ahead?", err=True)
    except click.Abort:
        agreed = False
    if not agreed:
        warn("nothing was changed" + ("" if sys.stdin.isatty() else "; --yes skips the question"))
        sys.exit(1)
