"""Convert VS Code's chats to records. A request holds a prompt and its whole answer."""

import re
from collections.abc import Iterator
from typing import Any

from indexing.message import Message, TokenUsage, make_id
from indexing.sources.builder import ATTACHMENT, COMPACTION, NOTICE, UNKNOWN, token_count
from indexing.sources.events import SourceEvent
from indexing.sources.formats.editor_chats import (
    ChatBuilder,
    load_objects,
    nonblank,
    noting_estimates,
    objects_in,
    workspace_project,
)
from indexing.sources.formats.editor_folders import path_of_uri
from indexing.sources.formats.vscode_chat import SPEC
from indexing.sources.formats.vscode_chat.calls import RequestCalls, message_text
from indexing.sources.formats.vscode_chat.operations import OperationLog
from indexing.sources.inputs import SourceInput, folder_of
from indexing.sources.readers.json_values import as_list, as_object, as_string, render, without

Fields = dict[str, Any]

# These only drive the display, or repeat a call.
_DISPLAY_KINDS = {
    *("prepareToolInvocation", "undoStop", "codeblockUri", "mcpServersStarting", "textEditGroup"),
    *("notebookEditGroup", "workspaceEdit", "progressMessage", "progressTask", "command"),
    *("progressTaskSerialized", "clearToPreviousToolInvocation", "questionCarousel"),
}
_NOTICE_KINDS = {
    *("warning", "info", "confirmation", "elicitation", "elicitationSerialized", "hook"),
    *("systemNotification", "disabledClaudeHooks", "extensions", "multiDiffData", "pullRequest"),
    "treeData",
}
_EDIT_KINDS = ("codeblockUri", "textEditGroup", "notebookEditGroup", "undoStop")
_ONLY_FENCE = r"\s*`{3,}\w*\s*"


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of a saved chat, its log of operations, or an export."""
    return noting_estimates(_read(source))


def _read(source: SourceInput) -> Iterator[SourceEvent]:
    objects, problems = load_objects(source)
    yield from problems
    log, unknown = OperationLog(), []
    for fields in objects:
        if "requests" in fields:
            yield from _chat(
                source, fields, [(r, True) for r in objects_in(fields["requests"])], []
            )
        elif not log.apply(fields):
            unknown.append(fields)
    if log.chat or unknown:
        yield from _chat(source, log.chat, log.requests(), unknown)


def _chat(
    source: SourceInput, chat: Fields, requests: list[tuple[Fields, bool]], unknown: list[Fields]
) -> Iterator[SourceEvent]:
    if not (requests or unknown):
        return
    first = requests[0][0] if requests else {}
    # An export has no id of its own.
    session = as_string(chat.get("sessionId")) or make_id(
        first.get("requestId") or render(first.get("message"))
    )
    folder = folder_of(source.location)
    project = workspace_project(folder_of(folder)) if folder.name == "chatSessions" else None
    project = project or path_of_uri(chat.get("workingDirectory")) or _named_project(requests)
    builder = ChatBuilder(SPEC.name, "Copilot", session, project)
    builder.start_at(source, first.get("timestamp"), chat.get("creationDate"))
    if requests:
        yield from builder.add_title(chat.get("customTitle") or chat.get("computedTitle"))
    for request, is_kept in requests:
        builder.variant = None if is_kept else "abandoned"
        yield from _request(builder, request)
    builder.variant = None
    for fields in unknown:
        yield from builder.add_meta(render(fields), UNKNOWN)


def _named_project(requests: list[tuple[Fields, bool]]) -> str | None:
    """Return the folder against which the replies' links are resolved."""
    for request, _ in requests:
        for item in objects_in(request.get("response")):
            if base := path_of_uri(item.get("baseUri")):
                return base.rstrip("/\\") or None
    return None


