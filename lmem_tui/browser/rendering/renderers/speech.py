"""Prompts and replies, with Markdown and code highlighted."""

from functools import cached_property

from indexing.facade.timeline import MessageAttrs, TimelineItem
from indexing.message import PROGRAM, Message
from lmem_tui.browser.rendering.prose import ProseSection
from lmem_tui.browser.rendering.renderers.message import MessageRenderer, speaker_name
from lmem_tui.browser.rendering.rows import LabelPart, LayoutRow, label_row
from lmem_tui.formatting import counted, one_line

_CITATION = "citation"
_KIND_NOTES = {"answer": "answered", PROGRAM: "a program's prompt", "task": "the subagent's task"}


class SpeechRenderer(MessageRenderer):
    """Shows what was said or cited, in full unless it is inside a fold or a program wrote it."""

    @classmethod
    def accepts(cls, item: TimelineItem, attrs: MessageAttrs) -> bool:
        return attrs.is_speech or attrs.kind == _CITATION

    @property
    def starts_expanded(self) -> bool:
        return not self.item.nested and self.attrs.kind not in (PROGRAM, _CITATION)

    def title(self, message: Message, badges: list[LabelPart]) -> LayoutRow:
        colours = self.options.colours
        if message.kind == _CITATION:
            return label_row(("Sources cited", self.colour), *badges)
        style = colours.strong + (colours.accent if message.typed else self.colour)
        pasted = sum(message.text.count("\n", a, b - 1) + 1 for a, b in message.pasted)
        notes = (
            _KIND_NOTES.get(message.kind or ""),
            pasted and f"{counted(pasted, 'line')} pasted",
            message.model and one_line(message.model, 40),
        )
        parts = [(f"  {note}", colours.muted) for note in notes if note]
        return label_row((speaker_name(message), style), *badges, *parts)

    def body_rows(self, start: int, end: int) -> list[LayoutRow]:
        end -= self.text.endswith("\n", start, end)
        return self._prose.rows(start, end, self.width, self.options)

    @cached_property
    def _prose(self) -> ProseSection:
        pasted = self.message.pasted if self.message else ()
        tables = not (self.source.folds.raw or self.item.hit)
        return ProseSection(self.text, pasted=pasted, tables=tables)
