"""Read Gemini CLI sessions. Rewinds and history replacements are marked, not applied."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import msgspec

from indexing.message import USAGE, Message, Role, TokenUsage, make_id
from indexing.sources.builder import (
    COMMAND,
    CONTEXT,
    NOTICE,
    UNKNOWN,
    MessageBuilder,
    split_from,
    token_count,
)
from indexing.sources.events import Blob, ReadNote, ReadProblem, SourceEvent
from indexing.sources.formats.gemini import SPEC
from indexing.sources.formats.gemini.rewrites import History, RewriteFilter, message_key
from indexing.sources.formats.gemini.wrappers import injected_kind, typed_command
from indexing.sources.formats.speakers import split_refusal
from indexing.sources.inputs import SourceInput, folder_of, side_file
from indexing.sources.readers import json_documents
from indexing.sources.readers.file_shape import FileShape, first_time, shape_of
from indexing.sources.readers.json_lines import JsonLinesReader, checksum
from indexing.sources.readers.json_values import (
    as_list,
    as_object,
    as_string,
    blob_from_base64,
    parse_embedded_json,
    render,
    unique_key,
    without,
)

SOURCE = SPEC.name

# What follows this part of a prompt is the files that it names with @.
_FILES_FOLLOW = "--- Content from referenced files ---"
_SHELL = "run_shell_command"
# The status follows the command's output, which may hold anything.
_EXIT_CODE = r"\nExit Code: (-?\d{1,10})(?:\n(?:Signal|Background PIDs|Process Group PGID):.*)*\s*$"


class _State(msgspec.Struct, omit_defaults=True):
    """The reader's state, stored in the cursor."""

    builder: MessageBuilder
    # A message is written again whenever it grows: the start of each id, and its text's checksum.
    seen: dict[str, int] = {}
    history: History = msgspec.field(default_factory=History)


def read(source: SourceInput, builder: MessageBuilder | None = None) -> Iterator[SourceEvent]:
    """Yield the new events of a session in JSON Lines, or all those of one in a JSON document.

    A fork of Gemini CLI gives its own `builder`, whose source is also the type of its replies.
    """
    fresh = _State(builder or MessageBuilder(SOURCE, "Gemini"))
    if shape_of(source) is FileShape.DOCUMENT:
        session = _Session(source, fresh)
        for piece in json_documents.objects(source):
            yield from [piece] if isinstance(piece, ReadProblem) else session.convert(*piece)
        return
    with source.open() as file:
        lines = JsonLinesReader(source, file)
        session = _Session(source, lines.resume(fresh))
        rewrites = RewriteFilter(session.state.history, lines)
        cut_short = False
        for fields in lines.objects():
            cut_short = isinstance(fields, ReadNote)
            if not isinstance(fields, dict):
                yield fields
                continue
            for line in rewrites.feed(fields):
                yield from session.convert(*line)
        for line in rewrites.finish(cut_short=cut_short):
            yield from session.convert(*line)
        yield from lines.finish(session.state)


