"""Stream the objects of a JSON file of any size.

Streaming parsers reject or replace lone surrogates, and stop at the first error. So this module
only finds where each object ends and parses it separately: a damaged object affects no other.
"""

import re
from collections.abc import Iterator
from typing import IO, Any

from indexing.sources import inputs
from indexing.sources.events import ReadProblem
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.json_lines import parse_object

# Stops at a brace, or at a string that does not end within the buffer.
_TO_BRACE = re.compile(rb'(?:[^"{}]++|"[^"\\]*+(?:\\.[^"\\]*+)*+")*+', re.DOTALL)
_PUNCTUATION = b"[], \t\r\n"
_QUOTE, _OPEN = b'"{'


def objects(source: SourceInput) -> Iterator[tuple[int, dict[str, Any]] | ReadProblem]:
    """Yield each top-level object, alone or in an array, with its first line number."""
    with source.open() as file:
        for line, piece in pieces(file):
            if isinstance(piece, str):
                yield source.problem(line, piece)
                continue
            try:
                yield line, parse_object(piece)
            except ValueError as error:
                yield source.problem(line, error)


def pieces(file: IO[bytes]) -> Iterator[tuple[int, bytes | str]]:
    """Yield line numbers with each object's bytes, or with an error message as a string."""
    buffer = b""
    start = position = depth = open_arrays = 0
    line, oversized = 1, False
    while True:
        match = _TO_BRACE.match(buffer, position)
        position = match.end() if match else position
        if position < len(buffer) and buffer[position] != _QUOTE:
            opens = buffer[position] == _OPEN
            if depth == 0:
                gap = buffer[start : position + (not opens)]
                yield from _stray(gap, line)
                open_arrays += gap.count(b"[") - gap.count(b"]")
                line += gap.count(b"\n")
                start += len(gap)
            position += 1
            if opens:
                depth += 1
            elif depth and not (depth := depth - 1):
                if not oversized:
                    fits = position - start <= inputs.MAX_ITEM_BYTES
                    yield line, buffer[start:position] if fits else inputs.too_long("the object")
                line += buffer.count(b"\n", start, position)
                start, oversized = position, False
            continue
        if len(buffer) - position > inputs.MAX_ITEM_BYTES:
            yield line, inputs.too_long("a string") + ", so the rest of the file was not read"
            return
        if oversized or position - start > inputs.MAX_ITEM_BYTES:
            if not oversized:
                yield line, inputs.too_long("the object")
            line += buffer.count(b"\n", start, position)
            start, oversized = position, True
        # Doubling keeps the rescanning of one long string linear.
        more = file.read(max(inputs.CHUNK, len(buffer) - position))
        if not more:
            break
        buffer, position, start = buffer[start:] + more, position - start, 0
    rest = buffer[start:]
    if depth:
        yield line, "the object that starts here never ends: cut short, or a quote is missing"
    elif rest.strip(_PUNCTUATION):
        yield from _stray(rest, line)
    elif open_arrays + rest.count(b"[") > rest.count(b"]"):
        yield line, "the array never ends: the file is cut short"


def _stray(gap: bytes, line: int) -> Iterator[tuple[int, str]]:
    """Yield an error if the text between two objects is more than punctuation."""
    if stray := gap.lstrip(_PUNCTUATION):
        yield line + gap.count(b"\n", 0, len(gap) - len(stray)), "not a JSON object"
