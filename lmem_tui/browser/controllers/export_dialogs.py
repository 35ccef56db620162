"""Exporting from the browser: ask what to export and where, then write it."""

from indexing.errors import LmemError
from indexing.memory import Memory
from indexing.message import Message
from lmem_tui.browser.controllers.outgoing import (
    HANDOFF_BUDGET,
    OutgoingText,
    TextSender,
    exported_text,
    handoff_text,
    plain_text,
)
from lmem_tui.browser.controllers.selected_span import SelectedSpan
from lmem_tui.browser.dialogs.generic import ConfirmDialog
from lmem_tui.browser.workers import TaskRunner
from lmem_tui.export.formats import format_for
from lmem_tui.export.reader import StoredMessage

_PARTS = {"m": "message", "t": "turn", "s": "session", "d": "day", "h": "hand-off"}
_MENU = f"""\
m  This message
t  This turn: its prompt, the work and the reply
s  This session
d  This day
h  Copy a hand-off for another assistant (up to {HANDOFF_BUDGET:,} characters)"""


async def export_span(sender: TextSender, span: SelectedSpan) -> bool:
    """Ask for a file and write the span to it, and return False if the user cancels."""
    if not (path := await sender.ask_for_path("Export to a file")):
        return False
    format = format_for(path, "text")

    def prepare(memory: Memory) -> OutgoingText:
        if format in ("md", "text"):  # as on screen: closed folds are only named
            return plain_text(*span.text(memory, markdown=format == "md"))
        return exported_text(memory, span.stored(memory), format)

    await sender.save(path, prepare)
    return True


async def export_around(
    tasks: TaskRunner, sender: TextSender, message: Message, item: SelectedSpan, day: SelectedSpan
) -> None:
    """Ask whether to export the cursor's message, turn, session or day, and export all of it."""
    key = await tasks.ask(ConfirmDialog("Export", _MENU, _PARTS))
    part = _PARTS[key] if key else None

    def read(memory: Memory) -> list[StoredMessage]:
        if part in ("message", "day"):
            return (day if part == "day" else item).stored(memory)
        return _turn(memory, message) if part == "turn" else _session(memory, message)

    if part == "hand-off":
        await sender.copy(lambda memory: handoff_text(memory, read(memory)))
    elif part and (path := await sender.ask_for_path(f"Export the {part} to a file")):
        await sender.save(path, lambda m: exported_text(m, read(m), format_for(path, "text")))


def _session(memory: Memory, message: Message) -> list[StoredMessage]:
    messages = list(memory.sessions.messages(memory.sessions.session_of(message)))
    return [(ref, one) for one in messages if (ref := memory.timeline.ref_by_id(one.id))]


def _turn(memory: Memory, message: Message) -> list[StoredMessage]:
    if not (turn := memory.sessions.turn_of(message)):
        raise LmemError("this message comes before the session's first turn")
    first, last = turn.first.order, turn.last.order
    return [pair for pair in _session(memory, message) if first <= pair[0].order <= last]
