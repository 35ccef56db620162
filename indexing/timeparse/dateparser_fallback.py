"""Parse time phrases with dateparser, for languages that the grammar does not cover.

Loading dateparser takes about half a second, and it finds dates in almost any text. So it is given
only the few words around a hint word, and only that word's language.
"""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache
from itertools import islice
from typing import NamedTuple

from indexing.text.languages import all_languages
from indexing.text.languages.time_words import AFTERNOON, EVENING, MORNING, NIGHT, TimeUnit
from indexing.timeparse.periods import ONE_DAY, Period, containing, in_utc, shift
from indexing.timeparse.types import CalendarSettings, TimeRange

_HINTS = {one.code: one.date_hints for one in all_languages() if one.date_hints}
_PATTERNS = {one.code: one.date_pattern for one in all_languages() if one.date_pattern}
_WORD = r"(?<![\w/.\\-])\w+(?:-\w+)?(?![\w/\\(-]|\.\w)"
_GRAINS = {
    "time": TimeUnit.HOUR,
    "week": TimeUnit.WEEK,
    "month": TimeUnit.MONTH,
    "year": TimeUnit.YEAR,
}
_UNITS = (TimeUnit.HOUR, TimeUnit.DAY, TimeUnit.WEEK, TimeUnit.MONTH, TimeUnit.YEAR)
_PARTS = (MORNING, AFTERNOON, EVENING, NIGHT)
_MAX_TRIES = 12


class _Candidate(NamedTuple):
    """A candidate phrase, its offsets, and how to narrow dateparser's result."""

    start: int
    end: int
    phrase: str
    language: str
    grain: TimeUnit | None = None
    weekday: bool = False
    day_of_week: int | None = None  # narrows a week; Monday is 0
    hours: tuple[int, int] | None = None  # narrows a day
    since: bool = False
    day_name: tuple[str, str] | None = None  # the same, as a word and its language


def find_foreign(
    text: str, calendar: CalendarSettings, *, longer_than: str = ""
) -> tuple[int, int, TimeRange] | None:
    """Return the offsets and range of the first time phrase in a fallback language.

    `longer_than` is a phrase that it must contain and extend.
    """
    for candidate in islice(_candidates(text), _MAX_TRIES):
        written = text[candidate.start : candidate.end]
        if longer_than not in written or longer_than == written:
            continue
        if when := _parse(candidate.phrase, [candidate.language], calendar, candidate.grain):
            today = containing(calendar.now, TimeUnit.DAY, calendar)
            # dateparser takes a bare weekday to exclude today.
            if candidate.weekday and when.start == today.start - 7 * ONE_DAY:
                when = in_utc(today.start, today.end)
            return candidate.start, candidate.end, _narrowed(when, candidate, calendar)
    return None


def _narrowed(when: TimeRange, candidate: _Candidate, calendar: CalendarSettings) -> TimeRange:
    """Apply the modifiers that dateparser cannot parse: weekday, part of day and "since"."""
    assert when.start is not None
    day = when.start.astimezone(calendar.zone).replace(hour=0, minute=0)
    wanted = candidate.day_of_week
    if candidate.day_name:
        name, language = candidate.day_name
        named = _parse(name, [language], calendar, TimeUnit.DAY)
        wanted = named.start.astimezone(calendar.zone).weekday() if named and named.start else None
    if wanted is not None:
        day += ONE_DAY * ((wanted - day.weekday()) % 7)
        when = in_utc(day, day + ONE_DAY)
    if candidate.hours and when.end and when.start and when.end - when.start < 2 * ONE_DAY:
        when = in_utc(*(day + timedelta(hours=hour) for hour in candidate.hours))
    return TimeRange(when.start, None) if candidate.since else when


def read_foreign(text: str, calendar: CalendarSettings) -> TimeRange | None:
    """Parse a text that is a time and nothing else, in any supported language."""
    found = find_foreign(text, calendar)
    if found and not text[: found[0]] + text[found[1] :]:
        return found[2]
    if not any(char.isalpha() for char in text):
        return None
    return _parse(text, ["en", "fr", "es", *_HINTS, *_PATTERNS], calendar, None)


