"""Change values in JSON text, leaving its comments and layout as they are."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_TOKEN = re.compile(rf'{_STRING}|[{{}}\[\],:]|[^\s{{}}\[\],:"]+')


class _Node(NamedTuple):
    """A value's place in the text. `first` is where its key begins, if it has one."""

    first: int
    start: int
    end: int
    children: list["_Node"]


def without_comments(text: str) -> str:
    """Return strict JSON of the same length: comments and trailing commas become spaces."""
    return _blank(r",(?=\s*[\]}])", _blank(_COMMENT, text))


def with_value(text: str, wanted: dict[str, Any]) -> str:
    """Return the text changed as little as possible so that it parses as `wanted`."""
    if not without_comments(text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    while True:
        strict = without_comments(text)
        if (current := json.loads(strict)) == wanted:
            return text
        tokens = _TOKEN.finditer(strict)
        text = _Editor(text).edit_once(_parse(next(tokens), tokens), current, wanted)


def _blank(pattern: str, text: str) -> str:
    return re.sub(
        f"({_STRING})|{pattern}", lambda found: found[1] or re.sub(r"\S", " ", found[0]), text
    )


def _parse(token: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
    children, last = [], token
    while token[0] in "{[" and (last := next(tokens))[0] not in "}]":
        if last[0] != ",":
            first = last.start()
            if token[0] == "{":
                _colon, last = next(tokens), next(tokens)
            children.append(_parse(last, tokens)._replace(first=first))
    return _Node(token.start(), token.start(), last.end(), children)


class _Editor:
    def __init__(self, text: str) -> None:
        self._text = text
        self._code = _blank(_COMMENT, text)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indent = re.search(r'(?m)^[ \t]+(?=")', text)
        self._step = indent[0] if indent else "  "

    def edit_once(self, node: _Node, old: Any, new: Any) -> str:
        """Return the text with the first difference between the two values removed."""
        if isinstance(old, dict) and isinstance(new, dict):
            for index, name in enumerate(old):
                if name not in new:
                    return self._remove(node, index)
                if old[name] != new[name]:
                    return self.edit_once(node.children[index], old[name], new[name])
            name = next(name for name in new if name not in old)
            return self._append(node, f"{json.dumps(name)}: ", new[name])
        if isinstance(old, list) and isinstance(new, list):
            differing = (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
            index = next(differing, min(len(old), len(new)))
            if index == len(old):
                return self._append(node, "", new[index])
            if len(old) > len(new) and (index == len(new) or old[index] not in new[index:]):
                return self._remove(node, index)
            return self.edit_once(node.children[index], old[index], new[index])
        value = self._format(new, self._indent_at(node.first))
        return self._text[: node.start] + value + self._text[node.end :]

    def _append(self, node: _Node, key: str, value: Any) -> str:
        text, closer = self._text, node.end - 1
        at = len(text[:closer].rstrip())  # after any comment
        if not node.children:
            outer = self._indent_at(node.start)
            item = outer + self._step + key + self._format(value, outer + self._step)
            return self._newline.join((text[:at], item, outer + text[closer:]))
        last = node.children[-1]
        if "\n" in text[node.start : closer]:
            indent = self._indent_at(last.first)
            item = self._newline + indent + key + self._format(value, indent)
        else:
            item = f" {key}{json.dumps(value, ensure_ascii=False)}"
        if "," in self._code[last.end : closer]:
            return f"{text[:at]}{item},{text[at:]}"
        return f"{text[: last.end]},{text[last.end : at]}{item}{text[at:]}"

    def _remove(self, node: _Node, index: int) -> str:
        text, child = self._text, node.children[index]
        following = node.children[index + 1].first if child != node.children[-1] else node.end
        comma = self._code.find(",", child.end, following)
        if comma < 0 and index:
            comma = self._code.find(",", node.children[index - 1].end)
        start = len(text[: child.first].rstrip())
        rest = text[child.end :]
        if comma >= child.end:
            rest = text[child.end : comma] + text[comma + 1 :]
        # Joining the rest of this line to a line comment above would comment it out.
        if self._code[start - 1] != text[start - 1] and rest.lstrip(" \t")[0] not in "\r\n":
            start = child.first
        before = text[:comma] + text[comma + 1 : start] if 0 <= comma < start else text[:start]
        emptied = start == node.start + 1 and rest.lstrip()[0] in "]}"
        return before + (rest.lstrip() if emptied else rest)

    def _format(self, value: Any, indent: str) -> str:
        text = json.dumps(value, indent=self._step, ensure_ascii=False)
        return text.replace("\n", self._newline + indent)

    def _indent_at(self, position: int) -> str:
        line = self._text[self._text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]
