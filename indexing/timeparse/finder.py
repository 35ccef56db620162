"""Choose the best time phrase in a text, resolve it and remove it from the text."""

from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import replace

from indexing.text.languages.time_words import (
    NEEDS_CLAUSE_END,
    NEEDS_CUE,
    ONLY_ALONE,
    ONLY_AS_PART,
    TimeUnit,
)
from indexing.timeparse.chart_parser import ChartEdge
from indexing.timeparse.dateparser_fallback import find_foreign, read_foreign
from indexing.timeparse.grammar import GRAMMAR
from indexing.timeparse.periods import ONE_DAY, Period, in_utc, midnight
from indexing.timeparse.phrase_context import PhraseContext
from indexing.timeparse.times import OpenTime, SessionOrdinals, TimeValue, latest
from indexing.timeparse.types import CalendarSettings, ParsedTime, SessionSpan, TimeRange

# A longer text is a paste, and only its beginning is searched.
LONGEST_TEXT = 10_000
_PHRASES = ("time", "open", "sessions")
_SEPARATORS = " \t,;、，"


def find_phrase(text: str, calendar: CalendarSettings, *, other_languages: bool) -> ParsedTime:
    """Implement `find_time`: rank the acceptable phrases, then fall back to dateparser."""
    calendar = _local(calendar)
    context = PhraseContext(text[:LONGEST_TEXT])
    taken: set[int] = set()
    readings: list[tuple[tuple[int, ...], ParsedTime]] = []
    notes: list[str] = []
    for edge in _candidates(context):
        covered = range(edge.start, edge.end)
        if not taken.isdisjoint(covered):
            continue
        if not context.accepts(edge):
            if (
                edge.value.ambiguity & NEEDS_CLAUSE_END
            ):  # "the last time I ran it" holds no "last time" either
                taken.update(covered)
            continue
        reading = _reading(text, context, edge, calendar)
        unsure = edge.value.ambiguity & (NEEDS_CUE | ONLY_ALONE)
        if reading.when is None and (unsure or not _time_of(edge).absolute):
            continue
        taken.update(covered)
        if reading.when is None:
            notes += reading.notes
        elif not _is_in_future(edge, reading, calendar) and not context.is_habit(edge):
            readings.append((_rank(edge), reading))
    if readings:
        best = max(readings, key=lambda pair: pair[0])[1]
        # The grammar may have read only a piece of a foreign date: "5 de março de 2026".
        foreign = not text.isascii() or best.phrase[-4:].isdigit()
    else:
        best, foreign = ParsedTime(None, "", text), not taken
    if other_languages and foreign:
        found = find_foreign(context.text, calendar, longer_than=best.phrase)
        if found is not None:
            start, end, when = found
            return ParsedTime(when, text[start:end], _without(text, start, end))
    return replace(best, notes=(*best.notes, *notes[:1]))


def read_whole(text: str, calendar: CalendarSettings) -> ParsedTime:
    """Implement `read_time`: accept only a phrase that covers the whole text."""
    calendar = _local(calendar)
    phrase = text.strip()
    if not phrase or len(phrase) > 200:
        return ParsedTime(None, "", text)
    # A filter's value cannot hold spaces, so it may be spelled last-week or last_week.
    spaced = phrase.replace("_", " ").replace("-", " ")
    for spelling in dict.fromkeys((phrase, f"{phrase}th" if phrase.isdigit() else spaced)):
        context = PhraseContext(spelling)
        if edge := next(filter(context.is_whole, _candidates(context)), None):
            reading = _reading(spelling, context, edge, calendar)
            if reading.when is None:
                return replace(reading, rest=text)
            return replace(reading, phrase=phrase, rest="")
    when = read_foreign(phrase, calendar)
    return ParsedTime(when, phrase, "") if when else ParsedTime(None, "", text)


def _local(calendar: CalendarSettings) -> CalendarSettings:
    return replace(calendar, now=calendar.now.astimezone(calendar.zone))


def _candidates(context: PhraseContext) -> list[ChartEdge]:
    """Return every parsed phrase, longest first, then cheapest."""
    edges = [edge for edge in GRAMMAR.parse(context.phrase_words()) if edge.category in _PHRASES]
    return sorted(edges, key=_precedence)


