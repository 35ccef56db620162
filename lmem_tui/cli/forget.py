"""secrets and forget."""

import sys
from datetime import tzinfo
from typing import TYPE_CHECKING

import click

from indexing.clock import parse_stamp
from indexing.errors import LmemError
from indexing.message import Message
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.options import json_option, yes_option
from lmem_tui.cli.output import print_json, progress_bar, say, warn_about
from lmem_tui.cli.prompts import ask_without_echo
from lmem_tui.cli.sync import mention_waiting
from lmem_tui.formatting import counted, one_line

if TYPE_CHECKING:
    from indexing.forget.plan import ForgetPlan

_LISTED = 15


@click.command("secrets")
@json_option
@click.pass_obj
def secrets_command(context: GlobalOptions, as_json: bool) -> None:
    """List likely keys and passwords in the archive, masked."""
    from indexing.forget.secret_scan import find_stored_secrets

    with context.caught_up() as memory, progress_bar() as progress:
        found = find_stored_secrets(memory, progress)
    if as_json:
        print_json(
            [
                {"kind": x.kind, "masked": x.masked, "ts": x.first.ts, "ids": sorted(x.ids)}
                for x in found
            ]
        )
        return
    for exposure in found:
        first = exposure.first
        where = counted(len(exposure.ids), "message")
        when = _when(first, context.settings.zone)
        say(f"{when}  {first.id}  {exposure.kind:<18} {exposure.masked:<10}  in {where}")
    if found:
        say(f"\n{counted(len(found), 'likely secret')}. To remove one wherever it stands:")
        say("  lmem forget --secrets-in ID")
    else:
        say("No likely secrets were found.")


@click.command("forget")
@click.argument("more_ids", nargs=-1, metavar="")
@click.option("--id", "ids", multiple=True, metavar="ID...", help="Blank these messages.")
@click.option("--text", metavar="SECRET", help="Remove this text wherever it stands; - reads it.")
@click.option("--secrets-in", metavar="ID", help="The same, for what `secrets` found in a message.")
@yes_option
@click.pass_obj
def forget_command(
    context: GlobalOptions,
    ids: tuple[str, ...],
    more_ids: tuple[str, ...],
    text: str | None,
    secrets_in: str | None,
    yes: bool,
) -> None:
    """Remove messages, or a text, from everything that lmem wrote. It cannot be undone.

    With no option it asks for the text unseen, which keeps it out of your shell's history.
    """
    from indexing.forget.plan import forget, plan_forget
    from indexing.forget.secret_scan import secrets_of

    if more_ids and not ids:
        raise click.UsageError("put --id before ids, or --text before a text in quotes")
    if bool(ids) + (text is not None) + (secrets_in is not None) > 1:
        raise click.UsageError("use only one of --id, --text and --secrets-in")
    if text == "-":
        text = sys.stdin.buffer.read().decode("utf-8", "surrogateescape")
    elif text is None and not (ids or secrets_in):
        piped = not sys.stdin.isatty()
        text = (
            sys.stdin.readline()
            if piped
            else ask_without_echo("The text to forget: ", "use --text")
        )
    if text is not None and not text.strip():
        raise click.UsageError("the text to forget is empty")
    with context.memory() as memory:
        mention_waiting(memory)
        # What has not been read yet would bring the text in afterwards.
        with progress_bar() as progress:
            sync = memory.sync if context.sync else memory.reindex
            warn_about(sync(progress=progress))
        texts = secrets_of(memory, secrets_in) if secrets_in else text
        if secrets_in and not texts:
            raise LmemError(f'no message with the id "{secrets_in[:80]}" holds a likely secret')
        plan = plan_forget(memory, ids=(*ids, *more_ids), text=texts)
        if plan.empty:
            say("lmem holds nothing with that text.")
        else:
            _show(plan, context.settings.zone)
            if not (yes or _confirmed()):
                raise LmemError("nothing was forgotten; --yes goes ahead without asking")
            with progress_bar() as progress:
                outcome = forget(memory, plan, progress)
            facts = f" and {counted(outcome.facts, 'fact')}" if outcome.facts else ""
            verb = "Removed it from" if plan.texts else "Forgot"
            say(f"{verb} {counted(outcome.messages, 'message')}{facts}.")
    if plan.sources:
        say("lmem never changes its sources. These still hold it:")
        for path in plan.sources:
            say(f"  {path}")


def _show(plan: "ForgetPlan", zone: tzinfo) -> None:
    from indexing.forget.redaction import FORGOTTEN_TEXT, Redactor
    from indexing.text.secrets import mask_secrets

    needle = Redactor(plan.texts)

    def excerpt(text: str) -> str:
        text = mask_secrets(needle.scrub(text))
        start = max(0, text.find(FORGOTTEN_TEXT) - 25)
        return one_line("…" * bool(start) + text[start:], 70)

    lines = [
        f"{_when(m, zone)}  {one_line(needle.scrub(m.actor), 20)}: {excerpt(m.text)}"
        for m in plan.messages[:_LISTED]
    ]
    _list("message", len(plan.messages), lines)
    _list("fact", len(plan.facts), [excerpt(text) for text in plan.facts[:_LISTED]])
    _list("other file", len(plan.traces), list(plan.traces[:_LISTED]))
    say("Past queries and the hook's log will be deleted too.")


def _list(noun: str, count: int, lines: list[str]) -> None:
    if count:
        say(f"{counted(count, noun)} will change:")
        for line in lines + [f"and {count - len(lines):,} more"] * (count > len(lines)):
            say(f"  {line}")


def _confirmed() -> bool:
    sys.stdout.flush()
    print("Forget this for good? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _when(message: Message, zone: tzinfo) -> str:
    try:
        return f"{parse_stamp(message.ts).astimezone(zone):%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError):
        return one_line(message.ts, 16)
