"""Build messages. This is the one place that sets role, type and kind for every assistant."""

import posixpath
import re
from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from indexing.message import (
    FENCE_TAG,
    PROGRAM,
    RECALLED,
    THINKING,
    TITLE,
    TOOL_CALL,
    TOOL_RESULT,
    USAGE,
    Message,
    Role,
    TokenUsage,
    Type,
    make_id,
)
from indexing.sources.events import Blob, ReadProblem, SourceEvent
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.json_values import utc_stamp
from indexing.sources.tool_input import encode_input

CONTEXT = "context"
COMPACTION = "compaction"
ATTACHMENT = "attachment"
NOTICE = "notice"
UNKNOWN = "unknown"
QUEUED = "queued"
COMMAND = "command"
COMMAND_OUTPUT = "command_output"
CITATION = "citation"
ANSWER = "answer"
_UNDERSTOOD_KINDS = {
    *(CONTEXT, COMPACTION, ATTACHMENT, NOTICE, QUEUED, COMMAND, COMMAND_OUTPUT, CITATION),
    *(RECALLED, TITLE, "subagent", "summary"),
}

QUEUED_AT = "queued_at"
"""The key in `extra` for the time at which a queued prompt was typed."""
SPLIT_FROM = "split_from"
"""The key in `extra` for the id under which this text may have been stored, and forgotten."""
COPY = "copy"
"""The key in `extra` of a record that repeats an earlier turn, and gives way to the original."""

FENCE = f"<{FENCE_TAG}"
_FENCED = rf"(?s)({FENCE}\b(?:(?!{FENCE}).)*?</{FENCE_TAG}>\s*)"
# Prefixes of lmem's MCP tools, as each assistant names them.
_OWN_TOOLS = (
    "mcp__lmem__",  # Claude Code, Codex
    "mcp__plugin_lmem_lmem__",  # the Claude Code plugin
    "mcp_lmem_",  # Gemini CLI, VS Code, Cursor
    "lmem_",  # OpenCode
    "lmem-",  # Copilot CLI
    "lmem:",  # Claude Desktop
    *("mcp-lmem-", "mcp-user-lmem-", "user-lmem-"),  # Cursor
)
# Gemini CLI escapes what a hook gives it.
_ESCAPED_FENCE = f"&lt;{FENCE_TAG}"
# Some JSON writers escape it, and some assistants keep a tool's result as JSON.
_JSON_FENCE = f"\\u003c{FENCE_TAG}"
_MAX_OPEN_CALLS = 64


