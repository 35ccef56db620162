"""A search hit on one row, for the compact form of the results."""

from indexing.facade.search import excerpt
from indexing.facade.timeline import MessageAttrs, TimelineItem
from indexing.message import Message
from lmem_tui.browser.rendering.call_titles import call_title
from lmem_tui.browser.rendering.renderers.message import MessageRenderer, speaker_name
from lmem_tui.browser.rendering.rows import LabelPart, LayoutRow, label_row
from lmem_tui.browser.rendering.sections import hit_spans
from lmem_tui.formatting import one_line

_MIN_EXCERPT = 16


class CompactHitRenderer(MessageRenderer):
    """Shows the speaker or the call, and the words around the match. An error adds its ending."""

    @classmethod
    def accepts(cls, item: TimelineItem, attrs: MessageAttrs) -> bool:
        return item.hit is not None

    @property
    def text(self) -> str:
        return ""

    @property
    def is_tight(self) -> bool:
        return True

    def shown_range(self) -> tuple[int, int]:
        return 0, 0

    def footer_rows(self) -> list[LayoutRow]:
        return super().footer_rows() if self.attrs.is_error else []

    def label_rows(self, *, required: bool) -> list[LayoutRow]:
        message, colours, query = self.message, self.options.colours, self.options.query
        assert message
        badges = [(text[1:], style) for text, style in self.badges(message)]
        room = self.width - sum(len(text) for text, _ in badges)
        if call := self.source.call(self.item.ref):
            parts = call_title(call, colours, room)
            if not (query and query.terms) or self.options.highlights(_joined(parts)):
                return [self._row(parts + badges, 0)]
            parts = call_title(call, colours, room // 2)
        else:
            ink = colours.accent if message.typed else self.colour
            ink = colours.error if message.is_error else ink
            name = one_line(speaker_name(message), 24)
            parts = [(name, ink + colours.strong if message.is_speech else ink)]
        words = self._excerpt(message, max(room - len(_joined(parts)) - 4, _MIN_EXCERPT))
        style = colours.text if message.is_speech else colours.muted
        return [self._row([*parts, *badges, (f"  {words}", style)], len(_joined(parts + badges)))]

    def _excerpt(self, message: Message, size: int) -> str:
        hit, query = self.item.hit, self.options.query
        start = excerpt(query, hit, size)[0] if hit and query else 0
        # Collapsing white space makes room, so take more than fits; the row is cut at the edge.
        return "…" * (start > 0) + one_line(message.text[start : start + 3 * size], 2 * size)

    def _row(self, parts: list[LabelPart], searched_from: int) -> LayoutRow:
        row = label_row(*parts)
        row.spans += [hit for hit in hit_spans(row.text, self.options) if hit[0] >= searched_from]
        return row


def _joined(parts: list[LabelPart]) -> str:
    return "".join(text for text, _ in parts)
