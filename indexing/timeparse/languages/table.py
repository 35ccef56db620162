"""The shape of a language's table.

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
           has a homograph)

`doubts` gives the words that are also ordinary words, by what they need (see doubts.py).
"""

from typing import Any, NamedTuple

MORNING, AFTERNOON, EVENING, NIGHT = (5, 12), (12, 18), (18, 24), (18, 29)
SMALL_HOURS, MIDDAY = (0, 6), (11, 14)
WINTER, SPRING, SUMMER, AUTUMN = 0, 3, 6, 9
EARLY, MID, LATE = (0, 3), (1, 3), (2, 3)
ONE, COUPLE, FEW = (1, 1), (2, 3), (2, 5)


class TimeWords(NamedTuple):
    words: dict[str, str | dict[Any, str]]
    doubts: dict[int, str]


def series(words: str, first: int = 1, step: int = 1) -> dict[int, str]:
    """Number the space-separated groups of spellings."""
    return {first + n * step: group for n, group in enumerate(words.split())}
