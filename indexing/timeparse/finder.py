"""Choosing the phrase that says when, and cutting it out of the text."""

from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import replace

from indexing.text.languages.time_words import ALONE, CUE, END, NEVER, TimeUnit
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
_SEAM = " \t,;、，"


def find_phrase(text: str, calendar: CalendarSettings, *, other_languages: bool) -> ParsedTime:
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
            if edge.value.doubt & END:  # "the last time I ran it" holds no "last time" either
                taken.update(covered)
            continue
        reading = _reading(text, context, edge, calendar)
        unsure = edge.value.doubt & (CUE | ALONE)
        if reading.when is None and (unsure or not _time_of(edge).absolute):
            continue
        taken.update(covered)
        if reading.when is None:
            notes += reading.notes
        elif not _is_a_plan(edge, reading, calendar) and not context.is_habit(edge):
            readings.append((_rank(edge), reading))
    if readings:
        best = max(readings, key=lambda pair: pair[0])[1]
        return replace(best, notes=(*best.notes, *notes[:1]))
    if other_languages and not taken and (found := find_foreign(context.text, calendar)):
        start, end, when = found
        return ParsedTime(when, text[start:end], _without(text, start, end))
    return ParsedTime(None, "", text, tuple(notes[:1]))


def read_whole(text: str, calendar: CalendarSettings) -> ParsedTime:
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
    """Every phrase, the longest and then the plainest first."""
    edges = [edge for edge in GRAMMAR.parse(context.phrase_words()) if edge.category in _PHRASES]
    return sorted(edges, key=_precedence)


def _precedence(edge: ChartEdge) -> tuple[int, ...]:
    # Of one word's two senses, the recurring one can lie in the past: "mañana".
    recurs = (
        isinstance(edge.value, TimeValue)
        and edge.value.cycle is not None
        and edge.end - edge.start == 1
    )
    return (edge.start - edge.end, edge.value.doubt & NEVER, edge.cost, not recurs, edge.start)


def _time_of(edge: ChartEdge) -> TimeValue:
    time: TimeValue = edge.value.time if isinstance(edge.value, OpenTime) else edge.value
    return time


def _rank(edge: ChartEdge) -> tuple[int, ...]:
    """A date or a session says when a thing was said; "a month ago" may be what was said."""
    if isinstance(edge.value, SessionOrdinals):
        return (2 if edge.value.first > 0 else 1, 1, edge.end - edge.start)
    time = _time_of(edge)
    if time.absolute:
        return (3 if time.grain <= TimeUnit.DAY else 1, 1, edge.end - edge.start)
    return (0 if time.cycle is TimeUnit.DAY else 1, 0, -edge.start)


def _is_a_plan(edge: ChartEdge, reading: ParsedTime, calendar: CalendarSettings) -> bool:
    """Nothing was said "next week": such a phrase is what the talk was about."""
    if not isinstance(reading.when, TimeRange):
        return False
    time = _time_of(edge)
    if time.absolute and not time.doubt & CUE:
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
        period = latest(time, calendar.now, calendar)
        when = in_utc(*_edges(period, edge.value)) if period else None
    except (ValueError, OverflowError):  # before year 1 or after 9999
        period = when = None
    if period is None:
        return ParsedTime(
            None, "", text, (f'"{phrase}" looks like a date, but there is no such date.',)
        )
    earlier = time.earlier and period.end > midnight(calendar.now)
    return ParsedTime(when, phrase, rest, tuple(_notes(time, phrase, calendar)), earlier)


def _edges(period: Period, value: TimeValue | OpenTime) -> tuple[datetime | None, datetime | None]:
    if not isinstance(value, OpenTime):
        return period.start, period.end
    edge = period.opening if value.side in ("since", "before") else period.closing
    return (edge, None) if value.side in ("since", "after") else (None, edge)


def _notes(time: TimeValue, phrase: str, calendar: CalendarSettings) -> Iterator[str]:
    if time.ambiguous:
        order = "day/month" if calendar.day_first else "month/day"
        yield f'"{phrase}" is ambiguous, and was read as {order}.'


def _without(text: str, start: int, end: int) -> str:
    before, after = text[:start].rstrip(_SEAM), text[end:].lstrip(_SEAM)
    if before[-1:] + after[:1] in ("()", "[]", "（）"):
        before, after = before[:-1].rstrip(), after[1:].lstrip()
    if not before:
        after = after.lstrip(":.?!。？ ")
    gap = "" if after[:1] in ".?!:)" else " "
    return f"{before}{gap}{after}".strip()
