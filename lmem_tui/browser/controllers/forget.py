"""Forgetting from the browser: show the plan, ask for confirmation, then apply it."""

from datetime import tzinfo

from indexing.clock import parse_stamp
from indexing.facade.privacy import ForgetPlan
from lmem_tui.browser.controllers.selected_span import SelectedSpan
from lmem_tui.browser.controllers.status import StatusController
from lmem_tui.browser.dialogs.generic import ConfirmDialog
from lmem_tui.browser.workers import TaskRunner
from lmem_tui.formatting import counted, one_line
from lmem_tui.transcript import speaker

_MAX_LISTED = 200


async def confirm_and_forget(
    tasks: TaskRunner, status: StatusController, zone: tzinfo, span: SelectedSpan, text: str | None
) -> str | None:
    """Forget `text` wherever it occurs, or else the span. Return a summary, or None if declined."""
    status.show_message("Finding every copy…")
    await tasks.database.run(lambda memory: memory.exchange.receive())
    plan = await tasks.database.run(
        lambda memory: memory.privacy.plan_forget(ids=() if text else span.ids(memory), text=text)
    )
    status.show_message("")
    dialog = ConfirmDialog("Forget for good?", _describe(plan, zone), {"y": "forget"})
    if not await tasks.ask(dialog):
        return None
    status.show_message("Forgetting…")
    outcome = await tasks.database.run(lambda memory: memory.privacy.forget(plan))
    kept = f"; still in {counted(len(outcome.sources), 'source file')}" if outcome.sources else ""
    pending = await tasks.database.run(lambda memory: memory.exchange.spread_forgetting())
    summary = f"Forgot {'it in ' if text else ''}{counted(outcome.messages, 'message')}{kept}"
    return ". ".join([summary, *(line.rstrip(".") for line in (*outcome.warnings, *pending))])


def _describe(plan: ForgetPlan, zone: tzinfo) -> str:
    amount = counted(len(plan.messages), "message")
    what = (
        f'"{one_line(plan.texts[0], 60)}" from {amount}' if plan.texts else f"the text of {amount}"
    )
    lines = [f"This removes {what}, and cannot be undone.", ""]
    for message in plan.messages[:_MAX_LISTED]:
        when = parse_stamp(message.ts).astimezone(zone)
        lines.append(f"{when:%Y-%m-%d %H:%M} {speaker(message)}: {one_line(message.text, 50)}")
    if len(plan.messages) > _MAX_LISTED:
        lines.append(f"and {len(plan.messages) - _MAX_LISTED:,} more")
    for title, entries in (
        ("These facts and topics change too:", plan.facts),
        ("These originals change too:", plan.originals),
        ("These lmem files change too:", plan.traces),
        ("These source files still hold it; lmem never changes them:", plan.sources),
    ):
        if entries:
            lines += ["", title, *(f"  {one_line(entry, 300)}" for entry in entries[:_MAX_LISTED])]
    return "\n".join(lines)
