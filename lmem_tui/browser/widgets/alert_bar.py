"""The banner that stays on screen while something is lost, altered or not archived."""

from collections.abc import Sequence

from textual.widgets import Static

from indexing.facade.maintenance import Alert
from lmem_tui.formatting import one_line

_WELCOME_SECONDS = 90


class AlertBar(Static):
    """Shows the first unresolved alert and counts the rest; hidden when there is none."""

    def __init__(self) -> None:
        super().__init__(markup=False)
        self.display = False
        self.text = ""
        self._welcome = ""

    def welcome(self, text: str) -> None:
        """Show the first run's summary for a while, whenever there is no alert."""
        self._welcome = text
        self.set_timer(_WELCOME_SECONDS, lambda: setattr(self, "_welcome", ""))

    def show(self, alerts: Sequence[Alert]) -> None:
        text = one_line(self._welcome, 600)
        if alerts:
            more = f" And {len(alerts) - 1:,} more: see `lmem doctor`." if alerts[1:] else ""
            text = f"! {one_line(str(alerts[0]), 600)}{more}"
        if text != self.text:
            self.text, self.display = text, bool(text)
            self.update(text)
