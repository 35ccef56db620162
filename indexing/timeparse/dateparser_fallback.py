"""Parse time phrases with dateparser, for languages that the grammar does not cover.

Loading dateparser takes about half a second, and it finds dates in almost any text. So it is given
only the few words around a hint word, and only that word's language.
"""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache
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


def find_foreign(text: str, calendar: CalendarSettings) -> tuple[int, int, TimeRange] | None:
    """Return the offsets and range of the first time phrase in a fallback language."""
    for _, candidate in zip(range(_MAX_TRIES), _candidates(text), strict=False):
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
    if candidate.day_of_week is not None:
        day += ONE_DAY * ((candidate.day_of_week - day.weekday()) % 7)
        when = in_utc(day, day + ONE_DAY)
    if candidate.hours:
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
            if found := re.search(phrase.replace("'", "['’]"), text, re.IGNORECASE):
                yield _Candidate(*found.span(), equivalent, language, TimeUnit.DAY)
    words = list(re.finditer(_WORD, text))
    for position, word in enumerate(words):
        for language, kind in hint_index.get(word[0].lower(), ()):
            yield from _around(text, words, position, language, kind)


def _unspaced(found: re.Match[str], language: str) -> _Candidate:
    groups, table = found.groupdict(), _PATTERNS[language]
    phrase = groups.get("week") or found["phrase"]
    if (digit := table.digits.find(phrase[0].replace("两", "二"))) >= 0:
        phrase = f"{digit + 1}{phrase[1:]}"
    day, part = groups.get("day"), groups.get("part")
    of_a_day = day or groups["weekday"] or "天" in phrase
    return _Candidate(
        found.start(),
        found.end() if of_a_day else found.end("phrase"),
        f"{phrase[0]}周" if day else phrase,
        language,
        weekday=bool(groups["weekday"]),
        day_of_week="一二三四五六日".index(day) if day else None,
        hours=_PARTS[table.parts[part]] if part and of_a_day else None,
    )


def _around(
    text: str, words: list[re.Match[str]], position: int, language: str, kind: str | TimeUnit
) -> Iterator[_Candidate]:
    """Yield the candidate phrases around a hint word, longest first."""
    table = _HINTS[language]
    markers, prepositions = table.markers.split(), table.prepositions.split()
    spelled = [word[0].lower() for word in words]

    numbers = {word: str(number) for number, word in enumerate(table.numbers.split(), 1)}
    parts = zip(_PARTS, table.parts.split(","), strict=True)
    hours_of = {word: hours for hours, spellings in parts for word in spellings.split()}

    def candidate(first: int, last: int, grain: TimeUnit | None) -> _Candidate:
        phrase = text[words[first].start() : words[last].end()]
        phrase = re.sub(r"\w+", lambda word: numbers.get(word[0].lower(), word[0]), phrase)
        weekday = kind == "weekday" and not (first and spelled[first - 1] in markers)
        if weekday and "".join(spelled[last + 1 : last + 2]) in table.last_after.split():
            weekday, last = False, last + 1
        hours = None
        if grain is TimeUnit.DAY:
            beyond = last + 1 + ("".join(spelled[last + 1 : last + 2]) in prepositions)
            if hours := hours_of.get("".join(spelled[beyond : beyond + 1])):
                last = beyond
        while first and spelled[first - 1] in prepositions + markers:
            first -= 1
        since = bool(first) and spelled[first - 1] in table.since.split()
        start, end = words[first - since].start(), words[last].end()
        return _Candidate(start, end, phrase, language, grain, weekday, hours=hours, since=since)

    if kind in ("day", "weekday"):
        yield candidate(position, position, TimeUnit.DAY)
        return
    for before, after in ((2, 2), (2, 1), (1, 2), (1, 1), (2, 0), (0, 2), (1, 0), (0, 1)):
        first, last = position - before, position + after
        if first < 0 or last >= len(words):
            continue
        if isinstance(kind, TimeUnit):
            if spelled[first] in markers or spelled[last] in markers:
                yield candidate(first, last, kind)
        elif (not before or spelled[first].isdigit()) and (
            not after or (spelled[last].isdigit() and len(spelled[last]) == 4)
        ):
            yield candidate(first, last, None)
    if kind == "month" and (
        len(words) == 1 or (position and spelled[position - 1] in prepositions)
    ):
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
