"""Finding the words that changed between a diff's removed and added lines."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

WordSpans = list[tuple[int, int]]

# Comparing is quadratic, and marks would not help in lines this long or this different.
_MAX_LINE_LENGTH = 500
_MIN_SHARED = 0.4


def changed_words(lines: Sequence[str]) -> dict[int, WordSpans]:
    """Return the changed spans of each line, by its index. Offsets count the leading - or +."""
    marked: dict[int, WordSpans] = {}
    for old, new in line_pairs(lines):
        marked[old], marked[new] = compare_lines(lines[old], lines[new])
    return marked


def line_pairs(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield the index of each removed line with that of the added line in the same position."""
    signs = "".join(line[:1] or " " for line in lines)
    for run in re.finditer(r"(?<!-)(-++)(\+++)", signs):
        yield from zip(range(*run.span(1)), range(*run.span(2)), strict=False)


def compare_lines(old: str, new: str) -> tuple[WordSpans, WordSpans]:
    """Return the spans that differ in each of two diff lines; none if little is the same."""
    if max(len(old), len(new)) > _MAX_LINE_LENGTH:
        return [], []
    before, after = (re.findall(r"\w+|\s+|.", line[1:]) for line in (old, new))
    # Most edits touch one place in a line, so the matcher gets only what lies between equal ends.
    head = _equal_words(before, after)
    tail = _equal_words(before[head:][::-1], after[head:][::-1])
    total, start = len(before) + len(after), 1 + sum(map(len, before[:head]))
    before, after = before[head : len(before) - tail], after[head : len(after) - tail]
    shared, changes = head + tail, [(0, len(before), 0, len(after))]
    if not set(before).isdisjoint(after):
        matcher = SequenceMatcher(None, before, after, autojunk=False)
        shared += sum(block.size for block in matcher.get_matching_blocks())
        changes = [code[1:] for code in matcher.get_opcodes() if code[0] != "equal"]
    if 2 * shared < _MIN_SHARED * total:
        return [], []
    left, right = (list(accumulate(map(len, words), initial=start)) for words in (before, after))
    return (
        [(left[start], left[end]) for start, end, _, _ in changes if start < end],
        [(right[start], right[end]) for _, _, start, end in changes if start < end],
    )


def _equal_words(old: list[str], new: list[str]) -> int:
    """Return the number of words that both lists begin with."""
    unequal = (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(unequal, min(len(old), len(new)))
