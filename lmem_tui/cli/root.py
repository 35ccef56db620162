"""The root command: global options, lazy loading of commands, and shell completion."""

import sys
from importlib import import_module

import click

from lmem_tui import __version__
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.output import run_guarded, silence_closed_pipe

# Maps each command to the module that defines `<command>_command`.
COMMANDS = {
    "browse": "browse",
    "demo": "browse",
    "chat": "browse",
    "recall": "recall",
    "sessions": "sessions",
    "show": "sessions",
    "edits": "sessions",
    "commands": "sessions",
    "digest": "sessions",
    "export": "export",
    "resume": "resume",
    "sync": "sync",
    "import": "sync",
    "index": "sync",
    "watch": "watch",
    "now": "topics",
    "mark": "topics",
    "topic": "topics",
    "facts": "facts",
    "setup": "assistant",
    "hook": "assistant",
    "mcp": "assistant",
    "backup": "backup",
    "secrets": "forget",
    "forget": "forget",
    "doctor": "doctor",
    "completion": "root",
}
EXAMPLES = """\b
Examples:
  lmem                                  browse your history
  lmem demo                             try it on a made-up one
  lmem recall "last night, the budget"  print the lines
  lmem sessions file:cart.py            which sessions touched a file
  lmem digest yesterday                 what was done, and how it ended
  lmem import chatgpt-export.zip        add an export
  lmem export "last week" -o week.md    save a week
  lmem setup claude-code                give the memory to Claude Code
"""


class LazyGroup(click.Group):
    """A group that imports a command's module only when the command is used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"lmem_tui.cli.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except BrokenPipeError:  # click would exit 1
            silence_closed_pipe()


@click.group(
    cls=LazyGroup,
    invoke_without_command=True,
    epilog=EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option("--data-dir", metavar="DIR", help="The archive's folder. [LMEM_DATA_DIR]")
@click.option("--config", metavar="FILE", help="The settings file. [LMEM_CONFIG]")
@click.option("--tz", metavar="ZONE", help="The zone that days are cut and shown in. [LMEM_TZ]")
@click.option("--now", metavar="ISO", help="Act as if it were this moment. [LMEM_NOW]")
@click.option("--no-sync", is_flag=True, help="Do not catch up with the sources first.")
@click.version_option(__version__, prog_name="lmem", message="%(prog)s %(version)s")
@click.pass_context
def lmem(
    ctx: click.Context,
    data_dir: str | None,
    config: str | None,
    tz: str | None,
    now: str | None,
    no_sync: bool,
) -> None:
    """Every word you and your AI assistants said, kept verbatim and given back by time."""
    from indexing.errors import ConfigError
    from indexing.memory import parse_now, parse_zone

    try:
        zone = parse_zone(tz or "UTC")
        if now:
            parse_now(now, zone)
    except ConfigError as error:
        raise click.UsageError(str(error)) from None
    ctx.obj = GlobalOptions(data_dir, config, tz, now, sync=not no_sync)
    if ctx.invoked_subcommand is None:
        from lmem_tui.cli.browse import browse_command

        ctx.invoke(browse_command)


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion_command(context: click.Context, shell: str) -> None:
    """Print the script that completes lmem's commands in a shell.

    \b
    eval "$(lmem completion bash)"    in ~/.bashrc
    eval "$(lmem completion zsh)"     in ~/.zshrc
    lmem completion fish | source     in ~/.config/fish/config.fish
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(context.find_root().command, {}, "lmem", "_LMEM_COMPLETE").source())


def run() -> None:
    """Parse the command line and run the command."""
    # Windows would otherwise expand the * and ? of a query as file names.
    run_guarded(lambda: lmem.main(sys.argv[1:], "lmem", windows_expand_args=False))
