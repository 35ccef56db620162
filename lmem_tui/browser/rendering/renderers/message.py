"""The default rendering of a message: its speaker, then its stored text."""

from rich.style import Style

from indexing.facade.search import excerpt
from indexing.facade.timeline import MessageAttrs, TimelineItem
from indexing.message import TOOL_CALL, Message
from lmem_tui.browser.rendering.renderers.base import ItemRenderer
from lmem_tui.browser.rendering.rows import NO_TIME, LayoutRow, label_row
from lmem_tui.browser.rendering.wrapping import wrap
from lmem_tui.formatting import counted, one_line, visible
from lmem_tui.query_labels import match_label
from lmem_tui.transcript import FORGOTTEN, speaker

_MARK_LABELS = {"priority": "★ priority", "done": "✓ done"}
_PREVIEW_ROWS = 4
EXCERPT_ROWS = 4


class MessageRenderer(ItemRenderer):
    """Shows any message as muted plain text. Subclasses change the title and the body."""

    @classmethod
    def accepts(cls, item: TimelineItem, attrs: MessageAttrs) -> bool:
        return True

    @property
    def text(self) -> str:
        return self.message.text if self.message else ""

    @property
    def is_tight(self) -> bool:
        return self.item.nested and self.attrs.kind == TOOL_CALL

    def shown_range(self) -> tuple[int, int]:
        """Return a hit's excerpt, a preview, or all of the text."""
        text, width, query = self.text, self.width, self.options.query
        if self.item.hit and query:
            return self.trim_excerpt(*excerpt(query, self.item.hit, width * (EXCERPT_ROWS - 1)))
        if self.expanded:
            return 0, len(text)
        rows = wrap(visible(text[: width * (_PREVIEW_ROWS + 3)]), width)
        return 0, len(text) if len(rows) <= _PREVIEW_ROWS + 1 else rows[_PREVIEW_ROWS - 1][1]

    def trim_excerpt(self, start: int, end: int) -> tuple[int, int]:
        """Reduce an excerpt of many short lines to the few around its first match."""
        rows = wrap(visible(self.text[start:end]), self.width)
        if len(rows) <= EXCERPT_ROWS + 1:
            return start, end
        match = next(iter(self.options.highlights(self.text[start:end])), (0, 0))[0]
        row = next(i for i, (_, last) in enumerate(rows) if last >= match)
        shown = rows[max(row - 1, 0) :][:EXCERPT_ROWS]
        return start + shown[0][0], start + shown[-1][1]

    def footer_rows(self) -> list[LayoutRow]:
        """Return how a hit's turn ended."""
        reply, colours = self.source.ending(self.item), self.options.colours
        if reply is None:
            return []
        return [label_row(("↳ ", self.colour), (one_line(reply.text), colours.muted))]

    def title(self, message: Message, badges: list[tuple[str, Style]]) -> LayoutRow:
        """Return the row that names the speaker, followed by the badges."""
        style = self.options.colours.error if message.is_error else self.colour
        return label_row((speaker_name(message), style), *badges)

    def label_rows(self, *, required: bool) -> list[LayoutRow]:
        if self.message is None:
            error = self.options.colours.error
            return [label_row(("This message is no longer in its day file.", error))]
        badges = self.badges(self.message)
        if self.item.continues and self.attrs.is_speech and not (badges or required):
            return []
        return [*self._context_rows(), self.title(self.message, badges)]

    def body_rows(self, start: int, end: int) -> list[LayoutRow]:
        stored, hit_style = self.text[start:end], self.options.colours.hit
        block = visible(stored).removesuffix("\n")
        spans = [(0, len(block), self.options.colours.muted)]
        spans += [(first, last, hit_style) for first, last in self.options.highlights(stored)]
        return [LayoutRow("text", block, *ends, spans, start) for ends in wrap(block, self.width)]

    def badges(self, message: Message) -> list[tuple[str, Style]]:
        """Return the notes that follow the title: marks, how a hit matched, attachments."""
        colours, hit = self.options.colours, self.item.hit
        badges = [
            (_MARK_LABELS.get(self.options.marks.get(message.id, ""), ""), colours.accent),
            (one_line(message.variant or ""), colours.accent),
            (match_label(hit) if hit else "", colours.accent + colours.italic),
            (f"×{hit.repeats:,}" if hit and hit.repeats > 1 else "", colours.accent),
            (FORGOTTEN if message.forgotten and not message.text else "", colours.muted),
            (counted(len(message.blobs), "attachment") if message.blobs else "", colours.muted),
        ]
        return [(f"  {text}", style) for text, style in badges if text]

    def _context_rows(self) -> list[LayoutRow]:
        before, colours = self.source.context(self.item), self.options.colours
        if before is None:
            return []
        quote = f"{speaker_name(before)}: {one_line(before.text)}"
        row = label_row((quote, colours.muted + colours.italic))
        row.time = NO_TIME
        return [row]


def speaker_name(message: Message) -> str:
    """Return the speaker as the browser names it: "You" for the user's own prompts."""
    return "You" if message.typed and message.actor == "User" else speaker(message)
