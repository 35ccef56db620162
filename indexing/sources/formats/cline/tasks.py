"""Convert a task of Cline, Roo Code or Kilo Code to records.

`ui_messages.json` gives the words, times and order. The API history beside it gives the calls'
full arguments and results, and everything if it is alone.
"""

import re
from collections.abc import Iterator
from typing import Any

from indexing.message import Message, TokenUsage, make_id
from indexing.sources.builder import COMPACTION, NOTICE, UNKNOWN, token_count
from indexing.sources.events import SourceEvent
from indexing.sources.formats.cline.api_history import ApiCall, environment, steps, without_typed
from indexing.sources.formats.cline_tasks import API_HISTORY, UI_MESSAGES
from indexing.sources.formats.editor_chats import (
    ChatBuilder,
    index_entry,
    load_objects,
    nonblank,
    noting_estimates,
    objects_in,
    side_json,
)
from indexing.sources.inputs import SourceInput, folder_of
from indexing.sources.readers.json_values import (
    as_list,
    as_object,
    as_string,
    blob_from_url,
    parse_embedded_json,
    render,
    without,
)
from indexing.sources.spec import SourceSpec

Fields = dict[str, Any]

# Replies, with the field that holds the words if they are JSON.
_REPLIES = {
    "text": None,
    "completion_result": None,
    "plan_completion_result": None,
    "followup": "question",
    "plan_mode_respond": "response",
    "plan_mode_response": "response",
    "act_mode_respond": "response",
}
_CALLS = (
    *("call", "tool", "command", "use_mcp_server", "use_subagents"),
    *("browser_action_launch", "browser_action"),
)
_OUTPUTS = (
    *("command_output", "mcp_server_response", "browser_action_result", "codebase_search_result"),
    "subtask_result",
)
_SUMMARIES = ("condense_context", "condense", "summarize_task", "new_task")
_BOOKKEEPING = (
    *("api_req_finished", "api_req_retr", "api_req_deleted", "api_req_rate_limit", "checkpoint_"),
    *("resume_", "deleted_api_reqs", "mcp_server_request_started", "load_mcp_documentation"),
)
_NOTICES = (
    r"error|fail|warning|limit|info|progress|_diff|hook|notification|truncation|_todos|denied|"
    r"subagent|compaction|_rules_|_status|_reached|report_bug"
)
_EXIT_CODE = r"(?i)\bexit code:? (-?\d{1,9})\b"
_FAILURES = ("The user denied this operation", "The tool execution failed", '{"status":"denied"')


