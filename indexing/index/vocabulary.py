"""Look up which words a full-text table contains, by seeking and never by scanning."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

import apsw

from indexing.index.catalog import MessageCatalog


class Vocabulary:
    """The sorted words of one full-text table."""

    def __init__(self, db: apsw.Connection, table: str) -> None:
        # The `instance` view yields a term at once; the `row` view first counts its messages.
        db.execute(
            f"CREATE VIRTUAL TABLE IF NOT EXISTS temp.{table}_terms "
            f"USING fts5vocab(main, {table}, instance)"
        )
        self._db = db
        self._seek = f"SELECT term FROM temp.{table}_terms WHERE term >= ? LIMIT 1"

    def among(self, candidates: Iterable[str]) -> list[str]:
        """Return the candidates that occur. Each seek also rules out those it skips."""
        wanted, found, position = sorted(candidates), [], 0
        while position < len(wanted) and (word := self._first_from(wanted[position])):
            position = bisect_left(wanted, word, position)
            if wanted[position : position + 1] == [word]:
                found.append(word)
                position += 1
        return found

    def starting(self, prefix: str) -> Iterator[str]:
        """Yield the words that start with a prefix, in order."""
        word = self._first_from(prefix)
        while word and word.startswith(prefix):
            yield word
            word = self._first_from(word + "\x01")

    def _first_from(self, word: str) -> str | None:
        found: str | None = self._db.execute(self._seek, (word,)).get
        return found


def vocabulary_of(catalog: MessageCatalog, table: str) -> Vocabulary:
    """Return the words of one of a catalog's full-text tables."""
    return Vocabulary(catalog.db, table)
