"""The `secrets` and `forget` commands."""

import sys
from datetime import tzinfo
from typing import TYPE_CHECKING

import click

from indexing.clock import parse_stamp
from indexing.errors import LmemError
from indexing.message import Message
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.options import ask_without_echo, json_option, yes_option
from lmem_tui.cli.output import print_json, progress_bar, say, warn, warn_about
from lmem_tui.cli.sync import warn_if_busy
from lmem_tui.formatting import counted, one_line

if TYPE_CHECKING:
    from indexing.facade.privacy import ForgetPlan
    from indexing.memory import Memory

_MAX_LISTED = 15
_ID_LENGTH = 20


@click.command("secrets")
@json_option
@click.pass_obj
def secrets_command(context: GlobalOptions, as_json: bool) -> None:
    """List likely keys and passwords in the archive, masked."""
    with context.open_synced() as memory, progress_bar() as progress:
        found = memory.privacy.find_secrets(progress)
    if as_json:
        print_json(
            [
                {
                    "kind": x.kind,
                    "masked": x.masked,
                    "ts": x.first.ts,
                    "ids": sorted(x.ids),
                    "only_in_originals": x.only_in_originals,
                }
                for x in found
            ]
        )
        return
    for secret in found:
        first = secret.first
        where = counted(len(secret.ids), "original" if secret.only_in_originals else "message")
        when = _when(first, context.settings.zone)
        say(f"{when}  {first.id}  {secret.kind:<18} {secret.masked:<10}  in {where}")
    if found:
        say(f"\n{counted(len(found), 'likely secret')}. To remove one everywhere:")
        say("  lmem forget --secrets-in ID")
    else:
        say("No likely secrets were found.")


@click.command("forget")
@click.argument("more_ids", nargs=-1, metavar="")
@click.option("--id", "ids", multiple=True, metavar="ID...", help="Blank these messages.")
@click.option("--text", metavar="SECRET", help="Remove this text everywhere; - reads it.")
@click.option("--secrets-in", metavar="ID", help="The same, for what `secrets` found there.")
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

    With no option it prompts without echo, which keeps the text out of your shell's history.
    """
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
    with context.open_memory() as memory:
        warn_if_busy(memory)
        # Sync first: unread source lines would bring the text back later.
        with progress_bar() as progress:
            sync = memory.ingest.sync if context.sync else memory.maintenance.reindex
            warn_about(sync(progress=progress))
            if context.sync:
                memory.exchange.receive(progress)
        if secrets_in:
            secrets_in = _whole_id(memory, secrets_in, or_original=True)
        wanted = [_whole_id(memory, start) for start in (*ids, *more_ids)]
        texts = memory.privacy.secrets_in(secrets_in) if secrets_in else text
        if secrets_in and not texts:
            raise LmemError(f'no message with the id "{secrets_in[:80]}" holds a likely secret')
        with progress_bar() as progress:
            plan = memory.privacy.plan_forget(ids=wanted, text=texts, progress=progress)
        if plan.empty:
            say("lmem holds nothing with that text.")
        else:
            _print_plan(plan, context.settings.zone)
            if not (yes or _confirmed()):
                raise LmemError("nothing was forgotten; --yes goes ahead without asking")
            with progress_bar() as progress:
                outcome = memory.privacy.forget(plan, progress)
            others = {"fact": outcome.facts, "original": outcome.originals}
            also = "".join(f" and {counted(n, noun)}" for noun, n in others.items() if n)
            verb = "Removed it from" if plan.texts else "Forgot"
            say(f"{verb} {counted(outcome.messages, 'message')}{also}.")
            for warning in outcome.warnings:
                warn(warning)
        # Also when nothing is left here, so that running it again tells who has yet to comply.
        with progress_bar() as progress:
            pending = memory.exchange.spread_forgetting(progress)
        for warning in pending:
            warn(warning)
    if plan.sources:
        say("lmem never changes its sources. These still hold it:")
        for path in plan.sources:
            say(f"  {path}")


def _whole_id(memory: "Memory", start: str, *, or_original: bool = False) -> str:
    """Return the id that begins with `start`. One that the index hides must be given whole."""
    try:
        found = memory.sessions.find(start)
    except LmemError:
        if original := or_original and memory.privacy.original_id(start):
            return original
        if len(start) < _ID_LENGTH:
            raise
        return start
    if not isinstance(found, Message):
        raise LmemError(f'"{start[:80]}" is a session; `lmem show` lists its messages\' ids')
    return found.id


def _print_plan(plan: "ForgetPlan", zone: tzinfo) -> None:
    from indexing.facade.privacy import FORGOTTEN_TEXT, Redactor, mask_secrets

    redactor = Redactor(plan.texts)

    def excerpt(text: str) -> str:
        text = mask_secrets(redactor.scrub(text))
        start = max(0, text.find(FORGOTTEN_TEXT) - 25)
        return one_line("…" * bool(start) + text[start:], 70)

    lines = [
        f"{_when(m, zone)}  {m.id}  {one_line(redactor.scrub(m.actor), 20)}: {excerpt(m.text)}"
        for m in plan.messages[:_MAX_LISTED]
    ]
    _print_changes("message", len(plan.messages), lines)
    _print_changes("fact", len(plan.facts), [excerpt(text) for text in plan.facts[:_MAX_LISTED]])
    originals = [redactor.scrub(name) for name in plan.originals[:_MAX_LISTED]]
    _print_changes("original", len(plan.originals), originals)
    _print_changes("other file", len(plan.traces), list(plan.traces[:_MAX_LISTED]))
    say("Past queries and the hook's log will be deleted too.")


def _print_changes(noun: str, count: int, lines: list[str]) -> None:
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
