"""The option list that every dialog and panel uses."""

from typing import Literal

from textual.widgets import OptionList


class ChoiceList(OptionList):
    """An OptionList that can be paged before its first layout, or with no room to be drawn."""

    def _move_page(self, direction: Literal[-1, 1]) -> None:
        # Textual looks the option up among lines that exist only once the list has a size.
        if (self.highlighted or 0) in self._index_to_line and self._lines:
            super()._move_page(direction)
        elif direction > 0:
            self.action_last()
        else:
            self.action_first()
