"""An item laid out in rows. A long message is laid out a block at a time, as it comes into view."""

from bisect import bisect_right
from collections import Counter
from datetime import date
from typing import Literal

import msgspec
from rich.style import Style
from textual.strip import Strip

from indexing.message import TOOL_CALL, TOOL_RESULT, Message
from indexing.retrieval.answer import ParsedQuery, SearchHit
from indexing.timeline.by_day import Timeline, TimelineItem
from lmem_tui.browser.rendering import markdown
from lmem_tui.browser.rendering.markdown import LexerCache, Span
from lmem_tui.browser.rendering.wrapping import block_starts, wrap
from lmem_tui.browser.results import ResultsTimeline
from lmem_tui.browser.theme import Palette
from lmem_tui.formatting import clock_label, counted, one_line, project_label, visible
from lmem_tui.query_labels import match_label
from lmem_tui.transcript import FORGOTTEN, speaker

GUTTER = 9
INDENT = 2
_PREVIEW_ROWS = 4
_EXCERPT_ROWS = 4
_CACHED_BLOCKS = 8
_MARKS = {"priority": "★ priority", "done": "✓ done"}


class RenderOptions(msgspec.Struct):
    """Everything besides the item that decides its rows."""

    width: int
    colours: Palette
    lexers: LexerCache
    query: ParsedQuery | None = None
    marks: dict[str, str] = {}
    toggled: set[int] = set()


class LayoutRow(msgspec.Struct):
    kind: Literal["day", "session", "label", "text", "gap"]
    text: str = ""
    start: int = 0
    end: int = 0
    spans: list[Span] = []
    offset: int = -1
    """Of `text` in the message, for the rows that show the message."""
    code: bool = False
    time: str = ""
    painted: tuple[object, Strip] | None = None


def label_row(*parts: tuple[str, Style], kind: Literal["session", "label"] = "label") -> LayoutRow:
    text, spans = "", []
    for part, style in parts:
        spans.append((len(text), len(text) + len(part), style))
        text += part
    return LayoutRow(kind, text, 0, len(text), spans)


def fold_summary(timeline: Timeline, item: TimelineItem) -> str:
    if item.fold == "agent":
        return f"subagent, {counted(len(item.entries), 'message')}"
    voices = [timeline.attrs(entry) for entry in item.entries]
    calls = [voice for voice in voices if voice.kind != TOOL_RESULT]
    tools = Counter(one_line(voice.tool, 30) for voice in calls if voice.tool)
    names = ", ".join(name if n == 1 else f"{name} ×{n}" for name, n in tools.most_common(4))
    failed = sum(voice.is_error for voice in voices)
    parts = (
        counted(len(calls), "tool call") if calls else counted(len(voices), "tool result"),
        names + (", …" if len(tools) > 4 else ""),
        f"{failed} failed" if failed else "",
    )
    return " · ".join(part for part in parts if part)


