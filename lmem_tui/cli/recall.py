"""The `recall` command: its options and batch mode."""

import sys
from datetime import datetime

import click

from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.options import QueryCommand, json_option, limit_option, query_text
from lmem_tui.cli.output import print_json, warn
from lmem_tui.cli.recall_output import print_recall, run_query


@click.command("recall", cls=QueryCommand)
@click.argument("words", metavar="QUERY", nargs=-1)
@limit_option
@click.option(
    "--context", "around", type=click.IntRange(min=0), default=0, metavar="N",
    help="Also print N messages on each side of a hit. Also -C.",
)  # fmt: skip
@click.option("--meaning", is_flag=True, help="Search by meaning even when the words match.")
@click.option("--batch", is_flag=True, help='Answer each {"query", "now", "limit"} line of stdin.')
@json_option
@click.pass_obj
def recall_command(
    context: GlobalOptions,
    words: tuple[str, ...],
    limit: int,
    around: int,
    meaning: bool,
    batch: bool,
    as_json: bool,
) -> None:
    """Print the verbatim lines that a query finds, in time order.

    \b
    lmem recall last night, the budget
    lmem recall '"connection refused" project:shop since:monday'
    lmem recall -n 5 -C 2 'file:cart.py is:error NOT timeout'
    """
    if batch == bool(words):
        raise click.UsageError("give either a QUERY or --batch")
    if batch:
        _answer_batch(context, limit, meaning)
    else:
        text = query_text(words)
        print_recall(context, text, limit, meaning=meaning, as_json=as_json, around=around)


def _answer_batch(context: GlobalOptions, default_limit: int, meaning: bool) -> None:
    from indexing.errors import LmemError

    failed = False
    with context.open_synced() as memory:
        for number, line in enumerate(sys.stdin.buffer, 1):
            if not line.strip():
                continue
            try:
                text, now, limit = _parse_request(line, context, default_limit)
                print_json(run_query(context, memory, text, limit, meaning, now).as_json())
            except (ValueError, LmemError) as error:
                # Print one response per input line, so that the caller stays in step.
                warn(f"line {number}: {error}")
                print_json({"error": f"line {number}: {error}"})
                failed = True
    if failed:
        sys.exit(1)


def _parse_request(
    line: bytes, context: GlobalOptions, limit: int
) -> tuple[str, datetime | None, int]:
    from indexing.memory import loads, parse_now

    fields = loads(line)
    if not isinstance(fields, dict) or not isinstance(fields.get("query"), str):
        raise ValueError('expected an object with a "query"')
    if fields.get("limit") is not None:
        limit = fields["limit"]
    if type(limit) is not int or limit < 0:
        raise ValueError('"limit" must be 0 or more')
    now = parse_now(str(fields["now"]), context.settings.zone) if fields.get("now") else None
    return fields["query"], now, limit
