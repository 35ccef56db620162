"""Forgetting from the browser: show what will go, ask, then do it."""

from datetime import tzinfo

from indexing.clock import parse_stamp
from indexing.forget.plan import ForgetPlan, forget, plan_forget
from lmem_tui.browser.controllers.selected_span import SelectedSpan
from lmem_tui.browser.screens.dialogs import ConfirmDialog
from lmem_tui.browser.screens.reader_screen import ReaderScreen
from lmem_tui.formatting import counted, one_line
from lmem_tui.transcript import speaker

_LISTED = 200


async def forget_span(screen: ReaderScreen, span: SelectedSpan, words: str | None) -> None:
    """With `words`, which were dragged over, forget them wherever they stand instead."""
    screen.show_status_message("Finding everything that holds it…")
    plan = await screen.lane.run(
        lambda memory: plan_forget(memory, ids=() if words else span.ids(memory), text=words)
    )
    screen.show_status_message("")
    description = _describe(plan, screen.memory.settings.zone)
    if await screen.ask(ConfirmDialog("Forget for good?", description, {"y": "forget"})):
        screen.show_status_message("Forgetting…")
        outcome = await screen.lane.run(lambda memory: forget(memory, plan))
        screen.reader.clear_span()
        screen.memory.refresh()
        screen.archive_changed()
        kept = (
            f"; still in {counted(len(outcome.sources), 'source file')}" if outcome.sources else ""
        )
        screen.show_status_message(
            f"Forgot {'it in ' if words else ''}{counted(outcome.messages, 'message')}{kept}"
        )


def _describe(plan: ForgetPlan, zone: tzinfo) -> str:
    amount = counted(len(plan.messages), "message")
    what = (
        f'"{one_line(plan.texts[0], 60)}" from {amount}' if plan.texts else f"the text of {amount}"
    )
    lines = [f"This removes {what}, and cannot be undone.", ""]
    for message in plan.messages[:_LISTED]:
        when = parse_stamp(message.ts).astimezone(zone)
        lines.append(f"{when:%Y-%m-%d %H:%M} {speaker(message)}: {one_line(message.text, 50)}")
    if len(plan.messages) > _LISTED:
        lines.append(f"and {len(plan.messages) - _LISTED:,} more")
    for title, entries in (
        ("These facts and topics change too:", plan.facts),
        ("So do these files of lmem's:", plan.traces),
        ("These source files still hold it; lmem never changes them:", plan.sources),
    ):
        if entries:
            lines += ["", title, *(f"  {one_line(entry, 300)}" for entry in entries[:_LISTED])]
    return "\n".join(lines)
