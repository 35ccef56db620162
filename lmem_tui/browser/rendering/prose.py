"""Markdown as rows: styled source text, with code blocks highlighted and tables aligned."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property

from lmem_tui.browser.rendering import markdown
from lmem_tui.browser.rendering.markdown import CodeBlock, StyleSpan
from lmem_tui.browser.rendering.rows import LayoutRow, RenderOptions
from lmem_tui.browser.rendering.sections import Section, hit_spans
from lmem_tui.browser.rendering.tables import MarkdownTable, find_tables, table_rows
from lmem_tui.browser.rendering.wrapping import wrap
from lmem_tui.formatting import visible


class ProseSection(Section):
    """Markdown text. `pasted` spans are set apart from the speaker's own words."""

    def __init__(
        self, text: str, *, pasted: Sequence[tuple[int, int]] = (), tables: bool = True
    ) -> None:
        super().__init__(text)
        self._pasted = pasted
        self._aligns_tables = tables

    def rows(self, start: int, end: int, width: int, options: RenderOptions) -> list[LayoutRow]:
        rows, done = [], start
        for table in self._tables:
            if table.start < end and table.end > start:
                if done < table.start:
                    rows += self._text_rows(done, table.start - 1, width, options)
                first, last = max(table.start, start), min(table.end, end)
                rows += table_rows(self.text, table, first, last, width, options)
                done = table.end + 1
        if done <= end:
            rows += self._text_rows(done, end, width, options)
        return rows or [LayoutRow("text", offset=start)]

    @cached_property
    def _code_blocks(self) -> list[CodeBlock]:
        return markdown.code_blocks(self.text)

    @cached_property
    def _tables(self) -> list[MarkdownTable]:
        found = find_tables(self.text) if self._aligns_tables else []
        return [table for table in found if not self._is_code(table.start)]

    def _text_rows(
        self, start: int, end: int, width: int, options: RenderOptions
    ) -> list[LayoutRow]:
        stored, colours = self.text[start:end], options.colours
        block = visible(stored.removesuffix("\r"))
        spans = [(a - start, b - start, colours.muted) for a, b in self._pasted]
        spans += self._style_spans(block, start, options) + hit_spans(stored, options)
        return [
            LayoutRow(
                "text",
                block,
                a,
                b,
                spans,
                start,
                colours.code if self._is_code(start + a) else None,
            )
            for a, b in wrap(block, width)
        ]

    def _style_spans(self, block: str, start: int, options: RenderOptions) -> list[StyleSpan]:
        colours = options.colours
        spans: list[StyleSpan] = []
        done = 0
        for code in self._code_blocks:
            if code.start >= start + len(block) or code.end <= start:
                continue
            spans += markdown.prose_spans(block, done, max(code.start - start, 0), colours)
            first, last = max(code.inner_start - start, 0), code.inner_end - start
            done = code.end - start
            spans += [(code.start - start, first, colours.muted), (last, done, colours.muted)]
            if last > first and (lexer := options.lexers.get(code.language)):
                spans += markdown.code_spans(block, first, last, lexer, colours)
        return spans + markdown.prose_spans(block, done, len(block), colours)

    def _is_code(self, offset: int) -> bool:
        if not (blocks := self._code_blocks):
            return False
        after = bisect_right(blocks, offset, key=lambda code: code.start)
        return after > 0 and offset < blocks[after - 1].end
