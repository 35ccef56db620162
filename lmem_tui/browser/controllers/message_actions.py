"""Actions on the message or span under the cursor: copy, export, mark, make a fact, forget."""

import os
from collections.abc import Callable

from indexing.archive import files
from indexing.errors import LmemError
from indexing.facade.timeline import TimelinePosition
from indexing.facade.topics import Mark
from indexing.memory import Memory
from indexing.message import Message
from lmem_tui.browser.controllers.selected_span import SelectedSpan
from lmem_tui.browser.controllers.status import StatusController
from lmem_tui.browser.widgets.timeline_view import TimelineView
from lmem_tui.browser.workers import TaskRunner

_DETAIL_LABELS = ("Tools folded", "Tools shown", "Everything shown, thinking and other meta too")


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
            self._tasks.run(lambda: self._to_clipboard(text, "the selection"))
            self._view.clear_span()
        else:
            self._copy_span(self._view.span())

    def copy_day(self) -> None:
        source, item = self._view.source, self._view.current_item
        self._copy_span(source.day_edges(source.day(item.ref)) if item else None)

    def copy_resume_command(self) -> None:
        from lmem_tui.resume import resume_command

        if item := self._view.current_item:
            session = self._view.source.session(item.ref)
            self._tasks.run(
                lambda: self._to_clipboard(resume_command(session), "the resume command")
            )

    def export(self) -> None:
        async def export_span(span: SelectedSpan) -> None:
            if path := await self._ask_for_path("Export to a file"):
                markdown = path.lower().endswith(".md")
                text, amount = await self._database.run(lambda m: span.text(m, markdown=markdown))
                self._save(path, text, amount)
                self._view.clear_span()

        if span := self._span(self._view.span()):
            self._tasks.run_with_dialog(lambda: export_span(span))

    def mark(self, mark: Mark) -> None:
        if message := self._current_message():
            self.toggle_mark(message.id, mark)

    def toggle_mark(self, target_id: str, mark: Mark) -> None:
        """Set a mark on a message or topic, or clear it if it is set already."""

        def write(memory: Memory) -> dict[str, Mark]:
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

    def _copy_span(self, ends: tuple[TimelinePosition, TimelinePosition] | None) -> None:
        async def copy(span: SelectedSpan) -> None:
            text, amount = await self._database.run(lambda m: span.text(m, markdown=False))
            await self._to_clipboard(text, amount)

        if span := self._span(ends):
            self._tasks.run(lambda: copy(span))
            self._status.show_message("Copying…")
            self._view.clear_span()

    async def _to_clipboard(self, text: str, amount: str) -> None:
        """Copy text, or offer to save it if there is no clipboard."""
        from lmem_tui import clipboard

        sequences: list[str] = []
        try:
            route = await self._database.run(lambda _: clipboard.copy(text, sequences.append))
        except clipboard.NoClipboardError as error:
            self._status.show_message("")
            if path := await self._ask_for_path(f"Not copied: {error}. Save it?"):
                self._save(path, text, amount)
            return
        driver = self._view.app._driver  # Textual has no public way to write to the terminal
        if sequences and driver:
            driver.write(sequences[0])
        self._status.show_message(f"Copied {amount}, {route}")

    async def _ask_for_path(self, title: str) -> str | None:
        from lmem_tui.browser.dialogs.generic import InputDialog

        now = self._settings.now().astimezone(self._settings.zone)
        dialog = InputDialog(title, _check_new_file, f"lmem-{now:%Y-%m-%d-%H%M%S}.md")
        name = await self._tasks.ask(dialog)
        return os.path.abspath(os.path.expanduser(name)) if name else None

    def _save(self, path: str, text: str, amount: str) -> None:
        files.replace(path, [text.encode("utf-8", "backslashreplace")])
        self._status.show_message(f"Saved {amount} to {path}")


def _check_new_file(name: str) -> str:
    path = os.path.abspath(os.path.expanduser(name))
    if os.path.lexists(path):
        raise LmemError(f"That file exists already; choose another name than {path}")
    if not os.path.isdir(os.path.dirname(path)):
        raise LmemError(f"There is no folder {os.path.dirname(path)}")
    return f"Writes {path}"
