"""The `days` table: how much of each day file is indexed."""

from typing import Any

import apsw
import msgspec

from indexing.index.catalog import MessageCatalog

DAY_COLUMNS = "day, size, mtime, lines, crc"


class DayState(msgspec.Struct, frozen=True):
    """The indexed prefix of a day file. `mtime` is 0 while the file is only partly indexed."""

    size: int = 0
    mtime: int = 0
    lines: int = 0
    crc: int = 0

    @property
    def stamp(self) -> tuple[int, int]:
        """The (size, mtime) that the file has if it is unchanged."""
        return self.size, self.mtime


def indexed_stamps(catalog: MessageCatalog) -> dict[int, tuple[int, int]]:
    """Return each indexed day's (size, mtime), to compare with `DayFiles.stamps`."""
    rows: list[Any] = catalog.db.execute("SELECT day, size, mtime FROM days").fetchall()
    return {day: (size, mtime) for day, size, mtime in rows}


def read_day_states(catalog: MessageCatalog, *, validate: bool = True) -> dict[int, DayState]:
    """Return the state of each indexed day. With `validate`, garbled rows count as corruption."""
    rows: list[Any] = catalog.db.execute(f"SELECT {DAY_COLUMNS} FROM days").fetchall()
    if validate and not all(isinstance(value, int) for row in rows for value in row):
        raise apsw.CorruptError("the index's list of days is garbled")
    return {day: DayState(size, mtime, lines, crc) for day, size, mtime, lines, crc in rows}
