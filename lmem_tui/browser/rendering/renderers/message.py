"""The default rendering of a message: its speaker, then its stored text."""

from rich.style import Style

from indexing.facade.timeline import MessageAttrs, TimelineItem
from indexing.message import Message
from lmem_tui.browser.rendering.markdown import StyleSpan
from lmem_tui.browser.rendering.renderers.base import ItemRenderer
from lmem_tui.browser.rendering.rows import NO_TIME, LayoutRow, label_row
from lmem_tui.browser.rendering.wrapping import wrap
from lmem_tui.formatting import counted, one_line, visible
from lmem_tui.query_labels import match_label
from lmem_tui.transcript import FORGOTTEN, speaker

_MARK_LABELS = {"priority": "★ priority", "done": "✓ done"}


class MessageRenderer(ItemRenderer):
    """Shows any message as muted plain text. Subclasses change the title and the styles."""

    @classmethod
    def accepts(cls, item: TimelineItem, attrs: MessageAttrs) -> bool:
        return True

    @property
    def text(self) -> str:
        return self.message.text if self.message else ""

    def title(self, message: Message, badges: list[tuple[str, Style]]) -> LayoutRow:
        """Return the row that names the speaker, followed by the badges."""
        style = self.options.colours.error if message.is_error else self.colour
        return label_row((speaker_name(message), style), *badges)

    def style_spans(self, block: str, start: int) -> list[StyleSpan]:
        """Return the styles within a block of the text that begins at `start`."""
        return [(0, len(block), self.options.colours.muted)]

    def is_code(self, offset: int) -> bool:
        """Return True if the row that begins at this offset gets the code background."""
        return False

    def label_rows(self, *, required: bool) -> list[LayoutRow]:
        if self.message is None:
            error = self.options.colours.error
            return [label_row(("This message is no longer in its day file.", error))]
        badges = self._badges(self.message)
        if self.item.continues and not (badges or required):
            return []
        return [*self._context_rows(), self.title(self.message, badges)]

    def body_rows(self, start: int, end: int) -> list[LayoutRow]:
        stored, hit_style = self.text[start:end], self.options.colours.hit
        block = visible(stored).removesuffix("\n")
        spans = self.style_spans(block, start)
        spans += [(first, last, hit_style) for first, last in self.options.highlights(stored)]
        return [
            LayoutRow("text", block, first, last, spans, start, self.is_code(start + first))
            for first, last in wrap(block, self.width)
        ]

    def _badges(self, message: Message) -> list[tuple[str, Style]]:
        colours, hit = self.options.colours, self.item.hit
        badges = [
            (_MARK_LABELS.get(self.options.marks.get(message.id, ""), ""), colours.accent),
            (one_line(message.variant or ""), colours.accent),
            (match_label(hit) if hit else "", colours.accent + colours.italic),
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
