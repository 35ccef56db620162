"""One module per source, which writes a made-up session for test_contract.py.

A module is named as its source's package. Each function whose name starts with `write` takes
`(home, turns)`, writes the whole session as the assistant would, and returns its file or folder.
It is called again with other turns. A module may set `PROMPTS_ONLY` and `ESTIMATED_TIMES`, to
True or to the names of the writers that they apply to.
"""

import json
from contextlib import closing
from datetime import UTC, datetime
from typing import NamedTuple

import apsw

from tests.sources.logs import save

__all__ = ["PROJECT", "Turn", "database", "save"]

PROJECT = "/srv/shop"
_START = 1772359200


class Turn(NamedTuple):
    """A prompt and its reply. Turns are a minute apart, and an `offset` is in seconds."""

    number: int
    prompt: str
    reply: str

    def seconds(self, offset=0):
        return _START + 60 * self.number + offset

    def ms(self, offset=0):
        return 1000 * self.seconds(offset)

    def iso(self, offset=0):
        return datetime.fromtimestamp(self.seconds(offset), UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")


def database(path, schema, tables):
    """Create a database if needed, and replace these tables' rows. Containers become JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    is_new = not path.exists()
    with closing(apsw.Connection(str(path))) as connection:
        if is_new:
            connection.execute(schema).fetchall()
        with connection:
            for table, rows in tables.items():
                connection.execute(f"DELETE FROM {table}")
                for row in rows:
                    cells = [json.dumps(c) if isinstance(c, dict | list) else c for c in row]
                    marks = ", ".join("?" * len(cells))
                    connection.execute(f"INSERT INTO {table} VALUES ({marks})", cells)
    return path
