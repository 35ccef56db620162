"""Diffs as coloured rows, with syntax highlighting and the changed words marked."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from rich.segment import Segment
from textual.strip import Strip

from lmem_tui.browser.rendering.markdown import LexerCache, StyleSpan, code_spans, segments
from lmem_tui.browser.rendering.rows import LayoutRow, RenderOptions
from lmem_tui.browser.rendering.sections import Section, hit_spans
from lmem_tui.browser.rendering.wrapping import wrap
from lmem_tui.browser.theme import Palette
from lmem_tui.formatting import counted, visible
from lmem_tui.word_diff import compare_lines, line_pairs

# Lexing costs more than all the rest of a row, so a diff that takes paging through goes without.
_MAX_LEXED_LENGTH = 8000
_LANGUAGES = {"h": "c", "yml": "yaml", "mjs": "js", "cjs": "js", "kt": "kotlin", "htm": "html"}
_PROSE_SUFFIXES = ("md", "markdown", "txt", "rst")
_CONTEXT_LINES = 2
_GAP = "@@"


class DiffSection(Section):
    """The lines of a `FileDiff.diff`. Words are compared only for the lines that are laid out."""

    def __init__(self, diff: str, path: str = "", *, whole_file: bool = False) -> None:
        super().__init__(diff)
        self._whole_file = whole_file
        suffix = path.rpartition(".")[2].lower()
        lexed = (
            suffix.isalnum() and suffix not in _PROSE_SUFFIXES and len(diff) <= _MAX_LEXED_LENGTH
        )
        self._language = _LANGUAGES.get(suffix, suffix) if lexed else ""

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self._lines), initial=0))

    @cached_property
    def _partners(self) -> dict[int, int]:
        """By the number of a changed line, that of the line that it replaces or is replaced by."""
        pairs = dict(line_pairs(self._lines))
        return pairs | {new: old for old, new in pairs.items()}

    def rows(self, start: int, end: int, width: int, options: RenderOptions) -> list[LayoutRow]:
        colours, rows = options.colours, []
        looks = {
            "-": (colours.removed, colours.error, colours.removed_word),
            "+": (colours.added, colours.success, colours.added_word),
        }
        lexer = options.lexers.get(self._language)
        width = max(width - 2, 2)
        # A fragment may begin inside a string, so only a whole file is lexed across lines.
        lexed: list[StyleSpan] = []
        if lexer and self._whole_file:
            unsigned = " " + self.text[1:end].replace("\n+", "\n ")
            lexed = code_spans(unsigned, start, end, lexer, colours)
        compared: dict[int, list[tuple[int, int]]] = {}
        for number in range(bisect_right(self._starts, start) - 1, bisect_right(self._starts, end)):
            line, line_start = self._lines[number], self._starts[number]
            if line.startswith(_GAP):
                note = visible(line.removeprefix(_GAP).strip()[:width])
                spans: list[StyleSpan] = [(0, len(note), colours.muted), *hit_spans(note, options)]
                prefix = "⋮ ", colours.muted
                rows.append(LayoutRow("label", note, 0, len(note), spans, line_start, None, prefix))
                continue
            skipped = max(start - line_start, 1)  # the sign, or what an earlier block showed
            text = visible(line[skipped : end - line_start].removesuffix("\r"))
            background, ink, marked = looks.get(line[:1], (colours.code, colours.muted, None))
            offset = line_start + skipped
            if lexer and not self._whole_file:
                spans = code_spans(text, 0, len(text), lexer, colours)
            else:
                spans = [
                    (a - offset, b - offset, style)
                    for a, b, style in lexed
                    if b > offset and a < offset + len(text)
                ]
            if marked and (partner := self._partners.get(number)) is not None:
                if number not in compared:
                    old, new = sorted((number, partner))
                    compared[old], compared[new] = compare_lines(self._lines[old], self._lines[new])
                spans += [(a - skipped, b - skipped, marked) for a, b in compared[number]]
            spans += hit_spans(text, options)
            for first, last in wrap(text, width):
                sign = line[:1] if marked and (first, skipped) == (0, 1) else " "
                prefix = f"{sign} ", ink
                rows.append(LayoutRow("text", text, first, last, spans, offset, background, prefix))
        return rows


def abridged(diff: str, max_lines: int) -> tuple[str, int]:
    """Return a diff's first changes with little context, and the number of lines left out."""
    total = diff.count("\n") + 1
    if total <= max_lines + 1:
        return diff, 0
    lines = diff.split("\n")
    kept: list[str] = []
    shown = 0
    for number, line in enumerate(lines):
        near = lines[max(number - _CONTEXT_LINES, 0) : number + _CONTEXT_LINES + 1]
        if not line.startswith(_GAP) and any(other.startswith(("+", "-")) for other in near):
            if len(kept) >= max_lines:
                break
            kept.append(line)
            shown += 1
        elif kept and kept[-1] != _GAP:
            kept.append(_GAP)
    return "\n".join(kept).removesuffix(f"\n{_GAP}"), total - shown


def dedented(diff: str) -> str:
    """Remove the indentation that all lines of a diff share."""
    lines = diff.split("\n")
    code = [line[1:] for line in lines if line[1:].strip() and not line.startswith(_GAP)]
    cut = min((len(line) - len(line.lstrip(" \t")) for line in code), default=0)
    return "\n".join(
        line if line.startswith(_GAP) else line[:1] + line[1 + cut :] for line in lines
    )


def diff_strips(
    diff: str,
    width: int,
    colours: Palette,
    max_lines: int = 400,
    *,
    path: str = "",
    lexers: LexerCache | None = None,
) -> list[Strip]:
    """Return a diff as finished lines of one width, for panes other than the timeline.

    `path` chooses the syntax colours, if `lexers` has loaded its language.
    """
    lines = diff.split("\n")
    section = DiffSection("\n".join(line[:2000] for line in lines[:max_lines]), path)
    options, strips = RenderOptions(width, colours, lexers or LexerCache()), []
    for row in section.rows(0, len(section.text), width, options) if diff else []:
        background = row.background or colours.code
        sign = [Segment(row.prefix[0], background + row.prefix[1])] if row.prefix else []
        text = segments(row.text, row.start, row.end, row.spans, background)
        strips.append(Strip(sign + text).adjust_cell_length(width, background))
    if len(lines) > max_lines:
        note = Segment(f"… {counted(len(lines) - max_lines, 'more line')}", colours.muted)
        strips.append(Strip([note]).adjust_cell_length(width))
    return strips
