"""The rows of a run of tool calls or of a subagent, which name what was done in it."""

from collections import Counter

from indexing.facade.timeline import FileDiff, ItemSource, MessageAttrs, MessageRef, TimelineItem
from indexing.message import TOOL_CALL, TOOL_RESULT
from lmem_tui.browser.rendering.call_titles import call_title, diff_title
from lmem_tui.browser.rendering.renderers.base import ItemRenderer
from lmem_tui.browser.rendering.rows import LabelPart, LayoutRow, label_row
from lmem_tui.browser.rendering.sections import hit_spans
from lmem_tui.formatting import counted, one_line

_MAX_PREVIEWED_BYTES = 20_000
_MAX_TOOL_NAMES = 4
_MAX_ROWS = 5
_IMPORTANCE = {"subagent": 2, "shell": 1, "todo": -1, "edit": -2, "write": -2}


class FoldRenderer(ItemRenderer):
    """Shows a row for each call; for many calls, the files changed and the last commands."""

    @classmethod
    def accepts(cls, item: TimelineItem, attrs: MessageAttrs) -> bool:
        return item.fold is not None

    def label_rows(self, *, required: bool) -> list[LayoutRow]:
        item, colours = self.item, self.options.colours
        calls = [ref for ref in item.refs if self.source.attrs(ref).kind == TOOL_CALL]
        lines: list[list[LabelPart]]
        if item.fold == "agent":
            lines = [self._subagent_title()]
        elif item.open:
            lines = [[(fold_summary(self.source, item), colours.muted)]]
        elif len(calls) > _MAX_ROWS:
            summary = [(fold_summary(self.source, item), colours.muted)]
            lines = [summary, *self._highlights(calls)]
        else:
            preview = self._preview(item.ref) if not calls else ""
            lines = self._titles(calls) or [
                [(fold_summary(self.source, item), colours.muted), (f"  {preview}", colours.muted)]
            ]
        markers = ["▾ " if item.open else "▸ ", *["  "] * len(lines)]
        rows = [
            label_row((marker, self.colour), *parts)
            for marker, parts in zip(markers, lines, strict=False)
        ]
        for row in rows:
            row.spans += hit_spans(row.text, self.options)
        return rows

    def _titles(self, refs: list[MessageRef]) -> list[list[LabelPart]]:
        calls = self.source.calls(refs)
        return [call_title(call, self.options.colours, self.width - 2) for call in calls]

    def _highlights(self, calls: list[MessageRef]) -> list[list[LabelPart]]:
        """Return the most changed files with their totals, then the latest calls that matter."""
        colours, project = self.options.colours, self.source.session(self.item.ref).project
        files = sorted(self.source.changed_files(self.item), key=lambda f: -f.added - f.removed)
        totals = [FileDiff(file.path, "edit", "", file.added, file.removed) for file in files]
        lines = [
            diff_title(total, project, colours, self.width - 2) for total in totals[:_MAX_ROWS]
        ]
        if len(files) > _MAX_ROWS:
            more = counted(len(files) - _MAX_ROWS + 1, "more file")
            lines[-1] = [(f"… {more}", colours.muted + colours.italic)]
        weights = [_IMPORTANCE.get(self.source.tool_kind(ref) or "", 0) for ref in calls]
        ranked = sorted(range(len(calls)), key=lambda number: (weights[number], number))
        ranked = [number for number in ranked if weights[number] >= 0 or not files]
        room = max(_MAX_ROWS - 1 - len(lines), 1)
        return lines + self._titles([calls[number] for number in sorted(ranked[-room:])])

    def _subagent_title(self) -> list[LabelPart]:
        colours, refs = self.options.colours, self.item.refs
        said = next((ref for ref in refs[:_MAX_ROWS] if self.source.attrs(ref).is_speech), None)
        return [
            ("Subagent", colours.primary + colours.strong),
            (f" {counted(len(refs), 'message')}  ", colours.muted),
            (self._preview(said) if said else "", colours.text),
        ]

    def _preview(self, ref: MessageRef) -> str:
        message = self.source.message(ref) if ref.length <= _MAX_PREVIEWED_BYTES else None
        return one_line(message.text) if message else ""


def fold_summary(source: ItemSource, item: TimelineItem) -> str:
    """Describe a fold's contents, as in "3 tool calls · 1 failed · Bash ×2, Read"."""
    if item.fold == "agent":
        return f"subagent, {counted(len(item.refs), 'message')}"
    members = [source.attrs(ref) for ref in item.refs]
    calls = [attrs for attrs in members if attrs.kind != TOOL_RESULT]
    tools = Counter(one_line(attrs.tool, 30) for attrs in calls if attrs.tool)
    names = (name if n == 1 else f"{name} ×{n}" for name, n in tools.most_common(_MAX_TOOL_NAMES))
    failed = sum(attrs.is_error for attrs in members)
    parts = (
        counted(len(calls), "tool call") if calls else counted(len(members), "tool result"),
        f"{failed} failed" if failed else "",
        ", ".join(names) + (", …" if len(tools) > _MAX_TOOL_NAMES else ""),
    )
    return " · ".join(part for part in parts if part)
