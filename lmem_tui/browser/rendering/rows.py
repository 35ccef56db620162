"""The rows that items are laid out in, and the options that affect them."""

from datetime import date
from typing import Literal

import msgspec
from rich.style import Style
from textual.strip import Strip

from indexing.facade.search import ParsedQuery, highlights
from indexing.facade.timeline import ItemSource, MessageRef
from lmem_tui.browser.rendering.markdown import LexerCache, StyleSpan
from lmem_tui.browser.theme import Palette
from lmem_tui.formatting import day_label, one_line, project_label

LabelPart = tuple[str, Style]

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
    stored: set[int] = set()
    """Id hashes of the calls that are shown as stored, because only that text has their hit."""
    compact: bool = True
    """Whether search results take one row each."""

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
    """The offset of `text` in the renderer's text, or -1 if the row shows something else."""
    background: Style | None = None
    prefix: tuple[str, Style] | None = None
    """Narrow characters drawn before the text, such as a diff's sign."""
    source_end: int = 0
    """For a row whose text was rearranged, as in a table: where its source line ends."""
    time: str = ""
    painted: tuple[object, Strip] | None = None
    """The cached strip, with the state that it was painted for."""


def label_row(*parts: LabelPart, kind: Literal["session", "label"] = "label") -> LayoutRow:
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
    raw = "  Stored text; V returns" if source.folds.raw else ""
    return LayoutRow("day", f"{label}  {relative}".rstrip() + raw, 0, len(label))


def hit_group_row(source: ItemSource, ref: MessageRef, options: RenderOptions) -> LayoutRow:
    """Return the heading of a session's hits on one day, for compact results."""
    session, colours = source.session(ref), options.colours
    day, name = day_label(source.day(ref)), project_label(session.project) or session.source
    colour = colours.session(session.name)
    row = label_row(
        (day, colours.strong),
        (f"  {one_line(name)}", colour + colours.strong),
        (f"  {one_line(session.title)}", colour),
    )
    row.kind = "day"
    return row
