"""The `setup`, `hook` and `mcp` commands."""

import os
import sys

import click

from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.options import yes_option
from lmem_tui.cli.output import say, warn


@click.command("setup")
@click.argument("assistant", type=click.Choice(["claude-code"]))
@click.option("--dry-run", is_flag=True, help="Show the change, and make none.")
@click.option("--remove", is_flag=True, help="Take the hooks and the server out again.")
@yes_option
@click.pass_context
def setup_command(
    ctx: click.Context, assistant: str, dry_run: bool, remove: bool, yes: bool
) -> None:
    """Give the memory to Claude Code: register the hooks and the MCP server."""
    from lmem_tui.assistant import setup
    from lmem_tui.assistant.settings_file import SettingsFile

    context: GlobalOptions = ctx.obj
    zone = ctx.find_root().params["tz"]
    command = None if remove else setup.lmem_command(context.settings, zone)
    file = SettingsFile(setup.settings_path())
    fields = setup.with_hooks(file, command)
    steps = setup.server_steps(command)
    changed = fields != file.fields
    if not (changed or steps):
        say(f"Nothing to change: lmem is {'not' if remove else 'already'} set up for {assistant}.")
        return
    for line in file.diff(fields) if changed else ():
        say(line)
    for step in steps:
        say(f"Run: {setup.shell_line(step)}")
    if dry_run:
        say("Nothing was changed.")
        return
    if not yes:
        _confirm()
    if changed:
        copy = file.save(fields)
        say(f"Saved {file.path}" + (f"; the old file is {copy}." if copy else "."))
    for step in steps:
        if not setup.run_step(step):
            warn(f"`claude` is not on the PATH. For the MCP server, run: {setup.shell_line(step)}")
    if remove:
        say("The archive is untouched.")
        return
    if fields.get("disableAllHooks"):
        warn(f'{file.path} sets "disableAllHooks", so the hooks will not run')
    if not os.path.isdir(os.path.join(context.settings.data_dir, "main")):
        say("Run `lmem sync` to import your earlier conversations: hooks never wait for that.")
    say("It takes effect in Claude Code's next session.")


@click.command("hook")
@click.pass_context
def hook_command(ctx: click.Context) -> None:
    """Handle one Claude Code hook event from standard input. Always exits 0."""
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
