"""The one-line text input used by the query bar, the chat and the dialogs."""

from textual import events
from textual.widgets import Input

from lmem_tui.formatting import visible

MAX_LENGTH = 10_000


class LineInput(Input):
    """An Input that applies keys in typing order, and flattens and escapes pasted text."""

    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(_single_line(value), placeholder, compact=True, select_on_focus=False)
        self.cursor_blink = False

    async def _on_key(self, event: events.Key) -> None:
        # Textual routes editing keys through the app, so Backspace could delete a later letter.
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
            self.replace(_single_line(event.text), *self.selection)


def _single_line(text: str) -> str:
    return visible(" ".join(text.replace("\t", " ").splitlines()))
