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
    "vite OR rollup": "Either word",
    "NOT test": "Without it; also not:test",
    're:"time.?out"': "A regular expression",
    "file:cart.py": "Calls on a file, folder or glob",
    "tool:Bash": "By name or kind, as tool:edit",
    "is:error": "Failed calls and their results",
    "project:shop": "Also session: branch: machine:",
    "source:codex": "Also model: actor: role: type:",
    "from:me": "Also from:assistant, or a name",
    "since:monday": "Also on: until: after: before:",
    "is:marked": "Also is:priority is:done",
    "not:is:error": "The opposite of any filter",
}
_MOUSE = {"Click": "Cursor, fold, day or time", "Drag": "Select text or a span"}


class HelpDialog(Dialog[None]):
    """Lists the keys, the query syntax and the mouse actions."""

    BINDINGS: ClassVar[list[BindingType]] = [*bindings.HELP]

    def __init__(self, first: tuple[str, ...] = ()) -> None:
        """`first` names the sections to begin with."""
        super().__init__("Keys and queries", "j k scroll · Esc")
        self._first = first

    def content(self) -> ComposeResult:
        groups = {
            title: {key_label(binding): binding.description for binding in group}
            for title, group in bindings.HELP_SECTIONS.items()
        }
        groups |= {"Queries": _QUERIES, "Mouse": _MOUSE}
        titles = sorted(groups, key=lambda title: title not in self._first)
        count = 2 if self.app.size.width >= 100 else 1
        columns: list[list[Content]] = [[] for _ in range(count)]
        heights = [0] * count
        for title in titles:
            shortest = heights.index(min(heights))
            columns[shortest].append(_section(title, groups[title]))
            heights[shortest] += len(groups[title]) + 2
        with VerticalScroll():
            yield Horizontal(*(Static(Content("\n\n").join(column)) for column in columns))

    def action_scroll(self, rows: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=rows, animate=False)


def _section(title: str, entries: dict[str, str]) -> Content:
    lines = [Content.assemble((name.ljust(15), "$accent"), text) for name, text in entries.items()]
    return Content("\n").join([Content.styled(title, "bold $primary"), *lines])


def command_palette() -> PickerDialog[Binding]:
    """Return a dialog that picks one of the main screen's bindings by its description."""
    listed = [b for b in (*bindings.MAIN_SCREEN, *reversed(bindings.TIMELINE)) if b.id != "palette"]
    return PickerDialog("Commands", [(b.description, key_label(b).ljust(11), b) for b in listed])
