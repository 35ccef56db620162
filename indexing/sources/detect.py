"""Detect which source a file or folder belongs to, and read it with that source's reader."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, tzinfo
from importlib import import_module
from itertools import islice
from typing import TypeVar

import msgspec

from indexing.message import Message
from indexing.sources import formats
from indexing.sources.builder import is_unknown
from indexing.sources.events import ReadNote, ReadProblem, SourceEvent
from indexing.sources.inputs import SQLITE_MAGIC, SourceInput, in_encoding
from indexing.sources.readers import json_documents
from indexing.sources.readers.file_shape import FileShape, samples, shape_of
from indexing.sources.readers.json_lines import JsonLinesReader
from indexing.sources.readers.json_values import quote_value, utc_stamp
from indexing.sources.registry import specs
from indexing.sources.spec import Confidence, JsonObject, SourceSpec

Evidence = TypeVar("Evidence")
RunReader = Callable[[SourceSpec, SourceInput], Iterator[SourceEvent]]

_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
# How many more JSON objects are rated when several sources recognise the first.
_TIE_BREAK_SAMPLES = 20
_TRIAL_EVENTS = 1000


def read(
    path: str,
    *,
    format: str | None,
    zone: tzinfo,
    cursor: bytes | None = None,
    day_first: bool | None = None,
    encoding: str | None = None,
    run: RunReader | None = None,
) -> Iterator[SourceEvent]:
    """Yield the events of a file or folder after `cursor`, detecting the format unless it is given.

    Bad input yields a `ReadProblem`, and the rest is still read. `run` is called in place of
    `run_reader` for each input whose source is known, such as each log in a zip.
    """
    run = run or run_reader
    source = SourceInput(path, zone, cursor, day_first)
    forced = None if format is None else specs().get(format)
    try:
        if format is not None and forced is None:
            yield source.problem(None, f"no format {format!r}; there are {', '.join(specs())}")
        elif os.path.isdir(path):
            yield from _read_folder(source, forced, run)
        elif (magic := _magic(path)).startswith(_ZIP_MAGIC):
            from indexing.sources.readers import zips

            yield from zips.read(
                source, lambda member: _read_zip_member(in_encoding(member, encoding), forced, run)
            )
        elif magic == SQLITE_MAGIC:
            yield from _read_database(source, forced, run)
        elif magic:
            source = in_encoding(source, encoding)
            spec = forced or _detect_file(source)
            if spec and not (forced or cursor) and _only_resembles(spec, source):
                yield _resemblance(spec, source)
            else:
                yield from _read_file(spec, source, run) if spec else _explain_refusal(source)
    except (OSError, UnicodeError) as error:
        yield source.problem(None, getattr(error, "strerror", None) or error)


def detect_source(path: str) -> SourceSpec | None:
    """Return the source that a file's content belongs to, or None if that cannot be told."""
    try:
        return _detect_file(SourceInput(path, UTC)) if os.path.isfile(path) else None
    except (OSError, UnicodeError):
        return None


def recognises(spec: SourceSpec, path: str) -> bool:
    """Return True if a source takes a JSON file for its own, without asking the other sources."""
    source, sniff = SourceInput(path, UTC), spec.sniff_json
    try:
        found = samples(source, shape_of(source)) if os.path.isfile(path) else ()
        return sniff is not None and any(sniff(fields) >= Confidence.LIKELY for fields in found)
    except (OSError, UnicodeError):
        return False


def is_unrelated_json(path: str) -> bool:
    """Return True for valid JSON that no source recognises, such as a settings file."""
    source = SourceInput(path, UTC)
    try:
        return not _detect_file(source) and not _first_json_error(source)
    except (OSError, UnicodeError):
        return False


def _magic(path: str) -> bytes:
    with open(path, "rb", 0) as file:
        return file.read(len(SQLITE_MAGIC))


def run_reader(spec: SourceSpec, source: SourceInput) -> Iterator[SourceEvent]:
    """Return the events that a source's reader yields for an input."""
    if not spec.reader.startswith(formats.__name__):
        return _run_plugin(spec, source)
    events: Iterator[SourceEvent] = import_module(spec.reader).read(source)
    return events


def _run_plugin(spec: SourceSpec, source: SourceInput) -> Iterator[SourceEvent]:
    """Yield a plug-in's events, checked. Any failure becomes one that costs only this file."""
    try:
        for event in import_module(spec.reader).read(source):
            if isinstance(event, Message):
                # The constructor checks no types, and the archive keeps what it is given.
                msgspec.convert(msgspec.structs.asdict(event), Message)
                if not event.id or event.source != spec.name or utc_stamp(event.ts) != event.ts:
                    raise ValueError("a message needs an id, the spec's name and a time in UTC")
            elif not isinstance(event, SourceEvent):
                raise TypeError(f"a reader cannot yield a {type(event).__name__}")
            yield event
    except (Exception, SystemExit) as error:
        yield ReadNote(f"The source plug-in {spec.name} failed: {type(error).__name__}: {error}")
        raise ValueError(spec.name) from error


def _read_file(spec: SourceSpec, source: SourceInput, run: RunReader) -> Iterator[SourceEvent]:
    """Read a file. A table or text in Windows-1252 is converted first, and so is its original."""
    if spec.assistant is None and shape_of(source) is FileShape.OTHER:
        from indexing.sources.readers.code_pages import choose_encoding

        chosen = choose_encoding(source)
        if not isinstance(chosen, ReadProblem) and (note := chosen[1]):
            source = msgspec.structs.replace(source, encoding=chosen[0])
            yield note
    yield from run(spec, source)


