"""Read-only access to another program's SQLite database, and copies of a session's rows."""

import os
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import apsw

from indexing.records import dumps, loads
from indexing.sources.spec import DatabaseSchema

_BUSY_TIMEOUT_MS = 5000
_open_transaction: ContextVar[tuple[str, apsw.Connection] | None] = ContextVar(
    "open_transaction", default=None
)


@contextmanager
def open_database(path: str) -> Iterator[apsw.Connection]:
    """Open a read transaction, creating no file. Raises OSError for any SQLite error within.

    A nested call for the same path joins the transaction, and so sees the same rows.
    """
    outer = _open_transaction.get()
    if outer and outer[0] == path:
        try:
            yield outer[1]
        except apsw.Error as error:
            raise OSError(f"cannot read the database: {error}") from None
        return
    resolved = Path(path).resolve()
    # No write-ahead log means that no program has it open, and `mode=ro` would create one.
    mode = "mode=ro" if os.path.exists(f"{resolved}-wal") else "immutable=1"
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    try:
        with closing(apsw.Connection(f"{resolved.as_uri()}?{mode}", flags=flags)) as connection:
            connection.set_busy_timeout(_BUSY_TIMEOUT_MS)
            connection.execute("BEGIN")
            _open_transaction.set((path, connection))
            try:
                yield connection
            finally:
                _open_transaction.set(outer)
    except apsw.Error as error:
        raise OSError(f"cannot read the database: {error}") from None


def read_schema(connection: apsw.Connection) -> DatabaseSchema:
    """Return each table's column names, without reading any of its rows."""
    # Virtual tables (root page 0) are left out, since they may need an extension that we lack.
    tables = connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage")
    columns = "SELECT name FROM pragma_table_info(?)"
    return {
        str(table): {str(name) for (name,) in connection.execute(columns, (table,))}
        for (table,) in tables.fetchall()
    }


def dump_rows(path: str, tables: Mapping[str, str], key: str) -> bytes:
    """Return, as JSON Lines, the rows of each table whose given column equals `key`."""
    rows = []
    with open_database(path) as connection:
        for table, key_column in tables.items():
            listed = connection.execute("SELECT name FROM pragma_table_info(?)", (table,))
            names = [str(name) for (name,) in listed]
            if key_column not in names:
                continue
            # Text is read as bytes, since it need not be valid UTF-8.
            columns = ", ".join(
                f"typeof({name}), iif(typeof({name}) = 'text', CAST({name} AS BLOB), {name})"
                for name in map(_quoted, names)
            )
            sql = f"SELECT {columns} FROM {_quoted(table)} WHERE {_quoted(key_column)} = ?"
            for row in connection.execute(sql, (key,)):
                values = map(_encode_value, row[::2], row[1::2])
                rows.append((table, dict(zip(names, values, strict=True))))
    return encode_rows(rows)


def encode_rows(rows: Iterable[tuple[str, Mapping[str, Any]]]) -> bytes:
    """Return (table, row) pairs as the JSON Lines that `load_rows` reads."""
    return b"".join(dumps({"table": table, "row": row}) + b"\n" for table, row in rows)


def has_session(path: str, tables: Mapping[str, str], key: str) -> bool:
    """Return True if any of the tables has a row whose given column equals `key`."""
    with open_database(path) as connection:
        schema = read_schema(connection)
        return any(
            connection.execute(
                f"SELECT 1 FROM {_quoted(table)} WHERE {_quoted(column)} = ? LIMIT 1", (key,)
            ).get
            for table, column in tables.items()
            if column in schema.get(table, ())
        )


def load_rows(path: str, dumped: bytes) -> None:
    """Create a database from the output of `dump_rows`, skipping lines that are not rows."""
    with closing(apsw.Connection(path)) as connection:
        connection.execute("PRAGMA journal_mode = off; PRAGMA synchronous = off").fetchall()
        connection.execute("BEGIN; PRAGMA user_version = 1")
        for line in dumped.split(b"\n"):
            try:
                fields = loads(line)
                table, row = _quoted(fields["table"]), fields["row"]
                names = ", ".join(map(_quoted, row))
                marks = (("CAST(? AS TEXT)" if isinstance(v, str) else "?") for v in row.values())
                connection.execute(f"CREATE TABLE IF NOT EXISTS {table} ({names})")
                sql = f"INSERT INTO {table} ({names}) VALUES ({', '.join(marks)})"
                connection.execute(sql, [_decode_value(value) for value in row.values()])
            except (ValueError, LookupError, TypeError, AttributeError, apsw.SQLError):
                continue
        connection.execute("COMMIT")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _encode_value(type: Any, value: Any) -> Any:
    """Return a cell as JSON. A blob of UTF-8 stays readable, so that `forget` can reach it."""
    if type == "text":
        return value.decode("utf-8", "surrogateescape")
    if type != "blob":
        return value
    try:
        return {"blob": value.decode()}
    except UnicodeDecodeError:
        return {"base64": b64encode(value).decode()}


def _decode_value(value: Any) -> Any:
    if isinstance(value, dict):
        return value["blob"].encode() if "blob" in value else b64decode(value["base64"])
    return value.encode("utf-8", "surrogateescape") if isinstance(value, str) else value
