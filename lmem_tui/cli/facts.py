"""The `facts` command and its subcommands."""

from collections.abc import Sequence
from typing import get_args

import click

from indexing.errors import LmemError
from indexing.facade.facts import Category, Fact, FactConflict, FactStore, Keep
from indexing.memory import Memory
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.options import json_option
from lmem_tui.cli.output import print_json, progress_bar, say, warn
from lmem_tui.formatting import counted, one_line

_id_argument = click.argument("id")
_text_argument = click.argument("words", metavar="TEXT", nargs=-1, required=True)
_project_option = click.option(
    "--project",
    type=click.Path(file_okay=False, resolve_path=True),
    metavar="DIR",
    help="For this folder's project. Left out: for all.",
)


@click.group("facts", invoke_without_command=True)
@click.pass_context
def facts_command(ctx: click.Context) -> None:
    """What lmem knows about you. An ID can be abbreviated.

    \b
    lmem facts extract
    lmem facts add "I always fly aisle"
    lmem facts top "book me a flight"
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_command)


@facts_command.command("list")
@click.option("--all", "everything", is_flag=True, help="Replaced and archived facts too.")
@json_option
@click.pass_obj
def list_command(context: GlobalOptions, everything: bool, as_json: bool) -> None:
    """Show the active facts, oldest first."""
    store = _open_store(context)
    _print([fact for fact in store.all() if everything or fact.state == "active"], as_json)
    if not as_json:
        _warn_about_conflicts(store)


@facts_command.command("top")
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@_project_option
@json_option
@click.pass_obj
def top_command(
    context: GlobalOptions, words: tuple[str, ...], project: str | None, as_json: bool
) -> None:
    """Show the five best facts for a prompt, without renewing them."""
    _print(_open_store(context).top(" ".join(words), by_meaning=True, project=project), as_json)


@facts_command.command("add")
@_text_argument
@click.option("--category", type=click.Choice(get_args(Category)), help="Guessed if left out.")
@click.option("--importance", type=click.FloatRange(0, 1), help="By its category if left out.")
@_project_option
@json_option
@click.pass_obj
def add_command(
    context: GlobalOptions,
    words: tuple[str, ...],
    category: Category | None,
    importance: float | None,
    project: str | None,
    as_json: bool,
) -> None:
    """Add a fact, or reinforce the one that says the same."""
    store = _open_store(context)
    known = {fact.id for fact in store.all()}
    fact = store.add(" ".join(words), category=category, importance=importance, project=project)
    if fact.id in known:
        warn("known already, and now reinforced")
    _judge(context, store, fact)
    _print([store.get(fact.id)], as_json)
    _warn_about_conflicts(store)


@facts_command.command("edit")
@_id_argument
@_text_argument
@click.pass_obj
def edit_command(context: GlobalOptions, id: str, words: tuple[str, ...]) -> None:
    """Reword a fact. The line that it came from stays as it is."""
    store = _open_store(context)
    _print([store.edit(id, " ".join(words))])
    _warn_about_conflicts(store)


@facts_command.command("remove")
@_id_argument
@click.pass_obj
def remove_command(context: GlobalOptions, id: str) -> None:
    """Archive a fact now. `lmem forget` erases words for good."""
    _print([_open_store(context).remove(id)])


@facts_command.command("restore")
@_id_argument
@click.pass_obj
def restore_command(context: GlobalOptions, id: str) -> None:
    """Bring back an archived or replaced fact, at full strength."""
    _print([_open_store(context).restore(id)])


@facts_command.command("pin")
@_id_argument
@click.pass_obj
def pin_command(context: GlobalOptions, id: str) -> None:
    """Keep a fact from fading."""
    _print([_open_store(context).pin(id, True)])


@facts_command.command("unpin")
@_id_argument
@click.pass_obj
def unpin_command(context: GlobalOptions, id: str) -> None:
    """Let a fact fade again."""
    _print([_open_store(context).pin(id, False)])


@facts_command.command("conflicts")
@json_option
@click.pass_obj
def conflicts_command(context: GlobalOptions, as_json: bool) -> None:
    """Show the pairs of facts that may contradict each other."""
    conflicts = _open_store(context).conflicts()
    if as_json:
        print_json([{"old": c.old.as_json(), "new": c.new.as_json()} for c in conflicts])
        return
    for conflict in conflicts:
        say(f"new  {_format_fact(conflict.new)}\nold  {_format_fact(conflict.old)}")
        say(f"     lmem facts settle {conflict.old.id} {conflict.new.id} --keep new|old|both\n")
    if not conflicts:
        say("No conflicts.")


@facts_command.command("settle")
@click.argument("old")
@click.argument("new")
@click.option("--keep", type=click.Choice(get_args(Keep)), required=True)
@click.pass_obj
def settle_command(context: GlobalOptions, old: str, new: str, keep: Keep) -> None:
    """Let one of two facts replace the other, or keep both."""
    store = _open_store(context)
    pair = store.get(old), store.get(new)
    if pair[0].id == pair[1].id:
        raise click.UsageError("OLD and NEW are the same fact")
    for fact in pair:
        if fact.state != "active":
            raise LmemError(f"{fact.id} is {fact.state}; `lmem facts restore` brings it back")
    store.settle(FactConflict(*pair), keep)
    _print([store.get(fact.id) for fact in pair])


@facts_command.command("extract")
@click.option("--rules-only", is_flag=True, help="Send nothing to the chat endpoint.")
@json_option
@click.pass_obj
def extract_command(context: GlobalOptions, rules_only: bool, as_json: bool) -> None:
    """Find facts in the messages that you typed and that were not read yet.

    With a chat endpoint configured, its model reads them too, one call for each.
    """
    with context.open_synced() as memory:
        store = memory.facts.store()
        known = {fact.id for fact in store.all()}
        with progress_bar() as progress:
            memory.facts.extract_by_rules(progress=progress)
    try:
        if context.settings.config.chat.base_url and not rules_only:
            _ask_model(memory)
    except LmemError as error:
        raise LmemError(f"{error}. What was found is kept, and the next run continues") from None
    finally:
        learned = [fact for fact in store.all() if fact.id not in known]
        if learned or as_json:
            _print(learned, as_json)
        if not as_json:
            say(f"Found {counted(len(learned), 'new fact')}.")
    _warn_about_conflicts(store)


def _ask_model(memory: Memory, about: Fact | None = None) -> None:
    """Have the model judge one fact's conflicts, or read and judge everything outstanding."""
    with progress_bar() as progress:
        chat = memory.chat
        unanswered = chat.judge_fact(about.id, progress) if about else chat.extract_facts(progress)
    if unanswered:
        questions = counted(unanswered, "question")
        warn(f"the model gave no usable answer to {questions}; `lmem facts extract` asks again")