class _Session:
    """Converts the lines of one session to events."""

    def __init__(self, source: SourceInput, state: _State) -> None:
        self.source = source
        self.state = state
        self.builder = state.builder
        self.line = 0
        self.rewritten = False

    def convert(
        self, line: int, fields: dict[str, Any], rewritten: bool = False
    ) -> Iterator[SourceEvent]:
        """Yield one line's events, skipping messages already seen with the same text."""
        builder, seen, self.line = self.builder, self.state.seen, line
        builder.ts = builder.ts or first_time(self.source, "startTime", "timestamp")
        files: list[Blob] = []
        self.rewritten = rewritten
        for event in self._events(fields):
            if isinstance(event, Blob):
                files.append(event)
            elif not isinstance(event, Message):
                yield event
            else:
                key, text_checksum = event.id[:12], checksum(event.text)
                if key in seen and (event.partial or seen[key] == text_checksum):
                    builder.seq = builder.seq and builder.seq - (event.kind != USAGE)
                else:
                    seen[key] = text_checksum
                    yield from files
                    yield event
                    if event.kind != USAGE:
                        builder.parent, builder.variant = event.id, None
                files.clear()

    def _events(self, fields: dict[str, Any]) -> Iterator[SourceEvent]:
        builder = self.builder
        if "$rewindTo" in fields:
            builder.variant = "rewind"
        elif isinstance(update := fields.get("$set"), dict):
            # The list that replaces the history may hold masked or shortened copies.
            builder.partial = True
            yield from self._metadata(update)
            builder.partial = False
        elif "sessionId" in fields:
            self._header(fields)
            yield from self._metadata(fields)
        else:
            yield from self._message(fields)

    def _header(self, header: dict[str, Any]) -> None:
        builder, folder = self.builder, folder_of(self.source.location)
        builder.session, builder.agent = as_string(header["sessionId"]), None
        builder.set_time(header.get("startTime"), self.source, self.line)
        if header.get("kind") == "subagent":
            builder.agent = builder.session or "subagent"
            if folder_of(folder).name == "chats":
                builder.session, folder = folder.name, folder_of(folder)
        root = side_file(folder_of(folder), ".project_root") if folder.name == "chats" else None
        if root:
            builder.project = root.decode("utf-8", "surrogateescape").strip()
        else:
            builder.project = as_string(next(iter(as_list(header.get("directories"))), None))

    def _metadata(self, fields: dict[str, Any]) -> Iterator[SourceEvent]:
        for message in as_list(fields.get("messages")):
            yield from self._message(message if isinstance(message, dict) else {"content": message})
        if summary := as_string(fields.get("summary")):
            self.builder.partial = False
            yield self.builder.title(summary)

    def _message(self, message: dict[str, Any]) -> Iterator[SourceEvent]:
        builder, kind = self.builder, as_string(message.get("type")) or UNKNOWN
        key = as_string(message.get("id")) or make_id(render(message))
        id = partial(make_id, builder.source, unique_key(key, builder.agent or builder.session))
        if self._is_copy(message):
            return
        yield from builder.set_time(message.get("timestamp"), self.source, self.line)
        builder.model = as_string(message.get("model")) or builder.model
        if kind not in ("user", "gemini", builder.source):
            plain = kind in ("info", "warning", "error") and "content" in message
            text = render(message["content"] if plain else without(message, "id", "timestamp"))
            if text:
                yield builder.meta(id(0), text, NOTICE if plain else kind)
            return
        for n, item in enumerate(as_list(message.get("thoughts"))):
            thought = as_object(item)
            halves = filter(None, (thought.get("subject"), thought.get("description")))
            yield builder.thinking(id("thought", n), "\n".join(map(render, halves)) or render(item))
        content, displayed = as_list(message.get("content")), as_list(message.get("displayContent"))
        if kind == "user" and displayed and displayed != content:
            # The person typed what is displayed; the model got it with files and commands expanded.
            for n, part in enumerate(displayed):
                yield from self._part(id("shown", n), "user", part)
            for n, part in enumerate(content):
                if part not in displayed:
                    yield from self._part(id(n), "system", part)
        else:
            role: Role = "user" if kind == "user" else "assistant"
            for n, part in enumerate(content):
                if role == "user" and render(as_object(part).get("text")).strip() == _FILES_FOLLOW:
                    role = "system"
                yield from self._part(id(n), role, part)
        for n, call in enumerate(as_list(message.get("toolCalls"))):
            yield from self._call(id("call", n), call if isinstance(call, dict) else {"args": call})
        if tokens := as_object(message.get("tokens")):
            yield from builder.usage(id(), _usage(tokens, id()))

    def _is_copy(self, message: dict[str, Any]) -> bool:
        """Return True for a turn that a rewrite repeats, including one with only tools in it."""
        if not (copies := self.state.history.copies):
            return False
        if message_key(message) in copies:
            return True
        parts = [*map(as_object, as_list(message.get("content")))]
        tools = [(as_object(call), "call") for call in as_list(message.get("toolCalls"))] + [
            (as_object(part[name]), half)
            for part in parts
            for name, half in (("functionCall", "call"), ("functionResponse", "result"))
            if name in part
        ]
        return (
            (self.rewritten or self.builder.partial)
            and bool(tools)
            and not any(part.get("text") and not part.get("thought") for part in parts)
            and not as_string(message.get("content"))
            and all(self._tool_id("", *tool)[:12] in self.state.seen for tool in tools)
        )

    def _part(self, id: str, role: Role, item: object) -> Iterator[SourceEvent]:
        builder = self.builder
        part = {"text": item} if isinstance(item, str) else as_object(item)
        text = part.get("text")
        if file := _inline(part):
            yield from builder.attachment(id, role, file)
        elif isinstance(call := part.get("functionCall"), dict):
            yield from self._call(id, call)
        elif isinstance(response := part.get("functionResponse"), dict):
            yield from self._result(id, response, [part])
        elif not isinstance(text, str):
            yield builder.meta(id, render(item), UNKNOWN)
        elif not text:
            return
        elif role == "assistant":
            yield builder.thinking(id, text) if part.get("thought") else builder.reply(id, text)
        elif kind := injected_kind(text) or (CONTEXT if role == "system" else None):
            if role == "user" and (command := typed_command(text)):
                for record in builder.prompt(make_id(id, COMMAND), command, COMMAND):
                    yield split_from(id, record)
            yield builder.meta(id, text, kind)
        else:
            yield from builder.prompt(id, text)

    def _tool_id(self, fallback: str, call: dict[str, Any], half: str) -> str:
        """Return an id from the call's own, since other messages may repeat a call or result."""
        if call_id := as_string(call.get("id")):
            return make_id(
                self.builder.source, self.builder.agent or self.builder.session, call_id, half
            )
        return make_id(fallback, half)

    def _call(self, id: str, call: dict[str, Any]) -> Iterator[SourceEvent]:
        name, call_id = as_string(call.get("name")), as_string(call.get("id"))
        given = as_object(call.get("args"))
        folder = given.get("dir_path", given.get("directory"))
        yield self.builder.call(
            self._tool_id(id, call, "call"),
            call.get("args", ""),
            name,
            call_id,
            folder if name == _SHELL else None,
        )
        if result := call.get("result") or call.get("resultDisplay"):
            yield from self.builder.set_time(call.get("timestamp"), self.source, self.line)
            yield from self._result(id, call, as_list(result))

    def _result(self, id: str, call: dict[str, Any], parts: list[Any]) -> Iterator[SourceEvent]:
        texts, files, failed = [], [], call.get("status") in ("error", "cancelled")
        for item in parts:
            part = as_object(item)
            answer = as_object(part.get("functionResponse"))
            found = [
                file for inner in (part, *as_list(answer.get("parts"))) if (file := _inline(inner))
            ]
            files += found
            if isinstance(response := answer.get("response"), dict):
                failed = failed or bool(response.get("error"))
                alone = response.keys() in ({"output"}, {"error"})
                texts.append(render(next(iter(response.values())) if alone else response))
            elif not found:
                texts.append(render(part["text"] if part.keys() == {"text"} else item))
        yield from files
        builder, text, tool = self.builder, "\n".join(texts), as_string(call.get("name"))
        said: list[object] = []
        if failed or tool == "exit_plan_mode":
            text, reason = split_refusal(text)
            said = [reason]
        elif tool == "ask_user":
            said = list(as_object(as_object(parse_embedded_json(text)).get("answers")).values())
        status = re.search(_EXIT_CODE, text[-500:]) if tool == _SHELL else None
        id, was_partial = self._tool_id(id, call, "result"), builder.partial
        builder.partial = was_partial or text.startswith("<tool_output_masked>")
        result = builder.result(
            id,
            text,
            as_string(call.get("id")),
            failed,
            tuple(file.name for file in files),
            tool=tool,
            exit_code=int(status[1]) if status else None,
        )
        builder.partial = was_partial
        yield result
        yield from builder.answers(id, said)


def _usage(tokens: dict[str, Any], request: str) -> TokenUsage:
    """Convert a reply's counts, whose input includes the cache and whose output lacks thoughts."""
    input, output, cached, thoughts, tool = (
        token_count(tokens.get(name)) for name in ("input", "output", "cached", "thoughts", "tool")
    )
    return TokenUsage(max(input - cached, 0) + tool, output + thoughts, cached, request=request)


def _inline(part: object) -> Blob | None:
    """Return a part's inline file, if any."""
    data = as_object(as_object(part).get("inlineData"))
    return blob_from_base64(data.get("mimeType"), data.get("data"))
