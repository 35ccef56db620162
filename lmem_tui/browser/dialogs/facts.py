"""The dialog that lists and edits facts."""

from collections.abc import Callable
from datetime import timedelta
from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import OptionList, Static

from indexing.errors import LmemError
from indexing.facade.facts import MAX_LENGTH, Fact, FactConflict, FactStore, Keep
from indexing.memory import Memory
from lmem_tui.browser import bindings
from lmem_tui.browser.dialogs.generic import ConfirmDialog, Dialog, InputDialog
from lmem_tui.browser.theme import palette
from lmem_tui.browser.widgets.choice_list import ChoiceList
from lmem_tui.browser.workers import TaskRunner
from lmem_tui.formatting import counted, one_line

_STEP_DAYS = 30
_BAR_WIDTH = 10
_KEEP: dict[str, Keep] = {"n": "new", "o": "old", "b": "both"}
_KEYS = (
    "Enter source · e edit · p pin · d remove · r restore · s settle\n"
    "n new · h history · > < preview a month later, earlier"
)


class FactsDialog(Dialog[str]):
    """Lists facts with their strength. Returns the id of a source message to jump to."""

    BINDINGS: ClassVar[list[BindingType]] = [*bindings.FACTS]

    def __init__(self, tasks: TaskRunner) -> None:
        super().__init__("Memories", "Esc")
        self._tasks = tasks
        self._summary = Static()
        self._list = ChoiceList()
        self._facts: list[Fact] = []
        self._conflicts: list[FactConflict] = []
        self._days_ahead = 0
        self._history = False

    def content(self) -> ComposeResult:
        yield self._summary
        yield self._list
        yield Static(Content(_KEYS), classes="explanation")

    def on_mount(self) -> None:
        self._change(lambda store: None)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        fact = self._selected()  # the list may have been reloaded since the event
        if fact and (source := fact.message_id):
            self.finish(source)
        elif fact:
            self._tasks.show_error("this fact was added by hand, and has no source line")

    def action_move(self, forward: bool) -> None:
        (self._list.action_cursor_down if forward else self._list.action_cursor_up)()

    def action_history(self) -> None:
        self._history = not self._history
        self._change(lambda store: None)

    def action_preview(self, steps: int) -> None:
        self._days_ahead = min(max(self._days_ahead + steps * _STEP_DAYS, 0), 3600)
        self._change(lambda store: None)

    async def action_add(self) -> None:
        await self._ask("New fact", "", lambda store, text: store.add(text))

    async def action_edit(self) -> None:
        if fact := self._selected():
            await self._ask(
                "Edit the fact", fact.text, lambda store, text: store.edit(fact.id, text)
            )

    def action_pin(self) -> None:
        if fact := self._selected():
            self._change(lambda store: store.pin(fact.id, not fact.pinned))

    def action_remove_fact(self) -> None:
        if fact := self._selected():
            self._change(lambda store: store.remove(fact.id))

    def action_restore(self) -> None:
        if fact := self._selected():
            self._change(lambda store: store.restore(fact.id))

    async def action_settle(self) -> None:
        fact = self._selected()
        involved = [c for c in self._conflicts if fact and fact.id in (c.old.id, c.new.id)]
        for conflict in (involved or self._conflicts)[:1]:

            def settle(choice: str | None, conflict: FactConflict = conflict) -> None:
                if choice:
                    self._change(lambda store: store.settle(conflict, _KEEP[choice]))

            text = f"Old: {conflict.old.text}\n\nNew: {conflict.new.text}"
            await self.app.push_screen(ConfirmDialog("Which is true?", text, dict(_KEEP)), settle)

    def _selected(self) -> Fact | None:
        return None if self._list.highlighted is None else self._facts[self._list.highlighted]

    async def _ask(
        self, title: str, value: str, change: Callable[[FactStore, str], object]
    ) -> None:
        def apply(text: str | None) -> None:
            if text:
                self._change(lambda store: change(store, text))

        await self.app.push_screen(fact_input(title, value), apply)

    def _change(self, change: Callable[[FactStore], object]) -> None:
        """Apply a change on the worker thread, then reload the list."""
        ahead, history = timedelta(self._days_ahead), self._history

        def work(memory: Memory) -> tuple[list[Fact], list[FactConflict]]:
            memory.revision()  # the store reads through the open index connection
            change(memory.facts.store())
            store = memory.facts.store()
            active = {fact.id for fact in store.all() if fact.state == "active"}
            facts = [
                f for f in store.all(memory.settings.now() + ahead) if history or f.id in active
            ]
            return sorted(facts, key=lambda f: (not f.pinned, -f.strength)), store.conflicts()

        async def run() -> None:
            self._show(*await self._tasks.database.run(work))

        self._tasks.run(run)

    def _show(self, facts: list[Fact], conflicts: list[FactConflict]) -> None:
        selected, row = self._selected(), self._list.highlighted or 0
        self._facts, self._conflicts = facts, conflicts
        self._list.set_options(map(self._row, facts))
        if facts:
            same = (i for i, fact in enumerate(facts) if selected and fact.id == selected.id)
            self._list.highlighted = next(same, min(row, len(facts) - 1))
        parts = [counted(sum(fact.state == "active" for fact in facts), "active fact")]
        if conflicts:
            parts.append(f"{counted(len(conflicts), 'conflict')} to settle")
        if self._days_ahead:
            parts.append(f"preview: after {self._days_ahead} days unused; nothing is changed")
        if not facts:
            parts.append("add one with n, with f on a message, or with `lmem facts extract`")
        self._summary.update(Content(" · ".join(parts)))

    def _row(self, fact: Fact) -> Table:
        colours = palette(self.app.current_theme.dark)
        full = round(fact.strength * _BAR_WIDTH)
        colour = colours.success if fact.strength > 0.4 else colours.accent
        bar = Text.assemble(("━" * full, colour), ("━" * (_BAR_WIDTH - full), colours.faint))
        text = Text(
            one_line(fact.text, MAX_LENGTH), "" if fact.state == "active" else colours.muted
        )
        disputed = any(fact.id in (c.old.id, c.new.id) for c in self._conflicts)
        successor = next((f for f in self._facts if f.id == fact.replaced_by), None)
        state = f"replaced by: {one_line(successor.text, 60)}" if successor else fact.state
        for shown, label, style in (
            (fact.pinned, "pinned", colours.primary),
            (disputed, "conflict", colours.error),
            (fact.state != "active", state, colours.accent),
        ):
            text.append(f"  {label}" if shown else "", style)
        row = Table.grid(padding=(0, 1), expand=True)
        for width in (_BAR_WIDTH, 4, 10):
            row.add_column(width=width, no_wrap=True)
        row.add_column(ratio=1, overflow="fold")
        row.add_row(bar, Text(f"{fact.strength:4.0%}"), Text(fact.category, colours.muted), text)
        return row


def _explain(text: str) -> str:
    if len(text) > MAX_LENGTH:
        raise LmemError(f"A fact is one statement; shorten this to {MAX_LENGTH:,} characters")
    return "One lasting statement; the assistant gets it when it is relevant to a prompt"


def fact_input(title: str, draft: str) -> InputDialog:
    """Return a dialog that edits a fact's text."""
    return InputDialog(title, _explain, draft[: 2 * MAX_LENGTH])
