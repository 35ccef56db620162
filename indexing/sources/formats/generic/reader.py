"""Read generic messages (time, role, text), lossless-memory's files and lmem's own records."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import msgspec

from indexing.message import TITLE, Message, make_id
from indexing.records import from_fields, written_id
from indexing.sources.events import ReadNote, ReadProblem, SourceEvent
from indexing.sources.formats.generic.columns import (
    Conversation,
    Utterance,
    is_header,
    match_columns,
    normalize_name,
    unwrap_messages,
    zone_in_name,
)
from indexing.sources.formats.generic.speakers import ROLES, person_among, role_of
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.file_shape import FileShape, shape_of
from indexing.sources.readers.json_lines import JsonLinesReader
from indexing.sources.readers.json_values import quote_value, render, utc_stamp
from indexing.sources.readers.timestamps import TimestampParser

Row = tuple[int, dict[str, Any]]

_LOSSLESS_MEMORY = {"ts", "actor", "role", "type", "text", "model", "session"}
_PAIRED = ("prompt", "response")
_MAX_NESTING = 100
_ROWS_REMEMBERED = 1000


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the messages of a JSON Lines, JSON, CSV, Markdown or plain-text file."""
    shape = shape_of(source)
    reader = _Reader(source, lambda: _rows(source, shape))
    if shape is not FileShape.LINES:
        for row in _rows(source, shape):
            yield from reader.convert(*row) if isinstance(row, tuple) else [row]
        yield from reader.finish()
        return
    with source.open() as file:
        known = JsonLinesReader(source, file)
        known.resume(0)
    with source.open() as file:
        # An id counts the identical lines before it, so old lines are parsed again, not yielded.
        lines = JsonLinesReader(source, file)
        for fields in lines.objects():
            events = reader.convert(lines.number, fields) if isinstance(fields, dict) else [fields]
            if lines.offset > known.offset + 2:  # more than the line end that it lacked
                yield from events
        yield from reader.finish()
        yield from lines.finish(0, resumable=reader.resumable)


def _rows(source: SourceInput, shape: FileShape) -> Iterator[Row | ReadProblem | ReadNote]:
    if shape is FileShape.LINES:
        with source.open() as file:
            lines = JsonLinesReader(source, file)
            yield from ((lines.number, row) for row in lines.objects() if isinstance(row, dict))
    elif shape is FileShape.DOCUMENT:
        from indexing.sources.readers import json_documents

        yield from json_documents.objects(source)
    elif shape is FileShape.OTHER:
        from indexing.sources.formats.generic import text_logs
        from indexing.sources.readers import csv_tables

        if header := csv_tables.find_header(source.head_text(), is_header):
            yield from csv_tables.rows(source, *header)
        elif layout := text_logs.find_layout(source.head_text()):
            yield from text_logs.rows(source, layout)
        else:
            yield source.problem(None, "not JSON, a table or a log with a role and a text")