class MessageBuilder(msgspec.Struct, omit_defaults=True):
    """Builds a session's messages from fields that the reader updates as it goes.

    It is stored in cursors, so its field names must not change.
    """

    source: str
    assistant: str
    session: str | None = None
    project: str | None = None
    agent: str | None = None
    git_branch: str | None = None
    model: str | None = None
    ts: str = ""
    parent: str | None = None
    variant: str | None = None
    partial: bool = False
    seq: int | None = 0
    """The last record's sequence number. None for a source that holds only part of a session."""
    open_calls: dict[str, str | None] = {}
    cwd: str | None = None
    """The working folder of the next tool calls."""
    by_program: bool = False
    """Whether a program, not the person, writes the next prompts."""

    def set_time(self, value: object, source: SourceInput, line: int | None) -> list[ReadProblem]:
        """Set the time of the next messages. A missing or invalid value keeps the previous time."""
        try:
            self.ts = self.ts if value is None else utc_stamp(value)
        except ValueError as error:
            return [source.problem(line, f"{error}; kept at a neighbour's time")]
        return []

    def prompt(
        self, id: str, text: str, kind: str | None = None, pasted: Iterable[tuple[int, int]] = ()
    ) -> list[Message]:
        """Build a prompt or a subagent's task, splitting off any lmem output inside it.

        `pasted` holds the spans of `text` that were pasted.
        """
        if FENCE not in text:
            return [self._prompt_or_task(id, text, kind, tuple(pasted))]
        records: list[Message] = []
        pasted, start = tuple(pasted), 0
        for n, piece in enumerate(re.split(_FENCED, text)):
            if piece:
                piece_id = make_id(id, "piece", n) if records else id
                clipped = ((max(a - start, 0), min(b - start, len(piece))) for a, b in pasted)
                spans = tuple((a, b) for a, b in clipped if a < b)
                start += len(piece)
                records.append(
                    self.meta(piece_id, piece, RECALLED)
                    if n % 2
                    else self._prompt_or_task(piece_id, piece, kind, spans)
                )
        return records

    def answers(self, result_id: str, texts: Iterable[object]) -> list[Message]:
        """Build what the person said to a tool call: answers, or the reason for refusing it."""
        return [
            split_from(
                result_id, self.record(make_id(result_id, ANSWER, n), "user", "text", text, ANSWER)
            )
            for n, text in enumerate(texts)
            if isinstance(text, str) and text.strip()
        ]

    def usage(self, key: str, usage: TokenUsage) -> list[Message]:
        """Build a record of a request's tokens, if it used any. `key` identifies the request.

        Counts that grow get a new record, so set `usage.request` if that can happen.
        """
        counts = usage.input, usage.output, usage.cache_read, usage.cache_write
        if not any(counts):
            return []
        seq = self.seq
        record = self.record(make_id(key, USAGE, *counts), "assistant", "meta", "", USAGE)
        self.seq = seq  # it takes no place in the conversation
        return [replace(record, usage=usage, seq=seq, variant=None)]

    def reply(self, id: str, text: str) -> Message:
        """Build an assistant's reply."""
        return self.record(id, "assistant", "text", text)

    def thinking(self, id: str, text: str) -> Message:
        """Build an assistant's reasoning."""
        return self.record(id, "assistant", "meta", text, THINKING)

    def meta(self, id: str, text: str, kind: str) -> Message:
        """Build a system record, marked as recalled if it quotes lmem's output."""
        recalled = (FENCE in text or _ESCAPED_FENCE in text) and kind != COMPACTION
        return self.record(id, "system", "meta", text, RECALLED if recalled else kind)

    def title(self, text: str) -> Message:
        """Build the title of the session, or of the current subagent."""
        id = make_id(self.source, "title", self.agent or self.session, text)
        return self.record(id, "system", "meta", text, "subagent" if self.agent else TITLE)

    def attachment(self, id: str, role: Role, blob: Blob, text: str = "") -> Iterator[SourceEvent]:
        """Yield a blob and then the message that refers to it."""
        yield blob
        role = "system" if self.agent and role == "user" else role
        yield self.record(id, role, "meta", text, ATTACHMENT, blobs=(blob.name,))

    def call(
        self, id: str, input: object, tool: str | None, call_id: str | None, cwd: object = None
    ) -> Message:
        """Build a tool call from its JSON input, and remember the tool's name for its result.

        `cwd` is the folder that this call names for itself, if any.
        """
        text, shape = encode_input(input)
        if call_id:
            self.open_calls[call_id] = tool
            if len(self.open_calls) > _MAX_OPEN_CALLS:
                del self.open_calls[next(iter(self.open_calls))]
        if tool and tool.startswith(_OWN_TOOLS):
            return self.record(id, "assistant", "meta", text, RECALLED, tool, call_id)
        call = self.record(id, "assistant", "action", text, TOOL_CALL, tool, call_id)
        folder = self.cwd
        if cwd and isinstance(cwd, str):
            base = folder or self.project
            is_absolute = not base or re.match(r"[/\\~]|[A-Za-z]:", cwd)
            folder = cwd if is_absolute else posixpath.normpath(f"{base}/{cwd}")
        if folder == self.project:
            folder = None
        return call if shape is folder is None else replace(call, cwd=folder, input_shape=shape)

    def result(
        self,
        id: str,
        text: str,
        call_id: str | None,
        is_error: bool = False,
        blobs: tuple[str, ...] = (),
        *,
        tool: str | None = None,
        exit_code: object = None,
    ) -> Message:
        """Build a tool result. `tool` is used if the matching call was not seen.

        An exit code other than 0 marks it as an error.
        """
        tool = self.open_calls.pop(call_id or "", None) or tool
        fenced = FENCE in text or _JSON_FENCE in text
        recalled = fenced or (tool and tool.startswith(_OWN_TOOLS))
        type: Type = "meta" if recalled else "action"
        kind = RECALLED if recalled else TOOL_RESULT
        result = self.record(id, "system", type, text, kind, tool, call_id, is_error, blobs)
        if not isinstance(exit_code, int) or isinstance(exit_code, bool) or abs(exit_code) >> 32:
            return result
        return replace(result, exit_code=exit_code, is_error=is_error or exit_code != 0)

    def record(
        self,
        id: str,
        role: Role,
        type: Type,
        text: str,
        kind: str | None = None,
        tool: str | None = None,
        call_id: str | None = None,
        is_error: bool = False,
        blobs: tuple[str, ...] = (),
    ) -> Message:
        """Build any message from the current fields, and advance `seq`."""
        if role == "assistant":
            actor, model = self.assistant, self.model
        elif role == "user":
            actor, model = "User", None
        else:
            actor, model = "Tool" if kind == TOOL_RESULT else "System", None
        if self.seq is not None:
            self.seq += 1
        # Positional, because keyword arguments add 10% to the time of a Claude Code import.
        return Message(
            self.ts, actor, role, type, text, model, self.session, id, self.source, self.project,
            kind, self.seq, self.parent, self.agent, tool, call_id, is_error, self.git_branch,
            blobs, self.variant, self.partial,
        )  # fmt: skip

    def _prompt_or_task(
        self, id: str, text: str, kind: str | None, pasted: tuple[tuple[int, int], ...]
    ) -> Message:
        if self.by_program:
            return self.record(id, "system", "text", text, PROGRAM)
        if self.agent:
            return self.record(id, "system", "text", text, "task")
        prompt = self.record(id, "user", "text", text, kind)
        return replace(prompt, pasted=pasted) if pasted else prompt


def split_from(id: str, record: Message) -> Message:
    """Mark a record whose text another record holds or held, so that forgetting carries over."""
    return replace(record, extra={SPLIT_FROM: id})


def as_copy(record: Message) -> Message:
    """Mark a record as an earlier turn written again. It is kept only if the original is not."""
    extra = {SPLIT_FROM: record.id} | (record.extra or {}) | {COPY: True}
    return replace(record, id=make_id(record.id, COPY), extra=extra)


def is_copy(record: Message) -> bool:
    """Return True for a record that `as_copy` made."""
    return record.extra is not None and record.extra.get(COPY) is True


def token_count(value: object) -> int:
    """Return a JSON value as a number of tokens; 0 if it is no plausible count."""
    return value if type(value) is int and 0 < value < 1 << 40 else 0


def is_unknown(role: str, type: str, kind: str | None) -> bool:
    """Return True for a record that a reader kept as it stood, under the source's name for it."""
    return (role, type) == ("system", "meta") and kind not in _UNDERSTOOD_KINDS
