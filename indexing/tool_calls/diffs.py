"""Turn the ways in which assistants describe a change into `FileDiff`s."""

import re
from collections.abc import Iterable, Iterator, Sequence

from indexing.tool_calls.types import FileAction, FileDiff

PATCH_START = "*** Begin Patch"
_PATCH_ACTIONS: dict[str, FileAction] = {"Add": "write", "Update": "edit", "Delete": "delete"}
_PATCH_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_PATCH_MOVE = "*** Move to: "
_UNIFIED_FILE = re.compile(r"^--- ([^\t\n]+).*\n\+\+\+ ([^\t\n]+).*$(?=\n@@)", re.MULTILINE)
_SEARCH = re.compile(r"(?:<{5,9}|-{5,9}) SEARCH>?\s*")
_DIVIDER = re.compile(r"={5,9}\s*")
_REPLACE = re.compile(r"(?:>{5,9}|\+{5,9}) REPLACE\s*")
# Matching lines takes quadratic time, so a larger replacement is shown as removed, then added.
_MAX_LINE_PAIRS = 250_000


def replacement_diff(path: str, pairs: Iterable[tuple[str, str]]) -> FileDiff:
    """Return the diff of (old text, new text) replacements in one file."""
    lines: list[str] = []
    for old, new in pairs:
        lines += ["@@"] * bool(lines) + _compare(_lines(old), _lines(new))
    return _file_diff(path, "edit", lines)


def written_diff(path: str, content: str) -> FileDiff:
    """Return the diff of writing a whole file."""
    lines = _lines(content)
    return FileDiff(path, "write", "+" * bool(lines) + "\n+".join(lines), len(lines), 0)


def patch_diffs(text: str) -> Iterator[FileDiff]:
    """Parse an `apply_patch` envelope, which may lie inside a shell command."""
    for envelope in text.split(PATCH_START, 1)[-1].split(f"\n{PATCH_START}"):
        _, *parts = _PATCH_FILE.split(envelope)
        for action, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            path, moved_from = name.strip(), None
            lines = _lines(body.partition("\n*** End Patch")[0])[1:]
            if lines and lines[0].startswith(_PATCH_MOVE):
                path, moved_from = lines[0].removeprefix(_PATCH_MOVE).strip(), path
            kept = [line or " " for line in lines if not line.startswith("*** ")]
            yield _file_diff(path, _PATCH_ACTIONS[action], kept, moved_from)


def unified_diffs(text: str, path: str | None) -> Iterator[FileDiff]:
    """Parse a unified diff. `path` names the file if the diff has no headers."""
    head, *parts = _UNIFIED_FILE.split(text)
    if not parts and path and head.startswith("@@"):
        yield _file_diff(path, "edit", _lines(head))
    for old, new, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        lines = [line for line in _lines(body) if line.startswith(("@@", "+", "-", " "))]
        if new == "/dev/null":
            yield _file_diff(old.removeprefix("a/"), "delete", lines)
        else:
            action: FileAction = "write" if old == "/dev/null" else "edit"
            yield _file_diff(new.removeprefix("b/"), action, lines)


def search_replace_diffs(text: str, path: str | None = None) -> list[FileDiff]:
    """Parse SEARCH/REPLACE blocks. Without `path`, the line above a block names its file."""
    pairs: dict[str, list[tuple[str, str]]] = {}
    sides: list[list[str]] = []
    name = above = ""
    for line in text.split("\n"):
        if _SEARCH.fullmatch(line):
            name, sides = path or above or name, [[]]
        elif not sides:
            if (word := line.strip("`*#: \r")) and not line.startswith("```"):
                above = "" if " " in word and not re.search(r"/.*\.\w+$", word) else word
        elif len(sides) == 1 and _DIVIDER.fullmatch(line):
            sides.append([])
        elif len(sides) == 2 and _REPLACE.fullmatch(line):
            pairs.setdefault(name, []).append(("".join(sides[0]), "".join(sides[1])))
            sides, above = [], ""
        elif len(sides) == 1 and line == "-------" and _is_line_hint(sides[0]):
            sides[0].clear()
        else:
            sides[-1].append(line + "\n")
    return [replacement_diff(name, found) for name, found in pairs.items() if name]


def _is_line_hint(lines: list[str]) -> bool:
    return bool(lines) and all(line.startswith((":start_line:", ":end_line:")) for line in lines)


def _file_diff(
    path: str, action: FileAction, lines: Sequence[str], moved_from: str | None = None
) -> FileDiff:
    diff = "\n".join(lines)
    added = diff.count("\n+") + diff.startswith("+")
    removed = diff.count("\n-") + diff.startswith("-")
    return FileDiff(path, action, diff, added, removed, moved_from)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _compare(old: list[str], new: list[str]) -> list[str]:
    """Return every line of both sides, marked as kept, removed or added."""
    shorter = min(len(old), len(new))
    head = tail = 0
    while head < shorter and old[head] == new[head]:
        head += 1
    while tail < shorter - head and old[~tail] == new[~tail]:
        tail += 1
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    lines = [" " + line for line in old[:head]]
    i = j = 0
    for next_i, next_j, size in _common_blocks(before, after):
        lines += ["-" + line for line in before[i:next_i]]
        lines += ["+" + line for line in after[j:next_j]]
        lines += [" " + line for line in before[next_i : next_i + size]]
        i, j = next_i + size, next_j + size
    return lines + [" " + line for line in old[len(old) - tail :]]


def _common_blocks(old: list[str], new: list[str]) -> Sequence[tuple[int, int, int]]:
    if len(old) * len(new) > _MAX_LINE_PAIRS or set(old).isdisjoint(new):
        return [(len(old), len(new), 0)]
    from difflib import SequenceMatcher

    return SequenceMatcher(None, old, new).get_matching_blocks()
