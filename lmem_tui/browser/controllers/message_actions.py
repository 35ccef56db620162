"""Actions on the message or span under the cursor: copy, export, resume, mark, forget."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from textual.message import Message as Event

from indexing.facade.timeline import TimelinePosition
from indexing.memory import Memory
from indexing.message import Message
from lmem_tui.browser.controllers.selected_span import SelectedSpan
from lmem_tui.browser.controllers.status import StatusController
from lmem_tui.browser.widgets.timeline_view import TimelineView
from lmem_tui.browser.workers import TaskRunner
from lmem_tui.formatting import counted, one_line

if TYPE_CHECKING:
    from indexing.memory import Mark, ResumePlan
    from lmem_tui.browser.controllers.outgoing import TextSender

_INLINE_CODE = r"(?<!`)`([^`\n]+)`(?!`)"
_DETAIL_LABELS = ("Tools folded", "Tools shown", "Everything shown, thinking and other meta too")


class ResumeRequested(Event):
    """A session's files are in place, and the app should end so that its assistant can start."""

    def __init__(self, plan: "ResumePlan", restored: list[str]) -> None:
        super().__init__()
        self.plan, self.restored = plan, restored


class MessageActions:
    """Acts on a timeline view's selection. Dialogs are imported late, for a fast start."""

    def __init__(
        self,
        memory: Memory,
        view: TimelineView,
        tasks: TaskRunner,
        status: StatusController,
        on_change: Callable[[], None],
    ) -> None:
        """`on_change` is called after an action has changed the archive."""
        self._memory = memory
        self._settings = memory.settings
        self._view = view
        self._tasks = tasks
        self._database = tasks.database
        self._status = status
        self._on_change = on_change
        view.viewport.options.marks = dict(memory.topics.marks())

    def cycle_detail(self) -> None:
        source = self._view.source
        detail = (source.folds.detail + 1) % len(_DETAIL_LABELS)
        self._view.relayout(lambda: source.set_detail(detail))
        self._view.keep_cursor_in_view()
        self._status.show_message(_DETAIL_LABELS[detail])

    def copy(self) -> None:
        """Copy the selected characters, or else the span or the message."""
        if (text := self._selected_text()) is not None:
            self._tasks.run(lambda: self.copy_text(text, "the selection"))
            self._view.clear_span()
        else:
            self._copy_span(self._view.span())

    def copy_day(self) -> None:
        source, item = self._view.source, self._view.current_item
        self._copy_span(source.day_edges(source.day(item.ref)) if item else None)

    def copy_resume_command(self) -> None:
        from lmem_tui.resume import shell_text

        if item := self._view.current_item:
            session = self._view.source.session(item.ref)
            command = self._memory.resume.command
            self._tasks.run(
                lambda: self.copy_text(shell_text(command(session)), "the resume command")
            )

    def copy_bare(self) -> None:
        """Copy a code block, command or path bare, asking if there are several."""
        from lmem_tui.browser.dialogs.generic import PickerDialog

        async def copy(found: dict[str, str]) -> None:
            text: str | None = next(iter(found))
            if len(found) > 1:
                choices = [(one_line(one), kind.ljust(10), one) for one, kind in found.items()]
                text = await self._tasks.ask(PickerDialog("Copy", choices))
            if text:
                await self.copy_text(text, f"the {found[text]}")

        if found := self._copyable():
            self._tasks.run_with_dialog(lambda: copy(found))
        else:
            self._status.show_message("No code, command or path here; y copies the message")

    def resume(self) -> None:
        """Leave the browser and continue the cursor's session in its own assistant."""

        def prepare(memory: Memory, message_id: str) -> ResumeRequested:
            plan = memory.resume.plan(message_id)
            return ResumeRequested(plan, memory.resume.prepare(plan))

        async def run(message_id: str) -> None:
            self._view.app.post_message(await self._database.run(lambda m: prepare(m, message_id)))

        if message := self._current_message():
            self._tasks.run(lambda: run(message.id))

    def open_picture(self) -> None:
        """Open an attached picture in the system's viewer, asking if there are several."""
        from lmem_tui.browser.dialogs.generic import PickerDialog
        from lmem_tui.picture_viewer import open_picture

        async def run(names: list[str]) -> None:
            name: str | None = names[0]
            if len(names) > 1:
                choices = [(one_line(one), f"{n}", one) for n, one in enumerate(names, 1)]
                name = await self._tasks.ask(
                    PickerDialog(counted(len(names), "attachment"), choices)
                )
            if name:
                open_picture(self._memory, name)
                self._status.show_message("Sent to the system's viewer")

        item = self._view.current_item
        messages = map(self._view.source.message, item.refs if item else ())
        if names := [name for message in messages if message for name in message.blobs]:
            self._tasks.run_with_dialog(lambda: run(list(dict.fromkeys(names))))
        else:
            self._status.show_message("No picture here")

    def export(self) -> None:
        """Export the span; without one, ask whether the message, turn, session or day."""
        from lmem_tui.browser.controllers.export_dialogs import export_around, export_span

        async def run(span: SelectedSpan, message: Message, day: SelectedSpan) -> None:
            if not self._view.selecting:
                await export_around(self._tasks, self._sender(), message, span, day)
            elif await export_span(self._sender(), span):
                self._view.clear_span()

        span, message = self._span(self._view.span()), self._current_message()
        if span and message:
            source = self._view.source
            day = self._span(source.day_edges(source.day(span.first.ref))) or span
            self._tasks.run_with_dialog(lambda: run(span, message, day))

    def mark(self, mark: "Mark") -> None:
        if message := self._current_message():
            self.toggle_mark(message.id, mark)

    def toggle_mark(self, target_id: str, mark: "Mark") -> None:
        """Set a mark on a message or topic, or clear it if it is set already."""

        def write(memory: Memory) -> "dict[str, Mark]":
            is_set = memory.topics.marks().get(target_id) == mark
            memory.topics.set_mark(target_id, None if is_set else mark)
            return memory.topics.marks()

        async def toggle() -> None:
            marks = await self._database.run(write)
            self._view.viewport.options.marks = dict(marks)
            self._on_change()
            self._status.show_message(f"Marked as {mark}" if target_id in marks else "Mark cleared")

        self._tasks.run(toggle)

    def make_fact(self) -> None:
        """Store the selected characters or the message as a fact, after the user has edited it."""
        from lmem_tui.browser.dialogs.facts import fact_input

        async def add(draft: str, message_id: str) -> None:
            if text := await self._tasks.ask(fact_input("Remember as a fact", draft)):
                await self._database.run(lambda m: m.facts.add(text, message_id=message_id))
                self._view.clear_span()
                self._status.show_message("Remembered; m shows the memories")

        if message := self._current_message():
            start, end = self._view.dragged or (0, None)
            self._tasks.run_with_dialog(lambda: add(message.text[start:end], message.id))

    def forget(self) -> None:
        """Forget the span, or the selected characters wherever they occur, after confirmation."""
        from lmem_tui.browser.controllers.forget import confirm_and_forget

        async def run(span: SelectedSpan, text: str | None) -> None:
            zone = self._settings.zone
            if summary := await confirm_and_forget(self._tasks, self._status, zone, span, text):
                self._view.clear_span()
                self._memory.revision()  # reopens the index if forgetting has replaced it
                self._on_change()
                self._status.show_message(summary)

        text = self._selected_text()
        if span := self._span(self._view.span()):
            self._tasks.run(lambda: run(span, text))

    def _current_message(self) -> Message | None:
        item = self._view.current_item
        return self._view.source.message(item.ref) if item else None

    def _selected_text(self) -> str | None:
        dragged = self._view.dragged
        message = self._current_message() if dragged else None
        return message.text[dragged[0] : dragged[1]] if message and dragged else None

    def _span(self, ends: tuple[TimelinePosition, TimelinePosition] | None) -> SelectedSpan | None:
        return SelectedSpan(self._view.source, ends[0].item, ends[1].item) if ends else None

    def _copyable(self) -> dict[str, str]:
        """Return the code blocks, commands and paths under the cursor, each with its kind."""
        found = dict.fromkeys(self._view.current_code_blocks(), "code block")
        for call in self._view.current_calls():
            if call.command and call.kind == "shell":
                found[call.command] = "command"
            found |= dict.fromkeys(call.paths, "path")
        if not found and (message := self._current_message()) and message.is_speech:
            found = dict.fromkeys(re.findall(_INLINE_CODE, message.text), "code")
        return found

    def _copy_span(self, ends: tuple[TimelinePosition, TimelinePosition] | None) -> None:
        from lmem_tui.browser.controllers.outgoing import plain_text

        async def copy(span: SelectedSpan) -> None:
            await self._sender().copy(lambda m: plain_text(*span.text(m, markdown=False)))

        if span := self._span(ends):
            self._tasks.run(lambda: copy(span))
            self._status.show_message("Copying…")
            self._view.clear_span()

    async def copy_text(
        self, text: str, amount: str, report: Callable[[str], None] | None = None
    ) -> None:
        """Copy text from inside a task. `amount` names it, in the status bar or to `report`."""
        from lmem_tui.browser.controllers.outgoing import plain_text

        await self._sender(report).copy(lambda _: plain_text(text, amount))

    def _sender(self, report: Callable[[str], None] | None = None) -> "TextSender":
        from lmem_tui.browser.controllers.outgoing import TextSender

        return TextSender(self._memory, self._tasks, report or self._status.show_message)
