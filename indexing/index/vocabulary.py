"""Which words the archive holds, read from the word index by seeking, never by scanning."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

import apsw


class Vocabulary:
    def __init__(self, db: apsw.Connection, table: str) -> None:
        # The `instance` view yields a term at once; the `row` view first counts its messages.
        db.execute(
            f"CREATE VIRTUAL TABLE IF NOT EXISTS temp.{table}_terms "
            f"USING fts5vocab(main, {table}, instance)"
        )
        self._db = db
        self._seek = f"SELECT term FROM temp.{table}_terms WHERE term >= ? LIMIT 1"

    def among(self, candidates: Iterable[str]) -> list[str]:
        """The candidates that occur. Each seek also rules out those it passes over."""
        wanted, found, place = sorted(candidates), [], 0
        while place < len(wanted) and (word := self._first_from(wanted[place])):
            place = bisect_left(wanted, word, place)
            if wanted[place : place + 1] == [word]:
                found.append(word)
                place += 1
        return found

    def starting(self, prefix: str) -> Iterator[str]:
        word = self._first_from(prefix)
        while word and word.startswith(prefix):
            yield word
            word = self._first_from(word + "\x01")

    def _first_from(self, word: str) -> str | None:
        found: str | None = self._db.execute(self._seek, (word,)).get
        return found