def _precedence(edge: ChartEdge) -> tuple[int, ...]:
    # Prefer a word's recurring meaning, which can lie in the past: "mañana".
    recurs = (
        isinstance(edge.value, TimeValue)
        and edge.value.cycle is not None
        and edge.end - edge.start == 1
    )
    return (
        edge.start - edge.end,
        edge.value.ambiguity & ONLY_AS_PART,
        edge.cost,
        not recurs,
        edge.start,
    )


def _time_of(edge: ChartEdge) -> TimeValue:
    time: TimeValue = edge.value.time if isinstance(edge.value, OpenTime) else edge.value
    return time


def _rank(edge: ChartEdge) -> tuple[int, ...]:
    """Return a sort key that prefers dates and session numbers to relative phrases.

    A date says when something was said, whereas "a month ago" may be part of what was said.
    """
    if isinstance(edge.value, SessionOrdinals):
        return (2 if edge.value.first > 0 else 1, 1, edge.end - edge.start)
    time = _time_of(edge)
    if time.absolute:
        return (3 if time.grain <= TimeUnit.DAY else 1, 1, edge.end - edge.start)
    return (0 if time.cycle is TimeUnit.DAY else 1, 0, -edge.start)


def _is_in_future(edge: ChartEdge, reading: ParsedTime, calendar: CalendarSettings) -> bool:
    """Return whether a phrase such as "next week" lies in the future, and so is a search term."""
    if not isinstance(reading.when, TimeRange):
        return False
    time = _time_of(edge)
    if time.absolute and not time.ambiguity & NEEDS_CUE:
        return False
    period = latest(time, calendar.now, calendar)
    return period is not None and period.start >= midnight(calendar.now) + ONE_DAY


def _reading(
    text: str, context: PhraseContext, edge: ChartEdge, calendar: CalendarSettings
) -> ParsedTime:
    start, end = context.span(edge.start, edge.end)
    phrase, rest = text[start:end], _without(text, *context.span(*context.with_particles(edge)))
    if isinstance(edge.value, SessionOrdinals):
        return ParsedTime(SessionSpan(edge.value.first, edge.value.last), phrase, rest)
    time = _time_of(edge)
    try:
        period = _near(time, calendar) or latest(time, calendar.now, calendar)
        when = in_utc(*_edges(period, edge.value)) if period else None
    except (ValueError, OverflowError):  # before year 1 or after 9999
        period = when = None
    if period is None:
        return ParsedTime(
            None, "", text, (f'"{phrase}" looks like a date, but there is no such date.',)
        )
    earlier = time.earlier and period.end > midnight(calendar.now)
    return ParsedTime(when, phrase, rest, tuple(_notes(time, phrase, calendar)), earlier)


def _near(time: TimeValue, calendar: CalendarSettings) -> Period | None:
    """Return the occurrence in the year, month or day of `calendar.near`, if it has begun."""
    day = calendar.near
    if day is None or time.cycle not in (TimeUnit.YEAR, TimeUnit.MONTH, TimeUnit.DAY):
        return None
    period = time.at(datetime(day.year, day.month, day.day, 12, tzinfo=calendar.zone), calendar)
    return period if period and period.opening <= calendar.now else None


def _edges(period: Period, value: TimeValue | OpenTime) -> tuple[datetime | None, datetime | None]:
    if not isinstance(value, OpenTime):
        return period.start, period.end
    edge = period.opening if value.side in ("since", "before") else period.closing
    return (edge, None) if value.side in ("since", "after") else (None, edge)


def _notes(time: TimeValue, phrase: str, calendar: CalendarSettings) -> Iterator[str]:
    if time.ambiguous_order:
        order = "day/month" if calendar.day_first else "month/day"
        yield f'"{phrase}" is ambiguous, and was read as {order}.'


def _without(text: str, start: int, end: int) -> str:
    before, after = text[:start].rstrip(_SEPARATORS), text[end:].lstrip(_SEPARATORS)
    if before[-1:] + after[:1] in ("()", "[]", "（）"):
        before, after = before[:-1].rstrip(), after[1:].lstrip()
    if not before:
        after = after.lstrip(":.?!。？ ")
    gap = "" if after[:1] in ".?!:)" else " "
    return f"{before}{gap}{after}".strip()
