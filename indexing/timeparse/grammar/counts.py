"""Rules for spelled-out numbers, ordinals and durations."""

from indexing.text.languages.time_words import TimeUnit
from indexing.timeparse.chart_parser import add, rule
from indexing.timeparse.numerals import ParsedNumber
from indexing.timeparse.times import Duration

_SMALLER = {
    (TimeUnit.HOUR, TimeUnit.MINUTE): 60,
    (TimeUnit.DAY, TimeUnit.HOUR): 24,
    (TimeUnit.WEEK, TimeUnit.DAY): 7,
    (TimeUnit.YEAR, TimeUnit.MONTH): 12,
}


def _sum(large: int, small: int) -> int | None:
    """Add the parts of a compound number: twenty-five, a hundred and twelve, dix-sept."""
    place = next((p for p in (1000, 100, 10) if large and large % p == 0), 0)
    return large + small if 0 < small < (20 if large in (60, 80) else place) else None


add("spelled", "SCALE", lambda scale: scale)
add("spelled", "SPELLED SCALE", lambda n, scale: n * scale if 1 < n < min(scale, 21) else None)
add("spelled", "SPELLED dash|plus? SPELLED", _sum)
add("spelled", "DIGIT", lambda digit: digit)
add("digits", "DIGIT|DIGITS DIGIT", lambda n, digit: n * 10 + digit if n < 1000 else None)
add("num", "SPELLED|DIGITS", ParsedNumber)
add("nth", "NUM nth_mark", lambda number: number)
add("nth", "nth_first NUM", lambda number: number)
add("nth", "SPELLED dash|plus? NTH", lambda a, b: (n := _sum(a, b.value)) and ParsedNumber(n))
add(
    "nth",
    "NTH NTH",
    lambda a, b: ParsedNumber(n) if (n := _sum(a.value, b.value)) and not a.digits else None,
)
add("count", "NUM", lambda n: (n.value, n.value))
add("count", "NUM to|or NUM", lambda a, b: (a.value, b.value) if a.value < b.value else None)
add("duration", "COUNT dash? UNIT", lambda count, unit: Duration(count[0], count[1], unit))


@rule("duration", "DURATION and|comma? DURATION")
def _longer(large: Duration, small: Duration) -> Duration | None:
    factor = _SMALLER.get((large.unit, small.unit))
    total = factor and large.most * factor + small.most
    return Duration(total, total, small.unit) if total else None