class MessageLayout:
    """Rows in blocks. The first block begins with the headings, and the last ends with a gap."""

    def __init__(self, timeline: Timeline, item: TimelineItem, look: RenderOptions) -> None:
        self.item = item
        self._timeline = timeline
        self._look = look
        self.attr_id = timeline.attrs(item.entry)
        self.colour = look.colours.session(timeline.session(item.entry).name)
        self.indent = INDENT if item.nested else 0
        self.width = max(look.width - self.indent, 4)
        self._hit: SearchHit | None = None
        if isinstance(timeline, ResultsTimeline):
            self._hit = timeline.hits[item.entry.key]
        self.message = self._hit.message if self._hit else self._read()
        self._text = self.message.text if self.message and not item.fold else ""
        self._code = markdown.code_blocks(self._text) if self.attr_id.type == "text" else []
        self._starts = block_starts(self._text, *self._shown_part())
        self._blocks: dict[int, list[LayoutRow]] = {}

    @property
    def block_count(self) -> int:
        return len(self._starts) - 1

    @property
    def is_cut(self) -> bool:
        return (self._starts[0], self._starts[-1]) != (0, len(self._text))

    def block(self, number: int) -> list[LayoutRow]:
        if number not in self._blocks:
            if len(self._blocks) >= _CACHED_BLOCKS:
                del self._blocks[next(iter(self._blocks))]
            self._blocks[number] = self._lay_out(number)
        return self._blocks[number]

    def row_of(self, offset: int) -> tuple[int, int]:
        """The block and row that show a character."""
        number = min(max(bisect_right(self._starts, offset) - 1, 0), self.block_count - 1)
        rows = self.block(number)
        before = [i for i, row in enumerate(rows) if 0 <= row.offset <= offset - row.start]
        return number, before[-1] if before else 0

    def _read(self) -> Message | None:
        if self.item.fold and self.item.entry.length > 20_000:  # only wanted for a preview
            return None
        return self._timeline.archive.catalog.message(self.item.entry)

    def _shown_part(self) -> tuple[int, int]:
        text = self._text
        if self._hit and self._look.query:
            from indexing.retrieval.excerpts import excerpt

            start, end = excerpt(self._look.query, self._hit, self.width * (_EXCERPT_ROWS - 1))
            return self._around_match(start, end)
        speech = self.attr_id.type == "text" and not self.item.nested
        if speech != (self.item.entry.id_hash in self._look.toggled):
            return 0, len(text)
        rows = wrap(visible(text[: self.width * (_PREVIEW_ROWS + 3)]), self.width)
        return 0, len(text) if len(rows) <= _PREVIEW_ROWS + 1 else rows[_PREVIEW_ROWS - 1][1]

    def _around_match(self, start: int, end: int) -> tuple[int, int]:
        """An excerpt of many short lines is cut down to the few around its first match."""
        rows = wrap(visible(self._text[start:end]), self.width)
        if len(rows) <= _EXCERPT_ROWS + 1:
            return start, end
        found = next(iter(self._highlights(self._text[start:end])), (0, 0))[0]
        row = next(i for i, (_, last) in enumerate(rows) if last >= found)
        shown = rows[max(row - 1, 0) :][:_EXCERPT_ROWS]
        return start + shown[0][0], start + shown[-1][1]

    def _highlights(self, text: str) -> list[tuple[int, int]]:
        if not self._look.query:
            return []
        from indexing.retrieval.excerpts import highlights

        return highlights(self._look.query, text)

    def _lay_out(self, number: int) -> list[LayoutRow]:
        rows = self._text_rows(number) if self._text else []
        if number == 0:
            rows = self._labels(always=not rows) + rows
            timed = next(row for row in rows if row.time != " ")
            timed.time = clock_label(self.item.entry.ts, self._timeline.archive.settings.zone)
            rows = self._headings() + rows
        if number == self.block_count - 1:
            rows += self._footer()
        return rows

    def _text_rows(self, number: int) -> list[LayoutRow]:
        start, end = self._starts[number], self._starts[number + 1]
        stored, colours = self._text[start:end], self._look.colours
        text = visible(stored).removesuffix("\n")
        spans: list[Span] = []
        code = [block for block in self._code if block.start < end and block.end > start]
        if self.attr_id.type == "text":
            done = 0
            for block in code:
                spans += markdown.prose_spans(text, done, max(block.start - start, 0), colours)
                first, last = max(block.inner_start - start, 0), block.inner_end - start
                done = block.end - start
                spans += [(block.start - start, first, colours.muted), (last, done, colours.muted)]
                if last > first and (lexer := self._look.lexers.get(block.language)):
                    spans += markdown.code_spans(text, first, last, lexer, colours)
            spans += markdown.prose_spans(text, done, len(text), colours)
        else:
            spans.append((0, len(text), colours.muted))
        spans += [(first, last, colours.hit) for first, last in self._highlights(stored)]
        return [
            LayoutRow(
                "text", text, a, b, spans, start, any(c.start <= start + a < c.end for c in code)
            )
            for a, b in wrap(text, self.width)
        ]

    def _headings(self) -> list[LayoutRow]:
        rows = []
        if self.item.new_day:
            rows += [day_row(self._timeline, self.item.new_day), LayoutRow("gap", time=" ")]
        if self.item.new_session:
            session, colours = self._timeline.session(self.item.entry), self._look.colours
            name = project_label(session.project) or one_line(session.source)
            title = one_line(session.title)
            parts = (name, self.colour + colours.strong), (f"  {title}", self.colour)
            rows.append(label_row(*parts, kind="session"))
        return rows

    def _labels(self, *, always: bool) -> list[LayoutRow]:
        colours, message = self._look.colours, self.message
        if self.item.fold:
            arrow = "▾ " if self.item.open else "▸ "
            preview = f"  {one_line(message.text)}" if message and not self.item.open else ""
            summary = fold_summary(self._timeline, self.item)
            muted = colours.muted + colours.italic
            return [label_row((arrow, self.colour), (summary, colours.muted), (preview, muted))]
        if message is None:
            return [label_row(("This message is no longer in its day file.", colours.error))]
        asides = [
            (_MARKS.get(self._look.marks.get(message.id, ""), ""), colours.accent),
            (one_line(message.variant or ""), colours.accent),
            (match_label(self._hit) if self._hit else "", colours.accent + colours.italic),
            (FORGOTTEN if message.forgotten and not message.text else "", colours.muted),
            (counted(len(message.blobs), "attachment") if message.blobs else "", colours.muted),
        ]
        asides = [(f"  {text}", style) for text, style in asides if text]
        if self.item.continues and not (asides or always):
            return []
        if message.type != "text":
            style = colours.error if message.is_error else self.colour
        else:
            style = colours.strong + (colours.accent if message.typed else self.colour)
            if message.model:
                asides.append((f"  {one_line(message.model, 40)}", colours.muted))
        return [*self._context(), label_row((_name(message), style), *asides)]

    def _context(self) -> list[LayoutRow]:
        timeline, colours = self._timeline, self._look.colours
        before = (
            timeline.context(self.item.entry) if isinstance(timeline, ResultsTimeline) else None
        )
        if before is None:
            return []
        row = label_row(
            (f"{_name(before)}: {one_line(before.text)}", colours.muted + colours.italic)
        )
        row.time = " "
        return [row]

    def _footer(self) -> list[LayoutRow]:
        rows = []
        if self.is_cut:
            before, after = self._starts[0], len(self._text) - self._starts[-1]
            parts = [
                f"{n:,} characters {where}"
                for n, where in ((before, "before"), (after, "more"))
                if n
            ]
            rows.append(
                label_row(
                    (f"… {', '.join(parts)}", self._look.colours.muted + self._look.colours.italic)
                )
            )
        tight = self.item.open or (self.item.nested and self.attr_id.kind == TOOL_CALL)
        return rows if tight else [*rows, LayoutRow("gap")]


def _name(message: Message) -> str:
    return "You" if message.typed and message.actor == "User" else speaker(message)


def day_row(timeline: Timeline, day: date) -> LayoutRow:
    settings = timeline.archive.settings
    ago = (settings.now().astimezone(settings.zone).date() - day).days
    relative = {0: "today", 1: "yesterday"}.get(ago, f"{ago:,} days ago" if ago > 0 else "")
    label = f"{day:%A} {day.day} {day:%B %Y}"
    return LayoutRow("day", f"{label}  {relative}".rstrip(), 0, len(label))
