"""Messages written out as plain text or Markdown, for a file or the clipboard."""

import re
from collections.abc import Iterable
from datetime import date, tzinfo
from typing import Protocol

from indexing.clock import from_ms
from indexing.memory import NO_SESSION, MessageRef, SessionRow
from indexing.message import TOOL_CALL, TOOL_RESULT, Message
from lmem_tui.formatting import day_label, one_line, project_label

FORGOTTEN = "[forgotten]"


def speaker(message: Message) -> str:
    """Return who a message is from, with its kind unless it is speech."""
    name = message.actor
    if message.kind == TOOL_CALL:
        name = f"{message.actor} → {message.tool or 'tool'}"
    elif message.kind == TOOL_RESULT:
        name = f"{message.tool or 'Tool'} {'failed' if message.is_error else 'result'}"
    elif not message.is_speech:
        name = f"{message.actor} · {(message.kind or message.type).replace('_', ' ')}"
    name += " (subagent)" if message.agent else ""
    is_estimated = message.typed and message.extra and message.extra.get("time_estimated")
    return one_line(name + (" (time estimated)" if is_estimated else ""), 80)


def session_label(session: SessionRow) -> str:
    """Return "project · title" for a session."""
    name = "" if session.name.startswith(NO_SESSION) else one_line(session.name, 12)
    parts = (project_label(session.project), one_line(session.title, 80) or name)
    return " · ".join(part for part in parts if part) or one_line(session.source)


class SessionLookup(Protocol):
    """Finds sessions by id, as `memory.timeline` does."""

    def sessions(self, ids: Iterable[int], /) -> list[SessionRow]: ...


class TranscriptFormatter:
    """Formats messages in order, with a heading wherever the day or the session changes."""

    def __init__(self, lookup: SessionLookup, zone: tzinfo, *, markdown: bool) -> None:
        self._lookup = lookup
        self._zone = zone
        self._markdown = markdown
        self._day: date | None = None
        self._session: int | None = None

    def message(self, ref: MessageRef, message: Message) -> str:
        """Format one message with its time and speaker."""
        text = message.text or (FORGOTTEN if message.forgotten else "")
        who = speaker(message) + (f" ({one_line(message.variant)})" if message.variant else "")
        files = "".join(f"\n[attached: blobs/{one_line(name)}]" for name in message.blobs)
        when = self._when(ref)
        if not self._markdown:
            return f"{self._headings(ref)}[{when}] {who}:\n{text}{files}\n\n"
        body = _close_code_fence(text) if message.is_speech else _fenced(text)
        return f"{self._headings(ref)}**{who}** · {when}\n\n{body}{files}\n\n"

    def folded(self, ref: MessageRef, summary: str) -> str:
        """Format the summary line of a folded group."""
        return f"{self._headings(ref)}[{self._when(ref)}] (folded: {summary})\n\n"

    def _when(self, ref: MessageRef) -> str:
        return f"{from_ms(ref.ts).astimezone(self._zone):%Y-%m-%d %H:%M:%S}"

    def _headings(self, ref: MessageRef) -> str:
        moment = from_ms(ref.at).astimezone(self._zone)
        headings = ""
        if moment.date() != self._day:
            self._day, self._session = moment.date(), None
            title = f"{day_label(self._day)} ({moment:%Z})"
            headings += f"# {title}\n\n" if self._markdown else f"=== {title} ===\n\n"
        if ref.session != self._session:
            self._session = ref.session
            for title in map(session_label, self._lookup.sessions([ref.session])):
                headings += f"## {title}\n\n" if self._markdown else f"--- {title} ---\n\n"
        return headings


def _fenced(text: str) -> str:
    """Wrap text in a code fence longer than any it contains."""
    fence = "`" * (max(map(len, re.findall("``+", text)), default=2) + 1)
    return f"{fence}\n{text}\n{fence}"


def _close_code_fence(text: str) -> str:
    """Close a code block left open, which would swallow the following messages."""
    opened = ""
    for fence in re.findall(r"(?m)^ {0,3}(`{3,}|~{3,})", text):
        opened = fence if not opened else "" if fence.startswith(opened) else opened
    return f"{text}\n{opened}" if opened else text