def _request(builder: ChatBuilder, request: Fields) -> Iterator[Message]:
    message, result = request.get("message"), as_object(request.get("result"))
    metadata = as_object(result.get("metadata"))
    text = nonblank(message) or nonblank(as_object(message).get("text"))
    own_id = as_string(request.get("requestId"))
    key = make_id(SPEC.name, own_id) if own_id else builder.numbered_id(builder.session, text)
    builder.turn = key
    builder.at(request.get("timestamp"))
    if model := as_string(request.get("modelId")):
        builder.model = model.removeprefix("copilot/")
    if text and (request.get("isSystemInitiated") or request.get("confirmation")):
        yield builder.meta(key, text, NOTICE)
    elif text:
        yield from builder.prompt(key, text)
    variables = objects_in(as_object(request.get("variableData")).get("variables"))
    if names := [name for variable in variables if (name := as_string(variable.get("name")))]:
        yield builder.meta(make_id(key, ATTACHMENT), "\n".join(names), ATTACHMENT)
    yield from _Response(builder, key, request).records()
    if error := as_object(result.get("errorDetails")):
        yield builder.meta(make_id(key, "error"), render(error.get("message") or error), NOTICE)
    if summary := nonblank(as_object(metadata.get("summary")).get("text")):
        yield builder.meta(make_id(key, COMPACTION), summary, COMPACTION)
    tokens = metadata | as_object(result.get("usage")) | request
    output = tokens.get("completionTokens", tokens.get("outputTokens"))
    usage = TokenUsage(token_count(tokens.get("promptTokens")), token_count(output), request=key)
    yield from builder.usage(key, usage)


class _Response:
    """Joins a response's fragments into one reply for each stretch between calls."""

    def __init__(self, builder: ChatBuilder, key: str, request: Fields) -> None:
        self._builder, self._key, self._request = builder, key, request
        self._items = [
            item if isinstance(item, dict) else {"value": item}
            for item in as_list(request.get("response"))
        ]
        self._calls = RequestCalls(builder, key, request, self._items)
        self._text: list[str] = []

    def records(self) -> Iterator[Message]:
        builder, has_text = self._builder, False
        for n, item in enumerate(self._items):
            kind = as_string(item.get("kind"))
            if kind in (None, "markdownContent", "markdownVuln"):
                text = message_text(item.get("content") if kind else item)
                has_text = has_text or bool(text)
                if not (re.fullmatch(_ONLY_FENCE, text) and self._is_beside_edit(n)):
                    self._text.append(text)
            elif kind == "inlineReference":
                self._text.append(_reference_name(item))
            elif kind in ("toolInvocationSerialized", "toolInvocation"):
                if records := self._calls.at_invocation(item):
                    yield from self._reply()
                    yield from records
            elif kind == "thinking":
                if thought := nonblank("".join(map(render, as_list(item.get("value"))))):
                    yield from self._reply()
                    yield builder.thinking(builder.numbered_id(self._key, kind), thought)
            elif kind in _NOTICE_KINDS:
                said = message_text(item.get("content") or item.get("message"))
                yield from builder.add_meta(said or render(without(item, "kind")), NOTICE)
            elif kind not in _DISPLAY_KINDS:
                yield from builder.add_meta(render(item), UNKNOWN)
        if not has_text:
            self._text = self._calls.round_texts() or self._text
        yield from self._calls.remaining()
        if end := self._end():
            builder.at(end)
        yield from self._reply()

    def _reply(self) -> Iterator[Message]:
        text, self._text = "".join(self._text), []
        if text.strip():
            yield self._builder.reply(self._builder.numbered_id(self._key, "reply"), text)

    def _is_beside_edit(self, n: int) -> bool:
        return any(item.get("kind") in _EDIT_KINDS for item in self._items[max(n - 1, 0) : n + 2])

    def _end(self) -> object:
        request = self._request
        timings = as_object(as_object(request.get("result")).get("timings"))
        start, elapsed = request.get("timestamp"), timings.get("totalElapsed")
        timed = start + elapsed if isinstance(start, int) and isinstance(elapsed, int) else None
        # A request that the editor was closed on is given the time of the next start.
        return timed or as_object(request.get("modelState")).get("completedAt")


def _reference_name(item: Fields) -> str:
    target = as_object(item.get("inlineReference"))
    path = path_of_uri(target.get("uri") or item.get("inlineReference")) or ""
    name = as_string(target.get("name")) or as_string(item.get("name"))
    return name or re.split(r"[/\\]", path.rstrip("/\\"))[-1]
