"""One self-contained web page, with no scripts. Every stored string is escaped by `_text`."""

import html
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from itertools import chain, groupby

from indexing.clock import from_ms, local_day
from indexing.facade.timeline import ToolCall
from indexing.message import Message
from lmem_tui.export.reader import ExportReader, StoredMessage
from lmem_tui.formatting import counted, day_label, visible
from lmem_tui.session_labels import call_label, path_label, status_label
from lmem_tui.transcript import FORGOTTEN, session_label, speaker
from lmem_tui.word_diff import changed_words

_HEAD = """<!doctype html>
<html><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style></head><body>
"""
_CODE_BLOCK = r"(?ms)^ {0,3}(`{3,}+)([^`\n]*+)\n(.*?)(?:^ {0,3}\1`*+[ \t]*+$\n?|\Z)"
_OPEN_DIFF_LINES = 40
_DIFF_CLASSES = {"+": "added", "-": "removed", "@": "hunk"}


def html_page(reader: ExportReader, stored: Iterable[StoredMessage]) -> Iterator[str]:
    """Yield the page in parts: each day's messages, grouped by session."""
    rest = iter(stored)
    first = next(rest, None)
    titles = map(session_label, reader.sessions([first[0].session] if first else []))
    style = files(__package__).joinpath("page.css").read_text("utf-8")
    yield _HEAD.format(title=_text(next(titles, "lmem")), style=style)
    everything = chain([first] if first else [], rest)
    for day, of_day in groupby(everything, lambda pair: local_day(pair[0].at, reader.zone)):
        yield f"<h1>{day_label(day)}</h1>\n"
        sessions: dict[int, list[StoredMessage]] = {}
        for pair in of_day:
            sessions.setdefault(pair[0].session, []).append(pair)
        for number, pairs in sessions.items():
            for row in reader.sessions([number]):
                yield f"<h2>{_text(session_label(row))}</h2>\n"
            yield from _SessionSection(reader, pairs).parts()
    yield "</body></html>\n"


class _SessionSection:
    """One session's messages of one day."""

    def __init__(self, reader: ExportReader, pairs: Sequence[StoredMessage]) -> None:
        self._reader = reader
        self._pairs = pairs
        self._selected = {message.id: message for _, message in pairs}
        self._calls = reader.calls(self._selected.values())

    def parts(self) -> Iterator[str]:
        beside_calls = {call.result.id for call in self._calls.values() if call.result}
        rest = [pair for pair in self._pairs if pair[1].id not in beside_calls]
        for visibility, run in groupby(rest, lambda pair: self._visibility(pair[1])):
            pairs = list(run)
            folded = visibility != "shown" and (len(pairs) > 1 or visibility == "subagent")
            if folded:
                yield f"<details><summary>{_fold_label(pairs, self._calls)}</summary>\n"
            yield from (self._item(pair) for pair in pairs)
            if folded:
                yield "</details>\n"

    def _visibility(self, message: Message) -> str:
        if message.agent:
            return "subagent"
        call = self._calls.get(message.id)
        prominent = call and (call.diffs or call.plan or call.questions)
        return "shown" if message.is_speech or message.blobs or prominent else "folded"

    def _item(self, pair: StoredMessage) -> str:
        ref, message = pair
        if call := self._calls.get(message.id):
            return self._call(call)
        moment = from_ms(ref.ts).astimezone(self._reader.zone)
        who = _text(speaker(message) + (f" ({message.variant})" if message.variant else ""))
        text = message.text or (FORGOTTEN if message.forgotten else "")
        if not (message.is_speech or message.blobs):
            return f"<details><summary>{who}</summary>{_pre(text)}</details>\n"
        anchor = _text(message.id)
        time = f'<a href="#{anchor}" title="{moment.isoformat()}">{moment:%H:%M:%S}</a>'
        return (
            f'<article id="{anchor}" class="{"typed" if message.typed else "reply"}">'
            f"<header><b>{who}</b> · {time}</header>"
            f"{_speech(text)}{self._attachments(message)}</article>\n"
        )

    def _call(self, call: ToolCall) -> str:
        body = ""
        for change in call.diffs:
            if len(call.diffs) > 1:
                path = path_label(change.path, call.message.project)
                body += f'<div class="note">{_text(path)}</div>'
            body += _diff(change.diff)
        if call.todos:
            boxes = {"completed": "☑", "in_progress": "▶"}
            body += _pre("\n".join(f"{boxes.get(t.status, '☐')} {t.text}" for t in call.todos))
        for question in call.questions:
            body += _speech("\n• ".join((question.text, *question.options)))
        body += _speech(call.plan) if call.plan else _pre(call.command or "")
        stored = _pre(call.message.text)
        body += f"<details><summary>Stored text</summary>{stored}</details>" if body else stored
        if result := call.result and self._selected.get(call.result.id):
            output = _pre(result.text) + self._attachments(result)
            quiet = call.diffs and not call.failed
            body += f"<details><summary>Result</summary>{output}</details>" if quiet else output
        short_diff = call.diffs and sum(d.diff.count("\n") for d in call.diffs) <= _OPEN_DIFF_LINES
        opened = " open" if short_diff or call.plan or call.questions else ""
        label = f'{_text(call_label(call))} <span class="failed">{status_label(call)}</span>'
        return f'<details class="call"{opened}><summary>{label}</summary>{body}</details>\n'

    def _attachments(self, message: Message) -> str:
        parts, attachments = [], self._reader.attachments
        for name in message.blobs:
            if (path := attachments.path(name)) and (kind := attachments.picture_type(name)):
                with open(path, "rb") as file:
                    data = b64encode(file.read()).decode()
                parts.append(f'<img alt="Attached picture" src="data:{kind};base64,{data}">')
            else:
                parts.append(f'<div class="note">Not included: blobs/{_text(name)}</div>')
        return "".join(parts)


