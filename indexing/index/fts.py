"""Query one FTS5 table within a key range, at a cost that the caller bounds.

FTS5's own bm25() reads every match of every term to compute IDF. Here document frequency is
estimated from a term's newest matches, and only the rows asked for are scored.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import log
from typing import Any
from weakref import WeakSet

import apsw
import msgspec

from indexing.index.catalog import MessageCatalog, sql_int_list
from indexing.index.keys import FIRST_KEY, LAST_KEY, LINE_BITS, key_day
from indexing.index.terms import SearchTerm, quoted
from indexing.index.vocabulary import Vocabulary
from indexing.text.normalize import identifier_parts, is_hash

_FREQUENCY_SAMPLE = 1000
_MAX_COMPLETIONS = 24
_BM25_K1, _BM25_B = 1.2, 0.75
_INFLECTION_WEIGHT = 0.6  # what "budgets" counts for when "budget" was typed
_HAS_SCORE_FUNCTION: WeakSet[apsw.Connection] = WeakSet()


class KeyRange(msgspec.Struct, frozen=True):
    """An inclusive range of keys, and an SQL filter that only this package interprets."""

    low: int = FIRST_KEY
    high: int = LAST_KEY
    condition: str = "1"

    @property
    def is_filtered(self) -> bool:
        """True if each key needs a look-up in the catalog."""
        return self.condition != "1"

    def before(self, key: int) -> "KeyRange":
        """Return the part of the range below `key`."""
        return KeyRange(self.low, key - 1, self.condition)


class FtsTable:
    """One full-text table. It caches term look-ups, so create one per search."""

    def __init__(self, catalog: MessageCatalog, name: str) -> None:
        db = catalog.db
        self.name = name
        self.vocabulary = Vocabulary(db, name)
        self._db = db
        self._phrases: dict[SearchTerm, list[str]] = {}
        self._frequencies: dict[SearchTerm, float] = {}
        # FTS5 keeps its number of rows and of tokens in this record.
        totals = _varints(db.execute(f"SELECT block FROM {name}_data WHERE id = 1").get or b"")
        self.size, tokens = (*totals, 0, 0)[:2]
        self.mean_length = max(tokens / max(self.size, 1), 1)

    def phrases(self, term: SearchTerm) -> list[str]:
        """Return the FTS5 phrases that match a term; none for a word that never occurs."""
        if term not in self._phrases:
            self._phrases[term] = self._expand(term) if term.tokens else []
        return self._phrases[term]

    def any_of(self, terms: Sequence[SearchTerm]) -> str:
        """Return an expression for any of the terms. An empty expression matches nothing."""
        return " OR ".join(phrase for term in terms for phrase in self.phrases(term))

    def all_of(self, terms: Sequence[SearchTerm], without: Sequence[SearchTerm] = ()) -> str:
        """Return an expression for all of `terms` and none of `without`."""
        if not terms or not all(map(self.phrases, terms)):
            return ""
        wanted = " AND ".join(f"({self.any_of([term])})" for term in terms)
        unwanted = self.any_of(without)
        return f"({wanted}) NOT ({unwanted})" if unwanted else wanted

    def both(self, first: str, second: str) -> str:
        """Return an expression that matches where two expressions do."""
        return f"({first}) AND ({second})"

    def keys(self, expression: str, key_range: KeyRange, limit: int = -1) -> list[int]:
        """Return the keys of the newest matches, newest first."""
        if not expression:
            return []
        sql = f"SELECT t.rowid {self._source(key_range)} ORDER BY t.rowid DESC LIMIT {limit:d}"
        return [key for (key,) in self._db.execute(sql, (expression,))]

    def best_keys(self, expression: str, key_range: KeyRange, limit: int) -> list[int]:
        """Return the keys of the best matches by FTS5's own bm25(), however old they are."""
        order = f"ORDER BY bm25({self.name}), t.rowid DESC LIMIT {limit:d}"
        rows = self._db.execute(f"SELECT t.rowid {self._source(key_range)} {order}", (expression,))
        return [key for (key,) in rows]

    def count(self, expression: str, key_range: KeyRange, limit: int = -1) -> int:
        if not expression:
            return 0
        sql = f"SELECT count(*) FROM (SELECT 1 {self._source(key_range)} LIMIT {limit:d})"
        return int(self._db.execute(sql, (expression,)).get)

    def positions(self, expression: str, key_range: KeyRange) -> Iterator[tuple[int, int]]:
        """Yield (timeline time, key) for every match, in order."""
        if expression:
            sql = f"SELECT at, key {self._source(key_range, joined=True)} ORDER BY at, key"
            yield from self._db.execute(sql, (expression,))

    def scores(
        self,
        terms: Sequence[SearchTerm],
        expression: str,
        key_range: KeyRange,
        limit: int,
        among: Sequence[int] | None = None,
    ) -> dict[int, float]:
        """Return BM25 by key for the newest matches of an `all_of(terms)` expression."""
        if not expression:
            return {}
        groups, number = [], 0
        for term in terms:
            typed, phrases = quoted(term.tokens), self.phrases(term)
            shares = [1 if p.startswith(typed) else _INFLECTION_WEIGHT for p in phrases]
            weight = self.idf(term) if len(terms) > 1 else 1
            groups.append((weight, list(enumerate(shares, number))))
            number += len(phrases)
        fixed = _BM25_K1 * (1 - _BM25_B)
        per_token = _BM25_K1 * _BM25_B / self.mean_length

        # FTS5 never frees a registered function, so register one and pass it the weights.
        if self._db not in _HAS_SCORE_FUNCTION:
            self._db.register_fts5_function("score", _bm25)
            _HAS_SCORE_FUNCTION.add(self._db)
        # The plus makes it one scan, not a search for each key.
        only = "" if among is None else f"AND +t.rowid IN {sql_int_list(among)}"
        sql = f"""SELECT t.rowid, score({self.name}, ?) {self._source(key_range)} {only}
            ORDER BY t.rowid DESC LIMIT {limit:d}"""
        weights = apsw.pyobject((groups, fixed, per_token))
        return dict(iter(self._db.execute(sql, (weights, expression))))

    def frequency(self, term: SearchTerm) -> float:
        """Return a term's document frequency; an estimate for a common term."""
        if term not in self._frequencies:
            keys = self.keys(self.any_of([term]), KeyRange(), _FREQUENCY_SAMPLE)
            share = self._share_since(keys[-1]) if len(keys) == _FREQUENCY_SAMPLE else 1
            self._frequencies[term] = min(len(keys) / share, self.size)
        return self._frequencies[term]

    def idf(self, term: SearchTerm) -> float:
        """Return BM25's inverse document frequency."""
        count = self.frequency(term)
        return log(1 + (self.size - count + 0.5) / (count + 0.5))

    def lengths(self, keys: Sequence[int]) -> dict[int, int]:
        """Return each message's token count."""
        sql = f"SELECT id, sz FROM {self.name}_docsize WHERE id IN {sql_int_list(keys)}"
        return {key: _varints(size)[0] for key, size in self._db.execute(sql)}

    def _expand(self, term: SearchTerm) -> list[str]:
        if term.kind == "any":
            return list(dict.fromkeys(p for one in term.alternatives for p in self.phrases(one)))
        if term.kind == "word":
            found = [quoted((form,)) for form in self.vocabulary.among(term.forms)]
            if is_hash(term.text):
                longer = islice(self.vocabulary.starting(term.tokens[0]), _MAX_COMPLETIONS)
                found += [quoted((word,)) for word in longer if word != term.tokens[0]]
            parts = identifier_parts(term.text)
            if parts and self.keys(quoted(parts), KeyRange(), 1):
                found.append(quoted(parts))
            return found
        if term.open_ended and len(term.tokens) == 1:
            # FTS5 merges every message of a prefix before it yields one; words are read lazily.
            words = list(islice(self.vocabulary.starting(term.tokens[0]), _MAX_COMPLETIONS + 1))
            if len(words) <= _MAX_COMPLETIONS:
                return [quoted((word,)) for word in words]
        return [quoted(term.tokens) + "*" * term.open_ended]

    def _share_since(self, key: int) -> float:
        """Return the fraction of the archive's lines at or after a key."""
        day = key_day(key)
        sql = "SELECT total(lines) FILTER (WHERE day >= ?), total(lines) FROM days"
        since, lines = self._db.execute(sql, (day,)).get
        return float(max(since - (key - (day << LINE_BITS)), 1) / max(lines, 1))

    def _source(self, key_range: KeyRange, *, joined: bool = False) -> str:
        joined = joined or key_range.is_filtered
        join = "CROSS JOIN messages NOT INDEXED ON key = t.rowid" if joined else ""
        return (
            f"FROM {self.name} AS t {join} WHERE {self.name} MATCH ? "
            f"AND t.rowid BETWEEN {key_range.low:d} AND {key_range.high:d} "
            f"AND {key_range.condition}"
        )


def _bm25(row: apsw.FTS5ExtensionApi, *arguments: Any) -> float:
    groups, fixed, per_token = arguments[0]
    damping, total = fixed + per_token * row.column_size(0), 0.0
    for weight, phrases in groups:
        times = 0.0
        for phrase, share in phrases:
            times += share * len(row.phrase_column_offsets(phrase, 0))
        total += weight * times / (times + damping)
    return total


def _varints(record: bytes) -> list[int]:
    """Decode a sequence of SQLite variable-length integers."""
    values, value = [], 0
    for byte in record:
        value = value << 7 | byte & 0x7F
        if byte < 0x80:
            values.append(value)
            value = 0
    return values
