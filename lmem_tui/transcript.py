"""Messages written out as plain text or Markdown, for a file or the clipboard."""

import re
from datetime import date, tzinfo

from indexing.clock import from_ms
from indexing.index.catalog import NO_SESSION, MessageCatalog, MessageRef, SessionRow
from indexing.message import TOOL_CALL, TOOL_RESULT, Message
from lmem_tui.formatting import day_label, one_line, project_label

FORGOTTEN = "[forgotten]"


def speaker(message: Message) -> str:
    """Who a message is from, and what it is when it is not speech."""
    name = message.actor
    if message.kind == TOOL_CALL:
        name = f"{message.actor} → {message.tool or 'tool'}"
    elif message.kind == TOOL_RESULT:
        name = f"{message.tool or 'Tool'} {'failed' if message.is_error else 'result'}"
    elif message.type != "text":
        name = f"{message.actor} · {(message.kind or message.type).replace('_', ' ')}"
    return one_line(name + (" (subagent)" if message.agent else ""), 80)


def session_label(session: SessionRow) -> str:
    name = "" if session.name.startswith(NO_SESSION) else one_line(session.name, 12)
    parts = (project_label(session.project), one_line(session.title, 80) or name)
    return " · ".join(part for part in parts if part) or one_line(session.source)


class TranscriptFormatter:
    """Gives each message its time and speaker, and a heading where the day or session changes."""

    def __init__(self, catalog: MessageCatalog, zone: tzinfo, *, markdown: bool) -> None:
        self._catalog = catalog
        self._zone = zone
        self._markdown = markdown
        self._day: date | None = None
        self._session: int | None = None

    def message(self, entry: MessageRef, message: Message) -> str:
        text = message.text or (FORGOTTEN if message.forgotten else "")
        who = speaker(message) + (f" ({one_line(message.variant)})" if message.variant else "")
        files = "".join(f"\n[attached: blobs/{one_line(name)}]" for name in message.blobs)
        when = self._when(entry)
        if not self._markdown:
            return f"{self._headings(entry)}[{when}] {who}:\n{text}{files}\n\n"
        body = _closed(text) if message.type == "text" else _fenced(text)
        return f"{self._headings(entry)}**{who}** · {when}\n\n{body}{files}\n\n"

    def folded(self, entry: MessageRef, summary: str) -> str:
        return f"{self._headings(entry)}[{self._when(entry)}] (folded: {summary})\n\n"

    def _when(self, entry: MessageRef) -> str:
        return f"{from_ms(entry.ts).astimezone(self._zone):%Y-%m-%d %H:%M:%S}"

    def _headings(self, entry: MessageRef) -> str:
        moment = from_ms(entry.at).astimezone(self._zone)
        headings = ""
        if moment.date() != self._day:
            self._day, self._session = moment.date(), None
            title = f"{day_label(self._day)} ({moment:%Z})"
            headings += f"# {title}\n\n" if self._markdown else f"=== {title} ===\n\n"
        if entry.session != self._session:
            self._session = entry.session
            for title in map(session_label, self._catalog.sessions([entry.session])):
                headings += f"## {title}\n\n" if self._markdown else f"--- {title} ---\n\n"
        return headings


def _fenced(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("``+", text)), default=2) + 1)
    return f"{fence}\n{text}\n{fence}"


def _closed(text: str) -> str:
    """A code block left open would swallow the messages after it."""
    opened = ""
    for fence in re.findall(r"(?m)^ {0,3}(`{3,}|~{3,})", text):
        opened = fence if not opened else "" if fence.startswith(opened) else opened
    return f"{text}\n{opened}" if opened else text
