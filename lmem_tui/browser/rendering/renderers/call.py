"""A tool call with its result: a diff, a command and its output, a checklist, a plan."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from indexing.facade.timeline import MessageAttrs, TimelineItem, ToolCall, command_output
from indexing.message import TOOL_CALL, Message
from lmem_tui.browser.rendering.call_titles import call_title, diff_title
from lmem_tui.browser.rendering.diff import DiffSection, abridged, dedented
from lmem_tui.browser.rendering.prose import ProseSection
from lmem_tui.browser.rendering.renderers.message import EXCERPT_ROWS, MessageRenderer
from lmem_tui.browser.rendering.rows import LabelPart, LayoutRow, label_row
from lmem_tui.browser.rendering.sections import (
    HangingSection,
    LabelSection,
    Section,
    checklist,
    hit_spans,
)
from lmem_tui.browser.rendering.wrapping import wrap
from lmem_tui.formatting import counted, one_line, visible

# What a call shows until it is expanded.
_DIFF_LINES = 16
_WRITTEN_LINES = 8
_FILES = 6
_OUTPUT_ROWS = 5
_PREVIEW_ROWS = 3
_INDENT = "  "


class CallRenderer(MessageRenderer):
    """Shows what a call did. Its text is made for reading, and is never what is copied."""

    is_verbatim = False

    @classmethod
    def accepts(cls, item: TimelineItem, attrs: MessageAttrs) -> bool:
        return attrs.kind == TOOL_CALL

    @cached_property
    def call(self) -> ToolCall | None:
        return self.source.call(self.item.ref)

    @cached_property
    def message(self) -> Message | None:
        return self.call.message if self.call else None

    @cached_property
    def text(self) -> str:
        return "\n".join(section.text for section in self._sections)

    @property
    def expanded(self) -> bool:
        return super().expanded or self._is_searched

    @property
    def is_abridged(self) -> bool:
        return not self.expanded

    @property
    def is_tight(self) -> bool:
        return self.item.nested and not (self._sections or self.item.ends_fold)

    def shown_range(self) -> tuple[int, int]:
        text = self.text
        if not self._is_searched:
            return 0, len(text)
        match = next((start for start, _ in self.options.highlights(text)), 0)
        earliest = max(match - 2 * self.width, 0)
        start = text.find("\n", earliest, match) + 1 if earliest else 0
        start = start or earliest
        return self.trim_excerpt(start, min(match + self.width * EXCERPT_ROWS, len(text)))

    def title(self, message: Message, badges: list[LabelPart]) -> LayoutRow:
        call, colours = self.call, self.options.colours
        assert call
        if call.plan or call.questions:
            what = "  proposes a plan" if call.plan else "  asks"
            name = one_line(message.actor, 40), colours.strong + self.colour
            return label_row(name, (what, colours.muted), *badges)
        width = self.width - sum(len(text) for text, _ in badges)
        row = label_row(*call_title(call, colours, width), *badges)
        row.spans += hit_spans(row.text, self.options)
        return row

    def badges(self, message: Message) -> list[LabelPart]:
        blobs = len(self._result.blobs) if self._result else 0
        attached = (f"  {counted(blobs, 'attachment')}", self.options.colours.muted)
        return super().badges(message) + [attached] * bool(blobs)

    def body_rows(self, start: int, end: int) -> list[LayoutRow]:
        if end < len(self.text):
            end -= self.text.endswith("\n", start, end)
        rows, starts = [], self._starts
        for number in range(bisect_right(starts, start) - 1, bisect_right(starts, end)):
            section, offset = self._sections[number], starts[number]
            first, last = max(start - offset, 0), min(end - offset, len(section.text))
            for row in section.rows(first, last, self.width, self.options):
                row.offset += offset
                rows.append(row)
        return rows

    @property
    def _is_searched(self) -> bool:
        return bool(self.item.hit and self.options.query and self.options.query.terms)

    @property
    def _result(self) -> Message | None:
        """The call's result, unless that is an item of its own."""
        return self.call.result if self.call and len(self.item.refs) > 1 else None

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((len(section.text) + 1 for section in self._sections), initial=0))

    @cached_property
    def _sections(self) -> list[Section]:
        if self.call is None:
            return []
        sections = self._input_sections(self.call)
        return sections + (self._result_sections(self.call, self._result) if self._result else [])

    def _input_sections(self, call: ToolCall) -> list[Section]:
        colours, muted = self.options.colours, self.options.colours.muted
        if call.diffs:
            return self._diff_sections(call)
        if call.plan:
            return [ProseSection(call.plan.strip())]
        if call.questions:
            sections: list[Section] = []
            for question in call.questions:
                sections.append(ProseSection(question.text))
                bullet = ("  ○ ", colours.primary)
                sections += [HangingSection(option, None, bullet) for option in question.options]
            return sections
        if len(call.todos) > 1:
            return (
                checklist(call.todos, self.options)
                if self.expanded or not self.item.continues
                else []
            )
        if call.command:
            described = [Section(f"# {call.subject}", muted, (_INDENT, muted))]
            sections = described if call.subject and self.expanded else []
            if "\n" in call.command or len(call.command) > self.width - 12:
                command, hidden = self._preview(call.command, _OUTPUT_ROWS)
                sections += [Section(command, None, (_INDENT, muted)), *self._note(hidden, "more")]
            return sections
        if call.task:
            task, hidden = self._preview(call.task, _PREVIEW_ROWS)
            return [Section(task, None, (_INDENT, muted)), *self._note(hidden, "more")]
        if self.expanded:
            return [Section(call.message.text, muted, (_INDENT, muted))]
        return []

    def _diff_sections(self, call: ToolCall) -> list[Section]:
        colours, project = self.options.colours, call.message.project
        shown = call.diffs if self.expanded else call.diffs[:_FILES]
        sections: list[Section] = []
        for diff in shown:
            if len(call.diffs) > 1:
                title = diff_title(diff, project, colours, self.width)
                sections.append(LabelSection(*title))
            lines, hidden = diff.diff.removeprefix("@@\n"), 0
            if not self.expanded:
                limit = _DIFF_LINES if diff.added and diff.removed else _WRITTEN_LINES
                lines, hidden = abridged(lines, limit)
                lines = dedented(lines)
                if len(lines) > (longest := 2 * limit * self.width):  # minified code
                    lines, hidden = lines[:longest], hidden + lines.count("\n", longest) + 1
            sections += (
                [DiffSection(lines, diff.path, whole_file=diff.action == "write")] if lines else []
            )
            sections += self._note(hidden, "more")
        return sections + self._note(len(call.diffs) - len(shown), "more", "file")

    def _result_sections(self, call: ToolCall, result: Message) -> list[Section]:
        colours = self.options.colours
        # A confirmation, or the file that was read, says little that the title does not.
        quiet = (
            call.kind == "read"
            or call.diffs
            or call.todos
            or (call.questions and self.item.answered)
        )
        if quiet and not (call.failed or self.expanded):
            return []
        text = command_output(result) if call.kind == "shell" else result.text.strip()
        bar = (f"{_INDENT}▏", colours.error if call.failed else colours.faint)
        style = colours.error if call.failed and call.kind != "shell" else colours.muted
        if call.plan and not (self.expanded or call.failed):
            return [LabelSection(bar, (one_line(text), style))] if text else []
        if call.kind == "shell":
            shown, hidden = self._preview(text, _OUTPUT_ROWS, from_end=True)
            return [*self._note(hidden, "earlier"), Section(shown, style, bar)] if text else []
        shown, hidden = self._preview(text, _PREVIEW_ROWS)
        return [Section(shown, style, bar), *self._note(hidden, "more")] if text else []

    def _preview(self, text: str, limit: int, *, from_end: bool = False) -> tuple[str, int]:
        """Return a text's first or last rows unless expanded, and the number of lines cut."""
        if self.expanded:
            return text, 0
        width = max(self.width - len(_INDENT) - 1, 2)
        size = (width + 1) * (limit + 2)
        part = text[-size:] if from_end else text[:size]
        rows = wrap(visible(part), width)
        if len(rows) <= limit + 1 and len(part) == len(text):
            return text, 0
        shown = part[rows[-limit:][0][0] :] if from_end else part[: rows[:limit][-1][1]]
        return shown, max(text.count("\n") - shown.count("\n"), 1)

    def _note(self, count: int, where: str, noun: str = "line") -> list[Section]:
        colours = self.options.colours
        note = f"{_INDENT}… {counted(count, f'{where} {noun}')}"
        return [LabelSection((note, colours.muted + colours.italic))] if count else []
