"""What the status bar shows: a temporary message, the selection's keys, or the screen's default."""

from collections.abc import Callable

from textual.timer import Timer
from textual.widget import Widget

from lmem_tui.browser.widgets.status_bar import StatusBar, StatusPart, hints
from lmem_tui.browser.widgets.timeline_view import TimelineView
from lmem_tui.formatting import one_line

StatusContent = tuple[list[StatusPart], list[StatusPart]]
"""The left and the right side of the bar."""

_MESSAGE_SECONDS = 6


class StatusController:
    """Owns the status bar below a timeline view."""

    def __init__(self, view: TimelineView, default: Callable[[], StatusContent]) -> None:
        self.bar = StatusBar("status", keep_last_hint=True)
        self._view = view
        self._default = default
        self._message = ""
        self._message_cursor: int | None = None
        self._timer: Timer | None = None
        self._offer: tuple[Widget, StatusContent] | None = None

    def show_message(self, text: str) -> None:
        """Show a message for a few seconds, or until the cursor moves. "" clears it."""
        self._message, self._message_cursor = one_line(text, 300), self._cursor_id()
        if self._timer:
            self._timer.stop()
            self._timer = None
        if text:
            self._timer = self.bar.set_timer(_MESSAGE_SECONDS, lambda: self.show_message(""))
        self.update()

    def offer(self, widget: Widget, content: StatusContent | None) -> None:
        """Show content, such as completions, whenever a widget has the focus. None ends that."""
        self._offer = (widget, content) if content else None
        self.update()

    def cursor_moved(self) -> None:
        if self._message and self._message_cursor != self._cursor_id():
            self._message = ""
        self.update()

    def update(self) -> None:
        if self._offer and self._offer[0].has_focus:
            self.bar.show(*self._offer[1])
        elif self._message:
            self.bar.show([(self._message, "success")], [])
        elif self._view.selecting:
            keys = hints("y copy", "e export", "D forget", "Esc cancel")
            self.bar.show([("Selecting", "strong")], keys)
        else:
            self.bar.show(*self._default())

    def _cursor_id(self) -> int | None:
        item = self._view.current_item
        return item.ref.id_hash if item else None
