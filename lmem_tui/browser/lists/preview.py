"""Building a preview pane's lines from stored text, which is escaped here and never markup."""

import re
from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from indexing.facade.timeline import ChangedFile, GitCommit
from indexing.message import Message
from lmem_tui.browser.rendering.diff import dedented, diff_strips
from lmem_tui.browser.rendering.markdown import LexerCache, StyleSpan, prose_spans, segments
from lmem_tui.browser.rendering.rows import LabelPart
from lmem_tui.browser.rendering.wrapping import wrap
from lmem_tui.browser.theme import Palette
from lmem_tui.browser.widgets.row_list import ListLine, paint_line
from lmem_tui.formatting import counted, one_line, visible
from lmem_tui.session_labels import path_label

_MAX_LISTED = 200


class PreviewBuilder:
    """Collects the lines of one preview, at one width."""

    def __init__(self, colours: Palette, width: int, height: int, lexers: LexerCache) -> None:
        self._lexers = lexers
        self.colours = colours
        self.width = max(width, 8)
        self.height = height
        self.strips: list[Strip] = []

    def line(self, *left: LabelPart, right: Sequence[LabelPart] = ()) -> None:
        """Add one line of escaped parts, truncated to the width."""
        self.strips.append(paint_line(ListLine(left, right), self.width, self.colours.page))

    def gap(self) -> None:
        if self.strips and self.height > 12:
            self.line()

    def heading(self, title: str, note: str = "") -> None:
        colours = self.colours
        self.gap()
        self.line((title, colours.primary + colours.strong), (note and f"  {note}", colours.muted))

    def facts(self, *facts: str | None) -> None:
        """Add short facts, with as many on a line as fit."""
        lines: list[str] = []
        for fact in (one_line(fact) for fact in facts if fact):
            if lines and len(lines[-1]) + len(fact) + 3 <= self.width:
                lines[-1] += f" · {fact}"
            else:
                lines.append(fact)
        for line in lines:
            self.line((line, self.colours.muted))

    def text(
        self,
        text: str,
        max_rows: int,
        style: Style | None = None,
        *,
        bar: LabelPart | None = None,
        markdown: bool = False,
        marked: Sequence[tuple[int, int]] = (),
    ) -> None:
        """Add wrapped text, ending in an ellipsis if it takes more than `max_rows`."""
        colours, width = self.colours, self.width - len(bar[0] if bar else "")
        text = text.rstrip()
        shown = visible(text[: (max_rows + 1) * width])
        spans: list[StyleSpan] = prose_spans(shown, 0, len(shown), colours) if markdown else []
        spans += [(start, end, colours.hit) for start, end in marked]
        rows = wrap(shown, width - 1)
        if max_rows < 20:  # in an excerpt, blank lines would take the place of words
            rows = [(start, end) for start, end in rows if shown[start:end].strip()]
        prefix = [Segment(bar[0], colours.page + bar[1])] if bar else []
        for number, (start, end) in enumerate(rows[:max_rows], 1):
            strip = Strip(prefix + segments(shown, start, end, spans, colours.page + style))
            if number == min(max_rows, len(rows)) and end < len(text):
                ellipsis = Segment("…", colours.page + colours.muted)
                strip = Strip([*strip.crop(0, min(strip.cell_length, self.width - 1)), ellipsis])
            self.strips.append(strip)

    def prompt(self, message: Message, max_rows: int) -> None:
        text = one_line(message.text, 2000) if max_rows < 4 else message.text
        self.text(text, max_rows, bar=("┃ ", self.colours.accent))

    def reply(self, message: Message, max_rows: int) -> None:
        self.text(message.text, max_rows, bar=("│ ", self.colours.faint), markdown=True)

    def diff(self, diff: str, path: str) -> None:
        """Add a diff. In a low pane it starts just above its first change."""
        first = re.search(r"(?m)^(?:.*\n)?[-+]", diff) if self.height < 15 else None
        if first and first.start():
            diff = f"@@\n{diff[first.start() :]}"
        self.strips += diff_strips(
            dedented(diff), self.width, self.colours, path=path, lexers=self._lexers
        )

    def files(self, files: Sequence[ChangedFile], project: str | None, limit: int) -> None:
        """Add the most changed files with their line counts."""
        if not files:
            return
        self.heading(f"{counted(len(files), 'file')} changed")
        limit += len(files) == limit + 1
        for file in sorted(files, key=lambda file: -file.added - file.removed)[:limit]:
            counts = line_counts([file], self.colours)
            room = max(self.width - sum(len(text) for text, _ in counts) - 1, 2)
            path = path_label(file.path, project)
            path = path if len(path) <= room else f"…{path[1 - room :]}"
            self.line((path, self.colours.text), right=counts)
        self.more(len(files) - limit)

    def commits(self, commits: Sequence[GitCommit]) -> None:
        colours = self.colours
        if commits:
            self.heading(counted(len(commits), "commit"))
        for commit in commits[:_MAX_LISTED]:
            name = f"{one_line(commit.hash[:7])} " if commit.hash else ""
            self.line((name, colours.accent), (one_line(commit.subject), colours.text))
        self.more(len(commits) - _MAX_LISTED)

    def more(self, count: int) -> None:
        if count > 0:
            self.line((f"… {count:,} more", self.colours.muted))


def line_counts(files: Sequence[ChangedFile], colours: Palette) -> list[LabelPart]:
    """Return the total of added and removed lines, as in " +3 −1"."""
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    parts = [(f" +{added:,}", colours.success)] if added else []
    return parts + ([(f" −{removed:,}", colours.error)] if removed else [])
