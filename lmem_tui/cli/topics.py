"""The `now`, `mark` and `topic` commands."""

import os
from datetime import tzinfo
from typing import TYPE_CHECKING

import click

from indexing.errors import LmemError
from indexing.memory import Memory
from indexing.message import Message
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.options import json_option
from lmem_tui.cli.output import print_json, say, styled
from lmem_tui.formatting import clock_label, counted, day_label, one_line, project_label

if TYPE_CHECKING:
    from indexing.memory import Mark, RecentTopics


@click.command("now")
@click.option("--project", metavar="DIR", help="Only this project; . is the current folder.")
@click.option(
    "--limit", type=click.IntRange(0), default=30, show_default=True, help="Topics; 0 means all."
)
@json_option
@click.pass_obj
def now_command(context: GlobalOptions, project: str | None, limit: int, as_json: bool) -> None:
    """Where we are now: the topics of the last 48 hours, and your priorities."""
    with context.open_synced() as memory:
        now = memory.topics.recent(project=_folder(project), limit=limit)
    if as_json:
        print_json(now.as_json())
    else:
        _print_now(now, context.settings.zone)


@click.command("mark")
@click.argument("id")
@click.argument("mark", type=click.Choice(["priority", "done", "none"]), default="priority")
@click.pass_obj
def mark_command(context: GlobalOptions, id: str, mark: "Mark | str") -> None:
    """Mark a topic or any message as a priority or as done.

    A priority stays in `lmem now`, and in your assistant's context, until it is done. The id is
    from `lmem now` or `lmem recall`; a unique start is enough.
    `lmem recall is:marked` finds marked messages.
    """
    marks: dict[str, Mark] = {"priority": "priority", "done": "done"}
    with context.open_synced() as memory:
        memory.topics.set_mark(_whole_id(memory, id.strip()), marks.get(mark))
    say(f"Marked as {mark}." if mark in marks else "The mark is cleared.")


@click.command("topic")
@click.argument("text", nargs=-1, required=True)
@click.option("--priority", is_flag=True, help="Keep it until it is marked as done.")
@click.option("--project", metavar="DIR", help="Show it in this project only, not in all.")
@click.pass_obj
def topic_command(
    context: GlobalOptions, text: tuple[str, ...], priority: bool, project: str | None
) -> None:
    """Add a topic of your own to `lmem now`, and print its id."""
    with context.open_unsynced() as memory:
        topic = memory.topics.add(" ".join(text), project=_folder(project))
        if priority:
            memory.topics.set_mark(topic.id, "priority")
    say(topic.id)


def _folder(project: str | None) -> str | None:
    return os.path.abspath(os.path.expanduser(project)) if project else None


def _print_now(now: "RecentTopics", zone: tzinfo) -> None:
    from indexing.clock import local_day

    moment = f"{day_label(local_day(now.now, zone))} {clock_label(now.now, zone)}"
    say(", ".join(filter(None, (f"It is {moment}", now.resuming))) + ".")
    if not now.topics:
        say("No topics in the last 48 hours.")
    day = None
    for topic in now.topics:
        if day != (day := local_day(topic.at, zone)):
            print("\n" + styled(day_label(day), "1"))
        mark = styled(f"[{topic.mark}] ", "33") if topic.mark else ""
        about = "  ".join(filter(None, (project_label(topic.project), one_line(topic.id))))
        words = one_line(topic.headline, 500)
        print(f"{clock_label(topic.at, zone)}  {mark}{words}  {styled(about, '2')}")
        for line in topic.flagged:
            kind = line.kind if line.role == "user" else f"{line.kind} ({line.role})"
            print(
                f"       {clock_label(line.at, zone)} {styled(kind, '36')}: {one_line(line.text)}"
            )
        if topic.ending:
            when, text = clock_label(topic.ending.at, zone), one_line(topic.ending.text, 200)
            print(f"       {when} {styled(topic.ending.label, '32')}: {text}")
    if now.left_out:
        say(f"\n{counted(now.left_out, 'older topic')} left out; --limit 0 shows all.")


def _whole_id(memory: Memory, start: str) -> str:
    """Return the id of the one topic or message whose id begins like this."""
    own = [id for id in memory.topics.own_ids() if start and id.startswith(start)]
    if len(own) == 1:
        return own[0]
    try:
        found = memory.sessions.find(start)
    except LmemError:
        raise LmemError(f'no message or topic has the id "{start[:80]}", or several do') from None
    if not isinstance(found, Message):
        raise LmemError(f'"{found.id}" is a session; mark one of its messages')
    return found.id
