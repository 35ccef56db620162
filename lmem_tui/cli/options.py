"""Options that several commands have."""

import sys

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")

# A leading dash is literal in a query, as in `rm -rf` or `ls -h`.
TAKES_A_QUERY = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


def query_text(words: tuple[str, ...]) -> str:
    """The query. A word such as `--jsno` is taken for a mistyped option, unless `--` came first."""
    for word in words:
        if word.startswith("--") and " " not in word and "--" not in sys.argv:
            raise click.UsageError(f"No such option: {word}. To search for it, put -- before it.")
    return " ".join(words)
