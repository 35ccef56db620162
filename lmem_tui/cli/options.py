"""Options and terminal prompts that several commands share."""

import os
import re
import sys
import warnings

import click

from indexing.errors import LmemError

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
limit_option = click.option(
    "--limit", type=click.IntRange(min=0), default=20, show_default=True,
    help="How many to print; 0 for all. Also -n.",
)  # fmt: skip

# A leading dash is literal in a query, as in `rm -rf` or `ls -h`.
TAKES_A_QUERY = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
_SHORT_OPTIONS = {"-n": "--limit", "-C": "--context"}


class QueryCommand(click.Command):
    """A command that takes a query, in which `-n` and `-C` are options only before a number.

    Declared as short options, they would swallow `find -name` and `git -C shop`.
    """

    ignore_unknown_options = True

    def get_help_option_names(self, ctx: click.Context) -> list[str]:
        return ["--help"]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        declared = {name for parameter in self.params for name in parameter.opts}
        end = args.index("--") if "--" in args else len(args)
        expanded = []
        for position, word in enumerate(args[:end]):
            option, attached = _SHORT_OPTIONS.get(word[:2], ""), word[2:]
            number = attached or "".join(args[position + 1 : position + 2])
            if option in declared and re.fullmatch("[0-9]+", number):
                word = f"{option}={attached}" if attached else option
            expanded.append(word)
        return super().parse_args(ctx, [*expanded, *args[end:]])


def query_text(words: tuple[str, ...]) -> str:
    """Join words into a query. `--jsno` counts as a mistyped option unless `--` came first."""
    for word in words:
        if word.startswith("--") and " " not in word and "--" not in sys.argv:
            raise click.UsageError(f"No such option: {word}. To search for it, put -- before it.")
    return " ".join(words)


def ask_without_echo(prompt: str, otherwise: str) -> str:
    """Prompt at the terminal, even if stdin is a pipe. `otherwise` is advice for no terminal."""
    from getpass import GetPassWarning, getpass

    with warnings.catch_warnings(action="error", category=GetPassWarning):
        try:
            return getpass(prompt, sys.stderr)
        except (GetPassWarning, EOFError):
            raise LmemError(f"there is no terminal to ask at; {otherwise}") from None


def ask_passphrase(*, new: bool = False) -> str:
    """Return LMEM_PASSPHRASE or prompt for the passphrase; a new one is asked for twice."""
    if passphrase := os.environ.get("LMEM_PASSPHRASE"):
        return passphrase
    otherwise = "put the backup's passphrase in LMEM_PASSPHRASE"
    if not (passphrase := ask_without_echo("The backup's passphrase: ", otherwise)):
        raise LmemError("the passphrase is empty")
    if new and ask_without_echo("Once more: ", otherwise) != passphrase:
        raise LmemError("the two passphrases differ")
    return passphrase
