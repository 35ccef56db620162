"""Splitting text into blocks and rows by offsets, so that no character is dropped."""

from unicodedata import category

from rich.cells import get_character_cell_size

# Only blocks on screen are wrapped and styled; lexing this much costs about 8 ms.
BLOCK_SIZE = 2048
TAB = "    "


def block_starts(text: str, start: int, end: int) -> list[int]:
    """Return the start of each block, at a line start if possible, and the last block's end."""
    starts = [start]
    while end - start > BLOCK_SIZE:
        limit = start + BLOCK_SIZE
        start = text.rfind("\n", start, limit) + 1 or text.rfind(" ", start, limit) + 1 or limit
        starts.append(start)
    return [*starts, end]


def wrap(text: str, width: int) -> list[tuple[int, int]]:
    """Return the start and end offset of each row. Only line feeds are left out."""
    rows, line_start = [], 0
    for line in text.split("\n"):
        plain, start = line.isascii() and "\t" not in line, 0
        while True:
            end = start + width if plain else max(offset_at(line, width, start), start + 1)
            if end >= len(line):
                break
            # A space may hang one cell past the edge, so that no row begins with one.
            space = line.rfind(" ", start, end + 1)
            if space > start + (end - start) // 3:
                end = space + 1
            elif not plain and end > start + 1 and category(line[end]) == "Mc":
                end -= 1  # a vowel sign stays with its consonant
            if end >= len(line):
                break
            rows.append((line_start + start, line_start + end))
            start = end
        rows.append((line_start + start, line_start + len(line)))
        line_start += len(line) + 1
    return rows


def offset_at(text: str, cells: int, start: int = 0) -> int:
    """Return the offset of the first character from `start` on that does not fit in `cells`."""
    for offset in range(start, len(text)):
        character = text[offset]
        if character == "\t":
            cells -= len(TAB)
        else:  # U+FE0F widens the character before it
            cells -= 1 if character == "\ufe0f" else get_character_cell_size(character)
        if cells < 0:
            return offset
    return len(text)
