"""Finding the cuts that remove a text, or whole messages, from an original's UTF-8 bytes."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property

from indexing.forget.encodings import (
    Occurrence,
    TextFinder,
    from_bytes,
    join_overlaps,
    to_bytes,
    unescape,
)
from indexing.forget.record_cuts import is_filler
from indexing.forget.redaction import FILLER, FORGOTTEN_TEXT, json_strings
from indexing.forget.source_cuts import (
    CutSpan,
    Fill,
    SourceCut,
    SourceLine,
    SourceValue,
    is_document,
    line_spans,
)
from indexing.message import TOOL_RESULT, Message

# A shorter text, such as "ok, go on", may occur in another message by chance.
MIN_REPEAT_LENGTH = 12
# A shorter text, such as a PIN, occurs by chance inside ids, times, numbers and pictures.
_MIN_LENGTH_IN_DATA = 8
_ESCAPING_GROWTH = 8
_IDENTITY = rb"(?:^|_)(?:uu)?id|[a-z](?:Id|ID|Uuid|UUID)|^hash|^timestamp|^ts|_time|_at|^signature"
_IDENTITY_KEY = re.compile(rb"(?:%s)$" % _IDENTITY)
_ENVELOPE_KEY = re.compile(
    rb"(?:%s|[Tt]ype|^role|^sender|^cwd|^name|^tool|^model|^version|Branch|^kind|^status|^slug"
    rb"|^entrypoint|^operation|^stop_reason|Mode|^project|^recipient|^parent|^current_node"
    rb"|^children|_tokens)$" % _IDENTITY
)
_BASE64 = re.compile(rb'"(data:[\w/+.-]+;base64,)?((?:[A-Za-z0-9+/=]++|\\/|\\n)++)"')
_PICTURE_STARTS = (b"iVBOR", b"/9j/", b"\\/9j", b"R0lGOD", b"UklGR")
_Spans = dict[SourceValue, list[CutSpan]]


class FoundCuts:
    """The cuts for one original."""

    def __init__(self) -> None:
        self.cuts: list[SourceCut] = []
        self.touches_structure = False
        """Whether a key, an id or a type is cut, which may make the transcript unreadable."""

    def add(self, line: SourceLine, spans: _Spans) -> None:
        for value, its_spans in _with_pictures(line, spans).items():
            self.cuts.append(line.cut(value, its_spans))
        self.touches_structure |= any(map(_is_structure, spans))


class KeptTexts:
    """What the messages that were not forgotten say. Their values in an original are left alone."""

    def __init__(self, messages: Iterable[Message] = ()) -> None:
        self.messages = list(messages)
        self._texts = {message.text.strip() for message in self.messages} - {""}
        self.blobs = {name for message in self.messages for name in message.blobs}

    @cached_property
    def _joined(self) -> str:
        return "\0".join(self._texts) + "\0"

    def within(self, sessions: Collection[str]) -> "KeptTexts":
        """Return those that some sessions hold, or share as forks. All, if none is given."""
        if not sessions:
            return self
        shared = {name for m in self.messages if m.session in sessions for name in m.shares}
        return KeptTexts(m for m in self.messages if m.session in sessions or m.id in shared)

    def holds(self, text: str) -> bool:
        """Return True if a value is a kept message's text, a part of one, or JSON of such parts."""
        text = FILLER.sub(FORGOTTEN_TEXT, text)  # an earlier forget may have cut both
        if len(text) < MIN_REPEAT_LENGTH:
            return text in self._texts or any(f": {text}{end}" in self._joined for end in "\n\0")
        parts = [part for part in _nested_texts(text) if len(part) >= MIN_REPEAT_LENGTH]
        return all(part.strip() in self._joined for part in parts or [text]) or text in self._joined


def text_cuts(
    data: bytes,
    name: str,
    finder: TextFinder,
    spare: Callable[[SourceLine, str], bool] | None = None,
) -> FoundCuts:
    """Return the cuts for every occurrence, except in the values for which `spare` is true."""
    found = FoundCuts()
    for line, occurrences in _lines_with_text(data, name, finder):
        spans = _value_spans(line, occurrences)
        found.add(line, {v: s for v, s in spans.items() if not (spare and spare(line, _text(v)))})
    return found


