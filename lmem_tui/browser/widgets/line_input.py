"""A one-line input that takes pasted text whole and shows it as text."""

from textual import events
from textual.widgets import Input

from lmem_tui.formatting import visible

MAX_LENGTH = 10_000


class LineInput(Input):
    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(_flat(value), placeholder, compact=True, select_on_focus=False)
        self.cursor_blink = False

    async def _on_key(self, event: events.Key) -> None:
        # Textual sends editing keys round by the app, so that Backspace would take a later letter.
        for binding in self._bindings.key_to_bindings.get(event.key, ())[:1]:
            event.prevent_default()
            event.stop()
            await self.run_action(binding.action)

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
