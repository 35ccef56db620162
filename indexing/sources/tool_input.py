"""Store a tool call's input as searchable text, and recover it exactly.

The text is `path: value` lines, which can be ambiguous. Where `_parse` would misread them, the
record also gets an `input_shape`. A shape holds only lengths, so there is nothing in it to forget.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from indexing.records import dumps, loads
from indexing.sources.readers.json_values import render

_Path = list[str | int]
_PLAIN = "text"  # the shape of an input that is one string

# These patterns are a stored format: a record has no shape because they read it correctly.
_FIELD = re.compile(r"([A-Za-z_-][\w-]*(?:\.[\w-]+|\[\d{1,6}\])*):(?: (.*)|\n)")
_LITERAL = re.compile(r"true|false|null|\{\}|\[\]|-?(?:0|[1-9]\d{0,17})(?:\.\d{1,17})?")
_SEGMENT = re.compile(r"\[(\d+)\]|([^.\[]+)")
# A value of several lines ends only at a field in a list, or at one with a usual name.
_NEXT_FIELD = re.compile(
    r"\n((?:(?:edits|todos|questions|plan|command|files|chunks)\[\d{1,6}\](?:\.[\w-]+|\[\d{1,6}\])*"
    r"|file_path|filePath|old_string|new_string|oldString|newString|old_str|new_str|file_text"
    r"|replace_all|replaceAll|expected_replacements|allow_multiple|instruction|content|description"
    r"|command|timeout|timeout_ms|run_in_background|dangerouslyDisableSandbox|workdir|dir_path"
    r"|yield_time_ms|max_output_tokens|justification|sandbox_permissions|subagent_type|agent_name"
    r"|prompt|new_source|cell_id|cell_type|edit_mode|notebook_path|planFilePath|activeForm)):[ \n]"
)


def encode_input(value: object) -> tuple[str, Any]:
    """Return a call's `text` and its `input_shape`, which is None if the text is enough."""
    if isinstance(value, dict) and (plain := _plain_lines(value)):
        return plain, None
    text = render(value)
    parsed = _parse(text)
    if isinstance(value, str):
        return text, None if parsed is text else _PLAIN
    # Equal values with equal text also have equal types: True == 1, but they are written apart.
    return text, None if parsed == value else list(_leaf_shapes(value))


def decode_input(text: str, shape: Any = None) -> Any:
    """Return a call's input. Without a shape that fits the text, return the likeliest reading."""
    if shape == _PLAIN:
        return text
    if shape:
        with suppress(ValueError, TypeError, LookupError, AttributeError):
            value = _apply_shape(text, shape)
            if render(value) == text:
                return value
    return _parse(text)


def _plain_lines(fields: dict[str, object]) -> str | None:
    """Return the text of the commonest input, named strings, if `_parse` cannot misread it."""
    lines = []
    is_multiline = False  # a value of several lines runs on until a field with a usual name
    for name, item in fields.items():
        if not (isinstance(item, str) and name.isascii() and name.isidentifier()):
            return None
        if is_multiline and not _NEXT_FIELD.match(f"\n{name}: "):
            return None
        if is_multiline := "\n" in item:
            if item[-1] == ":" or _NEXT_FIELD.search(item):
                return None
            lines.append(f"{name}:\n{item}")
        elif _LITERAL.fullmatch(item):
            return None
        else:
            lines.append(f"{name}: {item}")
    return "\n".join(lines)


def _parse(text: str) -> Any:
    if text == "{}":
        return {}
    root: dict[str, Any] = {}
    seen = set()
    start, size = 0, len(text)
    while start < size:
        if not (field := _FIELD.match(text, start)):
            return text
        name, value = field.groups()
        seen.add(name)
        end = field.end()
        if value is None:
            # The value has a second line, so the search starts after its first.
            second = text.find("\n", end) + 1 or size
            following = (m for m in _NEXT_FIELD.finditer(text, second) if m[1] not in seen)
            end = next((m.start() for m in following), size)
            value = text[field.end() : end]
        elif end < size and not _FIELD.match(text, end + 1):
            # Only a cut by `forget` leaves such a line; keep it with the value before it.
            end = found.start() if (found := _NEXT_FIELD.search(text, end)) else size
            value = text[field.start(2) : end]
        elif _LITERAL.fullmatch(value):
            value = loads(value.encode()) if value.isascii() else value
        if "." in name or "[" in name:
            try:
                _store(root, [key or int(n) for n, key in _SEGMENT.findall(name)], value)
            except (TypeError, LookupError, AttributeError):
                root[name] = value
        else:
            root[name] = value
        start = end + 1
    return root or text


def _store(container: Any, path: _Path, value: object) -> None:
    """Set the value at a path, creating the objects and lists on the way."""
    for depth, step in enumerate(path, 1):
        child = value if depth == len(path) else [] if isinstance(path[depth], int) else {}
        if isinstance(step, str):
            container.setdefault(step, child)
        elif step == len(container):
            container.append(child)
        container = container[step]


def _leaf_shapes(value: object) -> Iterator[list[int]]:
    """Yield, for each field of the text, its value's length and then its path's steps.

    A step is a key's length or the complement of a list index. The length of a value that is not
    a string is complemented too.
    """
    stack: list[tuple[list[int], object]] = [([], value)]
    while stack:
        steps, item = stack.pop()
        if item and isinstance(item, dict):
            stack += [([*steps, len(name)], inner) for name, inner in reversed(item.items())]
        elif item and isinstance(item, list):
            stack += [([*steps, ~n], item[n]) for n in reversed(range(len(item)))]
        else:
            yield [len(item) if isinstance(item, str) else ~len(dumps(item).decode()), *steps]


def _apply_shape(text: str, shape: list[list[int]]) -> Any:
    holder: dict[str, Any] = {}
    position = 0
    for length, *steps in shape:
        path: _Path = [""]
        start = position
        for depth, step in enumerate(steps):
            if step < 0:
                path.append(~step)
                position += len(f"[{~step}]")
            else:
                position += depth > 0
                path.append(text[position : position + step])
                position += step
        if position > start or length >= 0:
            position += len(": ")
        piece = text[position : position + max(length, ~length)]
        _store(holder, path, piece if length >= 0 else loads(piece.encode()))
        position += len(piece) + 1
    return holder[""]
