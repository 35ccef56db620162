"""The parts of a rendered tool call. Each lays out only the range of its text that is asked for."""

from collections.abc import Sequence

from rich.style import Style

from indexing.facade.timeline import TodoItem
from lmem_tui.browser.rendering.markdown import StyleSpan
from lmem_tui.browser.rendering.rows import LabelPart, LayoutRow, RenderOptions, label_row
from lmem_tui.browser.rendering.wrapping import wrap
from lmem_tui.formatting import visible


class Section:
    """Wrapped text in one style, after a prefix on every row."""

    def __init__(
        self,
        text: str,
        style: Style | None = None,
        prefix: LabelPart | None = None,
        background: Style | None = None,
    ) -> None:
        self.text = text
        self._style = style
        self._prefix = prefix
        self._background = background

    def rows(self, start: int, end: int, width: int, options: RenderOptions) -> list[LayoutRow]:
        """Return the rows for `text[start:end]`, with offsets in `text`."""
        block = visible(self.text[start:end])
        spans: list[StyleSpan] = [(0, len(block), self._style)] if self._style else []
        spans += hit_spans(block, options)
        width = max(width - len(self._prefix[0] if self._prefix else ""), 2)
        return [
            LayoutRow("text", block, *ends, spans, start, self._background, self._prefix)
            for ends in wrap(block, width)
        ]


class LabelSection(Section):
    """One row of styled parts, truncated at the edge."""

    def __init__(self, *parts: LabelPart) -> None:
        super().__init__("".join(text for text, _ in parts))
        self._parts = parts

    def rows(self, start: int, end: int, width: int, options: RenderOptions) -> list[LayoutRow]:
        row = label_row(*self._parts)
        row.spans += hit_spans(row.text, options)
        row.offset = 0
        return [row]


class HangingSection(Section):
    """Text whose prefix marks its first row only, such as a checklist item or a command."""

    def rows(self, start: int, end: int, width: int, options: RenderOptions) -> list[LayoutRow]:
        rows = super().rows(start, end, width, options)
        if self._prefix:
            for row in rows[start == 0 :]:
                row.prefix = " " * len(self._prefix[0]), self._prefix[1]
        return rows


def checklist(todos: Sequence[TodoItem], options: RenderOptions) -> list[Section]:
    """Return a section for each item of a task list."""
    colours = options.colours
    looks = {
        "completed": (("  ✓ ", colours.success), colours.muted),
        "in_progress": (("  ● ", colours.accent), colours.strong),
        "cancelled": (("  ✗ ", colours.muted), colours.muted + Style(strike=True)),
    }
    sections: list[Section] = []
    for todo in todos:
        box, style = looks.get(todo.status.replace("-", "_"), (("  ○ ", colours.muted), None))
        sections.append(HangingSection(todo.text, style, box))
    return sections


def hit_spans(text: str, options: RenderOptions) -> list[StyleSpan]:
    """Return the highlights for the query's matches in a text."""
    return [(start, end, options.colours.hit) for start, end in options.highlights(text)]
