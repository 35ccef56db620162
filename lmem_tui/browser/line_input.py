"""A one-line input that takes pasted text whole and shows it as text."""

from textual import events
from textual.widgets import Input

from lmem_tui.display import visible

MAX_LENGTH = 10_000


class LineInput(Input):
    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(_flat(value), placeholder, compact=True, select_on_focus=False)
        self.cursor_blink = False

    def _on_paste(self, event: events.Paste) -> None:
        # Input itself would keep only the first line, and pass escapes on to the terminal.
        event.prevent_default()
        event.stop()
        if len(self.value) + len(event.text) > MAX_LENGTH:
            self.notify(f"At most {MAX_LENGTH:,} characters fit here.", severity="warning")
        else:
            self.replace(_flat(event.text), *self.selection)


def _flat(text: str) -> str:
    return visible(" ".join(text.replace("\t", " ").splitlines()))
