"""Load OpenCode sessions from its database, the folders of earlier versions, or an export."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import apsw
import msgspec

from indexing.message import make_id
from indexing.sources.events import ReadProblem, SourceCursor
from indexing.sources.formats.opencode import SESSION_TABLES
from indexing.sources.inputs import SQLITE_MAGIC, SourceInput, children, side_file
from indexing.sources.readers import json_documents
from indexing.sources.readers.json_lines import parse_object
from indexing.sources.readers.json_values import as_list, as_object, render
from indexing.sources.readers.sqlite import open_database, read_schema

Fields = dict[str, Any]
OpenCodeMessage = tuple[Fields, list[Any]]
"""A message and its parts."""


class OpenCodeSession(msgspec.Struct, frozen=True):
    """A session's metadata and messages, in the same shape for every store."""

    info: Fields
    messages: Iterable[OpenCodeMessage | ReadProblem]


def sessions(source: SourceInput) -> Iterator[OpenCodeSession | ReadProblem | SourceCursor]:
    """Yield the sessions of whichever store the input is."""
    if os.path.isdir(source.name):
        yield _stored_session(source)
        return
    with source.open() as file:
        is_database = file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC
    yield from _database(source) if is_database else _exported(source)


def _exported(source: SourceInput) -> Iterator[OpenCodeSession | ReadProblem]:
    for piece in json_documents.objects(source):
        if isinstance(piece, ReadProblem):
            yield piece
        elif "messages" not in (export := piece[1]):
            yield source.problem(piece[0], 'not an OpenCode session: no "messages"')
        else:
            yield OpenCodeSession(
                as_object(export.get("info")), map(_exported_turn, as_list(export["messages"]))
            )


def _exported_turn(message: object) -> OpenCodeMessage:
    fields = message if isinstance(message, dict) else {"value": message}
    return as_object(fields.get("info")) or fields, as_list(fields.get("parts"))


def _stored_session(source: SourceInput) -> OpenCodeSession:
    """Load `storage/message/<session>`, with its parts and metadata from the sibling folders."""
    folder = Path(source.name).absolute()
    storage = folder.parent.parent
    if folder.parent.name != "message":
        return OpenCodeSession({}, [source.problem(None, "a folder, not a file")])
    described = (project / f"{folder.name}.json" for project in children(storage / "session"))
    info, problems = _files(Path(str(path)) for path in described if path.is_file())
    messages, unread = _files(folder.glob("*.json"))
    messages.sort(
        key=lambda message: render(as_object(message.get("time")).get("created")).zfill(20)
    )

    def turns() -> Iterator[OpenCodeMessage | ReadProblem]:
        yield from problems + unread
        for message in messages:
            parts, part_problems = _files((storage / "part" / message["id"]).glob("*.json"))
            yield from part_problems
            yield message, parts

    return OpenCodeSession(info[0] if info else {"id": folder.name}, turns())


def _files(paths: Iterable[Path]) -> tuple[list[Fields], list[ReadProblem]]:
    """Parse JSON files, taking each one's id from its name."""
    found, problems = [], []
    for path in sorted(paths):
        try:
            if (data := side_file(path.parent, path.name)) is None:
                raise OSError("cannot be read")
            found.append(parse_object(data) | {"id": path.stem})
        except (OSError, ValueError) as error:
            problems.append(ReadProblem(str(path), None, str(error)))
    return found, problems


def _database(source: SourceInput) -> Iterator[OpenCodeSession | ReadProblem | SourceCursor]:
    with open_database(source.name) as connection:
        yield from _Database(source, connection).sessions()


class _Database:
    """Reads only the session tables, because others hold credentials."""

    def __init__(self, source: SourceInput, connection: apsw.Connection) -> None:
        self.source = source
        self.connection = connection
        self.tables = set(read_schema(connection))

    def sessions(self) -> Iterator[OpenCodeSession | ReadProblem | SourceCursor]:
        """Yield the sessions changed since the cursor, which holds a fingerprint of each."""
        if self.tables.isdisjoint(SESSION_TABLES):
            yield self.source.problem(None, "unknown format: a database, but not OpenCode's")
            return
        described: dict[Any, Fields] = {}
        for table in SESSION_TABLES:
            columns = "id, parent_id, directory, CAST(title AS BLOB), time_created"
            for id, parent, directory, title, created in self._rows(table, columns):
                described[id] = {
                    "parentID": parent,
                    "directory": directory,
                    "title": title and title.decode("utf-8", "surrogateescape"),
                    "time": {"created": created},
                }
        changes: dict[Any, list[Any]] = {}
        for table in ("message", "part", "session_message"):
            columns = "session_id, count(*), total(time_updated)"
            for id, *summary in self._rows(table, columns, "GROUP BY session_id"):
                changes.setdefault(id, []).append(summary)
        known, fingerprints = set((self.source.cursor or b"").split()), []
        for id, summary in changes.items():
            info = described.get(id, {}) | {"id": id}
            fingerprints.append(make_id(info, summary)[:12].encode())
            if fingerprints[-1] not in known:
                # Read eagerly, so that `open_database` catches any database error.
                yield OpenCodeSession(info, list(self._turns(id)))
        yield SourceCursor(b" ".join(fingerprints))

    def _turns(self, session: Any) -> Iterator[OpenCodeMessage | ReadProblem]:
        parts: dict[Any, list[Any]] = {}
        where = "WHERE session_id = ? ORDER BY"
        data = "CAST(data AS BLOB)"
        for id, message, blob in self._rows(
            "part", f"id, message_id, {data}", f"{where} id", session
        ):
            if isinstance(part := self._parse(id, blob), ReadProblem):
                yield part
            else:
                parts.setdefault(message, []).append(part)
        columns = f"id, time_created, {data}"
        rows = [
            *self._rows("message", f"NULL, {columns}", f"{where} time_created, id", session),
            *self._rows("session_message", f"type, {columns}", f"{where} seq", session),
        ]
        taken = set()
        for kind, id, created, blob in rows:
            # A migrated row repeats the old one, and holds less.
            if id in taken:
                continue
            taken.add(id)
            if isinstance(fields := self._parse(id, blob), ReadProblem):
                yield fields
                fields = {"role": "unknown"}
            given = {"id": id, "type": kind} if kind else {"id": id}
            yield {"time": {"created": created}} | fields | given, parts.pop(id, [])
        for id, orphans in parts.items():
            yield {"id": id, "role": "unknown"}, orphans

    def _rows(self, table: str, columns: str, rest: str = "", *values: Any) -> Iterable[Any]:
        if table not in self.tables:
            return ()
        return self.connection.execute(f"SELECT {columns} FROM {table} {rest}", values)

    def _parse(self, id: object, data: bytes | None) -> Fields | ReadProblem:
        try:
            return parse_object(data or b"")
        except ValueError as error:
            return self.source.problem(None, f"row {id}: {error}")
