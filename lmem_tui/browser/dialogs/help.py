"""The help dialog and the command palette, both built from the bindings."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from lmem_tui.browser import bindings
from lmem_tui.browser.bindings import key_label
from lmem_tui.browser.dialogs.generic import Dialog, PickerDialog

_QUERIES = {
    "last night": "A time, anywhere in the query",
    '"as it is"': "Exactly this, never a date",
    "auth*": "Words with this prefix",
    "not:test": "Without this word",
    "role:user": "Also type: actor: model:",
    "project:shop": "Also source: session:",
    "since:monday": "Also on: until:",
    "is:marked": "Also is:priority is:done",
}
_MOUSE = {"Click": "Cursor, fold, day or time", "Drag": "Select text or a span"}


class HelpDialog(Dialog[None]):
    """Lists the keys, the query syntax and the mouse actions."""

    BINDINGS: ClassVar[list[BindingType]] = [*bindings.HELP]

    def __init__(self) -> None:
        super().__init__("Keys", "j k scroll · Esc")

    def content(self) -> ComposeResult:
        groups = {
            title: {key_label(binding): binding.description for binding in group}
            for title, group in bindings.HELP_SECTIONS.items()
        }
        sections = [
            _section(*group) for group in (groups | {"Queries": _QUERIES, "Mouse": _MOUSE}).items()
        ]
        columns = [sections[:3], sections[3:]] if self.app.size.width >= 100 else [sections]
        with VerticalScroll():
            yield Horizontal(*(Static(Content("\n\n").join(column)) for column in columns))

    def action_scroll(self, rows: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=rows, animate=False)


def _section(title: str, entries: dict[str, str]) -> Content:
    lines = [Content.assemble((name.ljust(14), "$accent"), text) for name, text in entries.items()]
    return Content("\n").join([Content.styled(title, "bold $primary"), *lines])


def command_palette() -> PickerDialog[Binding]:
    """Return a dialog that picks one of the main screen's bindings by its description."""
    listed = [b for b in (*bindings.MAIN_SCREEN, *reversed(bindings.TIMELINE)) if b.id != "palette"]
    return PickerDialog("Commands", [(b.description, key_label(b).ljust(11), b) for b in listed])
