"""Regular expressions in a query, run under time limits.

The `regex` package is used because `re` cannot be interrupted.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from math import prod
from typing import TYPE_CHECKING

from indexing.errors import LmemError
from indexing.index.terms import SearchTerm

if TYPE_CHECKING:
    import regex

_SECONDS_PER_SEARCH = 2.0
# An ordinary pattern reads faster than this, so only a slow one uses up its seconds.
_FREE_SECONDS_PER_CHARACTER = 2e-7
_SECONDS_TO_HIGHLIGHT = 0.05
_MAX_REPEATS = 100_000


class PatternTimeoutError(LmemError):
    """A regular expression ran past its time limit."""

    def __init__(self, term: SearchTerm) -> None:
        super().__init__(
            f"{term.text} ran past its time limit of {_SECONDS_PER_SEARCH:g} seconds; "
            "simplify it, or add a word, a time or a filter"
        )


class PatternBudget:
    """The time that one search may still spend in regular expressions."""

    def __init__(self) -> None:
        self._seconds = _SECONDS_PER_SEARCH

    def spend(self, term: SearchTerm, seconds: float, characters: int) -> None:
        """Count the time that one message took, and raise if none is left."""
        self._seconds -= seconds - characters * _FREE_SECONDS_PER_CHARACTER
        if self._seconds < 0:
            raise PatternTimeoutError(term)


def pattern_term(pattern: str) -> SearchTerm:
    """Return the term for `re:"pattern"`. Raises ValueError, with the reason, if it is invalid."""
    import regex

    # Compiling unrolls counted repeats, and has no time limit.
    counts = re.findall(r"(\))?\{(\d{1,12})\d*[,}]", pattern)
    of_groups = prod(int(count) or 1 for group, count in counts if group)
    of_atoms = sum(int(count) for group, count in counts if not group) or 1
    if of_groups * of_atoms > _MAX_REPEATS:
        raise ValueError(f"it repeats more than {_MAX_REPEATS:,} times")
    term = SearchTerm(f're:"{pattern}"', "regex", (), required=True)
    try:
        _compiled(term)
    except (regex.error, RecursionError, OverflowError, KeyError) as error:
        raise ValueError(str(error)) from None
    return term


def patterns_in(terms: Iterable[SearchTerm]) -> list[SearchTerm]:
    """Return the regular expressions among some terms and their alternatives."""
    return [one for term in terms for one in term.alternatives or (term,) if one.kind == "regex"]


def pattern_matches(term: SearchTerm, text: str) -> bool:
    """Return whether a pattern occurs in a text. Raises PatternTimeoutError."""
    seconds = _SECONDS_PER_SEARCH + len(text) * _FREE_SECONDS_PER_CHARACTER
    try:
        return _compiled(term).search(text, timeout=seconds, concurrent=True) is not None
    except (TimeoutError, MemoryError):
        raise PatternTimeoutError(term) from None


def pattern_spans(term: SearchTerm, text: str) -> list[tuple[int, int]]:
    """Return the spans to highlight: those found in a moment."""
    spans = []
    with suppress(TimeoutError, MemoryError):
        for match in _compiled(term).finditer(text, timeout=_SECONDS_TO_HIGHLIGHT):
            spans += [match.span()] if match[0] else []
    return spans


@lru_cache(maxsize=32)
def _compiled(term: SearchTerm) -> "regex.Pattern[str]":
    import regex

    return regex.compile(term.text[len('re:"') : -1], regex.IGNORECASE | regex.MULTILINE)
