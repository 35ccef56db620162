"""Layout of one item as rows. A long message is laid out block by block, as it comes into view."""

from bisect import bisect_right

from indexing.facade.timeline import ItemSource, TimelineItem
from indexing.message import Message
from lmem_tui.browser.rendering.renderers import renderer_for
from lmem_tui.browser.rendering.rows import (
    NO_TIME,
    LayoutRow,
    RenderOptions,
    day_row,
    hit_group_row,
    label_row,
)
from lmem_tui.browser.rendering.wrapping import block_starts
from lmem_tui.formatting import clock_label, one_line, project_label

_CACHED_BLOCKS = 8


class MessageLayout:
    """An item's rows in blocks. The first block has the headings, and the last the footer."""

    def __init__(self, source: ItemSource, item: TimelineItem, options: RenderOptions) -> None:
        self.item = item
        self._source = source
        self._options = options
        self._renderer = renderer = renderer_for(source, item, options)
        self.attrs, self.colour, self.indent = renderer.attrs, renderer.colour, renderer.indent
        self._text = renderer.text
        self._starts = block_starts(self._text, *renderer.shown_range())
        self._blocks: dict[int, list[LayoutRow]] = {}

    @property
    def message(self) -> Message | None:
        return self._renderer.message

    @property
    def text_length(self) -> int:
        return len(self._text)

    @property
    def block_count(self) -> int:
        return len(self._starts) - 1

    @property
    def is_truncated(self) -> bool:
        cut = (self._starts[0], self._starts[-1]) != (0, len(self._text))
        return cut or self._renderer.is_abridged

    @property
    def is_verbatim(self) -> bool:
        """True if the rows' offsets are those of the stored text."""
        return self._renderer.is_verbatim

    def first_match(self) -> int | None:
        """Return the offset of the query's first match in the rendered text."""
        return next((start for start, _ in self._options.highlights(self._text)), None)

    def block(self, number: int) -> list[LayoutRow]:
        """Return a block's rows."""
        if number not in self._blocks:
            if len(self._blocks) >= _CACHED_BLOCKS:
                del self._blocks[next(iter(self._blocks))]
            self._blocks[number] = self._lay_out(number)
        return self._blocks[number]

    def row_of(self, offset: int) -> tuple[int, int]:
        """Return the numbers of the block and the row that show a character."""
        number = min(max(bisect_right(self._starts, offset) - 1, 0), self.block_count - 1)
        rows = self.block(number)
        before = [i for i, row in enumerate(rows) if 0 <= row.offset <= offset - row.start]
        return number, before[-1] if before else 0

    def _lay_out(self, number: int) -> list[LayoutRow]:
        start, end = self._starts[number], self._starts[number + 1]
        rows = self._renderer.body_rows(start, end) if self._text else []
        if number == 0:
            rows = self._renderer.label_rows(required=not rows) + rows
            timed = next(row for row in rows if row.time != NO_TIME)
            timed.time = clock_label(self.item.ref.ts, self._source.settings.zone)
            rows = self._headings() + rows
        if number == self.block_count - 1:
            rows += self._footer()
        return rows

    def _headings(self) -> list[LayoutRow]:
        rows: list[LayoutRow] = []
        if self.item.hit and self._options.compact:
            return [
                hit_group_row(self._source, self.item.ref, self._options)
            ] * self.item.new_session
        if self.item.new_day:
            rows += [day_row(self._source, self.item.new_day), LayoutRow("gap", time=NO_TIME)]
        if self.item.new_session:
            session, colours = self._source.session(self.item.ref), self._options.colours
            name = project_label(session.project) or one_line(session.source)
            title = one_line(session.title)
            parts = (name, self.colour + colours.strong), (f"  {title}", self.colour)
            rows.append(label_row(*parts, kind="session"))
        return rows

    def _footer(self) -> list[LayoutRow]:
        rows, colours = [], self._options.colours
        hidden = (self._starts[0], "before"), (len(self._text) - self._starts[-1], "more")
        if note := ", ".join(f"{count:,} characters {where}" for count, where in hidden if count):
            rows.append(label_row((f"… {note}", colours.muted + colours.italic)))
        rows += self._renderer.footer_rows()
        return rows if self._renderer.is_tight else [*rows, LayoutRow("gap")]