def _read_folder(
    source: SourceInput, forced: SourceSpec | None, run: RunReader
) -> Iterator[SourceEvent]:
    os.scandir(source.name).close()  # raises if the folder is not readable
    spec = forced or _most_confident(lambda spec: spec.sniff_folder, [source.name], source)
    if spec and spec.sniff_folder:
        yield from run(spec, source)
    else:
        yield source.problem(None, "a folder, not a file")


def _read_database(
    source: SourceInput, forced: SourceSpec | None, run: RunReader
) -> Iterator[SourceEvent]:
    from indexing.sources.readers.sqlite import open_database, read_schema

    if forced and not forced.sniff_database:
        yield source.problem(None, f"an SQLite database, which is not a {forced.name} file")
    elif forced:
        yield from run(forced, source)
    else:
        with open_database(source.name) as connection:
            schema = read_schema(connection)
        if spec := _most_confident(lambda spec: spec.sniff_database, [schema], source):
            yield from run(spec, source)
        else:
            tables = f" (its tables: {quote_value(', '.join(schema))})" if schema else ""
            reason = f"unknown format: an SQLite database of no known assistant{tables}"
            yield source.problem(None, reason)


def _read_zip_member(
    member: SourceInput, forced: SourceSpec | None, run: RunReader
) -> Iterator[SourceEvent]:
    """Read one file of a zip. Exports hold unrelated files too, which are skipped if valid."""
    if detected := _detect_file(member):
        if not forced and _only_resembles(detected, member):
            yield _resemblance(detected, member)
        else:
            yield from _read_file(forced or detected, member, run)
    elif error := _first_json_error(member):
        yield error
    else:
        yield ReadNote(f"{member.name}: left out: it holds no conversation in a known format")


def _only_resembles(spec: SourceSpec, source: SourceInput) -> bool:
    """Return True if a file has a source's keys, but its reader understands none of the lines.

    A file in the assistant's own folder, or a copy of that, is the assistant's whatever it holds.
    """
    parts = os.path.abspath(source.name).replace(os.sep, "/").split("/")
    if spec.assistant is None or spec.home_name in parts:
        return False
    unknown = 0
    # A reader's failure is reported when the file is read in earnest.
    with suppress(Exception):
        for event in islice(run_reader(spec, source), _TRIAL_EVENTS):
            if isinstance(event, Message):
                if not is_unknown(event.role, event.type, event.kind):
                    return False
                unknown += 1
        return unknown > 1
    return False


def _resemblance(spec: SourceSpec, source: SourceInput) -> ReadProblem:
    reason = f"unknown format: it resembles {spec.name}, but holds no message in that form"
    return source.problem(None, f"{reason} (--format {spec.name} keeps its lines as they are)")


def _detect_file(source: SourceInput) -> SourceSpec | None:
    shape = shape_of(source)
    if shape is FileShape.OTHER:
        return _most_confident(lambda spec: spec.sniff_text, [source.head_text()], source)
    objects: Iterator[JsonObject] = samples(source, shape)
    return _most_confident(lambda spec: spec.sniff_json, objects, source)


def _most_confident(
    sniffer_of: Callable[[SourceSpec], Callable[[Evidence], Confidence] | None],
    evidence: Iterable[Evidence],
    source: SourceInput,
) -> SourceSpec | None:
    """Return the source that rates the evidence highest; of equals, the first in the registry.

    Only sources that recognise the first recognised item compete, so one stray line further down
    cannot hand a file to another source.
    """
    path = os.path.abspath(source.name)
    owners = [spec for spec in specs().values() if spec.owns_path and spec.owns_path(path)]
    rivals = owners + [spec for spec in specs().values() if not spec.owns_path]
    sniffers = {spec.name: sniff for spec in rivals if (sniff := sniffer_of(spec))}
    items = iter(evidence)
    for first in items:
        if ratings := {
            name: rating for name, sniff in sniffers.items() if (rating := sniff(first))
        }:
            break
    else:
        return None
    if len(ratings) > 1 and Confidence.CERTAIN not in ratings.values():
        for item in islice(items, _TIE_BREAK_SAMPLES):
            ratings = {name: max(best, sniffers[name](item)) for name, best in ratings.items()}
    return specs()[max(ratings, key=ratings.__getitem__)]


def _first_json_error(source: SourceInput) -> ReadProblem | ReadNote | None:
    """Return the reason why a file that starts like JSON holds no readable object, if so."""
    shape = shape_of(source)
    if next(samples(source, shape), None) is not None:
        return None
    if shape is FileShape.DOCUMENT:
        pieces = json_documents.objects(source)
        return next((piece for piece in pieces if isinstance(piece, ReadProblem)), None)
    if shape is FileShape.LINES:
        with source.open() as file:
            lines = JsonLinesReader(source, file)
            for event in lines.objects():
                if isinstance(event, ReadNote) and source.name.lower().endswith(".json"):
                    return lines.problem("not valid JSON: damaged or cut short")
                if not isinstance(event, dict):
                    return event
            return next((e for e in lines.finish(None) if isinstance(e, ReadProblem)), None)
    return None


def _explain_refusal(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the reason why no source recognises a file."""
    shape = shape_of(source)
    first = next(samples(source, shape), None)
    if error := _first_json_error(source):
        yield error
    elif first is not None and "data_files" in first:
        yield source.problem(None, "a list of links: download the conversations zip that it names")
    elif first is not None or shape is FileShape.OTHER:
        expected = "an assistant's log or export, nor JSON, CSV or text with roles and messages"
        fields = f" (its fields: {quote_value(', '.join(first))})" if first else ""
        yield source.problem(None, f"unknown format: not {expected}{fields}")
