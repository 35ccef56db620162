"""Markdown tables as aligned columns, or as a list of fields when the columns do not fit."""

import re
from functools import cached_property
from itertools import zip_longest

import msgspec
from rich.cells import cell_len

from lmem_tui.browser.rendering.markdown import StyleSpan, inline_spans
from lmem_tui.browser.rendering.rows import LayoutRow, RenderOptions
from lmem_tui.browser.rendering.sections import hit_spans
from lmem_tui.browser.rendering.wrapping import wrap
from lmem_tui.formatting import visible

_TABLE = re.compile(
    r"^(?P<head>[^\n|]*\|.*)\n(?P<rule>[ \t|:]*-[-: \t|]*)\r?$(?:\n[^\n|]*\|.*)*", re.MULTILINE
)
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_SEPARATOR = " │ "
_MIN_COLUMN = 12  # a column is not squeezed below this, or below its longest cell
_MEASURED_ROWS = 200
_MAX_LINE_LENGTH = 4000


class MarkdownTable(msgspec.Struct, dict=True):
    """A table's offsets in its message, and what all of its rows have in common."""

    start: int
    end: int
    headings: list[str]
    right_aligned: list[bool]
    measured: list[str]
    """Its first lines, which decide the columns' widths."""

    @cached_property
    def widths(self) -> list[int]:
        """The width of the widest cell in each column."""
        body = [_cells(line, len(self.headings)) for line in self.measured]
        return [max(1, *map(cell_len, cells)) for cells in zip(self.headings, *body, strict=True)]


def find_tables(text: str) -> list[MarkdownTable]:
    """Find the tables: a heading line, a rule with as many cells, and the lines below them."""
    tables = []
    for match in _TABLE.finditer(text) if "|" in text and "-" in text else ():
        headings, rule = _cells(match["head"]), _cells(match["rule"])
        lines = match[0].split("\n")
        if "|" not in match["rule"] or len(rule) != len(headings):
            continue
        if max(map(len, lines)) > _MAX_LINE_LENGTH:
            continue
        right = [cell.endswith(":") and not cell.startswith(":") for cell in rule]
        tables.append(MarkdownTable(*match.span(), headings, right, lines[2:_MEASURED_ROWS]))
    return tables


def table_rows(
    text: str, table: MarkdownTable, start: int, end: int, width: int, options: RenderOptions
) -> list[LayoutRow]:
    """Return the rows for the table's lines that begin in `text[start:end]`."""
    widths, colours = _fitted(table.widths, width), options.colours
    rule_start = text.index("\n", table.start) + 1
    has_body = "\n" in text[rule_start : table.end]
    rows: list[LayoutRow] = []
    at = start if start == table.start or text[start - 1] == "\n" else text.find("\n", start) + 1
    while start <= at < end:
        stop = table.end if (feed := text.find("\n", at, table.end)) < 0 else feed
        cells = _cells(text[at:stop], len(table.headings))
        if at == rule_start:
            rule = "─┼─".join("─" * size for size in widths) if widths else "─" * width
            lines = [(rule, [(0, len(rule), colours.faint)])] if widths or not has_body else []
        elif widths:
            lines = _aligned(cells, widths, table, at == table.start, options)
        elif at == table.start:
            lines = [] if has_body else _stacked(cells, [], width, options)
        else:
            lines = _stacked(cells, table.headings, width, options)
        rows += [
            LayoutRow("text", line, 0, len(line), spans, at, source_end=stop)
            for line, spans in lines
        ]
        at = stop + 1
    return rows


_Line = tuple[str, list[StyleSpan]]


def _cells(line: str, count: int = 0) -> list[str]:
    """Split a line into cells. Given a count, surplus cells stay in the last one."""
    inner = visible(line.strip().replace("\t", " ")).removeprefix("|")
    inner = inner if inner.endswith("\\|") else inner.removesuffix("|")
    cells = [inner] if count == 1 else _CELL_EDGE.split(inner, max(count - 1, 0))
    return [cell.strip() for cell in cells] + [""] * (count - len(cells))


def _fitted(widths: list[int], width: int) -> list[int]:
    """Narrow the widest columns until all fit; return nothing if they would be unreadable."""
    room = width - len(_SEPARATOR) * (len(widths) - 1)
    for cap in range(max(room, _MIN_COLUMN), _MIN_COLUMN - 1, -1):
        if sum(capped := [min(size, cap) for size in widths]) <= room:
            return capped
    return []


def _cell_lines(
    cell: str, width: int, options: RenderOptions, *, bold: bool = False
) -> list[_Line]:
    spans = [(0, len(cell), options.colours.strong)] if bold else []
    spans += inline_spans(cell, options.colours) + hit_spans(cell, options)
    lines = []
    for first, last in wrap(cell, width):
        part = cell[first:last].rstrip()
        shown = [(max(a - first, 0), min(b - first, len(part)), style) for a, b, style in spans]
        lines.append((part, [span for span in shown if span[0] < span[1]]))
    return lines


def _aligned(
    cells: list[str], widths: list[int], table: MarkdownTable, bold: bool, options: RenderOptions
) -> list[_Line]:
    columns = [
        _cell_lines(cell, size, options, bold=bold)
        for cell, size in zip(cells, widths, strict=True)
    ]
    lines = []
    for parts in zip_longest(*columns):
        text, spans = "", []
        for number, (part, size) in enumerate(zip(parts, widths, strict=True)):
            cell, styles = part or ("", [])
            if number:
                spans.append((len(text), len(text) + len(_SEPARATOR), options.colours.faint))
                text += _SEPARATOR
            padding, right = " " * (size - cell_len(cell)), table.right_aligned[number]
            text += padding * right
            spans += [(len(text) + a, len(text) + b, style) for a, b, style in styles]
            text += cell + padding * (not right)
        lines.append((text, spans))
    return lines


def _stacked(
    cells: list[str], headings: list[str], width: int, options: RenderOptions
) -> list[_Line]:
    """Return a table row as one "heading: value" field per line, the first with a bullet."""
    colours = options.colours
    lines: list[_Line] = []
    for heading, cell in zip_longest(headings, cells, fillvalue=""):
        name = f"{heading}: " if heading else ""
        remaining = len(name)
        for text, styles in _cell_lines(name + cell, max(width - 2, 2), options):
            spans = [(0, 2, colours.primary), (2, 2 + remaining, colours.muted)]
            spans += [(a + 2, b + 2, style) for a, b, style in styles]
            lines.append((("  " if lines else "• ") + text, spans))
            remaining = max(remaining - len(text) - 1, 0)
    return lines