class _Reader:
    """Converts the rows of one file to messages."""

    def __init__(
        self, source: SourceInput, rows: Callable[[], Iterator[Row | ReadProblem | ReadNote]]
    ) -> None:
        self.resumable = True
        """False when later lines or another setting could make a refused line readable."""
        self._source = source
        self._rows = rows
        self._times = TimestampParser(source.zone, source.day_first, lambda: self._column("ts"))
        self._day: object = None
        self._titled: set[Conversation] = set()
        self._identical: Counter[str] = Counter()
        self._recent: dict[tuple[str, str], str] = {}
        self._previous_time: object = None
        self._untimed: list[Row] = []
        self._notes: dict[str, int] = {}

    def convert(self, line: int, fields: dict[str, Any], estimate: str = "") -> list[SourceEvent]:
        """Return a row's events. Rows without a time are held until a later row has one."""
        if inner := unwrap_messages(fields):
            return [event for message in inner for event in self.convert(line, message)]
        try:
            _check_nesting(fields)
            if record := _own_record(fields):
                return [record]
            message = self._message(line, fields, estimate)
        except ValueError as error:
            return [self._source.problem(line, error)]
        if message is None:
            self._untimed.append((line, fields))
            return []
        earlier, self._untimed = self._untimed, []
        events = [event for row in earlier for event in self.convert(*row)]
        return [*events, *self._title(fields, message), message]

    def finish(self) -> Iterator[SourceEvent]:
        """Yield the notes, and the rows that never got a time, or a problem for each."""
        name, untimed, self._untimed = self._source.name, self._untimed, []
        for line, fields in untimed:
            self.resumable = False
            if isinstance(fields, Utterance):
                self._notes.setdefault("it has no dates, so the time it was saved is used", line)
                yield from self.convert(line, fields, utc_stamp(int(self._source.modified())))
            else:
                yield self._source.problem(line, 'no "ts", and no other line has a time')
        yield from (ReadNote(f"{name}:{line}: {note}") for note, line in self._notes.items())
        yield from (ReadNote(f"{name}: {note}") for note in self._times.notes)

    def _column(self, name: str) -> Iterator[object]:
        """Yield a field of every message, in a pass of its own over the file."""
        for row in self._rows():
            if isinstance(row, tuple):
                for fields in unwrap_messages(row[1]) or [row[1]]:
                    yield _split_fields(fields)[0].get(name)

    @cached_property
    def _person(self) -> str | None:
        self.resumable = False  # a later line may name another speaker
        return person_among(label for label in self._column("role") if isinstance(label, str))

    def _title(self, fields: dict[str, Any], first: Message) -> list[Message]:
        """Return the title of a message's conversation, if it has not been returned before."""
        conversation = fields.conversation if isinstance(fields, Utterance) else None
        if not (conversation and conversation.title) or conversation in self._titled:
            return []
        self._titled.add(conversation)
        id = make_id("generic", "title", first.session, conversation.title)
        return [
            Message(
                first.ts, "System", "system", "meta", conversation.title, None, first.session, id,
                "generic", first.project, kind=TITLE,
            )
        ]  # fmt: skip

    def _message(self, line: int, fields: dict[str, Any], estimate: str) -> Message | None:
        """Build a row's message; None if no row has had a time yet. Raises ValueError."""
        names = match_columns(tuple(fields))
        if "date" in names:  # people write the date only on a day's first row
            self._day = fields[names["date"]] or self._day
        mapped, extra = _split_fields(fields, self._day)
        if mapped.get("text") is None:
            raise ValueError('no "text"')
        if not isinstance(mapped.get("role"), str) or not mapped["role"].strip():
            raise ValueError('no "role"')
        role_name = normalize_name(mapped["role"])
        role = role_of(role_name) or ("user" if role_name == self._person else None)
        if role is None:
            raise ValueError(
                f"the role {quote_value(mapped['role'])} is not user, assistant or system"
            )
        if role_name not in ROLES and role == "user":
            self._notes.setdefault(f"{quote_value(mapped['role'])} was taken to be you", line)
        conversation = fields.conversation.id if isinstance(fields, Utterance) else None
        if estimate:
            # The estimate changes when the file is saved again, so it is no part of the id.
            mapped |= {"ts": "", "session": mapped.get("session") or conversation}
            extra["time_estimated"] = True
        elif mapped.get("ts") in (None, ""):
            if self._previous_time is None:
                return None
            mapped["ts"] = self._previous_time
            self._notes.setdefault("lines without a time were given their neighbour's", line)
        try:
            ts = estimate or self._times.stamp(mapped["ts"], zone_in_name(names.get("ts", "")))
        except ValueError:
            self.resumable = False
            raise
        self._previous_time = None if estimate else mapped["ts"]
        text = mapped["text"] = _text(mapped["text"])
        if not text.isascii() and any("\udc80" <= character <= "\udcff" for character in set(text)):
            self._notes.setdefault(
                "bytes that are not UTF-8 were kept; --encoding names a code page", line
            )
        type: Any = str(mapped.get("type")).strip().lower()
        if type not in ("text", "action", "meta"):
            if mapped.get("type") not in (None, ""):
                extra["type"] = mapped["type"]
            type = "action" if role_name in ("tool", "function") else "text"
        actor, model, session, project = (
            None if mapped.get(name) in (None, "") else render(mapped[name])
            for name in ("actor", "model", "session", "project")
        )
        actor = actor or (role.title() if role_name in ROLES else mapped["role"].strip())
        source = "lossless-memory" if fields.keys() == _LOSSLESS_MEMORY else "generic"
        id, twin = self._ids(mapped, extra.get("id"))
        # A real repeat names its twin as parent, or it would pass for that row saved again.
        alike = ts[: len("2026-01-31T12:00")], text
        twin, self._recent[alike] = twin or self._recent.get(alike), id
        if len(self._recent) > _ROWS_REMEMBERED:
            self._recent = dict(list(self._recent.items())[-_ROWS_REMEMBERED // 2 :])
        return Message(
            ts, actor, role, type, text, model, session or conversation, id, source, project,
            parent=twin, extra=extra or None,
        )  # fmt: skip

    def _ids(self, mapped: dict[str, Any], own: object) -> tuple[str, str | None]:
        """Return a row's id, and that of the last identical row if there is one."""

        def id(count: int) -> str:
            if own in (None, ""):
                return written_id(mapped, count)
            # Many files use row numbers as ids, so the id alone is not unique.
            return make_id(
                "generic", own, mapped.get("session") or "", mapped["ts"], mapped["role"], count
            )

        first = id(0)
        before = self._identical[first]
        self._identical[first] += 1
        return (id(before), id(before - 1)) if before else (first, None)


def _own_record(fields: dict[str, Any]) -> Message | None:
    """Return the row as an archive record, if it is a valid one."""
    if not (fields.get("id") and "source" in fields):
        return None
    try:
        try:
            record = msgspec.convert(fields, Message)
        except msgspec.ValidationError:
            record = from_fields(fields)
        if utc_stamp(record.ts) != record.ts:
            record = msgspec.structs.replace(record, ts=utc_stamp(record.ts))
        if record.placed is not None:
            utc_stamp(record.placed)
    except ValueError:
        return None
    return record if record.id == fields["id"] and abs(record.seq or 0) < 1 << 62 else None


def _split_fields(
    fields: dict[str, Any], last_day: object = None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split a row into the known fields, under lmem's names, and the extra ones."""
    names = {n: w for n, w in match_columns(tuple(fields)).items() if n not in _PAIRED}
    mapped = {name: fields[written] for name, written in names.items()}
    if "date" in mapped and (day := mapped.pop("date") or (mapped["ts"] and last_day)):
        whole = len(str(mapped["ts"])) > len("12:00:00.000000 PM") or str(day) in str(mapped["ts"])
        mapped["ts"] = mapped["ts"] if whole else f"{day} {mapped['ts'] or ''}".strip()
    used = names.values()
    return mapped, {
        name: value for name, value in fields.items() if name not in used and value != ""
    }


def _text(value: object) -> str:
    """Return content as text, joining the list of blocks that chat APIs use."""
    if not isinstance(value, list):
        return render(value)
    return "\n".join(
        render(
            block["text"] if isinstance(block, dict) and block.keys() == {"type", "text"} else block
        )
        for block in value
    )


def _check_nesting(fields: dict[str, Any]) -> None:
    level: list[Any] = [fields]
    for _ in range(_MAX_NESTING):
        level = [
            item
            for outer in level
            for item in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(item, dict | list)
        ]
        if not level:
            return
    raise ValueError(f"nested deeper than the limit of {_MAX_NESTING} levels")
