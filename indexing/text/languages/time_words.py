"""The format of a language's table for the time grammar.

`words` maps a category to its spellings, joined by `|`, or to a value for each group of
spellings. Case, accents, hyphens and an abbreviation's dot are optional for the user.
A category ending in `_first`, `_last` or `_after` is the same word on the other side.

Numbers    spelled, digit, scale, nth; nth_mark (th), plus (the "y" of "treinta y uno"),
           count (a, a few), number (no.), counter (the 回 of 3回)
Names      month, weekday, weekend, season (its first month), part (its hours), noon, now,
           unit, division (the Q of Q3), era; year_mark, month_mark, day_mark, hour_mark,
           minute_mark, hour_first (las), minutes (half past), meridiem
Ready-made shifted (yesterday), nth_part (tonight), nth_weekend, recent (just now),
           duration (half an hour), sessions (last time)
Relation   this, last (a calendar unit), past (a stretch until now), next, nth_back,
           these, before_last, ago, earlier, to_date, final, half, portion (early, late),
           direction (before, after), counting_from, bounded (beginning, ending)
Ranges     from, to, between, and, or, range_end, since, until, side_last (onwards)
Sessions   session, our, latest, not, but, one_before, before_that
Joining    the, of, s (the owner first), in, at, around, about
Context    cue and lead (prepositions that do, and do not, vouch for a date), particle,
           break (words that cannot continue a noun phrase), noun (units, and heads of
           compounds), label (page, version), every, idiom, rival (words of a language that
           has a homograph), recalling ("did we": vouches for a part of the day)

`ambiguous` lists the time words that are also ordinary words, under the flags that say what
context they need. A duration is written `(least, most, unit)`.
"""

from enum import IntEnum
from typing import Any

from msgspec import Struct

# Ambiguity flags: what a phrase needs before a query reads it as a time. They are plain
# integers because the parser combines them in its inner loop.
UNAMBIGUOUS = 0
NEEDS_CUE = 1  # a preposition, or to be the whole query: "in March", not "long march"
NEEDS_BREAK = 2  # no content word after it: "on the 3rd we", not "on the 3rd floor"
NO_NOUN_AFTER = 4  # no unit or compound's head after it: not "in 2000 lines", "last session cookie"
NEEDS_CLAUSE_END = 8  # the end of a clause: not "the last time I ran it"
NEEDS_CUE_OR_BREAK = 16  # either will do: "9 may", not "step 9 may fail"
ONLY_ALONE = 32  # to be the whole query: "morning"
COMMON_WORD = 64  # so common a word that being the whole query is not enough: "may", "sat"
ONLY_AS_PART = 128  # to be part of a longer phrase: "now", "the first"
HOMOGRAPH = 256  # no sign of the language that has the same word: German "hier"

# Flags about the following words, which a phrase inherits from its last part.
TRAILING_FLAGS = NEEDS_BREAK | NO_NOUN_AFTER | NEEDS_CLAUSE_END | NEEDS_CUE_OR_BREAK

MORNING, AFTERNOON, EVENING, NIGHT = (5, 12), (12, 18), (18, 24), (18, 29)
SMALL_HOURS, MIDDAY = (0, 6), (11, 14)
WINTER, SPRING, SUMMER, AUTUMN = 0, 3, 6, 9
EARLY, MID, LATE = (0, 3), (1, 3), (2, 3)
ONE, COUPLE, FEW = (1, 1), (2, 3), (2, 5)


class TimeUnit(IntEnum):
    """Lengths of time, shortest first. CLOCK, PART, WEEKEND and SEASON are grains only."""

    CLOCK = 1
    SECOND = 2
    MINUTE = 3
    HOUR = 4
    PART = 5
    DAY = 6
    WEEKEND = 7
    WEEK = 8
    MONTH = 9
    SEASON = 10
    QUARTER = 11
    HALF_YEAR = 12
    YEAR = 13


class TimeWords(Struct, frozen=True):
    """One language's words for the time grammar, in the format described above."""

    words: dict[str, str | dict[Any, str]]
    ambiguous: dict[int, str]


def series(words: str, first: int = 1, step: int = 1) -> dict[int, str]:
    """Number the space-separated groups of spellings."""
    return {first + n * step: group for n, group in enumerate(words.split())}


# Symbols and abbreviations that all languages share.
SIGNS = TimeWords(
    {
        "dash": "-",
        "slash": "/",
        "dot": ".",
        "comma": ",",
        "apostrophe": "'",
        "t": "t",
        "to": "-|~|..|...|--|->|→",
        "number": "#",
        "noun": "%|px|ms|kb|mb|gb|hz|x",
        "meridiem": {0: "am|a.m.", 12: "pm|p.m."},
        "division": {TimeUnit.QUARTER: "q", TimeUnit.WEEK: "w"},
    },
    {},
)
