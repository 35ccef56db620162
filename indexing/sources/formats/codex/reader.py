"""Read Codex CLI rollouts, and the index that holds their titles.

Lines have no ids, a fork repeats its parent under new times, and each message is written on two
channels: as a response item and as an event. So a record's id comes from its turn, its content and
the number of times that content has occurred in the turn, counted per channel.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from indexing.clock import stamp_ms
from indexing.message import USAGE, Message, Role, TokenUsage, make_id
from indexing.sources.builder import (
    CITATION,
    COMMAND,
    COMPACTION,
    CONTEXT,
    NOTICE,
    UNKNOWN,
    MessageBuilder,
    as_copy,
    split_from,
    token_count,
)
from indexing.sources.events import SourceEvent
from indexing.sources.formats.claude_blocks import split_prompt, unwrap_pastes
from indexing.sources.formats.codex import SPEC, tools, wrappers
from indexing.sources.formats.speakers import is_program_prompt
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.file_shape import first_time
from indexing.sources.readers.json_lines import JsonLinesReader, checksum
from indexing.sources.readers.json_values import (
    as_list,
    as_object,
    as_string,
    blob_from_base64,
    blob_from_url,
    parse_embedded_json,
    render,
    utc_stamp,
    without,
)

SOURCE = SPEC.name

_ITEMS, _EVENTS = 0, 1
# Counters, settings, and second copies of response items.
_SKIPPED = {
    *("thread_settings_applied", "turn_diff"),
    *("agent_reasoning", "agent_reasoning_raw_content", "context_compacted", "ghost_snapshot"),
    *(
        "web_search_end",
        "image_generation_end",
        "view_image_tool_call",
        "dynamic_tool_call_request",
    ),
    *("dynamic_tool_call_response", "inter_agent_communication_metadata"),
    *("Reasoning", "WebSearch", "ImageView", "web_search_end"),
    *("ImageGeneration", "DynamicToolCall", "ContextCompaction", "HookPrompt"),
}
_ENVELOPE = (
    *("type", "id", "call_id", "status", "turn_id", "thread_id", "encrypted_content", "metadata"),
    "internal_chat_message_metadata_passthrough",
)
_INJECTED = r"(?s)\s*(?:# AGENTS\.md instructions.*|<([a-z_]+)[\s>].*</\1(?: [a-z]+)?>)\s*"
_IMAGE_FRAME = r"<image(?: name=[^>]*)?>|</image>"
_IDE_CONTEXT = r"(?s)\s*# (?:Context from my IDE|Files mentioned by).*?## My request for Codex:\n?"
_CITATION = "<oai-mem-citation>"
_TIME_ORDERED_UUID = r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f-]{21}"
# A parent's history is copied in one go: a longer pause than this ends it.
_REPLAY_PAUSE_MS = 1000
_CALLS_REMEMBERED = 128


class _State(msgspec.Struct, omit_defaults=True):
    """The reader's state, stored in the cursor."""

    builder: MessageBuilder
    thread: str | None = None
    spawned_by: str | None = None
    replaying: bool = False
    rewound: bool = False
    after_prompt: bool = False
    scope: str = ""
    counts: dict[str, list[int]] = {}
    # The thread's running totals of tokens: input, output, cache read, cache write.
    totals: tuple[int, ...] | None = None
    inherits: bool = False
    # Open calls whose closing event reported a failure.
    failed: list[str] = []
    # Checksums of the ids of calls that have a result, whose closing events add nothing.
    answered: list[int] = []
    running: list[int] = []
    # Whether the thread has no terminal, until its first prompt shows who drives it.
    headless: bool = False
    # In a turn imported from another assistant: when it really began.
    imported_at: str | None = None


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the new events of a rollout or of the title index."""
    with source.open() as file:
        lines = JsonLinesReader(source, file)
        rollout = _Rollout(lines.resume(_State(MessageBuilder(SOURCE, "Codex"))))
        builder = rollout.builder
        for fields in lines.objects():
            if not isinstance(fields, dict):
                yield fields
                continue
            before = builder.ts = builder.ts or first_time(source, "timestamp", "updated_at")
            when = fields.get("timestamp", fields.get("updated_at"))
            yield from builder.set_time(when, source, lines.number)
            if (
                rollout.state.replaying
                and stamp_ms(builder.ts) - stamp_ms(before) > _REPLAY_PAUSE_MS
            ):
                rollout.end_replay()
            for event in rollout.convert(fields):
                yield event
                if isinstance(event, Message) and event.kind != USAGE:
                    builder.parent, builder.variant = event.id, None
                    rollout.state.after_prompt = event.type == "text" and event.role != "assistant"
        yield from lines.finish(rollout.state)


class _Rollout:
    """Converts the lines of one rollout to events."""

    def __init__(self, state: _State) -> None:
        self.state = state
        self.builder = state.builder

    def convert(self, fields: dict[str, Any]) -> Iterator[SourceEvent]:
        """Yield one line's events."""
        kind, payload = as_string(fields.get("type")), fields.get("payload")
        if not isinstance(payload, dict):
            yield from self._line_without_payload(fields)
        elif kind == "session_meta":
            yield from self._header(payload)
        elif kind == "turn_context":
            self.builder.model = as_string(payload.get("model")) or self.builder.model
            self.builder.cwd = as_string(payload.get("cwd"))
        elif kind == "response_item":
            yield from self._item(payload)
        elif kind == "event_msg":
            yield from self._event(payload)
        elif kind == "compacted":
            if payload.get("message"):
                yield from self._meta(COMPACTION, render(payload["message"]))
        elif kind not in _SKIPPED:
            yield from self._meta(kind or UNKNOWN, render(payload))

    def end_replay(self) -> None:
        """Switch from the history copied from a parent to the thread's own."""
        self._set_replaying(False)
        self._set_scope(self.state.thread or "")

    def _line_without_payload(self, fields: dict[str, Any]) -> Iterator[SourceEvent]:
        """Convert a line of the title index, or of a rollout from before September 2025."""
        if (title := as_string(fields.get("thread_name"))) and (
            thread := as_string(fields.get("id"))
        ):
            yield MessageBuilder(SOURCE, "Codex", thread, ts=self.builder.ts, seq=None).title(title)
        elif "type" not in fields and "id" in fields and "timestamp" in fields:
            yield from self._header(fields)
        elif fields.get("record_type") != "state":
            yield from self._item(fields)

    def _header(self, header: dict[str, Any]) -> Iterator[SourceEvent]:
        state, builder, thread = self.state, self.builder, as_string(header.get("id"))
        if state.thread is not None:
            if thread and thread != state.thread:
                self._set_replaying(True)
                self._set_scope(thread)
            return
        state.thread, builder.project = thread, as_string(header.get("cwd"))
        builder.git_branch = as_string(as_object(header.get("git")).get("branch"))
        state.inherits = bool(header.get("forked_from_id") or header.get("history_base"))
        state.headless = header.get("source") in ("exec", "mcp")
        subagent = as_object(header.get("source")).get("subagent")
        spawn = as_object(as_object(subagent).get("thread_spawn"))
        if subagent:
            parent = spawn.get("parent_thread_id") or header.get("parent_thread_id")
            state.spawned_by = as_string(parent) or thread
        self.end_replay()
        instructions = as_object(header.get("base_instructions")).get("text")
        if instructions := instructions or header.get("instructions"):
            yield from self._meta(CONTEXT, render(instructions))
        if forked_from := as_string(header.get("forked_from_id")):
            self._set_replaying(True)
            self._set_scope(forked_from)

    def _set_replaying(self, replaying: bool) -> None:
        state = self.state
        state.replaying = replaying
        self.builder.session = state.spawned_by or state.thread
        self.builder.agent = state.thread if state.spawned_by and not replaying else None

    def _set_scope(self, scope: str) -> None:
        if scope != self.state.scope:
            self.state.scope, self.state.counts = scope, {}

    def _start_turn(self, turn: str) -> None:
        # Shorter ids are counters, or were made up by `codex migrate-rollouts`.
        if len(turn) < 32:
            return
        thread = self.state.thread or ""
        ordered = all(re.fullmatch(_TIME_ORDERED_UUID, id) for id in (turn, thread))
        if self.state.replaying and ordered and turn >= thread:
            self._set_replaying(False)
        # A prompt's two copies may stand on either side of the line that starts its turn.
        last = list(self.state.counts.items())[-1:] if self.state.after_prompt else []
        self._set_scope(turn)
        for key, counts in last:
            self.state.counts.setdefault(key, [count - min(counts) for count in counts])

    def _new_id(self, channel: int, *content: object) -> str | None:
        """Return the id for this content, or None if the other channel already yielded it."""
        key = make_id(*content)
        counts = self.state.counts.setdefault(key[:12], [0, 0])
        counts[channel] += 1
        if counts[channel] <= counts[1 - channel]:
            return None
        return make_id(SOURCE, self.state.scope, key, counts[channel] - 1)

    def _meta(self, kind: str, text: str, channel: int = _ITEMS) -> Iterator[SourceEvent]:
        if id := self._new_id(channel, kind, text):
            yield self.builder.meta(id, text, kind)

    def _event(self, event: dict[str, Any]) -> Iterator[SourceEvent]:
        if event.get("type") == "item_completed" and isinstance(event.get("item"), dict):
            event = event["item"]
        kind = as_string(event.get("type")) or UNKNOWN
        if kind in ("task_started", "turn_started"):
            turn, self.state.imported_at = as_string(event.get("turn_id")) or "", None
            self._start_turn(turn)
            if turn.startswith("external-import-"):
                self.state.imported_at = self.builder.ts
                with suppress(ValueError):
                    self.state.imported_at = utc_stamp(event.get("started_at"))
        elif kind in ("task_complete", "turn_complete"):
            self.state.imported_at = None
        elif kind in ("user_message", "agent_message", "UserMessage", "AgentMessage"):
            role: Role = "user" if kind.lower().startswith("user") else "assistant"
            content = [*as_list(event.get("message")), *as_list(event.get("content"))]
            images = [{"image_url": url} for url in as_list(event.get("images"))]
            yield from self._message(_EVENTS, role, content + images)
        elif kind == "token_count":
            yield from self._usage(as_object(event.get("info")))
        elif kind in (*tools.PATCH_EVENTS, *tools.COMMAND_EVENTS, *tools.MCP_EVENTS):
            yield from self._call_ended(kind, event)
        elif kind == "thread_name_updated" and (title := as_string(event.get("thread_name"))):
            yield self.builder.title(title)
        elif kind not in _SKIPPED:
            yield from self._meta(kind, render(without(event, *_ENVELOPE)))
            if kind == "thread_rolled_back":
                self.state.rewound = True

    def _usage(self, info: dict[str, Any]) -> Iterator[SourceEvent]:
        """Yield what the running totals have gained. A fork's replay gets its parent's ids."""
        state, totals = self.state, _token_counts(info.get("total_token_usage"))
        if totals == state.totals or not any(totals):
            return
        gained = tuple(a - b for a, b in zip(totals, state.totals or (0, 0, 0, 0), strict=True))
        last = _token_counts(info.get("last_token_usage"))
        if min(gained) < 0 or last == totals or (state.inherits and not state.totals):
            gained = last if any(last) else totals  # the count restarted, or began in a parent
        state.totals = totals
        if state.imported_at:  # an estimate of the imported text's size, not a request
            return
        key = make_id(SOURCE, state.scope, *totals)
        yield from self.builder.usage(key, TokenUsage(gained[0], gained[1], gained[2], gained[3]))

    def _call_ended(self, kind: str, event: dict[str, Any]) -> Iterator[SourceEvent]:
        """Note a call's failure, or yield the whole call if only this event records it."""
        state, builder = self.state, self.builder
        call_id = as_string(event.get("call_id", event.get("id")))
        failed = tools.event_failed(event)
        if call_id in builder.open_calls:
            if call_id and failed:
                state.failed = [id for id in state.failed if id in builder.open_calls] + [call_id]
        elif (
            call_id
            and checksum(call_id) not in (*state.answered, *state.running)
            and (call := tools.event_call(kind, event))
        ):
            id = make_id(SOURCE, state.scope, "event", call_id)
            yield builder.call(id, call[1], call[0], call_id, event.get("cwd"))
            text, exit_code = tools.event_output(event), event.get("exit_code")
            yield builder.result(make_id(id, "result"), text, call_id, failed, exit_code=exit_code)

    def _result(self, item: dict[str, Any], call_id: str | None) -> Iterator[SourceEvent]:
        output = tools.parse_output(item.get("output", without(item, *_ENVELOPE)))
        if not (id := self._new_id(_ITEMS, "result", call_id)):
            return
        yield from output.files
        failed = output.failed or call_id in self.state.failed
        names = tuple(file.name for file in output.files)
        result = self.builder.result(
            id, output.text, call_id, failed, names, exit_code=output.exit_code
        )
        yield result
        if call_id:
            state = self.state
            # Keep a process that is still running longest, since its event may come much later.
            running = "Process running with session ID" in output.text[:2000]
            recent = state.running if running else state.answered
            recent.append(checksum(call_id))
            del recent[:-_CALLS_REMEMBERED]
        if result.tool == "request_user_input":
            yield from self.builder.answers(id, tools.question_answers(output.text))

    def _item(self, item: dict[str, Any]) -> Iterator[SourceEvent]:
        kind, builder = as_string(item.get("type")) or UNKNOWN, self.builder
        call_id = as_string(item.get("call_id"))
        if kind == "message":
            role: Role = item["role"] if item.get("role") in ("user", "assistant") else "system"
            yield from self._message(_ITEMS, role, as_list(item.get("content")))
        elif kind == "reasoning":
            for block in as_list(item.get("summary")) + as_list(item.get("content")):
                text = render(as_object(block).get("text", block))
                if text and (id := self._new_id(_ITEMS, "thinking", text)):
                    yield builder.thinking(id, text)
        elif kind.endswith("_call"):
            yield from self._call(kind, item, call_id)
        elif kind.endswith("_output"):
            yield from self._result(item, call_id)
        elif kind not in _SKIPPED and (body := without(item, *_ENVELOPE)):
            yield from self._meta(NOTICE if kind == "agent_message" else kind, render(body))

    def _call(self, kind: str, item: dict[str, Any], call_id: str | None) -> Iterator[SourceEvent]:
        tool = as_string(item.get("name")) or kind.removesuffix("_call")
        if namespace := as_string(item.get("namespace")):
            tool = f"{namespace.removesuffix('__')}__{tool}"
        image = (
            blob_from_base64("image/png", item.get("result"))
            if tool == "image_generation"
            else None
        )
        body = without(item, *_ENVELOPE, *(["result"] if image else []))
        given = (
            parse_embedded_json(item["arguments"])
            if "arguments" in item
            else item.get("input", body)
        )
        if id := self._new_id(
            _ITEMS, "call", call_id or as_string(item.get("id")) or render(given)
        ):
            folder = as_object(given).get("workdir")
            yield self.builder.call(id, given, tool, call_id, folder)
            if image:
                yield from self.builder.attachment(make_id(id, "image"), "assistant", image)

    def _message(self, channel: int, role: Role, content: list[Any]) -> Iterator[SourceEvent]:
        for item in content:
            block = {"text": item} if isinstance(item, str) else as_object(item)
            text = block.get("text")
            if file := blob_from_url(block.get("image_url")):
                if id := self._new_id(channel, "image", file.name):
                    yield from self.builder.attachment(id, role, file)
            elif not isinstance(text, str):
                yield from self._meta(
                    as_string(block.get("type")) or UNKNOWN, render(item), channel
                )
            elif role == "assistant":
                yield from self._reply(channel, text)
            # What was typed comes as an event too, so a prompt that only looks injected is kept.
            elif role == "system" or (channel == _ITEMS and re.fullmatch(_INJECTED, text)):
                yield from self._meta(CONTEXT, text)
            elif text and not re.fullmatch(_IMAGE_FRAME, text):
                yield from self._prompt(channel, text)

    def _prompt(self, channel: int, text: str) -> Iterator[SourceEvent]:
        if wrapper := re.match(_IDE_CONTEXT, text):
            yield from self._meta(CONTEXT, wrapper[0], channel)
            text = text[wrapper.end() :]
        # The id covers the newer kinds of context, since records were once stored with them.
        if not (text and (id := self._new_id(channel, "prompt", text.strip()))):
            return
        state, builder = self.state, self.builder
        if state.imported_at:
            yield from self._imported(id, "user", text)
            return
        context, text = wrappers.split_context(text)
        if not text:
            yield builder.meta(id, context, CONTEXT)
            return
        if context:
            yield split_from(id, builder.meta(make_id(id, CONTEXT), context, CONTEXT))
        builder.variant, state.rewound = "rewind" if state.rewound else None, False
        if state.headless:
            builder.by_program, state.headless = is_program_prompt(text, builder.project), False
        yield from builder.prompt(id, text)

    def _imported(self, id: str, role: Role, text: str) -> Iterator[SourceEvent]:
        """Yield a message imported from Claude Code, as a copy at the time of its turn."""
        builder, now = self.builder, self.builder.ts
        builder.ts = self.state.imported_at or now
        said, tool_text = wrappers.split_imported(text)
        records = []
        for n, (piece, kind) in enumerate(split_prompt(said) if role == "user" else [(said, None)]):
            piece_id = make_id(id, "part", n)
            if kind not in (None, COMMAND):
                records.append(builder.meta(piece_id, piece, kind or CONTEXT))
            elif piece and role == "user":
                piece, pasted = unwrap_pastes(piece)
                records += builder.prompt(piece_id, piece, kind, pasted)
            elif piece:
                records.append(builder.reply(piece_id, piece))
        if tool_text:
            records.append(builder.meta(make_id(id, "tools"), tool_text, CONTEXT))
        builder.ts = now
        yield from (as_copy(split_from(id, record)) for record in records)

    def _reply(self, channel: int, text: str) -> Iterator[SourceEvent]:
        # Only the response item ends with the memories that it cites.
        reply, tag, cited = text.rpartition(_CITATION)
        if not (tag and cited.rstrip().endswith("</oai-mem-citation>")):
            reply, tag = text, ""
        if reply and (id := self._new_id(channel, "reply", reply.strip())):
            if reply == wrappers.IMPORT_MARKER:
                yield self.builder.meta(id, reply, NOTICE)
            elif self.state.imported_at:
                yield from self._imported(id, "assistant", reply)
            else:
                yield self.builder.reply(id, reply)
        if tag:
            yield from self._meta(CITATION, tag + cited, channel)


def _token_counts(usage: object) -> tuple[int, ...]:
    """Return the input, output, cache read and cache write tokens. Codex's input has all input."""
    names = "input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens"
    input, output, read, written = (token_count(as_object(usage).get(name)) for name in names)
    return max(input - read - written, 0), output, read, written