def read_task(spec: SourceSpec, source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of a task, given either of its two files."""
    items, problems = load_objects(source)
    yield from problems
    yield from task_events(spec, source, items)


def task_events(
    spec: SourceSpec, source: SourceInput, items: list[Fields]
) -> Iterator[SourceEvent]:
    """Yield the events of a task, given the items of its file."""
    folder = folder_of(source.location)
    if items and "role" in items[0]:
        history, items = items, objects_in(side_json(folder, UI_MESSAGES))
    else:
        history = objects_in(side_json(folder, API_HISTORY))
    found = list(steps(history))
    # A task that has only its API history is given the items that the extension would show.
    items = items or [{"ts": time, "say": kind, "text": step} for time, kind, step in found]
    if not items:
        return
    described = as_object(side_json(folder, "history_item.json"))
    project, model = environment(history or _requests(items))
    project = as_string(described.get("workspace")) or project
    in_tasks = folder_of(folder).name == "tasks"
    if in_tasks and not project:
        index = side_json(folder_of(folder_of(folder)), "state", "taskHistory.json", keep=False)
        listed = (entry for entry in objects_in(index) if entry.get("id") == folder.name)
        entry = index_entry(source, next(listed, None), "cwdOnTaskInitialization", "modelId")
        project = as_string(entry.get("cwdOnTaskInitialization"))
        model = as_string(entry.get("modelId"))
    key = make_id("task", items[0].get("ts") or render(as_string(items[0].get("text"))))
    own = as_string(described.get("id")) or (folder.name if in_tasks else key)
    parent = as_string(described.get("rootTaskId")) or as_string(described.get("parentTaskId"))
    builder = ChatBuilder(spec.name, spec.assistant or "", parent or own, project, model=model)
    builder.agent, builder.turn = own if parent and parent != own else None, key
    builder.start_at(source, items[0].get("ts"), own if own.isdigit() else None)
    calls = [step for _, _, step in found if isinstance(step, ApiCall)]
    yield from noting_estimates(_Task(spec, builder, calls).events(items))


def _requests(items: list[Fields]) -> list[Fields]:
    """Return the first request that the items quote, as a message of the API history."""
    texts = (item.get("text") for item in items if item.get("say") == "api_req_started")
    request = as_object(parse_embedded_json(next(texts, None))).get("request")
    return [{"content": as_string(request)}]


class _Task:
    """Builds a task's records, and joins the pieces of each call's output."""

    def __init__(self, spec: SourceSpec, builder: ChatBuilder, calls: list[ApiCall]) -> None:
        self._spec, self._builder, self._unmatched = spec, builder, calls
        self._open: tuple[str, ApiCall] | None = None
        self._output: list[str] = []

    def events(self, items: list[Fields]) -> Iterator[SourceEvent]:
        builder = self._builder
        for n, item in enumerate(items):
            kind = as_string(item.get("ask" if item.get("type") == "ask" else "say")) or UNKNOWN
            if kind in _OUTPUTS and self._open:
                builder.at(item.get("ts"))
                self._output += filter(None, [as_string(item.get("text"))])
                continue
            if kind in (*_CALLS, *_REPLIES, "api_req_started", "user_feedback"):
                yield from self._result()
            builder.at(item.get("ts"))
            builder.model = (
                as_string(as_object(item.get("modelInfo")).get("modelId")) or builder.model
            )
            kind = "task" if n == 0 and kind in ("text", "user_feedback") else kind
            # Times repeat, so they are numbered. An API history may have none.
            text = item.get("text")
            mark = item.get("ts") or (text.input if isinstance(text, ApiCall) else text)
            id = builder.numbered_id(builder.turn, mark, kind)
            if kind not in _CALLS:
                yield from self._item(id, kind, item)
            elif not (item.get("partial") and n == len(items) - 1):
                yield from self._call(id, kind, item)
        yield from self._result()

    def _item(self, id: str, kind: str, item: Fields) -> Iterator[SourceEvent]:
        builder, text = self._builder, nonblank(item.get("text"))
        fields = as_object(parse_embedded_json(text))
        if kind == "api_req_started":
            names = ("tokensIn", "tokensOut", "cacheReads", "cacheWrites")
            input, output, read, written = (token_count(fields.get(name)) for name in names)
            # Roo Code counts cached tokens as input, and Cline does not.
            if "apiProtocol" in fields and input >= read + written:
                input -= read + written
            yield from builder.usage(id, TokenUsage(input, output, read, written, id))
        elif kind in ("task", "user_feedback"):
            # The person can also write to a subtask.
            agent, builder.agent = builder.agent, builder.agent if kind == "task" else None
            yield from builder.prompt(id, text) if text else ()
            for n, image in enumerate(
                filter(None, map(blob_from_url, as_list(item.get("images"))))
            ):
                yield from builder.attachment(make_id(id, "image", n), "user", image)
            builder.agent = agent
        elif kind in _REPLIES and text:
            name = _REPLIES[kind]
            words = nonblank(fields[name]) if name and name in fields else text
            if words := (words or "").removesuffix("HAS_CHANGES"):
                yield builder.reply(id, words)
        elif kind in _SUMMARIES:
            if summary := nonblank(as_object(item.get("contextCondense")).get("summary")) or text:
                yield builder.meta(id, summary, COMPACTION)
        elif kind == "reasoning":
            if thought := text or nonblank(item.get("reasoning")):
                yield builder.thinking(id, thought)
        elif kind == UNKNOWN:
            yield builder.meta(id, render(item), UNKNOWN)
        elif text and not kind.startswith(_BOOKKEEPING):
            known = kind in _OUTPUTS or re.search(_NOTICES, kind)
            yield builder.meta(
                id, text if known else f"{kind}: {text}", NOTICE if known else UNKNOWN
            )

    def _call(self, id: str, kind: str, item: Fields) -> Iterator[Message]:
        text = item.get("text")
        call = text if isinstance(text, ApiCall) else self._shown_call(kind, as_string(text) or "")
        if call:
            self._open = id, call
            yield self._builder.call(
                id, call.input, call.name, id, as_object(call.input).get("cwd")
            )

    def _shown_call(self, kind: str, text: str) -> ApiCall | None:
        """Return the call that an item shows, completed from the API history."""
        fields = as_object(parse_embedded_json(text))
        if kind == "command":
            call = ApiCall("execute_command", {"command": text.removesuffix("REQ_APP")})
        elif kind == "use_mcp_server":
            name = f"mcp__{fields.get('serverName')}__{fields.get('toolName') or 'resource'}"
            call = ApiCall(
                name, parse_embedded_json(fields.get("arguments") or fields.get("uri", ""))
            )
        elif kind != "tool":
            call = ApiCall(kind.removesuffix("_launch"), fields or text)
        elif (name := as_string(fields.get("tool")) or kind) == "finishTask":
            return None
        else:
            call = ApiCall(name, _shown_arguments(self._spec, name, fields) if fields else text)
            if self._spec.tool_kind(name) in ("search", "web"):
                call.result = as_string(fields.get("content"))
        if sent := self._take_sent(call):
            call.result, call.failed = sent.result or call.result, sent.failed
            if not as_object(sent.input).keys().isdisjoint(("path", "command", "file_path")):
                call.name, call.input = sent.name, sent.input
        return call

    def _take_sent(self, shown: ApiCall) -> ApiCall | None:
        """Remove and return the first call of the API history with the same kind and subject."""
        given = as_object(shown.input)
        subject = as_string(given.get("command")) or as_string(given.get("path"))
        changes = {"edit", "write"}
        for n, sent in enumerate(self._unmatched if subject else ()):
            kinds = {self._spec.tool_kind(sent.name), self._spec.tool_kind(shown.name)}
            named = as_object(sent.input)
            stated = named.get("command") or named.get("path") or sent.input
            if kinds == {"shell"}:
                matches = render(stated).strip() == str(subject).strip()
            else:
                matches = (len(kinds) == 1 or kinds == changes) and str(subject) in render(stated)
            if matches:
                return self._unmatched.pop(n)
        return None

    def _result(self) -> Iterator[Message]:
        if not self._open:
            return
        (id, call), output = self._open, "\n".join(self._output)
        self._open, self._output = None, []
        sent = without_typed(call.result or "")
        is_shell = self._spec.tool_kind(call.name) == "shell"
        code = re.search(_EXIT_CODE, sent[:500]) if is_shell else None
        failed = call.failed or sent.startswith(_FAILURES)
        if text := sent or output:
            result_id, number = make_id(id, "result"), code and int(code[1])
            yield self._builder.result(result_id, text, id, failed, exit_code=number)


def _shown_arguments(spec: SourceSpec, name: str, fields: Fields) -> Fields:
    """Return a shown call's arguments. Its `content` is a diff, a file, a path or the result."""
    given = without(
        fields, "tool", "content", "operationIsLocatedInWorkspace", "isOutsideWorkspace"
    )
    content, kind = as_string(fields.get("content")), spec.tool_kind(name)
    if content and kind not in ("read", "search", "web") and "diff" not in given:
        is_diff = re.match(r"\s*(?:[-<]{5,9} SEARCH|@@ |--- |={9,}\n--- |\*\*\* Begin)", content)
        given["diff" if is_diff else "content"] = content
    if files := objects_in(fields.get("batchFiles")):
        return {"files": [{"path": file.get("path")} for file in files]}
    return given
