"""The `resume` command."""

import sys

import click

from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.output import say, warn
from lmem_tui.formatting import counted
from lmem_tui.resume import shell_text, start_assistant


@click.command("resume")
@click.argument("id")
@click.option("--print", "only_print", is_flag=True, help="Only print the command.")
@click.pass_obj
def resume_command(context: GlobalOptions, id: str, only_print: bool) -> None:
    """Continue a session in its own assistant, even if that has deleted it.

    ID is a session's or a message's id, or its start.
    """
    with context.open_synced() as memory:
        plan = memory.resume.plan(id)
        if only_print:
            say(shell_text(plan.command))
            for obstacle in () if plan.command.url else plan.obstacles:
                warn(obstacle)
            if plan.deleted:
                warn(f"the transcript was deleted; `lmem resume {id}` puts it back first")
            return
        if written := memory.resume.prepare(plan):
            more = f" and {counted(len(written) - 1, 'other file')}" if len(written) > 1 else ""
            warn(f"put back {written[0]}{more}")
    sys.exit(start_assistant(plan))
