"""Read the changed sessions of a database that keeps sessions and messages in tables."""

from base64 import b64encode
from collections import deque
from collections.abc import Callable, Iterator
from datetime import UTC
from typing import Any

import apsw

from indexing.message import make_id
from indexing.records import loads
from indexing.sources.builder import MessageBuilder
from indexing.sources.events import ReadProblem, SourceCursor, SourceEvent
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.json_values import utc_stamp
from indexing.sources.readers.sqlite import encode_rows, open_database, read_schema


class SessionTables:
    """Selects only the columns that a reader names, and tolerates those that a version lacks."""

    def __init__(self, source: SourceInput, connection: apsw.Connection) -> None:
        self.source = source
        self.selected: dict[tuple[str, Any], dict[str, Any]] | None = None
        """If set, it collects each row that is read, by table and row id."""
        self._connection = connection
        self._schema = read_schema(connection)

    def rows(
        self,
        table: str,
        columns: str,
        where: str | None = None,
        value: Any = None,
        order: str = "",
    ) -> list[dict[str, Any]]:
        """Return the rows in which the column `where` has `value`. Names are space-separated."""
        present = self._schema.get(table, ())
        names = [name for name in columns.split() if name in present]
        if not names or (where and where not in present):
            return []
        # Text is read as bytes, since it need not be valid UTF-8.
        cells = ", ".join(
            f"""typeof("{n}") = 'text', iif(typeof("{n}") = 'text', CAST("{n}" AS BLOB), "{n}")"""
            for n in names
        )
        keys = ", ".join([*(f'"{name}"' for name in order.split() if name in present), "rowid"])
        condition = f'WHERE "{where}" = ?' if where else ""
        sql = f'SELECT rowid, {cells} FROM "{table}" {condition} ORDER BY {keys}'
        found = {
            (table, row[0]): dict(zip(names, map(_cell, row[1::2], row[2::2]), strict=True))
            for row in self._connection.execute(sql, (value,) if where else ())
        }
        if self.selected is not None:
            self.selected |= found
        return list(found.values())

    def row(self, table: str, columns: str, where: str, value: Any) -> dict[str, Any]:
        """Return the first matching row, or an empty one."""
        return next(iter(self.rows(table, columns, where, value)), {})

    def summaries(self, table: str, column: str, growing: str | None = None) -> dict[Any, Any]:
        """Return, by session, numbers that change with its rows. No content is read.

        `growing` names a column that is updated in place.
        """
        present = self._schema.get(table, ())
        if column not in present:
            return {}
        size = f'total(octet_length("{growing}"))' if growing in present else "0"
        sql = f'SELECT "{column}", count(*), max(rowid), {size} FROM "{table}" GROUP BY 1'
        return {id: rest for id, *rest in self._connection.execute(sql) if id is not None}

    def set_time(self, builder: MessageBuilder, value: object) -> list[ReadProblem]:
        """Set the builder's time. With no valid time so far, the file's is used."""
        problems = builder.set_time(value, self.source, None)
        builder.ts = builder.ts or utc_stamp(int(self.source.modified()))
        return problems


def read_changed_sessions(
    source: SourceInput,
    summaries: Callable[[SessionTables], dict[Any, Any]],
    session: Callable[[SessionTables, Any], Iterator[SourceEvent]],
) -> Iterator[SourceEvent]:
    """Yield the events of each session whose summary differs from the one in the cursor."""
    if not source.is_database():
        if source.head_text():
            yield source.problem(None, "not an SQLite database")
        return
    known, fingerprints = set((source.cursor or b"").split()), []
    with open_database(source.name) as connection:
        tables = SessionTables(source, connection)
        for id, summary in summaries(tables).items():
            fingerprints.append(make_id(id, summary)[:12].encode())
            if fingerprints[-1] not in known:
                yield from session(tables, id)
    yield SourceCursor(b" ".join(fingerprints))


def dump_session(
    path: str, id: str, session: Callable[[SessionTables, Any], Iterator[SourceEvent]]
) -> bytes:
    """Return the rows and columns that a session is read from, in the form of `dump_rows`."""
    with open_database(path) as connection:
        tables = SessionTables(SourceInput(path, UTC), connection)
        tables.selected = {}
        deque(session(tables, id), maxlen=0)
    return encode_rows(
        (table, {name: _stored(cell) for name, cell in row.items()})
        for (table, _), row in tables.selected.items()
    )


def json_cell(value: object) -> Any:
    """Return the JSON in a cell, or the cell as text if it holds none."""
    if not isinstance(value, str | bytes):
        return value
    data = value if isinstance(value, bytes) else value.encode("utf-8", "surrogateescape")
    try:
        return loads(data)
    except ValueError:
        return data.decode("utf-8", "surrogateescape")


def _cell(is_text: Any, value: Any) -> Any:
    return value.decode("utf-8", "surrogateescape") if is_text else value


def _stored(cell: Any) -> Any:
    """Return a cell as JSON. A blob of UTF-8 stays readable, so that `forget` can reach it."""
    try:
        return {"blob": cell.decode()} if isinstance(cell, bytes) else cell
    except UnicodeDecodeError:
        return {"base64": b64encode(cell).decode()}
