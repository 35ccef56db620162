"""The summary row of a run of tool calls or of a subagent."""

from collections import Counter

from indexing.facade.timeline import ItemSource, MessageAttrs, TimelineItem
from indexing.message import TOOL_RESULT
from lmem_tui.browser.rendering.renderers.base import ItemRenderer
from lmem_tui.browser.rendering.rows import LayoutRow, label_row
from lmem_tui.formatting import counted, one_line

_MAX_PREVIEWED_BYTES = 20_000
_MAX_TOOL_NAMES = 4


class FoldRenderer(ItemRenderer):
    """Shows what a fold contains and, while it is closed, the start of its first message."""

    @classmethod
    def accepts(cls, item: TimelineItem, attrs: MessageAttrs) -> bool:
        return item.fold is not None

    def label_rows(self, *, required: bool) -> list[LayoutRow]:
        item, colours = self.item, self.options.colours
        previewed = not item.open and item.ref.length <= _MAX_PREVIEWED_BYTES
        preview = f"  {one_line(self.message.text)}" if previewed and self.message else ""
        return [
            label_row(
                ("▾ " if item.open else "▸ ", self.colour),
                (fold_summary(self.source, item), colours.muted),
                (preview, colours.muted + colours.italic),
            )
        ]


def fold_summary(source: ItemSource, item: TimelineItem) -> str:
    """Describe a fold's contents, as in "3 tool calls · Bash ×2, Read · 1 failed"."""
    if item.fold == "agent":
        return f"subagent, {counted(len(item.refs), 'message')}"
    members = [source.attrs(ref) for ref in item.refs]
    calls = [attrs for attrs in members if attrs.kind != TOOL_RESULT]
    tools = Counter(one_line(attrs.tool, 30) for attrs in calls if attrs.tool)
    names = (name if n == 1 else f"{name} ×{n}" for name, n in tools.most_common(_MAX_TOOL_NAMES))
    failed = sum(attrs.is_error for attrs in members)
    parts = (
        counted(len(calls), "tool call") if calls else counted(len(members), "tool result"),
        ", ".join(names) + (", …" if len(tools) > _MAX_TOOL_NAMES else ""),
        f"{failed} failed" if failed else "",
    )
    return " · ".join(part for part in parts if part)
