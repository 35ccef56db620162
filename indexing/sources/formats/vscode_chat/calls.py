"""Merge VS Code's two lists of a request's tool calls, which share no ids.

The response's invocations give the order. The result's rounds give the arguments, but are written
only at the end, if at all. So a call is identified by its number, and a round replaces an
invocation.
"""

from collections.abc import Iterator
from typing import Any

from indexing.message import Message, make_id
from indexing.sources.formats.editor_chats import ChatBuilder, objects_in
from indexing.sources.formats.editor_folders import path_of_uri
from indexing.sources.formats.vscode_chat import SPEC
from indexing.sources.readers.json_values import (
    as_list,
    as_object,
    as_string,
    parse_embedded_json,
    render,
    without,
)

Fields = dict[str, Any]


class RequestCalls:
    """Builds a request's calls and results, as its response reaches each."""

    def __init__(self, builder: ChatBuilder, key: str, request: Fields, items: list[Fields]):
        metadata = as_object(as_object(request.get("result")).get("metadata"))
        self._builder, self._key, self._items = builder, key, items
        self._rounds = objects_in(metadata.get("toolCallRounds"))
        self._calls = [call for one in self._rounds for call in objects_in(one.get("toolCalls"))]
        self._results = as_object(metadata.get("toolCallResults"))
        self._done = 0

    def at_invocation(self, item: Fields) -> list[Message]:
        """Return the records of the call that an invocation stands for, if the model made one."""
        if str(item.get("toolId")).endswith("_internal"):
            return []
        if agent := as_string(item.get("subAgentInvocationId")):
            self._builder.agent = agent
            records = self._from_invocation(self._builder.numbered_id(self._key, agent), item)
            self._builder.agent = None
            return records
        if self._calls:
            return self._next_from_rounds(item) if self._done < len(self._calls) else []
        return self._from_invocation(self._next_id(), item)

    def remaining(self) -> Iterator[Message]:
        """Yield the calls that had no invocation, or else the edits made without any tool."""
        while self._done < len(self._calls):
            yield from self._next_from_rounds({})
        for item in () if self._done else self._items:
            if item.get("kind") == "textEditGroup" and (path := path_of_uri(item.get("uri"))):
                edits = [edit for group in as_list(item.get("edits")) for edit in objects_in(group)]
                text = "\n".join(as_string(edit.get("text")) or "" for edit in edits)
                id = self._builder.numbered_id(self._key, "edit")
                yield self._builder.call(id, {"path": path, "new_text": text}, item["kind"], None)

    def round_texts(self) -> list[str]:
        """Return the reply as the rounds repeat it, for a response that lacks it."""
        texts = [text for one in self._rounds if (text := as_string(one.get("response")))]
        return ["\n\n".join(texts)] if texts else []

    def _next_id(self) -> str:
        self._done += 1
        return make_id(self._key, "call", self._done)

    def _next_from_rounds(self, item: Fields) -> list[Message]:
        builder, call = self._builder, self._calls[self._done]
        id, tool = self._next_id(), as_string(call.get("name"))
        given = parse_embedded_json(call.get("arguments", ""))
        records = [builder.call(id, given, tool, id)]
        if _command(item) is None or SPEC.tool_kind(tool) != "shell":
            item = {}
        if (result := self._results.get(str(call.get("id")))) is None:
            return records + self._terminal_result(id, item)
        parts = objects_in(as_object(result).get("content"))
        text = "\n".join(_joined_leaves(part.get("value")) for part in parts)
        failed, result_id = as_object(result).get("hasError") is True, make_id(id, "result")
        records.append(builder.result(result_id, text, id, failed, exit_code=_exit_code(item)))
        if SPEC.tool_kind(tool) == "question":
            answers = as_object(as_object(parse_embedded_json(text)).get("answers"))
            said = (
                words
                for answer in map(as_object, answers.values())
                for words in (*as_list(answer.get("selected")), answer.get("freeText"))
            )
            records += builder.answers(result_id, said)
        return records

    def _from_invocation(self, id: str, item: Fields) -> list[Message]:
        details, message = as_object(item.get("toolSpecificData")), item.get("invocationMessage")
        if (command := _command(item)) is not None:
            given: object = {"command": command}
        elif stated := as_object(item.get("resultDetails")).get("input", details.get("rawInput")):
            given = parse_embedded_json(stated)
        else:
            uris = as_object(as_object(message).get("uris")).values()
            path = next(filter(None, map(path_of_uri, uris)), None) or self._edited_path(item)
            named = {"description": message_text(message), "path": path}
            given = {name: value for name, value in named.items() if value}
            given |= without(details, "kind")
        self._builder.partial = True
        records = [self._builder.call(id, given, as_string(item.get("toolId")), id)]
        records += self._terminal_result(id, item)
        self._builder.partial = False
        return records

    def _edited_path(self, invocation: Fields) -> str | None:
        """Return the file of the first edit that is shown after an editing tool's invocation."""
        if SPEC.tool_kind(as_string(invocation.get("toolId"))) not in ("edit", "write"):
            return None
        start = next(n for n, item in enumerate(self._items) if item is invocation)
        edits = (item for item in self._items[start:] if item.get("kind") == "textEditGroup")
        return path_of_uri(next(edits, {}).get("uri"))

    def _terminal_result(self, id: str, item: Fields) -> list[Message]:
        output = as_object(as_object(item.get("toolSpecificData")).get("terminalCommandOutput"))
        text, code = as_string(output.get("text")), _exit_code(item)
        if text is None and code is None:
            return []
        return [self._builder.result(make_id(id, "result"), text or "", id, exit_code=code)]


def message_text(message: object) -> str:
    """Return the text of a string, or of VS Code's object for Markdown."""
    return as_string(message) or as_string(as_object(message).get("value")) or ""


def _command(item: Fields) -> str | None:
    details = as_object(item.get("toolSpecificData"))
    line = as_object(details.get("commandLine"))
    return as_string(line.get("userEdited") or line.get("original") or details.get("command"))


def _exit_code(item: Fields) -> object:
    state = as_object(item.get("toolSpecificData")).get("terminalCommandState")
    return as_object(state).get("exitCode")


def _joined_leaves(value: object) -> str:
    """Return a result that is a string, or a tree of prompt elements."""
    if "node" not in as_object(value):
        return "" if value is None else render(value)
    texts: list[str] = []
    stack = [as_object(as_object(value)["node"])]
    while stack:
        node = stack.pop()
        if text := as_string(node.get("text")):
            breaks = node.get("lineBreakBefore") and texts and not texts[-1].endswith("\n")
            texts.append("\n" + text if breaks else text)
        stack += reversed(objects_in(node.get("children")))
    return "".join(texts)
