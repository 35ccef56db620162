"""Prompts and replies, with Markdown and code highlighted."""

from bisect import bisect_right
from functools import cached_property

from rich.style import Style

from indexing.facade.timeline import MessageAttrs, TimelineItem
from indexing.message import Message
from lmem_tui.browser.rendering import markdown
from lmem_tui.browser.rendering.markdown import CodeBlock, StyleSpan
from lmem_tui.browser.rendering.renderers.message import MessageRenderer, speaker_name
from lmem_tui.browser.rendering.rows import LayoutRow, label_row
from lmem_tui.formatting import one_line


class SpeechRenderer(MessageRenderer):
    """Shows what the user or an assistant said, in full unless it is inside a fold."""

    @classmethod
    def accepts(cls, item: TimelineItem, attrs: MessageAttrs) -> bool:
        return attrs.is_speech

    @property
    def starts_expanded(self) -> bool:
        return not self.item.nested

    def title(self, message: Message, badges: list[tuple[str, Style]]) -> LayoutRow:
        colours = self.options.colours
        style = colours.strong + (colours.accent if message.typed else self.colour)
        model = [(f"  {one_line(message.model, 40)}", colours.muted)] if message.model else []
        return label_row((speaker_name(message), style), *badges, *model)

    def style_spans(self, block: str, start: int) -> list[StyleSpan]:
        colours = self.options.colours
        spans: list[StyleSpan] = []
        done = 0
        for code in self._code_blocks:
            if code.start >= start + len(block) or code.end <= start:
                continue
            spans += markdown.prose_spans(block, done, max(code.start - start, 0), colours)
            first, last = max(code.inner_start - start, 0), code.inner_end - start
            done = code.end - start
            spans += [(code.start - start, first, colours.muted), (last, done, colours.muted)]
            if last > first and (lexer := self.options.lexers.get(code.language)):
                spans += markdown.code_spans(block, first, last, lexer, colours)
        return spans + markdown.prose_spans(block, done, len(block), colours)

    def is_code(self, offset: int) -> bool:
        if not (blocks := self._code_blocks):
            return False
        after = bisect_right(blocks, offset, key=lambda code: code.start)
        return after > 0 and offset < blocks[after - 1].end

    @cached_property
    def _code_blocks(self) -> list[CodeBlock]:
        return markdown.code_blocks(self.text)
