"""Read CSV as spreadsheets save it: any usual separator, a title above the header, empty rows."""

import csv
import io
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from indexing.sources import inputs
from indexing.sources.events import ReadNote, ReadProblem
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.code_pages import choose_encoding

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 30


def find_header(head: str, is_header: Callable[[list[str]], bool]) -> tuple[int, str, bool] | None:
    """Return the count of lines above the header, the separator, and whether spaces follow it."""
    for above, line in enumerate(islice(io.StringIO(head, newline=""), _HEADER_WITHIN_LINES)):
        for separator in _SEPARATORS:
            if is_header(next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])):
                return above, separator, line.count(separator + " ") == line.count(separator)
    return None


def rows(
    source: SourceInput, above: int, separator: str, padded: bool
) -> Iterator[tuple[int, dict[str, Any]] | ReadProblem | ReadNote]:
    """Yield each row's first line number, and its cells by column name."""
    csv.field_size_limit(inputs.MAX_ITEM_BYTES)
    if isinstance(chosen := choose_encoding(source), ReadProblem):
        yield chosen
        return
    encoding, note = chosen
    if note:
        yield note
    with io.TextIOWrapper(source.open(), encoding, "surrogateescape", newline="") as file:
        lines = islice(file, above, None)
        first = next(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        header = _distinct(first)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True)
        rule = "-:" if separator == "|" else ""  # the line under a Markdown table's header
        while True:
            line = above + reader.line_num + 2
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                last = above + reader.line_num + 1
                span = f" (lines {line} to {last} were not read)" if last > line else ""
                yield source.problem(line, f"the quotes do not pair up: {error}{span}")
                continue
            if any(cells[len(header) :]):
                reason = f"{len(cells)} cells under {len(header)} columns"
                yield source.problem(line, f"{reason}: put text that holds {separator!r} in quotes")
            elif any(cell.strip().strip(rule) for cell in cells) and cells != first:
                yield line, dict(zip(header, cells, strict=False))


def _distinct(names: list[str]) -> list[str]:
    """Return column names with blank and repeated ones made unique."""
    return [
        name if name.strip() and name not in names[:n] else f"{name} column {n + 1}".strip()
        for n, name in enumerate(names)
    ]
