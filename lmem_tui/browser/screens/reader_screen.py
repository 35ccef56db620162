"""A screen around a Reader: the status line, and what can be done with the message or span."""

import os
from collections.abc import Awaitable, Callable
from typing import Any, cast

from textual.screen import Screen
from textual.timer import Timer
from textual.worker import WorkType

from indexing.archive import files
from indexing.errors import LmemError
from indexing.indexed_archive import IndexedArchive
from indexing.message import Message
from indexing.timeline.by_day import Timeline, TimelinePosition
from indexing.topics.marks import Mark, current_marks, set_mark
from lmem_tui.browser.controllers.selected_span import SelectedSpan
from lmem_tui.browser.db_worker import DatabaseWorker
from lmem_tui.browser.key_buffer import KeyBufferingApp
from lmem_tui.browser.widgets.status_bar import Part, StatusBar, hints
from lmem_tui.browser.widgets.timeline_view import TimelineView
from lmem_tui.formatting import clock_label, day_label, one_line, visible

_DETAILS = ("Tools folded", "Tools shown", "Everything shown, thinking and other meta too")
_SAID_SECONDS = 6


class ReaderScreen(Screen[None]):
    def __init__(self, memory: IndexedArchive, timeline: Timeline) -> None:
        super().__init__()
        self.memory = memory
        self.lane = DatabaseWorker(memory.settings)
        self.reader = TimelineView(timeline, self.reader_moved)
        self.reader.view.look.marks = dict(current_marks(memory))
        self.status = StatusBar("status")
        self._said = ""
        self._said_on: int | None = None
        self._said_timer: Timer | None = None

    def on_unmount(self) -> None:
        self.lane.close()

    def archive_changed(self) -> None:
        self.reader.reload(follow=True)

    def show_status_message(self, text: str) -> None:
        """Put a few words in the status line, for a while or until the cursor moves on."""
        self._said, self._said_on = one_line(text, 300), self._cursor_id()
        if self._said_timer:
            self._said_timer.stop()
        self._said_timer = (
            self.set_timer(_SAID_SECONDS, lambda: self.show_status_message("")) if text else None
        )
        self.show_status()

    def show_error(self, error: LmemError | str) -> None:
        text = visible(str(error))
        self.notify(text[:1].upper() + text[1:], severity="warning", markup=False, timeout=8)

    def run_task(self, work: Callable[[], Awaitable[object]], group: str | None = None) -> None:
        """Run something that waits for a dialog or a lane. It cancels the last one in its group."""

        async def guarded() -> None:
            try:
                await work()
            except LmemError as error:
                self.show_error(error)

        work_type: WorkType[None] = guarded
        self.run_worker(work_type, group=group or "default", exclusive=group is not None)

    def run_dialog(self, work: Callable[[], Awaitable[object]]) -> None:
        """Attempt something that begins with a dialog, which gets the keys typed meanwhile."""
        self.run_task(work)
        cast(KeyBufferingApp, self.app).hold_keys()

    async def ask(self, dialog: Screen[Any]) -> Any:
        return await self.app.push_screen_wait(dialog)

    def show_status(self) -> None:
        if self._said:
            self.status.show([(self._said, "success")], [])
        elif self.reader.span_start or self.reader.dragged:
            self.status.show(
                [("Selecting", "strong")], hints("y copy", "e export", "D forget", "Esc cancel")
            )
        else:
            self.status.show(*self.resting_status())

    def resting_status(self) -> tuple[list[Part], list[Part]]:
        cursor, zone = self.reader.view.cursor, self.memory.settings.zone
        if cursor is None:
            return [], []
        entry = cursor.item.entry
        when = f"{day_label(self.reader.timeline.day(entry))} {clock_label(entry.ts, zone)}"
        return [(when, "text"), (f" · {self.reader.progress():.0%}", "muted")], []

    def reader_moved(self) -> None:
        if self._said and self._said_on != self._cursor_id():
            self._said = ""
        self.show_status()

    def action_choose(self) -> None:
        if cursor := self.reader.view.cursor:
            self.reader.toggle(cursor.item)

    def action_session(self, forward: bool) -> None:
        if cursor := self.reader.view.cursor:
            self.reader.jump(self.reader.timeline.next_session(cursor, forward=forward))

    def action_detail(self) -> None:
        timeline = self.reader.timeline
        detail = (timeline.detail + 1) % len(_DETAILS)
        self.reader.lay_out_again(lambda: timeline.set_detail(detail))
        self.reader.keep_cursor_in_view()
        self.show_status_message(_DETAILS[detail])

    def action_copy(self) -> None:
        message, dragged = self._message(), self.reader.dragged
        if message and dragged:
            part = message.text[dragged[0] : dragged[1]]
            self.run_task(lambda: self._deliver(part, "the selection"))
            self.reader.clear_span()
        else:
            self._copy(self.reader.span())

    def action_copy_day(self) -> None:
        timeline, cursor = self.reader.timeline, self.reader.view.cursor
        self._copy(timeline.day_edges(timeline.day(cursor.item.entry)) if cursor else None)

    def action_export(self) -> None:
        async def export(span: SelectedSpan) -> None:
            if path := await self._ask_for_file("Export to a file"):
                markdown = path.lower().endswith(".md")
                self._save(path, *await self.lane.run(lambda m: span.text(m, markdown=markdown)))
                self.reader.clear_span()

        if span := self._span(self.reader.span()):
            self.run_dialog(lambda: export(span))

    def action_resume(self) -> None:
        from lmem_tui.resume import resume_command

        if cursor := self.reader.view.cursor:
            session = self.reader.timeline.session(cursor.item.entry)
            self.run_task(lambda: self._deliver(resume_command(session), "the way to resume it"))

    def action_mark(self, mark: Mark) -> None:
        if message := self._message():
            self.toggle_mark(message.id, mark)

    def toggle_mark(self, target: str, mark: Mark) -> None:
        def write(memory: IndexedArchive) -> dict[str, Mark]:
            set_mark(memory, target, None if current_marks(memory).get(target) == mark else mark)
            return current_marks(memory)

        async def toggle() -> None:
            marks = await self.lane.run(write)
            self.reader.view.look.marks = dict(marks)
            self.archive_changed()
            self.show_status_message(f"Marked as {mark}" if target in marks else "Mark cleared")

        self.run_task(toggle)

    def action_fact(self) -> None:
        from lmem_tui.browser.screens.facts import make_fact

        if message := self._message():
            start, end = self.reader.dragged or (0, None)
            self.run_dialog(lambda: make_fact(self, message.text[start:end], message.id))

    def action_forget(self) -> None:
        from lmem_tui.browser.screens.forget_dialog import forget_span

        message, dragged = self._message(), self.reader.dragged
        secret = message.text[dragged[0] : dragged[1]] if message and dragged else None
        if span := self._span(self.reader.span()):
            self.run_task(lambda: forget_span(self, span, secret))

    def _cursor_id(self) -> int | None:
        cursor = self.reader.view.cursor
        return cursor.item.entry.id_hash if cursor else None

    def _message(self) -> Message | None:
        cursor = self.reader.view.cursor
        return self.memory.catalog.message(cursor.item.entry) if cursor else None

    def _span(self, ends: tuple[TimelinePosition, TimelinePosition] | None) -> SelectedSpan | None:
        return SelectedSpan(self.reader.timeline, ends[0].item, ends[1].item) if ends else None

    def _copy(self, ends: tuple[TimelinePosition, TimelinePosition] | None) -> None:
        async def copy(span: SelectedSpan) -> None:
            await self._deliver(*await self.lane.run(lambda m: span.text(m, markdown=False)))

        if span := self._span(ends):
            self.run_task(lambda: copy(span))
            self.show_status_message("Copying…")
            self.reader.clear_span()

    async def _deliver(self, text: str, amount: str) -> None:
        from lmem_tui import clipboard

        sequences: list[str] = []
        try:
            route = await self.lane.run(lambda _: clipboard.copy(text, sequences.append))
        except clipboard.NoClipboardError as error:
            self.show_status_message("")
            if path := await self._ask_for_file(f"Not copied: {error}. Save it?"):
                self._save(path, text, amount)
            return
        if sequences and self.app._driver:  # Textual has no public way to write to the terminal
            self.app._driver.write(sequences[0])
        self.show_status_message(f"Copied {amount}, {route}")

    async def _ask_for_file(self, title: str) -> str | None:
        from lmem_tui.browser.screens.dialogs import InputDialog

        def explain(name: str) -> str:
            path = os.path.abspath(os.path.expanduser(name))
            if os.path.lexists(path):
                raise LmemError(f"That file exists already; choose another name than {path}")
            if not os.path.isdir(os.path.dirname(path)):
                raise LmemError(f"There is no folder {os.path.dirname(path)}")
            return f"Writes {path}"

        now = self.memory.settings.now().astimezone(self.memory.settings.zone)
        name = await self.ask(InputDialog(title, explain, f"lmem-{now:%Y-%m-%d-%H%M%S}.md"))
        return os.path.abspath(os.path.expanduser(name)) if name else None

    def _save(self, path: str, text: str, amount: str) -> None:
        files.replace(path, [text.encode("utf-8", "backslashreplace")])
        self.show_status_message(f"Saved {amount} to {path}")
