"""Build messages. This is the one place that sets role, type and kind for every assistant."""

import re
from collections.abc import Iterator

import msgspec

from indexing.message import (
    FENCE_TAG,
    RECALLED,
    THINKING,
    TITLE,
    TOOL_CALL,
    TOOL_RESULT,
    Message,
    Role,
    Type,
    make_id,
)
from indexing.sources.events import Blob, ReadProblem, SourceEvent
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.json_values import utc_stamp

CONTEXT = "context"
COMPACTION = "compaction"
ATTACHMENT = "attachment"
NOTICE = "notice"
UNKNOWN = "unknown"
QUEUED = "queued"

QUEUED_AT = "queued_at"
"""The key in `extra` for the time at which a queued prompt was typed."""

FENCE = f"<{FENCE_TAG}"
_FENCED = rf"(?s)({FENCE}\b(?:(?!{FENCE}).)*?</{FENCE_TAG}>\s*)"
# Prefixes of lmem's MCP tools in Claude Code and Codex, in Gemini CLI, and in OpenCode.
_OWN_TOOLS = ("mcp__lmem__", "mcp_lmem_", "lmem_")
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

    def set_time(self, value: object, source: SourceInput, line: int | None) -> list[ReadProblem]:
        """Set the time of the next messages. A missing or invalid value keeps the previous time."""
        try:
            self.ts = self.ts if value is None else utc_stamp(value)
        except ValueError as error:
            return [source.problem(line, f"{error}; kept at a neighbour's time")]
        return []

    def prompt(self, id: str, text: str, kind: str | None = None) -> list[Message]:
        """Build a user's prompt or a subagent's task, splitting off any lmem output inside it."""
        if FENCE not in text:
            return [self._prompt_or_task(id, text, kind)]
        records: list[Message] = []
        for n, piece in enumerate(re.split(_FENCED, text)):
            if piece:
                piece_id = make_id(id, "piece", n) if records else id
                records.append(
                    self.meta(piece_id, piece, RECALLED)
                    if n % 2
                    else self._prompt_or_task(piece_id, piece, kind)
                )
        return records

    def reply(self, id: str, text: str) -> Message:
        """Build an assistant's reply."""
        return self.record(id, "assistant", "text", text)

    def thinking(self, id: str, text: str) -> Message:
        """Build an assistant's reasoning."""
        return self.record(id, "assistant", "meta", text, THINKING)

    def meta(self, id: str, text: str, kind: str) -> Message:
        """Build a system record, marked as recalled if it quotes lmem's output."""
        recalled = FENCE in text and kind != COMPACTION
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

    def call(self, id: str, text: str, tool: str | None, call_id: str | None) -> Message:
        """Build a tool call, and remember the tool's name for its result."""
        if call_id:
            self.open_calls[call_id] = tool
            if len(self.open_calls) > _MAX_OPEN_CALLS:
                del self.open_calls[next(iter(self.open_calls))]
        if tool and tool.startswith(_OWN_TOOLS):
            return self.record(id, "assistant", "meta", text, RECALLED, tool, call_id)
        return self.record(id, "assistant", "action", text, TOOL_CALL, tool, call_id)

    def result(
        self,
        id: str,
        text: str,
        call_id: str | None,
        is_error: bool = False,
        blobs: tuple[str, ...] = (),
        *,
        tool: str | None = None,
    ) -> Message:
        """Build a tool result. `tool` is used if the matching call was not seen."""
        tool = self.open_calls.pop(call_id or "", None) or tool
        recalled = FENCE in text or (tool and tool.startswith(_OWN_TOOLS))
        type: Type = "meta" if recalled else "action"
        kind = RECALLED if recalled else TOOL_RESULT
        return self.record(id, "system", type, text, kind, tool, call_id, is_error, blobs)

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

    def _prompt_or_task(self, id: str, text: str, kind: str | None) -> Message:
        if self.agent:
            return self.record(id, "system", "text", text, "task")
        return self.record(id, "user", "text", text, kind)