def _judge(context: GlobalOptions, store: FactStore, fact: Fact) -> None:
    if context.settings.config.chat.base_url:
        try:
            with context.open_unsynced() as memory:
                _ask_model(memory, fact)
        except LmemError as error:
            warn(f"the fact is stored, but the model could not compare it: {error}")
        for old in store.all():
            if old.replaced_by == fact.id:
                warn(f"it replaces {old.id}: {one_line(old.text)}")


def _open_store(context: GlobalOptions) -> FactStore:
    with context.open_unsynced() as memory:
        return memory.facts.store()


def _print(facts: Sequence[Fact], as_json: bool = False) -> None:
    if as_json:
        print_json([fact.as_json() for fact in facts])
    elif facts:
        say("\n".join(map(_format_fact, facts)))
    else:
        say("No active facts. `lmem facts extract` finds some, and `lmem facts add` takes one.")


def _format_fact(fact: Fact) -> str:
    active = "pinned" if fact.pinned else f"{fact.strength:.0%}"
    standing = active if fact.state == "active" else fact.state
    notes = f"  (in {one_line(fact.project)})" if fact.project else ""
    notes += f"  (replaced by {fact.replaced_by})" if fact.replaced_by else ""
    notes += f"  (may conflict with the newer {fact.conflicts_with})" if fact.conflicts_with else ""
    return f"{fact.id}  {standing:>8}  {fact.category:<10}  {one_line(fact.text, 1000)}{notes}"


def _warn_about_conflicts(store: FactStore) -> None:
    if conflicts := store.conflicts():
        warn(f"{counted(len(conflicts), 'possible conflict')}; see `lmem facts conflicts`")