@cache
def _hint_index() -> dict[str, list[tuple[str, str | TimeUnit]]]:
    """Map each hint word to its languages and its kind in each."""
    index: dict[str, list[tuple[str, str | TimeUnit]]] = {}
    for language, words in _HINTS.items():
        kinds: list[tuple[str | TimeUnit, str]] = [
            ("day", words.days),
            ("weekday", words.weekdays),
            ("month", words.months),
            *zip(_UNITS, words.units.split(","), strict=True),
        ]
        for kind, spellings in kinds:
            for word in spellings.split():
                index.setdefault(word, []).append((language, kind))
    return index


def _candidates(text: str) -> Iterator[_Candidate]:
    hint_index = _hint_index()
    if not text.isascii() and max(text) >= "\u2e80":
        for language, table in _PATTERNS.items():
            yield from (_unspaced(match, language) for match in re.finditer(table.pattern, text))
    if hint_index.keys().isdisjoint(re.findall(r"\w+(?:-\w+)?", text.lower())):
        return
    for language, hints in _HINTS.items():
        for phrase, equivalent in hints.rewordings.items():
            if " " in phrase and (
                found := re.search(phrase.replace("'", "['’]"), text, re.IGNORECASE)
            ):
                yield _Candidate(*found.span(), equivalent, language, TimeUnit.DAY)
    words = list(re.finditer(_WORD, text))
    hinted = [
        (position, language, kind)
        for position, word in enumerate(words)
        for language, kind in hint_index.get(word[0].lower(), ())
    ]
    # A weekday may belong to a week or a date beside it, so those are tried first.
    for position, language, kind in sorted(hinted, key=lambda hint: hint[2] == "weekday"):
        yield from _around(text, words, position, language, kind)


def _unspaced(found: re.Match[str], language: str) -> _Candidate:
    groups, table = found.groupdict(), _PATTERNS[language]
    phrase = groups.get("week") or groups["weekday"] or found["phrase"]
    for word, equivalent in table.rewordings.items():
        phrase = phrase.replace(word, equivalent)
    if (digit := table.digits.find(phrase[0])) >= 0:
        phrase = f"{digit + 1}{phrase[1:]}"
    if year := re.fullmatch(r"(\d{4})\D", phrase):
        return _Candidate(*found.span(), f"{year[1]}-01-01", "en", TimeUnit.YEAR)
    day, part = groups.get("day"), groups.get("part")
    return _Candidate(
        found.end("phrase") - len(found["phrase"].lstrip()),
        found.end(),
        phrase,
        language,
        weekday=bool(groups["weekday"]) and not groups.get("last"),
        day_of_week=table.weekdays.index(day) if day else None,
        hours=_PARTS[table.parts[part]] if part else None,
        since=bool(groups.get("since")),
    )