def message_cuts(
    data: bytes, name: str, messages: Sequence[Message], kept: KeptTexts, *, is_own_session: bool
) -> FoundCuts:
    """Return the cuts for the values that hold the messages' content, whole or in pieces.

    Readers do not say which values a record came from, so they are recognised by their text. In
    another session's file, only the lines that name a message or its session are looked at.
    """
    found, document, everything = FoundCuts(), is_document(data), _Content(messages)
    sessions = {to_bytes(message.session) for message in messages if message.session}
    by_mark, kept_by_mark = _by_mark(messages), _by_mark(kept.messages)
    for start, end in line_spans(data):
        line, spans = SourceLine(data[start:end], name, start), _Spans()
        marks = [] if document else [mark for mark in by_mark if mark in line.data]
        if not (is_own_session or marks or any(session in line.data for session in sessions)):
            continue
        own = _Content([message for mark in marks for message in by_mark[mark]])
        beside = (mark for mark in (kept_by_mark if marks else ()) if mark in line.data)
        siblings = {m.text.strip() for mark in beside for m in kept_by_mark[mark]}
        for value in line.values:
            if _is_structure(value) or (value.is_json and not value.is_string):
                continue
            text = FILLER.sub(FORGOTTEN_TEXT, _text(value))
            if is_filler(text) or text in siblings:
                continue
            nested = _nested_texts(text) if value.is_json and not own.is_exactly(text) else []
            beside_tool = own.has_tool and not _is_data(value)
            gone = [
                part
                for part in nested or [text]
                if part.strip() not in siblings
                and _belongs(part.strip(), own, everything, kept, beside_tool=beside_tool)
            ]
            if nested:
                spans[value] = _nested_spans(value, gone)
            elif gone:
                spans[value] = [(*value.content, Fill.WHOLE)]
            elif inside := [t for t in own.texts if t in text]:
                occurrences = TextFinder(inside).find(value.raw, is_json=value.is_json)
                spans[value] = [(a, b, Fill.TEXT) for a, b, _ in occurrences]
        found.add(line, {value: its for value, its in spans.items() if its})
    return found


class _Content:
    """The texts of some messages."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self.texts = {text for message in messages for text in _texts_of(message)}
        self.joined = "\n".join(self.texts) + "\n"
        calls = (message for message in messages if message.kind != TOOL_RESULT)
        self._arguments = "".join(f"{text}\n" for message in calls for text in _texts_of(message))
        self.has_tool = any(message.call_id for message in messages)

    def is_exactly(self, text: str) -> bool:
        """Return True if the text is a whole message, or one argument of a tool call."""
        return text in self.texts or f": {text}\n" in self._arguments

    def has(self, text: str) -> bool:
        """Return True if the text is in a message, and not just by chance."""
        return text in self.joined if len(text) >= MIN_REPEAT_LENGTH else self.is_exactly(text)


def _belongs(
    text: str, own: _Content, everything: _Content, kept: KeptTexts, *, beside_tool: bool
) -> bool:
    """Return True if a value is forgotten content. `own` is that of the value's line."""
    likely = (
        # A tool's line repeats its input or result in other shapes, such as a patch.
        (beside_tool and len(text) >= MIN_REPEAT_LENGTH)
        or everything.has(text)
        or (len(text) > 3 and text in own.joined)
    )
    return not is_filler(text) and (own.is_exactly(text) or (likely and not kept.holds(text)))


def _nested_texts(text: str) -> list[str]:
    """Return the free text in a value that is a JSON object itself, as a database's rows are."""
    if not text.startswith('{"'):
        return []
    line = SourceLine(to_bytes(text), "", 0)
    values = (v for v in line.values if v.is_string and not _is_structure(v))
    return [from_bytes(unescape(value.raw[1:-1])) for value in values]


def _nested_spans(value: SourceValue, texts: Iterable[str]) -> list[CutSpan]:
    """Return the spans of whole strings in nested JSON, inside their escaped quotes."""
    found = TextFinder(f'"{text}"' for text in texts).find(value.raw, is_json=True)
    return [
        (start + 2, end - 2, Fill.TEXT)
        for start, end, _ in found
        if value.raw[start : start + 2] == value.raw[end - 2 : end] == b'\\"' and end - start > 4
    ]


def _by_mark(messages: Iterable[Message]) -> dict[bytes, list[Message]]:
    found: dict[bytes, list[Message]] = {}
    for message in messages:
        found.setdefault(mark_of(message), []).append(message)
    return found


def mark_of(message: Message) -> bytes:
    """Return bytes that stand in the message's own line, in the formats that have lines."""
    mark = (
        f'"{message.call_id}"'
        if message.call_id
        else message.ts.removesuffix("Z").removesuffix(".000")
    )
    return mark.encode("utf-8", "replace")