def _fold_label(pairs: Sequence[StoredMessage], calls: Mapping[str, ToolCall]) -> str:
    own = [calls[message.id] for _, message in pairs if message.id in calls]
    label = counted(len(own), "tool call") if own else counted(len(pairs), "other record")
    if names := ", ".join(dict.fromkeys(call.tool for call in own if call.tool)):
        label += f": {names}"
    failed = sum(call.failed for call in own)
    return _text(f"Subagent · {label}" if pairs[0][1].agent else label) + (
        f' <span class="failed">{failed} failed</span>' if failed else ""
    )


def _speech(text: str) -> str:
    """Return text as it was written, with its fenced code set apart."""
    parts, done = [], 0
    for block in re.finditer(_CODE_BLOCK, text):
        language = f'<span class="fence">{_text(block[2])}</span>\n' if block[2].strip() else ""
        parts += [_prose(text[done : block.start()]), f"<pre>{language}{_text(block[3])}</pre>"]
        done = block.end()
    return "".join(parts) + _prose(text[done:])


def _prose(text: str) -> str:
    text = text.strip("\n")
    return f'<div class="text" dir="auto">{_text(text)}</div>' if text else ""


def _diff(diff: str) -> str:
    lines = diff.removesuffix("\n").split("\n")
    marked, rows = changed_words(lines), []
    for number, line in enumerate(lines):
        content, done = "", 0
        for start, end in marked.get(number, ()):
            content += f"{_text(line[done:start])}<mark>{_text(line[start:end])}</mark>"
            done = end
        kind = _DIFF_CLASSES.get(line[:1], "same")
        rows.append(f'<span class="{kind}">{content}{_text(line[done:])}</span>')
    return f'<pre class="diff">{"".join(rows)}</pre>' if diff else ""


def _pre(text: str) -> str:
    # A browser drops the first line break after <pre>, so it is given one to drop.
    return f"<pre>\n{_text(text)}</pre>" if text else ""


def _text(text: str) -> str:
    return html.escape(visible(text))
