"""Generic dialogs: text input, confirmation, and a list picker."""

from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar, Generic, TypeVar

from textual import events, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from indexing.errors import LmemError
from indexing.text.normalize import fold
from lmem_tui.browser import bindings
from lmem_tui.browser.widgets.choice_list import ChoiceList
from lmem_tui.browser.widgets.line_input import LineInput
from lmem_tui.formatting import visible

T = TypeVar("T")
_MAX_LISTED = 200


class Dialog(ModalScreen[T | None], Generic[T]):
    """A modal box that returns a result, or None if it is cancelled."""

    BINDINGS: ClassVar[list[BindingType]] = [*bindings.DIALOG]

    def __init__(self, title: str, hint: str) -> None:
        super().__init__()
        self.box = Vertical(classes="box")
        self.box.border_title, self.box.border_subtitle = Content(title), Content(hint)

    def compose(self) -> ComposeResult:
        with self.box:
            yield from self.content()

    def content(self) -> ComposeResult:
        raise NotImplementedError

    def on_mount(self) -> None:
        # Focus now, not after the first refresh, because the user may be typing ahead.
        self.set_focus(next(iter(self.query("Input, OptionList, VerticalScroll")), None))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if not self.box.region.contains_point(event.screen_offset):
            self.action_cancel()

    def action_cancel(self) -> None:
        self.finish(None)

    def finish(self, result: T | None) -> None:
        """Dismiss the dialog once; a double click would otherwise close the screen below too."""
        if self.is_active:
            self.dismiss(result)


class InputDialog(Dialog[str]):
    """Asks for a line of text.

    `explain` returns what Enter would do with the text, or raises LmemError to reject it.
    """

    def __init__(
        self,
        title: str,
        explain: Callable[[str], str | Awaitable[str]],
        value: str = "",
        placeholder: str = "",
    ) -> None:
        super().__init__(title, "Enter · Esc")
        self._explain = explain
        self._input = LineInput(value, placeholder)
        self._explanation = Static(classes="explanation")

    def content(self) -> ComposeResult:
        yield self._input
        yield self._explanation

    @property
    def keys_must_wait(self) -> bool:
        return any(worker.node is self and not worker.is_finished for worker in self.workers)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._validate(event.value.strip())

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._validate(event.value.strip(), submit=True)

    @work(exclusive=True)
    async def _validate(self, text: str, *, submit: bool = False) -> None:
        try:
            explanation = self._explain(text) if text else ""
            explanation, acceptable = (
                explanation if isinstance(explanation, str) else await explanation,
                bool(text),
            )
        except LmemError as error:
            explanation, acceptable = str(error), False
        self._explanation.update(Content(visible(explanation)))
        self._explanation.set_class(not acceptable, "refused")
        if submit and acceptable:
            self.finish(text)


class ConfirmDialog(Dialog[str]):
    """Shows a text and returns the offered key that was pressed."""

    def __init__(self, title: str, text: str, choices: dict[str, str]) -> None:
        super().__init__(
            title, " · ".join([*(f"{k} {v}" for k, v in choices.items()), "Esc cancel"])
        )
        self._text = text
        self._choices = choices

    def content(self) -> ComposeResult:
        yield VerticalScroll(Static(Content(visible(self._text))))

    def on_key(self, event: events.Key) -> None:
        if event.key in self._choices:
            event.stop()
            self.finish(event.key)


class PickerDialog(Dialog[T]):
    """A list that is filtered as the user types."""

    BINDINGS: ClassVar[list[BindingType]] = [*bindings.PICKER]

    def __init__(self, title: str, choices: Sequence[tuple[str, str, T]]) -> None:
        """Each choice is a label, a detail shown before it, and the value to return."""
        super().__init__(title, "type to narrow · Enter · Esc")
        self._choices = [
            (fold(f"{label} {detail}"), label, detail, v) for label, detail, v in choices
        ]
        self._listed: list[T] = []
        self._list = ChoiceList()
        self._list.can_focus = False

    def content(self) -> ComposeResult:
        yield LineInput()
        yield self._list

    def on_mount(self) -> None:
        self._filter("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._filter(event.value)

    def on_input_submitted(self) -> None:
        if self._list.highlighted is not None:
            self.finish(self._listed[self._list.highlighted])

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.finish(self._listed[event.option_index])

    async def action_move(self, action: str) -> None:
        await self._list.run_action(action)

    def _filter(self, text: str) -> None:
        words = fold(text).split()
        found = [choice for choice in self._choices if all(word in choice[0] for word in words)]
        self._listed = [value for *_, value in found[:_MAX_LISTED]]
        self._list.set_options(
            Content.assemble((detail, "$muted"), "  " if detail else "", label)
            for _, label, detail, _ in found[:_MAX_LISTED]
        )
        self._list.highlighted = 0 if found else None