def _texts_of(message: Message) -> Iterator[str]:
    """Yield a message's content as it may stand in a source, which wraps a command's arguments."""
    text = FILLER.sub(FORGOTTEN_TEXT, message.text).strip()
    bare = {"/": text.partition(" ")[2], "!": text[1:], "#": text[1:]}.get(text[:1], "")
    extras = (
        t for t in json_strings(list((message.extra or {}).values())) if len(t) >= MIN_REPEAT_LENGTH
    )
    yield from (t for t in (text, bare.strip(), *extras) if not is_filler(t))


def _lines_with_text(
    data: bytes, name: str, finder: TextFinder
) -> Iterator[tuple[SourceLine, list[Occurrence]]]:
    """Yield each line that holds a text, decoding only the lines around a clue to one."""
    if is_document(data):
        yield SourceLine(data, name, 0), finder.find(data, is_json=True)
        return

    def line_at(offset: int) -> tuple[int, int]:
        offset = min(max(offset, 0), len(data) - 1)
        return data.rfind(b"\n", 0, offset) + 1, data.find(b"\n", offset) + 1 or len(data)

    plain: list[Occurrence] = []
    reach = finder.longest * _ESCAPING_GROWTH
    for start, end in sorted(set(map(line_at, finder.clue_offsets(data, lambda n: line_at(n)[1])))):
        line = SourceLine(data[start:end], name, start)
        if line.is_json:
            yield line, finder.find(line.data, is_json=True)
        else:  # in plain text, an occurrence can run over several lines
            plain.append(Occurrence(line_at(start - reach)[0], line_at(end + reach)[1]))
    by_line: dict[tuple[int, int], list[Occurrence]] = {}
    for base, end, _ in join_overlaps(plain):
        for a, b, in_base64 in finder.find(data[base:end]):
            position = base + a
            while position < base + b:
                start, position = span = line_at(position)
                by_line.setdefault(span, []).append(
                    Occurrence(base + a - start, base + b - start, in_base64)
                )
    for (start, end), occurrences in by_line.items():
        if not (line := SourceLine(data[start:end], name, start)).is_json:
            yield line, occurrences


def _value_spans(line: SourceLine, occurrences: list[Occurrence]) -> _Spans:
    """Return the parts of the occurrences that lie inside values, so that JSON stays valid."""
    spans = _Spans()
    values = line.values if occurrences else []
    starts = [value.start for value in values]
    for start, end, in_base64 in occurrences:
        for value in values[max(0, bisect_right(starts, start) - 1) : bisect_right(starts, end)]:
            first, last = value.content
            a, b = max(start - value.start, first), min(end - value.start, last)
            by_chance = (
                b - a < min(_MIN_LENGTH_IN_DATA, last - first) and not in_base64 and _is_data(value)
            )
            if a < b and not by_chance:
                fill = Fill.TEXT if b - a == end - start else Fill.FRAGMENT
                spans.setdefault(value, []).append((a, b, Fill.BASE64 if in_base64 else fill))
    return spans


def _with_pictures(line: SourceLine, spans: _Spans) -> _Spans:
    """Return the spans with each picture that is cut whole replaced by a blank one."""
    changed = dict(spans)
    for value, its_spans in spans.items():
        match = _BASE64.fullmatch(value.raw)
        if not (match and match[2].startswith(_PICTURE_STARTS)):
            continue
        if any(start <= match.start(2) and end >= match.end(2) for start, end, _ in its_spans):
            changed[value] = [(*value.content, Fill.PICTURE_URL if match[1] else Fill.PICTURE)]
            n = line.values.index(value)
            near = (
                line.values[n + step] for step in (-2, 2, -4, 4) if 0 <= n + step < len(line.values)
            )
            if media_type := next((v for v in near if v.raw.startswith(b'"image/')), None):
                changed[media_type] = [(*media_type.content, Fill.PICTURE_TYPE)]
    return changed


def _text(value: SourceValue) -> str:
    raw = value.raw[slice(*value.content)]
    return from_bytes(unescape(raw) if value.is_json else raw).strip()


def _is_structure(value: SourceValue) -> bool:
    return value.is_json and (value.raw.endswith(b":") or bool(_ENVELOPE_KEY.search(value.key)))


def _is_data(value: SourceValue) -> bool:
    """Return True for an id, a time, a number or a file in Base64."""
    return value.is_json and bool(
        not value.is_string
        or (_IDENTITY_KEY.search(value.key) and not value.raw.endswith(b":"))
        or (len(value.raw) > 200 and _BASE64.fullmatch(value.raw))
    )
