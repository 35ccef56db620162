"""completion."""

import click
from click.shell_completion import get_completion_class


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
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(context.find_root().command, {}, "lmem", "_LMEM_COMPLETE").source())
