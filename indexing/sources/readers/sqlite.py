"""Read-only access to another program's SQLite database."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from indexing.sources.spec import DatabaseSchema

_BUSY_TIMEOUT_MS = 5000


@contextmanager
def open_database(path: str) -> Iterator[apsw.Connection]:
    """Open a read transaction, creating no file. Raises OSError for any SQLite error within."""
    resolved = Path(path).resolve()
    # No write-ahead log means that no program has it open, and `mode=ro` would create one.
    mode = "mode=ro" if os.path.exists(f"{resolved}-wal") else "immutable=1"
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    try:
        with closing(apsw.Connection(f"{resolved.as_uri()}?{mode}", flags=flags)) as connection:
            connection.set_busy_timeout(_BUSY_TIMEOUT_MS)
            connection.execute("BEGIN")
            yield connection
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
