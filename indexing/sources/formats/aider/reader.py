"""Read Aider's chat history. Only a session's start has a time, which all its messages get."""

import re
import zlib
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import IO, NamedTuple

from msgspec.structs import replace

from indexing.message import Message, TokenUsage, make_id
from indexing.sources.builder import COMMAND, COMMAND_OUTPUT, CONTEXT, NOTICE, MessageBuilder
from indexing.sources.events import ReadNote, SourceCursor, SourceEvent
from indexing.sources.formats.aider import HISTORY_NAME, SESSION_HEADER, SPEC
from indexing.sources.formats.aider.markdown import Speaker, passages
from indexing.sources.inputs import SourceInput, folder_of
from indexing.sources.readers.json_lines import checksum
from indexing.sources.readers.json_values import checked_stamp, utc_stamp

_HEADER = re.compile(SESSION_HEADER.encode() + rb"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)\s*")
_COMMAND = r"/[a-z][a-z-]*(?:\s|$)|!"
_QUESTION = r"/(?:ask|code|architect|context|help)\s+(?=\S)"
_OWN_PROMPTS = ("# Fix any errors below", "I ran this command:\n")
_THINKING = r"(?s)\s*<(thinking-content-[0-9a-f]{32})>(.*?)(?:</\1>\s*|\Z)"
_MODEL = r"(?m)^(?:Main model|Models?): (\S+)"
_TOKENS = r"(?m)^Tokens: (.*? received)"
_COUNT = r"(\d[\d,]{0,12}(?:\.\d+)?)([kM]?) (sent|received|cache hit|cache write)"


class _Section(NamedTuple):
    """A session's lines. `started` is empty for text before the first header."""

    started: str
    next_started: str
    line: int
    lines: list[str]
    check: int
    """A checksum of the file up to the section's end."""


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of each session that is new or has changed since the cursor."""
    if not (source.cursor or _may_be_history(source)):
        if source.head_text().strip():
            yield source.problem(None, "not an Aider history: it has no session header or prompt")
        return
    known, checks = set((source.cursor or b"").split()), []
    with source.open() as file:
        for section in _sections(file):
            checks.append(b"%x" % section.check)
            if checks[-1] not in known:
                yield from _session(source, section)
    if not known:
        yield ReadNote(
            f"{source.name}: times are estimated: Aider records only each session's local start"
        )
    yield SourceCursor(b" ".join(checks))


def _may_be_history(source: SourceInput) -> bool:
    with source.open() as file:
        return any(line.startswith(b"#### ") or _HEADER.fullmatch(line) for line in file)


def _sections(file: IO[bytes]) -> Iterator[_Section]:
    started, first, check = "", 1, 0
    lines: list[str] = []
    for number, line in enumerate(file, 1):
        if header := _HEADER.fullmatch(line):
            yield _Section(started, header[1].decode(), first, lines, check)
            started, first, lines = header[1].decode(), number, []
        else:
            lines.append(line.decode("utf-8", "surrogateescape").rstrip("\r\n"))
        check = zlib.crc32(line, check)
    yield _Section(started, "", first, lines, check)


def _session(source: SourceInput, section: _Section) -> Iterator[SourceEvent]:
    said = list(passages(section.lines))
    opening = next((text for speaker, text in said if speaker == "prompt"), None)
    if opening is None and (section.started or len(said) < 2):
        opening = next((text[:20] for speaker, text in said if speaker == "reply"), None)
        if opening is None:
            return  # Aider was started and left; the original keeps its greeting
    # The opening tells apart sessions of two projects that started in the same second.
    started = re.sub("[-:]", "", section.started).replace(" ", "-") or "earlier"
    name = f"{started}-{checksum((opening or '').strip()) & 0xFFFF:04x}"
    builder = MessageBuilder(SPEC.name, "Aider", name)
    if source.location.name == HISTORY_NAME and not source.member:
        builder.project = str(folder_of(source.location))
    try:
        moment = datetime.fromisoformat(section.started or section.next_started)
        moment -= timedelta(seconds=0 if section.started else 1)
        builder.ts = checked_stamp(moment.replace(tzinfo=source.zone))
    except (ValueError, OverflowError):
        builder.ts = utc_stamp(int(source.modified()))
        if section.started:
            yield source.problem(section.line, f"{section.started} is no time; the file's is used")
    for record in _records(builder, said):
        yield replace(record, extra={"time_estimated": True})


def _records(builder: MessageBuilder, said: list[tuple[Speaker, str]]) -> Iterator[Message]:
    turn, step, prompts = make_id(SPEC.name, builder.session), 0, 0
    asked, output_kind = None, NOTICE
    for speaker, text in said:
        step += 1
        id = make_id(turn, speaker, step)
        if speaker == "reply":
            asked, output_kind = None, NOTICE
            if thought := re.match(_THINKING, text):
                text = text[thought.end() :]
                if thought[2].strip():
                    yield builder.thinking(make_id(id, "thinking"), thought[2].strip())
            if text:
                yield builder.reply(id, text)
        elif speaker == "output":
            builder.model = next(reversed(re.findall(_MODEL, text)), builder.model)
            yield builder.meta(id, text, output_kind)
            for n, counts in enumerate(re.findall(_TOKENS, text)):
                yield from builder.usage(make_id(id, n), _usage(counts))
        elif text.strip() == asked:  # the question of `/ask`, logged again
            asked = None
        elif text != "<blank>":
            # With the text, since people trim this file and positions are then used again.
            prompts, step = prompts + 1, 0
            words = "".join(text.split())
            turn = make_id(SPEC.name, builder.session, prompts, checksum(words) & 0xFFFF)
            asked, kind = None, COMMAND if re.match(_COMMAND, text) else None
            if mode := re.match(_QUESTION, text):
                yield builder.meta(make_id(turn, CONTEXT), mode[0].strip(), CONTEXT)
                text, kind = text[mode.end() :], None
                asked = text.strip()
            output_kind = COMMAND_OUTPUT if kind else NOTICE
            builder.by_program = text.startswith(_OWN_PROMPTS)
            yield from builder.prompt(turn, text, kind)


def _usage(text: str) -> TokenUsage:
    """Parse counts such as "5,034 sent, 2.1k cache hit, 614 received", which may be rounded."""
    counts = {
        name: round(float(number.replace(",", "")) * {"": 1, "k": 1e3, "M": 1e6}[unit])
        for number, unit, name in re.findall(_COUNT, text)
    }
    read, written = counts.get("cache hit", 0), counts.get("cache write", 0)
    uncached = max(counts.get("sent", 0) - read - written, 0)
    return TokenUsage(uncached, counts.get("received", 0), read, written)
