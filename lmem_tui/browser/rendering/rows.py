"""The rows that items are laid out in, and the options that affect them."""

from datetime import date
from typing import Literal

import msgspec
from rich.style import Style
from textual.strip import Strip

from indexing.facade.search import ParsedQuery, highlights
from indexing.facade.timeline import ItemSource
from lmem_tui.browser.rendering.markdown import LexerCache, StyleSpan
from lmem_tui.browser.theme import Palette

GUTTER = 9
NO_TIME = " "
"""The `time` of a row that must not be given the message's time."""


class RenderOptions(msgspec.Struct):
    """Everything besides the item that determines its rows."""

    width: int
    colours: Palette
    lexers: LexerCache
    query: ParsedQuery | None = None
    marks: dict[str, str] = {}
    toggled: set[int] = set()
    """Id hashes of the messages that the user has expanded or collapsed."""

    def highlights(self, text: str) -> list[tuple[int, int]]:
        """Return the ranges of a text that match the query."""
        return highlights(self.query, text) if self.query else []


class LayoutRow(msgspec.Struct):
    """One screen row, which shows `text[start:end]`."""

    kind: Literal["day", "session", "label", "text", "gap"]
    text: str = ""
    start: int = 0
    end: int = 0
    spans: list[StyleSpan] = []
    offset: int = -1
    """The offset of `text` in the message, or -1 if the row shows something else."""
    code: bool = False
    time: str = ""
    painted: tuple[object, Strip] | None = None
    """The cached strip, with the state that it was painted for."""


def label_row(*parts: tuple[str, Style], kind: Literal["session", "label"] = "label") -> LayoutRow:
    """Return a row of styled parts, which is truncated rather than wrapped."""
    text, spans = "", []
    for part, style in parts:
        spans.append((len(text), len(text) + len(part), style))
        text += part
    return LayoutRow(kind, text, 0, len(text), spans)


def day_row(source: ItemSource, day: date) -> LayoutRow:
    """Return a day's heading, with how long ago it was."""
    settings = source.settings
    ago = (settings.now().astimezone(settings.zone).date() - day).days
    relative = {0: "today", 1: "yesterday"}.get(ago, f"{ago:,} days ago" if ago > 0 else "")
    label = f"{day:%A} {day.day} {day:%B %Y}"
    return LayoutRow("day", f"{label}  {relative}".rstrip(), 0, len(label))