def _around(
    text: str, words: list[re.Match[str]], position: int, language: str, kind: str | TimeUnit
) -> Iterator[_Candidate]:
    """Yield the candidate phrases around a hint word, longest first."""
    table = _HINTS[language]
    markers, prepositions = table.markers.split(), table.prepositions.split()
    lasts, fillers = table.last.split(), table.fillers.split()
    leading = {*prepositions, *markers, *lasts, *table.this.split()}
    weekdays = table.weekdays.split()
    spelled = [word[0].lower() for word in words]

    numbers = {word: str(number) for number, word in enumerate(table.numbers.split(), 1)}
    known_forms = numbers | table.rewordings
    parts = zip(_PARTS, table.parts.split(","), strict=True)
    hours_of = {word: hours for hours, spellings in parts for word in spellings.split()}

    def at(place: int) -> str:
        return spelled[place] if 0 <= place < len(spelled) else ""

    def candidate(first: int, last: int, grain: TimeUnit | None) -> _Candidate:
        phrase = text[words[first].start() : words[last].end()]
        phrase = re.sub(r"\w+", lambda word: known_forms.get(word[0].lower(), word[0]), phrase)
        weekday = kind == "weekday" and at(first - 1) not in lasts
        if weekday and at(last + 1) in lasts:
            weekday, last = False, last + 1
        day = hours = None
        if grain is TimeUnit.WEEK:  # "letzte Woche Dienstag", "am Dienstag der letzten Woche"
            after = last + 1 + (at(last + 1) in leading)
            before = first - 1 - (at(first - 1) in {*leading, *fillers})
            if at(after) in weekdays:
                day, last = (at(after), language), after
            elif at(before) in weekdays:
                day, first = (at(before), language), before
        if kind == "month" and at(first - 1) in weekdays:
            first -= 1
        if kind == "month" and at(last).isdigit() and at(last + 1) in fillers:
            last += 1
        if kind == "weekday" and at(last + 1) in fillers:
            last += 1
        if day or kind == "month" or grain is TimeUnit.DAY:
            beyond = last + 1 + (at(last + 1) in prepositions)
            if hours := hours_of.get(at(beyond)):
                last = beyond
        while at(first - 1) in leading:
            first -= 1
        since = bool(first) and spelled[first - 1] in table.since.split()
        start, end = words[first - since].start(), words[last].end()
        return _Candidate(start, end, phrase, language, grain, weekday, None, hours, since, day)

    if kind in ("day", "weekday"):
        yield candidate(position, position, TimeUnit.DAY)
        return
    if isinstance(kind, TimeUnit):
        for before, after in ((2, 2), (2, 1), (1, 2), (1, 1), (2, 0), (0, 2), (1, 0), (0, 1)):
            first, last = position - before, position + after
            marked = at(first) and at(last) and (at(first) in markers or at(last) in markers)
            if marked and set(weekdays).isdisjoint(spelled[first : last + 1]):
                yield candidate(first, last, kind)
        if at(position - 1) in lasts and kind >= TimeUnit.WEEK:  # a case that dateparser lacks
            in_english = f"last {kind.name.lower()}"
            yield candidate(position - 1, position, kind)._replace(phrase=in_english, language="en")
        return
    first = position - 1 - (at(position - 1) in fillers)
    last = position + 1 + (at(position + 1) in fillers)
    has_day, has_year = at(first).isdigit(), at(last).isdigit() and len(at(last)) == 4
    if has_day and has_year:
        yield candidate(first, last, None)
    if has_day:
        yield candidate(first, position, None)
    if has_year:
        yield candidate(position, last, None)
    if len(words) == 1 or at(position - 1) in {*prepositions, *markers}:
        yield candidate(position, position, TimeUnit.MONTH)


def _parse(
    phrase: str, languages: list[str], calendar: CalendarSettings, grain: TimeUnit | None
) -> TimeRange | None:
    from dateparser.date import DateDataParser

    parser = DateDataParser(
        languages=languages,
        settings={
            "RELATIVE_BASE": calendar.now.replace(tzinfo=None),
            "PREFER_DATES_FROM": "past",
            "RETURN_TIME_AS_PERIOD": True,
            "TIMEZONE": "UTC",  # only to keep the machine's own zone out of it
            "PARSERS": ["relative-time", "absolute-time"],
        },
    )
    try:
        found = parser.get_date_data(phrase)
        if found.date_obj is None:
            return None
        moment: datetime = found.date_obj
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=calendar.zone)
        grain = grain or _GRAINS.get(found.period or "", TimeUnit.DAY)
        if grain is TimeUnit.HOUR:
            period = Period(shift(moment, -30, TimeUnit.MINUTE), shift(moment, 30, TimeUnit.MINUTE))
        else:
            period = containing(moment.astimezone(calendar.zone), grain, calendar)
        return in_utc(period.start, period.end)
    except (ValueError, OverflowError):  # a year out of range, or a lone surrogate
        return None
